"""The worker's scratch folder and open files, which each call must find as loading left them."""

import os
import sys
from contextlib import suppress
from os import fstat, lstat, scandir
from stat import S_ISREG

_DESCRIPTORS = range(3, 64)


class Scratch:
    """Points descriptors 0 to 2 at files, for code that uses them without `sys.stdout`."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._entries: dict[str, tuple[int, ...]] = {}
        self._offsets: dict[int, tuple[int, int, int]] = {}
        flags = os.O_RDWR | os.O_CREAT | getattr(os, "O_BINARY", 0)
        streams = [("stdin", flags), ("stdout", flags | os.O_APPEND), (os.devnull, os.O_WRONLY)]
        for target, (name, mode) in enumerate(streams):
            opened = os.open(name if target == 2 else os.path.join(folder, name), mode, 0o600)
            os.dup2(opened, target)
            os.close(opened)

    def give_input(self, text: str) -> None:
        os.ftruncate(0, 0)
        os.lseek(0, 0, os.SEEK_SET)
        with open(0, "wb", closefd=False) as file:
            file.write(text.encode(errors="replace"))
        os.lseek(0, 0, os.SEEK_SET)
        stream = open(0, encoding="utf-8", closefd=False)  # noqa: SIM115
        vars(sys).update(stdin=stream, __stdin__=stream)

    def drop_output(self) -> None:
        with suppress(OSError):
            os.ftruncate(1, 0)

    def output(self, most: int) -> bytes:
        with open(os.path.join(self._folder, "stdout"), "rb") as file:
            return file.read(min(most, fstat(file.fileno()).st_size))

    def remember(self) -> None:
        self._entries = self._listing()
        for descriptor in _DESCRIPTORS:
            with suppress(OSError):
                if S_ISREG((status := fstat(descriptor)).st_mode):
                    offset = os.lseek(descriptor, 0, os.SEEK_CUR)
                    self._offsets[descriptor] = (offset, status.st_size, status.st_mtime_ns)

    def restore(self) -> bool:
        """Removes what a call added. False if it also changed what was there."""
        try:
            os.ftruncate(0, 0)
            for descriptor, (offset, *stamp) in self._offsets.items():
                os.lseek(descriptor, offset, os.SEEK_SET)
                if stamp != [(status := fstat(descriptor)).st_size, status.st_mtime_ns]:
                    return False
            now = self._listing()
            for path in sorted(now.keys() - self._entries.keys(), reverse=True):
                (os.rmdir if len(now.pop(path)) == 1 else os.unlink)(path)
        except OSError:
            return False
        return now == self._entries

    def _listing(self) -> dict[str, tuple[int, ...]]:
        found: dict[str, tuple[int, ...]] = {}
        folders = [self._folder]
        for folder in folders:
            with scandir(folder) as entries:
                for entry in entries:
                    status = lstat(entry.path)
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
                        found[entry.path] = (status.st_mode,)
                    elif folder != self._folder or entry.name not in ("stdin", "stdout"):
                        found[entry.path] = (status.st_mode, status.st_size, status.st_mtime_ns)
        return found
