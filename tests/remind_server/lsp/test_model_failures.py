"""A model's failure is an error that the user sees, and the log has the reply without the key."""

import pytest

from tests.support import fig5
from tests.support.command import COMMAND
from tests.support.editor import at, editor
from tests.support.model_server import Response, ScriptedServer, agent_of, error

KEY = "key-that-servers-echo"
REFUSAL = error(401, f"No account has {KEY}")


def refusing_refinement(body):
    return REFUSAL if agent_of(body) == "refinement" else fig5.respond(body)


@pytest.mark.asyncio(loop_scope="module")
async def test_a_key_that_is_refused_during_refinement_is_an_error_beside_the_answer(ide):
    with ScriptedServer(refusing_refinement) as model:
        ide.configure(model="m", baseUrl=model.url, apiKey=KEY)
        result = await ide.predict(ide.open(fig5.CODE), fig5.CALL)
    assert (result["status"], result["evaluated_output"]) == ("disputed", "3")
    assert "refused the API key" in result["model_error"]
    assert ide.messages == [result["model_error"]]


@pytest.mark.asyncio(loop_scope="module")
async def test_a_refused_key_is_not_hidden_by_doctests_that_evaluation_settles(ide):
    uri = ide.open("def f():\n    '''\n    >>> f()\n    1\n    '''\n    return 1\n")
    with ScriptedServer(lambda _: REFUSAL) as model:
        ide.configure(model="m", baseUrl=model.url, apiKey=KEY)
        result = await ide.command("remind.predictDoctests", uri=uri, position=at(0))
    assert "refused the API key" in result["modelError"]
    assert ide.messages == [result["modelError"]]


async def test_the_log_has_each_failure_and_its_reply(tmp_path):
    replies = [REFUSAL, f"I would rather not, {KEY}.", Response(f"<html>Log in, {KEY}</html>")]
    with ScriptedServer(None) as model:
        settings = {"model": "m", "baseUrl": model.url, "apiKey": KEY, "cache": False}
        log = tmp_path / "log"
        async with editor(tmp_path, settings=settings, command=logging_to(log)) as session:
            # A key that the prompt holds is left in the reply, and must still stay out of the log.
            uri = session.open(f"def f():\n    return len({KEY!r})\n")
            for reply in replies:
                model.respond = lambda _, reply=reply: reply
                await session.predict(uri, "f()", method="cot")
    text = log.read_text()
    assert KEY not in text
    for words in ("HTTP 401", "No account has [key]", "rather not, [key].", "Log in, [key]"):
        assert words in text


def logging_to(path):
    return ["sh", "-c", 'exec "$@" 2>"$0"', str(path), *COMMAND]
