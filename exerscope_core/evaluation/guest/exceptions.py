"""Exceptions of the outside world, whose classes are known only by their names."""

import builtins
import sys
from functools import cache
from types import ModuleType
from typing import Any

from .scene import Stop, scene
from .unknown import force, is_unknown, origin_of


class _Foreign(Exception):
    def __getattr__(self, name: str) -> Any:
        if name[:2] == "__":
            raise AttributeError(name)
        scene.need(f"What a {type(self).__name__} holds is not known in the sandbox.")

    def __str__(self) -> str:
        return self.message  # type: ignore[no-any-return]

    __repr__ = __str__


@cache
def foreign_class(name: str) -> type[BaseException]:
    return type(name, (_Foreign,), {})


def class_name(unknown: object) -> str:
    return origin_of(unknown).shown.partition("(")[0].rpartition(".")[2]


def raisable(value: Any) -> Any:
    if not is_unknown(value):
        return value
    name = class_name(value)
    return foreign_class(name) if name[:1].isupper() else force(value)


def catches(wanted: Any) -> Any:
    """The classes of an `except` clause. None of them catches the sandbox's own stop."""
    if scene.stop:
        raise scene.stop
    listed = wanted if type(wanted) is tuple else (wanted,)
    kinds = tuple(foreign_class(class_name(k)) if is_unknown(k) else k for k in listed)
    error = sys.exception()
    is_open = issubclass(type(error), _Foreign) and vars(error).get("__given__") != "model"
    if is_open and not isinstance(error, (*kinds, Stop)):
        scene.need(f"Which handlers catch a {type(error).__name__} is not known in the sandbox.")
    return kinds


def claimed_exception(text: str, namespace: dict[str, Any]) -> BaseException:
    """For a name in a trace. Its text differs by turn, so no result rests on it."""
    name = text.partition("(")[0].partition(":")[0].strip().rpartition(".")[2]
    places = [namespace, vars(builtins)]
    for value in namespace.values():
        if is_unknown(value):
            places.append(origin_of(value).known)
        elif issubclass(type(value), ModuleType):
            places.append(vars(value))
    found = (place.get(name) for place in places)
    kinds = (k for k in found if issubclass(type(k), type) and issubclass(k, BaseException))  # type: ignore[arg-type]
    kind: Any = next(kinds, None) or foreign_class(name)
    error: BaseException = kind.__new__(kind)
    error.args = ("?",)
    vars(error)["__given__"] = "model"
    return error
