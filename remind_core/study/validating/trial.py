"""Tries one problem's solutions against its real tests, in confined child processes."""

import inspect
import json
import sys
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from pydantic import BaseModel, Field

from exerscope_core.datasets.grading.verdicts import is_recorded
from exerscope_core.program import Program
from exerscope_core.runs import run_many
from exerscope_core.runs.batch import place_of_runs
from exerscope_core.traces.execution import Execution, Limits
from exerscope_core.traces.values import compare
from remind_core.study.config import StudyConfig
from remind_core.study.problems import Check, Example, Tests
from remind_core.study.storage.digest import digest, implementation
from remind_core.study.validating import judge
from remind_core.study.validating.livecodebench_grader import same_output

MEMORY_MB = 2048
_ENDINGS = {"limit": "runs past the limit on time or memory", "crashed": "crashes"}
_MACHINE_ERRORS = ("ModuleNotFoundError", "ImportError", "OSError", "MemoryError")
_DETAIL_CHARACTERS = 200


class Fault(BaseModel):
    source: str | None
    """None where the fault is the problem's own."""
    reason: str
    detail: str = ""

    @property
    def may_be_transient(self) -> bool:
        """True if the cause may pass by the next run: a missing package, a full disk, a kill."""
        return self.reason.endswith(_ENDINGS["crashed"]) or self.detail in _MACHINE_ERRORS


class Verdict(BaseModel):
    faults: list[Fault] = Field(default_factory=list)
    tests: dict[str, list[Example]] = Field(default_factory=dict)
    """If there are no faults: for each source, the same inputs with that source's outputs."""


@dataclass(frozen=True)
class Trial:
    solutions: Mapping[str, str]
    tests: Tests
    reference: str | None
    config: StudyConfig
    allow_unconfined: bool = False
    cancel: threading.Event = field(default_factory=threading.Event)
    """Once it is set, `run` ends soon, with a result or an error that means nothing."""

    def key(self) -> str:
        tests = vars(self.tests) if isinstance(self.tests, Check) else [*map(asdict, self.tests)]
        limits = self.config.run_seconds, self.config.max_tests, self.config.max_test_characters
        solutions = list(self.solutions.items())
        python = sys.version, place_of_runs(self.allow_unconfined)
        return digest(implementation(), python, solutions, tests, self.reference, limits)

    def run(self) -> Verdict:
        """Blocks until every solution has passed or failed."""
        if isinstance(self.tests, Check):
            return self._by_check(self.tests)
        return self._by_examples(self.tests)

    def _by_check(self, check: Check) -> Verdict:
        programs = (self._judge(code, check) for code in self.solutions.values())
        reports = dict(
            zip(self.solutions, map(_report, self._run(programs, check.weight)), strict=True)
        )
        faults = [
            Fault(source=source, reason=str(report["fault"]), detail=str(report.get("detail", "")))
            for source, report in reports.items()
            if "fault" in report
        ]
        if faults:
            return Verdict(faults=faults)
        inputs = [Example(call) for call in next(iter(reports.values()))["calls"]]
        results = self._run(i.program(code) for code in self.solutions.values() for i in inputs)
        return self._kept({s: [_ran(i, next(results)) for i in inputs] for s in self.solutions})

    def _judge(self, solution: str, check: Check) -> Program:
        job = {
            "solution": solution,
            "check": check.code,
            "callee": check.callee,
            "data": check.data,
            "calls": self.config.max_tests,
            "characters": self.config.max_test_characters,
        }
        return Program.from_code(inspect.getsource(judge), stdin=json.dumps(job))

    def _by_examples(self, tests: Sequence[Example]) -> Verdict:
        if self.reference and any(test.expected is None for test in tests):
            completed = self._passing(None, self.reference, tests)
            if isinstance(completed, Fault):
                return Verdict(faults=[completed])
            tests = completed
        results = {s: self._passing(s, code, tests) for s, code in self.solutions.items()}
        if faults := [result for result in results.values() if isinstance(result, Fault)]:
            return Verdict(faults=faults)
        return self._kept({s: ran for s, ran in results.items() if not isinstance(ran, Fault)})

    def _passing(
        self, source: str | None, code: str, tests: Sequence[Example]
    ) -> list[Example] | Fault:
        """The tests with this code's outputs, or the first fault."""
        passed = []
        for test, result in zip(tests, self._run(t.program(code) for t in tests), strict=False):
            ran = _ran(test, result)
            if ran.expected is None or not _agrees(test, ran.expected):
                reason = _ending(result) or "gives a wrong result"
                return Fault(
                    source=source,
                    reason=reason if source else f"has reference code that {reason}",
                    detail=result.raises or _crash(result) or _mismatch(test, ran.expected),
                )
            passed.append(ran)
        return passed

    def _kept(self, by_source: Mapping[str, Sequence[Example]]) -> Verdict:
        chosen = choose_tests(by_source.values(), self.config)
        return Verdict(tests={s: [tests[i] for i in chosen] for s, tests in by_source.items()})

    def _run(self, programs: Iterable[Program], weight: int = 1) -> Iterator[Execution]:
        limits = Limits(seconds=self.config.run_seconds * weight, memory_mb=MEMORY_MB)
        return iter(
            run_many(
                programs,
                limits=limits,
                workers=1,
                cancel=self.cancel,
                allow_unconfined=self.allow_unconfined,
            )
        )


def choose_tests(by_source: Iterable[Sequence[Example]], config: StudyConfig) -> list[int]:
    """The indexes of the first distinct inputs that every source can be asked and graded on."""
    chosen: dict[tuple[str | None, str], int] = {}
    for index, alike in enumerate(zip(*by_source, strict=True)):
        if len(chosen) == config.max_tests:
            break
        if all(test.size <= config.max_test_characters and _is_gradable(test) for test in alike):
            chosen.setdefault((alike[0].call, alike[0].stdin), index)
    return list(chosen.values())


def _is_gradable(test: Example) -> bool:
    """False for a computed output that was shortened, since no answer can be compared with it."""
    if test.expected is None:
        return False
    return test.call is None or test.id is not None or bool(compare(test.expected, test.expected))


def _ran(test: Example, result: Execution) -> Example:
    output = result.stdout if test.call is None else result.output
    ended = result.status == "returned" or (test.by_livecodebench and result.raises == "SystemExit")
    return replace(test, expected=output if ended else None, printed=False)


def _agrees(test: Example, output: str) -> bool:
    if test.expected is None:
        return True
    if test.by_livecodebench:
        return same_output(output, test.expected)
    return is_recorded(test.case("", "", "", ""), output)


def _crash(result: Execution) -> str:
    reason = result.reason if result.status == "crashed" else None
    return reason.message[:_DETAIL_CHARACTERS] if reason else ""


def _mismatch(test: Example, output: str | None) -> str:
    given, got, wanted = (
        (text or "").strip()[:_DETAIL_CHARACTERS]
        for text in (test.call or test.stdin, output, test.expected)
    )
    return given if output is None else f"{given} gives {got}, not {wanted}"


def _ending(result: Execution) -> str | None:
    if result.status == "returned":
        return None
    return _ENDINGS.get(result.status, "raises an exception")


def _report(result: Execution) -> dict[str, Any]:
    """What the judge printed last."""
    with suppress(ValueError):
        report = json.loads(result.stdout.rstrip().rpartition("\n")[2])
        if isinstance(report, dict) and report.keys() & {"fault", "calls"}:
            return report
    return {"fault": _ending(result) or "crashes", "detail": result.raises or _crash(result)}
