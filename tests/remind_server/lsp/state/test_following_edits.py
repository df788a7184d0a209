"""A result moves with edits elsewhere, and goes when what it rests on changes."""

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from tests.support.editor import until

pytestmark = pytest.mark.asyncio(loop_scope="module")

CODE = '''\
RATE = 2
def unrelated():
    return 0
def helper(x):
    return x * RATE
def f(x):
    y = helper(x)
    text = """a
b"""
    return y
'''
TITLE = "f(2) → 4 · evaluated"


async def predicted(ide, code=CODE):
    uri = ide.open(code)
    return uri, await ide.predict(uri, "f(2)")


@pytest.mark.parametrize(
    ("start", "text", "end", "line"),
    [
        ((0, 0), "# A comment.\n\n", None, 7),
        ((2, 12), "\n    pass", None, 6),
        ((1, 0), "", (3, 0), 3),
        ((2, 11), "(0,\n", (2, 12), 6),
        ((5, 0), "def new():\n    pass\n", None, 7),
        ((5, 0), "print(f(\n", None, 6),
    ],
)
async def test_an_edit_elsewhere_moves_the_result(ide, start, text, end, line):
    uri, result = await predicted(ide)
    ide.edit(uri, start, text, end)
    assert await ide.titles(uri, "f(") == [(line, TITLE)]
    assert (line + 1, "y = 4") in [(h.position.line, h.label) for h in await ide.hints(uri)]
    assert ide.changes == [{"id": result["id"], "uri": uri, "change": "moved"}]


@pytest.mark.parametrize(
    ("start", "text", "end"),
    [
        pytest.param((9, 12), " + 1", None, id="the function"),
        pytest.param((10, 0), "    print(y)\n", None, id="a line added at its end"),
        pytest.param((8, 0), "\n", None, id="a blank line in a string"),
        pytest.param((5, 0), "@staticmethod\n", None, id="a decorator"),
        pytest.param((4, 13), "+", (4, 14), id="a helper"),
        pytest.param((4, 13), "(", None, id="a helper that no longer parses"),
        pytest.param((0, 8), "0", None, id="a constant"),
        pytest.param((10, 0), "RATE = 5\n", None, id="a constant that is set again"),
        pytest.param((5, 0), "", (10, 0), id="a deletion"),
    ],
)
async def test_an_edit_of_what_it_used_clears_the_result(ide, start, text, end):
    uri, result = await predicted(ide)
    ide.edit(uri, start, text, end)
    assert await ide.titles(uri, "f(") == []
    assert await ide.hints(uri) == []
    assert [change["change"] for change in ide.changes] == ["cleared"]
    with pytest.raises(JsonRpcException, match="result is gone"):
        await ide.command("remind.showTrace", id=result["id"])


async def test_typing_that_draws_another_function_in_clears_the_result_after_a_pause(ide):
    uri = ide.open(
        "RATES = [2]\ndef f(x):\n    return x * RATES[-1]\ndef setup():\n    pass\nsetup()\n"
    )
    await ide.predict(uri, "f(2)")
    ide.edit(uri, (4, 4), "RATES.append(3)", (4, 8))
    await until(lambda: ide.changes)
    assert await ide.titles(uri, "f(") == []


async def test_a_method_that_is_found_by_reflection_counts_as_used(ide):
    uri = ide.open(
        "class A:\n    def on_x(self):\n        return 1\n"
        "    def send(self, name):\n        return getattr(self, 'on_' + name)()\n"
    )
    assert (await ide.predict(uri, "A().send('x')"))["output"] == "1"
    ide.edit(uri, (2, 16), "0")
    assert await ide.titles(uri, "A(") == []


async def test_an_edit_of_another_method_moves_the_result(ide):
    uri = ide.open("class A:\n    def a(self):\n        pass\n    def b(self):\n        return 2\n")
    await ide.predict(uri, "A().b()")
    ide.edit(uri, (2, 0), "        x = 1\n")
    assert await ide.lens_lines(uri, "A().b() → 2") == [4]


async def test_a_client_may_send_the_whole_text(ide):
    uri, _ = await predicted(ide)
    whole = types.TextDocumentContentChangeWholeDocument("\n" + CODE)
    document = types.VersionedTextDocumentIdentifier(uri=uri, version=9)
    ide.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [whole]))
    assert await ide.titles(uri, "f(") == [(6, TITLE)]


USER = "from rates import helper\ndef f(x):\n    return helper(x)\n"
RATES = "def other():\n    pass\ndef helper(x):\n    y = x * 2\n    return y\n"


async def test_an_unsaved_helper_wins_over_the_disk_and_is_followed(ide):
    (ide.folder / "rates.py").write_text(RATES.replace("* 2", "* 100"))
    rates = ide.open(RATES, "rates.py")
    uri, result = await predicted(ide, USER)
    assert result["output"] == "4"
    ide.edit(rates, (1, 0), "    half = (\n")
    assert await ide.titles(uri, "f(") == [(1, TITLE)]
    assert [(h.position.line, h.label) for h in await ide.hints(rates)] == [(4, "y = 4")]
    ide.edit(rates, (4, 13), "0")
    assert await ide.titles(uri, "f(") == []


async def test_a_helper_that_changes_on_disk_clears_the_result(ide):
    path = ide.folder / "rates.py"
    path.write_text(RATES)
    uri, _ = await predicted(ide, USER)
    path.write_text(RATES.replace("* 2", "* 30"))
    [registered] = ide.registrations
    assert registered.registrations[0].method == types.WORKSPACE_DID_CHANGE_WATCHED_FILES
    event = types.FileEvent(path.as_uri(), types.FileChangeType.Changed)
    ide.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([event]))
    assert await ide.titles(uri, "f(") == []


async def test_a_new_prediction_replaces_its_own_functions_alone(ide):
    uri, first = await predicted(ide)
    await ide.predict(uri, "helper(1)")
    second = await ide.predict(uri, "f(3)")
    titles = [title for _, title in await ide.titles(uri) if "→" in title]
    assert titles == ["helper(1) → 2 · evaluated", "f(3) → 6 · evaluated"]
    assert ide.changes == [
        {"id": first["id"], "uri": uri, "change": "replaced", "by": second["id"]}
    ]


async def test_clearing_and_closing(ide):
    uri, result = await predicted(ide)
    await ide.predict(uri, "helper(1)")
    assert await ide.command("remind.clear", id=result["id"]) == {"cleared": 1}
    assert await ide.titles(uri, "f(") == []
    ide.close(uri)
    assert await ide.command("remind.clear") == {"cleared": 0}
