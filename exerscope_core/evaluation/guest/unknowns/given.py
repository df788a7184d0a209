"""Decides what becomes of each new unknown value: the user's value, the trace's, or none."""

from collections.abc import Mapping
from types import FrameType
from typing import Any

from ..outside.call_effects import Known, known_of, misfit, sample_result
from ..outside.call_numbers import CallNumbers
from ..state import Need, state
from .assume_keys import EVERY_CALL, Keys
from .assumption_log import PossibleFailure, log
from .exceptions import class_name, exception_named
from .literals import NoValue, users_value
from .replacing import replace
from .trace_claims import NOTHING, claims
from .value import Origin, Unknown, is_unknown, origin_of

_EXCEPTION_NAMES = ("Error", "Exception", "Timeout")


class GivenValues:
    def __init__(self, assume: Mapping[str, str]) -> None:
        self.keys = Keys(assume)
        self.call_numbers = CallNumbers()
        self.guarded_lines: dict[str, set[int]] = {}
        """By path: where the program is ready to catch an exception."""
        self.exception_names: set[str] = set()
        """The names of the exception classes that the program catches."""
        self.members: dict[int, object] = {}
        """Given attributes of unknown objects, by their `id`."""

    def resolve(
        self,
        unknown: Unknown,
        *texts: str,
        member: tuple[Unknown, str] | None = None,
        may_raise: bool = False,
    ) -> Any:
        origin = origin_of(unknown)
        if key := self.keys.find([*texts, *origin.spellings]):
            return self.users(key, unknown)
        is_settled = member and member[1] in origin_of(member[0]).users_attributes
        value = (
            unknown if is_settled else claims.answer(unknown, texts, member, may_raise=may_raise)
        )
        if value is not NOTHING and value is not unknown:
            return value
        if member and member[1] in (known := origin_of(member[0]).known):
            self.members[id(known[member[1]])] = known[member[1]]
            return known[member[1]]
        if may_raise:
            self._note_possible_failure(origin)
        return unknown

    def given(self, key: str, value: Any) -> Any:
        """The user's value for an expression. A variable takes it only if it is unknown."""
        if EVERY_CALL not in key and any(f"{name}(" in key for name in self.call_numbers.repeated):
            return value  # `datetime.now().hour` means the first call's hour, and this is another.
        if not is_unknown(value):
            return value if key.isidentifier() else self.users(key, None)
        new = self.users(key, value)
        if origin_of(value).replaces and new is not value:
            replace(value, new)
        return new

    def for_call(self, key: str, result: Unknown, *, is_dropped: bool) -> Any:
        """The user's value for a call. Calls that share one are counted, so that it can be said."""
        function = origin_of(result).spellings[1]
        if EVERY_CALL not in key:
            log.calls_served[key] += 1
            if Known.VARIES in known_of(function):
                self.keys.use_up(key)
        value = self.users(key, result, is_dropped=is_dropped)
        if not is_dropped and (problem := misfit(value, sample_result(function))):
            state.halt(f"The value that is assumed for `{key}` {problem}.")
        return value

    def users(self, key: str, unknown: Unknown | None, *, is_dropped: bool = False) -> Any:
        text = self.keys.values[key]
        origin = origin_of(unknown) if unknown is not None else None
        log.assume(key, text, "user", origin)
        frames = [frame.f_globals for frame in state.frames()]
        try:
            value = users_value(text, {k: v for names in frames[::-1] for k, v in names.items()})
        except NoValue:
            state.halt(f"The value that is assumed for `{key}` cannot be worked out here.")
        if is_unknown(value) and origin_of(value).is_object:
            name = class_name(value)
            # An object is of no use as the value of a call that stands alone as a statement.
            if is_dropped or name.endswith(_EXCEPTION_NAMES) or name in self.exception_names:
                value = exception_named(name)
        if issubclass(type(value), type) and issubclass(value, BaseException):
            value = value.__new__(value)
        if issubclass(type(value), BaseException):
            vars(value)["__given__"] = "user"
            raise value
        if origin and is_unknown(value):
            origin.known |= origin_of(value).known
            origin.is_object = origin.is_users_object = origin_of(value).is_object
            origin.users_attributes = frozenset(origin_of(value).known)
            return unknown
        return unknown if value is Ellipsis else value

    def missing_module(self, module: Unknown) -> None:
        origin = origin_of(module)
        name = origin.shown
        log.missing_modules.append(name.partition(".")[0])
        if key := self.keys.find([name]):
            self.users(key, module)
            return
        log.suppose(f"importing {name} changes nothing", "loading")
        claims.answer(module, (), None, may_raise=True)
        message = f"Whether `{name}` can be imported is not known."
        origin = Origin(origin.spellings, Need(message, *state.place(), name))
        origin.first_call = origin
        self._note_possible_failure(origin)

    def is_guarded(self, frame: FrameType) -> bool:
        return frame.f_lineno in self.guarded_lines.get(frame.f_code.co_filename, ())

    def _note_possible_failure(self, origin: Origin) -> None:
        """Where the program would handle a failure, it matters whether there is one."""
        first_call = None if origin.never_fails else origin.first_call
        is_guarded, listed = False, None
        for frame in state.frames():
            is_guarded |= self.is_guarded(frame)
            if frame.f_code.co_name == "<module>" and state.is_loading:
                break
            if listed is None and (listed := claims.of_frame(frame)) and listed[1]["raised"]:
                state.need(origin.need)  # The trace has the exception come out of a callee.
        if first_call is None or not is_guarded or (first_call.is_given and not listed):
            return
        message = f"Whether `{origin.shown}` succeeds depends on the outside world."
        need = Need(message, *state.place(), origin.shown)
        need = origin.need if origin.is_derived or origin.is_name else need
        recorder = claims.recorder
        events = len(recorder.events) if recorder else 0
        is_claimed = claims.current() is not None
        log.note_failure(PossibleFailure(first_call, need, events, is_claimed, state.is_loading))
