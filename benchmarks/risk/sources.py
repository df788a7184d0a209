"""ExeRScope's, ZeroEval's and RE2Bench's results, as samples with one name for each problem."""

import gzip
import json
import re
from collections import defaultdict
from dataclasses import replace

from exerscope_core.datasets.detect import read_dataset, read_results
from exerscope_core.datasets.grading.grades import grade
from exerscope_core.program import Program
from exerscope_core.risk.call_measures import with_execution
from exerscope_core.risk.file_measures import subject_of
from exerscope_core.risk.samples import Sample, answer_amounts, samples_of
from exerscope_core.source import parse
from exerscope_core.syntax.functions import functions
from exerscope_core.traces.execution import Execution
from remind_server.cli.terminal import progress
from tests.support.shared import data, unpacked

REAL_WORLD = "RE2Bench, real-world"


def all_samples():
    root = unpacked("exerscope-artifact.tar.gz")
    dataset = read_dataset(root / "dataset")
    with progress("Evaluating programs") as report:
        samples, _ = samples_of(grade(dataset, read_results(root / "Experiment_Results")), report)
    samples = [replace(s, dataset=s.dataset.lower(), source="ExeRScope") for s in samples]
    return [*samples, *zeroeval(dataset.cases, samples), *map(re2bench, rows("re2bench.jsonl.gz"))]


def rows(name):
    with gzip.open(data(name), "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def zeroeval(cases, measured):
    """Its programs are CRUXEval's, which have been measured for ExeRScope already."""
    programs = {case.problem: case.program() for case in cases if case.dataset == "cruxeval"}
    answers = defaultdict(list)
    for row in rows("zeroeval/answers.jsonl.gz"):
        answers[row["id"]].append(row)
    for sample in (sample for sample in measured if sample.dataset == "cruxeval"):
        program, own = programs[sample.problem], answers[sample.problem]
        texts = {row["model"]: str(row["prediction"] or "") for row in own}
        yield replace(
            sample,
            source="ZeroEval",
            wrong={row["model"]: not row["zeroeval_right"] for row in own},
            with_answer=answer_amounts(subject_of(program), program, texts),
        )


def re2bench(row):
    program = program_of(row)
    subject = subject_of(program)
    answers = {model: answer_of(each["prediction"]) for model, each in row["answers"].items()}
    real = row["real_world"]
    # A real project's fragment cannot be evaluated. The others' inputs are not exact enough to be.
    unevaluated = with_execution(subject, program, Execution("undecided")).amounts
    return Sample(
        row["source"].lower(),
        problem_of(row),
        subject.measures.amounts,
        unevaluated if real else None,
        {model: not each["right"] for model, each in row["answers"].items()},
        answer_amounts(subject, program, answers),
        source=REAL_WORLD if real else "RE2Bench, benchmarks",
        real_world=real,
    )


def problem_of(row):
    """ExeRScope's name for a benchmark's problem. A real function has one name in all revisions."""
    if not row["real_world"]:
        return row["id"].partition("@")[0]
    module = re.sub(r"[\W_]+", ".", row["id"].split("@@")[1]).removeprefix("lib.")
    return f"{module}:{row['function']}"


def program_of(row):
    """Writes the JSON input as a user would write the call: `Owner(state=1).method(x=2)`."""
    try:
        given = json.loads(row["input"])
    except ValueError:
        given = {"args": {"given": " ".join(row["input"].split())}}
    if row["function"] is None:
        return Program.from_code(row["code"], stdin=str(given["input"]).strip('"'))
    named = [each for each in functions(parse(row["code"])) if each.name == row["function"]]
    owner = f"{named[-1].owner.name}({keywords(given.get('self'))})." if named[-1].owner else ""
    arguments = ", ".join(filter(None, (keywords(given.get(key)) for key in ("args", "kwargs"))))
    return Program.from_code(row["code"], f"{owner}{row['function']}({arguments})")


def keywords(values):
    if isinstance(values, dict) and all(name.isidentifier() for name in values):
        return ", ".join(f"{name}={value!r}" for name, value in values.items())
    return repr(values) if values else ""


def answer_of(prediction):
    """As `repr` text. RE2Bench wraps every answer but a dictionary in `{"output": ...}`."""
    value = json.loads(prediction)
    return repr(value["output"] if list(value) == ["output"] else value)
