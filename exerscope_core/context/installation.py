"""What the files around a Python interpreter say about it. The interpreter is never started."""

import ast
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from exerscope_core.source import parse_module

Version = tuple[int, int]

_NAMED = re.compile(r"(?:python|pypy)([23])\.?(\d+)t?(?:\.exe|\.dll)?")
_MOST_BYTES = 1_000_000
_PACKAGE_FOLDERS = ("site-packages", "dist-packages")
_LIBRARIES = ("Lib", "DLLs", "Library", "tcl") if sys.platform == "win32" else ("lib", "lib64")
_BESIDE_LIBRARIES = ("share/zoneinfo", "share/terminfo", "share/proj", "share/gdal", "fonts")
_SYSTEM_FOLDERS = ("/etc", "/proc", "/sys", "/dev", "/run", "/boot")
_SHARED_FOLDERS = ("/tmp", "/var", "/var/tmp", "/var/lib", "/usr", "/opt", "/srv", "/mnt", "/media")
_HOMES = (Path("/home"), Path("/Users"))


@dataclass(frozen=True)
class Installation:
    version: Version | None
    readable: tuple[str, ...]
    environment: tuple[tuple[str, str], ...]
    sources: tuple[Path, ...]
    """The files and folders that this was read from, and that change when a package does."""


def version_of(python: Path) -> Version | None:
    real = _real(python)
    if real == _real(Path(sys.executable)):
        return sys.version_info[:2]
    if version := _version_in(real.name):
        return version
    settings = _venv_settings(python)
    if found := re.match(
        r"(\d+)\.(\d+)", settings.get("version_info", settings.get("version", ""))
    ):
        return int(found[1]), int(found[2])
    beside = [one.parent for one in _prefix(real).glob("lib*/py*/os.py")]
    versions = {_version_in(one.name) for one in [*beside, *real.parent.glob("python3?*.dll")]}
    return versions.pop() if len(versions) == 1 and _may_be_python(real) else None


def inspect_installation(python: Path, *, with_packages: bool) -> Installation:
    version = version_of(python)
    settings = _venv_settings(python)
    real = _real(python)
    programs = [real, *([Path(settings["home"], "python")] if "home" in settings else [])]
    name = f"{version[0]}.{version[1]}" if version else "[23].[0-9]"
    libraries = {
        found.parent: _prefix(_real(program))
        for program in programs
        for pattern in (f"lib*/py*{name}*/os.py", "Lib/os.py")
        for found in _prefix(_real(program)).glob(pattern)
    }
    bases = list(dict.fromkeys(libraries.values()))
    own_files = [real, Path(f"/etc/python{name}", "sitecustomize.py")]
    own_files += [_prefix(python) / "pyvenv.cfg", python.parent / "pyvenv.cfg"]
    own_files += [base / one for base in bases for one in (*_LIBRARIES, *_BESIDE_LIBRARIES)]
    own_files += [base / "ssl/openssl.cnf" for base in bases]
    sites: list[Path] = []
    environment = {}
    searched = os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep)
    if needed := [one for one in searched if one and _real(Path(one)).parent in bases]:
        environment["LD_LIBRARY_PATH"] = os.pathsep.join(needed)  # It finds libpython there.
    if with_packages:
        for pattern in ("lib*/py*/site-packages", "Lib/site-packages") if settings else ():
            sites += _prefix(python).glob(pattern)
        if not settings or settings.get("include-system-site-packages", "").lower() == "true":
            sites += [library / "site-packages" for library in libraries]
            for pattern in (f"lib/python{name}", f"local/lib/python{name}", "lib/python3"):
                sites += [one for base in bases for one in base.glob(f"{pattern}/dist-packages")]
            user_base, user_site = _user_folders(name, real)
            if not os.environ.get("PYTHONNOUSERSITE") and (own := [*user_base.glob(user_site)]):
                sites += own
                environment["PYTHONUSERBASE"] = str(user_base)
    links = [one for site in sites for one in sorted(site.glob("*.pth"))]
    links += [one for site in sites for one in sorted(site.glob("_*editable*.py"))]
    linked = [folder for link in links for folder in _linked_from(link)]
    readable = [
        *(one for one in own_files if _real(one).name in (one.name, "lib")),
        *(one for one in sites if _real(one).name in _PACKAGE_FOLDERS or _holds_python(one)),
        *(one for one in linked if _holds_python(one)),
    ]
    kept = (
        str(one) for one in map(_real, readable) if os.path.exists(one) and not is_too_wide(one)
    )
    sources = (python, _prefix(python) / "pyvenv.cfg", *sites, *links)
    return Installation(version, tuple(dict.fromkeys(kept)), tuple(environment.items()), sources)


