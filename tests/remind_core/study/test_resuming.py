import json
import signal
import sqlite3
import subprocess
import sys
import threading
from collections import Counter
from contextlib import closing

import pytest

from exerscope_core.errors import InputError
from remind_core.study.storage.store import Store
from tests.support.model_server import HANG, ScriptedServer, agent_of, error, reply_with
from tests.support.study import (
    KillDrill,
    argument_of,
    doubler,
    doubling_rows,
    mark,
    study,
    write_rows,
)

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")


@pytest.fixture
def data(tmp_path):
    return write_rows(tmp_path / "doubling.jsonl", doubling_rows(9))


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def command(data, out, server, *more, first):
    """Runs the code `first` before the study. A `preexec_fn` can deadlock beside threads."""
    code = f"{first}; import sys, remind_server.cli.main as cli; sys.exit(cli.main())"
    words = ["--dataset", data, "--out", out, "--base-url", server.url, "--no-report", *more]
    words += ["--model", "m", "--method", "cot"]
    return [sys.executable, "-B", "-P", "-c", code, "study", *map(str, words)]


def test_kills_cost_only_the_requests_in_flight(tmp_path):
    needed, _ = KillDrill(tmp_path, problems=3).run(kills=3, seed=1)
    # Each model writes 3 solutions, and for each of 6 programs one rewrite and 2 x 4 predictions.
    assert needed == 2 * (3 + 6 * (1 + 2 * 4))


def test_a_failed_request_is_not_a_wrong_answer_and_is_asked_again(data, out):
    def failing(body):
        return error(500) if argument_of(body) in (1, 3) else doubler(body)

    with ScriptedServer(failing) as server:
        first = study(out, server, data)
        (cell,) = first.summary.cells
        assert (cell.complete, cell.problems, cell.unfinished_problems) == (False, 7, 2)
        assert cell.accuracy == pytest.approx(5 / 7)
        assert first.troubles[0].startswith("2 of the requests to m failed.")
        assert "71.4{*}" in (out / "tables" / "table2.tex").read_text()
        assert (out / "tables" / "table2.csv").read_text().splitlines()[1].endswith(",no")

        server.respond, before = doubler, len(server.requests)
        (cell,) = study(out, server, data).summary.cells
    assert sorted(map(argument_of, server.requests[before:])) == [1, 3]
    assert (cell.complete, cell.accuracy) == (True, pytest.approx(6 / 9))


def test_a_reply_with_no_answer_is_wrong_and_counted_apart(data, out):
    with ScriptedServer(lambda b: "I cannot say." if argument_of(b) == 1 else doubler(b)) as server:
        summary = study(out, server, data).summary
    (cell,) = summary.cells
    assert summary.cautions()[0].startswith("m gave no usable answer in 1 of 9 predictions.")
    assert (cell.complete, cell.problems, cell.unanswered) == (True, 9, 1)
    assert cell.accuracy == pytest.approx(5 / 9)


def test_a_step_that_did_not_fit_the_context_is_marked_and_asked_again(data, out):
    def cramped(body):
        if agent_of(body) == "rhda-reflect" and argument_of(body) == 3:
            return error(400, "The request exceeds the context size")
        return doubler(body)

    def roomy(body):
        amends = agent_of(body) == "rhda-amend"
        return reply_with(body, "6") if amends else "VERDICT: FLAWED"

    with ScriptedServer(cramped) as server:
        summary = study(out, server, data, methods=["rhda"], rounds=1).summary
        assert (summary.cells[0].shortened, summary.cells[0].accuracy) == (1, 6 / 9)
        assert "did not fit its context" in summary.cautions()[0]
        server.respond = roomy
        result = study(out, server, data, methods=["rhda"], rounds=1)
    (cell,) = result.summary.cells
    assert (result.spent.calls, cell.shortened, cell.accuracy) == (2, 0, 7 / 9)


@pytest.mark.parametrize("method", ["remind", "remind-no-inspector"])
def test_an_unusable_trace_costs_the_same_whichever_reply_comes_first(data, out, method):
    with ScriptedServer(lambda b: "?" if agent_of(b) == "executor" else doubler(b)) as server:
        (cell,) = study(out, server, data, methods=[method]).summary.cells
    assert (cell.unanswered, cell.mean_calls) == (9, 2)
    assert server.agents == ["executor"] * 18


