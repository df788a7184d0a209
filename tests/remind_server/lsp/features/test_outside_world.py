"""Assumptions, the user's own values, and what would be sent."""

import subprocess

import pytest
from pygls.exceptions import JsonRpcException

from tests.support.editor import at
from tests.support.model_server import ScriptedServer, answering

pytestmark = pytest.mark.asyncio(loop_scope="module")

CODE = """\
from bank import fetch_rate
def price(amount):
    rate = fetch_rate("EUR")
    return amount * rate
def secret():
    return 0
"""


async def test_a_models_assumption_is_listed_on_its_line_and_can_be_fixed(ide):
    steps = [{"line": 3, "set": {"rate": "2"}}, {"line": 4}]
    with ScriptedServer(answering("20", steps=steps)) as model:
        ide.configure(model="m", baseUrl=model.url)
        uri = ide.open(CODE)
        result = await ide.predict(uri, "price(10)")
    assert result["title"].startswith("price(10) → 20 if importing bank ")
    risk = f"{result['risk']['level']} risk"
    assert result["title"].endswith(f" · consistent · 1 of 2 steps checked · 1 assumption · {risk}")
    panel = await ide.command("remind.showTrace", id=result["id"])
    assert panel["explanation"][1].startswith("Risk that this answer is wrong: ")
    [listed] = [each for each in await ide.diagnostics(uri) if each.code == "assumption"]
    assert listed.range.start.line == 2
    assert listed.message.startswith("The model assumed fetch_rate(")
    ide.configure(model=None)
    [fix] = (await ide.actions(uri, 2, only=["quickfix"])).values()
    fixed = await ide.execute(fix)
    assert (fixed["status"], fixed["output"]) == ("conditional", "20")
    assert fixed["risk"] is None
    assert [each["source"] for each in fixed["assumptions"]] == ["user"]


async def test_a_fixed_value_answers_with_no_model_until_it_is_cleared(ide):
    ide.configure(uiCommands=True)
    uri = ide.open(CODE)
    first = await ide.predict(uri, "price(10)")
    assert (first["status"], first["needs"]["line"]) == ("undecided", 3)
    [stopped] = [each for each in await ide.diagnostics(uri) if each.code == "undecided"]
    assert stopped.range.start.line == 2
    [fix] = (await ide.actions(uri, 2, only=["quickfix"])).values()
    assert fix.command == "remind.ui.assume"
    with pytest.raises(JsonRpcException, match="does not parse"):
        await ide.command("remind.assume", **{**fix.arguments[0], "value": "1.5 euros"})
    fixed = await ide.command("remind.assume", **{**fix.arguments[0], "value": "1.5"})
    assert fixed["output"] == "15.0"
    assert (await ide.predict(uri, "price(2)"))["output"] == "3.0"
    await ide.command("remind.clear", uri=uri, position=at(1))
    again = await ide.predict(uri, "price(2)")
    assert (again["status"], again["needs"]) == ("undecided", first["needs"])


async def test_a_value_goes_to_the_expression_that_evaluation_waits_for(ide):
    here = {"uri": ide.open(CODE), "position": at(1)}
    await ide.predict(here["uri"], "price(10)")
    assert (await ide.command("remind.assume", **here, value="3"))["output"] == "30"
    with pytest.raises(JsonRpcException, match="waits for no value"):
        await ide.command("remind.assume", **here, value="4")


async def test_a_call_with_an_effect_is_listed_and_not_made(ide):
    target = ide.folder / "kept.txt"
    target.write_text("kept")
    uri = ide.open(f"import os\ndef f():\n    os.remove({str(target)!r})\n    return 1\n")
    await ide.predict(uri, "f()")
    [listed] = [each for each in await ide.diagnostics(uri) if each.code == "effect"]
    assert listed.range.start.line == 2
    assert target.exists()


async def test_the_preview_is_what_is_then_sent(ide):
    ide.open("def fetch_rate(currency):\n    return 77  # Not saved yet.\n", "bank.py")
    uri = ide.open(CODE)
    with ScriptedServer(answering("770")) as model:
        ide.configure(model="m", baseUrl=model.url, method="cot")
        preview = await ide.command("remind.previewContext", uri=uri, call="price(10)")
        assert model.requests == []
        await ide.predict(uri, "price(10)")
    assert all(message["content"] in preview["text"] for message in model.requests[0]["messages"])
    assert "return 77" in preview["text"]
    assert "secret" not in preview["text"]
    assert preview["files"] == ["main.py", "bank.py"]
    assert preview["destination"] == f"m at {model.url.removesuffix('/v1')}"
    assert len(ide.shown) == 1


async def test_an_open_file_that_git_ignores_is_not_sent(ide):
    subprocess.run(["git", "init", "-q", ide.folder], check=True)
    (ide.folder / ".gitignore").write_text("bank.py\n")
    ide.open("def fetch_rate(currency):\n    return 'private'\n", "bank.py")
    preview = await ide.command("remind.previewContext", uri=ide.open(CODE), position=at(1))
    assert "private" not in preview["text"]
    assert "git ignores it" in preview["notes"][0]
    assert preview["destination"].startswith("nowhere")


async def test_a_value_is_checked_as_it_is_typed(ide):
    uri = ide.open("from datetime import datetime\ndef f():\n    return datetime.now().year\n")
    asked = {"id": (await ide.predict(uri, "f()"))["id"], "expression": "datetime.now()"}
    about = await ide.command("remind.validateValue", **asked)
    assert about == {"error": None, "example": "datetime(2030, 1, 2, 9, 30)"}
    for value, cause in [("'2030'", "must be of type"), ("date(", "parse"), ("soon", "quotes")]:
        assert cause in (await ide.command("remind.validateValue", **asked, value=value))["error"]
        with pytest.raises(JsonRpcException, match=cause):
            await ide.command("remind.assume", **asked, value=value)
    assert (await ide.command("remind.assume", **asked, value=about["example"]))["output"] == "2030"
