"""Takes values from a model's trace where evaluation cannot know. Each use is an assumption."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from types import CodeType, FrameType
from typing import Any

from ....syntax.effects import Effects
from ....tracer.engine_hooks import Event
from ....tracer.job import traceback_entries
from ....tracer.objects import attributes
from ....tracer.recorder import FrameTracer, Recorder
from ..state import Abort, state
from .assume_keys import Keys, plain, unnumbered
from .assumption_log import log
from .exceptions import claimed_exception
from .literals import NoValue, claimed_value
from .replacing import replace, set_local
from .value import (
    Origin,
    Unknown,
    force,
    holds_unknown,
    is_program_object,
    is_unknown,
    item_of,
    named,
    origin_of,
    part_of,
    shaped,
)

Claim = dict[str, Any]
"""The fields of `execution.Claim`."""

NOTHING: Any = object()
# Their arrays and tables are written like lists and dictionaries, and behave otherwise.
_ARRAY_LIBRARIES = ("numpy.", "pandas.", "torch.", "scipy.", "tensorflow.", "jax.", "polars.")
_TO_PLAIN_DATA = ("tolist(", "to_list(", "to_dict(", "list(", "dict(", "sorted(")
_CONSTRUCTOR = re.compile(r"(\w+\.)*[A-Z]\w*\((?!.*\)[.\[])")


class TraceClaims:
    def __init__(self) -> None:
        self.recorder: Recorder | None = None
        self.effects = Effects(())
        self.keys = Keys({})
        """What the user gave a value for. The trace's value for it is passed over."""
        self._stated: dict[tuple[str | None, int, int], Claim] = {}
        self._lines: set[tuple[str | None, int]] = set()
        self._visits: Counter[tuple[str | None, int]] = Counter()
        self._of_event: dict[int, Claim] = {}

    def take(self, stated: list[Claim]) -> None:
        self._stated = {(c["file"], c["line"], c["visit"]): c for c in stated}
        self._lines = {(c["file"], c["line"]) for c in stated}

    def __bool__(self) -> bool:
        return bool(self._stated)

    def before_statement(self, event: Event) -> None:
        place = _place(event)
        if claim := self._stated.get((*place, self._visits[place])):
            self._of_event[id(event)] = claim
        self._visits[place] += 1

    def of_frame(self, frame: FrameType) -> tuple[Event, Claim] | None:
        """The frame's running statement, if the trace lists it."""
        call = frame.f_trace
        if not (isinstance(call, FrameTracer) and self.recorder and self.recorder.complete):
            return None
        claim = self._of_event.get(id(call.event))
        return (call.event, claim) if claim else None

    def current(self) -> tuple[FrameType, Event, Claim] | None:
        frame = next((f for f in state.frames() if f.f_trace), None) if self._stated else None
        found = frame and not state.is_loading and self.of_frame(frame)
        return (frame, *found) if frame and found else None

    def states(self, name: str) -> bool:
        """Whether the running step gives a new value to this variable, or to a part of it."""
        stated = found[2]["values"] if (found := self.current()) else ()
        return any(re.match(rf"{re.escape(name)}($|[.\[])", one) for one in stated)

    def note_opaque(self) -> None:
        call = next((f.f_trace for f in state.frames() if f.f_trace), None)
        if isinstance(call, FrameTracer):
            call.event["opaque"] = True

    def enters(self, code: CodeType) -> bool:
        """Whether the trace has any step in a function that evaluation cannot follow."""
        self.note_opaque()
        source = state.source_of(code)
        lines = {line for _, _, line in code.co_lines() if line}
        return source is not None and any((source.file, line) in self._lines for line in lines)

    def answer(
        self, unknown: Unknown, texts: tuple[str, ...], member: Any, *, may_raise: bool
    ) -> Any:
        """What the running step says about this very expression, or `NOTHING`."""
        self.note_opaque()
        if not (found := self.current()):
            return NOTHING
        frame, event, claim = found
        if may_raise:
            self._raise_if_claimed(frame, event, claim, unknown)
        spellings = {plain(unnumbered(text)) for text in (*texts, *origin_of(unknown).spellings)}
        for name, text in claim["values"].items():
            owner, _, last = name.rpartition(".")
            is_member = member and last == member[1] and _look_up(frame, owner) is member[0]
            if is_member or (plain(name) in spellings and not name.isidentifier()):
                return self._adopted(unknown, text, frame, event)
        return NOTHING

    def _raise_if_claimed(self, frame: FrameType, event: Event, claim: Claim, at: Unknown) -> None:
        if claim["raised"]:
            error = claimed_exception(claim["raised"], frame.f_globals)
            self._assume(origin_of(at), f"{type(error).__name__}()", event)
            raise error

    def after_statement(self, frame: FrameType, event: Event) -> None:
        """Gives the variables that are still unknown after a statement the trace's values."""
        for name, text in self._of_event.get(id(event), {}).get("values", {}).items():
            owner_name, _, last = name.rpartition(".")
            owner = _look_up(frame, owner_name) if owner_name else NOTHING
            if self.keys.find([name]):
                continue
            if is_unknown(owner):
                if last.isidentifier() and last not in origin_of(owner).users_attributes:
                    member = part_of(owner, f".{last}")
                    if not self.keys.find(origin_of(member).spellings):
                        origin_of(owner).known[last] = self._adopted(member, text, frame, event)
                continue
            value = _look_up(frame, name)
            new = self._adopted(value, text, frame, event) if holds_unknown(value) else value
            if new is not value:
                if owner_name:
                    object.__setattr__(owner, last, new)
                elif name in frame.f_locals:
                    set_local(frame, name, new)
                else:
                    frame.f_globals[name] = new

    def _adopted(self, value: Any, text: str, frame: FrameType, event: Event) -> Any:
        try:
            claimed = claimed_value(text, frame.f_globals)
        except NoValue:
            return value
        return self._filled(value, claimed, event)

    def _filled(self, value: Any, claimed: Any, event: Event) -> Any:
        """The value, with the claim's parts in the place of its unknown ones."""
        kind = type(value)
        if kind is Unknown:
            return self._stand_in(value, claimed, event)
        if not holds_unknown(value):
            return value
        if issubclass(kind, dict) and issubclass(type(claimed), dict):
            value.update(
                {k: self._filled(value[k], claimed[k], event) for k in value if k in claimed}
            )
        elif kind is not type(claimed):
            pass
        elif kind in (list, tuple) and len(value) == len(claimed):
            parts = [self._filled(*pair, event) for pair in zip(value, claimed, strict=True)]
            if kind is tuple:
                return tuple(parts)
            value[:] = parts
        elif is_program_object(value):
            stated = attributes(claimed)
            for name, part in attributes(value).items():
                if name in stated:
                    object.__setattr__(value, name, self._filled(part, stated[name], event))
        return value

    def _stand_in(self, unknown: Unknown, claimed: Any, event: Event) -> Any:
        origin = origin_of(unknown)
        if origin.is_users_object:
            return unknown
        if is_unknown(claimed):
            stated = origin_of(claimed)
            if stated.is_object and (stated.known or not origin.is_object):
                origin.is_object = True
                origin.known |= stated.known
                self._assume(origin, stated.shown, event)
            return unknown
        if type(claimed) in (list, dict) and _only_looks_plain(origin):
            return unknown
        self._assume(origin, repr(claimed), event)
        if origin.replaces:
            replace(unknown, claimed)
        return claimed

    def _assume(self, origin: Origin, value: str, event: Event, shown: str | None = None) -> None:
        event["assumed"] = state.has_stand_ins = True
        log.assume(shown or origin.shown, value, "model", origin, _place(event))

    def returned(self, value: Any) -> Any:
        if (found := self.current()) and found[2]["returned"] and holds_unknown(value):
            return self._adopted(value, found[2]["returned"], *found[:2])
        return value

    def truth(self, value: Any, outcome: bool) -> Any:
        """An unknown part of a condition is taken to favour the branch that the trace takes."""
        if not is_unknown(value) or origin_of(value).is_object or not (found := self.current()):
            return value
        _, event, claim = found
        if claim["branch"] is None:
            return value
        taken = claim["branch"] == outcome
        self._assume(origin_of(value), repr(taken), event)
        return taken

    def items(self, value: Any, shape: tuple[Any, ...]) -> Any:
        return self._claimed_items(value, shape) if is_unknown(value) else value

    def _claimed_items(self, unknown: Unknown, shape: tuple[Any, ...]) -> Iterator[Any]:
        """Yields one unknown item for each iteration that the trace has."""
        count, origin = 0, origin_of(unknown)
        is_filled = self._users(f"bool({origin.shown})")
        length = 0 if is_filled is False else self._users(f"len({origin.shown})")
        if type(length) is int:
            yield from (shaped(item_of(unknown, n), shape) for n in range(length))
            return
        while (found := self.current()) and found[2]["branch"]:
            if not count and not found[2]["values"] and is_filled is not True:
                self._assume(origin, "True", found[1], f"bool({origin.shown})")
            found[1]["assumed"] = True
            yield shaped(item_of(unknown, count), shape)
            count += 1
        if not found or found[2]["branch"] is None:
            force(unknown)
        self._assume(origin, str(count), found[1], f"len({origin.shown})")

    def _users(self, expression: str) -> object:
        return state.on_unknown(named(expression)) if self.keys.find([expression]) else NOTHING

    def attempt(self, text: str, compute: Callable[[], Any]) -> Any:
        """An expression that cannot be worked out becomes unknown, for the step to give a value."""
        recorder = self.recorder
        if not (recorder and (found := self.current())):
            return computed(compute)
        events, depth = len(recorder.events), recorder.depth
        try:
            return computed(compute)
        except Abort as abort:
            entered = [code for code in codes_in(abort) if code.co_name[0] != "<"]
            if any(self.enters(c) or self.effects.of_name(c.co_name) for c in entered):
                raise
            state.resume(abort)
            need = abort.need
        for dropped in recorder.events[events:]:
            self._visits[_place(dropped)] -= 1
            self._of_event.pop(id(dropped), None)
        del recorder.events[events:]
        recorder.depth = depth
        unknown = Unknown(Origin((text, text, text), need, is_derived=True))
        state.on_supposing(origin_of(unknown))
        if entered:  # That the callee returns, and does not raise, rests on the trace.
            self._raise_if_claimed(*found, unknown)
            log.assume_returned(origin_of(unknown), events)
        return state.on_unknown(unknown)


