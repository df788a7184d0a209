"""A server's failure is never scored, and a reply that fell short is counted apart."""

import json
import sqlite3
from contextlib import closing

import pytest

from exerscope_core.errors import InputError
from remind_core.models.protocol import ModelError
from remind_core.study.benchmarks import downloads
from remind_core.study.config import make_config
from remind_core.study.observer import Observer
from remind_core.study.runner import run_study
from tests.support.model_server import ScriptedServer, agent_of, completion, error
from tests.support.shared import ROOT
from tests.support.study import argument_of, doubler, doubling_rows, study, write_rows

SOLUTION = "```python\ndef f(x):\n    return 2 * x\n```"


@pytest.fixture
def data(tmp_path):
    return write_rows(tmp_path / "doubling.jsonl", doubling_rows(6))


@pytest.fixture
def tasks(tmp_path):
    """Problems that the model has to solve before it predicts."""
    test = {"call": "f(1)", "expected": "2"}
    rows = [{"id": name, "prompt": f"Write {name}.", "tests": [test]} for name in "abc"]
    return write_rows(tmp_path / "tasks.jsonl", rows)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def except_for(responses):
    """A `doubler`, but for the calls with these arguments."""
    return lambda body: responses.get(argument_of(body)) or doubler(body)


def solving(**responses):
    def respond(body):
        if agent_of(body):
            return doubler(body)
        return responses.get(body["messages"][0]["content"].split()[1][0], SOLUTION)

    return respond


def stored_rows(out):
    with closing(sqlite3.connect(out / "study.sqlite")) as database:
        return {key: json.loads(row) for key, row in database.execute("SELECT * FROM replies")}


@pytest.mark.parametrize(
    "response",
    [
        completion("", "error"),
        completion("[ANSWER]0[/ANSWER] Or", "abort"),
        completion(None, refusal="No."),
        completion("", "content_filter"),
    ],
)
def test_a_failure_with_status_200_is_not_scored_and_is_asked_again(data, out, response):
    with ScriptedServer(except_for({1: response})) as server:
        (cell,) = study(out, server, data).summary.cells
        assert (cell.complete, cell.problems, cell.unanswered) == (False, 5, 0)
        assert len(stored_rows(out)) == 5
        server.respond = doubler
        result = study(out, server, data)
    assert (result.summary.complete, result.spent.calls) == (True, 1)


@pytest.mark.parametrize("response", [error(429, code="insufficient_quota"), error(402)])
def test_a_spent_quota_stops_that_model_at_once(data, out, response):
    def respond(body):
        return response if body["model"] == "poor" and argument_of(body) else doubler(body)

    with ScriptedServer(respond) as server:
        models = [{"name": n, "base_url": server.url, "concurrency": 1} for n in ("poor", "rich")]
        result = study(out, server, data, models=models)
    assert sum(body["model"] == "poor" for body in server.requests) <= 2
    assert [cell.complete for cell in result.summary.cells] == [False, True]
    assert "is used up" in " ".join(result.troubles)


def test_a_dead_model_is_named_before_anything_is_downloaded_or_spent(data, out, monkeypatch):
    with ScriptedServer(doubler) as dead:
        monkeypatch.setenv(downloads.MIRROR_VARIABLE, dead.url)
        dead.greeting = error(404, "The model `m` has been deprecated")
        with pytest.raises(ModelError, match=r"^m does not work\. .* has been deprecated"):
            study(out, dead, "humaneval")
    assert (len(dead.greetings), dead.gets, dead.requests) == (1, [], [])


def test_a_dead_model_leaves_the_others_their_tables(data, out):
    with ScriptedServer(doubler) as live, ScriptedServer(doubler) as dead:
        dead.greeting = error(404, "The model `old` has been deprecated")
        models = [{"name": "old", "base_url": dead.url}, {"name": "new", "base_url": live.url}]
        result = study(out, live, data, models=models, methods=["cot", "evaluate"])
        assert result.troubles[0].startswith("old does not work.")
        assert (result.summary.complete, dead.requests) == (False, [])
        assert [cell.problems for cell in result.summary.cells] == [0, 6, 6, 6]

        dead.greeting = "OK"
        for _ in range(2):
            assert study(out, live, data, models=models).summary.complete
    assert (len(live.greetings), len(dead.greetings), len(live.requests)) == (1, 2, 6)


