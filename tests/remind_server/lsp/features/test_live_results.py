"""Values that follow the typing, and the evaluated answer that comes before a model's."""

import asyncio
import json

import pytest
import pytest_asyncio
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from tests.support import fig5
from tests.support.editor import until

pytestmark = pytest.mark.asyncio(loop_scope="module")

CODE = "RATE = 2\ndef helper(x):\n    return x * RATE\ndef f(x):\n    y = helper(x)\n    return y\n"


@pytest_asyncio.fixture(loop_scope="module")
async def ide(ide):
    ide.configure(liveResults=True, liveDelay=20, riskLens=False, predictLens=False)
    return ide


async def titles(ide, uri):
    return [title for _, title in await ide.titles(uri)]


@pytest.mark.parametrize(
    ("start", "text", "value"), [((5, 12), " + 1", 5), ((2, 19), " + 3", 7), ((0, 8), "0", 40)]
)
async def test_an_edit_of_what_a_call_uses_gives_its_new_value(ide, start, text, value):
    uri = ide.open(CODE)
    first = await ide.predict(uri, "f(2)")
    ide.progress.clear()
    ide.edit(uri, start, text)
    await ide.lens(uri, f"f(2) → {value} · evaluated")
    assert [hint.label for hint in await ide.hints(uri) if hint.label.startswith("y")]
    assert [(each["id"], each["change"], each.get("live")) for each in ide.changes] == [
        (first["id"], "cleared", True),
        (first["id"], "replaced", None),
    ]
    view = await ide.command("remind.showTrace", id=ide.changes[-1]["by"])
    assert (view["answer"], ide.messages, ide.progress) == (f"→ {value}", [], [])


async def test_during_the_pause_the_old_value_is_hidden(ide):
    ide.configure(liveDelay=10_000)
    uri = ide.open(CODE)
    await ide.predict(uri, "f(2)")
    ide.edit(uri, (5, 12), " + 1")
    assert (await titles(ide, uri), await ide.hints(uri)) == (["Evaluating f(2)…"], [])


async def test_a_half_typed_line_pauses_the_call_with_no_message(ide):
    rates = ide.open("def helper(x):\n    return x\n", "rates.py")
    uri = ide.open("from rates import helper\ndef f(x):\n    return helper(x)\n")
    await ide.predict(uri, "f(2)")
    ide.edit(rates, (1, 12), " * (")
    await ide.lens(uri, "Paused f(2): Line 1 of rates.py is unfinished.")
    ide.edit(rates, (1, 16), "3)")
    await ide.lens(uri, "f(2) → 6")
    ide.edit(uri, (1, 7), ", y")
    await ide.lens(uri, "Paused f(2): The call does not fit f(x, y)")
    ide.edit(uri, (1, 10), "=0")
    await ide.lens(uri, "f(2) → 6")
    assert ide.messages == []


async def test_an_edit_ends_an_evaluation_that_would_not_end(ide):
    uri = ide.open("def f(x):\n    while x > 5:\n        x += 1\n    return x\n")
    await ide.predict(uri, "f(2)")
    ide.edit(uri, (1, 14), "0", (1, 15))
    await asyncio.sleep(0.3)
    ide.edit(uri, (1, 12), "%3", (1, 15))
    await ide.lens(uri, "f(2) → 3 · evaluated")


async def test_a_module_that_is_imported_by_name_is_followed_too(ide):
    (ide.folder / "plugin.py").write_text("def go():\n    return 1\n")
    uri = ide.open(
        "import importlib\ndef f(name):\n    return importlib.import_module(name).go()\n"
    )
    first = await ide.predict(uri, "f('plu' + 'gin')")
    plugin = ide.open("def go():\n    return 1\n", "plugin.py")
    assert (await titles(ide, uri), ide.changes) == ([first["title"]], [])
    ide.edit(plugin, (1, 12), "7")
    assert first["title"] not in await titles(ide, uri)
    await ide.lens(uri, "f('plu' + 'gin') → 17")


async def test_a_change_on_disk_is_followed(ide):
    (path := ide.folder / "rates.py").write_text("RATE = 2\n")
    uri = ide.open("from rates import RATE\ndef f(x):\n    return x * RATE\n")
    await ide.predict(uri, "f(2)")
    path.write_text("RATE = 50\n")
    event = types.FileEvent(path.as_uri(), types.FileChangeType.Changed)
    ide.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([event]))
    await ide.lens(uri, "f(2) → 100")