def computed(compute: Callable[[], Any]) -> Any:
    try:
        return compute()
    except NameError as error:
        if "free variable" in str(error) and len(codes_in(error)) == 1:
            raise UnboundLocalError(*error.args) from None  # It is free only in our lambda.
        raise


def codes_in(error: BaseException) -> list[CodeType]:
    """The program's functions that an exception has left."""
    codes = (entry.tb_frame.f_code for entry in traceback_entries(error))
    return list(filter(state.is_program, codes))


def _place(event: Event) -> tuple[str | None, int]:
    return event.get("file"), event["line"]


def _look_up(frame: FrameType, path: str) -> Any:
    first, *rest = path.split(".")
    value = frame.f_locals.get(first, frame.f_globals.get(first, NOTHING))
    for name in rest:
        held = origin_of(value).known if is_unknown(value) else {}
        value = (attributes(value) if is_program_object(value) else held).get(name, NOTHING)
    return value


def _only_looks_plain(origin: Origin) -> bool:
    """An array, or what a class makes, may be written like a list and behave otherwise."""
    if _CONSTRUCTOR.match(origin.shown.lstrip("(")):  # Also what an operator makes of it.
        return True
    source = (origin.first_call or origin).spellings[1]
    is_converted = any(call in origin.shown for call in _TO_PLAIN_DATA)
    return source.startswith(_ARRAY_LIBRARIES) and not is_converted


claims = TraceClaims()
