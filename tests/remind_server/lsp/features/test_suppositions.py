"""Whatever evaluation supposed, or could not know, stands beside the answer in the editor."""

import subprocess
import sys

import pytest
from lsprotocol import types

from exerscope_core.runs.confinement import self_test
from tests.support.editor import until

pytestmark = pytest.mark.asyncio(loop_scope="module")

CODE = """\
import os, random, time
def clean(path):
    count = 1
    os.remove(path)
    return count
def stamp(n):
    now = time.time()
    noise = random.random()
    return now + noise * n
def check(n):
    raise ValueError(f"negative: {n}")
"""
PROVISO = "if os.remove(path) succeeds"


async def marks(ide, uri, code):
    found = await ide.diagnostics(uri)
    return [(each.range.start.line, each.message) for each in found if each.code == code]


async def test_a_condition_is_wherever_the_answer_is(ide):
    uri = ide.open(CODE)
    result = await ide.predict(uri, "clean('a')")
    assert await ide.titles(uri, "clean") == [(1, f"clean('a') → 1 {PROVISO} · conditional")]
    assert PROVISO in (await ide.hover(uri, 1, 5)).partition("\n")[0]
    assert PROVISO in await ide.hover(uri, 2, 5)
    assert PROVISO in (await ide.hints(uri))[0].tooltip
    assert await marks(ide, uri, "condition") == [(3, f"The answer holds {PROVISO}.")]
    view = await ide.command("remind.showTrace", id=result["id"])
    assert [(c["line"], f"if {c['text']}") for c in view["conditions"]] == [(4, PROVISO)]


async def test_an_exception_has_its_message_and_its_present_line(ide):
    uri = ide.open(CODE)
    await ide.predict(uri, "check(-1)")
    ide.edit(uri, (0, 0), "\n")
    ending = "check(-1) raises ValueError: negative: -1"
    assert await ide.titles(uri, "check") == [(10, f"{ending} · evaluated · line 12")]
    assert await marks(ide, uri, "raises") == [(11, ending)]


async def test_each_unknown_is_marked_and_can_be_given_a_value(ide):
    ide.configure(uiCommands=True)
    uri = ide.open(CODE)
    result = await ide.predict(uri, "stamp(2)")
    assert result["title"].startswith("stamp(2) would return ")
    assert result["title"].endswith(" · undecided · 2 unknown values")
    assert [line for line, _ in await marks(ide, uri, "undecided")] == [6, 7]
    assert "Fix the value of random.random()…" in await ide.actions(uri, 7)


@pytest.mark.parametrize("trusted", [True, False])
async def test_the_guarded_engine_is_offered_in_a_trusted_workspace(ide, trusted):
    environment = ide.folder / ".venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    (next(environment.glob("lib/*/site-packages")) / "rates.py").write_text("EURO = 2\n")
    ide.configure(engine="wasm", trusted=trusted, interpreter=str(environment))
    result = await ide.predict(ide.open("import rates\ndef f(): return rates.EURO + 1\n"), "f()")
    assert (result["status"], result["offersGuarded"]) == ("undecided", trusted)
    assert result["needs"]["expression"] == "rates.EURO"
    assert result["missing_packages"] == ["rates"]
    assert ("in Choose engine" in ide.messages[0], "--" in ide.messages[0]) == (trusted, False)


@pytest.mark.skipif(self_test() is not None, reason="no kernel boundary here")
async def test_a_result_goes_when_a_file_that_was_read_changes(ide):
    (ide.folder / "rate.txt").write_text("2")
    uri = ide.open("RATE = open('rate.txt').read()\ndef f(): return RATE\n")
    assert (await ide.predict(uri, "f()"))["output"] == "'2'"
    await until(lambda: "**/rate.txt" in str(ide.registrations))
    event = types.FileEvent(ide.uri("rate.txt"), types.FileChangeType.Changed)
    ide.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([event]))
    assert await ide.titles(uri, "f()") == []
