"""The manual pages say what the programs take."""

import re
import shutil

import pytest

from harness import BUILD, SOURCE
from machine import output_of

PAGES = SOURCE / "docs/man"


def text_of(pattern):
    return "".join(page.read_text() for page in PAGES.glob(pattern)).replace(r"\-", "-")


def test_pages_are_current(tmp_path):
    output_of(PAGES / "update", "--programs", BUILD / "bin", "--output", tmp_path)
    written = {page.name: page.read_text() for page in tmp_path.iterdir()}
    committed = {page.name: page.read_text() for page in PAGES.glob("*.[158]")}
    assert committed == written, "run docs/man/update"


@pytest.mark.parametrize("folder, pages", [("sampler", "gpuring-sampler.8"), ("cli", "gpuring*.1"),
                                           ("exporter", "gpuring-exporter.1")])
def test_every_flag_in_the_source_has_an_entry(folder, pages):
    source = "".join(path.read_text() for path in (SOURCE / folder).glob("*.[ch]"))
    flags = set(re.findall(r'"([a-z-]+)", (?:no|required)_argument', source))
    entries = " ".join(re.findall(r"^\.TP\n(.*)", text_of(pages), re.MULTILINE))
    assert "socket" in flags
    assert flags <= set(re.findall(r"--([a-z-]+)", entries))


def test_every_key_in_the_source_has_an_entry():
    keys = re.findall(r'{ "(\w+)", MEMBER', (SOURCE / "config/config.c").read_text())
    entries = re.findall(r"^\.TP\n\\fB(\w+)", text_of("gpuring-config.5"), re.MULTILINE)
    assert keys and sorted(keys) == sorted(entries)


@pytest.mark.skipif(not shutil.which("mandoc"), reason="mandoc is not installed")
def test_pages_are_well_formed():
    assert output_of("mandoc", "-Tlint", "-Werror", *PAGES.glob("*.[158]")) == ""
