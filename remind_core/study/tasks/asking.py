"""Puts a question other than the output's to a model, and reads the answer."""

import re
from functools import partial

from exerscope_core.datasets.grading.inputs import function_of, predicted_call
from exerscope_core.datasets.syntax import same_code
from exerscope_core.replies import is_prose, last_statement, without_thinking
from remind_core.agents import prompts
from remind_core.agents.conversation import Inquiry, UnusableReplyError
from remind_core.methods import Method
from remind_core.methods.own_prompt import OwnPrompt
from remind_core.methods.self_consistency import SelfConsistency
from remind_core.models.protocol import ChatModel, Request
from remind_core.prediction import Answer, Prediction
from remind_core.study.tasks.grading import lines_named, same_state
from remind_core.study.tasks.questions import NIL, Question

_YES_OR_NO = re.compile(r"\W*(?:(yes|true)|no|false)\b", re.I)
_NIL = re.compile(r"\[?nil\]?(\s*;.*)?", re.I)


def first_requests(method: Method, question: Question) -> list[Request]:
    """For any task, the output's too."""
    if question.task == "output":
        return method.first_requests(question.case.program())
    request = _request(method, question)
    steps = method.steps
    return steps.samples_of(request) if isinstance(steps, SelfConsistency) else [request]


async def ask(method: Method, question: Question, model: ChatModel | None) -> Prediction:
    """The answer is the prediction's `output`. A failed request raises `ModelError`."""

    async def steps(inquiry: Inquiry) -> Prediction:
        request = await inquiry.compute(_request, method, question)
        read = partial(read_answer, question)
        if isinstance(method.steps, SelfConsistency):
            answer = await method.steps.vote(inquiry, request, read, partial(_agree, question))
        else:
            answer = await inquiry.ask(request, read)
        return inquiry.conclude("unchecked", Answer(output=answer))

    inquiry = Inquiry(method.name, question.case.program(), model, rounds=0, in_bulk=True)
    return await inquiry.carry_out(steps)


def _request(method: Method, question: Question) -> Request:
    form = prompts.prompt(f"answer_{question.task}")
    if isinstance(method.steps, OwnPrompt):
        instructions = method.steps.instructions(form)
    else:
        instructions = prompts.prompt("cot", answer_format=form)
    return prompts.request(instructions, _wording(question))


def _wording(question: Question) -> str:
    """It never looks at `question.truth`, nor for an input at the recorded arguments."""
    case, probe = question.case, question.probe
    if probe is None:
        call, result = f"{function_of(case)}(??)", case.expected.strip()
        if case.printed:
            call, result = f"str({call})", repr(case.expected.removesuffix("\n"))
        claim = prompts.fenced(f"assert {call} == {result}", "python")
        asked = prompts.prompt("task_input", claim=claim)
        return f"{prompts.code_alone(case.program())}\n\n{asked}"
    asked = prompts.prompt(
        f"task_{question.task}",
        line=probe.line,
        statement=question.statement(probe.line),
        variable=probe.variable,
    )
    return f"{prompts.task(case.program())}\n\n{asked}"


def read_answer(question: Question, reply: str) -> str:
    """Raises `UnusableReplyError` if the reply is only prose."""
    stated = last_statement(reply) or ""
    is_marked = stated != without_thinking(reply).removesuffix(".")
    answer: str | None
    if question.task == "input":
        answer = predicted_call(question.case, reply) or (stated if is_marked else None)
    elif question.task == "coverage":
        word = _YES_OR_NO.match(stated)
        answer = ("YES" if word[1] else "NO") if word else None
    elif question.task == "path":
        answer = stated.partition("\n")[0] if is_marked or lines_named(question, stated) else None
    elif _NIL.fullmatch(stated):
        answer = NIL
    else:
        answer = stated if is_marked or not is_prose(stated) else None
    if not answer:
        raise UnusableReplyError("held no answer")
    return answer


def _agree(question: Question, one: str, other: str) -> bool:
    if question.task == "path":
        return one == other or bool(lines_named(question, one) & lines_named(question, other))
    return one == other or (same_state if question.task == "state" else same_code)(one, other)
