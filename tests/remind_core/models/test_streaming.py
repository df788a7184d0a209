"""Replies that come bit by bit, late, in part, or without end."""

import asyncio
import json
import threading
import time
from itertools import chain, count, repeat

import pytest

from exerscope_core.program import Program
from remind_core.models import connection, transcript
from remind_core.models.protocol import Reply
from remind_core.predict import predict
from tests.support.asking import STRUCTURED, ask, failure, opened
from tests.support.model_server import (
    DONE,
    HANG,
    ScriptedServer,
    Stream,
    chunk,
    completion,
    error,
    in_turn,
)

DOUBLE = Program.from_code("def double(n):\n    return 2 * n\n", "double(2)")
ENDING = [chunk(None, "stop"), DONE]
KEEP_ALIVE = ": keep-alive\n\n"


def slowly(events, seconds):
    for event in events:
        time.sleep(seconds)
        yield event


def in_pieces(text, size=100):
    return Stream([*(chunk(text[at : at + size]) for at in range(0, len(text), size)), *ENDING])


async def predicted(response, **options):
    with ScriptedServer(lambda body: response) as server:
        async with opened(server) as model:
            return await predict(DOUBLE, method="cot", model=model, **options)


@pytest.mark.parametrize("sign_of_life", [chunk(reasoning_content="Hm. "), KEEP_ALIVE])
async def test_a_reply_may_take_longer_than_the_timeout(sign_of_life):
    events = slowly([*[sign_of_life] * 24, chunk("4"), *ENDING], 0.05)
    with ScriptedServer(lambda body: Stream(events)) as server:
        assert (await ask(server, timeout=1)).text == "4"


async def test_silence_in_a_reply_is_a_failure_and_not_half_an_answer():
    problem, server = await failure(Stream([chunk("[ANSWER]3[/ANSWER]"), HANG]), timeout=0.5)
    assert "fell silent for 0.5 s" in str(problem)
    assert (problem.transient, len(server.requests)) == (True, 1)


async def test_keep_alives_do_not_hold_a_request_for_ever(monkeypatch):
    monkeypatch.setattr(connection, "_KEEP_ALIVE_TIMEOUTS", 0.01)
    problem, _ = await failure(Stream(slowly(repeat(KEEP_ALIVE), 0.01)), timeout=20)
    assert "sent only keep-alives" in str(problem)


def dropped():
    yield chunk("3")
    raise ConnectionAbortedError


@pytest.mark.parametrize(
    "events", [[chunk("3")], dropped(), [chunk("3"), {"error": {"message": "Lost"}}, DONE]]
)
async def test_a_stream_that_breaks_off_is_asked_again(events):
    with ScriptedServer(in_turn(Stream(events), "4")) as server:
        assert (await ask(server)).text == "4"


@pytest.mark.parametrize("ending", [[DONE], [chunk(None, "stop")], [*ENDING, HANG]])
async def test_either_mark_ends_a_stream(ending):
    with ScriptedServer(lambda body: Stream([chunk("\ud83d"), chunk("\ude00"), *ending])) as server:
        assert await ask(server) == Reply("😀")


async def test_a_server_may_ignore_stream():
    with ScriptedServer(lambda body: "4", streams=False) as server:
        assert await ask(server) == Reply("4", 100, 20)


@pytest.mark.parametrize(
    ("field", "refusal", "requests", "still_streams"),
    [
        ("stream_options", error(400, "Unrecognized request argument: stream_options"), 3, True),
        ("stream_options", error(422, "Bad request"), 6, False),
        (
            "stream",
            error(400, "Your organization must be verified to stream this model."),
            3,
            False,
        ),
    ],
)
async def test_a_server_may_reject_streaming(field, refusal, requests, still_streams):
    with ScriptedServer(lambda body: refusal if field in body else "{}") as server:
        reply = await ask(server, STRUCTURED, STRUCTURED)
    assert (reply.text, reply.fallbacks, len(server.requests)) == ("{}", (), requests)
    assert ("stream" in server.requests[-1]) == still_streams


