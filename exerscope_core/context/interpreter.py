"""Chooses the Python interpreter for a project, without starting any."""

import os
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from exerscope_core.context.installation import (
    Installation,
    Version,
    inspect_installation,
    read_small,
    version_of,
)
from exerscope_core.context.python_version import (
    OLDEST_SUPPORTED,
    Declared,
    read_declared,
)
from exerscope_core.errors import InputError
from exerscope_core.program import EngineSettings

_PROGRAMS = ("bin/python", "bin/python3", "Scripts/python.exe", "python.exe")
_MANAGERS = {
    "PYENV_ROOT": ("~/.pyenv", "versions"),
    "ASDF_DATA_DIR": ("~/.asdf", "installs/python"),
    "MISE_DATA_DIR": ("~/.local/share/mise", "installs/python"),
    "UV_PYTHON_INSTALL_DIR": ("~/.local/share/uv/python", ""),
}
"""By the variable that moves it: a version manager's folder, and where in it the Pythons are."""


@dataclass(frozen=True)
class Interpreter:
    path: str
    """Absolute, with its links kept: they are what selects a virtual environment."""
    source: str
    """Why this one, as a phrase: `the workspace's .venv`."""
    is_ours: bool
    """The project has none. It must be started with `-S`, so that it sees none of our packages."""
    version: Version | None
    wanted: str | None
    """The version that the project declares, if this interpreter does not fit it."""
    readable: tuple[str, ...]
    """What it needs to read: itself, its libraries, its packages, and editable installs."""
    environment: tuple[tuple[str, str], ...]
    """The variables that it needs to start."""
    stamp: tuple[int, ...] = field(default=(), repr=False)
    """Differs once the interpreter is replaced, or a package is installed or removed."""

    def has_package(self, name: str) -> bool:
        return any(
            os.path.isfile(os.path.join(folder, file))
            for folder in self.readable
            for file in (f"{name}/__init__.py", f"{name}.py")
        )


_inspected: dict[tuple[object, ...], tuple[Installation, tuple[int, ...]]] = {}


def find_interpreter(root: Path | None, settings: EngineSettings) -> Interpreter:
    declared = read_declared(root) if root else Declared()
    chosen = next(_candidates(root, settings, declared), None)
    path, source = chosen or (Path(sys.executable), "ReMind's own, as the project has none")
    found, stamp = _inspect(path, with_packages=chosen is not None)
    wanted = None
    if found.version and not declared.fits(found.version):
        wanted = "{}.{}".format(*declared.nearest(found.version))
    return Interpreter(
        str(path),
        source,
        not chosen,
        found.version,
        wanted,
        found.readable,
        found.environment,
        stamp,
    )


def _candidates(
    root: Path | None, settings: EngineSettings, declared: Declared
) -> Iterator[tuple[Path, str]]:
    if settings.python:
        if not (named := _program(settings.python, root)):
            raise InputError(f"There is no Python interpreter at {settings.python}.")
        yield named, "the one that you named"
    if root is None:
        return
    if settings.editor_python and (selected := _program(settings.editor_python, root)):
        yield selected, "the editor's choice"
    for variable in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        if os.environ.get(variable) and (active := _python_in(Path(os.environ[variable]))):
            yield active, f"the active environment, {variable}"
    for name in (".venv", "venv"):
        if own := _python_in(root / name):
            yield own, f"the workspace's {name}"
        elif os.path.isfile(root / name / "pyvenv.cfg"):
            # Another interpreter would lack its packages, so starting this one reports the fault.
            program = _PROGRAMS[2 if sys.platform == "win32" else 0]
            yield Path(os.path.abspath(root / name / program)), f"the workspace's {name}"
    if declared.pin and (managed := _managed(declared.pin, _manager_folders())):
        yield managed, "the one that .python-version names"
    if declared.pinned or not declared.fits(sys.version_info[:2]):
        for python in _installed(root):
            version = version_of(python)
            if version and version >= OLDEST_SUPPORTED and declared.fits(version):
                yield (
                    python,
                    f"it fits {'.python-version' if declared.pinned else 'requires-python'}",
                )


