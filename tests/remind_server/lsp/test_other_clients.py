"""Clients that can do less than VS Code, or that hand over their settings in another way."""

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from tests.support import fig5
from tests.support.editor import CAPABILITIES, editor, until
from tests.support.model_server import ScriptedServer

CODE = f"{fig5.CODE}\nassert {fig5.CALL} == 3\n"
ASKS = {**CAPABILITIES, "workspace": {**CAPABILITIES["workspace"], "configuration": True}}


async def test_a_client_with_no_capabilities_and_a_model_from_the_environment(tmp_path):
    with ScriptedServer(fig5.never_learns) as model:
        env = {"REMIND_MODEL": "scripted", "OPENAI_BASE_URL": model.url}
        async with editor(tmp_path, capabilities={}, env=env) as ide:
            uri = ide.open(CODE)
            result = await ide.predict(uri, fig5.CALL)
            assert (result["status"], result["evaluated_output"]) == ("disputed", "3")
            assert (await ide.diagnostics(uri))[0].code == "wrong-branch"
            assert ide.messages == []

            hover = await ide.hover(uri, fig5.CONDITION_LINE - 1, 16)
            assert hover.startswith("ReMind: wrong-branch (open)")
            assert "\\" not in hover

            # It may never draw a lens again, so what it asks for by a click is said in a message.
            ide.choose = lambda calls: calls[0]
            await ide.execute((await ide.lenses(uri))[0].command)
            assert ide.messages == [result["title"]]

            start = types.Position(2, 0)
            params = types.CodeActionParams(
                text_document=types.TextDocumentIdentifier(uri),
                range=types.Range(start, start),
                context=types.CodeActionContext([]),
            )
            commands = await ide.client.text_document_code_action_async(params)
            assert {type(command) for command in commands} == {types.Command}
            await ide.execute((await ide.actions(uri, 2))["Show trace"])
            assert "← diverges here" in ide.messages[-1]
    assert (ide.progress, ide.refreshes, ide.registrations, ide.sections) == ([], 0, [], [])


async def test_a_client_that_does_not_send_its_settings_is_asked(tmp_path):
    async with editor(tmp_path, capabilities=ASKS, asked={"riskLens": False}) as ide:
        uri = ide.open(CODE)
        await until(lambda: ide.refreshes == 1)
        assert [title for _, title in await ide.titles(uri)] == ["Predict output"]
        ide.configuration = {"predictLens": False}
        ide.client.workspace_did_change_configuration(types.DidChangeConfigurationParams(None))
        await until(lambda: ide.refreshes == 2)
        assert await ide.titles(uri) == []
    assert ide.sections == ["remind", "remind"]


async def test_the_extension_is_never_asked_since_a_workspace_could_answer(tmp_path):
    async with editor(tmp_path, capabilities=ASKS, settings={"uiCommands": True}) as ide:
        ide.client.workspace_did_change_configuration(types.DidChangeConfigurationParams(None))
        assert len(await ide.lenses(ide.open(CODE))) == 2
    assert ide.sections == []


async def test_a_request_that_cannot_be_read_is_answered(tmp_path):
    async with editor(tmp_path) as ide:
        named, at = types.TextDocumentIdentifier("file:///a.py"), types.Position(0, 0)
        object.__setattr__(at, "line", -1)
        with pytest.raises(JsonRpcException) as refusal:
            await ide.client.text_document_hover_async(types.HoverParams(named, at))
        assert refusal.value.code == types.ErrorCodes.InvalidParams
        assert len(await ide.lenses(ide.open(CODE))) == 2


async def test_a_trace_as_text_names_the_file_of_a_call_that_was_not_made(tmp_path):
    (tmp_path / "files.py").write_text("import os\n\ndef drop(path):\n    os.remove(path)\n")
    async with editor(tmp_path, capabilities={}) as ide:
        uri = ide.open("from files import drop\n\ndef f():\n    drop('a')\n    return 1\n")
        result = await ide.predict(uri, "f()")
        await ide.command("remind.showTrace", id=result["id"])
        assert "files.py:4: os.remove('a')" in ide.messages[-1]
