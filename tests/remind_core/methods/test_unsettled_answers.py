"""An answer that cannot be compared with the evaluated one is never taken to agree with it."""

import json
import random
from contextlib import aclosing

import pytest

from exerscope_core.program import Program
from remind_core.models.cache import CachedModel
from remind_core.models.openai_client import OpenAIModel
from remind_core.predict import predict
from tests.support import fig5
from tests.support.model_server import ScriptedServer, answering, code_of, reply_with
from tests.support.predicting import but, last_message, predicted

DOUBLE = Program.from_code("def double(x):\n    return x * 2\n", "double(2)")
STEPS = [{"line": 2}]
ECHO = """\
from dataclasses import dataclass
from decimal import Decimal
@dataclass
class Point:
    x: int
    y: int
def echo(value):
    return value
"""
SHAPES = [
    "{n}",
    "{n}.5",
    "'word{n}'",
    "[1, {n}]",
    "({n}, 'a')",
    "{{'k': {n}}}",
    "{{{n}}}",
    "b'{n}'",
    "Decimal('{n}.10')",
    "Point(x=1, y={n})",
]
SPELLINGS = [
    lambda text: text,
    lambda text: f"The answer is {text}",
    lambda text: f"`{text}`",
    lambda text: f"{text} * 1",
    lambda text: f"{text} (probably)",
    lambda text: f"<{text}>",
    lambda text: f"<object {text} at 0x7f00>",
    lambda text: f"result({text})",
    lambda text: f"echo(value) == {text}",
    lambda text: f"{text[:-1]}'q{text[-1]}",
    lambda text: f"{text[:-1]}, ...{text[-1]}",
    lambda text: text.replace("'", ""),
    lambda text: text.replace("x=", "").replace("y=", ""),
    lambda text: text + ")",
    json.dumps,
    lambda _: "true",
    lambda _: "null",
    lambda _: "...",
    lambda _: "[...]",
    lambda _: "value",
]


@pytest.mark.parametrize("seed", range(3))
async def test_no_spelling_of_a_wrong_answer_passes(seed):
    chance, reply = random.Random(seed), {}
    with ScriptedServer(lambda body: reply) as server:
        async with aclosing(OpenAIModel("m", base_url=server.url, retries=0)) as model:
            for spell in SPELLINGS:
                shape, (right, wrong) = chance.choice(SHAPES), chance.sample(range(10, 99), 2)
                steps = chance.choice([[], [{"skip": True}], [{"line": 8}]])
                reply.update(steps=steps, output=spell(shape.format(n=wrong)))
                program = Program.from_code(ECHO, f"echo({shape.format(n=right)})")
                prediction = await predict(program, model=model, rounds=0)
                assert prediction.status == "disputed", (program.call, reply)
                assert prediction.evaluated_output == shape.format(n=right)


@pytest.mark.parametrize("output", ["2 * 3", "The answer is 7", "true", "'bcksrut'q'"])
async def test_an_unreadable_answer_is_sent_back_and_then_disputed(output):
    prediction, server = await predicted(answering(output, steps=STEPS), None, DOUBLE)
    assert server.agents == ["executor", "refinement", "refinement"]
    assert f"`{output}` cannot be read" in last_message(server, "refinement")
    assert (prediction.status, prediction.evaluated_output) == ("disputed", "4")
    (finding,) = prediction.findings
    assert (finding.kind, finding.severity, finding.line) == ("unsettled-output", "warning", 2)


async def test_an_answer_that_is_spelt_out_after_feedback_is_confirmed():
    respond = but(answering("2 * 2", steps=STEPS), refinement={"steps": STEPS, "output": "4"})
    prediction, _ = await predicted(respond, None, DOUBLE)
    assert (prediction.status, prediction.first_answer.output) == ("confirmed", "2 * 2")
    assert [finding.kind for finding in prediction.repaired] == ["unsettled-output"]


@pytest.mark.parametrize(("output", "requests"), [("2 * 3", 6), ("4", 1)])
async def test_only_a_readable_answer_is_cached(output, requests):
    with ScriptedServer(answering(output, steps=STEPS)) as server:
        async with aclosing(OpenAIModel("m", base_url=server.url, retries=0)) as model:
            for _ in range(2):
                await predict(DOUBLE, model=CachedModel(model, "scripted"))
    assert len(server.requests) == requests


async def test_variants_whose_answers_cannot_be_compared_do_not_agree():
    def respond(body):
        is_variant = "# semantic" in (code_of(body) or "")
        return reply_with(body, "about six" if is_variant else "4", steps=STEPS)

    prediction, _ = await predicted(respond, "remind", DOUBLE, rounds=0)
    assert prediction.status == "disputed"
    assert [finding.kind for finding in prediction.findings] == ["variant-disagreement"]


@pytest.mark.parametrize("method", ["cot", "coc", "mutation", "rhda", "remind"])
async def test_an_answer_with_no_steps_to_check_is_unchecked(method):
    prediction, _ = await predicted(answering("7"), method, DOUBLE)
    assert (prediction.status, prediction.output) == ("unchecked", "7")


async def test_a_method_that_evaluates_nothing_counts_its_steps_apart():
    respond = answering("3", steps=fig5.RIGHT_TRACE["steps"])
    prediction, _ = await predicted(respond, "remind-no-mutator")
    assert (prediction.status, prediction.checked_steps) == ("consistent", 0)
    assert prediction.graph_steps == len(fig5.RIGHT_TRACE["steps"])