def _program(name: str, root: Path | None) -> Path | None:
    """The interpreter that a path, a command or an environment's folder stands for."""
    name = os.path.expanduser(name)
    if not (found := shutil.which(name)):
        return _python_in(Path(name))
    path = Path(os.path.abspath(found))
    return _behind_shim(path, root) if path.parent.name == "shims" else path


def _python_in(folder: Path) -> Path | None:
    for name in _PROGRAMS:
        if os.path.isfile(folder / name) and os.access(folder / name, os.X_OK):
            return Path(os.path.abspath(folder / name))
    return None


def _behind_shim(shim: Path, root: Path | None) -> Path | None:
    """A version manager's shim is a script that picks a Python by the same files as here."""
    manager = shim.parent.parent
    folders = [manager / inner for _, inner in _MANAGERS.values() if inner]
    pins = [os.environ.get(f"{tool}_VERSION", "") for tool in ("PYENV", "ASDF_PYTHON")]
    start = root or Path.cwd()
    for folder in (start, *start.parents, Path(os.path.expanduser("~"))):
        pins.append(read_small(folder / ".python-version"))
        tools = read_small(folder / ".tool-versions").splitlines()
        pins += [line.removeprefix("python ") for line in tools if line.startswith("python ")]
    pins.append(read_small(manager / "version"))
    for pin in " ".join(pins).replace(":", " ").split():
        if pin == "system":
            break
        if (python := _managed(pin, folders)) and python.with_name(shim.name).exists():
            return python.with_name(shim.name)
    found = shutil.which(shim.name, path=os.pathsep.join(map(str, _search_path())))
    return Path(found) if found else None


def _manager_folders() -> list[Path]:
    return [
        Path(os.path.expanduser(os.environ.get(variable) or default), inner)
        for variable, (default, inner) in _MANAGERS.items()
    ]


def _managed(pin: str, folders: list[Path]) -> Path | None:
    """The installation of that name, or else the newest of which it is the start: 3.12.10."""
    installs = [one for folder in folders for one in folder.glob("*")]
    matching = [one for one in installs if f"{one.name}.".startswith(f"{pin}.")]
    matching.sort(key=lambda one: (one.name == pin, len(one.name), one.name), reverse=True)
    return next(filter(None, map(_python_in, matching)), None)


def _installed(root: Path) -> Iterator[Path]:
    """The machine's Pythons, without the virtual environments of other projects."""
    for folder in _search_path():
        if not (os.path.exists(folder.parent / "pyvenv.cfg") or folder.is_relative_to(root)):
            for pattern in ("python3", "python3.[0-9][0-9]", "python.exe"):
                found = sorted(folder.glob(pattern), reverse=True)
                yield from (one for one in found if os.access(one, os.X_OK))
    for folder in _manager_folders():
        yield from filter(None, map(_python_in, sorted(folder.glob("*[0-9].[0-9]*"), reverse=True)))


def _search_path() -> list[Path]:
    folders = map(Path, os.get_exec_path())
    return [folder for folder in folders if folder.is_absolute() and folder.name != "shims"]


def _inspect(python: Path, *, with_packages: bool) -> tuple[Installation, tuple[int, ...]]:
    key = (python, with_packages, *map(os.environ.get, ("HOME", "PYTHONUSERBASE")))
    known = _inspected.get(key)
    if known is None or known[1] != _stamp(known[0]):
        found = inspect_installation(python, with_packages=with_packages)
        known = _inspected[key] = found, _stamp(found)
    return known


def _stamp(installation: Installation) -> tuple[int, ...]:
    return tuple(
        os.stat(one).st_mtime_ns if os.path.exists(one) else 0 for one in installation.sources
    )


def how_to_choose(settings: EngineSettings) -> str:
    """How this user names an interpreter, as the end of a sentence."""
    if settings.in_editor:
        return "use Python: Select Interpreter, or the setting remind.interpreter"
    return "add --python PATH"
