"""Source as editors really send it."""

import sys

import pytest
from pygls.exceptions import JsonRpcException

from tests.support.editor import CAPABILITIES, corners, editor
from tests.support.model_server import ScriptedServer, answering

pytestmark = pytest.mark.asyncio(loop_scope="module")

CLEAN = "def f(x):\n    y = 'é' * x\n    return y\n"
EMOJI = 'def f():\n    s = "😋"; y = 1\n    return y\n'


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (CLEAN.replace("\n", "\r\n"), 0),
        (CLEAN.replace("\n", "\r"), 0),
        (CLEAN.replace("    ", "\t"), 0),
        ("\ufeff" + CLEAN, 0),
        ("# coding: latin-1\n" + CLEAN, 1),
        ("# \u2028 \x85 \x1c\n" + CLEAN, 1),
    ],
)
async def test_a_file_as_people_save_it_gives_the_clean_result(ide, text, line):
    [(_, risk)] = await ide.titles(ide.open(CLEAN, "clean.py"), "Risk")
    uri = ide.open(text)
    await ide.predict(uri, "f(2)")
    assert await ide.titles(uri) == [
        (line, "Predict output"),
        (line, "f(2) → 'éé' · evaluated"),
        (line, risk),
    ]
    assert [(h.position.line, h.label) for h in await ide.hints(uri)] == [(line + 1, "y = 'éé'")]


@pytest.mark.parametrize(
    "saved",
    [
        ("# coding: latin-1\n" + CLEAN).encode("latin-1"),
        ("#\n" + CLEAN).replace("\n", "\r\n").encode("utf-8-sig"),
        ("\f\n" + CLEAN).replace("    ", "\t").encode(),
    ],
)
async def test_a_helper_on_disk_as_people_save_it_gives_the_clean_result(ide, saved):
    (ide.folder / "helper.py").write_bytes(saved)
    result = await ide.predict(ide.open("from helper import f\ndef g():\n    return f(2)\n"), "g()")
    view = await ide.command("remind.showTrace", id=result["id"])
    assert result["output"] == "'éé'"
    assert [(step["line"], step["text"]) for step in view["steps"] if step["file"]] == [
        (3, "y = 'é' * x"),
        (4, "return y"),
    ]


async def test_a_form_feed_shifts_no_line_and_spoils_no_edit(ide):
    uri = ide.open("x = 1\n\f\ndef f():\n    return 1\n")
    ide.edit(uri, (3, 11), "42", (3, 12))
    assert await ide.lens_lines(uri) == [2]
    assert (await ide.predict(uri, "f()"))["output"] == "42"


async def check_columns(ide, column):
    uri = ide.open(EMOJI)
    ide.edit(uri, (1, column + 4), "7", (1, column + 5))
    assert (await ide.predict(uri, "f()"))["output"] == "7"
    assert "`7`" in await ide.hover(uri, 1, column)
    assert await ide.hover(uri, 1, column - 1) is None
    assert (await ide.hints(uri))[0].position.character == column + 5
    view = await ide.command("remind.showTrace", uri=uri, position={"line": 0})
    [node] = [node for node in view["nodes"] if node["text"] == "y = 7"]
    assert node["location"]["range"]["start"] == {"line": 1, "character": column}


async def test_a_diagnostic_after_an_emoji_is_on_its_own_statement(ide):
    code = 'def f():\n    if "😋" == "": return 1\n    return 2\n'
    steps = [{"line": 2, "branch": True}]
    with ScriptedServer(answering("1", steps=steps)) as model:
        ide.configure(model="m", baseUrl=model.url, rounds=0)
        uri = ide.open(code)
        await ide.predict(uri, "f()")
    [wrong] = [each for each in await ide.diagnostics(uri) if each.code == "wrong-branch"]
    assert corners(wrong.range) == (1, 7, 1, 17)


async def test_columns_are_utf_16_by_default(ide):
    await check_columns(ide, 4 + 10)


