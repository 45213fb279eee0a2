"""Reads Android.bp, as bpfmt lays it out."""

import json
import re

from harness import SOURCE

TEXT = (SOURCE / "Android.bp").read_text()
MODULES = {name: (kind, body) for kind, name, body in re.findall(
    r'^(cc_\w+) {\n    name: "(.*?)",(.*?)^}', TEXT, re.MULTILINE | re.DOTALL)}


def strings_of(key, text=TEXT):
    """The strings in every list of that name."""
    lists = re.findall(rf"\b{key}: (\[.*?\])", text, re.DOTALL)
    return sorted({item for each in lists for item in json.loads(re.sub(r",\s*]", "]", each))})


def setting(module, key):
    """A module's list, with what it takes from its defaults."""
    body = MODULES[module][1]
    return strings_of(key, body) + [item for parent in strings_of("defaults", body)
                                    for item in setting(parent, key)]
