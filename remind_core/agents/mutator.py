"""The Mutator: it rewrites the code in the Executor's own style.

Its prompts hold the code but never the call, so one reply serves every input of a program.
"""

import ast
from dataclasses import replace
from typing import Literal

from exerscope_core.errors import InputError
from exerscope_core.program import Program
from exerscope_core.replies import fenced_code, last_json
from exerscope_core.source import normalize, parse
from exerscope_core.syntax.calls.checking import check_call
from remind_core.agents import prompts
from remind_core.agents.conversation import Inquiry, UnusableReplyError
from remind_core.agents.masking import mask_of
from remind_core.models.dialect import encodable
from remind_core.models.protocol import Request

Kind = Literal["semantic", "structural"]
KINDS: tuple[Kind, ...] = ("semantic", "structural")
_SCHEMA = prompts.record(**{kind: {"type": "string"} for kind in KINDS})


async def mutate(inquiry: Inquiry, program: Program) -> dict[Kind, Program]:
    """The variants that are programs. One that behaves differently is a signal, and is kept."""
    inquiry.announce("Mutator: writing variants")
    request = await inquiry.compute(mutation_request, program)
    asked = inquiry.ask(request, lambda reply: read_reply(reply, program))
    variants = await inquiry.optional(asked, "There are no variants") or {}
    for kind in KINDS:
        if variants and kind not in variants:
            inquiry.note(f"The {kind} variant was dropped: it is not valid code for this call.")
    return variants


def mutation_request(program: Program) -> Request:
    return prompts.request(prompts.prompt("mutator"), prompts.code_alone(program), _SCHEMA)


def read_reply(reply: str, program: Program) -> dict[Kind, Program]:
    written = last_json(reply, KINDS) or {}
    variants = {
        kind: variant
        for kind in KINDS
        if isinstance(code := written.get(kind), str)
        and (variant := rewritten(program, fenced_code(code) if code.startswith("```") else code))
    }
    if not variants:
        raise UnusableReplyError("held no valid code for this call")
    return variants


def rewritten(program: Program, code: str) -> Program | None:
    """The program with this as its entry file, unless it does not parse or loses what is called."""
    text = mask_of(program).restore_in_code(encodable(normalize(code)))
    try:
        if all(_is_inert(statement) for statement in parse(text).body):
            return None
    except InputError:
        return None
    if not _can_be_called(text, program) and _can_be_called(program.entry.text, program):
        return None
    return replace(program, entry=replace(program.entry, text=text, whole=None, shown=None))


def _is_inert(statement: ast.stmt) -> bool:
    """A word or two of nonsense parses as Python too."""
    return isinstance(statement, ast.Expr) and not any(
        isinstance(node, ast.Call) for node in ast.walk(statement)
    )


def _can_be_called(text: str, program: Program) -> bool:
    try:
        if program.call is not None:
            check_call(text, program.call, setup=program.settings.setup)
    except InputError:
        return False
    return True
