"""The links, files and flags that the manual's prose names exist."""

import re

import pytest

from harness import SOURCE, program
from machine import output_of
from pages import PAGES, anchors_of, prose_of

pytestmark = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose_of(page)):
        target = page.parent / (path or page.name)
        assert target.exists()
        assert not anchor or anchor in anchors_of(target)


def test_files_of_the_tree_exist(page):
    for path in re.findall(r"`([\w.-]+/[\w./-]*)", prose_of(page)):
        top = path.partition("/")[0]
        if top not in (".", "build") and (SOURCE / top).is_dir():
            assert (SOURCE / path).exists()


def test_quoted_commands_take_their_flags(page):
    for name, subcommand, rest in re.findall(
            r"`(gpuring(?:-sampler|-exporter)?) ([a-z]*)(.*?)(?: -- .*?)?`", prose_of(page)):
        usage = output_of(program(name), *subcommand.split(), "--help")
        assert set(re.findall(r"--[a-z-]+", rest)) <= set(re.findall(r"--[a-z-]+", usage))
