"""The Inspector's second stage: its model names faulty steps, and feedback is tied to the CFG."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from exerscope_core.cfg.formats import describe
from exerscope_core.replies import last_json
from exerscope_core.traces.trace import Trace
from remind_core.agents import prompts
from remind_core.agents.conversation import UnusableReplyError
from remind_core.agents.disclosure import Disclosure
from remind_core.agents.executor import Version
from remind_core.agents.masking import mask_of, masked
from remind_core.agents.review import Checked, Review
from remind_core.checks.explain.wording import warning
from remind_core.checks.findings import Finding
from remind_core.checks.read.timeline import Timeline
from remind_core.models.dialect import encodable
from remind_core.models.protocol import Request
from remind_core.prediction import Answer

_MAX_OBJECTION = 1000
_MAX_FINDINGS = 5
_SCHEMA = prompts.record(
    analysis={"type": "string"},
    faults={
        "type": "array",
        "items": prompts.record(
            trace={"type": "string", "enum": ["original", "semantic", "structural"]},
            step={"type": "integer"},
            line={"type": "integer"},
            feedback={"type": "string"},
        ),
    },
)


def inspection_request(review: Review) -> Request:
    sections = [_section(checked) for checked in review.traces]
    if review.disagreement:
        mask = mask_of(review.original.attempt.program)
        sections.append(f"## Comparison\n\n{mask.hide(review.disagreement.message)}")
    return prompts.request(prompts.prompt("inspector"), "\n\n".join(sections), _SCHEMA)


def read_reply(reply: str, review: Review) -> dict[Version, Finding]:
    """The model's first objection to each trace, on a node of that trace's own code."""
    faults = (last_json(reply, ["faults"]) or {}).get("faults")
    if not isinstance(faults, list):
        raise UnusableReplyError("held no JSON object with `faults`")
    objections = {}
    for checked in review.traces:
        version = checked.attempt.version
        own = (f for f in faults if isinstance(f, dict) and _names(f, version))
        if note := next(filter(None, (_objection(fault, checked) for fault in own)), None):
            objections[version] = note
    if faults and not objections:
        raise UnusableReplyError("named no step of a trace")
    return objections


def feedback(checked: Checked, findings: list[Finding]) -> str:
    """What the Executor is told: each faulty step with its CFG node, and how much still holds."""
    disclosure = Disclosure(
        checked.attempt.program, checked.execution.files_read if checked.execution else None
    )
    points = [_point(finding, checked, disclosure) for finding in findings[:_MAX_FINDINGS]]
    holds = min([checked.holds_until, *(f.step for f in findings if f.step is not None)])
    if points and holds:
        steps = "Step 0 holds" if holds == 1 else f"Steps 0 to {holds - 1} hold"
        points.append(f"{steps}. Go on from there.")
    return "\n\n".join(points)


def _point(finding: Finding, checked: Checked, disclosure: Disclosure) -> str:
    program = checked.attempt.program
    if finding.kind == "variant-disagreement":
        return (
            f"Rewrites of the code were traced too. {mask_of(program).hide(finding.message)} "
            "Check each condition and each value again."
        )
    step = "The trace" if finding.step is None else f"Step {finding.step}"
    graphs = (text for file, _, text in _graphs(checked) if file == finding.file)
    line = f"line {finding.line}"
    node = next((r for text in graphs for r in text.split("\n") if r.startswith(f"{line}:")), line)
    is_a_models = finding.kind == "inspector-note"
    message = finding.message if is_a_models else disclosure.message(finding)
    return f"{step}, at the CFG node [{node}]:\n{message}"


def _section(checked: Checked) -> str:
    attempt = checked.attempt
    trace = mask_of(attempt.program).hide_in_trace(attempt.trace)
    steps = [
        f"{index}: {json.dumps(step.model_dump(), ensure_ascii=False)}"
        for index, step in enumerate(trace.steps)
    ]
    disclosure = Disclosure(
        attempt.program, checked.execution.files_read if checked.execution else None
    )
    errors = [f"- Step {f.step}: {disclosure.message(f)}" for f in checked.errors[:_MAX_FINDINGS]]
    parts = [
        f"## {attempt.version}",
        prompts.task(attempt.program),
        *(f"{title}:\n{text}" for _, title, text in _graphs(checked)),
        "\n".join(["Trace:", *steps, f"Ending: {Answer.of(trace).in_words()}"]),
        "\n".join(["The automatic check found:", *errors]) if errors else "",
    ]
    return "\n\n".join(filter(None, parts))


def _graphs(checked: Checked) -> Iterator[tuple[str, str, str]]:
    """Each graph that the trace passes through, as a model may see it: file, title and text."""
    program = masked(checked.attempt.program)
    for scope in Timeline(program, checked.attempt.trace).scopes_entered():
        where = "" if scope.file is program.entry else f" in {scope.file.name}"
        yield scope.file.name, f"CFG of {scope.cfg.name}{where}", describe(scope.cfg)


def _names(fault: Mapping[str, Any], version: Version) -> bool:
    return version in str(fault.get("trace") or "original").lower()


def _objection(fault: Mapping[str, Any], checked: Checked) -> Finding | None:
    words = fault.get("feedback")
    step = _faulty_step(checked.attempt.trace, fault.get("step"), fault.get("line"))
    if step is None or not isinstance(words, str) or not words.strip():
        return None
    message = encodable(words.strip()[:_MAX_OBJECTION])
    return warning(checked.timeline, "inspector-note", message, step)


def _faulty_step(trace: Trace, step: object, line: object) -> int | None:
    """Models miscount steps more often than lines, so the nearest step on that line is taken."""
    index = step if isinstance(step, int) else None
    on_line = [i for i, candidate in enumerate(trace.steps) if line and candidate.line == line]
    if on_line:
        return min(on_line, key=lambda i: abs(i - (index or 0)))
    return index if index is not None and 0 <= index < len(trace.steps) else None
