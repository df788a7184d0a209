"""Decides what becomes of each new unknown value: the user's value, the trace's, or none."""

from collections.abc import Mapping
from typing import Any

from .exceptions import class_name, foreign_class
from .following import NOTHING, Following
from .ledger import Doubt, Ledger
from .literals import NoValue, users_value
from .replacing import replace
from .scene import Need, scene
from .spelling import Keys
from .unknown import Origin, Unknown, is_unknown, origin_of

_EXCEPTION_NAMES = ("Error", "Exception", "Timeout")


class Answers:
    def __init__(self, assume: Mapping[str, str], following: Following, ledger: Ledger) -> None:
        self.keys = Keys(assume)
        self.guarded_lines: dict[str, set[int]] = {}
        """By path: where the program is ready to catch an exception."""
        self.members: dict[int, object] = {}
        """Given attributes of unknown objects, by their `id`."""
        self._following = following
        self._ledger = ledger

    def resolve(
        self,
        unknown: Unknown,
        *texts: str,
        member: tuple[Unknown, str] | None = None,
        may_raise: bool = False,
        is_check: bool = False,
    ) -> Any:
        origin = origin_of(unknown)
        if key := self.keys.find([*texts, *origin.spellings]):
            return self.users(key, unknown)
        value = self._following.answer(unknown, texts, member, may_raise=may_raise)
        if value is not NOTHING and value is not unknown:
            return value
        if member and member[1] in (known := origin_of(member[0]).known):
            self.members[id(known[member[1]])] = known[member[1]]
            return known[member[1]]
        if may_raise:
            self._allow_for_failure(origin, is_check=is_check)
        return unknown

    def given(self, key: str, value: Any) -> Any:
        """For an expression that the user fixed. A variable is fixed only if it is unknown."""
        if not is_unknown(value):
            return value if key.isidentifier() else self.users(key, None)
        new = self.users(key, value)
        if origin_of(value).replaces and new is not value:
            replace(value, new)
        return new

    def users(self, key: str, unknown: Unknown | None) -> Any:
        text = self.keys.values[key]
        origin = origin_of(unknown) if unknown is not None else None
        self._ledger.assume(key, text, "user", origin)
        frames = [frame.f_globals for frame in scene.frames()]
        try:
            value = users_value(text, {k: v for names in frames[::-1] for k, v in names.items()})
        except NoValue:
            scene.halt(f"The value that is assumed for `{key}` cannot be worked out here.")
        if is_unknown(value) and class_name(value).endswith(_EXCEPTION_NAMES):
            value = foreign_class(class_name(value))()
        if issubclass(type(value), BaseException):
            vars(value)["__given__"] = "user"
            raise value
        if origin and is_unknown(value):
            origin.known |= origin_of(value).known
            origin.is_object = origin_of(value).is_object
            return unknown
        return unknown if value is Ellipsis else value

    def missing_module(self, module: Unknown, need: Need) -> None:
        origin = origin_of(module)
        if key := self.keys.find([origin.shown]):
            self.users(key, module)
        else:
            self._following.answer(module, (), None, may_raise=True)
            self._allow_for_failure(Origin(origin.spellings, need), is_check=False)

    def _allow_for_failure(self, origin: Origin, *, is_check: bool) -> None:
        """Where the program would handle a failure, it matters whether there is one."""
        first_call = origin.first_call or (origin if is_check or not origin.is_derived else None)
        is_guarded, listed = is_check, None
        for frame in scene.frames():
            is_guarded |= frame.f_lineno in self.guarded_lines.get(frame.f_code.co_filename, ())
            if frame.f_code.co_name == "<module>" and scene.is_loading:
                break
            if (
                listed is None
                and (listed := self._following.of_frame(frame))
                and listed[1]["raised"]
            ):
                scene.need(origin.need)  # The trace has the exception come out of a callee.
        if first_call is None or not is_guarded or (first_call.is_vouched_for and not listed):
            return
        message = f"Whether `{origin.shown}` succeeds depends on the outside world."
        need = Need(message, *scene.place(), origin.shown)
        need = origin.need if origin.is_derived or origin.is_name else need
        recorder = self._following.recorder
        events = len(recorder.events) if recorder else 0
        is_claimed = self._following.current() is not None
        self._ledger.doubt(Doubt(first_call, need, events, is_claimed, scene.is_loading))
