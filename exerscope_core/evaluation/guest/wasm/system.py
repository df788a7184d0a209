"""Guards the functions through which the standard library reaches the outside world.

WebAssembly has a clock, random bytes and an empty file system, so it would answer. A guard stops
the library's function instead, and the program's call to it gets an unknown result.
"""

import builtins
import io
import os
import sys
import time
from collections.abc import Callable
from typing import Any, NoReturn

from ..outside.guards import (
    Guard,
    Watcher,
    guard,
    guard_method,
    guard_random,
    outside_message,
    put_in_class,
)
from ..state import state

_COMPUTING_IN_OS = frozenset(
    {"fspath", "fsencode", "fsdecode", "PathLike", "error", "putenv", "unsetenv"}
)
_SYSTEM_IN_OS = ("walk", "makedirs", "removedirs", "renames", "popen", "get_exec_path")
_COMPUTING_IN_TIME = frozenset({"struct_time", "strptime", "get_clock_info", "sleep"})
_TIME_COMPUTES: dict[str, Callable[..., object]] = {
    "gmtime": lambda seconds=None: seconds is not None,
    "asctime": lambda moment=None: moment is not None,
    "strftime": lambda pattern, moment=None: (
        moment is not None and not any(code in pattern for code in ("%s", "%Z", "%z"))
    ),
}


def _outside(computes: Callable[..., object] | None = None) -> Watcher:
    """`computes` says for which arguments the function does not reach the world."""

    def watcher(real: Any, /, *arguments: Any, **keywords: Any) -> Any:
        if computes and computes(*arguments, **keywords):
            return real(*arguments, **keywords)
        state.need(outside_message(real))

    return watcher


def guard_before_loading() -> None:
    """Guards the functions that other modules bind as they are imported."""
    originals = [(owner, *member) for owner in (os, time, io) for member in vars(owner).items()]
    for name, value in list(vars(os).items()):
        is_system = type(value) is type(len) and name[0] != "_" and name not in _COMPUTING_IN_OS
        if is_system or name in _SYSTEM_IN_OS:
            guard(os, name, _outside())
    for name, value in list(vars(time).items()):
        if callable(value) and name[0] != "_" and name not in _COMPUTING_IN_TIME:
            guard(time, name, _outside(_TIME_COMPUTES.get(name)))
    guard(time, "sleep", lambda real, seconds: real(min(seconds, 0)))
    vars(io)["open"] = vars(builtins)["open"] = Guard(_open_stream, _outside(_is_stream))
    guard_stream = _outside(_is_stream)
    vars(os).update(read=Guard(_read, guard_stream), write=Guard(_write, guard_stream))
    guards = {id(real): vars(owner)[name] for owner, name, real in originals}
    _replace_in_loaded_modules({key: new for key, new in guards.items() if type(new) is Guard})


def _replace_in_loaded_modules(guards: dict[int, Guard]) -> None:
    """A module that our own imports loaded has bound the real function, as `random` does with
    `from os import urandom`. `guards` is keyed by the `id` of such a function."""
    for name, module in sys.modules.items():
        if name in sys.stdlib_module_names and name not in sys.builtin_module_names:
            members = vars(module)
            members.update({k: guards[id(v)] for k, v in members.items() if id(v) in guards})


def guard_after_loading() -> None:
    import _thread
    import pathlib
    import socket
    import sqlite3
    import struct
    import threading

    guard(sqlite3, "connect", _outside(lambda database=None, *_, **__: database == ":memory:"))
    for name in ("pack", "unpack", "calcsize", "pack_into", "unpack_from", "iter_unpack"):
        guard(struct, name, _outside(_has_fixed_sizes))
    for name in ("create_connection", "getaddrinfo", "gethostname", "getfqdn", "socketpair"):
        if hasattr(socket, name):
            guard(socket, name, _outside())
    guard_method(socket.socket, "__init__", _outside())
    for name in ("glob", "rglob", "walk", "iterdir"):
        guard_method(pathlib.Path, name, _outside())
    vars(_thread)["start_new_thread"] = _refuse_thread
    put_in_class(threading.Thread, "start", _refuse_thread)
    _guard_dates()
    guard_random(lambda real: state.need(outside_message(real)))
    _open_clock_to_logging()


def _is_stream(file: object = None, *_arguments: object, **_keywords: object) -> bool:
    return type(file) is int and 0 <= file <= 2


def _open_stream(file: int, mode: str = "r", *_arguments: object, **_keywords: object) -> Any:
    stream: Any = (sys.__stdin__, sys.__stdout__, sys.__stderr__)[file]
    return stream.buffer if "b" in mode else stream


_open_stream.__name__ = _open_stream.__qualname__ = "open"
_open_stream.__module__ = "io"


def _read(file: int, size: int) -> Any:
    return _open_stream(file, "rb").read(size)


def _write(file: int, data: bytes) -> Any:
    return _open_stream(file, "wb").write(data)


def _has_fixed_sizes(layout: Any, *_arguments: object, **_keywords: object) -> bool:
    text = layout.decode() if isinstance(layout, bytes) else str(layout)
    return text[:1] in "<>=!" or set(text).isdisjoint("lLnNP")


def _refuse_thread(*_arguments: object, **_keywords: object) -> NoReturn:
    state.halt("The program starts a thread, and WebAssembly has none.")


def _guard_dates() -> None:
    from datetime import date, datetime

    guard_method(date, "today", _outside())
    guard_method(date, "fromtimestamp", _outside())
    guard_method(datetime, "now", _outside())
    guard_method(datetime, "utcnow", _outside())
    has_zone = _outside(lambda _kind, timestamp, tz=None: tz is not None)
    guard_method(datetime, "fromtimestamp", has_zone)
    guard_method(datetime, "timestamp", _outside(lambda moment: moment.tzinfo is not None))
    has_zones = _outside(lambda moment, tz=None: None not in (moment.tzinfo, tz))
    guard_method(datetime, "astimezone", has_zones)


def _open_clock_to_logging() -> None:
    """A record has the time and the process in it. They differ by trial, so neither is a result."""
    import logging
    from types import SimpleNamespace

    from ..variation.current_trial import variation

    def now() -> int:
        variation.note("clock", 2)
        return (1_700_000_000_123 + variation.trial * 98_765_432_198) * 10**6

    clock = SimpleNamespace(time_ns=now, strftime=time.strftime, gmtime=time.gmtime)
    system = SimpleNamespace(**vars(os) | {"getpid": lambda: 1000 + variation.trial})
    vars(logging).update(time=clock, os=system, _startTime=0)
    put_in_class(logging.Formatter, "converter", time.gmtime)