@pytest.mark.parametrize(
    ("greeting", "responses", "own_problems"),
    [
        (error(401), {}, 0),
        ("OK", dict.fromkeys("abc", error(500)), 0),
        ("OK", {"b": error(402)}, 1),
    ],
)
def test_no_problem_waits_for_the_solution_of_a_dead_model(
    tasks, out, greeting, responses, own_problems
):
    with ScriptedServer(solving()) as live, ScriptedServer(solving(**responses)) as dead:
        dead.greeting = greeting
        models = [
            {"name": "old", "base_url": dead.url, "concurrency": 1, "retries": 0},
            {"name": "new", "base_url": live.url},
        ]
        summary = study(out, live, tasks, models=models).summary
        cells = {cell.source: cell for cell in summary.cells if cell.reasoner == "new"}
        assert (cells["new"].problems, cells["new"].accuracy) == (3, 1)
        assert cells["old"].problems == own_problems
        assert not cells["new"].complete
        assert "kept without a solution by old" in summary.cautions()[0]

        dead.greeting, dead.respond = "OK", solving(c="```python\ndef f(x):\n    return 0\n```")
        summary = study(out, live, tasks, models=models).summary
    assert (summary.complete, {cell.problems for cell in summary.cells}) == (True, {2})


def test_cut_off_and_blank_replies_are_counted_apart_and_can_be_asked_again(data, out):
    short = {1: completion("Step one", "length"), 2: completion(" "), 4: "I cannot say."}
    with ScriptedServer(except_for(short)) as server:
        summary = study(out, server, data).summary
        (cell,) = summary.cells
        assert (cell.complete, cell.unanswered, cell.cut_off, cell.blank) == (True, 3, 1, 1)
        header, row = (out / "tables" / "cells.csv").read_text().splitlines()
        assert header.endswith("No answer,Cut off,Blank,Complete")
        assert row.endswith(",3,1,1,yes")
        assert study(out, server, data).spent.calls == 0

        server.respond = except_for({1: short[1]})
        result = study(out, server, data, ask_again=True)
        (cell,) = result.summary.cells
        assert (result.spent.calls, cell.unanswered, cell.cut_off, cell.blank) == (2, 2, 1, 0)

        server.respond = doubler
        result = study(out, server, data, ask_again=True)
    assert (result.spent.calls, result.summary.can_ask_again) == (1, False)
    assert json.dumps(stored_rows(out)).count("Step one") == 2


def test_thinking_with_no_answer_after_it_is_blank(data, out):
    thinking = {1: "Let me see", 2: "So [ANSWER]4[/ANSWER]"}
    responses = {n: completion(None, reasoning_content=text) for n, text in thinking.items()}
    with ScriptedServer(except_for(responses)) as server:
        (cell,) = study(out, server, data).summary.cells
    assert (cell.blank, cell.unanswered) == (1, 1)


def test_a_model_that_no_step_needs_is_not_tried(out, monkeypatch):
    with ScriptedServer(doubler) as server:
        monkeypatch.setenv(downloads.MIRROR_VARIABLE, server.url)
        server.greeting = error(401)
        with pytest.raises(InputError):  # What the mirror serves is no benchmark.
            study(out, server, "cruxeval", methods=["evaluate"])
    assert (len(server.gets), server.greetings) == (1, [])


def test_a_solution_that_fell_short_is_named_and_can_be_asked_again(tasks, out):
    short = {"a": completion(SOLUTION[:20], "length"), "b": completion("")}
    with ScriptedServer(solving(**short, c=f"<think>{SOLUTION}")) as server:
        summary = study(out, server, tasks).summary
        reasons = [entry.reason for entry in summary.datasets[0].dropped]
        assert reasons == ["has a reply that is cut off", "has a reply that is blank"]
        assert summary.can_ask_again
        assert "1 of the solutions of m came in a reply that was blank" in summary.cautions()[1]
        server.respond = solving()
        assert study(out, server, tasks, ask_again=True).summary.datasets[0].kept == 3


