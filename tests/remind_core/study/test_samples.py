"""Samples, self-consistency, and users' prompt files."""

from collections import Counter
from itertools import combinations

import pytest

from exerscope_core.datasets.detect import read_results
from exerscope_core.errors import InputError
from remind_core.study.config import make_config
from remind_core.study.estimate import estimate_study
from tests.support.model_server import ScriptedServer
from tests.support.study import argument_of, doubler, doubling_rows, study, write_rows

SEEDED = {"parameters": {"temperature": 0, "seed": 0}}
ANSWERS = ["rrrrr", "arrab", "raaar", "abbrr", "???r?", "aabcd"]
"""By input and then by sample: right, no answer, or one of several wrong answers."""


def by_seed(body):
    x = argument_of(body)
    kind = ANSWERS[x][body["seed"] // 1000]
    return (
        "I cannot say." if kind == "?" else f"[ANSWER]{2 * x if kind == 'r' else [kind]}[/ANSWER]"
    )


@pytest.fixture
def data(tmp_path):
    return write_rows(tmp_path / "doubling.jsonl", doubling_rows(len(ANSWERS)))


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def test_pass_at_k_and_a_vote_share_their_samples(data, out):
    with ScriptedServer(by_seed) as server:
        methods = ["cot", "self-consistency"]
        cot, vote = study(out, server, data, model=SEEDED, methods=methods, samples=5).summary.cells
    assert Counter(body["temperature"] for body in server.requests) == {0.8: 30}
    for k in range(1, 6):
        draws = [draw for samples in ANSWERS for draw in combinations(samples, k)]
        assert cot.pass_at[k] == pytest.approx(sum("r" in draw for draw in draws) / len(draws))
    assert (cot.accuracy, cot.mean_calls) == (2 / 6, 1)
    # The second and the fourth input are ties, which the earliest sample wins.
    assert (vote.accuracy, vote.mean_calls, vote.pass_at) == (2 / 6, 5, {})
    assert (cot.against_self_consistency.wins, cot.against_self_consistency.losses) == (1, 1)
    assert read_results(out / "results.jsonl").rows[1].predictions[:3] == ("['a']", "2", "2")


@pytest.mark.parametrize(
    ("settings", "votes"), [({}, 5), ({"ask_inspector": "on-findings"}, 4), ({"votes": 7}, 7)]
)
def test_self_consistency_gets_the_calls_of_remind(data, out, settings, votes):
    with ScriptedServer(doubler) as server:
        methods = ["self-consistency", "remind"]
        vote, remind = study(out, server, data, methods=methods, **settings).summary.cells
    assert vote.mean_calls == votes == settings.get("votes", remind.mean_calls)
    temperatures = Counter(body["temperature"] for body in server.requests)
    assert (temperatures[0.8], set(temperatures)) == (6 * votes, {0, 0.8})


def test_more_samples_ask_only_for_the_new_ones(data, out):
    warm = {"parameters": {"temperature": 1}}
    with ScriptedServer(doubler) as server:
        calls = [study(out, server, data, model=warm, samples=n).spent.calls for n in (1, 3, 2)]
    assert (calls, {body["temperature"] for body in server.requests}) == ([6, 12, 0], {1})


def test_an_estimate_counts_samples_votes_and_tasks(data, out):
    settings = {"methods": ["cot", "self-consistency"], "samples": 2, "tasks": ["output", "path"]}
    with ScriptedServer(lambda _: "[ANSWER]0[/ANSWER]") as server:
        study(out, server, data, **settings)
    given = {"models": [{"name": "m", "base_url": server.url}]}
    config = make_config(settings | given | {"benchmarks": [{"dataset": str(data)}]})
    assert estimate_study(config).calls == len(server.requests) == 6 * 2 * 5


def test_a_prompt_file_is_a_method_and_an_edit_asks_again(data, out, tmp_path):
    whole, terse = tmp_path / "whole.md", tmp_path / "terse.txt"
    whole.write_text("It costs $5.\r\n${code}\nassert $call == ??", encoding="utf-8-sig")
    terse.write_text("Answer at once.")
    methods = [str(whole), str(terse)]
    with ScriptedServer(lambda _: "assert f(1) == 2") as server:
        cells = study(out, server, data, methods=methods).summary.cells
        assert [(cell.method, cell.accuracy) for cell in cells] == [
            ("whole", 1 / 6),
            ("terse", 1 / 6),
        ]
        sent = [[message["content"] for message in body["messages"]] for body in server.requests]
        assert ["It costs $5.\ndef f(x):\n    y1 = x * 2\n    return y1\nassert f(1) == ??"] in sent
        assert sum(texts[0].startswith("Answer at once.\n\nEnd your reply") for texts in sent) == 6
        terse.write_text("Think first.")
        assert study(out, server, data, methods=methods).spent.calls == 6
        summary = study(out, server, data, methods=methods, tasks=["coverage"]).summary
    assert [cell.method for cell in summary.task_cells] == ["terse"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.md", " \n", "is empty"),
        ("a.md", "Run {code} on {call}", r"write \$code for \{code\}"),
        ("a.md", "Run $code", r"together with \$call"),
        ("cot.md", "Think.", "Another method is called cot"),
        ("a.md", None, "does not exist"),
    ],
)
def test_a_bad_prompt_file_is_named(tmp_path, name, text, message):
    if text:
        (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        make_config({"models": [{"name": "m"}], "methods": [str(tmp_path / name)]})
