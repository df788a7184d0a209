"""Exceptions of the outside world, whose classes are known only by their names."""

import builtins
import sys
from functools import cache
from opcode import opname
from types import ModuleType
from typing import Any

from ....tracer.job import traceback_entries
from ..state import Abort, state
from .value import force, is_unknown, origin_of


class _Foreign(Exception):
    def __getattr__(self, name: str) -> Any:
        if name[:2] == "__":
            raise AttributeError(name)
        state.need(f"What a {type(self).__name__} holds is not known.")

    def __str__(self) -> str:
        return self.message  # type: ignore[no-any-return]

    __repr__ = __str__


@cache
def foreign_class(name: str) -> type[BaseException]:
    return type(name, (_Foreign,), {})


def exception_named(name: str) -> BaseException:
    """An instance of the one loaded exception class with this name, or else of a stand-in."""
    kinds: list[type[BaseException]] = [Exception]
    for kind in kinds:
        kinds += type.__subclasses__(kind)
    found = {kind for kind in kinds if kind.__name__ == name}
    kind = found.pop() if len(found) == 1 else foreign_class(name)
    try:
        return kind()
    except TypeError:
        return kind.__new__(kind)


def is_the_programs_own(error: BaseException) -> bool:
    """Whether a `raise` or an `assert` of the program started it, or a given value did."""
    if "__given__" in vars(error) or not (entries := traceback_entries(error)):
        return "__given__" in vars(error)
    code, offset = entries[-1].tb_frame.f_code, entries[-1].tb_lasti
    return state.is_program(code) and opname[code.co_code[offset]] == "RAISE_VARARGS"


def message_of(error: BaseException) -> str:
    """The exception's text, read without running any `__str__` of the program."""
    return " ".join(part for part in error.args if type(part) is str)


def class_name(unknown: object) -> str:
    return origin_of(unknown).shown.partition("(")[0].rpartition(".")[2]


def raisable(value: Any) -> Any:
    if not is_unknown(value):
        return value
    name = class_name(value)
    return foreign_class(name) if name[:1].isupper() else force(value)


def catches(wanted: Any) -> Any:
    """The classes of an `except` clause. None of them may catch our `Abort`."""
    if state.abort:
        raise state.abort
    listed = wanted if type(wanted) is tuple else (wanted,)
    kinds = tuple(foreign_class(class_name(k)) if is_unknown(k) else k for k in listed)
    error = sys.exc_info()[1]
    is_open = issubclass(type(error), _Foreign) and vars(error).get("__given__") != "model"
    if is_open and not isinstance(error, (*kinds, Abort)):
        state.need(f"Which handlers catch a {type(error).__name__} is not known.")
    return kinds


def claimed_exception(text: str, namespace: dict[str, Any]) -> BaseException:
    """The exception that a trace says was raised. Its message is a placeholder."""
    name = text.partition("(")[0].partition(":")[0].strip().rpartition(".")[2]
    places = [namespace, vars(builtins)]
    for value in namespace.values():
        if is_unknown(value):
            places.append(origin_of(value).known)
        elif issubclass(type(value), ModuleType):
            places.append(vars(value))
    found = (place.get(name) for place in places)
    kinds = (k for k in found if issubclass(type(k), type) and issubclass(k, BaseException))  # type: ignore[arg-type]
    kind: Any = next(kinds, None) or type(exception_named(name))
    error: BaseException = kind.__new__(kind)
    error.args = ("?",)
    vars(error)["__given__"] = "model"
    return error
