"""Options and files that a command refuses, and what `inspect` says it could not read."""

import json

import pytest

from tests.support.command import remind

NOTEBOOK = json.dumps({"cells": [], "metadata": {}, "nbformat": 4, "nbformat_minor": 5})


@pytest.fixture
def app(tmp_path):
    (path := tmp_path / "app.py").write_text("def f(x):\n    y = x + 1\n    return y\n")
    return path


@pytest.mark.parametrize(
    ("command", "option", "said"),
    [
        ("predict", ["--env", "DEBUG"], "--env takes NAME=VALUE"),
        ("inspect", ["--env", "=1"], "--env takes NAME=VALUE"),
        ("risk", ["--setup", "import"], "--setup has a syntax error"),
        ("predict", ["--python", ""], "--python takes the path"),
        ("predict", ["--engine", "docker"], "invalid choice"),
    ],
)
def test_a_bad_engine_option(app, command, option, said):
    result = remind(command, app, *option)
    assert (result.returncode, result.stdout) == (2, "")
    assert said in result.stderr


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("results.json", '{"a": 1}', "saved in a .py file"),
        ("book.ipynb", NOTEBOOK, "saved in a .py file"),
        ("test_book.py", NOTEBOOK, "holds JSON"),
        ("test_open.py", "cases = [\n", "syntax error on line 1"),
        ("test_stray.py", "break\n", "syntax error on line 1"),
    ],
)
def test_a_test_is_added_only_to_python_that_parses(app, name, content, said):
    (target := app.with_name(name)).write_text(content)
    result = remind("predict", app, "f(1)", "--save-test", target)
    assert (result.returncode, result.stdout, target.read_text()) == (2, "", content)
    assert said in result.stderr


@pytest.mark.parametrize(
    ("step", "output", "headline", "said"),
    [
        ({"locals": {"y": "999"}}, "2", "no value", "`locals` was not read, so no value was"),
        ({"set": {"y": "nine hundred"}}, "2", "no value", "None of the trace's values"),
        ({"set": {"z": "999"}}, "2", "no value", "None of the trace's values"),
        ({"set": {"y": "2"}, "why": "sum"}, "2", "is confirmed", "`why` was not read."),
        ({"set": {"y": "2"}}, "2 * 3", "cannot be read", "the code returns 2"),
    ],
)
def test_inspect_says_what_it_could_not_read(app, step, output, headline, said):
    trace = {"steps": [{"line": 2, **step}, {"line": 3}], "output": output}
    (path := app.with_name("trace.json")).write_text(json.dumps(trace))
    shown = remind("inspect", app, "f(1)", "--trace", path).stdout
    assert headline in shown.partition("\n")[0]
    assert said in shown
