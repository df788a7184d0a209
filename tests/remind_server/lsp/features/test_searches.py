"""Suggested inputs, an input that reaches a line, and a comparison with the last commit."""

import asyncio
import os
from pathlib import Path

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.uris import to_fs_path

from tests.remind_server.lsp.state.test_notebooks import Notebook
from tests.support.editor import at, editor, until
from tests.support.repositories import commit, write

pytestmark = pytest.mark.asyncio(loop_scope="module")

FEE = """\
def fee(amount: int) -> int:
    if amount < 0:
        raise ValueError("negative")
    if amount >= 100:
        return 0
    return 5
"""
SLIP = FEE.replace(">=", ">")
CART = "from fee import fee\n\n\ndef total(amount: int):\n    return amount + fee(amount)\n"
NEVER = "def f(n: int, texts: list[str]):\n    if n * n < 0:\n        return 1\n    return n % 97\n"
REACH = "Find an input that reaches this line"


async def differences(ide, uri):
    found = await ide.diagnostics(uri)
    return [(one.range.start.line, one.message) for one in found if one.code == "differs"]


async def cancel_after(ide, word):
    def reports():
        return [one for one in ide.progress if word in (one.get("message") or "")]

    token = (await until(reports))[0]["token"]
    params = types.WorkDoneProgressCancelParams(token)
    ide.client.protocol.notify(types.WINDOW_WORK_DONE_PROGRESS_CANCEL, params)


@pytest.mark.parametrize("name", ["fee.py", "untitled:Untitled-1"])
async def test_the_first_answer_needs_no_typing(ide, name):
    uri = ide.open(FEE, name)
    ide.choose = lambda titles: next(title for title in titles if title.endswith(("→ 0", "inputs")))
    assert (await ide.command("remind.predict", uri=uri, position=at(0)))["output"] == "0"
    message, titles = ide.questions[-1]
    assert "every line and branch of fee" in message
    assert any("raises ValueError: negative" in title for title in titles)


async def test_a_client_with_a_picker_gets_the_calls_with_their_answers(ide):
    ide.configure(uiCommands=True)
    found = await ide.command("remind.suggestInputs", uri=ide.open(FEE), position=at(2))
    assert {one["answer"] for one in found["calls"]} == {
        "→ 0",
        "→ 5",
        "raises ValueError: negative",
    }
    assert not ide.questions


async def test_the_input_that_reaches_a_line_is_kept_and_can_be_saved(ide):
    write(ide.folder, {"fee.py": FEE})
    uri = ide.open(FEE.replace(">= 100", "== 4321"), "fee.py")
    assert REACH not in await ide.actions(uri, 0)
    await ide.execute((await ide.actions(uri, 4))[REACH])
    assert ide.messages == ["fee(4321) reaches line 5."]
    await ide.lens(uri, "fee(4321) → 0")
    offer = await ide.command("remind.offerCalls", uri=uri, position=at(0))
    assert (offer["calls"][0]["call"], offer["calls"][0]["origin"]) == ("fee(4321)", "earlier")
    assert "fee(4321)" in (await ide.execute((await ide.actions(uri, 4))["Save as test"]))["code"]


async def test_a_line_of_a_method_is_reached_with_objects_from_another_buffer(ide):
    ide.open("import enum\nclass Kind(enum.Enum):\n    A = 1\n    B = 2\n", "kinds.py")
    code = """\
import kinds
class Box:
    def __init__(self):
        self.items = []
    def add(self, n: int):
        self.items.append(n)
    def take(self, kind: kinds.Kind):
        if self.items and kind is kinds.Kind.B:
            return self.items.pop()
"""
    uri = ide.open(code)
    found = await ide.command("remind.reachLine", uri=uri, position=at(8))
    view = await ide.command("remind.showTrace", id=found["id"])
    assert view["function"] == "Box.take" and 9 in [step["line"] for step in view["steps"]]


async def test_a_line_of_a_cell_is_reached_with_the_cells_above_it(ide):
    cell = Notebook(ide, ["LIMIT = 77", FEE.replace(">= 100", "== LIMIT")]).cells[1]
    found = await ide.command("remind.reachLine", uri=cell, position=at(4))
    assert found["message"] == "fee(77) reaches line 5."


async def test_a_line_that_no_call_reaches_is_said_to_be_so(ide):
    found = await ide.command("remind.reachLine", uri=ide.open(NEVER), position=at(2), seconds=0.3)
    assert found["id"] is None and ide.messages == [found["message"]]
    assert found["message"].endswith("calls reaches line 3.")


async def test_a_cancelled_search_keeps_what_it_found(ide):
    ide.configure(uiCommands=True)
    asked = ide.command("remind.suggestInputs", uri=ide.open(NEVER), position=at(0), seconds=600)
    search = asyncio.create_task(asked)
    await until(lambda: len(ide.progress) > 3)
    await cancel_after(ide, "f, ")
    found = await search
    assert found["cancelled"] and found["calls"] and found["uncovered_lines"] == [3]


