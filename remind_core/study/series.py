"""The answers of one reasoner by one method, to one task on one source's code, graded."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from remind_core.methods import Method
from remind_core.study.config import StudyConfig
from remind_core.study.problems import Benchmark
from remind_core.study.storage.outcomes import Outcome, Reasoner
from remind_core.study.tasks.questions import Question, Task


class Place(NamedTuple):
    """Names a series, and so a cell of the tables."""

    dataset: str
    reasoner: str
    source: str
    method: str
    task: str

    def __str__(self) -> str:
        return " · ".join(self)


@dataclass(frozen=True)
class Graded:
    question: Question
    sample: int
    outcome: Outcome
    right: bool

    @property
    def is_first(self) -> bool:
        """Every figure but pass@k and the cost is from the first sample."""
        return self.sample <= 1


@dataclass(frozen=True)
class GradedProblem:
    name: str
    answers: list[Graded]
    finished: bool
    """Whether every sample of every question is there. Only then does the problem count."""


@dataclass(frozen=True)
class Series:
    benchmark: Benchmark
    reasoner: Reasoner
    source: str
    method: Method
    task: Task
    samples: Sequence[int]

    @property
    def place(self) -> Place:
        names = self.benchmark.name, self.reasoner.name, self.source, self.method.name
        return Place(*names, self.task)

    def problems(self) -> Iterator[GradedProblem]:
        """Those that have a question for this task, or whose source has written no code yet."""
        for name, by_source in self.benchmark.kept.items():
            if self.source not in by_source:
                yield GradedProblem(name, [], finished=False)
                continue
            asked = [
                (question, sample)
                for case in by_source[self.source]
                for question in self.benchmark.questions(case, self.task)
                for sample in self.samples
            ]
            answers = [
                Graded(question, sample, outcome, outcome.is_right(question))
                for question, sample in asked
                if (outcome := self.reasoner.stored(self.method, question, sample))
            ]
            if asked:
                yield GradedProblem(name, answers, finished=len(answers) == len(asked))


def all_series(
    benchmarks: Sequence[Benchmark], reasoners: Sequence[Reasoner], config: StudyConfig
) -> list[Series]:
    return [
        Series(benchmark, reasoner, source, method, task, config.samples_of(method))
        for benchmark in benchmarks
        for reasoner in reasoners
        for source in benchmark.sources
        for task in config.tasks
        for method in config.methods_of(task)
    ]
