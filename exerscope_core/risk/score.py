"""The risk that a model mispredicts some code, as a rank, and the reasons for it."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from statistics import fmean

from exerscope_core.metrics.complexity import Complexity
from exerscope_core.metrics.constructs import Tag
from exerscope_core.metrics.halstead import Halstead
from exerscope_core.program import Program
from exerscope_core.risk.call_measures import with_answer, with_evaluation
from exerscope_core.risk.features import FEATURES, OUTSIDE, Measures, Part, calls_outside
from exerscope_core.risk.file_measures import FileMeasures, Subject, subject_of, whole_subject
from exerscope_core.risk.profile import Level, Profile, Scale, level_of, load_profile, rank_of
from exerscope_core.syntax.functions import Function

_CONTRIBUTORS = 4
_LINES_NAMED = 3
_MODELS_NAMED = 3
_NOTABLE = 0.05
"""Log-odds. A feature that adds less is not worth a reader's attention."""
_ADVICE = {
    "low": "Models are right more often here, but still check an answer that is not confirmed.",
    "medium": "Prefer an answer that is evaluated or confirmed.",
    "high": "Trust only an answer that is evaluated or confirmed, or run the call to compare.",
}


@dataclass(frozen=True)
class Contributor:
    label: str
    weight: float
    """What it adds to the log-odds of a mistake."""
    lines: list[int]

    def in_words(self, offset: int = 0) -> str:
        """`nested loops (lines 4, 7)`, with `offset` added to each line's number."""
        if not self.lines:
            return self.label
        shown = [str(line + offset) for line in self.lines[:_LINES_NAMED]]
        shown += ["…"] * (len(self.lines) > _LINES_NAMED)
        return f"{self.label} (line{'s' * (len(self.lines) > 1)} {', '.join(shown)})"


@dataclass(frozen=True)
class Risk:
    rank: int
    """From 0 to 100, among the profile's `peers`. Not a probability."""
    level: Level
    error_rates: dict[str, float]
    """The share of wrong answers at this level, for each model that the profile was fitted on."""
    construct_part: float
    """What constructs add to the log-odds of a mistake, relative to the average of the peers."""
    complexity_part: float
    input_part: float | None
    contributors: list[Contributor]
    complexity: Complexity
    halstead: Halstead
    tags: list[Tag]
    auc: float | None
    peers: str

    def title(self) -> str:
        causes = [c.label for c in self.contributors if c.lines and self.level != "low"]
        size = [f"CC {self.complexity.cyclomatic}", f"cognitive {self.complexity.cognitive}"]
        return " · ".join([f"Risk: {self.level}", *causes[:1], *self._factors(), *size])

    def explanation(self, offset: int = 0) -> list[str]:
        """The lines first, in the title's words, and then the statistics."""
        located = sorted(self.contributors, key=lambda contributor: not contributor.lines)
        causes = "; ".join(contributor.in_words(offset) for contributor in located)
        first = f"Mainly from {causes}." if causes else "No line stands out."
        return [first, *self.statistics()]

    def statistics(self) -> list[str]:
        sentences = [
            _ADVICE[self.level],
            f"Rank {self.rank} of 100 among {self.peers}. It is not a probability, and no measure "
            "of bugs.",
            f"Odds of a model's mistake, beside their average: {', '.join(self._factors())}.",
        ]
        if self.error_rates:
            sentences.append(f"Wrong answers at this level: {rates_in_words(self.error_rates)}.")
        if self.auc:
            sentences.append(f"A rough guide: its AUC is {self.auc:.2f}, and 0.5 is chance.")
        return sentences

    def _factors(self) -> list[str]:
        parts = {
            "constructs": self.construct_part,
            "complexity": self.complexity_part,
            "input": self.input_part,
        }
        return [f"{name} ×{math.exp(part):.2f}" for name, part in parts.items() if part is not None]


def rates_in_words(rates: dict[str, float]) -> str:
    if len(rates) <= _MODELS_NAMED:
        return ", ".join(f"{model} {rate:.0%}" for model, rate in rates.items())
    least, most, mean = min(rates.values()), max(rates.values()), fmean(rates.values())
    return f"{mean:.0%} on average for {len(rates)} models, from {least:.0%} to {most:.0%}"


