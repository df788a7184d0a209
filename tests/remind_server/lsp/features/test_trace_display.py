"""Hovers, inlay hints and the trace view."""

import json

import pytest
from pygls.uris import to_fs_path

from remind_server.lsp import markdown
from tests.support import fig5
from tests.support.editor import at

pytestmark = pytest.mark.asyncio(loop_scope="module")

LOOPS = """\
def f(rows):
    total = 0
    for row in rows:
        for cell in row:
            total += cell
    return double(total)
def double(n):
    total = n * 2
    return total
"""


async def fig5_result(ide, respond, method="remind-checked"):
    async def chat(request):
        reply = respond(request)
        return {"text": reply if isinstance(reply, str) else json.dumps(reply)}

    ide.chat = chat
    ide.configure(provider="vscode", model="scripted", method=method, uiCommands=True)
    uri = ide.open(fig5.CODE)
    return uri, await ide.predict(uri, fig5.CALL)


async def test_a_divergences_hover_has_the_claim_the_truth_the_iteration_and_the_feedback(ide):
    uri, _ = await fig5_result(ide, fig5.respond)
    hover = await ide.hover(uri, fig5.CONDITION_LINE - 1, 16)
    for part in ("wrong-branch", "repaired", "Claimed: `True`", "holds: `False`", "Iteration: 3"):
        assert part in hover
    assert "Feedback: " in hover


async def test_a_message_names_a_line_by_its_present_number(ide):
    uri, _ = await fig5_result(ide, fig5.respond, "remind")
    assert "on line 5" in await ide.hover(uri, fig5.CONDITION_LINE - 1, 16)
    ide.edit(uri, (0, 0), "\n" * 10)
    hover = await ide.hover(uri, fig5.CONDITION_LINE + 9, 16)
    assert "on line 15" in hover
    assert "on line 5" not in hover


async def test_a_variables_hover_has_its_own_functions_values_by_iteration(ide):
    uri = ide.open(LOOPS)
    await ide.predict(uri, "f([[1, 2], [3]])")
    assert (await ide.hover(uri, 5, 19)).splitlines()[2:] == [
        "- line 2: `0`",
        "- line 5, iteration 1: `1`",
        "- line 5, iteration 2: `3`",
        "- line 5, iteration 1: `6`",
    ]
    assert (await ide.hover(uri, 8, 12)).splitlines()[2:] == ["- line 8: `12`"]
    assert await ide.hover(uri, 5, 5) is None


async def test_an_attribute_has_a_hover(ide):
    uri = ide.open("class A:\n    def f(self):\n        self.count = 4\n")
    await ide.predict(uri, "A().f()")
    assert "`self.count`" in await ide.hover(uri, 2, 15)


async def test_the_whole_answer_is_one_hover_away(ide):
    uri = ide.open("def f():\n    return list(range(100))\n")
    result = await ide.predict(uri, "f()")
    assert "…" in result["title"]
    assert "98, 99]" in await ide.hover(uri, 0, 4)


async def test_a_long_loop_is_folded_everywhere(ide):
    ide.configure(uiCommands=True)
    uri = ide.open(LOOPS)
    result = await ide.predict(uri, "f([range(1, 1501)])")
    labels = {hint.position.line: hint.label for hint in await ide.hints(uri)}
    assert labels[4] == "total = 1, 3, …, 1125750"
    assert "… 1,481 more" in await ide.hover(uri, 1, 4)
    view = await ide.command("remind.showTrace", id=result["id"])
    assert len(view["steps"]) == 2000
    assert view["omittedSteps"] == 3007 - 2000
    assert view["prediction"]["trace"] == result["trace"]
    assert result["trace"]["steps"][2000:] == [{"skip": True}]
    ide.configure(uiCommands=False)
    assert len((await ide.predict(uri, "f([range(1, 1501)])"))["trace"]["steps"]) == 3007
    ide.configure(inlayHints=False)
    assert await ide.hints(uri) == []


async def test_a_value_stays_text_in_a_hover(ide):
    uri = ide.open("def f():\n    s = '` [run](command:x) <img>'\n")
    await ide.predict(uri, "f()")
    assert (await ide.hover(uri, 1, 4)).endswith("`` '` [run](command:x) <img>' ``")


async def test_a_models_words_stay_text():
    assert markdown.text("![x](http://a.b) <b>\n# `a*b` *") == (
        r"!\[x\](http\://a.b) \<b\> \# `a*b` \*"
    )


@pytest.mark.parametrize("words", ["a_b > **c** \\ [d]", "`a\\_b ** 2` and `c`", "- 1 ` 2"])
async def test_words_come_back_as_they_were_in_plain_text(words):
    assert markdown.plain(f"**{markdown.text(words)}**") == words


async def test_the_view_lays_the_trace_over_the_graph(ide):
    uri, result = await fig5_result(ide, fig5.never_learns, "remind")
    ide.edit(uri, (0, 0), "\n")
    view = await ide.command("remind.showTrace", id=result["id"])
    nodes = {node["id"]: node for node in view["nodes"]}
    assert [nodes[view["path"][end]]["kind"] for end in (0, -1)] == ["entry", "exit"]
    taken = {(edge["source"], edge["target"]) for edge in view["edges"] if edge["taken"]}
    assert taken == set(zip(view["path"], view["path"][1:], strict=False))
    step = view["steps"][view["divergences"][0]["step"]]
    assert (step["text"], step["iteration"], step["divergence"]) == ("if num > 10:", 3, "open")
    assert step["line"] == step["location"]["range"]["start"]["line"] + 1 == fig5.CONDITION_LINE + 1
    assert (nodes[step["node"]]["divergence"], nodes[step["node"]]["visits"]) == ("open", 6)
    variants = [(each["kind"], each["answer"], each["agrees"]) for each in view["variants"]]
    assert variants == [("semantic", "→ 3", False), ("structural", "→ 3", False)]
    assert ide.shown == []


async def test_an_editor_with_no_panel_gets_the_trace_as_a_document(ide):
    uri = ide.open(LOOPS)
    await ide.predict(uri, "f([[5]])")
    view = await ide.command("remind.showTrace", uri=uri, position=at(3))
    assert {step["node"] for step in view["steps"] if step["line"] > 7} == {None}
    with open(to_fs_path(ide.shown[0].uri), encoding="utf-8") as file:
        text = file.read()
    assert text.startswith("f([[5]]) → 10 · evaluated\n")
    assert "total = 5" in text
