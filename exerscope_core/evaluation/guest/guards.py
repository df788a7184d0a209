"""Closes the doors through which the standard library reaches the outside world.

WebAssembly has a clock, random bytes and an empty file system, so it would answer. A guard stops
the library's function instead, and the program's call to it gets an unknown result.
"""

import builtins
import gc
import io
import os
import sys
import time
from collections.abc import Callable, Iterator, MutableMapping
from typing import Any, NoReturn

from .scene import scene

_COMPUTING_IN_OS = frozenset({"fspath", "fsencode", "fsdecode", "PathLike", "error"})
_SYSTEM_IN_OS = ("walk", "makedirs", "removedirs", "renames", "getenv", "popen", "get_exec_path")
_COMPUTING_IN_TIME = frozenset({"struct_time", "strptime", "get_clock_info"})


class Guard:
    """Stands for a function. `allows` says for which arguments it only computes."""

    def __init__(self, real: Any, allows: Callable[..., object] | None = None) -> None:
        self.__name__ = self.__qualname__ = real.__name__
        self.__module__ = getattr(real, "__module__", None) or "builtins"
        self._real = real
        self._allows = allows

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        if scene.modules is None or (self._allows and self._allows(*arguments, **keywords)):
            return self._real(*arguments, **keywords)
        scene.need(f"`{self.__name__}` needs the outside world, which the sandbox cannot see.")


def guard(owner: Any, name: str, allows: Callable[..., object] | None = None) -> None:
    setattr(owner, name, Guard(getattr(owner, name), allows))


def guard_method(kind: type, name: str, allows: Callable[..., object] | None = None) -> None:
    def guarded(real: Any) -> Callable[..., Any]:
        call = Guard(real, allows)

        def method(*arguments: Any, **keywords: Any) -> Any:
            return call(*arguments, **keywords)

        method.__name__ = name
        return method

    wrap_in_class(kind, name, guarded)


def wrap_in_class(kind: type, name: str, wrap: Callable[[Any], Callable[..., Any]]) -> None:
    """A method, class method or property stays one. `wrap` gets and gives a plain callable."""
    real = next(vars(base)[name] for base in kind.__mro__ if name in vars(base))
    if isinstance(real, property):
        put_in_class(kind, name, property(wrap(real.__get__)))
    elif "classmethod" in type(real).__name__:
        put_in_class(kind, name, classmethod(wrap(real)))
    else:
        put_in_class(kind, name, wrap(real))


def put_in_class(kind: type, name: str, value: object) -> None:
    """Also in a built-in class, which refuses `setattr`."""
    try:
        setattr(kind, name, value)
    except TypeError:
        gc.get_referents(vars(kind))[0][name] = value
        vars(sys)["_clear_internal_caches"]()


def install_before_loading() -> None:
    """Modules bind these as they are imported."""
    for name, value in list(vars(os).items()):
        is_system = type(value) is type(len) and name[0] != "_" and name not in _COMPUTING_IN_OS
        if is_system or name in _SYSTEM_IN_OS:
            guard(os, name)
    for name, value in list(vars(time).items()):
        if callable(value) and name[0] != "_" and name not in _COMPUTING_IN_TIME:
            guard(time, name, _TIME_COMPUTES.get(name))
    vars(io)["open"] = vars(builtins)["open"] = Guard(_open_stream, _is_stream)
    vars(os).update(read=Guard(_read, _is_stream), write=Guard(_write, _is_stream))


def install_for_job() -> None:
    """The component's runtime fills in the environment as an instance starts."""
    vars(os)["environ"] = _Environment()


def install_after_loading() -> None:
    import _thread
    import pathlib
    import socket
    import sqlite3
    import struct
    import threading

    guard(sqlite3, "connect", lambda database=None, *_, **__: database == ":memory:")
    for name in ("pack", "unpack", "calcsize", "pack_into", "unpack_from", "iter_unpack"):
        guard(struct, name, _has_fixed_sizes)
    for name in ("create_connection", "getaddrinfo", "gethostname", "getfqdn", "socketpair"):
        if hasattr(socket, name):
            guard(socket, name)
    guard_method(socket.socket, "__init__")
    for name in ("glob", "rglob", "walk", "iterdir"):
        guard_method(pathlib.Path, name)
    vars(_thread)["start_new_thread"] = _refuse_thread
    put_in_class(threading.Thread, "start", _refuse_thread)
    _guard_dates()
    _guard_randomness()
    _silence_logging()