def is_too_wide(path: Path) -> bool:
    """Whether a real path takes in a home folder, or a part of the system that is no library."""
    home = _real(Path(os.path.expanduser("~")))
    if home.is_relative_to(path) or path in _HOMES or path.parent in _HOMES:
        return True
    if os.path.isdir(path) and any(path.is_relative_to(folder) for folder in _SYSTEM_FOLDERS):
        return not path.is_relative_to("/run/media")
    return str(path) in _SHARED_FOLDERS or (path.parent == home and path.name.startswith("."))


def read_small(path: Path) -> str:
    """The text of a settings file, or nothing if it is missing or is no plain file."""
    with suppress(OSError, ValueError):
        if path.is_file():
            with open(path, "rb") as file:
                return file.read(_MOST_BYTES).decode("utf-8-sig", errors="replace")
    return ""


def _linked_from(link: Path) -> Iterator[Path]:
    """The paths that a `.pth` file or an editable install's finder leads imports to."""
    text = read_small(link)
    code = [text]
    if link.suffix == ".pth":
        lines = [line.rstrip() for line in text.splitlines() if not line.startswith("#")]
        code = [line for line in lines if line.startswith(("import ", "import\t"))]
        yield from (
            link.parent / one for one in lines if one and one not in code and "\0" not in one
        )
    for source in code:
        with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
            for node in ast.walk(parse_module(source)):
                value = node.value if isinstance(node, ast.Constant) else None
                if isinstance(value, str) and os.path.isabs(value) and "\0" not in value:
                    is_package = os.path.basename(value) == "__init__.py"
                    yield Path(os.path.dirname(value) if is_package else value)
                    yield Path(f"{value}.py")


def _holds_python(path: Path) -> bool:
    """A project's files can name any folder, such as `~/.ssh`. Only one with modules is opened."""
    with suppress(OSError):
        real = _real(path)
        if real.is_file():
            return real.suffix in (".py", ".so", ".pyd", ".egg", ".whl")
        patterns = ("*.py", "*.so", "*.pyd", "*/*.py", "*/*/__init__.py")
        return not is_too_wide(real) and any(next(real.glob(one), None) for one in patterns)
    return False


def _user_folders(version: str, python: Path) -> tuple[Path, str]:
    """Where `pip install --user` installs for an interpreter, and a glob for the packages there."""
    base, inner = "~/.local", f"lib/python{version}"
    if sys.platform == "win32":
        base, inner = (
            os.environ.get("APPDATA", "~") + "/Python",
            f"Python{version}".replace(".", ""),
        )
    elif any(part.endswith(".framework") for part in python.parts):  # As most are on macOS.
        base, inner = f"~/Library/Python/{version}", "lib/python"
    chosen = os.environ.get("PYTHONUSERBASE") or base
    return Path(os.path.expanduser(chosen)), f"{inner}/site-packages"


def _venv_settings(python: Path) -> dict[str, str]:
    text = read_small(python.parent / "pyvenv.cfg") or read_small(_prefix(python) / "pyvenv.cfg")
    pairs = (line.partition("=") for line in text.replace("\0", "").splitlines())
    return {key.strip().lower(): value.strip() for key, equals, value in pairs if equals}


def _prefix(python: Path) -> Path:
    return python.parent.parent if python.parent.name in ("bin", "Scripts") else python.parent


def _may_be_python(program: Path) -> bool:
    return program.name.lower().startswith(("python", "pypy"))


def _version_in(name: str) -> Version | None:
    found = _NAMED.fullmatch(name)
    return (int(found[1]), int(found[2])) if found else None


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))
