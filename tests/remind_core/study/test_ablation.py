"""`remind` and its ablation without variants ask the Inspector's model by the same rule."""

import json

import pytest

from remind_core.study.reporting.summary import Summary
from tests.support.model_server import ScriptedServer, agent_of, reply_with
from tests.support.study import argument_of, doubling_rows, study, write_rows

METHODS = ["remind", "remind-no-mutator"]


def wrong_but_correctable(body):
    """Every first trace has the same wrong answer, and the Inspector's model sees that."""
    if agent_of(body) == "inspector" and "Ending: returns -1" in str(body):
        return {"faults": [{"trace": "original", "step": 0, "line": 2, "feedback": "Double it."}]}
    answer = 2 * argument_of(body) if agent_of(body) == "refinement" else -1
    return reply_with(body, str(answer), steps=[{"line": 2}, {"line": 3}])


@pytest.mark.parametrize(
    ("settings", "rule", "accuracy"),
    [({}, "always", 1), ({"ask_inspector": "on-findings"}, "on-findings", 0)],
)
def test_both_score_alike_and_the_report_names_the_rule(tmp_path, settings, rule, accuracy):
    data, out = write_rows(tmp_path / "d.jsonl", doubling_rows(2)), tmp_path / "out"
    with ScriptedServer(wrong_but_correctable) as server:
        summary = study(out, server, data, methods=METHODS, report=True, **settings).summary
    assert [(cell.method, cell.accuracy) for cell in summary.cells] == [
        (method, accuracy) for method in METHODS
    ]
    assert f"ask_inspector = {rule}" in (out / "report.html").read_text("utf-8")
    assert json.loads((out / "summary.json").read_text("utf-8"))["ask_inspector"] == rule


def test_an_outcome_under_one_rule_is_not_taken_for_the_other(tmp_path):
    data, out = write_rows(tmp_path / "d.jsonl", doubling_rows(1)), tmp_path / "out"
    with ScriptedServer(wrong_but_correctable) as server:
        cheap = study(out, server, data, methods=["remind"], ask_inspector="on-findings").summary
        full = study(out, server, data, methods=["remind"]).summary
    assert (cheap.cells[0].accuracy, full.cells[0].accuracy) == (0, 1)
    assert server.agents.count("executor") == 3, "the stored traces serve both"
    earlier = full.model_dump(exclude={"ask_inspector"})
    assert Summary.model_validate(earlier).ask_inspector is None
