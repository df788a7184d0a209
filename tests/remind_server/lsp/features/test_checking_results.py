"""Run and compare, all doctests, and save as test."""

import subprocess
import sys

import pytest
from pygls.exceptions import JsonRpcException

from tests.support import fig5
from tests.support.editor import at
from tests.support.model_server import ScriptedServer
from tests.support.projects import write_project

pytestmark = pytest.mark.asyncio(loop_scope="module")

DOUBLE = '''\
def double(x):
    """
    >>> double(2)
    4
    >>> double(3)
    7
    >>> double(None)  # doctest: +IGNORE_EXCEPTION_DETAIL
    Traceback (most recent call last):
    TypeError: no
    """
    return 2 * x
'''


async def test_a_real_run_shows_where_the_prediction_first_differs(ide):
    with ScriptedServer(fig5.never_learns) as model:
        ide.configure(model="m", baseUrl=model.url, method="remind-no-mutator", rounds=0)
        uri = ide.open(fig5.CODE)
        result = await ide.predict(uri, fig5.CALL)
    ide.edit(uri, (0, 0), "\n")
    compared = await ide.command("remind.runAndCompare", id=result["id"])
    assert (compared["agrees"], compared["output"]) == (False, "3")
    assert compared["difference"]["location"]["range"]["start"]["line"] == fig5.CONDITION_LINE
    assert ide.messages == [compared["message"].replace("`", "")]
    assert "wrong-branch" in [each.code for each in await ide.diagnostics(uri)]
    [(_, title)] = await ide.titles(uri, "specialFilter")
    assert title.endswith("the real run differs")
    assert ide.changes[-1]["change"] == "updated"


async def test_a_real_run_has_real_imports_and_answers_what_was_undecided(ide, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside") / "rate.txt"
    outside.write_text("3")
    path = str(outside)
    uri = ide.open(f"import pathlib\ndef f():\n    return pathlib.Path({path!r}).read_text()\n")
    result = await ide.predict(uri, "f()")
    compared = await ide.command("remind.runAndCompare", uri=uri, position=at(1))
    assert (result["status"], compared["output"], compared["agrees"]) == ("undecided", "'3'", None)
    assert "read_text()" in result["needs"]["expression"]


async def test_an_interpreter_that_is_not_there_is_one_sentence(ide):
    ide.configure(interpreter=str(ide.folder / "no-python"))
    result = await ide.predict(ide.open(DOUBLE), "double(1)")
    with pytest.raises(JsonRpcException, match="no-python"):
        await ide.command("remind.runAndCompare", id=result["id"])


async def test_a_doctest_that_disagrees_is_marked_until_it_is_mended(ide):
    uri = ide.open(DOUBLE)
    result = await ide.command("remind.predictDoctests", uri=uri, position=at(10))
    assert [each["agrees"] for each in result["examples"]] == [True, False, True]
    assert ide.messages == ["3 doctests: 2 agreeing, 1 disagreeing."]
    ide.edit(uri, (0, 0), "\n")
    [marked] = await ide.diagnostics(uri)
    assert (marked.code, marked.range.start.line) == ("doctest-mismatch", 5)
    assert marked.message == "The docstring shows 7, but the prediction is 6 (evaluated)."
    ide.edit(uri, (6, 4), "6", (6, 5))
    assert await ide.diagnostics(uri) == []


async def test_methods_and_properties_keep_their_own_doctest_marks(ide):
    uri = ide.open(
        "class A:\n"
        "    def f(self, x):\n        '''\n        >>> A().f(1)\n        2\n        '''\n"
        "    @property\n"
        "    def p(self):\n        '''\n        >>> A().p\n        2\n        '''\n"
    )
    for line in (1, 7):
        await ide.command("remind.predictDoctests", uri=uri, position=at(line))
    assert [each.range.start.line for each in await ide.diagnostics(uri)] == [3, 9]


async def test_saved_tests_pass_and_say_whether_their_values_were_run(ide):
    (ide.folder / "main.py").write_text(DOUBLE)
    target = ide.folder / "test_main.py"
    result = await ide.predict(ide.open(DOUBLE), "double(4)")
    first = await ide.command("remind.saveAsTest", id=result["id"])
    create, fill = ide.edits[0].document_changes
    assert create.uri == first["uri"] == ide.shown[0].uri == target.as_uri()
    assert "Only predicted" in fill.edits[0].new_text

    ide.open(first["code"], "test_main.py")
    assert (await ide.command("remind.runAndCompare", id=result["id"]))["agrees"]
    await ide.command("remind.saveAsTest", id=result["id"])
    [added] = ide.edits[1].changes[target.as_uri()]
    assert added.range.start.line == first["code"].count("\n")
    assert "real run" in added.new_text

    target.write_text(first["code"] + added.new_text)
    command = [sys.executable, "-m", "pytest", "-q", "--disable-plugin-autoload"]
    ran = subprocess.run(command, cwd=ide.folder, capture_output=True, text=True, check=False)
    assert "2 passed" in ran.stdout


async def test_a_test_for_an_untitled_buffer_is_shown_and_not_written(ide):
    result = await ide.predict(ide.open(DOUBLE, "untitled:Untitled-1"), "double(4)")
    saved = await ide.command("remind.saveAsTest", id=result["id"])
    assert (saved["uri"], ide.edits) == (None, [])
    assert "== 8" in saved["code"]


async def test_no_test_is_added_to_a_file_that_does_not_parse(ide):
    result = await ide.predict(ide.open("def f():\n    return 1\n"), "f()")
    ide.open("cases = [\n", "test_main.py")
    with pytest.raises(JsonRpcException, match=r"test_main\.py has a syntax error"):
        await ide.command("remind.saveAsTest", id=result["id"])
    assert ide.edits == []


async def test_a_test_in_a_package_with_no_init_passes_from_the_root(ide):
    code = "from shop.rates import RATE\ndef f(x):\n    return RATE * x\n"
    write_project(ide.folder, {"shop/cart.py": code, "shop/rates.py": "RATE = 2\n"})
    sources = [ide.open(code, "shop/cart.py"), ide.open("RATE = 2\n", "shop/rates.py")]
    result = await ide.predict(sources[0], "f(3)")
    saved = await ide.command("remind.saveAsTest", id=result["id"])
    assert (saved["uri"], saved["sources"]) == (ide.uri("shop/test_cart.py"), sources)
    (ide.folder / "shop/test_cart.py").write_text(saved["code"])
    command = [sys.executable, "-P", "-m", "pytest", "-q", "--disable-plugin-autoload"]
    ran = subprocess.run(command, cwd=ide.folder, capture_output=True, text=True, check=False)
    assert "1 passed" in ran.stdout
