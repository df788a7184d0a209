"""Finds a Django project's settings module, and writes the set-up that its models need."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from exerscope_core.context.installation import read_small

DJANGO_MARK = "# Django"
"""The first line of the set-up that ReMind adds by itself."""

_VARIABLE = "DJANGO_SETTINGS_MODULE"
_CONFIGURES = re.compile(
    rf"django\.setup\b|settings\.configure\b|get_[aw]sgi_application|{_VARIABLE}"
    r"|from django import .*\bsetup\b"
)
_MODULE = r"(\w+(?:\.\w+)*)"
_IN_MANAGE_PY = re.compile(rf"""^[^#\n]*{_VARIABLE}["']\s*(?:,|\]\s*=)\s*["']{_MODULE}["']""", re.M)
_IN_PYTEST_FILE = re.compile(
    rf"""(?:^[ \t]*{_VARIABLE}[ \t]*[=:]|^[^#;\n]*--ds\b["',= ]+)[ \t]*["']?{_MODULE}""", re.M
)
_PYTEST_SECTIONS = {
    "pytest.toml": r"pytest",
    "pytest.ini": r"pytest",
    "pyproject.toml": r"tool\.pytest(?:\.ini_options)?",
    "tox.ini": r"pytest",
    "setup.cfg": r"tool:pytest",
}


def django_setup(
    root: Path, folder: Path, setup: Sequence[str], env: Mapping[str, str] | None
) -> tuple[str, ...]:
    """Nothing if this is no Django project, or if `setup` configures Django itself."""
    if any(map(_CONFIGURES.search, setup)):
        return ()
    module = (env or {}).get(_VARIABLE) or next(_settings_modules(root, folder), None)
    if module is None:
        return ()
    lines = ["import os, django", f"os.environ.setdefault({_VARIABLE!r}, {module!r})"]
    return ("\n".join([DJANGO_MARK, *lines, "django.setup()"]),)


def _settings_modules(root: Path, folder: Path) -> Iterator[str]:
    above = [one for one in (folder, *folder.parents) if one.is_relative_to(root)]
    for place in (*above, root / "src"):
        # Where it chooses among several, the last is the one that needs no argument.
        yield from _IN_MANAGE_PY.findall(read_small(place / "manage.py"))[-1:]
    for place in above:
        for name, title in _PYTEST_SECTIONS.items():
            section = re.search(
                rf"^\[{title}\](.*?)(?=^\[|\Z)", read_small(place / name), re.M | re.S
            )
            yield from _IN_PYTEST_FILE.findall(section[1]) if section else ()
