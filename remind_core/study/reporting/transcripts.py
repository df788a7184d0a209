"""The transcripts: for each answer, its prompts, replies, thinking, findings and model version."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from exerscope_core.report import page
from remind_core.checks.findings import Finding
from remind_core.models.endpoint import without_secrets
from remind_core.study.gateway import Gateway
from remind_core.study.plan import Plan
from remind_core.study.problems import Benchmark
from remind_core.study.reporting.pages import in_pages, transcript_page, write_page
from remind_core.study.series import Graded, Place, Series
from remind_core.study.storage.exchanges import Exchange
from remind_core.study.storage.outcomes import Record
from remind_core.study.verdicts import Verdict, verdict_of

_TRANSCRIPTS_ON_A_PAGE = 256
_CHARACTERS_ON_A_PAGE = 2_000_000


@dataclass(frozen=True)
class Transcript:
    title: str
    right: bool
    facts: list[tuple[str, str]]
    """Labels and texts: the call, the truth, the answer."""
    code: str
    exchanges: list[Exchange]
    findings: list[tuple[str, Finding]] = field(default_factory=list)
    """Each with the words for when it was found."""
    notes: list[str] = field(default_factory=list)
    verdict: Verdict | None = None

    @property
    def weight(self) -> float:
        size = len(self.code) + sum(len(text) for _, text in self.facts)
        for each in self.exchanges:
            size += sum(len(message.content) for message in each.messages)
            size += len(each.reply.text) + len(each.reply.thinking) if each.reply else 0
        return max(1 / _TRANSCRIPTS_ON_A_PAGE, size / _CHARACTERS_ON_A_PAGE)


@dataclass(frozen=True)
class Page:
    address: str
    first: int
    last: int
    wrong: int


class TranscriptWriter:
    """Holds one page in memory at a time. `pages` lists those written, for the report."""

    def __init__(self, out: Path, secrets: Sequence[str]) -> None:
        self.pages: dict[Place, list[Page]] = {}
        self._out = out
        self.hide = partial(without_secrets, secrets=secrets)

    def write_series(self, series: Series) -> Iterator[Verdict]:
        """Gives each verdict with the address of its transcript, as the pages are written."""
        place, method = series.place, series.method
        transcripts = (
            _of_answer(
                graded,
                series.reasoner.record(method, graded.question, graded.sample),
                verdict_of(place, problem, graded),
            )
            for problem in series.problems()
            for graded in problem.answers
        )
        for transcript, address in self._write(place, transcripts):
            assert transcript.verdict is not None
            transcript.verdict.transcript = address
            yield transcript.verdict

    def write_solutions(
        self, plans: Sequence[Plan], benchmarks: Sequence[Benchmark], models: Mapping[str, Gateway]
    ) -> None:
        for plan in plans:
            for benchmark in (each for each in benchmarks if each.name in plan.datasets):
                for name in plan.authors:
                    place = Place(benchmark.name, name, name, "–", "solution")
                    for _ in self._write(place, _of_solutions(plan, benchmark, models[name])):
                        pass

    def _write(
        self, place: Place, transcripts: Iterable[Transcript]
    ) -> Iterator[tuple[Transcript, str]]:
        first = 1
        for number, held, has_next in in_pages(transcripts, lambda each: each.weight):
            address = transcript_page(place, number)
            body = page.render(
                "transcripts.html",
                __name__,
                transcripts=held,
                first=first,
                own=address,
                before=transcript_page(place, number - 1) if number > 1 else None,
                after=transcript_page(place, number + 1) if has_next else None,
                hide=self.hide,
            )
            write_page(self._out / address, f"Transcripts: {place}", body)
            wrong = sum(not each.right for each in held)
            written = Page(address, first, first + len(held) - 1, wrong)
            self.pages.setdefault(place, []).append(written)
            yield from ((each, f"{address}#t{n}") for n, each in enumerate(held, first))
            first += len(held)


def _of_answer(graded: Graded, record: Record, verdict: Verdict) -> Transcript:
    question, outcome, prediction = graded.question, graded.outcome, record.prediction
    case, probe = question.case, question.probe
    title = case.id + (f", line {probe.line}" if probe else "")
    facts = [
        ("Recorded call" if question.task == "input" else "Call", case.call),
        ("Standard input", case.stdin or None),
        ("Line", probe and f"{probe.line} | {question.statement(probe.line)}"),
        ("Variable", probe.variable if probe and question.task == "state" else None),
        ("Output to give" if question.task == "input" else "Truth", "\n".join(question.expected)),
        ("First answer", outcome.first_answer if outcome.first_answer != outcome.answer else None),
        ("Answer", outcome.answer),
        ("Evaluated", outcome.input_verdict and outcome.input_verdict.outcome),
    ]
    notes = [prediction.reason, *prediction.notes]
    if outcome.answer is None and question.task == "coverage":
        notes.append("As in REval, no answer is taken for NO.")
    if not verdict.counted:
        notes.append("Its problem is not finished, so it is in no figure yet.")
    return Transcript(
        title + (f", sample {graded.sample}" if graded.sample else ""),
        graded.right,
        [(label, text) for label, text in facts if isinstance(text, str)],
        case.code,
        record.exchanges,
        [
            *(("Repaired", finding) for finding in prediction.repaired),
            *(("By the method", finding) for finding in prediction.findings),
            *(("Afterwards, in the sandbox", finding) for finding in record.audit),
        ],
        [*filter(None, notes)],
        verdict,
    )


def _of_solutions(plan: Plan, benchmark: Benchmark, author: Gateway) -> Iterator[Transcript]:
    faults = {entry.problem: entry for entry in benchmark.dropped if entry.source == author.name}
    judged = benchmark.kept.keys() | {e.problem for e in benchmark.dropped if e.source}
    for (dataset, problem), request in zip(plan.prompted, plan.requests, strict=True):
        if dataset == benchmark.name and problem in judged and (reply := author.stored(request)):
            fault = faults.get(problem)
            facts = [("Dropped", f"{fault.reason} {fault.detail}".strip())] if fault else []
            yield Transcript(problem, not fault, facts, "", [Exchange(request.messages, reply)])
