"""Decides which files are part of the evaluation, and which are the outside world.

The workspace, the installed code and the temporary folder are inside. The home folder here is
empty, so what the program itself looks for in it is outside. A library may keep a cache there.
"""

import errno
import os
import pathlib
import sys
from collections.abc import Iterable
from contextlib import suppress
from os import getcwd, lstat, readlink
from os.path import abspath, dirname, isabs, isfile, join, normpath
from typing import Any, NoReturn

from ..outside.guards import guard
from ..state import state
from ..unknowns.assumption_log import log

_STATUS_FUNCTIONS = ("stat", "lstat", "access", "readlink", "statvfs")
_NATIVE_STATUS = ("_path_is", "_path_exists", "_path_lexists", "_isdir", "_getfinalpathname")
"""How the names begin of the built-in functions that `os.path` has on Windows for `os.stat`."""
_FILE_PACKAGES = ("os", "posixpath", "ntpath", "genericpath", "pathlib", "glob", "shutil")
_INSTALLED = ("site-packages", "dist-packages")


def refuse(message: str) -> NoReturn:
    """A package that probes the world as it loads gets an error, and carries on as it would."""
    initiator = state.initiator()
    if initiator.is_importing or initiator.is_set_up:
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    state.need(message)


class Files:
    def __init__(self, job: dict[str, Any]) -> None:
        self._root = _folders([job["root"]] if job["root"] else [])
        self._scratch = _folders([job["scratch"]])
        self._temporary = _folders([join(job["scratch"], "tmp")])
        self._work = _folders([join(job["scratch"], "work")])
        self._readable = _folders([*job["readable"], os.devnull])
        self._nowhere = os.path.realpath(os.devnull)
        self._environments: tuple[str, ...] = ()
        self._read: dict[str, None] = {}
        self._made: set[str] = set()
        self._unwritten: set[str] = set()
        """The paths of writes that were not made, where the disk differs from a real run's."""
        self._is_resolving = False

    def reset(self) -> None:
        """Finds the virtual environment once `site` has run. It is no part of the workspace."""
        prefixes = _folders({sys.prefix, sys.base_prefix})
        above_workspace = {p for p in prefixes for root in self._root if root.startswith(p)}
        self._environments = tuple(p for p in prefixes if p not in above_workspace)

    def name_in_workspace(self, path: str) -> str | None:
        inner = path + os.sep
        if not inner.startswith(self._root) or inner.startswith(self._environments):
            return None
        parts = path[len(self._root[0]) :].split(os.sep)
        return None if any(part in _INSTALLED for part in parts) else "/".join(parts)

    def note_read(self, path: str) -> None:
        self._read[path] = None

    def names_read(self) -> list[str]:
        paths = (path for path in self._read if isfile(path) and not path.endswith(".pyc"))
        return list(filter(None, map(self.name_in_workspace, paths)))

    def to_watch(self, given: set[str]) -> list[str]:
        """The text of the `given` modules came with the job, and not from the disk."""
        files = (vars(m).get("__file__") for m in list(sys.modules.values()) if type(m) is type(os))
        edited = [
            path
            for path in files
            if type(path) is str
            and not path.startswith(self._environments)
            and not any(folder in path for folder in _INSTALLED)
        ]
        paths = {*self._read, *edited}
        return sorted({*(paths - given), *self._read, *map(dirname, paths), *sys.path})

    def watch_status(self) -> None:
        """Asking whether a file exists raises no audit event, and the kernel allows it."""

        def watcher(real: Any, /, *arguments: Any, **keywords: Any) -> Any:
            if not self._is_resolving and keywords.get("dir_fd") is None:
                path = arguments[0] if arguments else keywords.get("path", keywords.get("s"))
                self.read(path, is_status=True)
            return real(*arguments, **keywords)

        for name in filter(vars(os).__contains__, _STATUS_FUNCTIONS):
            real = getattr(os, name)
            guard(os, name, watcher)
            for supported in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
                if real in supported:
                    supported.add(getattr(os, name))
        for name, real in list(vars(os.path).items()):
            if type(real) is type(len) and real.__name__.startswith(_NATIVE_STATUS):
                guard(os.path, name, watcher)
        if accessor := vars(pathlib).get("_NormalAccessor"):  # Python 3.10 binds `os.stat` there.
            accessor.stat = os.stat

    def write(self, path: Any, folder: int | None = None) -> None:
        real = self._real(path, folder)
        if real is None or real == self._nowhere:
            return
        if (real + os.sep).startswith(self._temporary):
            self._made.add(real)
            return
        is_cache = (real + os.sep).startswith(self._scratch) and not self._is_programs(real)
        if not is_cache:
            self._unwritten.add(real + os.sep)
            refuse(f"Changing {os.fsdecode(path)} needs the outside world.")

    def read(self, path: Any, *, is_status: bool = False) -> None:
        if type(path) is str and path.startswith(self._environments) and ".." not in path:
            return
        if (real := self._real(path)) is not None and not self._may_read(real, is_status):
            refuse(f"What {os.fsdecode(path)} holds depends on the outside world.")

    def _may_read(self, real: str, is_status: bool) -> bool:
        inner = real + os.sep
        if self.name_in_workspace(real) is not None:
            self._read[real] = None
            return not self._may_have_changed(inner)
        if inner.startswith(self._temporary):
            # The real one has other programs' files in it.
            is_shared = dirname(real) + os.sep in self._temporary and real not in self._made
            if is_shared or (inner in self._temporary and not is_status):
                return not state.initiator().is_program(*_FILE_PACKAGES)
            return not self._may_have_changed(inner)
        if inner.startswith(self._scratch):
            return not self._is_programs(real)
        if inner.startswith((*self._readable, *self._root)):
            return True
        if is_status:
            inside = (*self._root, *self._scratch, *self._readable)
            is_above = any(folder.startswith(inner) for folder in inside)
            return is_above or not state.initiator().is_program(*_FILE_PACKAGES)
        return not (_exists(real) or state.initiator().is_program(*sys.stdlib_module_names))

    def _may_have_changed(self, inner: str) -> bool:
        """Whether a call that was not made may have written there."""
        if not (self._unwritten or log.effects):
            return False
        initiator = state.initiator()
        if initiator.is_importing or initiator.packages & {"importlib", "linecache"}:
            return False
        if any(inner.startswith(one) or one.startswith(inner) for one in self._unwritten):
            return initiator.is_program(*sys.stdlib_module_names) or inner in self._unwritten
        return bool(log.effects) and initiator.is_program(*sys.stdlib_module_names)

    def _is_programs(self, real: str) -> bool:
        """Whether the program means a folder of the user's, for which we have only a stand-in."""
        is_work = (real + os.sep).startswith(self._work)
        if (real + os.sep) in (*self._scratch, *self._work) and not is_work:
            return False
        return is_work or state.initiator().is_program(*sys.stdlib_module_names)

    def _real(self, path: Any, folder: int | None = None) -> str | None:
        """`None` for a file that is already open, and for what is no path."""
        self._is_resolving = True
        try:
            text = os.fsdecode(path)
            if folder is not None and folder >= 0 and not isabs(text):
                text = join(_path_of(folder), text)
            return os.path.realpath(normpath(join(getcwd(), text)) if "\0" in text else text)
        except (TypeError, ValueError, OSError):
            return None
        finally:
            self._is_resolving = False


def _path_of(descriptor: int) -> str:
    if sys.platform == "darwin":
        import fcntl

        found = fcntl.fcntl(descriptor, fcntl.F_GETPATH, bytes(1024))
        return os.fsdecode(found.partition(b"\0")[0])
    return readlink(f"/proc/self/fd/{descriptor}")


def _folders(paths: Iterable[str]) -> tuple[str, ...]:
    both = (form for path in paths for form in (os.path.realpath(path), abspath(path)))
    return tuple(dict.fromkeys(join(path, "") for path in both))


def _exists(path: str) -> bool:
    with suppress(OSError):
        return bool(lstat(path))
    return False
