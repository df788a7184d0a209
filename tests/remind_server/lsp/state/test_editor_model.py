"""A model behind `remind/chat`, which streams, and fails in the words of Copilot."""

import asyncio

import pytest
from pygls.exceptions import JsonRpcException

from tests.support.editor import until

pytestmark = pytest.mark.asyncio(loop_scope="module")

DOUBLE = "def double(n):\n    return 2 * n\n"


@pytest.fixture
def predict(ide):
    ide.configure(provider="vscode", model="vendor/model", uiCommands=True, cache=False)
    return lambda method="cot": ide.predict(ide.open(DOUBLE), "double(2)", method=method)


def relay(ide, request, text, thinking=False):
    part = {"token": request["token"], "text": text, "thinking": thinking}
    ide.client.protocol.notify("remind/chatProgress", part)


def thrown(message):
    return JsonRpcException(f"Model did not answer: {message}", -32803, {"transient": True})


async def test_a_slow_reply_shows_progress(ide, predict):
    async def chat(request):
        while not any("(thinking, " in value.get("message", "") for value in ide.progress):
            relay(ide, request, "Hm. ", thinking=True)
            await asyncio.sleep(0.05)
        return {"text": "[ANSWER]4[/ANSWER]"}

    ide.chat = chat
    assert (await predict())["output"] == "4"


async def test_a_reply_that_repeats_itself_is_cancelled(ide, predict):
    cancelled = []

    async def chat(request):
        try:
            while True:
                relay(ide, request, "And then, again. " * 100)
                await asyncio.sleep(0.001)
        finally:
            cancelled.append(request)

    ide.chat = chat
    assert "repeated itself without end" in (await predict())["reason"]
    await until(lambda: cancelled)


async def test_a_response_that_is_too_long_is_a_cut_off_reply(ide, predict):
    asked = []

    async def chat(request):
        asked.append(request["messages"][-1]["content"])
        relay(ide, request, '{"steps": [')
        raise thrown("Response too long.")

    ide.chat = chat
    assert "was cut off" in (await predict("remind-checked"))["reason"]
    assert ["was cut off" in text for text in asked] == [False, True]
