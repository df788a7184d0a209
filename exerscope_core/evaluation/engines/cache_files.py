"""Writes the engines' files in the user's cache, which several installations may share."""

import os
import threading
import time
from contextlib import suppress
from pathlib import Path

_KEPT_SECONDS = 7 * 24 * 3600


def save(path: Path, data: bytes | bytearray, *, siblings: str) -> None:
    """Replaces the file in one step, and removes week-old files that match the glob `siblings`."""
    partial = path.with_suffix(f".{os.getpid()}-{threading.get_ident()}")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with partial.open("wb") as file:
            file.write(data)
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    for old in path.parent.glob(siblings):
        with suppress(OSError):
            if old.stem != path.stem and old.stat().st_mtime < time.time() - _KEPT_SECONDS:
                old.unlink()


def stamp(path: str | Path) -> tuple[int, ...] | None:
    """The file's time, size and inode, one of which changes with it. `None` if it is not there."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino
