"""Finds the processes of a supervisor's child, on Linux."""

import os

MOST_PROCESSES = 64


def members(supervisor: int, among: list[int] | None = None) -> list[int]:
    """All in the supervisor's session but itself. A confined process cannot leave the session."""
    pids = all_processes() if among is None else among
    return [pid for pid in pids if pid != supervisor and _session_of(pid) == supervisor]


def descendants(supervisor: int, among: list[int]) -> list[int]:
    """The members, and those with a newer id that have left the session."""
    found = {supervisor, *members(supervisor, among)}
    for pid in sorted(among):
        if pid > supervisor and pid not in found and _parent_of(pid) in found:
            found.add(pid)
    return sorted(found - {supervisor})


def children(parent: int) -> list[int]:
    return [pid for pid in all_processes() if _parent_of(pid) == parent]


def _session_of(pid: int) -> int | None:
    try:
        return os.getsid(pid)
    except OSError:
        return None


def stat_fields(task: int | str) -> list[bytes]:
    """The fields of a task's `stat` file, from its state on. Empty if the task has gone."""
    return read_proc(f"{task}/stat").rpartition(b")")[2].split()


def read_proc(name: str) -> bytes:
    try:
        with open(f"/proc/{name}", "rb", buffering=0) as file:
            return file.read(8192)
    except OSError:
        return b""


def _parent_of(pid: int) -> int | None:
    fields = stat_fields(pid)
    return int(fields[1]) if fields else None


def all_processes() -> list[int]:
    return [int(name) for name in os.listdir("/proc") if name.isdigit()]
