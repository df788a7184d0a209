"""Every task against planted errors. Truths come from `sys.settrace`, and none from the study."""

import copy
import csv
import json
import random
import re
import sys
from itertools import pairwise, product

import pytest

from remind_core.study.config import make_config
from remind_core.study.estimate import estimate_study
from remind_core.study.runner import run_study
from tests.support.model_server import ScriptedServer
from tests.support.study import NO_TIME_LIMIT, write_rows

MODELS = ("ann", "bob")
PROGRAMS = {
    "evens": (
        """\
def evens(n):
    found = []
    for i in range(n):
        if i % 2 == 0:
            found.append(i)
        else:
            half = i / 2
    return found
""",
        {2: "found", 5: "found", 7: "half", 8: "found"},
        [0, 1, 4],
    ),
    "label": (
        """\
def label(n):
    if n > 5:
        word = "big"
        return word
    while n:
        n -= 1
        if n == 2:
            flag = n > 1
            break
    size = n * 3
    return size
""",
        {4: "word", 6: "n", 8: "flag", 11: "size"},
        [1, 4, 9],
    ),
}
"""Each has its code, its probes by the manual's rule, and its inputs."""
CASES = [(name, n) for name, (_, _, inputs) in PROGRAMS.items() for n in inputs]
PROBES = [(name, n, line) for name, n in CASES for line in PROGRAMS[name][1]]
TASKS = ("coverage", "state", "path")


def really(name, n):
    """The result, and each executed line with the variables just after it."""
    namespace, events = {}, []
    exec(PROGRAMS[name][0], namespace)

    def tracer(frame, kind, _):
        if kind != "call":
            events.append((frame.f_lineno, copy.deepcopy(dict(frame.f_locals))))
        return tracer

    before = sys.gettrace()
    sys.settrace(tracer)
    result = namespace[name](n)
    sys.settrace(before)
    return result, [(line, after) for (line, _), (_, after) in pairwise(events)]


RUNS = {case: really(*case) for case in CASES}


def errs(model, task, *question):
    return random.Random(f"{model} {task} {question}").random() < 0.3


def is_covered(name, n, line):
    return any(line == visited for visited, _ in RUNS[name, n][1])


def answer_at(task, name, n, line, wrong):
    code, probes, _ = PROGRAMS[name]
    steps = RUNS[name, n][1]
    visits = [index for index, (visited, _) in enumerate(steps) if visited == line]
    if task == "coverage":
        return "YES" if bool(visits) != wrong else "NO"
    if not visits:
        return {"state": ["Nil", "None"], "path": ["-1", "2"]}[task][wrong]
    visit = visits[n % len(visits)]
    if task == "path":
        following = code.splitlines()[steps[visit + 1][0] - 1] if steps[visit + 1 :] else "-1"
        return code.splitlines()[0] if wrong else following.strip()
    value = steps[visit][1][probes[line]]
    if wrong:  # An equal value of another type is wrong too.
        return repr(float(value)) if isinstance(value, int) else "Nil"
    return repr(value)


def respond(body):
    model, text = body["model"], body["messages"][-1]["content"]
    name = re.search(r"def (\w+)", text)[1]
    if claim := re.search(r"\(\?\?\) == (.*)", text):
        fitting = [n for n in range(12) if repr(really(name, n)[0]) == claim[1]]
        argument = "'text'" if errs(model, "input", name, claim[1]) else fitting[-1]
        return f"[ANSWER]{name}({argument})[/ANSWER]"
    n = int(re.search(r"Call:\n```\n\w+\((\d+)\)", text)[1])
    if not (line := re.search(r"line (\d+) \(", text)):
        result = "'?'" if errs(model, "output", name, n) else repr(RUNS[name, n][0])
        return f"[ANSWER]{result}[/ANSWER]"
    task = "path" if "Which line" in text else "state" if "the value of" in text else "coverage"
    question = name, n, int(line[1])
    return f"[ANSWER]{answer_at(task, *question, errs(model, task, *question))}[/ANSWER]"


def percent(values):
    values = list(values)
    return pytest.approx(100 * sum(values) / len(values), rel=1e-5)


def consistency(model, name, n, line):
    pattern = "".join("x" if errs(model, task, name, n, line) else "o" for task in TASKS)
    pattern += "x" if errs(model, "output", name, n) else "o"
    return {"oooo": 1, "ooox": 0.5, "ooxx": 0.25, "oxxx": 0.125}.get(pattern, 0)


def table(out, name):
    with (out / "tables" / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_the_tables_of_all_tasks(tmp_path):
    rows = [
        {"id": name, "code": code, "tests": [f"{name}({n})" for n in inputs]}
        for name, (code, _, inputs) in PROGRAMS.items()
    ]
    out = tmp_path / "out"
    with ScriptedServer(respond) as server:
        config = make_config(
            {
                "models": [{"name": name, "base_url": server.url} for name in MODELS],
                "benchmarks": [{"dataset": str(write_rows(tmp_path / "set.jsonl", rows))}],
                "methods": ["cot"],
                "tasks": ["all"],
                "run_seconds": NO_TIME_LIMIT,
                "report": False,
            }
        )
        assert run_study(config, out).summary.complete
        assert run_study(config, out).spent.calls == estimate_study(config, out=out).calls == 0
    assert len(server.requests) == len(MODELS) * (2 * len(CASES) + 3 * len(PROBES))

    tasks = {(row["Reasoner"], row["Task"]): row for row in table(out, "tasks")}
    assert set(tasks) == set(product(MODELS, ["input", *TASKS]))
    for model, task in product(MODELS, TASKS):
        row = tasks[model, task]
        assert int(row["Questions"]) == len(PROBES)
        assert float(row["Accuracy"]) == percent(not errs(model, task, *p) for p in PROBES)
    for model in MODELS:
        rights = [not errs(model, "input", name, repr(RUNS[name, n][0])) for name, n in CASES]
        assert float(tasks[model, "input"]["Accuracy"]) == percent(rights)

    for model, row in zip(MODELS, table(out, "coverage"), strict=True):
        said = {p for p in PROBES if is_covered(*p) != errs(model, "coverage", *p)}
        covered = {p for p in PROBES if is_covered(*p)}
        precision, recall = (len(said & covered) / len(whole) for whole in (said, covered))
        assert [float(row[title]) for title in ("Precision", "Recall", "F1")] == [
            percent([share])
            for share in (precision, recall, 2 * precision * recall / (precision + recall))
        ]

    scores = {model: [consistency(model, *probe) for probe in PROBES] for model in MODELS}
    assert {*scores["ann"], *scores["bob"]} == {0, 0.125, 0.25, 0.5, 1}
    for model, row in zip(MODELS, table(out, "consistency"), strict=True):
        assert (int(row["Probes"]), float(row["Score"])) == (len(PROBES), percent(scores[model]))

    verdicts = [*map(json.loads, (out / "verdicts.jsonl").read_text().splitlines())]
    assert len(verdicts) == len(server.requests)
