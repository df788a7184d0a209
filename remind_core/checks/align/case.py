"""One trace aligned with one execution: what the later stages judge and explain."""

from collections.abc import Container, Mapping
from dataclasses import replace

from exerscope_core.traces.execution import Execution, Reason
from remind_core.checks.align.alignment import align
from remind_core.checks.align.endings import same_result
from remind_core.checks.read.trace_steps import Reading
from remind_core.checks.read.visits import Run, Visit


class Case:
    """`unsure` names, for each event, the variables whose values are not to be compared."""

    def __init__(
        self,
        reading: Reading,
        execution: Execution,
        unsure: Mapping[int, Container[str]] | None = None,
    ) -> None:
        self.code, self.trace, self.execution = reading.code, reading.trace, execution
        self._as_read = reading
        self.agrees = same_result(self.code.program, self.trace, execution)
        self.is_ending_unsure = False
        """The result or the printed text rests on a condition, so a difference proves nothing."""
        # A trace that stops at an exception has that to answer for, not the steps after it.
        if self.trace.raises and not self.agrees:
            reading = replace(reading, ends_open=True)
        self.reading = reading
        is_complete = execution.decided and execution.complete
        self.run = Run(self.code, execution.events, complete=is_complete)
        self.run.unsure = unsure or {}
        self.alignment = align(reading, self.run)
        self.pairs = list(
            zip(reading.mentions[self.alignment.start :], self.alignment.moves, strict=False)
        )
        """Each mention that fits, with the move that makes it fit."""
        self.matches = {mention: move.match for mention, move in self.pairs if move.match}

    def with_unsure(self, unsure: Mapping[int, Container[str]]) -> "Case":
        return Case(self._as_read, self.execution, unsure)

    def cut_at(self, visit: Visit, message: str) -> "Case":
        """With only what holds if the execution parted from the real one at this visit."""
        whole, first = self.execution, visit.events[0]
        before, event = whole.events[:first], whole.events[first]
        kept = {(e.file, e.line) for e in before if e.assumed}
        part = Execution(
            "undecided",
            [*before, event.model_copy(update={"branch": None, "raised": None})],
            reason=Reason(message=message, file=event.file, line=event.line),
            assumptions=[
                a for a in whole.assumptions if a.source == "user" or (a.file, a.line) in kept
            ],
            conditions=whole.conditions,
            engine=whole.engine,
            python=whole.python,
            notes=whole.notes,
            files_read=whole.files_read,
        )
        return Case(self._as_read, part, self.run.unsure)