@pytest.mark.parametrize(("encoding", "column"), [("utf-8", 4 + 12), ("utf-32", 4 + 9)])
async def test_columns_are_in_the_negotiated_encoding(tmp_path, encoding, column):
    capabilities = {**CAPABILITIES, "general": {"positionEncodings": [encoding]}}
    async with editor(tmp_path, capabilities=capabilities) as ide:
        await check_columns(ide, column)


async def test_a_byte_order_mark_counts_as_a_column(ide):
    lens, _ = await ide.lenses(ide.open("\ufeffdef f(): pass\n"))
    assert corners(lens.range) == (0, 1, 0, 14)


async def test_an_edit_past_the_end_of_a_line_or_of_the_text(ide):
    uri = ide.open("def f():\n    return 'é'")
    ide.edit(uri, (1, 99), " * 2")
    ide.edit(uri, (7, 0), " + '!'\n")
    assert (await ide.predict(uri, "f()"))["output"] == "'éé!'"


async def test_an_untitled_buffer(ide):
    uri = ide.open(CLEAN, "untitled:Untitled-1")
    assert (await ide.predict(uri, "f(1)"))["output"] == "'é'"
    assert len(await ide.lenses(uri)) == 3


@pytest.mark.parametrize("other", ["file:///c:/a.py", "file:///C:/a.py"])
async def test_two_spellings_of_a_uri_are_one_document(ide, other):
    uri = ide.open(CLEAN, "file:///c%3A/a.py")
    ide.edit(other, (1, 9), "z", (1, 10))
    assert (await ide.predict(other, "f(1)"))["output"] == "'z'"
    assert await ide.lens_lines(uri, "f(1)") == await ide.lens_lines(other, "f(1)") == [0]
    assert set(ide.published) == {uri}


async def test_a_document_that_is_not_open_is_not_read_from_the_disk(ide):
    (ide.folder / "closed.py").write_text(CLEAN, encoding="utf-8")
    assert await ide.lenses(ide.uri("closed.py")) == []
    with pytest.raises(JsonRpcException, match="is not open"):
        await ide.predict(ide.uri("closed.py"), "f(1)")


async def test_a_print_never_reaches_the_protocol(ide):
    noise = "Content-Length: 5\\r\\n\\r\\nnoise"
    uri = ide.open(f"def f():\n    print('{noise}')\n    return 1\n")
    result = await ide.predict(uri, "f()")
    ran = await ide.command("remind.runAndCompare", id=result["id"])
    assert result["stdout"].endswith("noise\n")
    assert ran["stdout"].endswith("noise\n")
    assert len(await ide.lenses(uri)) == 3
    assert ide.client.error is None


async def test_a_print_in_the_servers_own_process_never_reaches_the_protocol(tmp_path):
    noisy = (
        "import os, sys\n"
        "def noise(event, arguments):\n"
        "    if event == 'compile' and arguments[1] == '<remind>':\n"
        "        print('Content-Length: 5\\r\\n\\r\\nnoise', flush=True)\n"
        "        open('printed', 'w').close()\n"
        "sys.addaudithook(noise)\n"
        "from remind_server.cli.main import main\n"
        "main()\n"
    )
    async with editor(tmp_path, command=[sys.executable, "-c", noisy]) as ide:
        assert await ide.lens_lines(ide.open(CLEAN)) == [0]
        assert (tmp_path / "printed").exists()
        assert ide.client.error is None


async def test_the_workspaces_own_modules_are_never_imported(tmp_path):
    (tmp_path / "server").mkdir()
    for name in ("server/__init__.py", "openai.py", "pygls.py", "wasmtime.py", "logging.py"):
        (tmp_path / name).write_text(f"open({str(tmp_path / 'imported')!r}, 'w').close()\n")
    with ScriptedServer(answering("'é'")) as model:
        async with editor(tmp_path, command=[sys.executable, "-m", "remind_server"]) as ide:
            ide.configure(model="m", baseUrl=model.url)
            uri = ide.open("import server\n" + CLEAN)
            # Evaluation loads `server` whole, and leaves out its call to `open`.
            assert (await ide.predict(uri, "f(1)"))["status"] == "conditional"
    assert not (tmp_path / "imported").exists()
