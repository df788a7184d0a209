"""What an ordinary evaluation of a found call gave. Only these are ever reported."""

from dataclasses import dataclass
from typing import Any, Literal

from exerscope_core.program import Program
from exerscope_core.source import lines_of
from exerscope_core.traces.execution import Execution


@dataclass(frozen=True)
class Evaluated:
    program: Program
    """With the call, and the text of every file that the trace names."""
    execution: Execution

    @property
    def call(self) -> str:
        return self.program.call or ""

    @property
    def status(self) -> Literal["evaluated", "conditional", "undecided"]:
        if not self.execution.decided:
            return "undecided"
        return "conditional" if self.execution.conditions else "evaluated"

    def code_at(self, index: int) -> str:
        """The first line of the statement of one of the events."""
        event = self.execution.events[index]
        file, line = self.program.file(event.file), event.line or 0
        return "".join(lines_of(file.whole or file.text)[line - 1 : line]).strip() if file else ""

    def as_json(self, *, with_trace: bool = False) -> dict[str, Any]:
        execution = self.execution
        trace = {"trace": execution.trace().model_dump(mode="json")} if with_trace else {}
        return trace | {
            "status": self.status,
            "output": execution.output,
            "raises": execution.raises,
            "message": execution.message,
            "stdout": execution.stdout,
            "mutated": execution.mutated,
            "effects": [effect.model_dump() for effect in execution.effects],
            "conditions": [condition.model_dump() for condition in execution.conditions],
            "assumptions": [assumption.model_dump() for assumption in execution.assumptions],
            "reason": execution.reason and execution.reason.message,
            "engine": execution.engine,
            "python": execution.python,
        }
