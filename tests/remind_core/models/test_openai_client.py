"""The client against scripted servers, over real HTTP."""

import asyncio
import socket
from contextlib import aclosing

import pytest

from exerscope_core.errors import InputError
from remind_core.models.openai_client import OpenAIModel
from remind_core.models.protocol import (
    ContextOverflowError,
    Message,
    ModelError,
    RefusalError,
    Reply,
    Request,
    UnavailableError,
)
from tests.support.asking import KEY, PROSE, STRUCTURED, ask, failure, opened
from tests.support.model_server import (
    HANG,
    RETRY_AT_ONCE,
    Response,
    ScriptedServer,
    completion,
    error,
    in_turn,
)


def formats(server):
    return [body.get("response_format", {}).get("type") for body in server.requests]


async def test_a_reply_has_its_tokens_and_needs_no_key(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_ADMIN_KEY", KEY)
    with ScriptedServer(lambda body: "4") as server:
        assert await ask(server) == Reply("4", 100, 20)
    assert set(server.requests[0]) == {"model", "messages", "stream", "stream_options"}
    assert KEY not in str(server.headers)


@pytest.mark.parametrize("status", [429, 500, 503])
async def test_a_passing_failure_is_retried(status):
    with ScriptedServer(in_turn(error(status), error(status), "4")) as server:
        assert (await ask(server)).text == "4"


@pytest.mark.parametrize("status", [429, 500])
async def test_retries_end(status):
    problem, server = await failure(error(status), retries=2)
    assert problem.transient
    assert f"HTTP {status}" in str(problem)
    assert len(server.requests) == 3


async def test_a_wait_longer_than_the_timeout_is_not_sat_out():
    for wait in ("3600", "Fri, 01 Jan 2999 00:00:00 GMT"):
        problem, server = await failure(Response({}, 429, {"Retry-After": wait}))
        assert (problem.transient, len(server.requests)) == (True, 1)


def ended_by(reason, **choice):
    response = completion("[ANSWER]3[/ANSWER] But wait,", reason)
    response.body["choices"][0].update(choice)
    return response


FAILURES_WITH_STATUS_200 = [
    (ended_by("error", error={"code": 502, "message": "Provider down"}), "502: Provider down"),
    (ended_by("error", error={"code": "server_error", "message": "Lost"}), "Lost [server_error]"),
    (ended_by("error"), "finish_reason: error"),
    (ended_by("abort"), "finish_reason: abort"),
    (ended_by("insufficient_system_resource"), "insufficient_system_resource"),
    (ended_by("never_heard_of"), "never_heard_of"),
    (Response({"error": {"code": 502, "message": "Bad gateway"}}, 200, RETRY_AT_ONCE), "502: Bad"),
    (Response({"error": "Out of memory"}, 200, RETRY_AT_ONCE), "Out of memory"),
]


@pytest.mark.parametrize("streams", [True, False])
@pytest.mark.parametrize(("response", "cause"), FAILURES_WITH_STATUS_200)
async def test_a_failure_with_status_200_is_retried_and_is_never_a_reply(response, cause, streams):
    with ScriptedServer(in_turn(response, "4", response, response), streams=streams) as server:
        async with opened(server, retries=1) as model:
            assert (await model.complete(PROSE)).text == "4"
            with pytest.raises(ModelError) as caught:
                await model.complete(PROSE)
    assert caught.value.transient
    assert cause in str(caught.value)


@pytest.mark.parametrize("reason", ["stop", "STOP", "eos", "eos_token", "", None])
async def test_each_spelling_of_an_ordinary_ending_is_a_reply(reason):
    with ScriptedServer(lambda body: completion("4", reason)) as server:
        assert await ask(server) == Reply("4", 100, 20)


GEMINI_BAD_KEY = {"code": 400, "message": "API key not valid. Please pass a valid API key."}


@pytest.mark.parametrize("streams", [True, False])
@pytest.mark.parametrize(
    ("response", "kind", "words"),
    [
        (
            completion(None, refusal="I can't help."),
            RefusalError,
            "refused to answer (I can't help)",
        ),
        (completion("[ANSWER]3", "content_filter"), RefusalError, "refused to answer (content_f"),
        (error(400, "Invalid prompt", code="invalid_prompt"), RefusalError, "refused to answer"),
        (error(403, "Your input was flagged"), RefusalError, "refused to answer"),
        (error(429, "No more", code="insufficient_quota"), UnavailableError, "is used up"),
        (error(429, "No more", type="insufficient_quota"), UnavailableError, "is used up"),
        (error(402, "Insufficient Balance"), UnavailableError, "402: Insufficient Balance"),
        (Response({"error": {"message": "No credits", "code": 402}}), UnavailableError, "402: No"),
        (Response([{"error": GEMINI_BAD_KEY}], 400), UnavailableError, "the API key (HTTP 400)."),
        (Response([{"error": {"message": "No such"}}], 404), UnavailableError, "404: No such)."),
        (error(400, "Model Not Exist"), UnavailableError, "does not know the model m"),
        (error(404, "The model `m` has been deprecated"), UnavailableError, "has been deprecated"),
    ],
)
async def test_what_will_not_pass_is_named_at_once(response, kind, words, streams):
    problem, server = await failure(response, STRUCTURED, streams=streams, key=KEY)
    assert (type(problem), problem.transient, len(server.requests)) == (kind, False, 1)
    assert words in str(problem)


@pytest.mark.parametrize("refusal", [error(400, "Flagged", code="invalid_prompt"), error(400)])
@pytest.mark.parametrize("before", [0, 1])
async def test_one_refusal_that_is_not_about_the_schema_leaves_it_on(refusal, before):
    with ScriptedServer(in_turn(*["{}"] * before, refusal, "{}", "{}", "{}")) as server:
        async with opened(server) as model:
            for _ in range(2):
                await asyncio.gather(model.complete(STRUCTURED), return_exceptions=True)
            assert (await model.complete(STRUCTURED)).fallbacks == ()
    assert set(formats(server)) == {"json_schema"}
    assert all("stream_options" in body for body in server.requests)


async def test_a_query_in_the_address_stays_a_query():
    with ScriptedServer(lambda body: "4") as server:
        models = [OpenAIModel("m", base_url=f"{server.url}/?api-version={n}") for n in (1, 2)]
        async with aclosing(models[0]) as model:
            await model.complete(PROSE)
    assert server.paths == ["/v1/chat/completions?api-version=1"]
    assert models[0].identity != models[1].identity


async def test_a_hang_ends_at_the_timeout():
    problem, _ = await failure(HANG, timeout=0.2)
    assert problem.transient
    assert "did not answer within 0.2 s" in str(problem)


async def test_a_request_can_be_cancelled():
    with ScriptedServer(in_turn(HANG, "4")) as server:
        async with aclosing(OpenAIModel("m", base_url=server.url)) as model:
            task = asyncio.create_task(model.complete(PROSE))
            await asyncio.to_thread(server.wait_for, 1)
            task.cancel()
            with pytest.raises(asyncio.CancelledError):
                await task
            assert (await model.complete(PROSE)).text == "4"


async def test_a_dead_endpoint_is_named_without_its_password():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}/v1"
        model = OpenAIModel("m", base_url=f"http://me:{KEY}@{address}?key={KEY}", retries=0)
        async with aclosing(model):
            with pytest.raises(ModelError, match=f"^Cannot reach http://{address}: check"):
                await model.complete(PROSE)
    assert KEY not in model.identity


