"""`remind predict` as a user meets it."""

import json
import socket
import subprocess
import sys

import pytest

from exerscope_core.runs.confinement import self_test
from remind_server.cli.main import main
from tests.support import fig5
from tests.support.command import remind
from tests.support.model_server import HANG, ScriptedServer, answering, error

KEY = "sk-test-0123456789"
EXAMPLE = [fig5.PATH, fig5.CALL]
RATES = """\
from rates import fetch_rate, record
def price(cart):
    cart.append("fee")
    rate = fetch_rate("EUR")
    record(rate)
    print("at", rate)
    return 2 * rate
"""


@pytest.fixture
def predict(capsys):
    def run(*words):
        return main(["predict", *map(str, words)]), *capsys.readouterr()

    return run


@pytest.fixture
def source(tmp_path):
    def write(text, name="code.py"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write


def using(server):
    return ["--model", "m", "--base-url", server.url]


def loaded_by(*words):
    """The exit status of the command in a process of its own, and the modules that it loaded."""
    code = "import sys, remind_server.cli.main as m; print(m.main(), *sys.modules, file=sys.stderr)"
    command = [sys.executable, "-c", code, "predict", *map(str, words)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    status, *modules = result.stderr.splitlines()[-1].split()
    return int(status), set(modules)


def test_with_no_model_the_answer_comes_first_and_is_called_evaluated():
    result = remind("predict", *EXAMPLE)
    answer, status, *_ = result.stdout.splitlines()
    assert (result.returncode, answer) == (0, f"{fig5.CALL} → 3")
    assert status.startswith("evaluated: ")


def test_evaluating_loads_nothing_heavy():
    status, modules = loaded_by(*EXAMPLE)
    assert (status, "wasmtime" in modules) == (0, self_test() is not None)
    assert not {"httpx2", "rich", "networkx", "asyncio"} & modules


def test_remind_never_starts_the_sandbox():
    with ScriptedServer(fig5.respond) as server:
        status, modules = loaded_by(*EXAMPLE, *using(server), "--method", "remind")
    assert (status, "refinement" in server.agents) == (0, True)
    assert not {"wasmtime", "exerscope_core.evaluation.evaluator"} & modules


def test_json_stands_alone(predict):
    with ScriptedServer(fig5.respond) as server:
        status, out, _ = predict(*EXAMPLE, *using(server), "--json")
    prediction = json.loads(out)
    assert (status, prediction["version"], prediction["status"]) == (0, 1, "confirmed")
    assert prediction["repaired"][0]["kind"] == "wrong-branch"


def test_the_evaluated_value_comes_before_a_refuted_answer(predict):
    with ScriptedServer(fig5.never_learns) as server:
        status, out, _ = predict(*EXAMPLE, *using(server), "--rounds", 1)
    lines = out.splitlines()
    assert (status, lines[0]) == (0, f"{fig5.CALL} → 3  (evaluated)")
    assert "returns 4" in lines[1]
    assert lines[2].startswith("disputed")
    assert "steps checked by evaluation · remind-checked · 2 model calls" in lines[3]
    assert "     5 |         if num > 10:\n       |            ^^^^^^^^\n" in out
    assert "← wrong-branch" in out


def test_undecided_names_the_line_and_the_ways_on(predict, source):
    status, out, _ = predict(source(RATES), "price([])")
    assert status == 3
    assert '     4 |     rate = fetch_rate("EUR")' in out
    assert "--assume" in out
    assert "--model" in out


def test_assumptions_effects_and_changed_arguments_are_listed(predict, source):
    status, out, _ = predict(source(RATES), "price([])", "--assume", 'fetch_rate("EUR")=1.5')
    assert status == 0
    headline = "price([]) → 3.0 if record(rate) succeeds (and 1 more condition)"
    assert out.startswith(f"{headline}\nand prints:\n  at 1.5\n")
    assert "= 1.5  (given by you)" in out
    assert "code.py:5: record(" in out
    assert "cart = ['fee']" in out


def test_a_script_reads_its_standard_input(predict, source):
    script, stdin = source("print(int(input()) * 2)\n"), source("\ufeff21\r\n", "in.txt")
    assert predict(script, "--stdin", stdin)[1].startswith("code.py prints:\n  42\n")


def test_code_that_was_given_no_input_is_told_how_to_get_some(predict, source):
    path = source("def f():\n    print(int(input()) * 2)\nf()\n")
    assert "add --stdin FILE" in predict(path)[1]
    assert "add --stdin FILE" in predict(path, "f()")[1]


def test_a_notebooks_earlier_cells_are_context(predict, source):
    cells = ["%matplotlib inline\nimport math\nrate = 2", "!ls\ndef f(n): return n * rate"]
    notebook = {"cells": [{"cell_type": "code", "source": cell} for cell in cells]}
    assert predict(source(json.dumps(notebook), "a.ipynb"), "f(4)")[1].startswith("f(4) → 8\n")


def test_a_value_that_is_not_used_is_noted_with_a_model_too(predict):
    with ScriptedServer(answering("3")) as server:
        out = predict(*EXAMPLE, *using(server), "--assume", "rate()=1")[1]
    assert "The value for rate() was not used" in out


def test_an_exception_is_an_answer(predict, source):
    status, out, _ = predict(source("def f():\n    return 1 / 0\n"), "f()")
    assert (status, out.splitlines()[0]) == (0, "f() raises ZeroDivisionError: division by zero")


def test_a_models_text_cannot_steer_the_terminal(predict):
    steps = [{"line": 3, "set": {"count": "\x1b[2J"}}, {"line": 999}]
    with ScriptedServer(answering("\x1b]0;x\x07\nconfirmed", steps=steps)) as server:
        status, out, _ = predict(*EXAMPLE, *using(server), "--method", "remind")
    assert status == 0
    assert "\x1b" not in out
    assert "\nconfirmed" not in out


def test_replies_are_cached_without_the_key_unless_that_is_turned_off(
    predict, monkeypatch, tmp_path
):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("REMIND_CACHE_DIR", str(tmp_path))
    with ScriptedServer(answering("3")) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        words = [*EXAMPLE, *using(server), "--method", "cot"]
        predict(*words)
        assert "(1 from the cache)" in predict(*words)[1]
        assert len(server.requests) == 1
        predict(*words, "--no-cache")
        assert len(server.requests) == 2
    assert KEY.encode() not in (tmp_path / "replies-v1.sqlite").read_bytes()


def test_nonsense_is_not_held_against_the_next_try(predict):
    with ScriptedServer(lambda body: "Bananas.") as server:
        assert predict(*EXAMPLE, *using(server))[0] == 3
        server.respond = answering("3")
        assert predict(*EXAMPLE, *using(server))[0] == 0


def test_show_context_prints_the_request_and_sends_nothing(predict, source):
    path = source(f"PASSWORD = 'hunter2'\n\n\n{fig5.CODE}")
    with ScriptedServer(answering("3")) as server:
        status, out, _ = predict(path, fig5.CALL, *using(server), "--show-context")
        assert (status, server.requests) == (0, [])
        predict(path, fig5.CALL, *using(server))
    sent = [
        f"=== Request 1: {m['role']} ===\n{m['content']}" for m in server.requests[0]["messages"]
    ]
    assert out == "\n\n".join(sent) + "\n"
    assert "hunter2" not in out


@pytest.mark.parametrize("words", [["--doctests", "double"], ["double", "--doctests"]])
def test_doctests_that_disagree_are_marked(predict, source, words):
    docstring = '"""\n    >>> double(2)\n    4\n    >>> double(3)\n    7\n    """'
    status, out, _ = predict(source(f"def double(n):\n    {docstring}\n    return 2 * n\n"), *words)
    assert status == 1
    assert [row.split()[-1] for row in out.splitlines()[1:3]] == ["agrees", "DIFFERS"]


def test_a_saved_test_is_added_to_what_the_file_holds(predict, tmp_path):
    target, before = tmp_path / "test_it.py", b"\xef\xbb\xbfdef test_old():\r\n    pass\r\n"
    target.write_bytes(before)
    assert predict(*EXAMPLE, "--save-test", target)[0] == 0
    after = target.read_bytes()
    assert after.startswith(before)
    assert after.endswith(b"assert result == 3\r\n")
    compile(after, target.name, "exec")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([fig5.PATH, "specialFiltr([])"], "specialFilter"),
        ([fig5.PATH, "specialFilter(["], "call"),
        ([fig5.PATH, "specialFilter(1, 2)"], "argument"),
        ([fig5.PATH, "specialFilter(nums=1, nums=2)"], "more than once"),
        ([fig5.PATH, "await specialFilter([])"], "await"),
        (["a.ipynb", "f()", "--save-test", "test_a.py"], "notebook"),
        (["missing.py", "f()"], "missing.py"),
        ([*EXAMPLE, "--stdin", "missing.txt"], "missing.txt"),
        ([*EXAMPLE, "--method", "best"], "best"),
        ([*EXAMPLE, "--method", "cot"], "needs a model"),
        ([*EXAMPLE, "--rounds", "-1"], "--rounds"),
        ([*EXAMPLE, "--timeout", "nan"], "--timeout"),
        ([*EXAMPLE, "--assume", "nothing"], "="),
        ([*EXAMPLE, "--assume", "mode()=fast"], "quotes"),
        ([*EXAMPLE, "--model", "m", "--base-url", "localhost:1"], "URL"),
        ([fig5.PATH, "--doctests"], "function"),
        ([fig5.PATH, "--doctests", "specialFilter"], "no example"),
    ],
)
def test_bad_input_is_one_sentence(predict, words, cause):
    status, out, err = predict(*words)
    assert (status, out) == (2, "")
    assert cause in err.splitlines()[-1]


