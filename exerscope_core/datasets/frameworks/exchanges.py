"""What the logs of general frameworks share: a prompt, its whole replies and the true answer."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from exerscope_core.datasets.frameworks.questions import Question, question_in
from exerscope_core.datasets.plain import case_of
from exerscope_core.datasets.printed import with_printed_values
from exerscope_core.datasets.records import Case, Dataset, Result, Results
from exerscope_core.datasets.rows import Row, RowError, value_text
from exerscope_core.datasets.syntax import claim_in
from exerscope_core.datasets.textfiles import BadRow
from exerscope_core.errors import InputError
from exerscope_core.replies import last_statement

_PROGRAM_FIELDS = ("code", "call", "input", "stdin", "language", "function_name", "question_id")


@dataclass(frozen=True)
class Exchange:
    id: str
    line: int
    model: str
    prompt: str
    target: str | None
    replies: tuple[str, ...]
    """Empty if every request failed."""
    source_row: Row = field(default_factory=lambda: Row(0, {}))
    """The data set's own row, where the log keeps it."""
    own_verdict: bool | None = None


@dataclass(frozen=True)
class Log:
    path: Path
    format: str
    """Reads well after `is`: `a log of Inspect`."""
    dataset: str
    exchanges: list[Exchange]
    bad_rows: list[BadRow]

    def cases(self) -> Dataset:
        cases, bad_rows = [], [*self.bad_rows]
        for exchange in self.exchanges:
            try:
                cases.append(_case(exchange, question_in(exchange.prompt), self.dataset))
            except RowError as error:
                bad_rows.append(BadRow(str(self.path), exchange.line, f"{exchange.id}: {error}"))
        if not cases and self.exchanges:
            raise InputError(
                f"{self.path} is {self.format}, but has no program with a call and its output "
                f"({bad_rows[-1].message}). If it is about programs, give them with --dataset."
            )
        return Dataset(with_printed_values([*dict.fromkeys(cases)]), bad_rows)

    def results(self) -> Results:
        if self.exchanges and not any(any(exchange.replies) for exchange in self.exchanges):
            raise InputError(f"{self.path} is {self.format}, but has no reply of a model.")
        return Results([*map(self._result, self.exchanges)], self.bad_rows)

    def _result(self, exchange: Exchange) -> Result:
        question = question_in(exchange.prompt)
        expected = None
        with suppress(RowError):
            expected = _expected(exchange, question)
        return Result(
            exchange.model,
            None,
            exchange.id,
            tuple(_whole(exchange.prompt, reply) for reply in exchange.replies),
            framework=self.path.as_posix(),
            file=str(self.path),
            line=exchange.line,
            expected=expected,
            task="input" if question.function else "output" if question.call else None,
            are_replies=True,
            own_verdict=exchange.own_verdict,
            format=self.format,
            likely_dataset=self.dataset,
        )


def text_in(message: object) -> str:
    """The text of a message, or of the last of a list of messages. Thinking is left out."""
    match message:
        case str():
            return message
        case {"type": "text", "text": str(text)}:
            return text
        case {"content": content}:
            return text_in(content)
        case [{"type": _}, *_]:
            return "".join(map(text_in, message))
        case [*_, last]:
            return text_in(last)
    return ""


def verdict_of(scores: Iterable[object]) -> bool | None:
    """A framework's own verdict, if its scores are all plainly right or all plainly wrong."""
    verdicts = {True if s in (1, "C") else False if s in (0, "I", "N") else None for s in scores}
    return verdicts.pop() if len(verdicts) == 1 else None


def _case(exchange: Exchange, question: Question, dataset: str) -> Case:
    row = exchange.source_row
    has_code = isinstance(row.get("code"), str)
    fields = {name: row.get(name) for name in _PROGRAM_FIELDS} if has_code else {}
    fields.setdefault("code", question.code)
    if all(fields.get(name) is None for name in ("call", "input", "stdin")):
        fields["call"] = _true_call(exchange, question)
    fields |= {"id": exchange.id, "expected": _expected(exchange, question)}
    return case_of(Row(exchange.line, fields), dataset)


def _true_call(exchange: Exchange, question: Question) -> str | None:
    if not (question.function and exchange.target):
        return question.call
    target = claim[0] if (claim := claim_in(exchange.target)) else exchange.target.strip()
    is_call = target.startswith(f"{question.function}(")
    return target if is_call else f"{question.function}({target})"


def _expected(exchange: Exchange, question: Question) -> str:
    """A target is whatever a template makes of the output, so the row's own comes first."""
    row, target = exchange.source_row, exchange.target
    if target and "[ANSWER]" in target:
        target = last_statement(f"{target}[/ANSWER]")
    stated = row.get("expected", "output") if row.get("code") or target is None else None
    if stated is not None:
        return value_text(stated)
    if question.output:
        return question.output
    if target is None:
        raise RowError("there is no true answer")
    return claim[1] if target.startswith("assert ") and (claim := claim_in(target)) else target


def _whole(prompt: str, reply: str) -> str:
    """A base model finishes the prompt's `assert f(1) ==`, and may go on to invent more."""
    return reply.strip().partition("\n")[0] if prompt.rstrip(" ").endswith("==") else reply
