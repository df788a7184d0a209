"""Turns what outside code may have changed into unknown values, under all of its names."""

import gc
import io
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from enum import Enum
from types import CellType, CoroutineType, FrameType, FunctionType, GeneratorType, ModuleType
from typing import Any, cast

from ....tracer.objects import ATOMS, attributes
from ..state import Need, state
from .value import Origin, Unknown, is_program_object, parts_of

_MAX_DEPTH = 3
_MAX_PARTS = 50
_MAX_HOLDING_DEPTH = 6
_MAX_HELD = 3000
_CONTAINERS = (list, dict, set, bytearray, deque)
_OF_CODE = frozenset({"__call__", "__get__"})
_UNCHANGING = frozenset(
    """builtins datetime decimal fractions pathlib uuid re random logging enum ipaddress functools
    typing time""".split()  # noqa: SIM905
)


def can_change(value: object) -> bool:
    kind = type(value)
    if is_programs_module(value):
        return True
    if kind is Unknown or issubclass(kind, type | Enum | tuple) or callable(value):
        return False
    if issubclass(kind, (*_CONTAINERS, Iterator, io.IOBase)):
        return value is not sys.stderr
    return str(kind.__module__).partition(".")[0] not in _UNCHANGING


def make_unknown(value: object, need: Need, name: str, depth: int = _MAX_DEPTH) -> None:
    """From now on the program has an unknown value wherever it had this one."""
    if value is sys.stdout or value is sys.stdin:
        state.halt(need)
    if is_programs_module(value):
        make_attributes_unknown(value, data_of(value), need)
        return
    if depth:
        for part in parts_of(value, _MAX_PARTS):
            make_unknown(part, need, name, depth - 1)
    if type(value) is GeneratorType and value.gi_frame and depth:
        for part in list(value.gi_frame.f_locals.values()):
            make_unknown(part, need, name, depth - 1)
    if not can_change(value):
        return
    origin = Origin((name, name, name), need, is_derived=True, replaces=True)
    if is_program_object(value) and not issubclass(type(value), _CONTAINERS):
        for attribute in attributes(value):
            object.__setattr__(value, attribute, Unknown(origin))
    else:
        replace(value, Unknown(origin))


def make_written_unknown(holders: Iterable[object], need: Need, *, only_streams: bool) -> None:
    """Makes unknown what a library's objects write to, such as a `csv.writer`'s `StringIO`."""
    variables = {
        id(value): name
        for frame in state.frames()
        for name, value in (*frame.f_globals.items(), *frame.f_locals.items())
    }
    reached = {id(one): one for one in holders if _may_hold_streams(one)}
    layer = list(reached.values())
    for _ in range(_MAX_HOLDING_DEPTH):
        layer = [p for p in gc.get_referents(*layer) if id(p) not in reached and _may_hold(p)]
        reached.update((id(part), part) for part in layer)
        if len(reached) > _MAX_HELD:
            break
    for key, value in reached.items():
        is_output = value is sys.stdout and not state.is_loading
        is_stream = is_output or type(value) in (io.StringIO, io.BytesIO)
        if is_stream or (key in variables and type(value) in _CONTAINERS and not only_streams):
            make_unknown(value, need, variables.get(key, "the stream"), depth=0)


def _may_hold(value: object) -> bool:
    kind = type(value)
    is_code = issubclass(kind, type | ModuleType | FunctionType | FrameType)
    return not (is_code or kind in ATOMS or kind is Unknown)


def _may_hold_streams(value: object) -> bool:
    return _may_hold(value) and type(value) not in (*_CONTAINERS, tuple)


def is_programs_module(value: object) -> bool:
    return type(value) is ModuleType and state.is_own_module(value.__name__)


def is_programs_class(value: object) -> bool:
    if not issubclass(type(value), type) or issubclass(cast(type, value), Enum):
        return False
    return state.is_own_module(value.__module__)


def data_of(owner: object) -> set[str]:
    """The names in a module or a class that do not stand for code."""
    return {
        name
        for name, value in vars(owner).items()
        if not name.startswith(("__", "_abc_")) and not _is_code(type(value))
    }


def _is_code(kind: type) -> bool:
    return kind is Unknown or issubclass(kind, ModuleType) or bool(_OF_CODE.intersection(dir(kind)))


def make_attributes_unknown(owner: object, names: Iterable[str], need: Need) -> None:
    """Makes these attributes of a module or a class unknown."""
    for name in names:
        old = vars(owner).get(name)
        setattr(owner, name, Unknown(Origin((name, name, name), need, is_derived=True)))
        make_unknown(old, need, name)


def replace(old: object, new: object) -> None:
    for frame in state.frames():
        _replace_in_frame(frame, old, new)
    for holder in gc.get_referrers(old):
        kind = type(holder)
        if kind is tuple:
            replace(holder, tuple(new if part is old else part for part in holder))
        elif kind is CellType:
            holder.cell_contents = new
        elif kind is GeneratorType or kind is CoroutineType:
            frame = holder.gi_frame if kind is GeneratorType else holder.cr_frame
            if frame and state.is_program(frame.f_code):
                _replace_in_frame(frame, old, new)
        elif issubclass(kind, dict):
            _replace_items(holder, list(dict.items(holder)), old, new)
        elif issubclass(kind, list | deque):
            _replace_items(holder, list(enumerate(holder)), old, new)
        elif is_program_object(holder):
            for name, part in attributes(holder).items():
                if part is old:
                    object.__setattr__(holder, name, new)


def set_local(frame: FrameType, name: str, value: object) -> None:
    frame.f_locals[name] = value
    if sys.version_info < (3, 13):  # Until then, `f_locals` is a copy.
        import ctypes

        ctypes.pythonapi.PyFrame_LocalsToFast(ctypes.py_object(frame), ctypes.c_int(0))


def _replace_in_frame(frame: FrameType, old: object, new: object) -> None:
    for name, part in list(frame.f_locals.items()):
        if part is old:
            set_local(frame, name, new)


def _replace_items(holder: Any, items: list[tuple[Any, Any]], old: object, new: object) -> None:
    for key, part in items:
        if part is old:
            holder[key] = new
