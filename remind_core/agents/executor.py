"""The Executor: it traces a call by reasoning, and refines its trace from feedback."""

import json
from collections.abc import Coroutine, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

from exerscope_core.errors import InputError
from exerscope_core.program import Program
from exerscope_core.replies import last_json
from exerscope_core.traces.trace import Trace
from exerscope_core.traces.trace_format import read_trace
from exerscope_core.traces.values import parse_value
from remind_core.agents import prompts
from remind_core.agents.conversation import Inquiry, NoRoomError, UnusableReplyError
from remind_core.agents.masking import mask_of
from remind_core.agents.mutator import Kind
from remind_core.models.concurrency import together
from remind_core.models.protocol import Message, Request
from remind_core.prediction import Answer

Version = Literal["original", "semantic", "structural"]


@dataclass(frozen=True)
class Attempt:
    """The Executor's latest trace of one version of the code."""

    version: Version
    program: Program
    trace: Trace
    number: int = 1

    @property
    def answer(self) -> Answer:
        return Answer.of(self.trace)


async def trace(inquiry: Inquiry, program: Program, version: Version = "original") -> Attempt:
    subject = "the call" if version == "original" else "the variants"
    inquiry.announce(f"Executor: tracing {subject}")
    request = await inquiry.compute(trace_request, program)
    return Attempt(version, program, await _ask(inquiry, request, program))


async def trace_variants(inquiry: Inquiry, variants: Mapping[Kind, Program]) -> list[Attempt]:
    """Traces them at the same time. One with no usable trace is dropped."""
    traced = await together(
        inquiry.optional(trace(inquiry, variant, kind), f"The {kind} variant was dropped")
        for kind, variant in variants.items()
    )
    return [attempt for attempt in traced if attempt]


async def trace_all(
    inquiry: Inquiry, variants: Coroutine[None, None, Mapping[Kind, Program]]
) -> list[Attempt]:
    """The original's trace, which does not wait for the variants to be written, and then theirs."""

    async def of_original() -> list[Attempt]:
        return [await trace(inquiry, inquiry.program)]

    async def of_variants() -> list[Attempt]:
        return await trace_variants(inquiry, await variants)

    if inquiry.repeatable:  # An unusable original would cancel the variants at a chance moment.
        with closing(variants):
            return await of_original() + await of_variants()
    first, others = await together([of_original(), of_variants()])
    return first + others


async def refine(
    inquiry: Inquiry, attempts: list[Attempt], feedback: Mapping[Version, str]
) -> list[Attempt]:
    """The next attempts, made at the same time. Without feedback or a usable reply, one stands."""
    return await together(_refine(inquiry, a, feedback.get(a.version)) for a in attempts)


def trace_request(program: Program) -> Request:
    return prompts.request(prompts.prompt("executor"), prompts.task(program), _schema(program))


def read_reply(reply: str, program: Program) -> Trace:
    """The trace in a reply, with the ending that suits a call or a script."""
    data = last_json(reply, ["steps"])
    if data is None:
        raise UnusableReplyError("held no JSON object with `steps`")
    try:
        found = mask_of(program).restore_in_trace(read_trace(data))
    except InputError as error:
        raise UnusableReplyError(f"was not a trace ({str(error).rstrip('.')})") from None
    for step in found.steps:
        step.file = _file_name(step.file, program)
    if found.raises:
        found.raises = found.raises.partition(":")[0].partition("(")[0].strip() or found.raises
    if program.call is None:
        return found.model_copy(update={"output": None, "stdout": _printed(found)})
    if found.output is None and found.raises is None:
        if data.get("output", "") is not None or not found.steps:
            raise UnusableReplyError("had neither an `output` nor `raises`")
        found.output = "None"
    found.stdout = found.stdout or None
    return found


async def _refine(inquiry: Inquiry, attempt: Attempt, feedback: str | None) -> Attempt:
    if not feedback:
        return attempt
    inquiry.announce(f"Executor: refining, round {attempt.number}")
    request = await inquiry.compute(refinement_request, attempt, feedback)
    refined = await inquiry.optional(
        _ask(inquiry, request, attempt.program), f"The {attempt.version} trace was not refined"
    )
    return replace(attempt, trace=refined or attempt.trace, number=attempt.number + 1)


async def _ask(inquiry: Inquiry, request: Request, program: Program) -> Trace:
    """Asks once more after an unusable reply, saying what was wrong with it."""
    read = partial(read_reply, program=program)
    try:
        return await inquiry.ask(request, read)
    except NoRoomError:
        raise
    except UnusableReplyError as problem:
        *earlier, last = request.messages
        insisting = Message("user", f"{last.content}\n\n{prompts.prompt('retry', problem=problem)}")
        return await inquiry.ask(replace(request, messages=(*earlier, insisting)), read)


def refinement_request(attempt: Attempt, feedback: str) -> Request:
    first = trace_request(attempt.program)
    written = mask_of(attempt.program).hide_in_trace(attempt.trace)
    previous = json.dumps(written.model_dump(), ensure_ascii=False)
    correction = prompts.prompt("refine", attempt=attempt.number, feedback=feedback)
    messages = (*first.messages, Message("assistant", previous), Message("user", correction))
    return replace(first, messages=messages)


def _file_name(name: str | None, program: Program) -> str | None:
    """Models shorten a path, or give the module's name. With one file, any name means that one."""
    if name is None or not program.others:
        return None
    matches = [file for file in program.files if file.name == name] or [
        file for file in program.files if name == file.module or file.name.endswith(f"/{name}")
    ]
    if len(matches) > 1:
        return name
    return matches[0].name if matches and matches[0] is not program.entry else None


def _printed(found: Trace) -> str:
    """A script's text, which some models give as its `output`."""
    if found.stdout or found.output in (None, "None"):
        return found.stdout or ""
    value = parse_value(found.output)
    return value if isinstance(value, str) else found.output


def _schema(program: Program) -> dict[str, Any]:
    text, optional_text = {"type": "string"}, {"type": ["string", "null"]}
    step = prompts.record(
        line={"type": "integer"},
        **({"file": optional_text} if program.others else {}),
        branch={"type": ["boolean", "null"]},
        set={"type": "array", "items": prompts.record(name=text, value=text)},
    )
    skip = prompts.record(skip={"type": "boolean", "enum": [True]})
    # A model that is held to the schema writes its fields in this order, and nothing before them.
    return prompts.record(
        reasoning=text,
        steps={"type": "array", "items": {"anyOf": [step, skip]}},
        output=optional_text,
        raises=optional_text,
        stdout=optional_text,
    )
