"""The commands, on the engine that Windows gets by default."""

import ast
import json

from tests.support.model_server import ScriptedServer
from tests.support.repositories import commit
from tests.support.study import doubler, doubling_rows, write_rows

SHOP = {
    "shop/__init__.py": "",
    "shop/größe.py": "LIMIT = 50\n",
    "shop/prices.py": """\
from shop.größe import LIMIT

def shipping(total: int):
    if total >= LIMIT:
        return 0
    return 5

def label(text):
    return text + '''
→'''
""",
}


def test_auto_is_webassembly_and_says_why(project):
    project.write(SHOP)
    found = project.json("predict", r"shop\prices.py", "label('é日')")
    assert (found["status"], found["engine"], found["output"]) == ("evaluated", "wasm", "'é日\\n→'")
    text = project.remind("predict", project.windows_path("shop/prices.py").lower(), "label('é日')")
    call, value = text.splitlines()[0].split(" -> ")
    assert (call, ast.literal_eval(value)) == ("label('é\\u65e5')", "é日\n→")
    assert "needs Linux" in text


def test_doctor(project):
    found = project.json("doctor")
    assert (found["engine"], found["workspace"]) == ("wasm", project.windows_path())
    assert "needs Linux" in found["reason"]


def test_risk(project):
    project.write(SHOP)
    found = project.json("risk", ".")["functions"]
    assert sorted((one["file"], one["function"]) for one in found) == [
        ("shop/prices.py", "label"),
        ("shop/prices.py", "shipping"),
    ]


def test_explore(project):
    project.write(SHOP)
    found = project.json("explore", r"shop\prices.py", "shipping", "--seconds", 60)
    assert ({one["output"] for one in found["calls"]}, found["uncovered_lines"]) == ({"0", "5"}, [])


def test_diff_in_a_checkout_whose_line_ends_git_converted(project):
    commit(project.path, SHOP)
    project.write(SHOP | {"shop/größe.py": "LIMIT = 51\n"})
    (found,) = project.json("diff", "--seconds", 120, status=1)["functions"]
    assert (found["file"], found["call"]) == ("shop/prices.py", "shipping(50)")
    assert (found["before"]["output"], found["after"]["output"]) == ("0", "5")


def test_a_study_of_a_model_whose_name_no_file_could_have(project):
    write_rows(project.path / "zähler.jsonl", doubling_rows(4))
    words = ["--dataset", "zähler.jsonl", "--method", "cot", "--out", "my study"]
    with ScriptedServer(doubler) as server:
        project.remind("study", *words, "--model", 'a/b:7b<"?>', "--base-url", server.url)
    out = project.path / "my study"
    (cell,) = json.loads((out / "summary.json").read_bytes())["cells"]
    assert (cell["accuracy"], len(server.requests)) == (0.5, 4)
    assert "zähler" in (out / "report.html").read_text("utf-8")
    assert list((out / "exerscope-analysis").rglob("*.svg"))