async def test_the_setting_turns_it_off_and_on(ide):
    ide.configure(liveResults=False, liveDelay=0)
    uri = ide.open(CODE)
    await ide.predict(uri, "f(2)")
    ide.edit(uri, (5, 12), " + 1")
    await asyncio.sleep(0.5)
    assert await titles(ide, uri) == []
    ide.configure(liveResults=True)
    await ide.lens(uri, "f(2) → 5")


async def test_a_cleared_result_does_not_come_back(ide):
    uri = ide.open(CODE)
    await ide.predict(uri, "f(2)")
    ide.edit(uri, (5, 12), " + 1")
    await ide.command("remind.clear", uri=uri)
    ide.edit(uri, (5, 16), "0")
    assert await titles(ide, uri) == []


class Model:
    """Plays the paper's Fig. 5 behind `remind/chat`, once it is released."""

    def __init__(self, ide):
        self.requests, self.release, self.fails = 0, asyncio.Event(), False
        ide.chat = self._chat
        ide.configure(provider="vscode", model="scripted")

    async def _chat(self, request):
        self.requests += 1
        await self.release.wait()
        if self.fails:
            raise JsonRpcException("No quota.", -32000, {"unavailable": True})
        return {"text": json.dumps(fig5.respond(request))}

    async def start(self, ide, uri):
        task = asyncio.create_task(ide.predict(uri, fig5.CALL))
        await until(lambda: self.requests)
        return task


async def test_the_evaluated_answer_comes_first_and_a_comment_stops_nothing(ide):
    model, uri = Model(ide), ide.open(fig5.CODE)
    task = await model.start(ide, uri)
    assert await titles(ide, uri) == [f"{fig5.CALL} → 3 · evaluated", "Asking the model…"]
    for line, typed in [(2, "  # A\n"), (3, "    # B")]:
        for letter in typed:
            ide.edit(uri, (line, 999), letter)
            await ide.lenses(uri)
    model.release.set()
    assert (await task)["status"] == "confirmed"
    assert await titles(ide, uri) == [f"{fig5.CALL} → 3 · confirmed · 1 repaired"]


async def test_a_comment_stops_nothing_in_a_file_that_does_not_load_whole(ide):
    model, uri = Model(ide), ide.open(fig5.CODE + "import not_installed\n")
    task = await model.start(ide, uri)
    ide.edit(uri, (2, 999), "  # A note.")
    assert (await titles(ide, uri))[1] == "Asking the model…"
    model.release.set()
    assert (await task)["status"] == "conditional"


async def test_an_edit_stops_the_model_says_so_and_only_a_click_asks_again(ide):
    model, uri = Model(ide), ide.open(fig5.CODE)
    task = await model.start(ide, uri)
    ide.edit(uri, (2, 999), "; other = 1")
    assert await task is None
    await ide.lens(uri, f"{fig5.CALL} → 3 · evaluated")
    again = await ide.lens(uri, "An edit stopped the model: ask again")
    assert (model.requests, ide.messages) == (1, [])
    model.release.set()
    assert (await ide.execute(again.command))["status"] == "confirmed"
    asked = model.requests
    ide.edit(uri, (2, 999), "0")
    await ide.lens(uri, "Ask the model")
    assert model.requests == asked


async def test_a_failed_request_leaves_the_earlier_result_standing(ide):
    model, uri = Model(ide), ide.open(fig5.CODE)
    model.release.set()
    for fails, status in [(True, "evaluated"), (False, "confirmed"), (True, "confirmed")]:
        model.fails = fails
        reply = await ide.predict(uri, fig5.CALL)
        assert (reply["status"] == "failed") == fails
        assert f"→ 3 · {status}" in (await ide.command("remind.showTrace", id=reply["id"]))["title"]
    assert ["No quota" in message for message in ide.messages] == [True, True]


async def test_an_edit_inside_a_field_on_a_later_line_gives_its_new_value(ide):
    uri = ide.open('def f[T](x: T):\n    return f"{"#" * (  # "\nx\n)}"\n')
    assert (await ide.predict(uri, "f(2)"))["output"] == "'##'"
    ide.edit(uri, (2, 1), " + 1")
    await ide.lens(uri, "f(2) → '###' · evaluated")
