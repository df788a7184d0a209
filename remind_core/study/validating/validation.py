"""The paper's validation protocol: keep the problems that every source really solves."""

import ast
import asyncio
import os
import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from exerscope_core.datasets.records import Case
from exerscope_core.errors import InputError
from exerscope_core.source import parse
from remind_core.models.concurrency import work_through
from remind_core.study.config import REFERENCE, StudyConfig
from remind_core.study.gateway import Gateway
from remind_core.study.plan import Plan
from remind_core.study.problems import Benchmark, Check, Dropped, Example, Problem, Tests
from remind_core.study.storage.replies import finished_text, shortfall, solution_fault
from remind_core.study.storage.store import StorageError, Store
from remind_core.study.validating.livecodebench_grader import with_raised_limit, with_solution_class
from remind_core.study.validating.solutions import code_in, generation_request, prepare, unfenced
from remind_core.study.validating.stripping import names_in
from remind_core.study.validating.trial import Fault, Trial, Verdict, choose_tests

_MAX_TRIALS_AT_ONCE = 8

_Ruling = dict[str, list[Case]] | list[Fault] | None
"""A problem is kept with these cases, dropped for these faults, or waits for a solution."""


class _NotRunError(Exception):
    pass


class Validation:
    def __init__(
        self,
        plan: Plan,
        config: StudyConfig,
        store: Store,
        models: Mapping[str, Gateway],
        allow_unconfined: bool = False,
        *,
        may_run: bool = True,
    ) -> None:
        """Without `may_run`, a problem whose verdict is not stored stays pending."""
        self._may_run = may_run
        self._plan = plan
        self._config = config
        self._store = store
        self._allow_unconfined = allow_unconfined
        self._authors = {name: models[name] for name in plan.authors}
        self._absent = {name for name, model in self._authors.items() if self._is_dead(model)}

    def _is_dead(self, author: Gateway) -> bool:
        """No problem waits for such a model's solution, or it would empty the others' tables."""
        has_failed = author.failures and not any(map(author.stored, self._plan.requests))
        return bool(author.gave_up or has_failed)

    async def run(self, advance: Callable[[], None]) -> list[Benchmark]:
        rulings: dict[tuple[str, str], _Ruling] = {}

        async def rule(problem: Problem) -> None:
            key = problem.dataset, problem.id
            rulings[key] = None  # Holds its place, so that the order is the benchmark's.
            with suppress(_NotRunError):
                rulings[key] = await self._rule(problem)
            advance()
            await asyncio.sleep(0)

        at_once = min(os.cpu_count() or 1, _MAX_TRIALS_AT_ONCE)
        await work_through(self._plan.problems, rule, at_once)
        benchmarks = {name: Benchmark(name, self._plan.sources) for name in self._plan.datasets}
        for (dataset, name), ruling in rulings.items():
            _record(benchmarks[dataset], name, ruling)
        return list(benchmarks.values())

    async def _rule(self, problem: Problem) -> _Ruling:
        try:
            tests = problem.tests()
            wanted = called_names(tests)
        except InputError as error:
            return [Fault(source=None, reason="cannot be used", detail=str(error))]
        solutions, faults = {}, []
        for source in self._plan.sources:
            match self._solution(problem, source, tests, wanted):
                case None if source not in self._absent:
                    return None
                case Fault() as fault:
                    faults.append(fault)
                case str(code):
                    solutions[source] = code
        if not solutions and not faults:
            return None
        verdict = await self._verdict(problem, solutions, tests) if solutions else Verdict()
        while problem.by_livecodebench and (raised := _with_raised_limits(solutions, verdict)):
            solutions |= raised
            verdict = await self._verdict(problem, solutions, tests)
        if faults or verdict.faults:
            return [self._explained(problem, fault) for fault in faults + verdict.faults]
        if not all(verdict.tests.values()):
            return [Fault(source=None, reason="has no test that can be asked and graded")]
        return {s: _cases(problem, s, solutions[s], verdict.tests[s]) for s in solutions}

    def _explained(self, problem: Problem, fault: Fault) -> Fault:
        """A solution that fails because its reply fell short is counted apart."""
        author = self._authors.get(fault.source or "") if problem.prompt else None
        request = generation_request(problem)
        reply = author and author.stored(request)
        kind = reply and shortfall(reply, request)
        return Fault(source=fault.source, reason=solution_fault(kind)) if kind else fault

    def _solution(
        self, problem: Problem, source: str, tests: Tests, wanted: set[str]
    ) -> str | Fault | None:
        if source in self._authors and problem.prompt:
            reply = self._authors[source].stored(generation_request(problem))
            if reply is None:
                return None
            code: str | None = code_in(finished_text(reply), wanted)
        elif source == REFERENCE:
            code = problem.reference
        else:
            code = unfenced(self._plan.solutions.get(source, {}).get(problem.id, ""), wanted)
        if not code or not code.strip():
            return Fault(source=source, reason="has no solution")
        try:
            if problem.by_livecodebench and isinstance(tests, Check):
                code = with_solution_class(code, tests.callee)
            is_recorded = source == REFERENCE and problem.recorded
            return prepare(problem, code, () if is_recorded else wanted)
        except InputError as error:
            return Fault(source=source, reason="is not valid Python", detail=str(error))

    async def _verdict(self, problem: Problem, solutions: dict[str, str], tests: Tests) -> Verdict:
        if not isinstance(tests, Check) and self._stands_as_recorded(problem):
            chosen = choose_tests([tests], self._config)
            return Verdict(tests={REFERENCE: [tests[index] for index in chosen]})
        trial = Trial(solutions, tests, problem.reference, self._config, self._allow_unconfined)
        key = trial.key()
        if stored := self._store.get("runs", key):
            return Verdict.model_validate(stored)
        if not self._may_run:
            raise _NotRunError
        try:
            verdict = await asyncio.to_thread(trial.run)
        except OSError as error:
            raise StorageError(Path(tempfile.gettempdir()), error.strerror) from None
        finally:
            trial.cancel.set()
        if not any(fault.may_be_transient for fault in verdict.faults):
            self._store.put("runs", key, verdict.model_dump())
        return verdict

    def _stands_as_recorded(self, problem: Problem) -> bool:
        """A benchmark's own outputs for its own code are the truth, as in published results."""
        trusted = self._plan.sources == [REFERENCE] and not self._plan.problems.config.verify
        return trusted and problem.recorded


