"""What a study will work on, as far as that is known before any request or run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from exerscope_core.datasets.frameworks.reval import Probe
from exerscope_core.datasets.records import Case
from exerscope_core.datasets.textfiles import BadRow
from exerscope_core.errors import InputError
from exerscope_core.source import is_python
from remind_core.models.protocol import Request
from remind_core.study.benchmarks import BenchmarkReader
from remind_core.study.config import REFERENCE, BenchmarkConfig, StudyConfig
from remind_core.study.tasks.probes import after_stripping, choose_probes
from remind_core.study.validating.solutions import generation_request, read_solutions

_BAD_ROWS_SHOWN = 3


@dataclass(frozen=True)
class Plan:
    """One benchmark of a study."""

    problems: BenchmarkReader
    size: int
    datasets: list[str]
    """The names of its data sets. One folder or file can hold several."""
    sources: list[str]
    solutions: dict[str, dict[str, str]]
    """The sources that come from files: code by problem id."""
    requests: list[Request]
    """What each of the `authors` is asked, to write its solutions."""
    prompted: list[tuple[str, str]]
    """The data set and the problem of each of `requests`."""
    bad_rows: list[BadRow]
    probes: dict[str, list[Probe]]
    """Published ones, by the id of each case, on the lines of the code that reasoners see."""

    def probes_of(self, case: Case, most: int) -> Sequence[Probe]:
        if self.probes:
            return self.probes.get(case.id, ())
        return choose_probes(case.code, case.call is None, most)

    @property
    def authors(self) -> list[str]:
        """The sources that are models."""
        return [name for name in self.sources if name != REFERENCE and name not in self.solutions]


def make_plans(config: StudyConfig, notify: Callable[[str], None]) -> list[Plan]:
    """Reads every input once, so that a fault in one shows before anything is paid for."""
    plans = [_plan(benchmark, config, notify) for benchmark in config.benchmarks]
    names = [name for plan in plans for name in plan.datasets]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"Two benchmarks are called {twice[0]}: give one of them a `name`.")
    bad_rows = [row for plan in plans for row in plan.bad_rows]
    for row in bad_rows[:_BAD_ROWS_SHOWN]:
        notify(f"Left out {row}.")
    if len(bad_rows) > _BAD_ROWS_SHOWN:
        notify(f"In all, {len(bad_rows):,} rows were left out. The report lists them.")
    return plans


def _plan(benchmark: BenchmarkConfig, config: StudyConfig, notify: Callable[[str], None]) -> Plan:
    bad_rows: list[BadRow] = []
    solutions = {name: read_solutions(path, bad_rows) for name, path in benchmark.solutions.items()}
    problems = BenchmarkReader(benchmark, notify)
    if (benchmark.since or benchmark.until) and not problems.has_dates:
        undated = f"{benchmark.dataset} has no `contest_date`, so no date window applies to it."
        if len(config.benchmarks) == 1:
            raise InputError(undated)
        notify(undated)
        problems.config = problems.config.model_copy(update={"since": None, "until": None})
    ids, datasets, requests, prompted = [], [], [], []
    probes: dict[str, list[Probe]] = {}
    prefers_reference = has_reference = False
    for problem in problems:
        ids.append(problem.id)
        datasets.append(problem.dataset)
        prefers_reference |= problem.prefers_reference
        has_reference |= problem.reference is not None
        if problem.probes and problem.reference and is_python(problem.reference):
            probes |= {n: after_stripping(p, problem.reference) for n, p in problem.probes.items()}
        if problem.prompt:
            requests.append(generation_request(problem))
            prompted.append((problem.dataset, problem.id))
    for name, path in benchmark.solutions.items():
        if solutions[name].keys().isdisjoint(ids):
            raise InputError(f"{path} has no solution for any problem, such as {ids[0]}.")
    models = [] if prefers_reference else [model.name for model in config.models]
    sources = list(dict.fromkeys(benchmark.sources or solutions or models or [REFERENCE]))
    plan = Plan(
        problems,
        len(ids),
        list(dict.fromkeys(datasets)),
        sources,
        solutions,
        requests,
        prompted,
        problems.bad_rows + bad_rows,
        probes,
    )
    if benchmark.probes and (not probes or sources != [REFERENCE]):
        raise InputError(f"{benchmark.probes} applies only to the code of REval's own programs.")
    if REFERENCE in sources and not has_reference:
        raise InputError(f"{benchmark.dataset} has no code: name a model, or give --solutions.")
    if plan.authors and not requests:
        raise InputError(f"{benchmark.dataset} has no prompts for {plan.authors[0]} to solve.")
    return plan
