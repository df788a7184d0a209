"""The full grid against planted errors. The expected figures use none of the study's own code."""

import csv
import json
import random
import re
from itertools import product
from math import comb, sqrt

import pytest
from scipy import stats

from exerscope_core.datasets.detect import read_dataset, read_results
from exerscope_core.datasets.grading.grades import grade
from exerscope_core.metrics.intervals import paired_gain
from remind_core.study.config import make_config
from remind_core.study.runner import run_study
from tests.support.model_server import (
    COMPLETION_TOKENS,
    PROMPT_TOKENS,
    ScriptedServer,
    agent_of,
    code_of,
    reply_with,
)
from tests.support.study import NO_TIME_LIMIT, argument_of, write_rows

REASONERS = ["ann", "bob"]
SOURCES = [*REASONERS, "cat", "dan"]
UNAIDED = ["remind", "remind-no-mutator", "remind-no-inspector", "cot", "mutation", "coc", "rhda"]
METHODS = ["evaluate", "remind-checked", *UNAIDED]
KEPT = {"first": [[1], [2, 3], [4, 5]], "second": [[6], [7, 8]]}
"""The inputs of each problem that all sources solve. `first` has one more, which bob fails."""


def planted(kind, reasoner, source, x):
    odds = {"variants": 0.3, "stubborn": 0.4, "noticed": 0.6, "slip": 0.3}.get(kind, 0.3)
    return random.Random(f"{kind} {reasoner} {source} {x}").random() < odds


def solution(source, name):
    factor = 3 if (source, name) == ("bob", "failed") else 2
    return f"def {name}(x):\n    {source} = x * {factor}  # twice\n    return {source}\n"


def respond(body):
    agent, everything = agent_of(body), json.dumps(body["messages"])
    if agent is None:
        name = re.search(r"Write (\w+)", everything)[1]
        return f"```python\n{solution(body['model'], name)}```"
    source, x = re.search(r"(\w+) = x \* 2", everything)[1], argument_of(body)

    def has(kind):
        return planted(kind, body["model"], source, x)

    if agent == "inspector":
        fault = {"trace": "original", "step": 1, "line": 2, "feedback": "Multiply again."}
        faulty = has("trace") and has("noticed") and str(1000 + x) in everything
        return {"analysis": "", "faults": [fault] if faulty else []}
    if agent not in ("executor", "refinement"):
        kind = "mutation" if "# rewritten" in everything else agent
        return reply_with(body, str(1000 + x if has(kind) else 2 * x))
    if re.search("# (semantic|structural)", code_of(body)):
        wrong = has("trace") and has("variants")
    else:
        wrong = has("trace") and (agent == "executor" or has("stubborn"))
    output = 1000 + x if wrong else 2 * x
    slips = agent == "executor" and not has("trace") and has("slip")
    steps = [{"line": 2, "set": {source: str(-1 if slips else output)}}, {"line": 3}]
    return reply_with(body, str(output), steps=steps)


def is_right(reasoner, source, method, x):
    def has(kind):
        return planted(kind, reasoner, source, x)

    repaired = has("noticed") and not has("stubborn")
    if method in ("cot", "mutation", "coc", "rhda"):
        return not has(method)
    return {
        "evaluate": True,
        "first try": not has("trace"),
        "remind": not has("trace") or repaired,
        "remind-no-mutator": not has("trace") or repaired,
        "remind-no-inspector": not (has("trace") and has("variants")),
        "remind-checked": not (has("trace") and has("stubborn")),
    }[method]


def calls(reasoner, source, method, x):
    def has(kind):
        return planted(kind, reasoner, source, x)

    refinements = 2 if has("stubborn") else 1
    if method == "remind" and has("trace") and has("noticed"):
        return 8 if has("stubborn") or has("variants") else 7
    if method == "remind-no-mutator" and has("trace") and has("noticed"):
        return 5 if has("stubborn") else 4
    if method == "remind-checked":
        return 1 + (refinements if has("trace") else has("slip"))
    return {"evaluate": 0, "cot": 1, "coc": 1, "remind": 5, "remind-no-inspector": 4}.get(method, 2)


def mean(values):
    values = list(values)
    return sum(values) / len(values)


def solved(dataset, *cell):
    return [all(is_right(*cell, x) for x in inputs) for inputs in KEPT[dataset]]


def accuracy(dataset, *cell):
    return 100 * mean(solved(dataset, *cell))


def inputs_of(dataset):
    return [x for inputs in KEPT[dataset] for x in inputs]


def per_input(dataset, *cell):
    return 100 * mean(is_right(*cell, x) for x in inputs_of(dataset))


