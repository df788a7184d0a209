"""A benchmark's problems, before and after the validation protocol."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from exerscope_core.datasets.frameworks.reval import Probe
from exerscope_core.datasets.grading.inputs import function_of
from exerscope_core.datasets.records import Case
from exerscope_core.program import Program
from remind_core.study.tasks.questions import Question, Task, Truth


@dataclass(frozen=True)
class Example:
    """One test: a call, or with no call the standard input of a script."""

    call: str | None
    stdin: str = ""
    expected: str | None = None
    """The `repr` of the result, or a script's output. None if the reference code decides."""
    printed: bool = False
    """`expected` is what `print` shows of the result, as some data sets record it."""
    id: str | None = None
    by_livecodebench: bool = False
    """Whether a script passes by the rules of LiveCodeBench's grader."""

    def program(self, code: str) -> Program:
        return Program.from_code(code, self.call, stdin=self.stdin)

    def case(self, name: str, dataset: str, problem: str, code: str) -> Case:
        expected = self.expected or ""
        return Case(
            name, dataset, problem, code, self.call, self.stdin, expected, printed=self.printed
        )

    @property
    def size(self) -> int:
        return len(self.call or "") + len(self.stdin) + len(self.expected or "")


@dataclass(frozen=True)
class Check:
    """Tests in HumanEval's manner: code that defines `check(candidate)`."""

    code: str
    callee: str
    """The expression that gives the candidate: `f`, or `Solution().f`."""
    data: object = None
    """JSON data, which the code sees as `DATA`."""
    weight: int = 1
    """How many times the time limit of one run the whole check may take."""


Tests = Check | tuple[Example, ...]


@dataclass(frozen=True)
class Problem:
    dataset: str
    id: str
    tests: Callable[[], Tests]
    """Unpacked on demand, since they can take hundreds of megabytes. May raise `InputError`."""
    prompt: str | None = None
    """The task for a model that is to write a solution. None if the code is all there is."""
    reference: str | None = None
    prefers_reference: bool = False
    """Whether the reference is the code to reason about, unless other sources are named."""
    recorded: bool = False
    """Whether the reference and its outputs are a published record, which stands as it is."""
    stub: str = ""
    """Code that a solution may continue, and whose imports and helpers it may rely on."""
    by_livecodebench: bool = False
    """Whether solutions may count on what its grader gives them, such as common imports."""
    probes: Mapping[str, Sequence[Probe]] = field(default_factory=dict)
    """Published ones, by the id of each test. Their lines are those of `reference`."""


@dataclass(frozen=True)
class Dropped:
    """A problem that is left out. One that several sources fail has an entry for each."""

    dataset: str
    problem: str
    reason: str
    source: str | None = None
    detail: str = ""


@dataclass
class Benchmark:
    """One data set after validation: the problems that were kept, dropped or left pending."""

    name: str
    sources: list[str]
    kept: dict[str, dict[str, list[Case]]] = field(default_factory=dict)
    """By problem, then by source: the code that reasoners see, with each test and its output."""
    dropped: list[Dropped] = field(default_factory=list)
    pending: int = 0
    """Problems for which a model has not yet written a solution."""
    truths: dict[str, dict[Probe, Truth]] = field(default_factory=dict)
    """By the id of each case that was traced."""
    untraced: dict[str, str] = field(default_factory=dict)
    """Why a case has no truths, by its id."""

    @property
    def absent_sources(self) -> list[str]:
        """Models that do not work, and without whose code some problems were kept."""
        return [s for s in self.sources if any(s not in by for by in self.kept.values())]

    def questions(self, case: Case, task: Task) -> list[Question]:
        if task == "output":
            return [Question(task, case)]
        if task == "input":
            return [Question(task, case)] if function_of(case) else []
        truths = self.truths.get(case.id, {}).items()
        asked = [(p, truth) for p, truth in truths if task != "state" or truth.values is not None]
        return [Question(task, case, probe, truth) for probe, truth in asked]

    def cases(self) -> Iterator[Case]:
        for by_source in self.kept.values():
            for cases in by_source.values():
                yield from cases

    @property
    def total(self) -> int:
        return len(self.kept) + len({entry.problem for entry in self.dropped}) + self.pending

    @property
    def mean_tests(self) -> float | None:
        counts = [len(next(iter(by_source.values()))) for by_source in self.kept.values()]
        return sum(counts) / len(counts) if counts else None
