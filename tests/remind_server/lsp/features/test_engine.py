"""Which engine and interpreter the server uses, and who may choose them."""

import subprocess
import sys

import pytest
from lsprotocol import types

from exerscope_core.runs.confinement import self_test
from tests.support.editor import CAPABILITIES, editor, until

pytestmark = pytest.mark.asyncio(loop_scope="module")
needs_confinement = pytest.mark.skipif(self_test() is not None, reason="no kernel boundary here")

CODE = "def f():\n    return 1\n"
ASKING = CAPABILITIES | {"workspace": CAPABILITIES["workspace"] | {"configuration": True}}
NO_ACTIVE_ENVIRONMENT = {"VIRTUAL_ENV": "", "CONDA_PREFIX": ""}


def make_environment(folder):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    return str(folder / "bin" / "python")


async def written(ide, name, text):
    (ide.folder / name).write_text(text, encoding="utf-8")
    event = types.FileEvent(ide.uri(name), types.FileChangeType.Changed)
    ide.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([event]))


@needs_confinement
async def test_the_editors_interpreter_is_named_and_another_clears_the_result(ide):
    uri = ide.open(CODE)
    for name in ("first", "second"):
        python = make_environment(ide.folder / name)
        ide.configure(selectedPythons={ide.folder.as_uri(): python, "": sys.executable})
        assert await ide.titles(uri, "f()") == []
        described = await ide.command("remind.describeEngine", uri=uri)
        assert (described["engine"], described["interpreter"]["path"]) == ("native", python)
        assert described["interpreter"]["source"] == "the editor's choice"
        await ide.predict(uri, "f()")
        assert await ide.titles(uri, "f()") == [(0, "f() → 1 · evaluated")]


@needs_confinement
@pytest.mark.parametrize("change", [{"engine": "wasm"}, {"trusted": False}])
async def test_another_engine_clears_the_result(ide, change):
    uri = ide.open(CODE)
    await ide.predict(uri, "f()")
    ide.configure(rounds=1)
    assert await ide.titles(uri, "f()")
    ide.configure(**change)
    assert await ide.titles(uri, "f()") == []
    described = await ide.command("remind.describeEngine", uri=uri)
    assert (described["engine"], described["interpreter"]) == ("wasm", None)


async def test_another_set_up_clears_the_result(ide):
    uri = ide.open(CODE)
    await ide.predict(uri, "f()")
    await written(ide, "pyproject.toml", "[tool.other]\nkey = 1\n")
    assert await ide.titles(uri, "f()")
    await written(ide, "pyproject.toml", "[tool.remind]\nenv = { DEBUG = '1' }\n")
    assert await ide.titles(uri, "f()") == []


async def test_an_untrusted_workspaces_interpreter_is_not_used(ide):
    python = ide.folder / ".venv" / "bin" / "python"
    python.parent.mkdir(parents=True)
    python.write_text(f"#!/bin/sh\ntouch '{ide.folder}/started'\n")
    python.chmod(0o755)
    ide.configure(trusted=False, engine="native", interpreter=str(python))
    prediction = await ide.predict(ide.open(CODE), "f()")
    assert prediction["output"] == "1"
    assert prediction["engine"] not in ("native", "guarded")
    assert not (ide.folder / "started").exists()


async def test_later_settings_cannot_choose_the_guarded_engine(ide):
    ide.configure(engine="guarded")
    assert (await ide.command("remind.describeEngine"))["engine"] != "guarded"
    assert "only from its initialization options" in ide.messages[-1]


async def test_initialization_options_can(tmp_path):
    python = make_environment(tmp_path / ".venv")
    async with editor(tmp_path, settings={"engine": "guarded"}, env=NO_ACTIVE_ENVIRONMENT) as ide:
        ide.configure(engine="guarded")
        described = await ide.command("remind.describeEngine")
        assert (described["engine"], described["interpreter"]["path"]) == ("guarded", python)
        assert ide.messages == []


async def test_settings_that_are_asked_for_cannot_grant_trust(tmp_path):
    asked = {"trusted": True, "rounds": "many"}
    async with editor(
        tmp_path, settings={"trusted": False}, asked=asked, capabilities=ASKING
    ) as ide:
        await until(lambda: ide.messages)  # The warning about `rounds` shows that they were read.
        assert "not trusted" in (await ide.command("remind.describeEngine"))["reason"]
