"""The wire to a real llama-server. Its tiny model cannot reason, so no answer is asserted."""

import json
from contextlib import aclosing

import pytest

from remind_core.agents.prompts import record
from remind_core.methods import METHODS
from remind_core.models.openai_client import OpenAIModel
from remind_core.models.protocol import ContextOverflowError, Message, Request
from tests.support import fig5
from tests.support.command import remind
from tests.support.llama import llama_server, needs_llama

pytestmark = needs_llama


@pytest.fixture(scope="module")
def url():
    with llama_server(max_tokens=64) as address:
        yield address


@pytest.fixture
async def model(url):
    async with aclosing(OpenAIModel("smol", base_url=url, parameters={"temperature": 0})) as opened:
        yield opened


async def test_a_schema_is_enforced(model):
    schema = record(even={"type": "boolean"})
    reply = await model.complete(Request((Message("user", "Is 4 even? Reply in JSON."),), schema))
    assert isinstance(json.loads(reply.text)["even"], bool)
    assert reply.prompt_tokens > 0 < reply.completion_tokens


async def test_the_executors_schema_is_accepted(model):
    (request,) = METHODS["remind-checked"].first_requests(fig5.PROGRAM)
    reply = await model.complete(request)
    assert "".join(reply.text.split()).startswith('{"reasoning":')


async def test_an_overflow_is_named(model):
    with pytest.raises(ContextOverflowError):
        await model.complete(Request((Message("user", "one two three " * 3000),)))


@pytest.mark.parametrize("method", ["remind-checked", "remind", "cot"])
def test_nonsense_ends_in_a_status(url, method):
    options = ["--method", method, "--model", "smol", "--base-url", url, "--rounds", 1, "--json"]
    result = remind("predict", fig5.PATH, fig5.CALL, *options)
    prediction = json.loads(result.stdout)
    assert result.returncode == (3 if prediction["status"] == "failed" else 0)
    assert prediction["status"] != "confirmed" or prediction["output"] == "3"
    assert prediction["usage"]["completion_tokens"] > 0
    assert "Traceback" not in result.stderr
