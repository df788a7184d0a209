"""The Inspector's first stage: each trace is checked against its code, and they are compared."""

from dataclasses import dataclass, field
from functools import cached_property

from exerscope_core.traces.execution import Execution
from remind_core.agents.executor import Attempt
from remind_core.checks.explain.wording import warning
from remind_core.checks.findings import Finding
from remind_core.checks.read.timeline import Timeline
from remind_core.prediction import Variant


@dataclass(frozen=True)
class Checked:
    """An attempt, and what checking found. The fields after `findings` need an evaluation."""

    attempt: Attempt
    findings: list[Finding] = field(default_factory=list)
    execution: Execution | None = None
    checked_steps: int = 0
    holds_until: int = 0
    confirmed: bool = False

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]

    @property
    def faults(self) -> list[Finding]:
        """What sends the trace back: its errors, and an answer that is not the evaluated one."""
        return [f for f in self.findings if f.severity == "error" or f.kind == "unsettled-output"]

    @cached_property
    def timeline(self) -> Timeline:
        return Timeline(self.attempt.program, self.attempt.trace)


@dataclass(frozen=True)
class Review:
    """The original's trace comes first. Only findings on it are shown to the user."""

    traces: list[Checked]

    @property
    def original(self) -> Checked:
        return self.traces[0]

    @property
    def attempts(self) -> list[Attempt]:
        return [checked.attempt for checked in self.traces]

    @property
    def evaluated(self) -> bool:
        """Whether the evaluation reached an ending, beside which a model's opinion adds nothing."""
        return self.original.execution is not None and self.original.execution.decided

    @cached_property
    def disagreement(self) -> Finding | None:
        """Answers whose texts do not settle it have not been shown to agree, so they count."""
        own = self.original.attempt.answer
        others = [
            f"the {attempt.version} variant {attempt.answer.in_words()}"
            for attempt in self.attempts[1:]
            if not own.agrees_with(attempt.answer)
        ]
        if self.evaluated or not others:
            return None
        message = f"The trace {own.in_words()}, but that of {' and that of '.join(others)}."
        return warning(self.original.timeline, "variant-disagreement", message)

    @property
    def findings(self) -> list[Finding]:
        return [*self.original.findings, *filter(None, [self.disagreement])]

    @property
    def disputed(self) -> bool:
        return bool(self.original.faults or self.disagreement)

    @property
    def clean(self) -> bool:
        """No trace has an error, and none disagrees."""
        return not self.disputed and not any(checked.faults for checked in self.traces)


def compared_variants(attempts: list[Attempt], answer: Attempt) -> list[Variant]:
    return [
        Variant(
            kind=attempt.version,
            code=attempt.program.entry.text,
            agrees=answer.answer.agrees_with(attempt.answer),
            **attempt.answer.model_dump(),
        )
        for attempt in attempts
        if attempt.version != "original"
    ]
