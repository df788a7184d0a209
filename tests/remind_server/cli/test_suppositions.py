"""Whatever evaluation supposed, or could not know, stands beside the answer in the terminal."""

import json
import shlex

import pytest

from remind_core.prediction import Prediction
from tests.support.command import remind
from tests.support.model_server import ScriptedServer, answering

CODE = '''\
import os, random, time
def clean(path):
    """
    >>> clean("a")
    'ok'
    """
    os.remove(path)
    os.rmdir("b")
    return "ok"
def stamp(n):
    now = time.time()
    noise = random.random()
    return now + noise * n
def check(n):
    raise ValueError(f"negative:\\n{n}")
def double(x):
    return x * 2
def mode(suffix):
    return os.environ["MODE"] + suffix
'''
PROVISO = "if os.remove(path) succeeds (and 1 more condition)"


@pytest.fixture
def predict(tmp_path):
    (tmp_path / "app.py").write_text(CODE)
    return lambda *words: remind("predict", "app.py", *words, cwd=tmp_path)


def test_a_condition_is_in_the_headline_and_all_are_listed(predict, tmp_path):
    result = predict("clean('a')", "--save-test", "test_app.py")
    headline, meaning, *rest = result.stdout.splitlines()
    assert (result.returncode, headline) == (0, f"clean('a') → 'ok' {PROVISO}")
    assert meaning.startswith("conditional: computed by Python 3.")
    assert "  app.py:7: os.remove(path) succeeds" in rest
    assert any(line.startswith("  app.py:8: os.rmdir(") for line in rest)
    assert "@pytest.mark.skip" in (tmp_path / "test_app.py").read_text()
    assert PROVISO in predict("--doctests", "clean").stdout


def test_a_models_answer_that_rests_on_a_condition_is_not_confirmed(predict):
    with ScriptedServer(answering("'ok'", steps=[7, 8, 9])) as server:
        result = predict("clean('a')", "--model", "m", "--base-url", server.url, "--json")
    data = json.loads(result.stdout)
    assert (data["status"], data["output"]) == ("conditional", "'ok'")
    assert [condition["line"] for condition in data["conditions"]] == [7, 8]


def test_the_evaluated_answer_comes_before_one_that_cannot_be_read(predict):
    with ScriptedServer(answering("2 * 3", steps=[17])) as server:
        result = predict("double(2)", "--model", "m", "--base-url", server.url)
    assert result.stdout.splitlines()[:3] == [
        "double(2) → 4  (evaluated)",
        "By the model's trace it returns 2 * 3.",
        "disputed: the model's answer cannot be read as the evaluated one.",
    ]


def test_an_exception_has_its_message_and_line(predict):
    assert predict("check(-1)").stdout.splitlines()[:2] == [
        r"check(-1) raises ValueError: negative:\n-1",
        "Raised at app.py:15.",
    ]


def test_all_unknowns_can_be_given_at_once(predict):
    result = predict("stamp(2)")
    headline, *rest = result.stdout.splitlines()
    assert result.returncode == 3
    assert "would return" in headline
    assert "time.time()" in headline
    (options,) = (line for line in rest if line.startswith("  --assume"))
    again = predict("stamp(2)", *shlex.split(options.replace("VALUE", "1.5")))
    assert again.stdout.startswith("stamp(2) → 4.5\n")


@pytest.mark.parametrize("engine", ["auto", "wasm", "guarded"])
def test_set_up_and_variables_reach_each_engine(predict, engine):
    options = ["--setup", "a = '!'", "--setup", "b = a * 2", "--env", "MODE=x=y", "--json"]
    data = json.loads(predict("mode(b)", "--engine", engine, *options).stdout)
    assert data["output"] == "'x=y!!'"
    assert data["python"].startswith("3.")
    assert data["engine"] in (("native", "wasm") if engine == "auto" else (engine,))


def test_a_prediction_stored_before_there_were_engines_still_opens():
    stored = {"version": 1, "method": "cot", "status": "consistent", "output": "3", "needs": None}
    prediction = Prediction.model_validate(stored)
    assert prediction.model_dump(include=set(stored)) == stored
    assert (prediction.engine, prediction.conditions) == (None, [])
