import json

import pytest

from tests.support.command import remind

CODE = "def f(n):\n    if n > 10:\n        n = 0\n    return n\n"
RIGHT = {"steps": [{"line": 2}, {"line": 4}], "output": "3"}
WRONG = {"steps": [{"line": 2}, {"line": 3}, {"line": 4}], "output": "0"}


@pytest.fixture
def run(tmp_path):
    def run(*words, code=CODE, trace=RIGHT):
        (tmp_path / "a.py").write_text(code)
        (tmp_path / "t.json").write_text(json.dumps(trace))
        return remind(*words, cwd=tmp_path)

    return run


def test_a_wrong_trace_is_shown_with_its_line(run):
    result = run("inspect", "a.py", "f(3)", "--trace", "t.json", trace=WRONG)
    assert result.returncode == 1
    assert "a.py:2: error[wrong-branch]: `n > 10` is False here (n = 3)" in result.stdout
    assert "returns 3" in result.stdout


def test_json_says_what_the_verdict_rests_on(run):
    result = run("inspect", "a.py", "f(3)", "--trace", "t.json", "--json", trace={"trace": RIGHT})
    data = json.loads(result.stdout)
    assert (result.returncode, data["findings"], data["confirmed"]) == (0, [], True)
    assert data["checked_steps"] == 2


def test_structure_only_passes_a_legal_path(run):
    result = run("inspect", "a.py", "f(3)", "--trace", "t.json", "--structure-only", trace=WRONG)
    assert result.returncode == 0
    assert "Nothing was evaluated" in result.stdout


def test_the_users_value_wins_over_the_traces(run):
    code = "import bank\ndef f():\n    rate = bank.rate()\n    return rate\n"
    trace = {"steps": [{"line": 3, "set": {"rate": "2"}}, {"line": 4}], "output": "2"}
    words = ("inspect", "a.py", "f()", "--trace", "t.json")
    assumed = run(*words, code=code, trace=trace)
    assert assumed.returncode == 0
    assert "Assumed at a.py:3" in assumed.stdout
    assert run(*words, "--assume", "bank.rate()=3", code=code, trace=trace).returncode == 1


def test_a_bad_row_costs_only_itself(run, tmp_path):
    rows = [
        json.dumps({"id": "right", "code": CODE, "call": "f(3)", "trace": RIGHT}),
        "{broken",
        json.dumps({"id": "steps", "code": CODE, "call": "f(3)", "trace": {"steps": [{}]}}),
        json.dumps({"id": "syntax", "code": "def f(:", "call": "f(3)", "trace": RIGHT}),
        json.dumps({"id": "wrong", "code": CODE, "call": "f(3)", "trace": WRONG}),
    ]
    (tmp_path / "rows.jsonl").write_text("\n".join(rows), encoding="utf-8-sig")
    result = run("inspect", "--batch", "rows.jsonl")
    right, broken, steps, syntax, wrong = map(json.loads, result.stdout.splitlines())
    assert result.returncode == 2
    assert (right["findings"], wrong["findings"][0]["kind"]) == ([], "wrong-branch")
    assert "line 2: not valid JSON" in broken["error"]
    assert "line 3: The trace's steps[0]" in steps["error"]
    assert syntax["error"] in result.stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("inspect", "a.py", "f(3)"), "--trace"),
        (("inspect", "a.py", "f(3)", "--trace", "a.py"), "not valid JSON at line 1"),
        (("inspect", "a.py", "g(3)", "--trace", "t.json"), "g"),
        (("cfg", "a.py", "g"), "no function named g"),
    ],
)
def test_bad_input_gets_one_sentence(run, words, message):
    result = run(*words)
    assert (result.returncode, result.stdout) == (2, "")
    (line,) = result.stderr.splitlines()
    assert message in line


def test_cfg_prints_json_unless_told_otherwise(run):
    data = json.loads(run("cfg", "a.py", "f").stdout)
    assert data["cyclomatic"] == 2
    assert "`n > 10` is false" in {edge["reason"] for edge in data["edges"]}
    assert run("cfg", "a.py", "f", "--format", "mermaid").stdout.startswith("flowchart TD")


def test_a_forgotten_call_is_bad_input_and_no_accusation(run):
    result = run("inspect", "a.py", "--trace", "t.json")
    assert (result.returncode, result.stdout) == (2, "")
    assert "give the call" in result.stderr


def test_a_batch_may_be_a_json_list_with_traces_as_text(run, tmp_path):
    rows = [{"id": 1, "code": CODE, "call": "f(3)", "trace": json.dumps(WRONG)}, {"id": 2}]
    (tmp_path / "rows.json").write_text(json.dumps(rows, indent=2), encoding="utf-16")
    first, second = map(json.loads, run("inspect", "--batch", "rows.json").stdout.splitlines())
    assert [finding["kind"] for finding in first["findings"]] == ["wrong-branch"]
    assert second["error"] == "rows.json, row 2: The row has no `code`."


def test_a_step_in_a_file_that_is_not_the_programs_is_not_counted_as_checked(run):
    trace = {**RIGHT, "steps": [{"line": 2}, {"line": 9, "file": "library.py"}, {"line": 4}]}
    result = run("inspect", "a.py", "f(3)", "--trace", "t.json", "--json", trace=trace)
    assert json.loads(result.stdout)["checked_steps"] == 2


def test_a_trace_may_be_pasted_from_a_chat(tmp_path):
    program, chat = tmp_path / "one.py", tmp_path / "chat.txt"
    program.write_text("def f():\n    return 1\n")
    chat.write_text('Here:\n```json\n{"steps": [2], "output": "2"}\n```\nAnything else?')
    done = remind("inspect", program, "f()", "--trace", chat)
    assert (done.returncode, "error[wrong-output]" in done.stdout) == (1, True)
    chat.write_text("It returns 2.")
    done = remind("inspect", program, "f()", "--trace", chat)
    assert (done.returncode, "no complete object with `steps`" in done.stderr) == (2, True)
