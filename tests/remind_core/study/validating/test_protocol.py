"""The validation protocol on each kind of benchmark, with real runs."""

import base64
import json
import pickle
import zlib

import pytest

from exerscope_core.errors import InputError
from exerscope_core.metrics.constructs import constructs
from exerscope_core.source import lines_of, parse
from tests.support.model_server import ScriptedServer, agent_of, error
from tests.support.problems import asked, livecodebench
from tests.support.shared import data, unpacked
from tests.support.study import doubler, doubling_rows, study, write_rows


def reasons(benchmark):
    return {(entry.problem, entry.source): entry.reason for entry in benchmark.dropped}


def humaneval(test, name="t/0"):
    return {
        "task_id": name,
        "prompt": 'def f(x):\n    """f(1) is 2."""\n',
        "entry_point": "f",
        "canonical_solution": "    return x * 2\n",
        "test": f"def check(candidate):\n    {test}\n",
    }


def test_calls_are_recorded_as_a_check_makes_them(validate):
    row = humaneval("for x in [0, *range(40)]: assert candidate([x]) == [x, x]")
    mutating = "def f(x):\n    x += x\n    return x"
    late_fault = "def f(x):\n    return x * 2 if x != [39] else None"
    kept = validate([row], {"a": {"t/0": mutating}})
    assert asked(kept, "t/0", "a") == [(f"f([{x}])", f"[{x}, {x}]") for x in range(15)]
    (dropped,) = validate([row], {"a": {"t/0": mutating}, "b": {"t/0": late_fault}}).dropped
    assert (dropped.source, dropped.reason, dropped.detail) == (
        "b",
        "gives a wrong result",
        "f([39])",
    )


def test_the_truth_is_what_each_sources_own_code_gives(validate):
    row = humaneval("assert abs(candidate(4.0)) == 2 and candidate(float('inf'))")
    roots = {"a": {"t/0": "    return x ** 0.5"}, "b": {"t/0": "    return -x ** 0.5"}}
    kept = validate([row], roots)
    assert asked(kept, "t/0", "a") == [("f(4.0)", "2.0"), ("f(float('inf'))", "inf")]
    assert asked(kept, "t/0", "b")[0] == ("f(4.0)", "-2.0")


def test_each_drop_has_its_reason(validate):
    solutions = {
        "syntax": "def f(x:",
        "raises": "def f(x): return 1 / 0",
        "exits": "import os\ndef f(x): os._exit(0)",
        "good": "def f(x):\n    print('noise', end='')\n    return 2\nassert f(1) == 3",
    }
    rows = [humaneval("assert candidate(1) == 2", name) for name in [*solutions, "absent"]]
    result = validate(rows, {"a": solutions})
    assert list(result.kept) == ["good"]
    assert reasons(result) == {
        ("syntax", "a"): "is not valid Python",
        ("raises", "a"): "raises an exception",
        ("exits", "a"): "crashes",
        ("absent", "a"): "has no solution",
    }


def test_a_time_out_is_reported_as_one(validate):
    endless = {"a": {"t/0": "    while True: pass"}}
    result = validate([humaneval("assert candidate(1) == 2")], endless, run_seconds=0.3)
    assert reasons(result) == {("t/0", "a"): "runs past the limit on time or memory"}


def test_humaneval_plus_takes_its_outputs_from_the_reference(validate):
    rows = [
        humaneval("", name) | {"base_input": [[1]], "plus_input": [[-2.5]], "atol": 0.01}
        for name in ("close", "base-only")
    ]
    solutions = {"close": "    return x * 2 - (x < 0) / 1000", "base-only": "    return abs(x) * 2"}
    result = validate(rows, {"a": solutions})
    assert asked(result, "close", "a") == [("f(1)", "2.0"), ("f(-2.5)", "-5.001")]
    assert reasons(result) == {("base-only", "a"): "gives a wrong result"}