async def test_a_slow_reply_shows_progress_before_it_ends():
    shown, seen = [], {"thinking": threading.Event(), "writing": threading.Event()}

    def events():
        for activity, event in (("thinking", chunk(reasoning="Hm.")), ("writing", chunk("So."))):
            while not seen[activity].wait(0.05):
                yield event
        yield from [chunk("[ANSWER]4[/ANSWER]"), *ENDING]

    def progress(text):
        shown.append(text)
        for activity in seen:
            if f"({activity}, " in text:
                seen[activity].set()

    assert (await predicted(Stream(events()), progress=progress)).output == "4"
    assert shown[-1].startswith("Reasoning (writing, ")
    assert shown[-1].endswith(" characters)")


@pytest.mark.parametrize(
    "event",
    [
        chunk('{"line": 2, "branch": null, "set": [{"name": "n", "value": "2"}]}, '),
        chunk("\n \t" * 9),
        chunk(reasoning_content="Wait, let me check that again. "),
        chunk("".join(f"Step {number} holds. " for number in range(200))),
    ],
)
async def test_a_reply_that_only_repeats_itself_is_stopped(event):
    with ScriptedServer(lambda body: Stream(chain([chunk("So. ")], repeat(event)))) as server:
        async with opened(server) as model:
            prediction = await predict(DOUBLE, method="cot", model=model)
            assert await asyncio.to_thread(server.hung_up.wait, 60)
    assert (prediction.status, prediction.usage.calls) == ("failed", 1)
    assert "repeated itself without end" in prediction.reason


async def test_a_reply_that_counts_for_ever_is_stopped_too(monkeypatch):
    monkeypatch.setattr(transcript, "MAX_CHARACTERS", 30_000)
    with ScriptedServer(lambda body: Stream(chunk(f"{n:50}") for n in count())) as server:
        reply = await ask(server)
    assert (reply.cut_off, reply.endless) == (True, True)


def loop_trace(iterations, value):
    steps = [
        {"line": line, "branch": line == 2 or None, "set": [{"name": "i", "value": value(i)}]}
        for i in range(iterations)
        for line in (2, 3)
    ]
    return json.dumps({"steps": steps, "output": "0"})


@pytest.mark.parametrize(
    "text",
    [
        loop_trace(1000, str),
        loop_trace(100, lambda i: "0"),
        loop_trace(200, lambda i: str([1] * i + [0] * (200 - i))),
        f"[ANSWER]{[0] * 5000}[/ANSWER]",
    ],
    ids=["a counter", "no change", "a table that fills", "a long answer"],
)
async def test_a_long_trace_of_a_loop_is_not_stopped(text):
    with ScriptedServer(lambda body: in_pieces(text)) as server:
        assert await ask(server) == Reply(text)


@pytest.mark.parametrize(
    ("response", "output", "cause"),
    [
        (completion("<think>Twice 2. [ANSWER]4[/ANSWER]"), "4", None),
        (completion(None, reasoning_content="Twice 2. [ANSWER]4[/ANSWER]"), "4", None),
        (completion("<think>Twice 2, so"), None, "ended inside its thinking"),
        (completion("<think>[ANSWER]3[/ANSWER]? No,", "length"), None, "was cut off"),
        (completion(None, "length", reasoning="[ANSWER]3[/ANSWER]? No,"), None, "limit ran out"),
    ],
)
async def test_thinking_that_is_never_closed_is_read_or_named(response, output, cause):
    prediction = await predicted(response)
    assert prediction.output == output
    assert cause is None or cause in prediction.reason


async def test_a_malformed_event_is_one_sentence():
    problem, _ = await failure(Stream(["data: {\n\n"]))
    assert "did not answer with a chat completion" in str(problem)
