"""What a study would cost, worked out with no request and without running any code."""

import ast
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

from pydantic import BaseModel, Field

from exerscope_core.datasets.frameworks.reval import Probe
from exerscope_core.datasets.grading.inputs import function_of
from exerscope_core.datasets.records import PROBE_TASKS, Case
from exerscope_core.errors import InputError
from exerscope_core.source import parse
from remind_core.models.protocol import Request
from remind_core.study.config import StudyConfig
from remind_core.study.gateway import CHARACTERS_PER_TOKEN, Gateway
from remind_core.study.plan import Plan, make_plans
from remind_core.study.prices import Price, dollars, price_of
from remind_core.study.problems import Check, Example, Problem
from remind_core.study.storage.outcomes import Job, Reasoner
from remind_core.study.storage.store import FILE_NAME, Store
from remind_core.study.stored_work import StoredWork
from remind_core.study.tasks.asking import first_requests
from remind_core.study.tasks.questions import Question
from remind_core.study.validating.solutions import prepare
from remind_core.study.validating.validation import called_names

_TOKENS_PER_REPLY = 400
_TYPICAL_PROBES = 3
_TYPICAL_SOLUTION = "value = value + 1\n" * 30


class ModelEstimate(BaseModel):
    calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    price: Price | None = None
    cost: float | None = None
    """In US dollars, or None with no price."""


class Estimate(BaseModel):
    """The cost of what is left of a study, if no more is dropped and no answer is refined."""

    problems: int = 0
    predictions: int = 0
    stored_predictions: int = 0
    """Those that an earlier run finished. They are not among `predictions`."""
    calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cost: float | None = None
    """In US dollars, or None if a model that is to be asked has no price."""
    models: dict[str, ModelEstimate] = Field(default_factory=dict)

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
            "make that less. Refinement and a model's thinking make it more. "
        ) + " ".join(self._costs())

    def _costs(self) -> Iterator[str]:
        asked = {name: each for name, each in self.models.items() if each.calls}
        for name, each in asked.items():
            if each.price and each.cost is not None:
                yield f"{name} would cost about {dollars(each.cost)} ({each.price.source})."
            else:
                yield f"No price is known for {name}."
        if len(asked) > 1 and self.cost is not None:
            yield f"In all, about {dollars(self.cost)}."

    def _add(self, request: Request, models: Iterable[str], times: int = 1) -> None:
        characters = sum(len(message.content) for message in request.messages)
        for name in models:
            for total in (self, self.models[name]):
                total.calls += times
                total.prompt_tokens += times * round(characters / CHARACTERS_PER_TOKEN)
                total.completion_tokens += times * _TOKENS_PER_REPLY

    def _add_costs(self) -> None:
        for each in self.models.values():
            if each.price:
                each.cost = each.price.of(each.prompt_tokens, each.completion_tokens)
        costs = [each.cost for each in self.models.values() if each.calls]
        self.cost = None if None in costs else sum(filter(None, costs))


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
    estimate = Estimate(models={m.name: ModelEstimate(price=price_of(m)) for m in config.models})
    for plan in make_plans(config, notify):
        estimate.problems += plan.size
        for request in plan.requests:
            left = [a for a in plan.authors if not (stored and stored.gateways[a].stored(request))]
            estimate._add(request, left)
        validated = stored.validated(plan) if stored else {}
        for problem in plan.problems:
            if stored and (cases := validated.get((problem.dataset, problem.id))) is not None:
                for reasoner in stored.reasoners:
                    _add_unfinished(estimate, _jobs(cases, plan, config), reasoner, config)
                continue
            try:
                cases = _cases(problem, plan, config)
            except InputError:
                continue  # The study will drop it.
            _add_predictions(estimate, _jobs(cases, plan, config), len(plan.sources), config)
    estimate._add_costs()
    return estimate


def _jobs(cases: Sequence[Case], plan: Plan, config: StudyConfig) -> Iterator[Job]:
    for case in cases:
        for task, method in config.asked:
            probes: Sequence[Probe | None] = [None]
            if task in PROBE_TASKS and case.code == _TYPICAL_SOLUTION:
                probes = [Probe(line, "value") for line in range(1, _TYPICAL_PROBES + 1)]
                probes = probes[: config.max_probes]
            elif task in PROBE_TASKS:
                probes = plan.probes_of(case, config.max_probes)
            elif task == "input" and not function_of(case):
                continue
            for probe, sample in product(probes, config.samples_of(method)):
                yield method, Question(task, case, probe), sample


def _add_predictions(
    estimate: Estimate, jobs: Iterable[Job], sources: int, config: StudyConfig
) -> None:
    sent: set[Hashable] = set()
    for job in jobs:
        estimate.predictions += sources * max(len(config.models), 1)
        for request, times in _requests(job, sent, config):
            estimate._add(request, estimate.models, sources * times)


def _add_unfinished(
    estimate: Estimate, jobs: Iterable[Job], reasoner: Reasoner, config: StudyConfig
) -> None:
    sent: set[Hashable] = set()
    for job in jobs:
        if (outcome := reasoner.stored(*job)) and not outcome.shortened:
            estimate.stored_predictions += 1
            continue
        estimate.predictions += 1
        for request, times in _requests(job, sent, config, reasoner.model):
            estimate._add(request, [reasoner.name], times)


def _requests(
    job: Job, sent: set[Hashable], config: StudyConfig, model: Gateway | None = None
) -> Iterator[tuple[Request, int]]:
    """What it sends that is neither in `sent` nor stored for `model`, and how many times."""
    method, question, sample = job
    try:
        first = [replace(r, sample=sample or r.sample) for r in first_requests(method, question)]
    except InputError:
        return  # The study will say that the method cannot take this case.
    for request in first:
        if (request.messages, request.sample) not in sent and not (model and model.stored(request)):
            yield request, 1
        sent.add((request.messages, request.sample))
    if first:  # The requests that follow from a reply are of much the same size.
        yield first[-1], config.calls_of(method) - len(first)


def _cases(problem: Problem, plan: Plan, config: StudyConfig) -> list[Case]:
    """One source's code stands for every source's, since solutions may not exist yet."""
    tests = problem.tests()
    known = [problem.reference, *(each.get(problem.id) for each in plan.solutions.values())]
    code = next(filter(None, known), None)
    code = prepare(problem, code, called_names(tests)) if code else _TYPICAL_SOLUTION
    if isinstance(tests, Check):
        tests = tuple(Example(f"{tests.callee}({n})") for n in range(_calls_in(tests, config)))
    fitting = [test for test in tests if test.size <= config.max_test_characters]
    return [
        t.case(t.id or "", problem.dataset, problem.id, code) for t in fitting[: config.max_tests]
    ]


def _calls_in(check: Check, config: StudyConfig) -> int:
    """A check that calls the candidate in a loop is taken to reach the cap."""

    def calls(tree: ast.AST) -> int:
        return sum(isinstance(node, ast.Name) and node.id == "candidate" for node in ast.walk(tree))

    tree = parse(check.code)
    loops = any(calls(node) for node in ast.walk(tree) if isinstance(node, ast.For | ast.While))
    return config.max_tests if loops else calls(tree)
