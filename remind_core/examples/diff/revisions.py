"""Which files differ between a revision and the working tree, and a folder with the old ones."""

import hashlib
import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

from exerscope_core.errors import InputError
from remind_core.examples.diff.git import Repository

_NOT_THE_PROJECTS = {".git", "node_modules", "site-packages", "dist-packages", "__pycache__"}
_MOST_COPIED_BYTES = 100_000_000
_MOST_COPIED_FILES = 20_000


class Revision:
    """Paths are given from the top of the repository, with forward slashes."""

    def __init__(
        self,
        repository: Repository,
        name: str,
        buffers: Mapping[Path, str],
        may_use: Callable[[Path], bool],
    ) -> None:
        self.top, self.name, self._repository = repository.top, name, repository
        tree = repository.tree_of(name)
        if tree is None and name == "HEAD":
            raise InputError(
                "The repository has no commit yet, so there is nothing to compare with."
            )
        if tree is None:
            raise InputError(f"git knows no revision named {name!r}.")
        self._blobs = repository.blobs_of(tree)
        inside = (path for path in buffers if path.is_relative_to(self.top))
        unsaved = {path.relative_to(self.top).as_posix() for path in inside}
        self._listed = repository.working_files()
        is_own = cache(self._is_own_folder)
        names = {*self._blobs, *self._listed} | {n for n in unsaved if not (self.top / n).exists()}
        self.modules = sorted(n for n in names if n.endswith(".py") and is_own(Path(n).parent))
        """The Python files of either version."""
        self.modules = [name for name in self.modules if not os.path.islink(self.top / name)]
        self.modules = [name for name in self.modules if may_use(self.top / name)]
        self.old = self._old_contents(self.modules, unsaved)
        """For each module that may differ: its old content, or `None` if it is new."""
        self.not_copied: set[Path] = set()

    def _is_own_folder(self, folder: Path) -> bool:
        return not any(_is_foreign(self.top / one) for one in (folder, *folder.parents) if one.name)

    def _old_contents(
        self, names: Iterable[str], unsaved: Iterable[str] = ()
    ) -> dict[str, bytes | None]:
        names, unsaved = [*names], {*unsaved}
        added = [name for name in names if name not in self._blobs]
        differing = {n for n in names if n in self._blobs and (n in unsaved or self._differs(n))}
        differing -= self._repository.filtered(differing)
        contents = self._repository.contents(self._blobs[name] for name in differing)
        return dict.fromkeys(added) | {name: contents[self._blobs[name]] for name in differing}

    def _differs(self, name: str) -> bool:
        """Line ends that git converted on the way out are no difference."""
        path, blob = self.top / name, self._blobs[name]
        try:
            data = path.read_bytes() if path.is_file() else None
        except OSError:
            return True
        kind = "sha1" if len(blob) == 40 else "sha256"
        forms = () if data is None else (data, re.sub(rb"\r\n", b"\n", data))
        return all(
            hashlib.new(kind, b"blob %d\0%b" % (len(f), f)).hexdigest() != blob for f in forms
        )

    def write_workspace(self, root: Path, target: Path) -> None:
        """Fills a new folder with a workspace as it was.

        What git does not hold, such as `.env` or a submodule, is taken from the working tree. So
        are the project's settings, since a set-up that was added later serves both versions.
        """

        def name_of(path: Path) -> str:
            return path.relative_to(self.top).as_posix() if path.is_relative_to(self.top) else ""

        present, room = [], _MOST_COPIED_BYTES
        for number, (size, path) in enumerate(sorted(_files_in(root), key=_most_needed_first)):
            room -= size
            if path.suffix == ".py" or (room >= 0 and number < _MOST_COPIED_FILES):
                present.append(path)
            else:
                self.not_copied.add(path)
        gone = (self.top / n for n in self._blobs if not os.path.lexists(self.top / n))
        paths = [*present, *(path for path in gone if path.is_relative_to(root))]
        known = [n for n in map(name_of, paths) if n in self._blobs or n in self._listed]
        old = self._old_contents(n for n in known if not os.path.islink(self.top / n))
        if (settings := root / "pyproject.toml").exists():
            old.pop(name_of(settings), None)
        target.mkdir(parents=True)
        # Links come last, so that no file is ever written through one.
        for path in sorted(paths, key=os.path.islink):
            copy, content = target / path.relative_to(root), old.get(name_of(path), path)
            with suppress(OSError):  # A file that cannot be read is of no use to either version.
                if content is not None:
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    _write(copy, content, root, target)


def _write(copy: Path, content: bytes | Path, root: Path, target: Path) -> None:
    if isinstance(content, bytes):
        copy.write_bytes(content)
    elif not content.is_symlink():
        shutil.copyfile(content, copy)
    else:
        real = Path(os.path.realpath(content))
        copy.symlink_to(target / real.relative_to(root) if real.is_relative_to(root) else real)


def _is_foreign(folder: Path) -> bool:
    marks = ("pyvenv.cfg", "conda-meta", "CACHEDIR.TAG")
    return folder.name in _NOT_THE_PROJECTS or any(os.path.exists(folder / m) for m in marks)


def _files_in(root: Path) -> Iterator[tuple[int, Path]]:
    for folder, inner, files in os.walk(root):
        links = [name for name in inner if os.path.islink(os.path.join(folder, name))]
        inner[:] = [name for name in inner if not _is_foreign(Path(folder, name))]
        for path in (Path(folder, name) for name in (*files, *links) if name != ".git"):
            if os.path.islink(path) or os.path.isfile(path):
                yield path.lstat().st_size, path


def _most_needed_first(file: tuple[int, Path]) -> tuple[bool, int]:
    return file[1].suffix != ".py", file[0]
