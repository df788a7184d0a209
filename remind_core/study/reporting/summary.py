"""The grid of reasoners, code sources and methods, as `summary.json` holds it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from statistics import fmean, mode
from typing import get_args

from pydantic import BaseModel, Field

from exerscope_core.datasets.records import Case
from exerscope_core.metrics.intervals import mcnemar, paired_gain, wilson
from remind_core.methods import METHODS, AskInspector
from remind_core.study.config import StudyConfig
from remind_core.study.problems import Benchmark, Dropped
from remind_core.study.storage.outcomes import Reasoner, answers
from remind_core.study.storage.replies import Shortfall, solution_fault

BASELINE = "cot"


class Comparison(BaseModel):
    """A cell against CoT with the same reasoner and source, on the problems that both finished."""

    problems: int
    wins: int
    losses: int
    difference: float
    interval: tuple[float, float]
    p_value: float


class Cell(BaseModel):
    """Every figure is over the problems whose tests all finished, and is None if none did."""

    dataset: str
    reasoner: str
    source: str
    method: str
    assisted: bool
    """An interpreter helps this method, so its score is not the model's reasoning."""
    complete: bool
    problems: int
    unfinished_problems: int
    inputs: int
    accuracy: float | None
    """The share of problems with every test right: the paper's Eq. 1."""
    interval: tuple[float, float] | None
    per_input_accuracy: float | None
    first_try_accuracy: float | None
    first_try_per_input_accuracy: float | None
    unanswered: int
    """Inputs whose replies held no answer. They count as wrong."""
    shortened: int
    """Inputs answered without a later step of the method, which did not fit the context."""
    cut_off: int = 0
    """Inputs for which a reply stopped at a token limit, or repeated itself without end."""
    blank: int = 0
    """Inputs for which a reply held no text, or only thinking with no answer in it."""
    fallbacks: dict[str, int] = Field(default_factory=dict)
    """Inputs, by how a request had to be weakened for the server: "without temperature"."""
    mean_calls: float | None
    """For each input, with a shared request counted every time that it is used."""
    mean_prompt_tokens: float | None
    mean_completion_tokens: float | None
    right_with_trace: int
    right_with_trace_error: int
    against_cot: Comparison | None


class DatasetSummary(BaseModel):
    name: str
    sources: list[str]
    problems: int
    kept: int
    pending: int
    mean_tests: float | None
    dropped: list[Dropped]

    @property
    def main_fault(self) -> str:
        return mode(f"{entry.reason} ({entry.source or 'the problem'})" for entry in self.dropped)


class Summary(BaseModel):
    """Depends on the stored replies alone, not on how many runs it took to get them."""

    version: int = 1
    complete: bool
    reasoners: list[str]
    methods: list[str]
    ask_inspector: AskInspector | None = None
    """`None` from ReMind 0.1.0, where `remind` asked on findings and its ablation always."""
    datasets: list[DatasetSummary]
    cells: list[Cell]
    bad_rows: list[str]

    @property
    def can_ask_again(self) -> bool:
        """Whether a reply was cut off or blank, for a prediction or for a solution."""
        reasons = set(map(solution_fault, get_args(Shortfall)))
        dropped = (entry for dataset in self.datasets for entry in dataset.dropped)
        return any(c.cut_off or c.blank for c in self.cells) or any(
            entry.reason in reasons for entry in dropped
        )

    def cautions(self) -> list[str]:
        """Sentences on what makes figures say less about a model's reasoning than they seem to."""
        sentences = [
            f"Every problem of {dataset.name} was dropped. Most often: {dataset.main_fault}."
            for dataset in self.datasets
            if dataset.dropped and not dataset.kept and not dataset.pending
        ]
        dropped = Counter((e.source, e.reason) for d in self.datasets for e in d.dropped)
        for name in self.reasoners:
            for kind in get_args(Shortfall):
                if lost := dropped[name, solution_fault(kind)]:
                    sentences.append(
                        f"{lost:,} of the solutions of {name} came in a reply that was {kind}, "
                        "and their problems were dropped."
                    )
            cells = [c for c in self.cells if c.reasoner == name and METHODS[c.method].needs_model]
            sentences += _cautions_about(name, cells)
        return sentences


def _cautions_about(name: str, cells: Sequence[Cell]) -> Iterator[str]:
    def share(counts: Iterable[int]) -> str | None:
        total = sum(counts)
        return f"{total:,} of {sum(c.inputs for c in cells):,} predictions" if total else None

    if some := share(cell.unanswered for cell in cells):
        yield f"{name} gave no usable answer in {some}. They count as wrong."
    if some := share(cell.cut_off for cell in cells):
        yield f"In {some}, a reply of {name} was cut off, at a token limit or for having no end."
    if some := share(cell.blank for cell in cells):
        yield f"In {some}, a reply of {name} was blank."
    if some := share(cell.shortened for cell in cells):
        yield (
            f"In {some}, {name} answered without a later step that did not fit its context. "
            "Each run asks for those steps again."
        )
    for fallback in sorted({fallback for cell in cells for fallback in cell.fallbacks}):
        some = share(cell.fallbacks.get(fallback, 0) for cell in cells)
        yield f"In {some}, the server of {name} had to be asked {fallback}."
    if any(cell.mean_calls and not cell.mean_prompt_tokens for cell in cells):
        yield f"The server of {name} did not count tokens, so they are shown as 0."


