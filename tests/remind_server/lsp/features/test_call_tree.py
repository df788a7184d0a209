"""The call tree, and the values that the editor shows of it."""

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from tests.support.editor import CAPABILITIES, editor
from tests.support.model_server import ScriptedServer, answering
from tests.support.recursion import WAYS

pytestmark = pytest.mark.asyncio(loop_scope="module")

SUM = "def f(n):\n    total = 0\n    for i in range(n):\n        total += i\n    return total\n"


def brief(rows):
    """The level, the text and the outcome of each row."""
    return [(r["level"], r["text"], r.get("ending") or r.get("values") or "") for r in rows]


async def labels(ide, uri):
    return {hint.position.line + 1: hint.label for hint in await ide.hints(uri)}


async def test_a_callee_is_one_row_that_opens_and_its_value_comes_after_it(ide):
    result = await ide.predict(ide.open(WAYS), "ways(2)")
    tree = (await ide.command("remind.showTrace", id=result["id"]))["tree"]
    assert brief(tree)[3:6] == [
        (0, "rest = ways(step)", ""),
        (0, "ways(n=0)", "→ 1"),
        (0, "rest = ways(step)", {"rest": "1"}),
    ]
    assert [row["iteration"] for row in tree if row["text"] == "total += rest"] == [1, 2]
    rows = (await ide.command("remind.callTree", id=result["id"], open=[2]))["rows"]
    calls = [(r["level"], r["text"], r["depth"], r["open"]) for r in rows if r["kind"] == "call"]
    assert calls == [
        (0, "ways(n=0)", 2, False),
        (0, "ways(n=1)", 2, True),
        (1, "ways(n=0)", 3, False),
    ]


async def test_a_chosen_call_or_iteration_shows_its_own_values(ide):
    uri = ide.open(WAYS)
    named = {"id": (await ide.predict(uri, "ways(2)"))["id"]}
    assert (await labels(ide, uri))[7] == "total = 1, 1, 2"
    assert "argument in `ways(n=1)`, depth 2: `1`" in await ide.hover(uri, 0, 9)

    await ide.command("remind.showValues", **named, call=2)
    shown = await labels(ide, uri)
    assert (shown[1], shown[7]) == ("ways(n=1), depth 2 → 1", "total = 1")
    assert (await ide.hover(uri, 1, 7)).splitlines()[2:] == ["- argument: `1`"]

    tree = (await ide.command("remind.showTrace", **named))["tree"]
    second = next(row for row in tree if row.get("iteration") == 2)
    chosen = await ide.command("remind.showValues", **named, step=second["step"])
    assert chosen == {"label": "ways(n=2), iteration 2"}
    shown = await labels(ide, uri)
    assert (shown[4], shown[5], shown[7]) == ("total = 0", "step = 1", "total = 2")
    assert (await ide.hover(uri, 6, 9)).splitlines()[2:] == [
        "- line 7, iteration 1: `1`",
        "- line 7, iteration 2: `2`",
    ]
    await ide.command("remind.showValues", **named)
    assert (await labels(ide, uri))[7] == "total = 1, 1, 2"
    with pytest.raises(JsonRpcException, match="no call 99"):
        await ide.command("remind.showValues", **named, call=99)


async def test_an_object_and_a_long_list_are_shown_as_arguments(ide):
    code = "class A:\n    def __init__(self):\n        self.n = 1\n"
    uri = ide.open(code + "    def f(self, xs):\n        return self\n")
    result = await ide.predict(uri, "A().f(list(range(5000)))")
    assert "argument: `A(n=1)`" in await ide.hover(uri, 3, 11)
    assert "argument: `[0, 1, 2" in await ide.hover(uri, 3, 17)
    tree = (await ide.command("remind.showTrace", id=result["id"]))["tree"]
    assert [row["text"] for row in tree] == ["return self", "Other calls:", "A.__init__(self=A())"]


async def test_lines_that_did_not_run_are_dimmed_and_the_one_that_raised_is_marked(tmp_path):
    tags = {"publishDiagnostics": {"tagSupport": {"valueSet": [1]}}}
    capabilities = CAPABILITIES | {"textDocument": CAPABILITIES["textDocument"] | tags}
    async with editor(tmp_path, capabilities=capabilities) as ide:
        uri = ide.open(WAYS)

        async def dimmed():
            found = await ide.diagnostics(uri)
            faded = [each for each in found if types.DiagnosticTag.Unnecessary in (each.tags or ())]
            return [each.range.start.line + 1 for each in faded]

        result = await ide.predict(uri, "ways(1)")
        assert await dimmed() == []
        await ide.command("remind.showValues", id=result["id"], call=1)
        assert await dimmed() == [4, 5, 6, 7, 8]
        await ide.predict(uri, "ways(1.5)")
        assert await dimmed() == [3, 6, 7, 8]
        assert (await labels(ide, uri))[5] == "raises TypeError"


async def test_a_cut_trace_never_passes_for_the_whole(ide):
    ide.configure(uiCommands=True)
    uri = ide.open(SUM)
    named = {"id": (await ide.predict(uri, "f(200000)"))["id"]}
    assert "the trace is cut after" in (await ide.hover(uri, 3, 9)).splitlines()[-1]
    shown = await labels(ide, uri)
    assert (shown[2], shown[4]) == ("total = 0", "total = 0, 1, 3, … (cut)")
    tree = (await ide.command("remind.showTrace", **named))["tree"]
    assert "the trace is cut after" in tree[-1]["text"]
    [fold] = [row for row in tree if row["kind"] == "fold"]
    found = await ide.command("remind.callTree", **named, step=fold["step"], iteration=1000)
    [row] = [r for r in found["rows"] if r["kind"] == "step" and r["step"] == found["step"]]
    assert (row["iteration"], row["values"]) == (1000, {"i": "999"})
    await ide.command("remind.showValues", **named, step=row["step"])
    assert (await labels(ide, uri))[4] == "total = 499500"


async def test_a_models_trace_has_calls_as_far_as_its_steps_tell(ide):
    steps = [2, 4, 5, 6, 2, 3, {"line": 7, "set": {"total": "1"}}, 8]
    with ScriptedServer(answering("1", steps=steps)) as model:
        ide.configure(model="m", baseUrl=model.url)
        uri = ide.open(WAYS)
        result = await ide.predict(uri, "ways(1)")
    tree = (await ide.command("remind.showTrace", id=result["id"]))["tree"]
    assert [(r["text"], r["depth"]) for r in tree if r["kind"] == "call"] == [("ways(…)", 2)]
    assert "argument: `1`" in await ide.hover(uri, 0, 9)


async def test_a_real_run_gives_an_undecided_result_its_tree(ide):
    code = "import time\ndef f():\n    return g(time.time() > 0)\ndef g(late):\n    return late\n"
    (ide.folder / "main.py").write_text(code)
    named = {"id": (await ide.predict(ide.open(code), "f()"))["id"]}
    await ide.command("remind.runAndCompare", **named)
    view = await ide.command("remind.showTrace", **named)
    assert (view["origin"], brief(view["tree"])[1]) == (
        "it really ran",
        (0, "g(late=True)", "→ True"),
    )