def _with_raised_limits(solutions: dict[str, str], verdict: Verdict) -> dict[str, str]:
    """The solutions that deserve another trial, under a limit that LiveCodeBench's grader sets."""
    details = {fault.source: fault.detail for fault in verdict.faults}
    raised = {s: with_raised_limit(code, details.get(s, "")) for s, code in solutions.items()}
    return {source: code for source, code in raised.items() if code != solutions[source]}


def called_names(tests: Tests) -> set[str]:
    """The names that the tests use, or none if a test runs the code as a script.

    Raises `InputError` for a call that is no expression.
    """
    calls = [tests.callee] if isinstance(tests, Check) else [t.call for t in tests if t.call]
    names: set[str] = set()
    for call in calls:
        body = parse(call, "A test's call").body
        if len(body) != 1 or not isinstance(body[0], ast.Expr):
            raise InputError("A test's call is not one expression.")
        names |= names_in(body[0])
    return names if isinstance(tests, Check) or len(calls) == len(tests) else set()


def _cases(problem: Problem, source: str, code: str, tests: list[Example]) -> list[Case]:
    suffix = "" if source == REFERENCE else f"@{source}"
    return [
        test.case((test.id or f"{problem.id}#{number}") + suffix, problem.dataset, problem.id, code)
        for number, test in enumerate(tests, 1)
    ]


def _record(benchmark: Benchmark, problem: str, ruling: _Ruling) -> None:
    if ruling is None:
        benchmark.pending += 1
    elif isinstance(ruling, dict):
        benchmark.kept[problem] = ruling
    else:
        benchmark.dropped += [
            Dropped(benchmark.name, problem, fault.reason, fault.source, fault.detail)
            for fault in ruling
        ]
