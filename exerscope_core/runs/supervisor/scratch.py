"""Removes a scratch folder, whatever a program left in it."""

import os
import shutil
import stat
from contextlib import suppress


def remove(folder: str) -> None:
    """No process of the program may be alive. What still resists, as on Windows, stays."""
    with suppress(RecursionError):
        shutil.rmtree(folder, ignore_errors=True)
    if os.path.lexists(folder):
        _unlock_and_flatten(folder)
        shutil.rmtree(folder, ignore_errors=True)


def _unlock_and_flatten(folder: str) -> None:
    """Moves every folder to the top, since they can nest more deeply than a path can say."""
    waiting = [folder]
    while waiting:
        with suppress(OSError):
            for entry in list(os.scandir(waiting.pop())):
                if entry.is_symlink() or getattr(entry.stat(), "st_reparse_tag", False):
                    continue
                os.chmod(entry, stat.S_IRWXU)
                if entry.is_dir():
                    waiting.append(os.path.join(folder, os.urandom(8).hex()))
                    os.rename(entry, waiting[-1])