def test_livecodebench_functional_and_stdin(validate):
    rows = [
        livecodebench(
            "functional",
            [{"input": '[1, 1]\n"a"', "output": '[2, "a"]'}],
            [{"input": f"{[0] * 2000}\ntrue", "output": "[2000, true]"}],
            metadata='{"func_name": "go"}',
        ),
        livecodebench(
            "stdin", [{"input": "2", "output": "4"}], [{"input": "3", "output": "9 \r\n"}]
        ),
        livecodebench("private", [{"input": "2", "output": "4"}], [{"input": "3", "output": "9"}]),
    ]
    solutions = {
        "functional": "class Solution:\n def go(_, a: List, b): return Counter(a).total(), b",
        "stdin": "if __name__ == '__main__':\n    print(int(input()) ** 2)",
        "private": "print(int(input()) * 2)",
    }
    result = validate(rows, {"a": solutions})
    assert asked(result, "functional", "a") == [("Solution().go([1, 1], 'a')", "(2, 'a')")]
    assert asked(result, "stdin", "a") == [("2", "4\n"), ("3", "9\n")]
    assert reasons(result) == {("private", "a"): "gives a wrong result"}


def test_private_tests_are_never_unpickled(validate, tmp_path):
    class Planted:
        def __reduce__(self):
            return open, (str(tmp_path / "unpickled"), "w")

    packed = base64.b64encode(zlib.compress(pickle.dumps(Planted()))).decode()
    rows = [
        livecodebench("pickle", [], private_test_cases=packed),
        livecodebench("garbled", [], private_test_cases="eJxr"),
    ]
    result = validate(rows, {"a": {"pickle": "pass", "garbled": "pass"}})
    assert [entry.reason for entry in result.dropped] == ["cannot be used"] * 2
    assert "other than one string" in result.dropped[0].detail
    assert not (tmp_path / "unpickled").exists()


def test_a_release_and_a_date_window(validate, tmp_path):
    days = ["2023-09-30", "2023-10-01", "2025-01-31T23:00:00", "2025-02-01", "2024-06-01"]
    rows = [livecodebench(day, [], contest_date=day) for day in days]
    (folder := tmp_path / "lcb").mkdir()
    for name, part in {"test": rows[:2], "test2": rows[2:4], "test3": rows[4:]}.items():
        write_rows(folder / f"{name}.jsonl", part)
    solutions = {"a": dict.fromkeys(days, "")}
    result = validate(folder, solutions, release="release_v2", since="2023-10", until="2025-01")
    assert [entry.problem for entry in result.dropped] == days[1:3]
    with pytest.raises(InputError, match=r"test4\.jsonl is missing"):
        validate(folder, solutions, release="release_v5")


def test_recorded_outputs_stand_unless_they_are_verified(validate):
    rows = doubling_rows(2)
    rows[1]["output"] = "7"
    assert asked(validate(rows), "p1", "reference") == [("f(1)", "7")]
    assert reasons(validate(rows, verify=True)) == {("p1", "reference"): "gives a wrong result"}


def test_own_problems(validate):
    code = "def f(x):\n    return 'long' * 2000 if x == 0 else x  # The answer."
    rows = [
        {
            "id": "mixed",
            "code": code,
            "tests": ["f(0)", "f('\\ud800')", {"call": "f(2)", "output": 2}],
        },
        {"id": "long", "code": code, "tests": ["f(0)"]},
        {"id": "broken", "code": code, "tests": ["f()"]},
        {"id": "statement", "code": code, "tests": ["x = f(1)"]},
    ]
    result = validate(rows)
    assert asked(result, "mixed", "reference") == [("f('\\ud800')", "'\\ud800'"), ("f(2)", "2")]
    assert "answer" not in result.kept["mixed"]["reference"][0].code
    assert reasons(result) == {
        ("long", None): "has no test that can be asked and graded",
        ("broken", None): "has reference code that raises an exception",
        ("statement", None): "cannot be used",
    }


def test_own_code_is_always_run_and_loses_its_own_tests(validate):
    code = "def f(x):\n    return str(x)\nassert f(1) == '1'\n"
    rows = [
        {"id": "quoted", "code": code, "tests": [{"call": "f(1)", "expected": "'1'"}]},
        {"id": "bare", "code": code, "tests": [{"call": "f(1)", "expected": "1"}]},
        {"id": "both", "code": "f = abs\nprint(f(-2))", "tests": ["f(-1)", {"stdin": ""}]},
    ]
    result = validate(rows)
    assert "assert" not in result.kept["quoted"]["reference"][0].code
    assert asked(result, "both", "reference") == [("f(-1)", "1"), ("", "2\n")]
    assert [(each.problem, each.detail) for each in result.dropped] == [
        ("bare", "f(1) gives '1', not 1")
    ]


