"""Patches the functions through which Python reaches the outside world, to intercept calls."""

import gc
import sys
from collections.abc import Callable
from functools import update_wrapper
from typing import Any

from ..state import state

Watcher = Callable[..., Any]
"""Gets the real function and then its arguments, and answers in its place."""


class Guard:
    """Like a built-in function, and unlike one written in Python, it does not become a method."""

    def __init__(self, real: Any, watcher: Watcher) -> None:
        update_wrapper(self, real, updated=())
        del vars(self)["__wrapped__"]
        self._real = real
        self._watcher = watcher

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        if state.modules is None:
            return self._real(*arguments, **keywords)
        return self._watcher(self._real, *arguments, **keywords)

    def __repr__(self) -> str:
        return repr(self._real)

    def __reduce__(self) -> str:
        """Makes `copy` give back the guard itself, as it does a function."""
        return str(self._real.__name__)


def guard(owner: Any, name: str, watcher: Watcher) -> None:
    setattr(owner, name, Guard(getattr(owner, name), watcher))


def guard_method(kind: type, name: str, watcher: Watcher) -> None:
    """A class method stays one. The watcher's first argument is the object or the class."""
    real = next(vars(base)[name] for base in kind.__mro__ if name in vars(base))
    call = Guard(real, watcher)

    def method(*arguments: Any, **keywords: Any) -> Any:
        return call(*arguments, **keywords)

    method.__name__, method.__qualname__ = name, f"{kind.__name__}.{name}"
    put_in_class(kind, name, classmethod(method) if "class" in type(real).__name__ else method)


def put_in_class(kind: type, name: str, value: object) -> None:
    """Also in a built-in class, which refuses `setattr`."""
    try:
        setattr(kind, name, value)
    except TypeError:
        gc.get_referents(vars(kind))[0][name] = value
        (vars(sys).get("_clear_internal_caches") or vars(sys)["_clear_type_cache"])()


def outside_message(function: Any) -> str:
    return f"`{function.__name__}` needs the outside world."


def guard_random(on_unseeded: Callable[[Any], None]) -> None:
    """A generator that the program seeded gives the same numbers everywhere."""
    import random

    def seed(real: Any, generator: Any, a: Any = None, version: int = 2) -> None:
        real(generator, a, version)
        vars(generator)["_is_seeded"] = a is not None

    def restore(real: Any, generator: Any, saved: Any) -> None:
        real(generator, saved)
        vars(generator)["_is_seeded"] = True

    def draw(real: Any, generator: Any, *arguments: Any) -> Any:
        if not vars(generator).get("_is_seeded"):
            on_unseeded(real)
        return real(generator, *arguments)

    watchers: dict[str, Watcher] = {"seed": seed, "setstate": restore}
    for name in ("seed", "setstate", "random", "getrandbits", "getstate"):
        guard_method(random.Random, name, watchers.get(name, draw))
        # The module's functions are methods that were bound before their class was changed.
        setattr(random, name, getattr(vars(random)["_inst"], name))
