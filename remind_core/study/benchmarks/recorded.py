"""Programs with recorded outputs: CRUXEval, LiveCodeBench execution and ExeRScope's folders."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from exerscope_core.datasets.detect import read_dataset
from exerscope_core.datasets.frameworks import reval
from exerscope_core.datasets.records import Case
from exerscope_core.datasets.rows import Row, first_row, parse_rows
from exerscope_core.datasets.textfiles import BadRow
from exerscope_core.errors import InputError
from remind_core.study.benchmarks.livecodebench import in_window
from remind_core.study.config import BenchmarkConfig
from remind_core.study.problems import Example, Problem, Tests


def read(
    path: Path, name: str, config: BenchmarkConfig, bad_rows: list[BadRow]
) -> Iterator[Problem]:
    """Cases of one problem that have the same code become the tests of one program."""
    dataset = read_dataset(path)
    bad_rows += dataset.bad_rows
    wanted = _ids_in_window(path, config) if config.since or config.until else None
    probes = _read_probes(config.probes, dataset.cases, bad_rows) if config.probes else {}
    programs: dict[tuple[str, str, str], list[Case]] = {}
    for case in dataset.cases:
        if (wanted is None or case.id in wanted) and (not probes or case.id in probes):
            programs.setdefault((case.dataset, case.problem, case.code), []).append(case)
    is_one_set = len({case.dataset for case in dataset.cases}) == 1
    for cases in programs.values():
        found = _problem(name if is_one_set and name == config.dataset else cases[0].dataset, cases)
        yield replace(found, probes={case.id: probes[case.id] for case in cases if probes})


def _read_probes(
    path: Path, cases: list[Case], bad_rows: list[BadRow]
) -> dict[str, tuple[reval.Probe, ...]]:
    if not reval.has_probes(first_row(path)):
        raise InputError(f"{path} is not REval's file of probes, DREval_tasks.jsonl.")
    probes = reval.read_probes(path, bad_rows)
    if not any(case.id in probes for case in cases):
        raise InputError(f"{path} has no probe for any test, such as {cases[0].id}.")
    return probes


def _problem(dataset: str, cases: list[Case]) -> Problem:
    def tests() -> Tests:
        if cases[0].language != "python":
            raise InputError("The program is not Python.")
        return tuple(Example(c.call, c.stdin, c.expected, c.printed, c.id) for c in cases)

    name, code = cases[0].id, cases[0].code
    return Problem(dataset, name, tests, reference=code, prefers_reference=True, recorded=True)


def _ids_in_window(path: Path, config: BenchmarkConfig) -> set[str]:
    def id_in_window(row: Row) -> str | None:
        return row.id() if in_window(row, config) else None

    return {*filter(None, parse_rows(path, id_in_window, []))} if path.is_file() else set()
