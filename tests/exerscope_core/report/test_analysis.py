from dataclasses import replace

import pytest

from exerscope_core.datasets.records import Case, Dataset, Result, Results, VariableValue
from exerscope_core.report.analysis import analyze
from exerscope_core.report.recorded import check_recorded
from exerscope_core.report.statistics import Share
from exerscope_core.report.tables import report_json
from exerscope_core.traces.execution import Execution, Reason


def branching(ifs, dataset="set"):
    code = "def f(x):\n" + "    if x: x += 1\n" * ifs + "    return x"
    return Case(f"ifs{ifs}", dataset, f"ifs{ifs}", code, "f(0)", "", "0")


def analysed(answers, **options):
    results = [Result("m", case.dataset, case.id, (answer,)) for case, answer in answers]
    return analyze(Dataset([case for case, _ in answers]), Results(results), risk=False, **options)


def test_a_program_counts_once_for_each_construct():
    analysis = analysed([(branching(0), "0"), (branching(1), "0"), (branching(3), "9")])
    assert {row.construct: row.right for row in analysis.constructs} == {
        "basic": Share(1, 1),
        "if": Share(1, 2),
    }


def test_rho_is_over_the_first_ten_bins_and_over_all_programs():
    analysis = analysed([(branching(n), "0" if n < 5 or n > 9 else "9") for n in range(15)])
    [trend] = [trend for trend in analysis.trends if trend.metric == "cyclomatic"]
    assert [*trend.bins] == [*range(1, 16)]
    assert (trend.over_bins.n, trend.over_programs.n) == (10, 15)
    assert trend.over_bins.rho == pytest.approx(-0.8704, abs=1e-4)
    assert trend.over_programs.rho == pytest.approx(0)


def test_trends_are_also_given_within_each_data_set():
    analysis = analysed([(branching(n, name), "0") for n, name in enumerate("aab")])
    sizes = {t.dataset: t.over_programs.n for t in analysis.trends if t.metric == "cognitive"}
    assert sizes == {None: 3, "a": 2, "b": 1}


def test_paths_count_where_the_call_can_reach_and_lines_everywhere():
    case = branching(1)
    case = replace(case, code=f"def unused(x):\n    while x: pass\n{case.code}")
    [program] = report_json(analysed([(case, "0")]))["programs"]
    assert (program["constructs"], program["tags"][0]["span"]["start_line"]) == (["if"], 4)
    assert [program[name] for name in ("cyclomatic", "cognitive", "lines_of_code")] == [2, 1, 5]


def test_code_that_does_not_parse_is_still_graded():
    analysis = analysed([(replace(branching(0), code="def f(:"), "0"), (branching(1), "9")])
    assert analysis.accuracy[0].right == Share(1, 2)
    assert ["syntax error" in program.unmeasured for program in analysis.unmeasured] == [True]


def test_samples_and_variables():
    variables = (VariableValue(2, "x", "[1]", "[2]"), VariableValue(3, "x", "[1]", "[ 1 ]"))
    result = Result("m", None, "ifs0", ("0", "1", "1", "1", "1"), variables=variables)
    report = report_json(analyze(Dataset([branching(0)]), Results([result]), risk=False))
    cell = report["accuracy"]["m"]["set"]
    assert [cell[name] for name in ("correct", "total", "pass_at_1", "pass_at_5")] == [
        1,
        1,
        20,
        100,
    ]
    assert [[*row.values()][1:] for row in report["types"]] == [
        ["outputs", "Int", 1, 1, 1],
        ["variables", "List", 2, 2, 1],
    ]


def test_real_runs_give_counts_and_contradictions():
    loop = "def f(n):\n    for i in range(n):\n        pass\n    return n"
    cases = [
        Case("fine", "set", "p", loop, "f(3)", "", "3"),
        Case("stale", "set", "p", loop, "f(4)", "", "5"),
        Case("crash", "set", "q", "import os\ndef f(): os._exit(1)", "f()", "", "1"),
    ]
    report = report_json(analysed([(case, "3") for case in cases], dynamic=True))
    assert [(p["run"], p["loop_iterations"], p["loop_length"]) for p in report["programs"]] == [
        ("agrees", {2: 3}, 4),
        ("contradicts", {2: 4}, 5),
        ("unfinished", None, None),
    ]
    assert report["contradictions"] == [
        {"dataset": "set", "id": "stale", "recorded": "5", "actual": "4"}
    ]


@pytest.mark.parametrize(
    ("change", "run", "verdict"),
    [
        ({}, Execution("limit", reason=Reason(message="Out of time.")), "unfinished"),
        ({}, Execution("raised", raises="ModuleNotFoundError"), "unfinished"),
        ({}, Execution("raised", raises="KeyError"), "contradicts"),
        ({"expected": "raises KeyError"}, Execution("raised", raises="KeyError"), "agrees"),
        ({"expected": "'KeyError'"}, Execution("raised", raises="KeyError"), "contradicts"),
        ({}, Execution("returned", output="<A object at 0x1>"), "unclear"),
        ({"printed": True, "expected": "a"}, Execution("returned", output="'a'"), "agrees"),
        ({"printed": True, "expected": "a"}, Execution("returned", output="'b'"), "contradicts"),
        ({"printed": True}, Execution("returned", output="Decimal('0')"), "unclear"),
        ({"call": None}, Execution("returned", stdout="0\n"), "agrees"),
        ({"call": None}, Execution("returned", stdout="no\n"), "contradicts"),
    ],
)
def test_only_a_clear_difference_contradicts_the_record(change, run, verdict):
    assert check_recorded(replace(branching(0), **change), run).verdict == verdict
