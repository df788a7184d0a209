"""Turns trace callbacks into events: one for each statement that starts."""

import sys
from opcode import opname
from time import process_time
from types import FrameType
from typing import Any

from .engine_hooks import EngineHooks, Event
from .markers import FIRST_MARKER, MarkedStatement, Marker
from .modules import Modules
from .observer import Observer, TraceFunction
from .rendering import render
from .variables import Texts, Variables, Viewer

_MAX_TEXT = 30_000_000
_STACK_MARGIN = 100
_ENDS_ITERATION = ("FOR_ITER", "END_FOR", "SEND", "END_SEND", "CLEANUP_THROW", "YIELD_FROM")


class Recorder(Observer):
    """Records until a budget of events, text or time is spent. The program then runs on alone."""

    def __init__(self, modules: Modules, engine: EngineHooks, events: int, seconds: float) -> None:
        super().__init__(modules)
        self.engine = engine
        self.viewer = Viewer(modules.names)
        self.events: list[Event] = []
        self.complete = True
        self.depth = 0
        self.entries = 0
        """Counts each start or resumption of the program's code, lambdas included."""
        self.text_left = _MAX_TEXT
        self._frames = 0
        self._max_events = events
        self._deadline = process_time() + seconds

    def start(self) -> None:
        sys.settrace(self._enter)

    def report(self) -> dict[str, Any]:
        return {"events": self.events, "complete": self.complete}

    def give_up(self) -> None:
        self.complete = False
        self.stop()

    def has_room(self) -> bool:
        count = len(self.events)
        late = count % 64 == 63 and process_time() > self._deadline
        if late or count >= self._max_events or self.text_left < 0:
            self.give_up()
        return self.complete

    def _enter(self, frame: FrameType, _event: str, _argument: object) -> TraceFunction | None:
        if frame.f_code.co_filename not in self.modules.paths:
            return None
        self.entries += 1
        if not self.follows(frame):
            return None
        if self.depth + _STACK_MARGIN > sys.getrecursionlimit():
            self.give_up()  # Our own calls must not be the ones that overflow the stack.
            return None
        call = frame.f_trace
        if not isinstance(call, FrameTracer):
            call = FrameTracer(self, frame, self._frames)
            self._frames += 1
        call.depth = self.depth
        self.depth += 1
        return call


class FrameTracer:
    """The trace function of one frame. A generator keeps it while it is suspended."""

    def __init__(self, recorder: Recorder, frame: FrameType, number: int) -> None:
        self.depth = 0
        self.event: Event = {}
        self.statement: MarkedStatement | None = None
        self._recorder = recorder
        self._table = recorder.modules.markers.table
        self._number = number
        self._function = recorder.modules.qualified_name(frame.f_code)
        self._variables = Variables(frame, recorder.viewer)
        self._entries = recorder.entries
        self._returning: Event | None = None

    def __call__(self, frame: FrameType, kind: str, argument: Any) -> "FrameTracer":
        if kind == "line" and frame.f_lineno < FIRST_MARKER:
            return self
        if self._recorder.engine.halted:
            return self
        try:
            if kind == "line":
                self._reach(frame, self._table[frame.f_lineno - FIRST_MARKER])
            elif kind == "return":
                self._leave(frame, argument)
            elif kind == "exception":
                self._raise(frame, argument[0])
        except RecursionError:
            self._recorder.give_up()
        return self

    def _reach(self, frame: FrameType, marker: Marker) -> None:
        statement, branch, refused = marker
        if branch is None:
            self._finish(frame)
            self._open(statement)
            return
        if statement is not self.statement or "branch" in self.event:
            # A clause, or a loop's header that was reached through `finally` or `with`.
            self._finish(frame, keeping=statement.binds)
            for clause in refused:
                self._open(clause)
                self.event["branch"] = False
            self._open(statement)
        self.event["branch"] = branch
        self.event.pop("raised", None)  # That was the end of an iterator.

    def _open(self, statement: MarkedStatement) -> None:
        event = {
            "line": statement.line,
            "frame": self._number,
            "depth": self.depth,
            "function": self._function,
        }
        if statement.file is not None:
            event["file"] = statement.file
        if self.statement is None:
            event.update(self.event)
        self.event, self.statement = event, statement
        if statement.is_return:
            self._returning = event
        if self._recorder.has_room():
            self._recorder.events.append(event)
            self._recorder.engine.before_statement(event)

    def _finish(self, frame: FrameType, keeping: set[str] | None = None) -> None:
        """Gives the open event its values. Those of `keeping` belong to the next one."""
        recorder, event, statement = self._recorder, self.event, self.statement
        if statement is None:
            self._note_arguments(frame)
            return
        if not recorder.engine.halted:
            recorder.engine.after_statement(frame, event)
        if "raised" in event or (statement.is_for and not event.get("branch")):
            statement = None  # It assigned nothing.
        others_ran = self._entries != recorder.entries
        self._entries = recorder.entries
        changes = self._variables.changes(frame, statement, others_ran=others_ran)
        if keeping:
            changes = {k: v for k, v in changes.items() if k.partition(".")[0] not in keeping}
        self._note(changes, "set")

    def _note_arguments(self, frame: FrameType) -> None:
        start = self._variables.changes(frame, None, others_ran=True)
        own = frame.f_locals
        start = {name: shot for name, shot in start.items() if name.partition(".")[0] in own}
        self._note({name: shot for name, shot in start.items() if shot[1]}, "arguments")
        for name, (text, exact) in start.items():
            if not exact:
                self._sketch(self.event, name, text)

    def _sketch(self, event: Event, name: str, text: str) -> None:
        event.setdefault("sketches", {})[name] = text
        self._recorder.text_left -= len(text)

    def _note(self, texts: Texts, field: str) -> None:
        for name, (text, exact) in texts.items():
            if not exact:
                self.event.setdefault("unknown", []).append(name)
            if exact or text[0] != "<":
                self.event.setdefault(field, {})[name] = text
                self._recorder.text_left -= len(text)

    def _raise(self, frame: FrameType, error: type[BaseException]) -> None:
        if error is GeneratorExit:
            return
        if issubclass(error, StopIteration) and _instruction(frame) in _ENDS_ITERATION:
            return
        self.event["raised"] = error.__name__
        self._returning = None

    def _leave(self, frame: FrameType, value: object) -> None:
        self._recorder.depth = self.depth
        instruction = _instruction(frame)
        if _is_suspending(frame, instruction) and "raised" not in self.event:
            self._entries = -1  # Anything can change while it is suspended.
            return
        if self.statement is None:
            return
        self._finish(frame)
        if instruction.startswith("RETURN_") and self._function != "<module>":
            text, exact = render(value)
            if exact:
                (self._returning or self.event)["returned"] = text
            else:
                self._sketch(self._returning or self.event, "return", text)


def _instruction(frame: FrameType) -> str:
    return opname[frame.f_code.co_code[frame.f_lasti]]


def _is_suspending(frame: FrameType, instruction: str) -> bool:
    """Python 3.10 steps back to the instruction before a `yield from` or an `await`."""
    following = frame.f_code.co_code[frame.f_lasti + 2 : frame.f_lasti + 3]
    is_delegating = bool(following) and opname[following[0]] == "YIELD_FROM"
    return is_delegating or instruction in ("YIELD_VALUE", "RESUME", "YIELD_FROM")