def test_a_solution_may_be_a_models_whole_reply(validate):
    script = "print(int(input()) * 2)"
    replies = {
        "listed": f"1. The code:\n   ```python\n   {script}\n   ```\n2. Done.",
        "sample": f"```python\n{script}\n```\nInput:\n```\n{'1 ' * 50}\n```",
        "mended": f"```\nprint(int(input()) * 3 + 0)\n```\nNo:\n```py\n{script}\n```",
        "unclosed": f"```python\n{script}",
        "code": f'fence = """\n```\n"""\n{script}',
    }
    rows = [livecodebench(name, [{"input": "2", "output": "4"}]) for name in replies]
    assert list(validate(rows, {"a": replies}).kept) == list(replies)


def test_a_fault_of_the_machine_is_not_remembered(validate, tmp_path, monkeypatch):
    folder = tmp_path / "packages"
    monkeypatch.setenv("PYTHONPATH", str(folder))
    code = "from late import f\n"
    rows = [{"id": "a", "code": code, "tests": [{"call": "f(-1)", "expected": "1"}]}]
    assert "No module named 'late'" in validate(rows).dropped[0].detail
    folder.mkdir()
    (folder / "late.py").write_text("f = abs")
    assert list(validate(rows).kept) == ["a"]


def test_a_problem_waits_for_a_solution_whose_request_failed(tmp_path):
    rows = [humaneval("assert candidate(1) == 2", "a"), humaneval("assert candidate(2) == 4", "b")]
    rows[1]["prompt"] += "    # Busy.\n"
    dataset, busy = write_rows(tmp_path / "set.jsonl", rows), [True]

    def respond(body):
        if agent_of(body):
            return doubler(body)
        return error(503) if busy and "Busy" in str(body) else "def f(x):\n    return x + x"

    with ScriptedServer(respond) as server:
        summary = study(tmp_path / "out", server, dataset).summary
        assert (summary.datasets[0].pending, summary.datasets[0].dropped) == (1, [])
        assert (summary.cells[0].source, summary.cells[0].complete) == ("m", False)
        busy.clear()
        result = study(tmp_path / "out", server, dataset)
    assert (result.summary.cells[0].problems, result.spent.calls) == (2, 2)


def test_the_built_in_problems_all_run_and_cover_every_construct(validate):
    result = validate("builtin")
    assert (len(result.kept), result.dropped) == (30, [])
    codes = {case.code for case in result.cases()}
    assert {tag.construct for code in codes for tag in constructs(parse(code), lines_of(code))} >= {
        *("basic", "if", "for", "while", "try", "match"),
        *("nested-if", "nested-loop", "recursion", "comprehension"),
    }


def test_the_first_recorded_solutions_agree_with_their_authors_flags(validate):
    files = {path.stem: path for path in sorted(data("humaneval-solutions").glob("*.jsonl"))}
    result = validate(data("HumanEval.jsonl.gz"), files, limit=6)
    rows = [json.loads(line) for path in files.values() for line in path.read_text().splitlines()]
    unsolved = {row["task_id"] for row in rows if not row["is_solved"]}
    assert list(result.kept) == [n for i in range(6) if (n := f"HumanEval/{i}") not in unsolved]


def test_a_published_livecodebench_row(validate):
    code = "for _ in range(int(input())):\n    print('NO' if input() in ('bca', 'cab') else 'YES')"
    result = validate(data("livecodebench-generation-row.jsonl"), {"a": {"1873_A": code}})
    assert asked(result, "1873_A", "a")[1] == ("1\nabc\n", "YES\n")


def test_published_execution_benchmarks(validate):
    assert len(validate(data("cruxeval.jsonl"), limit=50).kept) == 50
    path = data("livecodebench-execution-102.jsonl")
    rows = map(json.loads, path.read_text().splitlines())
    late = {row["id"] for row in rows if row["contest_date"] >= "2023-10"}
    assert {case.id for case in validate(path, since="2023-10").cases()} == late
    (folder,) = unpacked("exerscope-artifact.tar.gz").glob("**/dataset/classeval")
    assert {case.call for case in validate(folder, limit=5).cases()} == {"Test().test()"}
