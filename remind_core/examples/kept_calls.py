"""The calls that the user has given, kept for every editor and for the command line.

They are in one JSON file, which only the user can read. Each change reads it again under a lock
and replaces it in one step, so several processes can share it.
"""

import json
import os
import tempfile
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock
from pydantic import BaseModel, ConfigDict, Field

from exerscope_core.context.user_folders import state_folder
from exerscope_core.context.workspace import real_path
from exerscope_core.evaluation.engines.cache_files import stamp

VERSION = 1
MOST_CALLS = 20
"""For each function. The one that was used longest ago makes room."""
_LOCK_SECONDS = 5


class KeptCall(BaseModel):
    model_config = ConfigDict(frozen=True)

    call: str
    """Empty for a script."""
    stdin: str = ""
    assume: dict[str, str] = Field(default_factory=dict)
    setup: tuple[str, ...] = ()


class KeptFunction(BaseModel):
    calls: list[KeptCall] = Field(min_length=1)
    """The latest first."""
    shown: bool = True
    """False once the user has cleared the result, so that it does not come back unasked."""


class _File(BaseModel):
    functions: dict[str, KeptFunction] = Field(default_factory=dict)
    defines: list[str] = Field(default_factory=list)
    """The names of all its functions, by which the file is recognised under another name."""


class _Stored(BaseModel):
    version: int
    files: dict[str, _File]
    """By real path."""


class _NewerError(Exception):
    """A later release wrote the file."""


