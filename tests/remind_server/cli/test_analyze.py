import json
from pathlib import Path

import pytest

from tests.support.command import remind
from tests.support.shared import ROOT

PROGRAMS = ROOT / "examples/analyze/programs.jsonl"
RESULTS = ROOT / "examples/analyze/results.csv"


def analyze(out, *words, dataset=PROGRAMS, results=RESULTS):
    return remind("analyze", "--dataset", dataset, "--results", results, "--out", out, *words)


def test_the_example(tmp_path):
    done = analyze(tmp_path, "--dynamic")
    assert done.returncode == 0, done.stderr
    assert "would change: 3" in done.stdout
    report = json.loads((tmp_path / "report.json").read_text())
    cell = report["accuracy"]["invented-b"]["programs"]
    assert [cell[name] for name in ("correct", "total", "missing", "unanswered")] == [5, 10, 1, 1]
    assert "pass_at_1" not in cell
    assert len(report["programs"]) == 11
    assert all(
        0 <= p[name] <= 100 for p in report["programs"] for name in ("risk", "risk_with_input")
    )
    assert sum("invented-b" in p["risk_with_answer"] for p in report["programs"]) == 9
    assert "risk_with_answer" in {row["score"] for row in report["calibration"]}
    assert report["contradictions"] == []
    names = "constructs cyclomatic cognitive lines_of_code loop_length calibration"
    assert {path.name for path in (tmp_path / "figures").iterdir()} == {
        f"{name}.{ending}"
        for name in [*names.split(), "types_outputs", "types_variables"]
        for ending in ("svg", "pdf")
    }
    assert (tmp_path / "report.html").read_text(encoding="utf-8").count("<img") == 8


def test_merging_by_text_with_a_bad_row_and_no_code_run(tmp_path):
    marker = tmp_path / "ran"
    code = f"open({str(marker)!r}, 'w').close()\ndef f(): pass"
    rows = [{"id": name, "code": code, "call": "f()", "expected": "'a b'"} for name in "xy"]
    programs, one, two = (tmp_path / name for name in ("set.jsonl", "one.csv", "two.csv"))
    programs.write_text("\n".join(map(json.dumps, rows)))
    one.write_text("id;prediction\nx;'ab'\ny;1\nbroken\n")
    two.write_text("id,prediction\nx,1\ny,'a b'\n")
    options = ["--results", f"m={two}", "--merge", "--compare", "text"]
    done = analyze(tmp_path / "out", *options, dataset=programs, results=f"m={one}")
    assert done.returncode == 0, done.stderr
    assert f"Bad rows: 1\n  {one}, line 4: " in done.stderr
    report = json.loads((tmp_path / "out/report.json").read_text())
    assert report["accuracy"]["m"]["set"]["correct"] == 2
    assert not marker.exists()


@pytest.mark.parametrize(
    ("results", "out", "message"),
    [
        ("absent.csv", "out", "does not exist"),
        ("report.json", ".", "would overwrite"),
        ("report.json", "report.json/out", "is not a folder"),
        (RESULTS, ".", "would be lost"),
        ("report.json", "out", "No prediction belongs"),
    ],
)
def test_bad_input_is_one_sentence_and_writes_nothing(tmp_path, results, out, message):
    (tmp_path / "report.json").write_text('{"elsewhere": ["1"]}')
    done = analyze(tmp_path / out, "--no-risk", results=tmp_path / results)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert message in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["report.json"]


def test_lenient_verdicts_are_counted_and_strict_mode_refuses_them(tmp_path):
    truths = {"big": "12000", "word": "'no'", "half": "8.5", "tag": "'a#b'"}
    programs, results = tmp_path / "set.jsonl", tmp_path / "m.csv"
    rows = [
        {"id": name, "code": f"def f(): return {value}", "call": "f()", "expected": value}
        for name, value in truths.items()
    ]
    programs.write_text("\n".join(map(json.dumps, rows)))
    results.write_text('id,prediction\nbig,"12,000"\nword,no\nhalf,"8,5"\ntag,a#WRONG\n')

    def report(*words):
        done = analyze(tmp_path / "out", "--no-risk", *words, dataset=programs, results=results)
        assert "wrong only by a decimal comma" in done.stderr
        return done, json.loads((tmp_path / "out/report.json").read_text())

    done, found = report()
    assert "Read leniently, and wrong by --compare strict: 2" in done.stdout
    assert found["lenient_verdicts"] == {"number": 1, "quotes": 1}
    assert [found["accuracy"]["m"]["set"][name] for name in ("correct", "lenient")] == [2, 2]
    assert "read leniently: 2 verdicts" in (tmp_path / "out/report.html").read_text("utf-8")
    assert '"12,000",number' in (tmp_path / "out/tables/predictions.csv").read_text()

    done, found = report("--compare", "strict")
    assert "wrong only by their spelling: 2" in done.stderr
    assert (found["accuracy"]["m"]["set"]["correct"], found["lenient_verdicts"]) == (0, {})


def test_a_report_of_the_first_release_is_replaced_and_keeps_every_field(tmp_path):
    stored = Path(__file__).with_name("report-v1.json").read_text()
    (tmp_path / "report.json").write_text(stored)
    row = {"id": "a", "dataset": "set", "model": "m", "code": "def f():\n    return 8.5"}
    both = tmp_path / "one.jsonl"
    both.write_text(json.dumps(row | {"call": "f()", "expected": "8.5", "prediction": "8.50"}))
    done = analyze(tmp_path, "--no-risk", dataset=both, results=both)
    assert done.returncode == 0, done.stderr

    def fields_of(old, new):
        if isinstance(old, list):
            return [fields_of(*pair) for pair in zip(old, new, strict=True)]
        is_record = isinstance(old, dict)
        return {name: fields_of(old[name], new[name]) for name in old} if is_record else new

    old, new = json.loads(stored), json.loads((tmp_path / "report.json").read_text())
    assert fields_of(old, new) == old != new


def test_a_frameworks_folder_needs_no_data_set(tmp_path):
    logs = ROOT / "tests/fixtures/other_tools/lm_eval"
    done = remind("analyze", "--results", logs, "--out", tmp_path, "--no-risk")
    assert done.returncode == 0, done.stderr
    accuracy = json.loads((tmp_path / "report.json").read_text())["accuracy"]
    cells = {
        model: (row["tiny"]["task"], row["tiny"]["correct"]) for model, row in accuracy.items()
    }
    assert cells == {"lab/scripted (input)": ("input", 2), "lab/scripted": ("output", 3)}
    assert "Missing predictions" not in done.stdout
    assert "returns 40" in (tmp_path / "report.html").read_text("utf-8")


def test_results_without_programs_ask_for_the_data_set(tmp_path):
    done = remind("analyze", "--results", RESULTS, "--out", tmp_path, "--no-risk")
    assert done.returncode == 2
    assert "Give the programs with --dataset" in done.stderr