def by_source(dataset, reasoner, method):
    return {
        source: accuracy(dataset, reasoner, source, method)
        for source in SOURCES
        if (method, source) != ("mutation", reasoner)
    }


def source_table(dataset, methods):
    rows = []
    for reasoner, method in product(REASONERS, methods):
        scores = by_source(dataset, reasoner, method)
        rows.append(
            [reasoner, method, *(scores.get(s, "") for s in SOURCES), mean(scores.values())]
        )
    return rows


def deviation(values):
    return sqrt(sum((value - mean(values)) ** 2 for value in values) / (len(values) - 1))


def interval(values):
    bounds = stats.binomtest(sum(values), len(values)).proportion_ci(method="wilson")
    return [100 * bound for bound in bounds]


def against_cot(dataset, reasoner, source, method):
    ours, theirs = (solved(dataset, reasoner, source, name) for name in (method, "cot"))
    gains = [a - b for a, b in zip(ours, theirs, strict=True)]
    wins, losses = gains.count(1), gains.count(-1)
    tail = sum(comb(wins + losses, k) for k in range(min(wins, losses) + 1)) / 2 ** (wins + losses)
    bounds = [100 * bound for bound in paired_gain(wins, losses, len(gains))]
    return [100 * mean(gains), *bounds, wins, losses, min(1, 2 * tail)]


def costs(dataset, reasoner, method):
    cases = [(reasoner, source, method, x) for source in SOURCES for x in inputs_of(dataset)]
    mean_calls = mean(calls(*case) for case in cases)
    traced = [case for case in cases if method.startswith("remind") and is_right(*case)]
    flawed = 0
    for _, source, _, x in traced:
        was_wrong, slipped = (planted(kind, reasoner, source, x) for kind in ("trace", "slip"))
        if method != "remind-checked":  # A vote leaves the original's wrong trace as it is.
            flawed += method == "remind-no-inspector" if was_wrong else slipped
    tokens = [mean_calls * PROMPT_TOKENS, mean_calls * COMPLETION_TOKENS]
    return [mean_calls, *tokens, len(traced), 100 * flawed / len(traced) if traced else ""]


def expected_tables():
    def places(methods):
        return product(KEPT, REASONERS, SOURCES, methods)

    def spread(dataset, method):
        return mean(deviation([*by_source(dataset, r, method).values()]) for r in REASONERS)

    ablations = {
        "remind": "remind",
        "without the Mutator": "remind-no-mutator",
        "without the Inspector": "remind-no-inspector",
        "without both (cot)": "cot",
    }
    first_tries = {"evaluate": "evaluate", "remind-checked": "first try"}
    return {
        "table1": [["first", 3, 5 / 3, 1, 4], ["second", 2, 1.5, 0, 2]],
        "table2": source_table("first", ["cot", "mutation"]),
        "table3": source_table("second", ["cot", "mutation"]),
        "table4": source_table("first", ["cot", "coc", "rhda", "remind"]),
        "table6": source_table("second", ["cot", "coc", "rhda", "remind"]),
        "table5": [
            [method, *(spread(dataset, method) for dataset in KEPT)]
            for method in ("cot", "mutation", "coc", "rhda", "remind")
        ],
        "table7": [
            [title, *(accuracy(d, r, r, method) for d, r in product(KEPT, REASONERS))]
            for title, method in ablations.items()
        ],
        "cells": [
            [
                *place,
                *(len(KEPT[place[0]]), accuracy(*place), *interval(solved(*place))),
                *(len(inputs_of(place[0])), per_input(*place), 0, 0, 0),
            ]
            for place in places(UNAIDED)
        ],
        "against-cot": [
            [*place, *against_cot(*place)] for place in places(UNAIDED) if place[3] != "cot"
        ],
        "assisted": [
            [
                *(*cell, method, len(KEPT[cell[0]])),
                *(accuracy(*cell, first_tries[method]), accuracy(*cell, method)),
                *(per_input(*cell, first_tries[method]), per_input(*cell, method), 0, 0),
            ]
            for *cell, method in places(first_tries)
        ],
        "costs": [[*place, *costs(*place)] for place in product(KEPT, REASONERS, METHODS)],
        "drop-reasons": [["first", "bob", "gives a wrong result", 1]],
        "dropped": [
            ["first", "failed", "bob", "gives a wrong result", "failed(9) gives 27, not 18"]
        ],
    }


