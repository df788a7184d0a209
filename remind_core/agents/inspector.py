"""The Inspector: it reviews traces, guides their refinement, and gives the last word on them."""

import asyncio
import threading
from functools import partial

from exerscope_core.errors import InputError
from remind_core.agents import inspector_feedback
from remind_core.agents.conversation import Inquiry
from remind_core.agents.executor import Attempt, Version
from remind_core.agents.review import Checked, Review, compared_variants
from remind_core.agents.unsettled_answers import is_unreadable, with_unsettled_answer
from remind_core.checks.findings import Finding
from remind_core.checks.verdict import check, check_structure
from remind_core.models.concurrency import in_thread
from remind_core.prediction import Prediction, Status


class Inspector:
    """Serves one prediction. Unless it `evaluates`, it runs no code."""

    def __init__(self, inquiry: Inquiry, *, evaluates: bool = False) -> None:
        self._inquiry = inquiry
        self._evaluates = evaluates
        self._checked: list[Checked] = []
        self._raised: list[tuple[Attempt, Finding]] = []
        """What was held against the original's traces, each with the attempt that it was about."""

    async def review(self, attempts: list[Attempt]) -> Review:
        self._inquiry.announce("Inspector: checking")
        return await in_thread(partial(self._review, attempts))

    async def guide(self, review: Review) -> dict[Version, str]:
        """Feedback for each trace that is to be refined."""
        objections = {} if review.evaluated else await self._objections(review)
        feedback = {}
        for checked in review.traces:
            version = checked.attempt.version
            findings = checked.faults
            if objections and version in objections:
                findings.append(objections[version])
            # A disagreement is the original's to answer, unless the model lays it elsewhere.
            disagreement = review.disagreement if checked is review.original else None
            if disagreement and (objections is None or (findings and version not in objections)):
                findings.append(disagreement)
            if findings:
                feedback[version] = await asyncio.to_thread(
                    inspector_feedback.feedback, checked, findings
                )
            if checked is review.original:
                self._remember(checked.attempt, [*findings, disagreement], feedback.get(version))
        return feedback

    def conclude(self, review: Review) -> Prediction:
        final = review.original
        for checked in review.traces[1:]:
            if checked.errors:
                version = checked.attempt.version
                self._inquiry.note(f"The trace of the {version} variant has an error of its own.")
        prediction = self._inquiry.conclude(_status(review), final.attempt.answer)
        prediction.first_answer = self._checked[0].attempt.answer
        prediction.trace = final.attempt.trace
        prediction.checked_steps = final.checked_steps
        prediction.graph_steps = _graph_steps(final)
        prediction.variants = compared_variants(review.attempts, final.attempt)
        prediction.findings, prediction.repaired = self._open_and_repaired(review)
        if final.execution:
            prediction.add_evaluation(final.execution)
            prediction.note_unused(self._inquiry.program.assumed_for_call)
        return prediction

    def _review(self, attempts: list[Attempt], cancel: threading.Event) -> Review:
        traces = []
        for attempt in attempts:
            try:
                traces.append(self._check_once(attempt, cancel))
            except InputError:
                if attempt.version == "original":
                    raise
                self._inquiry.note(f"The {attempt.version} variant was dropped: it has no CFG.")
        return Review(traces)

    def _check_once(self, attempt: Attempt, cancel: threading.Event) -> Checked:
        known = next((checked for checked in self._checked if checked.attempt is attempt), None)
        if known is None:
            self._checked.append(known := self._check(attempt, cancel))
        return known

    def _check(self, attempt: Attempt, cancel: threading.Event) -> Checked:
        if not self._evaluates:
            return Checked(attempt, check_structure(attempt.program, attempt.trace))
        verdict = check(attempt.program, attempt.trace, cancel=cancel)
        if is_unreadable(attempt.program, attempt.trace, verdict.execution):
            self._inquiry.forget(attempt.trace)
        return Checked(
            attempt,
            with_unsettled_answer(attempt.program, attempt.trace, verdict),
            verdict.execution,
            verdict.checked_steps,
            verdict.holds_until,
            verdict.confirmed,
        )

    async def _objections(self, review: Review) -> dict[Version, Finding] | None:
        """The model's own objections, or `None` if its reply is unusable."""
        self._inquiry.announce("Inspector: looking for the faulty step")
        request = await asyncio.to_thread(inspector_feedback.inspection_request, review)
        asked = self._inquiry.ask(request, partial(inspector_feedback.read_reply, review=review))
        return await self._inquiry.optional(asked, "The Inspector's model named no faulty step")

    def _remember(self, attempt: Attempt, findings: list[Finding | None], told: str | None) -> None:
        self._raised += [
            (attempt, finding.model_copy(update={"feedback": told}))
            for finding in findings
            if finding
        ]

    def _open_and_repaired(self, review: Review) -> tuple[list[Finding], list[Finding]]:
        current = {_identity(finding) for finding in review.findings}
        told = {_identity(finding): finding.feedback for _, finding in self._raised}
        standing: dict[object, Finding] = {}
        repaired: dict[object, Finding] = {}
        for attempt, finding in self._raised:
            if (key := _identity(finding)) in current:
                continue
            if not _unchanged(attempt, review.original.attempt, finding.step):
                repaired.setdefault(key, finding)
            elif finding.kind == "inspector-note" and not review.evaluated:
                standing[key] = finding
        found = [f.model_copy(update={"feedback": told.get(_identity(f))}) for f in review.findings]
        return [*found, *standing.values()], [f for k, f in repaired.items() if k not in standing]


def _status(review: Review) -> Status:
    if review.disputed:
        return "disputed"
    final = review.original
    execution = final.execution
    if execution is None or not execution.decided:
        return "consistent" if final.checked_steps or _graph_steps(final) else "unchecked"
    if execution.conditions and all(each.source == "user" for each in execution.assumptions):
        return "conditional"
    return "confirmed" if final.confirmed else "consistent"


def _graph_steps(checked: Checked) -> int:
    """How many steps were checked, by a method that has only the graph to go by."""
    if checked.execution is not None:
        return 0
    program, steps = checked.attempt.program, checked.attempt.trace.steps
    return sum(not step.skip and program.file(step.file) is not None for step in steps)


def _identity(finding: Finding) -> object:
    """What makes findings on two attempts the same one, though their steps may have shifted."""
    if finding.kind == "variant-disagreement":
        return finding.kind
    return finding.kind, finding.file, finding.line, finding.iteration


def _unchanged(before: Attempt, after: Attempt, step: int | None) -> bool:
    """Whether the Executor kept its trace up to this step, and its answer."""
    end = None if step is None else step + 1
    return before.answer == after.answer and before.trace.steps[:end] == after.trace.steps[:end]
