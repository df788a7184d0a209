"""What the rewritten program calls, as `__sandbox__`. The larger hooks have their own files."""

import operator
import re
import sys
from collections.abc import Callable
from sys import _getframe
from types import FunctionType
from typing import Any

from ....tracer.rendering import render
from ..outside.call_effects import Known, known_of
from ..outside.callbacks import store_callback, usable_decorator
from ..outside.calls import OutsideCalls
from ..outside.import_failures import PossibleChanges, abandon
from ..state import Abort, state
from ..unknowns import exceptions
from ..unknowns.assumption_log import log
from ..unknowns.given import GivenValues
from ..unknowns.trace_claims import claims
from ..unknowns.value import (
    derived,
    first_unknown,
    force,
    is_unknown,
    named,
    origin_of,
    shaped,
    text_of,
)
from ..variation import sets
from ..variation.current_trial import variation
from ..variation.operands import unwatched
from .every_program import VARYING_BUILTINS

_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "is": operator.is_,
    "is not": operator.is_not,
    "in": lambda part, whole: part in whole,
    "not in": lambda part, whole: part not in whole,
    "%": operator.mod,
}
_INNER_SET_DISPLAY = r"[^{\s]\s*\{[^:{}]*,[^:{}]*\}"
_VARIES = re.compile(rf"\b({'|'.join(VARYING_BUILTINS)})\b|{_INNER_SET_DISPLAY}")
_CONVERSIONS: dict[int, Callable[[Any], Any]] = {ord("s"): str, ord("r"): repr, ord("a"): ascii}


class _AnyType:
    def __class_getitem__(cls, _item: object) -> type:
        return cls


class _UnknownBase:
    def __init_subclass__(cls, **_keywords: object) -> None:
        """Accepts the keywords of a class statement, as the real base might."""


class Hooks:
    Abort = Abort
    watched = staticmethod(sets.watched)
    catches = staticmethod(exceptions.catches)
    raisable = staticmethod(exceptions.raisable)

    def __init__(self, calls: OutsideCalls, given: GivenValues) -> None:
        self.callee, self.decorator = calls.callee, usable_decorator
        self.given, self.attempt, self.truth = given.given, claims.attempt, claims.truth
        self.items, self.returned = claims.items, claims.returned
        self.operand = unwatched
        self.builtins: dict[int, object] = {}
        """Our replacement for each built-in, by the `id` of the real one."""
        self.on_reading_error: Callable[[BaseException], None] = lambda error: None
        self.last_assertion: tuple[int, list[str]] = (0, [])
        """The line of the last `assert`, and the operands and operators of its comparison."""
        self._calls = calls
        self._guarded_lines = given.guarded_lines
        if variation.imitates:
            self.builtins = {id(set): sets.Set, id(frozenset): sets.FrozenSet}
            self.builtins |= {id(id): variation.address, id(hash): variation.hash}

    def builtin(self, value: object) -> object:
        return self.builtins.get(id(value), value)

    def caught(self, is_named: bool) -> None:
        """A handler is about to run."""
        if state.abort:
            raise state.abort
        if error := sys.exc_info()[1]:
            self._calls.check_exception(error)
            if is_named:
                self.on_reading_error(error)

    def asserted(self, line: int, sign: str, value: object) -> object:
        before = self.last_assertion[1] if sign else []
        self.last_assertion = (line, [*before, sign, render(value, 20)[0]])
        return value

    def source(self, code: object) -> object:
        """Code for `eval` or `exec` is not rewritten, so its sets and hashes cannot be varied."""
        if is_unknown(code) or (type(code) is str and _VARIES.search(code)):
            state.need("Evaluation cannot follow this code, which is given as text.")
        return code

    def managed(self, manager: object, first: int, last: int) -> object:
        """Notes the lines of a `with` block whose manager may suppress an exception."""
        kind = type(manager)
        name = f"{kind.__module__}.{kind.__qualname__}"
        name = origin_of(manager).spellings[1] if is_unknown(manager) else name
        if Known.SWALLOWS in known_of(name):
            path = _getframe(1).f_code.co_filename
            self._guarded_lines.setdefault(path, set()).update(range(first, last + 1))
        return manager

    def base(self, base: object) -> object:
        if not is_unknown(base):
            return base
        name = exceptions.class_name(base)
        if name.endswith(("Error", "Exception")):
            return exceptions.foreign_class(name)
        return type("UnknownBase", (_UnknownBase,), {})  # A class cannot have one base twice.

    def built(self, kind: Any) -> object:
        """Of a class with an unknown base, only the functions that it defines are known."""
        if not (issubclass(type(kind), type) and issubclass(kind, _UnknownBase)):
            return kind
        unknown = named(kind.__name__)
        origin = origin_of(unknown)
        message = f"The class `{kind.__name__}` has a base class that is not known."
        origin.need = origin.need._replace(message=message, expression=None)
        origin.is_derived = True
        for name, member in vars(kind).items():
            if type(member) in (FunctionType, staticmethod):
                origin.known[name] = getattr(kind, name)
                store_callback(origin, getattr(kind, name))
        return unknown

    def known(self, value: object) -> object:
        return force(value) if is_unknown(value) else value

    def unpackable(self, value: object, shape: tuple[Any, ...]) -> object:
        return shaped(value, shape) if is_unknown(value) else value

    def annotation(self, value: object) -> object:
        return _AnyType if is_unknown(value) else value

    def operate(self, sign: str, left: object, right: object) -> Any:
        """Applies `is`, `in` or `%`, which `Unknown` cannot overload to give an unknown result."""
        source = first_unknown((left, right), depth=2 if sign == "%" else 1)
        if source is None:
            return _OPERATORS[sign](left, right)
        if sign.startswith("is") and origin_of(source).is_object and right is None:
            return sign != "is"
        result = derived((left, right), f"({text_of(left)} {sign} {text_of(right)})")
        if not sign.startswith("is") and (is_unknown(right) or not origin_of(source).is_plain):
            state.on_supposing(origin_of(result))
        return state.on_unknown(result)

    def field(self, value: object, conversion: int, style: Any) -> object:
        if (source := first_unknown((value, style))) is not None:
            return source
        return format(_CONVERSIONS[conversion](value) if conversion > 0 else value, style)

    def joined(self, text: str, *parts: Any) -> object:
        if first_unknown(parts, depth=1) is None:
            return "".join(parts)
        return state.on_unknown(derived(parts, text))

    def loaded(self) -> None:
        """A top-level statement has ended. It is aborted if it could have gone another way."""
        if state.abort:
            raise state.abort
        if failures := [failure for failure in log.possible_failures() if failure.in_loading]:
            state.need(failures[0].need)

    def abandon(self, *names: tuple[str, ...]) -> None:
        """A module's statement was abandoned. What it could have changed is unknown."""
        abort = sys.exc_info()[1]
        assert isinstance(abort, Abort)
        state.resume(abort)
        log.drop_failures_of_loading()
        abandon(PossibleChanges(*names), _getframe(1).f_globals, abort.need)