@dataclass
class _Tally:
    solved: dict[str, bool] = field(default_factory=dict)
    totals: Counter[str] = field(default_factory=Counter)
    fallbacks: Counter[str] = field(default_factory=Counter)

    def add(self, problem: str, cases: Sequence[Case], reasoner: Reasoner, method: str) -> None:
        totals: Counter[str] = Counter()
        fallbacks: Counter[str] = Counter()
        for case in cases:
            if (outcome := reasoner.stored(method, case)) is None:
                return
            right = answers(case, outcome.answer)
            fallbacks.update(outcome.fallbacks)
            totals.update(
                inputs=1,
                right=right,
                right_first=answers(case, outcome.first_answer),
                unanswered=outcome.answer is None,
                shortened=outcome.shortened,
                cut_off="cut off" in outcome.shortfalls,
                blank="blank" in outcome.shortfalls,
                calls=outcome.calls,
                prompt_tokens=outcome.prompt_tokens,
                completion_tokens=outcome.completion_tokens,
                traced=right and outcome.trace_has_error is not None,
                flawed=right and outcome.trace_has_error is True,
            )
        self.fallbacks.update(fallbacks)
        self.solved[problem] = totals["right"] == len(cases)
        self.totals.update(totals, solved_first=totals["right_first"] == len(cases))

    def per_input(self, name: str) -> float | None:
        return self.totals[name] / self.totals["inputs"] if self.solved else None


def summarize(
    benchmarks: Sequence[Benchmark],
    reasoners: Sequence[Reasoner],
    config: StudyConfig,
    bad_rows: Iterable[str],
) -> Summary:
    cells = [
        cell
        for benchmark in benchmarks
        for reasoner in reasoners
        for source in benchmark.sources
        for cell in _cells(benchmark, reasoner, source, config.methods)
    ]
    return Summary(
        complete=all(cell.complete for cell in cells),
        reasoners=[reasoner.name for reasoner in reasoners],
        methods=list(config.methods),
        ask_inspector=config.ask_inspector,
        datasets=[*map(_dataset, benchmarks)],
        cells=cells,
        bad_rows=list(bad_rows),
    )


def _dataset(benchmark: Benchmark) -> DatasetSummary:
    return DatasetSummary(
        name=benchmark.name,
        sources=benchmark.sources,
        problems=benchmark.total,
        kept=len(benchmark.kept),
        pending=benchmark.pending,
        mean_tests=benchmark.mean_tests,
        dropped=benchmark.dropped,
    )


def _cells(
    benchmark: Benchmark, reasoner: Reasoner, source: str, methods: Sequence[str]
) -> Iterable[Cell]:
    tallies = {method: _Tally() for method in methods}
    for method, tally in tallies.items():
        for problem, by_source in benchmark.kept.items():
            tally.add(problem, by_source[source], reasoner, method)
    for method, tally in tallies.items():
        solved = list(tally.solved.values())
        unfinished = len(benchmark.kept) + benchmark.pending - len(solved)
        yield Cell(
            dataset=benchmark.name,
            reasoner=reasoner.name,
            source=source,
            method=method,
            assisted=METHODS[method].evaluates,
            complete=not unfinished,
            problems=len(solved),
            unfinished_problems=unfinished,
            inputs=tally.totals["inputs"],
            accuracy=fmean(solved) if solved else None,
            interval=wilson(sum(solved), len(solved)) if solved else None,
            per_input_accuracy=tally.per_input("right"),
            first_try_accuracy=tally.totals["solved_first"] / len(solved) if solved else None,
            first_try_per_input_accuracy=tally.per_input("right_first"),
            unanswered=tally.totals["unanswered"],
            shortened=tally.totals["shortened"],
            cut_off=tally.totals["cut_off"],
            blank=tally.totals["blank"],
            fallbacks=dict(sorted(tally.fallbacks.items())),
            mean_calls=tally.per_input("calls"),
            mean_prompt_tokens=tally.per_input("prompt_tokens"),
            mean_completion_tokens=tally.per_input("completion_tokens"),
            right_with_trace=tally.totals["traced"],
            right_with_trace_error=tally.totals["flawed"],
            against_cot=None if method == BASELINE else _compare(tally, tallies.get(BASELINE)),
        )


def _compare(tally: _Tally, baseline: _Tally | None) -> Comparison | None:
    theirs = baseline.solved if baseline else {}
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
