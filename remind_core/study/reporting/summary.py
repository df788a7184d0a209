"""The grid of reasoners, code sources and methods, as `summary.json` holds it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from statistics import mode
from typing import get_args

from pydantic import BaseModel, Field

from remind_core.methods import AskInspector
from remind_core.study.methods import needs_model
from remind_core.study.prices import Price
from remind_core.study.problems import Dropped
from remind_core.study.series import Place
from remind_core.study.storage.replies import Shortfall, solution_fault

BASELINE = "cot"


class Comparison(BaseModel):
    """A cell against a baseline of the same reasoner and source, on the problems both finished."""

    problems: int
    wins: int
    losses: int
    difference: float
    interval: tuple[float, float]
    p_value: float


class _Counts(BaseModel):
    """Every figure is over the problems whose questions all finished, and is None if none did."""

    dataset: str
    reasoner: str
    source: str
    method: str
    complete: bool
    problems: int
    unfinished_problems: int
    unanswered: int
    """Inputs whose replies held no answer. They count as wrong."""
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
    mean_cost: float | None = None
    """Of those tokens, in US dollars. None with no price, or no count of tokens."""
    pass_at: dict[int, float] = Field(default_factory=dict)
    """By k, if there are several samples. Every other figure is from the first."""


class Cell(_Counts):
    """The predicted outputs of one series."""

    assisted: bool
    """An interpreter helps this method, so its score is not the model's reasoning."""
    inputs: int
    accuracy: float | None
    """The share of problems with every test right: the paper's Eq. 1."""
    interval: tuple[float, float] | None
    per_input_accuracy: float | None
    first_try_accuracy: float | None
    first_try_per_input_accuracy: float | None
    shortened: int
    """Inputs answered without a later step of the method, which did not fit the context."""
    right_with_trace: int
    right_with_trace_error: int
    against_cot: Comparison | None
    against_self_consistency: Comparison | None = None
    shown_as: dict[str, str] = Field(default_factory=dict, exclude=True)
    """Other words for its `reasoner` or its `method`, in one table."""

    @property
    def place(self) -> Place:
        return Place(self.dataset, self.reasoner, self.source, self.method, "output")

    @property
    def questions(self) -> int:
        return self.inputs


class TaskCell(_Counts):
    """The answers of one series to another task."""

    task: str
    questions: int
    right: int
    accuracy: float | None
    """The share of questions, as REval and CRUXEval count."""
    unsettled: int = 0
    """Predicted inputs whose evaluation gave no result. They count as wrong."""
    precision: float | None = None
    recall: float | None = None
    f1: float | None = None

    @property
    def place(self) -> Place:
        return Place(self.dataset, self.reasoner, self.source, self.method, self.task)


class ConsistencyCell(BaseModel):
    dataset: str
    reasoner: str
    source: str
    method: str
    complete: bool
    probes: int
    score: float | None
    """REval's incremental consistency, from 0 to 1."""


class ModelCost(BaseModel):
    """All the replies of one model that the study uses, with each counted once."""

    model: str
    served_by: list[str]
    replies: int
    prompt_tokens: int
    completion_tokens: int
    price: Price | None
    cost: float | None
    """In US dollars. None with no price, or if the server did not count every reply's tokens."""


