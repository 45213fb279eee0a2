"""The README and the pages of docs/, taken apart."""

import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

from harness import SOURCE

PAGES = [SOURCE / "README.md", *sorted(SOURCE.glob("docs/*.md"))]
FENCED = r"^(?P<indent> *)```(?P<language>\w*)\n(?P<fenced>(?:.*\n)*?)(?P=indent)```\n"
INDENTED = r"(?<=\n\n)(?P<indented>(?:    .*\n)+)"
BLOCK = re.compile(f"{FENCED}|{INDENTED}", re.MULTILINE)


@dataclass
class Example:
    page: Path
    line: int
    language: str  # "sh" where the page names none
    text: str

    def __str__(self):
        return f"{self.page.name}:{self.line}"


def examples_of(page):
    text = page.read_text()
    return [Example(page, text.count("\n", 0, block.start()) + 1, block["language"] or "sh",
                    textwrap.dedent(block["fenced"] or block["indented"]))
            for block in BLOCK.finditer(text)]


def prose_of(page):
    return BLOCK.sub("", page.read_text())


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
