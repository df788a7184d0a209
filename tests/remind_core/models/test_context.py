"""A prompt that does not fit: the code is fitted to the context, and a silent cut is noticed."""

import re

import pytest

from exerscope_core.context import load_program
from remind_core.models.cache import CachedModel
from remind_core.models.protocol import ContextOverflowError, Message, Reply, Request
from remind_core.models.settings import open_model
from remind_core.predict import predict
from tests.support.asking import ask, failure, opened
from tests.support.editor import editor
from tests.support.model_server import ScriptedServer, answering, completion, error

CONTEXT = 4096
CHAIN = "".join(
    f"def step{n}(total):\n"
    + "".join(f"    total = total + {n} * {k} - {k} * {n}\n" for k in range(10))
    + (f"    return step{n + 1}(total)\n\n\n" if n < 39 else "    return total\n")
    for n in range(40)
)
"""About 6,000 tokens, all of which `step0(1)` reaches."""


def tokens(messages):
    """A stand-in for a tokenizer: a word, a number or a run of signs is one token."""
    return sum(len(re.findall(r"\w+|[^\w\s]+", message["content"])) for message in messages)


def limited(complaint):
    right = answering("1")
    return lambda body: right(body) if tokens(body["messages"]) <= CONTEXT else complaint


def like_ollama(kept_of_last=CONTEXT):
    """It drops the oldest messages but the system's, and then cuts what is left."""

    def respond(body):
        messages = list(body["messages"])
        while tokens(messages) > CONTEXT and len(messages) > 2:
            del messages[1]
        counted = tokens(messages) if tokens(messages) <= CONTEXT else kept_of_last
        return completion("[ANSWER]1[/ANSWER]", prompt_tokens=counted)

    return respond


async def predicted(server, code=CHAIN):
    program = load_program(None, "step0(1)", text=code, for_model=True)
    async with open_model("m", server.url) as model:
        return await predict(program, method="cot", model=model)


@pytest.mark.parametrize(
    "models",
    [
        [{"id": "other", "max_model_len": 10**6}, {"id": "m", "max_model_len": CONTEXT}],
        [{"id": "m", "context_length": CONTEXT}],
        [{"id": "model.gguf", "meta": {"n_ctx": CONTEXT, "n_ctx_train": 10**6}}],
    ],
)
async def test_the_code_fits_a_listed_context_from_the_start(models):
    with ScriptedServer(limited(error(413)), models=models) as server:
        prediction = await predicted(server)
    (body,) = server.requests
    assert CONTEXT / 2 < tokens(body["messages"]) < CONTEXT
    assert prediction.output == "1"
    assert any(note.startswith("Left out") for note in prediction.notes)


@pytest.mark.parametrize(
    "models",
    [None, [], [1], [{"id": "m", "context_length": "long"}], [{"id": "m", "n_ctx": 10**6}]],
)
async def test_nothing_is_left_out_for_a_large_or_an_unknown_context(models):
    with ScriptedServer(answering("1"), models=models) as server:
        await predicted(server)
    assert "def step39(total):" in server.requests[0]["messages"][-1]["content"]


OVERFLOWS = [
    error(400, "This model's maximum context length is 4096 tokens. However, you sent 6123."),
    error(400, "the request exceeds the available context size", n_ctx=4096, n_prompt_tokens=6123),
    error(400, "Requested tokens (6123) exceed context window of 4096"),
    error(400, "prompt is too long: 6123 tokens > 4096 maximum"),
    error(400, "The input token count (6123) exceeds the maximum number of tokens allowed (4096)."),
]


@pytest.mark.parametrize("response", OVERFLOWS)
async def test_an_overflow_gives_the_context(response):
    problem, _ = await failure(response)
    assert problem.limit == CONTEXT