def test_a_storm_of_429s_is_ridden_out(data, out):
    tries = Counter()

    def stormy(body):
        tries[mark(body)] += 1
        return error(429) if tries[mark(body)] <= 4 else doubler(body)

    with ScriptedServer(stormy) as server:
        (cell,) = study(out, server, data).summary.cells
    assert (cell.complete, cell.accuracy) == (True, pytest.approx(6 / 9))


def test_an_endless_storm_stops_the_run_and_loses_nothing(tmp_path, out):
    data = write_rows(tmp_path / "doubling.jsonl", doubling_rows(60))
    model = {"retries": 0, "concurrency": 1}
    with ScriptedServer(
        lambda b: doubler(b) if len(server.requests) <= 5 else error(429)
    ) as server:
        result = study(out, server, data, model=model)
        assert result.troubles[0] == "m failed 20 requests in a row."
        assert (len(server.requests), result.summary.cells[0].problems) == (25, 5)
        server.respond = doubler
        result = study(out, server, data, model=model)
    assert (result.summary.complete, result.spent.calls) == (True, 55)


@pytest.mark.parametrize(("budget", "calls"), [({"calls": 4}, 4), ({"tokens": 200}, 2)])
def test_a_budget_stops_the_run(data, out, budget, calls):
    with ScriptedServer(doubler) as server:
        result = study(out, server, data, budget=budget, model={"concurrency": 1})
        assert len(server.requests) == result.summary.cells[0].problems == calls
        assert result.troubles[0].startswith("The budget of")
        assert study(out, server, data).summary.complete
    assert len(server.requests) == 9


@pytest.mark.parametrize(
    ("change", "calls"),
    [
        ({"model": {"parameters": {"seed": 2}}}, 9),
        ({"model": {"model": "other"}}, 9),
        ({"methods": ["cot", "coc"]}, 9),
        ({"model": {"name": "renamed", "model": "m", "concurrency": 2, "timeout": 500}}, 0),
        ({"rounds": 1}, 0),
    ],
)
def test_only_what_changes_an_answer_is_asked_again(data, out, change, calls):
    with ScriptedServer(doubler) as server:
        study(out, server, data)
        assert study(out, server, data, **change).spent.calls == calls


def test_another_endpoint_is_another_model_unless_a_deployment_is_named(data, out):
    with ScriptedServer(doubler) as one, ScriptedServer(doubler) as other:
        assert [study(out, each, data).spent.calls for each in (one, other)] == [9, 9]
        named = {"deployment": "cluster"}
        assert [study(out, each, data, model=named).spent.calls for each in (one, other)] == [9, 0]


def test_an_edited_benchmark_leaves_no_stale_result(data, out):
    rows = doubling_rows(3)
    with ScriptedServer(doubler) as server:
        study(out, server, data, methods=["cot", "coc"])
        rows[0]["output"] = "1"
        rows[1]["code"] = "def f(x):\n    return 2 * x"
        result = study(out, server, write_rows(data, rows))
    assert (result.spent.calls, result.summary.cells[0].accuracy) == (1, 1)
    assert len((out / "results.jsonl").read_text().splitlines()) == 3
    assert not (out / "tables" / "table4.csv").exists()


def test_expected_outputs_reach_no_prompt(tmp_path):
    def doubting(body):
        return "VERDICT: FLAWED" if agent_of(body) == "rhda-reflect" else doubler(body)

    prompts, scores = [], []
    for offset in (0, 987654):
        data = write_rows(tmp_path / "doubling.jsonl", doubling_rows(2, offset))
        with ScriptedServer(doubting) as server:
            result = study(tmp_path / str(offset), server, data, methods=["all"])
        prompts.append(set(map(mark, server.requests)))
        scores.append(sum(cell.accuracy for cell in result.summary.cells))
        assert {"rhda-amend", "inspector", "refinement", "mutation"} <= set(server.agents)
    assert prompts[0] == prompts[1]
    assert scores[0] > scores[1] == 0


