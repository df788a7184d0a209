"""The analyzer beside published figures, and how its time grows.

python -m benchmarks.analyzer [PART...]

The parts are samples, accuracy, zeroeval, replies, inputs, reval, authors, radon and scaling.
"""

import sys
import tempfile
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from benchmarks.exerscope_authors import compare_with_authors, compare_with_radon
from exerscope_core.datasets.detect import read_dataset, read_datasets, read_results
from exerscope_core.datasets.grading.grades import grade
from exerscope_core.datasets.grading.outcomes import pass_at
from exerscope_core.datasets.plain import write_plain
from exerscope_core.datasets.records import Result
from exerscope_core.datasets.rows import read_rows
from exerscope_core.report.analysis import analyze
from exerscope_core.report.output import write_report
from exerscope_core.report.properties import measure
from tests.support.published import ACCURACIES, ARTIFACT, ZEROEVAL
from tests.support.shared import data, unpacked

GENERATIONS = "cruxeval-codellama7b-generations.json"


def samples():
    start = time.process_time()
    outcomes = grade(read_dataset(data("cruxeval.jsonl")), read_results(data(GENERATIONS))).outcomes
    scores = [100 * pass_at(k, outcomes) for k in (1, 5)]
    seconds = time.process_time() - start
    count = sum(outcome.samples for outcome in outcomes)
    print("Code Llama 7B: pass@1 {:.2f}, pass@5 {:.2f} (published: 34.21, 40.29)".format(*scores))
    print(f"Reading and grading {count:,} samples: {seconds:.2f} s")


def accuracy():
    tree = unpacked(ARTIFACT)
    dataset, results = read_dataset(tree), read_results(tree)
    by_text, by_value = (grade(dataset, results, way).outcomes for way in ("text", "value"))
    total = Counter((o.model, o.case.dataset) for o in by_text)
    right = Counter((o.model, o.case.dataset) for o in by_text if o.right)
    changed = Counter((o.model, o.case.dataset, o.right) for o in by_value if o.changed)
    for key, published in ACCURACIES.items():
        gained, lost = changed[*key, True], changed[*key, False]
        print(
            f"{key[0]:28} {key[1]:10} published {published[0]}/{published[1]}, "
            f"by text {right[key]}/{total[key]}, "
            f"by value {right[key] + gained - lost} (+{gained} -{lost})"
        )
    same = sum((right[key], total[key]) == published for key, published in ACCURACIES.items())
    print(f"{same} of {len(ACCURACIES)} reproduced; {changed.total()} verdicts change by value")
    lenient = Counter(o.reading.spelling for o in by_value if o.reading)
    print(f"Read leniently: {dict(lenient)}")


def zeroeval():
    """Replies to a prompt that makes models leave the quotes off strings."""
    path = data("zeroeval/answers.jsonl.gz")
    dataset, results = read_dataset(data("cruxeval.jsonl")), read_results(path)
    theirs = Counter(row.get("model") for row in read_rows(path) if row.get("zeroeval_right"))
    strict, lenient = (
        Counter(o.model for o in grade(dataset, results, way).outcomes if o.right)
        for way in ("strict", "value")
    )
    percent = 100 / len(dataset.cases)
    for model, count in theirs.most_common():
        print(
            f"{model:32} ZeroEval {count * percent:.1f}, strict {strict[model] * percent:.1f}, "
            f"by value {lenient[model] * percent:.1f}"
        )
    for name, ours in (("strict", strict), ("by value", lenient)):
        gaps = [abs(ours[model] - count) * percent for model, count in theirs.items()]
        print(f"Gap to ZeroEval, {name}: {fmean(gaps):.1f} on average, at most {max(gaps):.1f}")


def replies():
    """ZeroEval's files as published, and each verdict that differs from its own."""
    rows = read_rows(data("zeroeval/answers.jsonl.gz"))
    theirs = {(row.get("model"), row.id()): row.get("zeroeval_right") for row in rows}
    for model, published in ZEROEVAL.items():
        path = data(f"zeroeval/{model}.json.gz")
        outcomes = grade(read_dataset(path), read_results(path)).outcomes
        print(f"{model}: {100 * pass_at(1, outcomes):.2f} (published: {published})")
        for o in outcomes:
            if o.right != theirs[model, o.case.id]:
                verdict = "right" if o.right else "wrong"
                print(f"  {o.case.id} is {verdict} here: {o.prediction!a} for {o.case.expected}")


def inputs():
    results = read_results(data("cruxeval-codellama7b-input-generations.json"))
    start = time.perf_counter()
    grades = grade(read_dataset(data("cruxeval.jsonl")), results)
    seconds, score = time.perf_counter() - start, 100 * pass_at(1, grades.outcomes)
    print(f"Code Llama 7B's inputs: pass@1 {score:.2f} (published: 35.95), in {seconds:.0f} s")
    print(*grades.notes, sep="\n")


def reval():
    """Whether real runs give the outputs that are read from REval's data and its unit tests."""
    paths = [(None, data(f"reval-{name}.jsonl.gz")) for name in ("data", "tasks")]
    programs = measure(read_datasets(paths).cases, None, True, None)
    print(dict(Counter(program.run.verdict for program in programs)))
    for program in programs:
        if program.run.verdict != "agrees":
            print(f"  {program.case.id}: {program.run.actual:.80} for {program.case.expected:.80}")


def scaling():
    cases = read_dataset(data("cruxeval.jsonl")).cases
    answers = {result.id: result.predictions for result in read_results(data(GENERATIONS)).rows}

    def seconds(programs, copies, models, risk):
        """Of reading, analysing and writing. No two copies of a program have the same text."""
        rows = []
        for n in range(programs * copies):
            case = cases[n % programs]
            copy = replace(case, id=f"p{n}", code=f"{case.code}  # {n}")
            rows += [
                (copy, Result(f"m{m}", None, copy.id, answers[case.id][m : m + 1]))
                for m in range(models)
            ]
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "rows.jsonl")
            write_plain(path, rows)
            start = time.perf_counter()
            analysis = analyze(read_dataset(path), read_results(path), risk=risk)
            analysed = time.perf_counter()
            write_report(analysis, Path(folder))
            return analysed - start, time.perf_counter() - start

    seconds(20, 1, 1, risk=True)  # Loads the libraries and the sandbox.
    for title, small, large in (
        ("800 and 8,000 programs, no risk", (800, 1, 1, False), (800, 10, 1, False)),
        ("100 and 1,000 programs, with risk", (100, 1, 1, True), (100, 10, 1, True)),
        ("1 and 10 models on 800 programs, no risk", (800, 1, 1, False), (800, 1, 10, False)),
    ):
        (part, whole), (large_part, large_whole) = seconds(*small), seconds(*large)
        print(
            f"{title}: {whole:.1f} s and {large_whole:.1f} s, {large_whole / whole:.1f} times; "
            f"before the report is written, {large_part / part:.1f} times"
        )


# The timed grading comes first, while no value has been parsed yet.
PARTS = {
    "samples": samples,
    "accuracy": accuracy,
    "zeroeval": zeroeval,
    "replies": replies,
    "inputs": inputs,
    "reval": reval,
    "authors": compare_with_authors,
    "radon": compare_with_radon,
    "scaling": scaling,
}

if __name__ == "__main__":
    if set(sys.argv[1:]) - PARTS.keys():
        raise SystemExit(__doc__)
    for name, part in PARTS.items():
        if name in sys.argv[1:] or len(sys.argv) == 1:
            print(f"\n== {name}")
            part()