async def test_a_difference_stays_on_the_changed_line_until_its_code_changes(ide):
    commit(ide.folder, {"fee.py": FEE, "cart.py": CART})
    uri = ide.open(SLIP, "fee.py")
    await ide.command("remind.compareWithCommit", uri=uri)
    assert ide.messages == ["2 functions touched since HEAD: 2 differ."]
    assert await differences(ide, uri) == [
        (3, "fee(100) → 5 now, and → 0 at the last commit"),
        (3, "total(100) → 105 now, and → 100 at the last commit"),
    ]
    await ide.execute((await ide.lens(uri, "fee(100) → 5 now")).command)
    traces = Path(to_fs_path(ide.shown[-1].uri)).read_text(encoding="utf-8")
    assert "part here.\nif amount >= 100:  # true" in traces
    assert "part here.\nif amount > 100:  # false" in traces

    ide.edit(uri, (0, 0), "# Fees\n")
    assert [line for line, _ in await differences(ide, uri)] == [4, 4]
    cart = ide.open(CART, "cart.py")
    ide.edit(cart, (4, 11), "1 + ")
    assert len(await differences(ide, uri)) == 1
    ide.edit(uri, (4, 15), "=")
    assert await differences(ide, uri) == []
    assert (ide.folder / "fee.py").read_text() == FEE


async def test_the_call_of_a_difference_is_kept_or_saved_with_either_answer(ide):
    commit(ide.folder, {"fee.py": FEE, "cart.py": CART})
    uri = ide.open(SLIP, "fee.py")
    await ide.execute((await ide.actions(uri, 0))["Compare fee with last commit"])
    actions = await ide.actions(uri, 3, only=["quickfix"])
    assert len(actions) == 4
    await ide.execute(actions["Keep fee(100)"])
    await ide.lens(uri, "fee(100) → 5 · evaluated")
    for words, expected in (("the last commit's", "== 0"), ("the present", "== 5")):
        saved = await ide.execute(actions[f"Save fee(100) as test, with {words} answer"])
        assert expected in saved["code"]
    await ide.command("remind.clear")
    with pytest.raises(JsonRpcException, match="compare again"):
        await ide.execute(actions["Keep fee(100)"])


async def test_a_cancelled_comparison_keeps_its_findings_also_in_a_closed_file(ide):
    commit(ide.folder, {"fee.py": FEE, "never.py": NEVER})
    write(ide.folder, {"fee.py": SLIP, "never.py": NEVER.replace("return 1", "return 2")})
    search = asyncio.create_task(ide.command("remind.compareWithCommit", seconds=600))
    await cancel_after(ide, "f, ")
    found = await search
    assert [one["verdict"] for one in found["functions"]] == ["differs", "undecided"]
    assert len(ide.published[ide.uri("fee.py")]) == 1
    write(ide.folder, {"fee.py": FEE})
    change = types.FileEvent(ide.uri("fee.py"), types.FileChangeType.Changed)
    ide.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([change]))
    await until(lambda: not ide.published[ide.uri("fee.py")])


async def test_a_comparison_that_finds_nothing_says_why(ide):
    uri = ide.open(NEVER)
    with pytest.raises(JsonRpcException, match="no git repository"):
        await ide.command("remind.compareWithCommit", uri=uri)
    commit(ide.folder, {"main.py": NEVER})
    await ide.command("remind.compareWithCommit", uri=uri, position=at(0))
    ide.edit(uri, (2, 15), "2")
    await ide.command("remind.compareWithCommit", uri=uri, seconds=0.3)
    assert ide.messages[0] == "No edit touches f since the last commit."
    assert "no difference found in" in ide.messages[1]
    assert ide.messages[1].endswith("not reached: main.py:3")


async def test_an_untrusted_workspace_starts_neither_its_python_nor_git(tmp_path):
    commit(tmp_path, {"fee.py": FEE, ".venv/pyvenv.cfg": "version = 3.12.0\n"})
    for name in (".venv/bin/python", "bin/git"):
        write(tmp_path, {name: f"#!/bin/sh\n: > '{tmp_path}/started'\n"})
        (tmp_path / name).chmod(0o755)
    env = {"PATH": f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}"}
    async with editor(tmp_path, settings={"trusted": False}, env=env) as ide:
        uri = ide.open(SLIP, "fee.py")
        actions = await ide.actions(uri, 4)
        assert "Compare fee with last commit" not in actions
        assert (await ide.execute(actions[REACH]))["calls"][0]["engine"] == "wasm"
        with pytest.raises(JsonRpcException, match="trusted workspace"):
            await ide.command("remind.compareWithCommit", uri=uri)
    assert not (tmp_path / "started").exists()