@pytest.mark.parametrize("respond", [limited(OVERFLOWS[0]), limited(error(413)), like_ollama()])
async def test_after_an_overflow_less_code_is_sent(respond):
    with ScriptedServer(respond) as server:
        assert (await predicted(server)).output == "1"
    assert [tokens(body["messages"]) <= CONTEXT for body in server.requests] == [False, True]


async def test_code_that_cannot_be_made_to_fit_fails_with_the_cause():
    code = "def step0(total):\n" + "    total = total + 1 - 1\n" * 700 + "    return total\n"
    with ScriptedServer(like_ollama()) as server:
        prediction = await predicted(server, code)
    assert (prediction.status, len(server.requests)) == ("failed", 1)
    assert "cut the request to 4,096 tokens" in prediction.reason


async def test_the_editors_model_sets_the_budget(tmp_path):
    sizes = []

    async def chat(request):
        sizes.append(tokens(request["messages"]))
        return {"text": "[ANSWER]1[/ANSWER]"}

    settings = {"provider": "vscode", "model": "vendor/model", "method": "cot"}
    async with editor(tmp_path, settings=settings) as session:
        session.chat, session.max_input_tokens = chat, CONTEXT
        assert (await session.predict(session.open(CHAIN), "step0(1)"))["output"] == "1"
    assert [CONTEXT / 2 < size < CONTEXT for size in sizes] == [True]


def conversation(*texts):
    roles = ["system", "user", "assistant", "user"]
    return Request(tuple(map(Message, roles, texts)))


INSTRUCTIONS = "Trace the code, and reply with each step that it takes. " * 30


@pytest.mark.parametrize("kept", [CONTEXT, CONTEXT // 2 + 2])
async def test_a_cut_message_is_noticed(kept):
    with ScriptedServer(like_ollama(kept)) as server, pytest.raises(ContextOverflowError):
        await ask(server, conversation(INSTRUCTIONS, CHAIN * 2))


@pytest.mark.parametrize(("code", "trace"), [(11_000, 2_000), (4_000, 7_500)])
async def test_a_dropped_message_is_noticed(code, trace):
    first = conversation(INSTRUCTIONS, CHAIN[:code])
    refinement = conversation(INSTRUCTIONS, CHAIN[:code], "a line " * (trace // 6), "It is wrong.")
    with ScriptedServer(like_ollama()) as server:
        async with opened(server) as model:
            await model.complete(first)
            with pytest.raises(ContextOverflowError, match="without saying so"):
                await model.complete(refinement)


@pytest.mark.parametrize(
    "count",
    [tokens, lambda messages: len(str(messages)) // 4, lambda _: 0, lambda _: 100],
    ids=["words and signs", "characters", "no count", "no real count"],
)
async def test_a_whole_prompt_is_not_taken_for_a_cut_one(count):
    texts = [CHAIN, " " * 20_000, "-" * 20_000, "1, " * 7000, "形" * 9000, INSTRUCTIONS * 9]
    with ScriptedServer(lambda b: completion("4", prompt_tokens=count(b["messages"]))) as server:
        for text in texts:
            requests = (
                conversation(INSTRUCTIONS, text),
                conversation(INSTRUCTIONS, text, "3", "No."),
            )
            assert (await ask(server, *requests)).text == "4"


async def test_the_reply_to_a_cut_prompt_in_an_older_cache_is_not_used(tmp_path, monkeypatch):
    request = conversation(INSTRUCTIONS, CHAIN * 2)
    with ScriptedServer(lambda body: completion("4", prompt_tokens=13_000)) as server:
        async with opened(server) as model:
            cached = CachedModel(model, model.identity, tmp_path / "replies.sqlite")
            with monkeypatch.context() as first_release:
                first_release.setattr("remind_core.models.cache.was_truncated", lambda *_: False)
                cached._keep(request, Reply("3", CONTEXT))
            replies = [await cached.complete(request) for _ in range(2)]
    assert [(reply.text, reply.cached) for reply in replies] == [("4", False), ("4", True)]
