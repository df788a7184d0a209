"""Turns what outside code may have changed into unknown values, under all of its names."""

import gc
import io
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from enum import Enum
from types import CellType, CoroutineType, FrameType, GeneratorType, ModuleType
from typing import Any, cast

from ...tracer.rendering import attributes
from .scene import Need, scene
from .unknown import Origin, Unknown, is_program_object, parts_of

_MAX_DEPTH = 3
_MAX_PARTS = 50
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
    return kind.__module__.partition(".")[0] not in _UNCHANGING


def forget(value: object, need: Need, name: str, depth: int = _MAX_DEPTH) -> None:
    """From now on the program has an unknown value wherever it had this one."""
    if value is sys.stdout or value is sys.stdin:
        scene.halt(need)
    if is_programs_module(value):
        forget_attributes(value, data_of(value), need)
        return
    if depth:
        for part in parts_of(value, _MAX_PARTS):
            forget(part, need, name, depth - 1)
    if type(value) is GeneratorType and value.gi_frame and depth:
        for part in list(value.gi_frame.f_locals.values()):
            forget(part, need, name, depth - 1)
    if not can_change(value):
        return
    origin = Origin((name, name, name), need, is_derived=True, replaces=True)
    if is_program_object(value) and not issubclass(type(value), _CONTAINERS):
        for attribute in attributes(value):
            object.__setattr__(value, attribute, Unknown(origin))
    else:
        replace(value, Unknown(origin))


def is_programs_module(value: object) -> bool:
    return type(value) is ModuleType and bool(
        scene.modules and value.__name__ in scene.modules.names
    )


def is_programs_class(value: object) -> bool:
    if not issubclass(type(value), type) or issubclass(cast(type, value), Enum):
        return False
    return bool(scene.modules and value.__module__ in scene.modules.names)


def data_of(owner: object) -> set[str]:
    """The names in a module or a class that do not stand for code."""
    return {
        name
        for name, value in vars(owner).items()
        if not name.startswith(("__", "_abc_")) and not _is_code(type(value))
    }


def _is_code(kind: type) -> bool:
    return kind is Unknown or issubclass(kind, ModuleType) or bool(_OF_CODE.intersection(dir(kind)))


def forget_attributes(owner: object, names: Iterable[str], need: Need) -> None:
    """Of a module or a class."""
    for name in names:
        old = vars(owner).get(name)
        setattr(owner, name, Unknown(Origin((name, name, name), need, is_derived=True)))
        forget(old, need, name)


def replace(old: object, new: object) -> None:
    for frame in scene.frames():
        _replace_in_frame(frame, old, new)
    for holder in gc.get_referrers(old):
        kind = type(holder)
        if kind is tuple:
            replace(holder, tuple(new if part is old else part for part in holder))
        elif kind is CellType:
            holder.cell_contents = new
        elif kind is GeneratorType or kind is CoroutineType:
            frame = holder.gi_frame if kind is GeneratorType else holder.cr_frame
            if frame and scene.is_program(frame.f_code):
                _replace_in_frame(frame, old, new)
        elif issubclass(kind, dict):
            _replace_items(holder, list(dict.items(holder)), old, new)
        elif issubclass(kind, list | deque):
            _replace_items(holder, list(enumerate(holder)), old, new)
        elif is_program_object(holder):
            for name, part in attributes(holder).items():
                if part is old:
                    object.__setattr__(holder, name, new)


def _replace_in_frame(frame: FrameType, old: object, new: object) -> None:
    with suppress(KeyError):
        _replace_items(frame.f_locals, list(frame.f_locals.items()), old, new)


def _replace_items(holder: Any, items: list[tuple[Any, Any]], old: object, new: object) -> None:
    for key, part in items:
        if part is old:
            holder[key] = new
