"""The manual's Python runs, its public names exist, and its links lead somewhere."""

import importlib
import re
import subprocess
import sys

import pytest

from tests.support.shared import ROOT

API = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
PAGES = sorted([*ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md")])


def documented():
    for module, names in re.findall(r"^\| `(\w+\.[\w.]+)` \| ([^|]+) \|", API, re.MULTILINE):
        yield from ((module, name) for name in re.findall(r"`(\w+)`", names))


@pytest.mark.parametrize("code", re.findall(r"```python\n(.*?)```", API, re.DOTALL))
def test_each_example_prints_what_its_comment_says(code):
    printed = subprocess.check_output([sys.executable, "-P", "-c", code], cwd=ROOT, text=True)
    assert printed.splitlines() == re.findall(r"print\(.*\)  # (.*)", code)


def test_the_documented_names_exist_and_no_others_are_exported():
    public = set(documented())
    assert len(public) > 10
    exec("\n".join(f"from {module} import {name}" for module, name in public), {})
    for package in ("exerscope_core", "remind_core", "server/remind_server"):
        for path in (ROOT / package).rglob("*.py"):
            if re.search(r"^__all__ =", path.read_text(encoding="utf-8"), re.MULTILINE):
                parts = path.relative_to(ROOT).with_suffix("").parts
                module = ".".join(part for part in parts if part not in ("server", "__init__"))
                exported = importlib.import_module(module).__all__
                assert {(module, name) for name in exported} <= public


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    broken = []
    for link in re.findall(r"\]\(((?!https?:)[^)\s]+)\)", page.read_text(encoding="utf-8")):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert not broken
