"""The examples in the README and the docs run, and print what they show."""

import doctest
import re
import shlex

import pytest
from conftest import ROOT

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]
SESSIONS = [
    example.split("\n", 1)
    for page in PAGES
    for block in re.findall(r"```console\n(.*?)```", page.read_text(), re.DOTALL)
    for example in block.split("$ ciphermargin ")[1:]
]


@pytest.mark.parametrize("page", [p for p in PAGES if ">>>" in p.read_text()], ids=lambda p: p.name)
def test_python_examples(page):
    result = doctest.testfile(str(page), module_relative=False)
    assert result.attempted
    assert not result.failed


@pytest.mark.parametrize(("arguments", "shown"), SESSIONS, ids=[line for line, _ in SESSIONS])
def test_console_examples(command, arguments, shown):
    printed = " ".join(command(*shlex.split(arguments)).stdout.split())
    for part in shown.split("...\n"):
        assert " ".join(part.split()) in printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