@pytest.mark.parametrize("status", [400, 422])
async def test_a_refused_schema_falls_back_to_json_mode_for_good(status):
    def respond(body):
        refused = body["response_format"]["type"] == "json_schema"
        return error(status, "This response_format type is unavailable") if refused else "{}"

    with ScriptedServer(respond) as server:
        await ask(server, STRUCTURED, STRUCTURED)
    assert formats(server) == ["json_schema", "json_object", "json_object"]
    assert "JSON" in server.requests[-1]["messages"][-1]["content"]


async def test_the_last_resort_is_text():
    with ScriptedServer(lambda body: error(400) if "response_format" in body else "{}") as server:
        await ask(server, STRUCTURED, STRUCTURED)
    assert formats(server) == ["json_schema", "json_schema", "json_object", None, None]


async def test_a_fallback_that_did_not_help_is_forgotten():
    with ScriptedServer(lambda body: error(400)) as server:
        async with aclosing(OpenAIModel("m", base_url=server.url)) as model:
            with pytest.raises(ModelError, match="refused the request"):
                await model.complete(STRUCTURED)
            server.respond = lambda body: "{}"
            await model.complete(STRUCTURED)
    assert (formats(server)[-1], server.requests[-1]["stream"]) == ("json_schema", True)


async def test_a_reasoning_model_gets_what_it_accepts():
    def respond(body):
        if "max_tokens" in body:
            return error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.")
        if "temperature" in body:
            return error(400, "Unsupported value: 'temperature' does not support 0.")
        if body["messages"][0]["role"] == "system":
            return error(400, "'messages[0].role' does not support 'system' with this model.")
        return "{}"

    parameters = {"temperature": 0, "max_tokens": 50, "reasoning_effort": "low"}
    with ScriptedServer(respond) as server:
        model = OpenAIModel("m", base_url=server.url, parameters=parameters)
        async with aclosing(model):
            await model.complete(STRUCTURED)
            reply = await model.complete(STRUCTURED)
    assert len(server.requests) == 5
    assert formats(server)[-1] == "json_schema"
    last = server.requests[-1]
    assert (last["max_completion_tokens"], last["reasoning_effort"]) == (50, "low")
    assert last["messages"] == [{"role": "user", "content": "Be brief.\n\nWhat is 2 + 2?"}]
    assert reply.fallbacks == ("without temperature", "without a system message")