@pytest.mark.parametrize("code", ["def f(:\n", "def f(): break\n"])
def test_a_syntax_error_is_one_sentence(predict, source, code):
    status, _, err = predict(source(code), "f()")
    assert (status, err.count("\n")) == (2, 1)
    assert "syntax error on line 1" in err


@pytest.mark.parametrize(
    ("response", "options", "cause"),
    [
        (error(401, f"Incorrect key: {KEY}"), [], "refused the API key"),
        ("Bananas.", [], "no usable answer"),
        (HANG, ["--timeout", "0.2"], "did not answer"),
    ],
)
def test_trouble_with_the_model_is_one_sentence(predict, monkeypatch, response, options, cause):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    options = [*options, "--api-key-env", "OPENAI_API_KEY"]
    with ScriptedServer(lambda body: response) as server:
        status, out, err = predict(*EXAMPLE, *using(server), "--method", "remind", *options)
    assert (status, out, err.count("\n")) == (3, "", 1)
    assert cause in err
    assert KEY not in err


def test_a_refused_key_is_one_sentence_for_all_doctests(predict, source):
    path = source('def f(n):\n    """\n    >>> f(1)\n    >>> f(2)\n    """\n')
    with ScriptedServer(lambda body: error(401)) as server:
        status, out, err = predict(path, "--doctests", "f", *using(server), "--method", "cot")
    assert (status, out, err.count("\n")) == (3, "", 1)


def test_a_dead_endpoint_is_one_sentence():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}/v1"
        settings = {"REMIND_MODEL": "m", "OPENAI_BASE_URL": url}
        result = remind("predict", *EXAMPLE, "--method", "remind", env=settings)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (3, "", 1)
    assert f"Cannot reach {url}" in result.stderr


def test_bare_arguments_go_to_the_named_function_or_the_only_one(predict, source):
    alone = source("def total(items):\n    return sum(items)\n", "alone.py")
    both = source("def one(x):\n    return 1\ndef add(a, b):\n    return a + b\n")
    for words in ([alone, "[1, 2, 3]"], [both, "2, b=4", "--function", "add"]):
        assert json.loads(predict(*words, "--json")[1])["output"] == "6"