def benchmark(folder, dataset):
    problems = {f"{dataset}{n}": inputs for n, inputs in enumerate(KEPT[dataset])}
    if dataset == "first":
        problems["failed"] = [9]
    rows = [
        {
            "id": name,
            "prompt": f"Write {name}.",
            "tests": [{"call": f"{name}({x})", "expected": str(2 * x)} for x in inputs],
        }
        for name, inputs in problems.items()
    ]
    files = {
        source: write_rows(
            folder / f"{dataset}-{source}.jsonl",
            [{"task_id": name, "solution": solution(source, name)} for name in problems],
        )
        for source in SOURCES[2:]
    }
    path = write_rows(folder / f"{dataset}.jsonl", rows)
    return {"dataset": str(path), "solutions": files, "sources": SOURCES}


def roughly(entry):
    return entry if isinstance(entry, str) else pytest.approx(entry, rel=1e-5, abs=1e-9)


def read_table(path):
    with path.open(encoding="utf-8", newline="") as file:
        _, *rows = csv.reader(file)
    assert {row[-1] for row in rows} == {"yes"}
    return [[float(c) if re.fullmatch(r"[-\d.e]+", c) else c for c in row[:-1]] for row in rows]


@pytest.mark.exhaustive
def test_every_table_of_the_full_grid(tmp_path):
    out = tmp_path / "out"
    with ScriptedServer(respond) as server:
        settings = {
            "models": [{"name": name, "base_url": server.url} for name in REASONERS],
            "benchmarks": [benchmark(tmp_path, dataset) for dataset in KEPT],
            "methods": ["all"],
            "run_seconds": NO_TIME_LIMIT,
        }
        run_study(make_config(settings), out)

    expected = expected_tables()
    assert {path.name for path in (out / "tables").iterdir()} == {
        f"{name}.{ending}" for name in expected for ending in ("csv", "tex")
    }
    for name, rows in expected.items():
        if name in ("assisted", "costs"):  # `evaluate` is no reasoner's, and is shown once.
            rows = [
                [row[0], "sandbox", *row[2:]] if "evaluate" in row else row
                for row in rows
                if "evaluate" not in row or row[1] == REASONERS[0]
            ]
        for found, row in zip(read_table(out / "tables" / f"{name}.csv"), rows, strict=True):
            assert found == [*map(roughly, row)], name
    check_summary(out)
    check_latex_and_page(out)
    check_export(out / "results.jsonl")

    programs = len(REASONERS) * len(SOURCES) * sum(map(len, KEPT.values()))
    assert server.agents.count("mutator") == server.agents.count("mutation") == programs
    assert "twice" not in json.dumps(server.requests)


def check_summary(out):
    summary = json.loads((out / "summary.json").read_text())
    assert (summary["version"], summary["complete"]) == (1, True)
    cells = {(c["dataset"], c["reasoner"], c["source"], c["method"]): c for c in summary["cells"]}
    assert list(cells) == list(product(KEPT, REASONERS, SOURCES, METHODS))
    for place, cell in cells.items():
        assert cell["problems"] == len(KEPT[place[0]])
        assert cell["accuracy"] == pytest.approx(accuracy(*place) / 100)
        assert cell["per_input_accuracy"] == pytest.approx(per_input(*place) / 100)
        mean_calls = mean(calls(*place[1:], x) for x in inputs_of(place[0]))
        assert cell["mean_calls"] == pytest.approx(mean_calls)


def check_latex_and_page(out):
    scores = [f"{score:.1f}" for score in source_table("first", ["cot"])[0][2:]]
    assert " & ".join(["ann", "cot", *scores]) in (out / "tables" / "table2.tex").read_text()
    page = (out / "report.html").read_text(encoding="utf-8")
    assert " ".join(["ann", "cot", *scores]) in " ".join(re.sub("<.*?>", " ", page).split())
    assert "ExeRScope analysis" in page

    assert (out / "figures" / "boxplot-2-remind.pdf").exists()
    drawn = re.findall(r">(\d\.\d\d)<", (out / "figures" / "heatmap-1-cot.svg").read_text())
    assert drawn == [
        f"{score / by_source('first', reasoner, 'cot')[reasoner]:.2f}"
        for reasoner in REASONERS
        for score in by_source("first", reasoner, "cot").values()
    ]


def check_export(path):
    outcomes = grade(read_dataset(path), read_results(path)).outcomes
    assert sorted(
        (o.model, o.case.dataset, o.case.code, o.case.call, o.right) for o in outcomes
    ) == sorted(
        (
            f"{reasoner} · {method}",
            dataset,
            solution(source, f"{dataset}{n}").replace("  # twice", ""),
            f"{dataset}{n}({x})",
            is_right(reasoner, source, method, x),
        )
        for dataset, reasoner, source, method in product(KEPT, REASONERS, SOURCES, UNAIDED)
        for n, inputs in enumerate(KEPT[dataset])
        for x in inputs
    )
