"""verdicts.jsonl: a line for each graded answer, by which runs can be compared."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from exerscope_core.datasets.rows import Row, read_rows
from exerscope_core.errors import InputError
from remind_core.study.config import first_fault
from remind_core.study.series import Graded, GradedProblem, Place, Series
from remind_core.study.storage import store
from remind_core.study.storage.digest import digest

FILE_NAME = "verdicts.jsonl"


class Verdict(BaseModel):
    version: Literal[1] = 1
    dataset: str
    reasoner: str
    source: str
    method: str
    task: str
    problem: str
    case: str
    line: int | None
    variable: str | None
    sample: int
    question: str
    """A digest, which is the same for the same code, input, probe and truth."""
    answer: str | None
    expected: list[str]
    right: bool
    counted: bool
    """False if its problem is not finished, and so is in no figure."""
    transcript: str | None = None
    """An address relative to the study's folder."""

    @property
    def place(self) -> Place:
        return Place(self.dataset, self.reasoner, self.source, self.method, self.task)


def verdict_of(place: Place, problem: GradedProblem, graded: Graded) -> Verdict:
    question = graded.question
    case, probe = question.case, question.probe
    return Verdict(
        **place._asdict(),
        problem=problem.name,
        case=case.id,
        line=probe.line if probe else None,
        variable=probe.variable if probe else None,
        sample=max(graded.sample, 1),
        question=digest(case.code, case.call, case.stdin, repr(probe), question.expected)[:12],
        answer=graded.outcome.answer,
        expected=question.expected,
        right=graded.right,
        counted=problem.finished,
    )


def verdicts_of(series: Iterable[Series]) -> Iterator[Verdict]:
    for each in series:
        for problem in each.problems():
            yield from (verdict_of(each.place, problem, graded) for graded in problem.answers)


def read_verdicts(folder: Path) -> Iterator[Verdict]:
    path = folder / FILE_NAME
    if not path.is_file():
        if (folder / store.FILE_NAME).exists():
            raise InputError(
                f"{folder} has no {FILE_NAME}: run its study's command again, which reuses the "
                "stored replies."
            )
        raise InputError(f"{folder} is not the folder of a study.")
    for row in read_rows(path) if path.stat().st_size else ():
        if not isinstance(row, Row):
            raise InputError(f"Cannot read {row}.")
        try:
            yield Verdict.model_validate(row.fields)
        except ValidationError as error:
            raise InputError(
                f"Cannot read {path}, line {row.line}: {first_fault(error)}."
            ) from None
