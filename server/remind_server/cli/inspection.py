"""What `remind inspect` found, as text and as JSON."""

import threading
from dataclasses import dataclass, field
from typing import Any

from exerscope_core.errors import InputError
from exerscope_core.program import Program
from exerscope_core.traces.trace import Trace
from remind_core.agents.unsettled_answers import with_unsettled_answer
from remind_core.checks.findings import Finding, Verdict
from remind_core.checks.verdict import check, check_structure
from remind_server.cli.display import show_findings, show_trace
from remind_server.cli.terminal import plain, style
from remind_server.wording import proviso, python_in_words, raising


@dataclass(frozen=True)
class Inspection:
    program: Program
    trace: Trace
    findings: list[Finding]
    verdict: Verdict | None
    """`None` if the trace was checked against the graph alone."""
    unread_fields: list[str] = field(default_factory=list)
    """Those of the steps' fields that the trace format does not have."""

    @property
    def is_wrong(self) -> bool:
        return any(finding.severity == "error" for finding in self.findings)

    def as_json(self) -> dict[str, Any]:
        data: dict[str, Any] = {
            "findings": [finding.model_dump(mode="json") for finding in self.findings],
            "unread_fields": self.unread_fields,
            "notes": self._notes(),
        }
        if self.verdict is None:
            return data
        execution = self.verdict.execution
        return data | {
            "confirmed": self.verdict.confirmed,
            "checked_steps": self.verdict.checked_steps,
            "checked_values": self.verdict.checked_values,
            "evaluated_output": execution.output,
            "evaluated_raises": execution.raises,
            "assumptions": [assumption.model_dump() for assumption in execution.assumptions],
            "reason": execution.reason and execution.reason.model_dump(),
            "engine": execution.engine,
            "python": execution.python,
            "conditions": [condition.model_dump() for condition in execution.conditions],
            "message": execution.message,
            "raised_at": execution.raised_at and execution.raised_at.model_dump(),
            "returns": execution.returns,
            "unknowns": [unknown.model_dump() for unknown in execution.unknowns],
        }

    def show(self, depth: int | None = None) -> None:
        print(self._headline())
        for sentence in (*self._basis(), *self._notes()):
            print(plain(sentence).replace("\n", "\\n"))
        if self.findings:
            print()
            show_findings(self.program, self.findings)
        if self.trace.steps:
            print()
            show_trace(self.program, self.trace, self.findings, depth)

    @property
    def _stated_values(self) -> int:
        return sum(len(step.set) for step in self.trace.steps)

    @property
    def _missed_all_values(self) -> bool:
        """Whether the trace seems to give values, of which none could be compared."""
        if self.verdict is None or self.verdict.checked_values or self.is_wrong:
            return False
        return bool(self.unread_fields or self._stated_values)

    def _headline(self) -> str:
        if self.is_wrong:
            return style("The trace is wrong.", "red")
        if any(finding.kind == "unsettled-output" for finding in self.findings):
            return style("The trace's answer cannot be read as the evaluated one.", "red")
        if self.verdict and self.verdict.confirmed:
            if self._missed_all_values:
                return style("The answer is right, but no value of the trace was read.", "yellow")
            return style("The trace is confirmed.", "green")
        return style("No error was found, but the trace's answer is not proven.", "yellow")

    def _notes(self) -> list[str]:
        notes = []
        if self.unread_fields:
            names = ", ".join(f"`{name}`" for name in self.unread_fields[:10])
            verb = "were" if self.unread_fields[1:] else "was"
            so = "" if self._stated_values else ", so no value was checked"
            notes.append(f"In the steps, {names} {verb} not read{so}. Values belong in `set`.")
        if self._missed_all_values and self._stated_values:
            notes.append(
                "None of the trace's values could be compared with an evaluated one, so no value "
                "was checked. Each is the `repr` text of a variable."
            )
        return [
            *notes,
            *self.program.notes,
            *(self.verdict.execution.notes if self.verdict else []),
        ]

    def _basis(self) -> list[str]:
        """What the verdict rests on."""
        if self.verdict is None:
            return ["It was checked against the control-flow graph alone. Nothing was evaluated."]
        execution, checked = self.verdict.execution, self.verdict.checked_steps
        listed = sum(not step.skip for step in self.trace.steps)
        sentences = [f"Steps checked against an evaluation: {checked} of {listed}."]
        supposing = proviso(execution.conditions)
        if execution.raises:
            place = execution.raised_at
            ending = raising(execution.raises, execution.message)
            at = self._at(place.file, place.line) if place else ""
            sentences.append(f"Evaluated, the code {ending}{at}{supposing}.")
        elif execution.output:
            sentences.append(f"Evaluated, the code returns {execution.output}{supposing}.")
        elif reason := execution.reason:
            at = self._at(reason.file, reason.line)
            sentences.append(f"Evaluation stopped{at}. {reason.message}")
        if execution.returns:
            sentences.append(f"The call would return {execution.returns}.")
        if execution.engine:
            used = python_in_words(execution.engine, execution.python)
            sentences.append(f"Evaluation used {used}.")
        sentences += [
            f"Condition{self._at(c.file, c.line)}: {c.text}" for c in execution.conditions
        ]
        sentences += [
            f"Unknown{self._at(unknown.file, unknown.line)}: {unknown.expression}"
            for unknown in execution.unknowns
            if unknown.expression
        ]
        for a in execution.assumptions:
            origin = "your value" if a.source == "user" else "from the trace"
            sentences.append(
                f"Assumed{self._at(a.file, a.line)}: {a.expression} = {a.value} ({origin})"
            )
        return sentences

    def _at(self, file: str | None, line: int | None) -> str:
        return f" at {file or self.program.entry.name}:{line}" if line else ""


def inspect_trace(
    program: Program,
    trace: Trace,
    unread: list[str],
    *,
    evaluates: bool = True,
    cancel: threading.Event | None = None,
) -> Inspection:
    if program.call is None and trace.output not in (None, "None"):
        raise InputError("The trace has an `output`, so give the call that it is a trace of.")
    if not evaluates:
        return Inspection(program, trace, check_structure(program, trace), None, unread)
    verdict = check(program, trace, cancel=cancel)
    findings = with_unsettled_answer(program, trace, verdict)
    return Inspection(program, trace, findings, verdict, unread)