def assess(measures: Measures, profile: Profile) -> Risk:
    """The risk of some code, from the code alone."""
    return _risk(measures, profile.code, profile)


def assess_function(file: FileMeasures, function: Function, profile: Profile) -> Risk:
    measures = file.subject(function).measures if profile.follows_calls else file.alone(function)
    return assess(measures, profile)


def subject_for(program: Program, profile: Profile) -> Subject:
    """The code that a profile scores a call on, which is the code that it was fitted on."""
    return subject_of(program) if profile.follows_calls else whole_subject(program)


def assess_program(program: Program, profile: Profile) -> Risk:
    """The risk of the code that a program's call starts in, from the code alone."""
    return assess(subject_for(program, profile).measures, profile)


def assess_call(program: Program, profile: Profile, subject: Subject | None = None) -> Risk:
    """The risk of a program with its input. The call is evaluated in the sandbox."""
    measures = with_evaluation(subject or subject_for(program, profile), program)
    return _risk(measures, profile.with_input, profile)


def assess_answer(
    program: Program, answer: str, profile: Profile, subject: Subject | None = None
) -> Risk:
    """The risk that a model's answer is wrong, from the code, the call and that answer's text.

    A profile with no weights for answers gives way to the built-in one.
    """
    if profile.with_answer is None:
        return assess_answer(program, answer, load_profile())
    measures = with_answer(subject or subject_of(program), program, answer)
    return _risk(measures, profile.with_answer, profile)


@dataclass
class _Cause:
    """The features that share a label, added up."""

    term: float = 0.0
    average: float = 0.0
    lines: set[int] = field(default_factory=set)


def _contributors(causes: dict[str, _Cause], level: Level) -> list[Contributor]:
    """What lifts the code above its peers. Failing a line there, what adds most to its score."""

    def notable(weights: dict[str, float]) -> list[Contributor]:
        labels = [label for label in weights if min(weights[label], causes[label].term) >= _NOTABLE]
        labels.sort(key=weights.__getitem__, reverse=True)
        return [Contributor(x, round(weights[x], 3), sorted(causes[x].lines)) for x in labels]

    found = notable({label: cause.term - cause.average for label, cause in causes.items()})
    if level != "low" and not any(each.lines for each in found[:_CONTRIBUTORS]):
        located = notable({label: cause.term for label, cause in causes.items() if cause.lines})
        found = [*located[:2], *(each for each in found if not each.lines)]
    return found[:_CONTRIBUTORS]


def _risk(measures: Measures, scale: Scale, profile: Profile) -> Risk:
    score = 0.0
    parts: dict[Part, float] = defaultdict(float)
    causes: dict[str, _Cause] = defaultdict(_Cause)
    callees = causes[FEATURES["reach"].label]
    callees.lines.update(measures.lines.get("reach", ()))
    has_nested_loops = bool(measures.lines.get("nested-loop"))
    is_outside = calls_outside(measures.amounts)
    for weighed, weight in scale.weights.items():
        name = weighed.removeprefix(OUTSIDE)
        amount = measures.amounts.get(name, 0) if is_outside or name == weighed else 0
        term, average = weight * math.log1p(amount), weight * scale.means.get(weighed, 0)
        score += term
        parts[FEATURES[name].part] += term - average
        if term:
            own = weight * math.log1p(max(0, amount - measures.from_callees.get(name, 0)))
            is_nested = has_nested_loops and name in ("for", "while")
            cause = causes[FEATURES["nested-loop" if is_nested else name].label]
            cause.term += own
            cause.average += average
            cause.lines.update(measures.lines.get(name, ()))
            callees.term += term - own
    rank = rank_of(score, scale.percentiles)
    level = level_of(rank, profile.high_from)
    return Risk(
        rank=rank,
        level=level,
        error_rates=scale.error_rates.get(level, {}),
        construct_part=round(parts["construct"], 3),
        complexity_part=round(parts["complexity"], 3),
        input_part=round(parts["input"], 3) if "input" in parts else None,
        contributors=_contributors(causes, level),
        complexity=measures.complexity,
        halstead=measures.halstead,
        tags=measures.tags,
        auc=round(fmean(scale.auc.values()), 3) if scale.auc else None,
        peers=profile.peers,
    )