_TIME_COMPUTES: dict[str, Callable[..., object]] = {
    "gmtime": lambda seconds=None: seconds is not None,
    "asctime": lambda moment=None: moment is not None,
    "strftime": lambda pattern, moment=None: (
        moment is not None and not any(code in pattern for code in ("%s", "%Z", "%z"))
    ),
}


def _is_stream(file: object = None, *_arguments: object, **_keywords: object) -> bool:
    return type(file) is int and 0 <= file <= 2


def _open_stream(file: int, mode: str = "r", *_arguments: object, **_keywords: object) -> Any:
    stream: Any = (sys.__stdin__, sys.__stdout__, sys.__stderr__)[file]
    return stream.buffer if "b" in mode else stream


_open_stream.__name__ = "open"


def _read(file: int, size: int) -> Any:
    return _open_stream(file, "rb").read(size)


def _write(file: int, data: bytes) -> Any:
    return _open_stream(file, "wb").write(data)


def _has_fixed_sizes(layout: Any, *_arguments: object, **_keywords: object) -> bool:
    text = layout.decode() if isinstance(layout, bytes) else str(layout)
    return text[:1] in "<>=!" or set(text).isdisjoint("lLnNP")


def _refuse_thread(*_arguments: object, **_keywords: object) -> NoReturn:
    scene.halt("The program starts a thread, and the sandbox has none.")


class _Environment(MutableMapping[str, str]):
    def _refuse(self, *_arguments: object) -> NoReturn:
        scene.need("The environment's variables are not known in the sandbox.")

    __getitem__ = __setitem__ = __delitem__ = __len__ = _refuse

    def __iter__(self) -> Iterator[str]:
        self._refuse()


def _guard_dates() -> None:
    from datetime import date, datetime

    guard_method(date, "today")
    guard_method(date, "fromtimestamp")
    guard_method(datetime, "now")
    guard_method(datetime, "utcnow")
    guard_method(datetime, "fromtimestamp", lambda _kind, timestamp, tz=None: tz is not None)
    guard_method(datetime, "timestamp", lambda moment: moment.tzinfo is not None)
    guard_method(datetime, "astimezone", lambda moment, tz=None: None not in (moment.tzinfo, tz))


def _guard_randomness() -> None:
    """A generator that the program seeded gives the same numbers everywhere."""
    import random

    real_seed = random.Random.seed

    def seed(self: random.Random, a: Any = None, version: int = 2) -> None:
        real_seed(self, 0 if a is None else a, version)
        # A module's top level may have drawn numbers in statements that were left out.
        vars(self)["_is_seeded"] = a is not None and not scene.is_loading

    put_in_class(random.Random, "seed", seed)
    for name in ("random", "getrandbits", "getstate"):
        guard_method(random.Random, name, lambda self, *_: vars(self).get("_is_seeded"))
    rebind_in_random("seed", "random", "getrandbits", "getstate")


def rebind_in_random(*names: str) -> None:
    """The module's functions are methods that were bound before their class was changed."""
    import random

    for name in names:
        setattr(random, name, getattr(vars(random)["_inst"], name))


def _silence_logging() -> None:
    """A record has the time in it. That matters only where the program could read it back."""
    import logging

    def log(self: logging.Logger, *_arguments: object, **_keywords: object) -> None:
        logger: logging.Logger | None = self
        while logger:
            if not all(map(is_out_of_sight, logger.handlers)):
                scene.halt("The program logs to a place that shows in its result.")
            logger = logger.parent if logger.propagate else None

    def is_out_of_sight(handler: Any) -> bool:
        if type(handler) is logging.StreamHandler:
            return handler.stream is sys.stderr
        return type(handler) is logging.NullHandler or type(handler).__name__ == "Unknown"

    put_in_class(logging.Logger, "_log", log)