async def test_a_server_that_knows_only_max_tokens_gets_that():
    def respond(body):
        return "4" if "max_tokens" in body else error(400, "Unknown field max_completion_tokens")

    with ScriptedServer(respond) as server:
        await ask(server, parameters={"max_completion_tokens": 50})
    assert server.requests[-1]["max_tokens"] == 50


async def test_blank_content_is_asked_for_again_more_loosely():
    with ScriptedServer(in_turn(" \n", "{}")) as server:
        reply = await ask(server, STRUCTURED)
    assert reply == Reply("{}", 200, 40, fallbacks=("in JSON mode, without the strict schema",))
    assert formats(server) == ["json_schema", "json_object"]


@pytest.mark.parametrize("content", ["", None, '{"steps": ['])
async def test_a_cut_off_reply_is_marked_and_not_retried(content):
    with ScriptedServer(lambda body: completion(content, "length")) as server:
        assert (await ask(server, STRUCTURED)).cut_off
    assert len(server.requests) == 1


async def test_an_overflowing_prompt_is_not_retried():
    response = error(400, "request (5000 tokens) exceeds the available context size")
    problem, server = await failure(response, STRUCTURED)
    assert isinstance(problem, ContextOverflowError)
    assert len(server.requests) == 1


@pytest.mark.parametrize("field", ["reasoning_content", "reasoning"])
@pytest.mark.parametrize(
    ("content", "thinking", "text"),
    [("4", "3?", "4"), (None, "3?", "<think>3?")],
)
async def test_thinking_counts_only_if_nothing_follows_it(field, content, thinking, text):
    with ScriptedServer(lambda body: completion(content, **{field: thinking})) as server:
        assert (await ask(server)).text == text


async def test_content_in_parts_with_no_usage_is_read():
    parts = [{"type": "thinking", "thinking": "3?"}, {"type": "text", "text": "4"}]
    response = Response({"choices": [{"message": {"content": parts}}], "usage": None})
    with ScriptedServer(lambda body: response) as server:
        assert await ask(server) == Reply("4")


@pytest.mark.parametrize(
    "body", ["<html>Sign in</html>", {}, [], {"choices": []}, {"choices": [1]}]
)
async def test_what_is_no_completion_is_one_sentence(body):
    problem, _ = await failure(Response(body))
    assert "did not answer with a chat completion" in str(problem)


async def test_half_a_surrogate_pair_passes_both_ways():
    with ScriptedServer(lambda body: "\ud83d") as server:
        assert (await ask(server, Request((Message("user", "\ud800"),)))).text == "\\ud83d"


@pytest.mark.parametrize(
    "url", ["localhost:8080", "ftp://localhost", "http://", "http://a:x", "http://["]
)
def test_a_bad_endpoint_is_bad_input(url):
    with pytest.raises(InputError, match="http or https URL"):
        OpenAIModel("m", base_url=url)