def test_a_real_fallback_is_in_the_summary_of_every_run(data, out):
    def respond(body):
        is_strict = body.get("response_format", {}).get("type") == "json_schema"
        return error(400, "json_schema is not supported") if is_strict else doubler(body)

    with ScriptedServer(respond) as server:
        summaries = [
            study(out, server, data, methods=["remind-no-mutator", "cot"]).summary for _ in "12"
        ]
    assert summaries[0] == summaries[1]
    fallback = "in JSON mode, without the strict schema"
    assert [cell.fallbacks for cell in summaries[0].cells] == [{fallback: 6}, {}]
    assert f"In 6 of 12 predictions, the server of m had to be asked {fallback}." in (
        summaries[0].cautions()
    )


def test_a_token_budget_holds_for_a_server_that_counts_no_tokens(data, out):
    def respond(body):
        return error(400, "Unknown: stream_options") if "stream_options" in body else doubler(body)

    with ScriptedServer(respond) as server:
        result = study(out, server, data, budget={"tokens": 10}, model={"concurrency": 1})
    assert result.spent.calls == 1
    assert any("did not count tokens" in sentence for sentence in result.summary.cautions())


def test_a_study_tells_how_a_slow_request_is_getting_on(data, out):
    heard = []
    observer = Observer()
    observer.activity = heard.append
    with ScriptedServer(except_for({1: error(503)})) as server:
        model = {"name": "m", "base_url": server.url, "retries": 1}
        settings = {"models": [model], "benchmarks": [{"dataset": str(data)}], "report": False}
        run_study(make_config(settings | {"methods": ["cot"]}), out, observer=observer)
    assert heard == ["m: failed, retry 1 of 1"]


def as_format_1(out, texts):
    """Rewrites a store as the first release wrote it, with other texts for some replies."""
    rows = stored_rows(out)
    with closing(sqlite3.connect(out / "study.sqlite")) as database, database:
        for key, row in rows.items():
            old = {name: row[name] for name in ("prompt_tokens", "completion_tokens", "cut_off")}
            old["text"] = texts.get(row["text"], row["text"])
            database.execute("UPDATE replies SET value = ? WHERE key = ?", [json.dumps(old), key])
        database.execute("DELETE FROM outcomes")  # Their keys change with every release.
        database.execute("PRAGMA user_version = 1")


def test_failures_in_a_store_of_format_1_are_asked_again_and_its_answers_are_not(data, out):
    failed = {1: "", 2: "Step by step, we first"}
    short = {**{n: f"Failure {n}" for n in failed}, 4: completion("Step one", "length")}
    with ScriptedServer(except_for(short)) as server:
        study(out, server, data)
        as_format_1(out, {f"Failure {n}": text for n, text in failed.items()})
        server.respond, before = doubler, len(server.requests)
        (cell,) = study(out, server, data).summary.cells
        assert sorted(map(argument_of, server.requests[before:])) == [1, 2]
        assert (cell.complete, cell.unanswered, cell.cut_off, cell.accuracy) == (True, 1, 1, 0.5)
        assert study(out, server, data).spent.calls == 0
    assert failed[2] in json.dumps(stored_rows(out))


def test_a_folder_that_the_first_release_wrote_opens_whole(tasks, out):
    """Its server failed with status 200: before the solution of `a`, and in that of `b`."""
    out.mkdir()
    dump = ROOT / "tests" / "fixtures" / "study-v1.sql"
    with closing(sqlite3.connect(out / "study.sqlite")) as database:
        database.executescript(dump.read_text(encoding="utf-8"))
    old = stored_rows(out)
    with ScriptedServer(solving()) as server:
        summary = study(out, server, tasks, model={"deployment": "lab"}).summary
    asked = [body["messages"][0]["content"][:7] for body in server.requests if not agent_of(body)]
    assert sorted(asked) == ["Write a", "Write b"]
    assert (summary.complete, summary.datasets[0].kept) == (True, 3)
    kept = {key: row.get("replaced", row) for key, row in stored_rows(out).items()}
    assert kept.items() >= old.items()


def test_no_interval_is_a_point(data, out):
    with ScriptedServer(lambda body: "[ANSWER]-1[/ANSWER]") as server:
        cot, coc = study(out, server, data, methods=["cot", "coc"]).summary.cells
    assert (cot.accuracy, cot.interval) == (0, (0, pytest.approx(0.39, abs=0.001)))
    assert coc.against_cot.interval == pytest.approx((-0.39, 0.39), abs=0.001)
