"""Measures what a child and its descendants use: processor time, memory and scratch space."""

import os
import stat
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, field

from exerscope_core.runs.launch import Child
from exerscope_core.runs.supervisor import group

_MOST_NEW_IDS = 100
_LEAST_TURN = 0.01
"""Less processor time than this is no work: a program that polls uses some too."""
_LONGEST_WAIT = 0.5
"""How long a busy machine is taken to keep a process waiting for a processor, at most."""


@dataclass
class Usage:
    pids: list[int] = field(default_factory=list)
    threads: int = 0
    seconds: float = 0.0
    """Processor time, with that of the processes that have ended and were waited for."""
    memory: int = 0
    """Bytes, at most: a page that a fork shares counts for each process that has it."""
    is_running: bool = False
    """Some thread has a processor or waits for one, or for the disk. Off Linux, one just ran."""


class Meter:
    """Measures a child and all that it started."""

    def __init__(self, child: Child, *, confined: bool) -> None:
        self._child = child
        self._root = root = child.process.pid
        self._progress = 0.0, 0.0
        """The processor time that was last seen to change, and when."""
        self._find = group.members if confined else group.descendants
        self._seen: tuple[list[int], int] = [], root
        """The processes that were last found, and the newest id on the machine at that time."""

    def measure(self, *, quick: bool = False) -> Usage:
        """`quick` tries only the ids handed out since the last time, which can miss a process
        that was then being born. Listing all of a machine's processes takes milliseconds."""
        if sys.platform != "linux":
            return self._from_psutil()
        known, before = self._seen
        newest = int(group.read_proc("loadavg").rpartition(b" ")[2] or 0)
        if quick and 0 <= newest - before <= _MOST_NEW_IDS:
            found = self._find(self._root, list({*known, *range(before + 1, newest + 1)}))
        else:
            found = self._find(self._root, group.all_processes())
        usage = _from_proc(self._root, found)
        self._seen = usage.pids, newest
        return usage

    def _from_psutil(self) -> Usage:
        import psutil

        usage, now = Usage(), time.monotonic()
        for process in self._child.processes():
            with suppress(psutil.Error), process.oneshot():
                usage.seconds += sum(process.cpu_times()[:4])
                usage.memory += process.memory_info().rss
                usage.threads += process.num_threads()
                usage.pids.append(process.pid)
        if abs(usage.seconds - self._progress[0]) >= _LEAST_TURN:
            self._progress = usage.seconds, now
        usage.is_running = now - self._progress[1] < _LONGEST_WAIT
        return usage


def shares_pages(usage: Usage) -> bool:
    """Whether `memory` may count a page twice, and the system can say by how much."""
    return sys.platform == "linux" and len(usage.pids) > 1


def exact_memory(usage: Usage) -> int:
    """Counts each page once. That takes milliseconds."""
    if not shares_pages(usage):
        return usage.memory
    total = 0
    for pid in usage.pids:
        sizes = group.read_proc(f"{pid}/smaps_rollup")
        total += _kilobytes(sizes, b"Pss_Anon", b"Pss_Shmem", b"SwapPss") or _resident(pid)
    return total


def scratch_used(folder: str, pids: list[int], most_files: int) -> tuple[int, int]:
    """Bytes and files, with open files that have no name. Raises OSError if some are hidden."""
    size, files, waiting = 0, 0, [folder]
    while waiting and files <= most_files:
        with suppress(FileNotFoundError, NotADirectoryError), os.scandir(waiting.pop()) as entries:
            for entry in entries:
                files += 1
                with suppress(FileNotFoundError):
                    size += _size(entry.stat(follow_symlinks=False))
                    if entry.is_dir(follow_symlinks=False):
                        waiting.append(entry.path)
    nameless = {}
    for pid in pids if sys.platform == "linux" else []:
        with suppress(OSError):
            for name in os.listdir(f"/proc/{pid}/fd"):
                with suppress(OSError):
                    found = os.stat(f"/proc/{pid}/fd/{name}")
                    if stat.S_ISREG(found.st_mode) and not found.st_nlink:
                        nameless[found.st_dev, found.st_ino] = _size(found)
    return size + sum(nameless.values()), files + len(nameless)


def _size(found: os.stat_result) -> int:
    return found.st_size if sys.platform == "win32" else found.st_blocks * 512


def _from_proc(supervisor: int, pids: list[int]) -> Usage:
    usage = Usage()
    ticks = sum(map(int, group.stat_fields(supervisor)[13:15]))
    for pid in pids:
        fields = group.stat_fields(pid)
        if not fields or fields[35] == b"-1":  # A thread has no signal to send at its exit.
            continue
        usage.pids.append(pid)
        ticks += sum(map(int, fields[11:15]))
        usage.threads += int(fields[17])
        usage.memory += _resident(pid)
        usage.is_running = usage.is_running or _is_running(pid, fields)
    usage.seconds = ticks / os.sysconf("SC_CLK_TCK")
    return usage


def _is_running(pid: int, fields: list[bytes]) -> bool:
    if fields[0] in b"RD" or fields[17] == b"1":
        return fields[0] in b"RD"
    with suppress(OSError):
        for thread in os.listdir(f"/proc/{pid}/task"):
            if group.stat_fields(f"{pid}/task/{thread}")[:1] in ([b"R"], [b"D"]):
                return True
    return False


def _resident(pid: int) -> int:
    """Pages of mapped files are left out: whether they are in memory depends on the machine."""
    return _kilobytes(group.read_proc(f"{pid}/status"), b"RssAnon", b"RssShmem", b"VmSwap")


def _kilobytes(table: bytes, *rows: bytes) -> int:
    found = (table.partition(b"\n%b:" % row)[2].partition(b"kB")[0] for row in rows)
    return 1024 * sum(int(number) for number in found if number)
