"""Measures `remind explore` and `remind diff` beside CrossHair, with the same time for each.

    python -m benchmarks.search DATA INSTALLED RESULTS [--only TEXT] [--minutes N]

DATA has `HumanEval.jsonl.gz`, `humaneval-solutions/` and `applications/`. INSTALLED has a folder
for each application, with its package and a `.venv`. Each result is added to the file RESULTS, so
a run that is stopped goes on where it was. An application's code runs only inside the engine.
"""

import argparse
import json
import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.search import coverage, differences
from benchmarks.search.humaneval import MODELS, problems, solutions
from exerscope_core.program import EngineSettings

Task = tuple[str, str, Callable[[], dict]]
"""A group of results, the name of one, and how to get it."""


def tasks(options: argparse.Namespace) -> Iterator[Task]:
    seconds, every = options.seconds, options.every
    for model in MODELS:
        pairs = solutions(options.data, model)
        unsolved = [one for one in pairs if not one.is_solved]
        groups = {
            f"diff, {model}, unsolved, ReMind": (differences.by_remind, unsolved),
            f"diff, {model}, unsolved, CrossHair": (
                differences.by_crosshair,
                unsolved if model == "gpt-4" else unsolved[::every],
            ),
            f"diff, {model}, solved, ReMind": (
                differences.by_remind,
                [one for one in pairs if one.is_solved][::every],
            ),
        }
        for group, (measure, chosen) in groups.items():
            yield from ((group, one.name, partial(measure, one, seconds)) for one in chosen)
    canonical = problems(options.data)
    for one in canonical:
        yield "explore, ReMind", one.name, partial(coverage.by_remind, one, seconds)
    for one in canonical[::every]:
        yield "explore, CrossHair", one.name, partial(coverage.by_crosshair, one, seconds)
    yield from _application_tasks(
        options.data / "applications", options.installed.absolute(), seconds
    )


def _application_tasks(folder: Path, installed: Path, seconds: float) -> Iterator[Task]:
    rows = [json.loads(line) for line in (folder / "calls.jsonl").read_text().splitlines()]
    for name, project in json.loads((folder / "projects.json").read_text()).items():
        root, setup = installed / name, tuple(filter(None, [project["setup"]]))
        settings = EngineSettings("native", str(root / ".venv/bin/python"), setup=setup)
        package = root / project["package_folder"]
        yield "reformatted", name, partial(differences.reformatted, package, settings, seconds)
        for row in (row for row in rows if row["project"] == name):
            measure = partial(
                coverage.in_application, root, row["file"], row["function"], settings, seconds
            )
            yield "applications", row["id"], measure


def summarise(results: dict[str, dict[str, dict]]) -> None:
    for group, rows in results.items():
        print(f"{group}: {_totals([*rows.values()])}")
        ours = results.get(group.replace("CrossHair", "ReMind"), {})
        if ours is not rows and rows.keys() < ours.keys():
            print(f"    ReMind on the same: {_totals([ours[name] for name in rows])}")


def _totals(rows: list[dict]) -> str:
    sums = defaultdict(int)
    for row in rows:
        for key, value in row.items():
            is_counted = key in ("missed", "searched") or (key == "calls" and "typed" in row)
            if is_counted or isinstance(value, int):
                sums[key] += len(value) if is_counted else value
    counts = ", ".join(f"{key} {value}" for key, value in sums.items())
    return f"{len(rows)} in all, {counts}; median {median(r['seconds'] for r in rows):.2f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "installed", "results"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--seconds", type=float, default=5, help="for each tool and function")
    parser.add_argument("--every", type=int, default=1, help="sample the slow groups")
    parser.add_argument("--only", default="", help="a regular expression for `group: name`")
    parser.add_argument("--minutes", type=float, default=float("inf"), help="stop after these")
    options = parser.parse_args()
    results, ends = defaultdict(dict), time.monotonic() + options.minutes * 60
    for line in options.results.read_text().splitlines() if options.results.exists() else ():
        group, name, row = json.loads(line)
        results[group][name] = row
    for group, name, measure in tasks(options):
        is_due = re.search(options.only, f"{group}: {name}") and name not in results.get(group, {})
        if is_due and time.monotonic() < ends:
            results[group][name] = measure()
            with options.results.open("a") as file:
                print(json.dumps([group, name, results[group][name]]), file=file)
    summarise(results)


if __name__ == "__main__":
    main()