class DatasetSummary(BaseModel):
    name: str
    sources: list[str]
    problems: int
    kept: int
    pending: int
    mean_tests: float | None
    dropped: list[Dropped]
    absent_sources: list[str] = Field(default_factory=list)
    """Models that do not work, and without whose solutions some problems were kept."""
    untraced: dict[str, str] = Field(default_factory=dict)
    """The cases whose run gave no truths for coverage, state and path, each with the reason."""
    unknown_states: int = 0
    """Probes that are left out of state prediction, since the value has no exact text."""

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
    tasks: list[str] = ["output"]
    samples: int = 1
    task_cells: list[TaskCell] = Field(default_factory=list)
    consistency: list[ConsistencyCell] = Field(default_factory=list)
    costs: list[ModelCost] = Field(default_factory=list)

    @property
    def all_cells(self) -> list[Cell | TaskCell]:
        return [*self.cells, *self.task_cells]

    @property
    def can_ask_again(self) -> bool:
        """Whether a reply was cut off or blank, for a prediction or for a solution."""
        reasons = set(map(solution_fault, get_args(Shortfall)))
        dropped = (entry for dataset in self.datasets for entry in dataset.dropped)
        return any(c.cut_off or c.blank for c in self.all_cells) or any(
            entry.reason in reasons for entry in dropped
        )

    def cautions(self) -> list[str]:
        """Sentences on what makes figures say less about a model's reasoning than they seem to."""
        sentences = [
            f"Every problem of {dataset.name} was dropped. Most often: {dataset.main_fault}."
            for dataset in self.datasets
            if dataset.dropped and not dataset.kept and not dataset.pending
        ]
        for dataset in self.datasets:
            sentences += self._left_out_of(dataset)
        sentences += [
            f"{cost.model} was served in several versions: {', '.join(cost.served_by)}."
            for cost in self.costs
            if len(cost.served_by) > 1
        ]
        dropped = Counter((e.source, e.reason) for d in self.datasets for e in d.dropped)
        for name in self.reasoners:
            for kind in get_args(Shortfall):
                if lost := dropped[name, solution_fault(kind)]:
                    sentences.append(
                        f"{lost:,} of the solutions of {name} came in a reply that was {kind}, "
                        "and their problems were dropped."
                    )
            cells = [c for c in self.all_cells if c.reasoner == name and needs_model(c.method)]
            sentences += _cautions_about(name, cells)
        return sentences

    def _left_out_of(self, dataset: DatasetSummary) -> Iterator[str]:
        for source in dataset.absent_sources:
            yield (
                f"Some problems of {dataset.name} were kept without a solution by {source}. Once "
                "it has written them, those that it fails are dropped for every source."
            )
        if dataset.untraced:
            yield (
                f"{len(dataset.untraced):,} of the inputs of {dataset.name} have no question about "
                f"their lines. Most often, the real run {mode(dataset.untraced.values())}."
            )
        if dataset.unknown_states and "state" in self.tasks:
            yield (
                f"{dataset.unknown_states:,} of the probes of {dataset.name} are left out of state "
                "prediction and consistency, because the tracer has no exact text for the value."
            )
        for task in self.tasks:
            cells = [c for c in self.task_cells if (c.dataset, c.task) == (dataset.name, task)]
            if dataset.kept and cells and all(c.complete and not c.questions for c in cells):
                yield f"No program of {dataset.name} gives a question for the task {task}."


def _cautions_about(name: str, cells: Sequence[Cell | TaskCell]) -> Iterator[str]:
    def share(counts: Iterable[int]) -> str | None:
        total = sum(counts)
        return f"{total:,} of {sum(c.questions for c in cells):,} predictions" if total else None

    if some := share(cell.unanswered for cell in cells):
        as_no = any(cell.unanswered for cell in cells if cell.place.task == "coverage")
        but = ", but for coverage as NO" if as_no else ""
        yield f"{name} gave no usable answer in {some}. They count as wrong{but}."
    if some := share(cell.unsettled for cell in cells if isinstance(cell, TaskCell)):
        yield f"In {some}, {name} gave an input whose result is not known. They count as wrong."
    if some := share(cell.cut_off for cell in cells):
        yield f"In {some}, a reply of {name} was cut off, at a token limit or for having no end."
    if some := share(cell.blank for cell in cells):
        yield f"In {some}, a reply of {name} was blank."
    if some := share(cell.shortened for cell in cells if isinstance(cell, Cell)):
        yield (
            f"In {some}, {name} answered without a later step that did not fit its context. "
            "Each run asks for those steps again."
        )
    for fallback in sorted({fallback for cell in cells for fallback in cell.fallbacks}):
        some = share(cell.fallbacks.get(fallback, 0) for cell in cells)
        yield f"In {some}, the server of {name} had to be asked {fallback}."
    if any(cell.mean_calls and not cell.mean_prompt_tokens for cell in cells):
        yield f"The server of {name} did not count tokens, so they are shown as 0."
