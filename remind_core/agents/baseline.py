"""What the baselines share: a question in prose, and an answer that nothing checks."""

from functools import partial

from exerscope_core.program import Program
from exerscope_core.replies import last_answer
from remind_core.agents import prompts
from remind_core.agents.conversation import Inquiry, UnusableReplyError
from remind_core.agents.masking import mask_of
from remind_core.models.protocol import Request
from remind_core.prediction import Answer, Prediction


def question(prompt_name: str, program: Program) -> Request:
    instructions = prompts.prompt(prompt_name, answer_format=answer_format(program))
    return prompts.request(instructions, prompts.task(program, numbered=False))


def answer_format(program: Program) -> str:
    return prompts.prompt("answer_script" if program.call is None else "answer_call")


async def ask_once(inquiry: Inquiry, prompt_name: str, program: Program) -> Prediction:
    inquiry.announce("Reasoning")
    request = await inquiry.compute(question, prompt_name, program)
    return unchecked(inquiry, await inquiry.ask(request, partial(read_reply, program=program)))


def read_reply(reply: str, program: Program) -> Answer:
    if (stated := last_answer(reply, script=program.call is None)) is None:
        raise UnusableReplyError("held no answer")
    mask = mask_of(program)
    return Answer(
        output=stated.output and mask.restore_in_code(stated.output),
        raises=stated.raises,
        stdout=stated.stdout and mask.restore(stated.stdout),
    )


def unchecked(inquiry: Inquiry, answer: Answer) -> Prediction:
    inquiry.note(f"The method {inquiry.method} gives no trace, so nothing was checked.")
    return inquiry.conclude("unchecked", answer)