def test_concurrency_is_reached_and_never_passed(data, out):
    together, lock, counts = threading.Barrier(3), threading.Lock(), [0]

    def counting(body):
        with lock:
            counts.append(counts[-1] + 1)
        together.wait()
        with lock:
            counts.append(counts[-1] - 1)
        return doubler(body)

    with ScriptedServer(counting) as server:
        assert study(out, server, data, model={"concurrency": 3}).summary.complete
    assert max(counts) == 3


@posix_only
def test_a_second_process_is_refused_and_ctrl_c_keeps_what_was_paid_for(data, out):
    heed = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    with ScriptedServer(lambda b: doubler(b) if len(server.requests) <= 4 else HANG) as server:
        first = subprocess.Popen(
            command(data, out, server, "--concurrency", 1, first=heed),
            stderr=subprocess.PIPE,
            text=True,
        )
        try:
            server.wait_for(5)
            with pytest.raises(InputError, match="Another study is running"):
                study(out, server, data)
            first.send_signal(signal.SIGINT)
            _, said = first.communicate()
        finally:
            first.kill()
        assert first.returncode == 130
        assert "Stopped." in said
        assert "Traceback" not in said
        server.respond = doubler
        assert study(out, server, data).spent.calls == 5


@posix_only
def test_a_full_disk_loses_not_even_the_replies_on_their_way(tmp_path, out):
    # There is room for 36 pages, a reply takes two, and four more replies can be on their way.
    fill = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, 150_000))"
    data = write_rows(tmp_path / "doubling.jsonl", doubling_rows(40))
    with ScriptedServer(doubler) as server:
        full = subprocess.run(
            command(data, out, server, first=fill), capture_output=True, text=True
        )
        assert full.returncode == 2
        assert "free some space" in full.stderr
        assert "Traceback" not in full.stderr
        assert 0 < len(server.requests) < 40
        assert study(out, server, data).summary.complete
    assert len(server.requests) == 40


def test_no_key_is_written_down(data, out, monkeypatch):
    monkeypatch.setenv("LAB_KEY", "hunter2hunter2")
    with ScriptedServer(
        lambda b: doubler(b) if argument_of(b) else error(400, "hunter2hunter2")
    ) as server:
        result = study(out, server, data, model={"api_key_env": "LAB_KEY"})
    assert server.headers[0]["authorization"] == "Bearer hunter2hunter2"
    written = b"".join(path.read_bytes() for path in out.rglob("*") if path.is_file())
    assert b"hunter2" not in written + json.dumps(result.troubles).encode()


def test_the_usual_key_does_not_go_to_an_endpoint_that_a_file_names(data, out, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "hunter2")
    with ScriptedServer(doubler) as server:
        study(out, server, data)
    assert "hunter2" not in json.dumps(server.headers)


@pytest.mark.parametrize(
    ("statement", "message"),
    [("PRAGMA user_version = 4", "has format 4"), ("PRAGMA application_id = 1", "not a study's")],
)
def test_another_store_is_refused_and_left_as_it_is(out, statement, message):
    with Store.open(out) as store:
        store.put("replies", "key", {})
    with closing(sqlite3.connect(out / "study.sqlite")) as database:
        database.execute(statement)
    before = (out / "study.sqlite").read_bytes()
    with pytest.raises(InputError, match=message), Store.open(out):
        pass
    assert (out / "study.sqlite").read_bytes() == before


def test_results_replace_no_file_of_the_users(data, out):
    out.mkdir()
    (out / "summary.json").write_text("mine")
    with ScriptedServer(doubler) as server:
        with pytest.raises(InputError, match="holds no study"):
            study(out, server, data)
        assert (out / "summary.json").read_text() == "mine"
        (out / "summary.json").unlink()
        study(out, server, data)
        with pytest.raises(InputError, match=r"would replace .*results\.jsonl"):
            study(out, server, out / "results.jsonl")


def test_a_damaged_store_is_named(tmp_path):
    (tmp_path / "study.sqlite").write_text("Not a database. " * 100)
    with pytest.raises(InputError, match="damaged"), Store.open(tmp_path):
        pass
