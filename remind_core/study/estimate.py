"""What a study would cost, worked out with no request and without running any code."""

import ast
from collections.abc import Callable, Sequence
from pathlib import Path

from pydantic import BaseModel

from exerscope_core.datasets.records import Case
from exerscope_core.errors import InputError
from exerscope_core.program import Program
from exerscope_core.source import parse
from remind_core.methods import METHODS, Method
from remind_core.models.protocol import Request
from remind_core.study.config import StudyConfig
from remind_core.study.gateway import CHARACTERS_PER_TOKEN
from remind_core.study.plan import Plan, make_plans
from remind_core.study.problems import Check, Example, Problem
from remind_core.study.storage.outcomes import Reasoner
from remind_core.study.storage.store import FILE_NAME, Store
from remind_core.study.stored_work import StoredWork
from remind_core.study.validating.solutions import prepare
from remind_core.study.validating.validation import called_names

_TOKENS_PER_REPLY = 400
_TYPICAL_SOLUTION = "value = value + 1\n" * 30


class Estimate(BaseModel):
    """The cost of what is left of a study, if no more is dropped and no answer is refined."""

    problems: int = 0
    predictions: int = 0
    stored_predictions: int = 0
    """Those that an earlier run finished. They are not among `predictions`."""
    calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0

    def describe(self) -> str:
        size = (
            f"{_counted(self.problems, 'problem')} and {_counted(self.predictions, 'prediction')}"
        )
        if self.stored_predictions:
            size += f" left, after {self.stored_predictions:,} that an earlier run made"
        if not self.calls:
            return f"{size}, with no calls to a model."
        return (
            f"{size}: about "
            f"{self.calls:,} calls, {self.prompt_tokens:,} prompt tokens and "
            f"{self.completion_tokens:,} completion tokens. Dropped problems and stored replies "
            "make that less. Refinement and a model's thinking make it more."
        )

    def _add(self, request: Request, times: int) -> None:
        characters = sum(len(message.content) for message in request.messages)
        self.calls += times
        self.prompt_tokens += times * round(characters / CHARACTERS_PER_TOKEN)
        self.completion_tokens += times * _TOKENS_PER_REPLY


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def estimate_study(
    config: StudyConfig, notify: Callable[[str], None] = lambda _: None, out: Path | None = None
) -> Estimate:
    """Leaves out what is stored in `out`. Downloads a named benchmark that is not in the cache."""
    if out is None or not (out / FILE_NAME).exists():
        return _estimate(config, notify, None)
    with Store.open(out) as store:
        return _estimate(config, notify, StoredWork(config, store))


def _estimate(
    config: StudyConfig, notify: Callable[[str], None], stored: StoredWork | None
) -> Estimate:
    estimate = Estimate()
    for plan in make_plans(config, notify):
        estimate.problems += plan.size
        for request in plan.requests:
            left = [a for a in plan.authors if not (stored and stored.gateways[a].stored(request))]
            estimate._add(request, len(left))
        validated = stored.validated(plan) if stored else {}
        for problem in plan.problems:
            if stored and (cases := validated.get((problem.dataset, problem.id))) is not None:
                for reasoner in stored.reasoners:
                    _add_unfinished(estimate, cases, reasoner, config)
                continue
            try:
                programs = _programs(problem, plan, config)
            except InputError:
                continue  # The study will drop it.
            _add_predictions(estimate, programs, len(plan.sources), config)
    return estimate


def _add_predictions(
    estimate: Estimate, programs: Sequence[Program], sources: int, config: StudyConfig
) -> None:
    times = sources * len(config.models)
    estimate.predictions += len(programs) * len(config.methods) * max(times, sources)
    sent = set()
    for program in programs:
        for method in (METHODS[name] for name in config.methods):
            first = method.first_requests(program)
            for request in first:
                estimate._add(request, times if request.messages not in sent else 0)
                sent.add(request.messages)
            if first:  # The requests that follow from a reply are of much the same size.
                estimate._add(first[-1], times * (_calls(method, config) - len(first)))


def _add_unfinished(
    estimate: Estimate, cases: Sequence[Case], reasoner: Reasoner, config: StudyConfig
) -> None:
    sent = set()
    for case in cases:
        for method in (METHODS[name] for name in config.methods):
            if reasoner.is_settled(method.name, case):
                estimate.stored_predictions += 1
                continue
            estimate.predictions += 1
            first = method.first_requests(case.program())
            for request in first:
                is_paid = reasoner.model and reasoner.model.stored(request)
                estimate._add(request, 0 if is_paid or request.messages in sent else 1)
                sent.add(request.messages)
            if first:
                estimate._add(first[-1], _calls(method, config) - len(first))


def _calls(method: Method, config: StudyConfig) -> int:
    is_gated = config.ask_inspector == "on-findings" and method.inspects
    return method.calls - is_gated


def _programs(problem: Problem, plan: Plan, config: StudyConfig) -> list[Program]:
    """One source's code stands for every source's, since solutions may not exist yet."""
    tests = problem.tests()
    known = [problem.reference, *(each.get(problem.id) for each in plan.solutions.values())]
    code = next(filter(None, known), None)
    code = prepare(problem, code, called_names(tests)) if code else _TYPICAL_SOLUTION
    if isinstance(tests, Check):
        tests = tuple(Example(f"{tests.callee}({n})") for n in range(_calls_in(tests, config)))
    fitting = [test for test in tests if test.size <= config.max_test_characters]
    return [test.program(code) for test in fitting[: config.max_tests]]


def _calls_in(check: Check, config: StudyConfig) -> int:
    """A check that calls the candidate in a loop is taken to reach the cap."""

    def calls(tree: ast.AST) -> int:
        return sum(isinstance(node, ast.Name) and node.id == "candidate" for node in ast.walk(tree))

    tree = parse(check.code)
    loops = any(calls(node) for node in ast.walk(tree) if isinstance(node, ast.For | ast.While))
    return config.max_tests if loops else calls(tree)
