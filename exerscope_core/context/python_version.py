"""The Python versions that a project says it is for."""

import re
import tomllib
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from exerscope_core.context.installation import Version, read_small

OLDEST_SUPPORTED = (3, 10)

_KNOWN = [(2, 7), *((3, minor) for minor in range(30))]
_PATCHES = range(40)


@dataclass(frozen=True)
class Declared:
    pin: str | None = None
    """The first entry of `.python-version`: a version, or the name of one of pyenv's."""
    allowed: tuple[Version, ...] = tuple(_KNOWN)
    """What `requires-python` admits."""

    @property
    def pinned(self) -> Version | None:
        found = re.match(r"(?:[a-z]*python[-@]?|pypy[-@]?)?([23])\.(\d+)", self.pin or "")
        return (int(found[1]), int(found[2])) if found else None

    def fits(self, version: Version) -> bool:
        return version == self.pinned if self.pinned else version in self.allowed

    def nearest(self, version: Version) -> Version:
        return self.pinned or min(
            self.allowed, key=lambda one: (one[0] != version[0], abs(one[1] - version[1]))
        )


def read_declared(root: Path) -> Declared:
    lines = (line.partition("#")[0] for line in read_small(root / ".python-version").splitlines())
    pin = next((word for line in lines for word in line.split()), None)
    return Declared(pin, _allowed_by(read_small(root / "pyproject.toml")))


def declared_python(root: Path | None) -> Version | None:
    """The version that a project is for, if it pins one or admits none that is supported."""
    declared = read_declared(root) if root else Declared()
    newest = declared.allowed[-1]
    is_settled = len(declared.allowed) == 1 or newest < OLDEST_SUPPORTED
    return declared.pinned or (newest if is_settled else None)


@lru_cache(maxsize=32)
def _allowed_by(pyproject: str) -> tuple[Version, ...]:
    """A requirement that cannot be read, or that nothing meets, rules nothing out."""
    if "requires-python" in pyproject:
        from packaging.specifiers import SpecifierSet

        with suppress(ValueError, KeyError, TypeError, AttributeError, RecursionError):
            required = SpecifierSet(tomllib.loads(pyproject)["project"]["requires-python"].strip())
            return tuple(
                (major, minor)
                for major, minor in _KNOWN
                if any(f"{major}.{minor}.{patch}" in required for patch in _PATCHES)
            ) or tuple(_KNOWN)
    return tuple(_KNOWN)
