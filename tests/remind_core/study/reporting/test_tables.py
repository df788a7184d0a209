import pytest

from exerscope_core.metrics.intervals import mcnemar
from remind_core.study.config import make_config
from remind_core.study.observer import Observer
from remind_core.study.reporting.table import Number, Table, as_latex
from remind_core.study.runner import run_study
from tests.support.model_server import ScriptedServer, answering
from tests.support.study import doubling_rows, study, write_rows


@pytest.mark.parametrize(
    ("wins", "losses", "p"), [(0, 0, 1), (3, 3, 1), (6, 0, 1 / 32), (1, 9, 11 / 512)]
)
def test_mcnemar(wins, losses, p):
    assert mcnemar(wins, losses) == pytest.approx(p)


def test_latex_keeps_names_as_text():
    table = Table(
        "t", "Table 2. A_b", "50%.", ["x&y", "n"], [["[\\input{a}\n\n$", Number(1.25, ".2f")]]
    )
    lines = as_latex(table).splitlines()
    assert r"\caption{A\_b. 50\%.}" in lines
    assert r"x\&y & n \\" in lines
    assert r"{[}\textbackslash{}input\{a\} \$ & 1.25 \\" in lines


def test_each_stage_reports_from_its_start(tmp_path):
    class Noting(Observer):
        def progress(self, stage, done, total):
            stages.setdefault(stage, []).append((done, total))

    stages, dataset = {}, write_rows(tmp_path / "set.jsonl", doubling_rows(2))
    with ScriptedServer(answering("0")) as server:
        settings = {
            "models": [{"name": "m", "base_url": server.url}],
            "benchmarks": [{"dataset": str(dataset)}],
            "methods": ["cot"],
        }
        run_study(make_config(settings), tmp_path / "out", observer=Noting())
    for stage in ("Running the tests", "Predicting", "Scoring risk"):
        assert stages[stage] == [(0, 2), (1, 2), (2, 2)]


def test_names_and_answers_stay_text_in_every_file(tmp_path):
    odd = "=<script>$^{"
    rows = [*doubling_rows(1), {"id": odd, "code": "def f(:", "call": "f()", "output": "1"}]
    dataset, out = write_rows(tmp_path / "set.jsonl", rows), tmp_path / "out"
    with ScriptedServer(answering("'<script>'")) as server:
        study(out, server, dataset, model={"name": odd}, benchmark={"name": odd}, report=True)
    page = (out / "report.html").read_text(encoding="utf-8")
    assert "<script" not in page
    assert "=&lt;script&gt;$^{" in page
    assert (
        (out / "tables" / "dropped.csv").read_text().splitlines()[1].startswith(f"'{odd},'{odd},")
    )