class KeptCalls:
    """Its methods wait for the disk, and may be called from any thread.

    Trouble with the file raises nothing: `warn` gets a sentence, and calls are kept in memory.
    With no `path`, they are kept only there.
    """

    def __init__(self, path: Path | None, warn: Callable[[str], None] = lambda _: None) -> None:
        self._path = path
        self._warn = warn
        self._warned: set[str] = set()
        self._lock = threading.Lock()
        self._files: dict[str, _File] = {}
        self._stamp: object = None

    @classmethod
    def of_user(cls, warn: Callable[[str], None] = lambda _: None) -> "KeptCalls":
        return cls(state_folder() / "kept-calls.json", warn)

    def calls(self, file: Path, function: str) -> list[KeptCall]:
        """The calls of a function, by its qualified name. The latest is first."""
        kept = self.functions(file).get(function)
        return kept.calls if kept else []

    def functions(self, file: Path) -> dict[str, KeptFunction]:
        found = self._current().get(_key(file))
        return found.functions if found else {}

    def keep(
        self, file: Path, function: str, call: KeptCall, defines: Collection[str] = ()
    ) -> None:
        """`defines` names all the functions of the file."""
        with self._changing() as files:
            entry = files.setdefault(_key(file), _File())
            entry.defines = sorted(defines) if os.path.isfile(file) else []
            _put(entry, function, KeptFunction(calls=[call]))

    def forget(self, file: Path, function: str, call: str) -> None:
        with self._changing() as files:
            functions = files.get(_key(file), _File()).functions
            if kept := functions.get(function):
                kept.shown &= kept.calls[0].call != call
                kept.calls = [each for each in kept.calls if each.call != call]
                if not kept.calls:
                    del functions[function]

    def clear(self, within: Collection[Path], function: str | None = None) -> None:
        """Drops the results in these files and folders, and all of each call but its text."""
        places = [real_path(place) for place in within]
        if not any(Path(name).is_relative_to(p) for name in self._current() for p in places):
            return
        with self._changing() as files:
            for name, entry in files.items():
                if any(map(Path(name).is_relative_to, places)):
                    for qualname, kept in entry.functions.items():
                        if function in (None, qualname):
                            kept.shown = False
                            kept.calls = [KeptCall(call=each.call) for each in kept.calls]

    def rename(self, old: Path, new: Path) -> None:
        """Follows a file, or a folder with all that is in it."""
        old, new = real_path(old), real_path(new)
        if old == new or not any(Path(name).is_relative_to(old) for name in self._current()):
            return
        with self._changing() as files:
            for name in [name for name in files if Path(name).is_relative_to(old)]:
                moved = files.pop(name)
                entry = files.setdefault(str(new / Path(name).relative_to(old)), _File())
                entry.defines = moved.defines
                for function, kept in moved.functions.items():
                    _put(entry, function, kept)

    def recognise(self, file: Path, root: Path, defines: Callable[[], Collection[str]]) -> None:
        """Follows a rename that nobody reported, such as one by `git mv`.

        A file with no calls takes those of a file under `root` that is gone, if the two have
        most of their functions in common. `defines` gives the names of the present file's.
        """
        files, root = self._current(), real_path(root)
        gone = {
            Path(name): set(entry.defines)
            for name, entry in ({} if _key(file) in files else files).items()
            if entry.defines and Path(name).is_relative_to(root) and not os.path.lexists(name)
        }
        names = set(defines()) if gone else set()
        shares = {old: len(had & names) / len(had | names) for old, had in gone.items()}
        if shares and shares[old := max(shares, key=shares.__getitem__)] >= 0.5:
            self.rename(old, file)

    def _current(self) -> dict[str, _File]:
        """The entries are shared, so never change one."""
        if self._path and stamp(self._path) != self._stamp:
            with self._changing():
                pass
        return self._files

    @contextmanager
    def _changing(self) -> Iterator[dict[str, _File]]:
        with self._lock, ExitStack() as locked:
            path, is_lost = self._path, False
            try:
                if path:
                    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                    locked.enter_context(FileLock(path.with_suffix(".lock"), _LOCK_SECONDS))
                    is_lost = not self._read(path)
            except (OSError, _NewerError) as error:
                self._cannot_store(error)
                path = None
            files = {name: entry.model_copy(deep=True) for name, entry in self._files.items()}
            yield files
            files = {name: entry for name, entry in files.items() if entry.functions}
            has_changed, self._files = files != self._files, files
            try:
                if path and (has_changed or is_lost):
                    self._write(path)
            except OSError as error:
                self._cannot_store(error)

    def _read(self, path: Path) -> bool:
        """False if the file was damaged. It is set aside, and what was read earlier stands."""
        present = stamp(path)
        if present == self._stamp:
            return True
        try:
            data = json.loads(path.read_bytes()) if present else {"version": VERSION, "files": {}}
            version = data.get("version") if isinstance(data, dict) else None
            if isinstance(version, int | float) and version > VERSION:
                raise _NewerError("a newer release of ReMind wrote it")
            self._files, self._stamp = _Stored.model_validate(data).files, present
        except (ValueError, RecursionError):
            handle, aside = tempfile.mkstemp(".json", f"{path.stem}-damaged-", path.parent)
            os.close(handle)
            path.replace(aside)
            self._warn(f"The file of kept calls was damaged, and is set aside as {aside}.")
            return False
        return True

    def _write(self, path: Path) -> None:
        text = json.dumps(_Stored(version=VERSION, files=self._files).model_dump(), indent=1)
        partial = path.with_suffix(".partial")
        with open(
            partial, "w", encoding="ascii", opener=lambda name, flags: os.open(name, flags, 0o600)
        ) as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
        self._stamp = stamp(path)

    def _cannot_store(self, error: Exception) -> None:
        cause = str(getattr(error, "strerror", None) or error).rstrip(".")
        if cause not in self._warned:
            self._warned.add(cause)
            self._warn(
                f"New calls last only until ReMind stops. {self._path} is not used: {cause}."
            )


def _key(file: Path) -> str:
    return str(real_path(file))


def _put(entry: _File, function: str, newer: KeptFunction) -> None:
    older = entry.functions[function].calls if function in entry.functions else []
    others = [each for each in older if all(each.call != new.call for new in newer.calls)]
    calls = [*newer.calls, *others][:MOST_CALLS]
    entry.functions[function] = KeptFunction(calls=calls, shown=newer.shown)
