import json

import pytest

from remind_core.study.config import make_config
from remind_core.study.config_file import read_config_file
from remind_server.cli import terminal
from remind_server.cli.main import main
from tests.support.llama import llama_server, needs_llama
from tests.support.model_server import (
    ScriptedServer,
    agent_of,
    answering,
    completion,
    error,
    in_turn,
)
from tests.support.shared import ROOT
from tests.support.study import (
    NO_TIME_LIMIT,
    doubler,
    doubling_rows,
    write_rows,
)

MODEL = '[[models]]\nname = "m"\n'


@pytest.fixture
def study(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_rows(tmp_path / "doubling.jsonl", doubling_rows(4))

    def run(line, *more):
        status = main(["study", *line.split(), *map(str, [*more, "--run-seconds", NO_TIME_LIMIT])])
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def server(monkeypatch):
    with ScriptedServer(doubler) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        yield server


def test_flags_cover_the_simple_case(study, server, tmp_path):
    words = "--dataset doubling.jsonl --model m --method cot --out out --no-report"
    status, _, said = study(words, "--max-calls", 1)
    assert (status, "budget of 1 calls" in said) == (3, True)

    status, shown, _ = study(words)
    assert status == 0
    assert "doubling m reference cot 4 50.0 50.0 1.0" in " ".join(shown.split())
    assert "This run sent 3 requests, for 360 tokens." in shown
    summary = json.loads((tmp_path / "out" / "summary.json").read_text())
    assert json.loads(study(words, "--json")[1]) == summary


def test_a_file_gives_each_model_its_own_settings(study, server, tmp_path, monkeypatch):
    monkeypatch.setenv("LAB_KEY", "secret")
    (tmp_path / "lab").mkdir()
    (tmp_path / "lab" / "study.toml").write_text(
        'methods = ["coc"]\nreport = false\n'
        '[[benchmarks]]\ndataset = "../doubling.jsonl"\nlimit = 3\n'
        f'{MODEL}model = "o1"\napi_key_env = "LAB_KEY"\nparameters.reasoning_effort = "low"\n'
        '[[models]]\nname = "left out"\n',
        encoding="utf-8-sig",
    )
    assert study("lab/study.toml", "--model", "m", "--limit", 1, "--out", "out")[0] == 0
    (body,) = server.requests
    assert (agent_of(body), body["model"], body["reasoning_effort"]) == ("coc", "o1", "low")
    assert server.headers[0]["authorization"] == "Bearer secret"


def test_parameters_by_flag(study, server):
    words = "--dataset doubling.jsonl --limit 1 --model m --method cot --out out --no-report"
    study(words)
    study(words, "--parameter", "temperature=0.7", "--parameter", "reasoning_effort=low")
    asked = [(body["temperature"], body.get("reasoning_effort")) for body in server.requests]
    assert asked == [(0, None), (0.7, "low")]


def test_a_benchmark_is_picked_from_the_file_by_its_name(study, server, tmp_path):
    tables = '[[benchmarks]]\ndataset = "builtin"\n[[benchmarks]]\ndataset = "doubling.jsonl"\n'
    (tmp_path / "study.toml").write_text(f'{MODEL}{tables}name = "Twice"\nlimit = 3\n')
    assert json.loads(study("study.toml --dataset Twice --dry-run --json")[1])["problems"] == 3


def test_a_window_and_a_release_apply_to_the_benchmarks_that_have_them(study, tmp_path):
    rows = [row | {"contest_date": f"2024-0{n}-15"} for n, row in enumerate(doubling_rows(3), 1)]
    write_rows(tmp_path / "dated.jsonl", rows)
    words = "--dataset doubling.jsonl --dataset dated.jsonl --since 2024-02 --release release_v5"
    _, shown, said = study(words, "--method", "evaluate", "--dry-run")
    assert shown == "6 problems and 6 predictions, with no calls to a model.\n"
    assert "doubling.jsonl has no `contest_date`" in said
    assert "dated.jsonl is not split into releases" in said


def test_a_study_that_keeps_nothing_says_why(study, server, tmp_path):
    server.respond = lambda _: "I would rather not."
    status, _, said = study("--model m --source m --limit 2 --out out")
    sentence = "Every problem of builtin was dropped. Most often: is not valid Python (m)."
    assert (status, sentence in said) == (0, True)
    assert sentence in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")


def test_cut_off_replies_are_shown_apart_and_a_flag_asks_them_again(study, server):
    words = "--dataset doubling.jsonl --model m --method cot --out out --no-report"
    server.respond = lambda body: completion("Step one", "length")
    _, shown, said = study(words)
    assert "Cut off Blank doubling m reference cot 4 0.0 0.0 1.0 4 0" in " ".join(shown.split())
    assert "In 4 of 4 predictions, a reply of m was cut off" in said
    assert "--ask-again" in said
    server.respond = doubler
    _, shown, said = study(words, "--ask-again")
    assert ("cot 4 50.0 50.0 1.0 0 0" in " ".join(shown.split()), said) == (True, "")


def test_a_log_shows_how_the_first_request_is_getting_on(study, server, monkeypatch):
    monkeypatch.setattr(terminal, "_LOG_EVERY_SECONDS", 0)
    server.respond = in_turn(error(503), "[ANSWER]0[/ANSWER]")
    words = "--dataset doubling.jsonl --limit 1 --model m --method cot --out out --no-report"
    assert "Predicting: 0 of 1 (m: failed, retry 1 of 5)" in study(words)[2]


def test_a_dead_model_stops_a_study_before_its_download(study, server, monkeypatch):
    monkeypatch.setenv("REMIND_DATA_MIRROR", server.url)
    server.greeting = error(400, "Model Not Exist")
    status, _, said = study("--dataset cruxeval --model retired --out out")
    assert (status, said.count("\n"), server.gets) == (3, 1, [])
    assert "does not know the model retired" in said


def test_a_dry_run_sends_nothing_and_counts_what_a_run_sends(study, server, tmp_path):
    words = "--limit 2 --model m --method cot --method mutation --method rhda --out out"
    estimate = json.loads(study(words, "--dry-run", "--json")[1])
    assert not server.requests
    assert not (tmp_path / "out").exists()
    server.respond = answering("0")
    study(words, "--no-report")
    assert estimate["calls"] == len(server.requests)


def test_bad_rows_cost_only_themselves(study, server, tmp_path):
    good = {"id": "a", "code": "f = abs", "tests": [{"call": "f(0)", "expected": "0"}]}
    write_rows(tmp_path / "own.jsonl", [good, good, {"id": "b", "tests": []}, [1], 2])
    words = "--dataset own.jsonl --model m --method cot --out out --no-report --json"
    status, shown, said = study(words)
    summary = json.loads(shown)
    assert (status, summary["cells"][0]["problems"], len(summary["bad_rows"])) == (0, 1, 4)
    assert "own.jsonl, line 2: line 1 already has the id a" in said
    assert "In all, 4 rows" in said


@pytest.mark.parametrize(
    ("words", "toml", "message"),
    [
        ("", None, "`cot` needs a model"),
        ("--model m --method magic", None, "`magic` is not one of"),
        ("--model m --dataset absent", None, "absent does not exist"),
        ("--model m --concurrency 0", None, "models[1].concurrency"),
        ("--model m --solutions a", None, "takes NAME=FILE"),
        ("--model m --solutions a=doubling.jsonl", None, "no solution for any problem"),
        ("--model m --parameter seed", None, "takes NAME=VALUE"),
        ("--model m --parameter stream=true", None, "`stream` is for the study itself"),
        ("--model m --source n", None, "the source `n`"),
        ("--model m --dataset doubling.jsonl --source m", None, "has no prompts"),
        ("--model m --dataset doubling.jsonl --since 2024-01", None, "date window"),
        ("--model m --since 2024-01", None, "date window"),
        ("--model m --since 2024-13", None, "benchmarks[1].since"),
        ("--model m --out doubling.jsonl", None, "is not a folder"),
        ("", "# Nothing yet.", "holds no settings"),
        ("", "methods = [", "not valid TOML"),
        ("", "a = " + "[" * 5000, "nested too deeply"),
        ("", '[models]\nname = "m"', "[[models]] heading"),
        ("", MODEL + 'api_key = "sk-secret"', "no setting `models[1].api_key`"),
        ("", MODEL + 'api_key_env = "sk-secret"', "name of an environment variable"),
        ("", MODEL + 'api_key_env = "REMIND_UNSET"', "REMIND_UNSET, which is not set"),
        ("", MODEL + MODEL, "same name"),
        ("", MODEL + '[[models]]\nname = "n"\nmodel = "m"', "differ in name alone"),
        ("", MODEL + '[[benchmarks]]\ndataset = "builtin"\n' * 2, "Two benchmarks are called"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_is_one_sentence_and_costs_nothing(study, server, tmp_path, words, toml, message):
    if toml:
        (tmp_path / "study.toml").write_text(toml)
    status, shown, said = study(f"--out out {words}", *(["study.toml"] if toml else []))
    assert (status, shown, server.requests, said.count("\n")) == (2, "", [], 1)
    assert message in said
    assert "secret" not in said


def test_the_papers_set_up():
    config = make_config(read_config_file(ROOT / "examples" / "paper-study.toml"))
    contests = config.benchmarks[1]
    assert len(config.models) == 5
    assert contests.release == "release_v5"
    assert (str(contests.since), str(contests.until)) == ("2023-10-01", "2025-01-31")


def test_the_small_example_needs_no_model(study):
    file = ROOT / "examples" / "small-study.toml"
    status, shown, _ = study("--method evaluate --out out --no-report --json", file)
    assert status == 0
    cells = json.loads(shown)["cells"]
    assert [(cell["problems"], cell["accuracy"]) for cell in cells] == [(5, 1), (2, 1)]


@needs_llama
def test_a_real_server_to_the_report(study, tmp_path):
    words = "--model smol --limit 1 --max-tests 1 --method all --concurrency 1 --out out"
    with llama_server(max_tokens=32) as url:
        status, shown, said = study(words, "--base-url", url, "--json")
    assert status == 0, said
    for cell in json.loads(shown)["cells"]:
        assert cell["problems"] == 1
        assert cell["mean_completion_tokens"] > 0 or cell["method"] == "evaluate"
    assert "ExeRScope analysis" in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
