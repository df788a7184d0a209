import asyncio
import json
from pathlib import Path

import psutil
import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from tests.support.editor import editor, until
from tests.support.model_server import ScriptedServer, error, is_greeting
from tests.support.study import argument_of, doubler, doubling_rows, write_rows

IN_EDITOR = {"provider": "vscode", "model": "copilot/m"}
STUDY = {"benchmark": "doubling.jsonl", "methods": ["cot"], "size": 3}


@pytest.fixture
def folder(tmp_path):
    write_rows(tmp_path / "doubling.jsonl", doubling_rows(5))
    return tmp_path


def study_processes(session):
    children = psutil.Process(session.process.pid).children()
    return [child for child in children if "study_process" in " ".join(child.cmdline())]


async def test_a_cancelled_study_with_the_editors_model_goes_on_to_its_report(folder):
    asked, never = [], asyncio.Event()

    async def answer(params):
        asked.append(json.dumps(params["messages"]))
        return {"text": doubler(params)}

    async def answer_once(params):
        if is_greeting(params):
            return {"text": "OK"}
        if asked:
            held.append(params)
            await never.wait()
        return await answer(params)

    held = []
    async with editor(folder, settings=IN_EDITOR) as session:
        choices = await session.command("remind.studyChoices")
        assert choices["benchmarks"][0]["name"] == "builtin"
        estimate = await session.command("remind.estimateStudy", **STUDY)
        assert (estimate["problems"], estimate["calls"]) == (3, 3)

        session.chat = answer_once
        running = asyncio.create_task(session.command("remind.runStudy", **STUDY))
        # With two slots, the third request is sent only after the first reply is stored.
        await until(lambda: len(held) == 2)
        (child,) = study_processes(session)
        token = await until(lambda: [p for p in session.progress if p.get("title") == "Study"])
        session.client.window_work_done_progress_cancel(
            types.WorkDoneProgressCancelParams(token[0]["token"])
        )
        assert await running is None
        assert not child.is_running()

        left = await session.command("remind.estimateStudy", **STUDY)
        assert (left["problems"], left["calls"]) == (3, 2)

        session.chat = answer
        result = await session.command("remind.runStudy", **STUDY)
        larger = await session.command("remind.estimateStudy", **STUDY | {"size": 5})
        assert larger["message"].startswith("5 problems and 2 predictions left, after 3 that")
        assert larger["calls"] == 2
        latest, *_ = (await session.command("remind.listStudies"))["studies"]
        assert (latest["report"], latest["detail"]) == (result["report"], "cot · 3 problems")
        assert latest["title"] == "copilot/m on doubling"

    assert len(asked) == len(set(asked)) == 3
    (cell,) = result["summary"]["cells"]
    assert (cell["reasoner"], cell["accuracy"]) == ("copilot/m", pytest.approx(2 / 3))
    assert "cot 67% of 3" in result["message"]
    assert "Table 1" in Path(result["report"]).read_text(encoding="utf-8")
    assert any(value.get("message") == "Predicting" for value in session.progress)


async def test_an_endpoint_gets_its_key_and_its_failure_is_told(folder):
    with ScriptedServer(lambda body: error(401)) as server:
        settings = {"model": "m", "baseUrl": server.url, "apiKey": "sk-own"}
        async with editor(folder, settings=settings) as session:
            result = await session.command("remind.runStudy", **STUDY)
    assert {headers["authorization"] for headers in server.headers} == {"Bearer sk-own"}
    assert "refused the API key" in result["message"]
    assert "refused the API key" in result["modelError"]
    assert not result["summary"]["complete"]


async def test_what_the_editors_model_throws_is_told_apart_and_can_be_asked_again(folder):
    thrown = {1: "Response too long.", 2: "Message exceeds token limit."}

    async def answer(params):
        if is_greeting(params):
            return {"text": "OK"}
        if words := thrown.pop(argument_of(params), None):
            raise JsonRpcException(words, -32803, {"transient": True})
        return {"text": doubler(params)}

    async with editor(folder, settings=IN_EDITOR) as session:
        session.chat = answer
        first = await session.command("remind.runStudy", **STUDY)
        second = await session.command("remind.runStudy", **STUDY, askAgain=True)
    (cell,) = first["summary"]["cells"]
    assert (cell["problems"], cell["cut_off"], first["canAskAgain"]) == (2, 1, True)
    assert "was cut off" in first["message"]
    (cell,) = second["summary"]["cells"]
    assert (cell["problems"], cell["cut_off"], second["canAskAgain"]) == (3, 0, False)


async def test_an_editors_model_that_is_unavailable_is_named_after_one_request(folder):
    asked = []

    async def refuse(params):
        asked.append(params)
        raise JsonRpcException("The quota is used up.", -32803, {"unavailable": True})

    async with editor(folder, settings=IN_EDITOR) as session:
        session.chat = refuse
        result = await session.command("remind.runStudy", **STUDY)
    assert result["message"].startswith("copilot/m does not work. The quota is used up.")
    assert (len(asked), result["modelError"]) == (1, "The quota is used up.")


async def test_refusals(folder):
    async with editor(folder, settings=IN_EDITOR) as session:
        with pytest.raises(JsonRpcException, match="does not exist"):
            await session.command("remind.runStudy", **STUDY | {"benchmark": "absent.jsonl"})
        session.configure(model=None)
        with pytest.raises(JsonRpcException, match="needs a model"):
            await session.command("remind.runStudy", **STUDY)
        session.configure(model="m", trusted=False)
        for name in ("remind.runStudy", "remind.estimateStudy"):
            with pytest.raises(JsonRpcException, match="trust"):
                await session.command(name, **STUDY)
