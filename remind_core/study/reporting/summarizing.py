"""Works out a summary from the stored outcomes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from math import comb
from statistics import fmean
from typing import Any

from exerscope_core.datasets.frameworks.reval import Probe
from exerscope_core.metrics.intervals import mcnemar, paired_gain, wilson
from exerscope_core.report.probes import CONSISTENCY
from remind_core.study.config import StudyConfig
from remind_core.study.gateway import Gateway
from remind_core.study.methods import SELF_CONSISTENCY
from remind_core.study.plan import Plan
from remind_core.study.prices import Price
from remind_core.study.problems import Benchmark
from remind_core.study.reporting.summary import (
    BASELINE,
    Cell,
    Comparison,
    ConsistencyCell,
    DatasetSummary,
    ModelCost,
    Summary,
    TaskCell,
)
from remind_core.study.series import Graded, Place, Series
from remind_core.study.tasks.questions import CONSISTENCY_TASKS

_USUAL_K = (1, 2, 3, 4, 5, 10, 20, 50, 100)


class _Bill:
    """The distinct replies of one model that the study uses."""

    def __init__(self) -> None:
        self.tokens: dict[str, tuple[int, int]] = {}
        self.served_by: set[str] = set()

    def cost(self, name: str, price: Price | None) -> ModelCost:
        prompt, completion = (sum(pair[side] for pair in self.tokens.values()) for side in (0, 1))
        is_counted = all(prompt_tokens for prompt_tokens, _ in self.tokens.values())
        return ModelCost(
            model=name,
            served_by=sorted(self.served_by - {""}),
            replies=len(self.tokens),
            prompt_tokens=prompt,
            completion_tokens=completion,
            price=price,
            cost=price.of(prompt, completion) if price and is_counted else None,
        )


class _Tally:
    """The counts of one series, over its finished problems."""

    def __init__(self, series: Series, bill: _Bill, keeps_verdicts: bool) -> None:
        self.series = series
        self.solved: dict[str, bool] = {}
        self.unfinished = series.benchmark.pending
        self.totals: Counter[str] = Counter()
        self.fallbacks: Counter[str] = Counter()
        self.right_samples: Counter[int] = Counter()
        """Questions, by how many of their samples are right."""
        self.verdicts: dict[tuple[str, Probe | None], bool] = {}
        size = len(series.samples)
        for problem in series.problems():
            for graded in problem.answers:
                bill.tokens |= graded.outcome.tokens
                bill.served_by.update(graded.outcome.served_by)
            if not problem.finished:
                self.unfinished += 1
                continue
            first = problem.answers[::size]
            self._add(problem.name, first)
            rights = [graded.right for graded in problem.answers]
            self.right_samples.update(
                sum(rights[n : n + size]) for n in range(0, len(rights), size)
            )
            if keeps_verdicts:
                self.verdicts |= {(g.question.case.id, g.question.probe): g.right for g in first}

    def _add(self, problem: str, answers: Sequence[Graded]) -> None:
        totals: Counter[str] = Counter()
        for graded in answers:
            question, outcome, right = graded.question, graded.outcome, graded.right
            as_first = outcome.model_copy(update={"answer": outcome.first_answer})
            is_covered = bool(question.truth and question.truth.covered)
            self.fallbacks.update(outcome.fallbacks)
            totals.update(
                inputs=1,
                right=right,
                right_first=right if as_first == outcome else as_first.is_right(question),
                unanswered=outcome.answer is None,
                unsettled=bool(outcome.input_verdict and not outcome.input_verdict.settled),
                shortened=outcome.shortened,
                cut_off="cut off" in outcome.shortfalls,
                blank="blank" in outcome.shortfalls,
                calls=outcome.calls,
                prompt_tokens=outcome.prompt_tokens,
                completion_tokens=outcome.completion_tokens,
                traced=right and outcome.trace_has_error is not None,
                flawed=right and outcome.trace_has_error is True,
                covered=is_covered,
                said_covered=outcome.answer == "YES",
                found_covered=is_covered and right,
            )
        self.solved[problem] = totals["right"] == len(answers)
        self.totals.update(totals, solved_first=totals["right_first"] == len(answers))

    @property
    def complete(self) -> bool:
        """A source that has yet to write its solutions may still drop some of the problems."""
        return not self.unfinished and not self.series.benchmark.absent_sources

    def share(self, part: str, whole: str = "inputs") -> float | None:
        return self.totals[part] / self.totals[whole] if self.totals[whole] else None

    def pass_at(self) -> dict[int, float]:
        """The unbiased estimate of Chen et al. (2021), averaged over questions."""
        n, counts = len(self.series.samples), self.right_samples
        return {
            k: fmean([1 - comb(n - c, k) / comb(n, k) for c in counts], [*counts.values()])
            for k in sorted({*_USUAL_K, n})
            if counts and 1 < n >= k
        }

    def common_fields(self, price: Price | None) -> dict[str, Any]:
        prompt, completion = self.share("prompt_tokens"), self.share("completion_tokens")
        return {
            **{n: v for n, v in self.series.place._asdict().items() if n != "task"},
            **{name: self.totals[name] for name in ("unanswered", "cut_off", "blank")},
            "complete": self.complete,
            "problems": len(self.solved),
            "unfinished_problems": self.unfinished,
            "pass_at": self.pass_at(),
            "fallbacks": dict(sorted(self.fallbacks.items())),
            "mean_calls": self.share("calls"),
            "mean_prompt_tokens": prompt,
            "mean_completion_tokens": completion,
            "mean_cost": price.of(prompt, completion or 0) if price and prompt else None,
        }


def summarize(
    config: StudyConfig,
    plans: Sequence[Plan],
    benchmarks: Sequence[Benchmark],
    series: Sequence[Series],
    models: Mapping[str, Gateway],
    prices: Mapping[str, Price | None],
) -> Summary:
    bills: dict[str, _Bill] = defaultdict(_Bill)
    _add_solutions(bills, plans, models)
    has_consistency = set(CONSISTENCY_TASKS) <= set(config.tasks)
    cells, task_cells, scores = [], [], list[ConsistencyCell]()
    for (_, reasoner, _), group in groupby(series, lambda each: each.place[:3]):
        tallies = {each.place: _Tally(each, bills[reasoner], has_consistency) for each in group}
        for place, tally in tallies.items():
            if place.task == "output":
                cells.append(_cell(place, tallies, prices.get(reasoner)))
            else:
                task_cells.append(_task_cell(tally, prices.get(reasoner)))
        scores += _consistency_cells(tallies)
    return Summary(
        complete=all(cell.complete for cell in (*cells, *task_cells)),
        reasoners=[*dict.fromkeys(each.reasoner.name for each in series)],
        methods=[method.name for method in config.methods_of("output")],
        ask_inspector=config.ask_inspector,
        tasks=list(config.tasks),
        samples=config.samples,
        datasets=[*map(_dataset, benchmarks)],
        cells=cells,
        task_cells=task_cells,
        consistency=scores,
        costs=[bills[name].cost(name, prices[name]) for name in models],
        bad_rows=[str(row) for plan in plans for row in plan.bad_rows],
    )


def _add_solutions(
    bills: Mapping[str, _Bill], plans: Iterable[Plan], models: Mapping[str, Gateway]
) -> None:
    asked = ((name, r) for plan in plans for name in plan.authors for r in plan.requests)
    for name, request in asked:
        key = models[name].key(request)
        if reply := models[name].stored(request, key):
            bills[name].tokens[key] = reply.prompt_tokens, reply.completion_tokens
            bills[name].served_by.add(reply.served_by)


def _dataset(benchmark: Benchmark) -> DatasetSummary:
    truths = (truth for probes in benchmark.truths.values() for truth in probes.values())
    return DatasetSummary(
        name=benchmark.name,
        sources=benchmark.sources,
        problems=benchmark.total,
        kept=len(benchmark.kept),
        pending=benchmark.pending,
        mean_tests=benchmark.mean_tests,
        dropped=benchmark.dropped,
        absent_sources=benchmark.absent_sources,
        untraced=benchmark.untraced,
        unknown_states=sum(truth.values is None for truth in truths),
    )


def _cell(place: Place, tallies: Mapping[Place, _Tally], price: Price | None) -> Cell:
    def against(method: str) -> Comparison | None:
        baseline = tallies.get(place._replace(method=method))
        return _compare(tally, baseline) if baseline and baseline is not tally else None

    tally = tallies[place]
    solved = list(tally.solved.values())
    return Cell(
        **tally.common_fields(price),
        assisted=tally.series.method.evaluates,
        inputs=tally.totals["inputs"],
        accuracy=fmean(solved) if solved else None,
        interval=wilson(sum(solved), len(solved)) if solved else None,
        per_input_accuracy=tally.share("right"),
        first_try_accuracy=tally.totals["solved_first"] / len(solved) if solved else None,
        first_try_per_input_accuracy=tally.share("right_first"),
        shortened=tally.totals["shortened"],
        right_with_trace=tally.totals["traced"],
        right_with_trace_error=tally.totals["flawed"],
        against_cot=against(BASELINE),
        against_self_consistency=against(SELF_CONSISTENCY),
    )


def _task_cell(tally: _Tally, price: Price | None) -> TaskCell:
    totals = tally.totals
    cell = TaskCell(
        **tally.common_fields(price),
        task=tally.series.task,
        questions=totals["inputs"],
        right=totals["right"],
        accuracy=tally.share("right"),
        unsettled=totals["unsettled"],
    )
    if cell.task == "coverage":
        cell.precision = tally.share("found_covered", "said_covered")
        cell.recall = tally.share("found_covered", "covered")
        either = totals["said_covered"] + totals["covered"]
        cell.f1 = 2 * totals["found_covered"] / either if either else None
    return cell


def _consistency_cells(tallies: Mapping[Place, _Tally]) -> Iterator[ConsistencyCell]:
    """Over the probes with all four verdicts. A case's output counts for each of its probes."""
    for place in tallies:
        places = [place._replace(task=task) for task in CONSISTENCY_TASKS]
        if place == places[0] and all(each in tallies for each in places):
            coverage, state, path, output = (tallies[each].verdicts for each in places)
            scores = [
                CONSISTENCY.get((coverage[key], state[key], path[key], output[key[0], None]), 0)
                for key in coverage
                if key in state and key in path and (key[0], None) in output
            ]
            yield ConsistencyCell(
                **{name: value for name, value in place._asdict().items() if name != "task"},
                complete=all(tallies[each].complete for each in places),
                probes=len(scores),
                score=fmean(scores) if scores else None,
            )


def _compare(tally: _Tally, baseline: _Tally) -> Comparison | None:
    theirs = baseline.solved
    gains = [right - theirs[name] for name, right in tally.solved.items() if name in theirs]
    if not gains:
        return None
    wins, losses = gains.count(1), gains.count(-1)
    return Comparison(
        problems=len(gains),
        wins=wins,
        losses=losses,
        difference=fmean(gains),
        interval=paired_gain(wins, losses, len(gains)),
        p_value=mcnemar(wins, losses),
    )
