"""The risk that a model mispredicts some code, as a rank, and the reasons for it."""

import ast
import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from exerscope_core.metrics.complexity import Complexity
from exerscope_core.metrics.constructs import Tag
from exerscope_core.program import Program
from exerscope_core.risk.features import FEATURES, Measures, Part, measure_code, with_input
from exerscope_core.risk.profile import Level, Profile, Scale, level_of
from exerscope_core.source import lines_of, parse
from exerscope_core.syntax.reachability import reachable_code
from exerscope_core.traces.execution import Limits

_LIMITS = Limits(seconds=5, events=5000)
_CONTRIBUTORS = 4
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


@dataclass(frozen=True)
class Risk:
    rank: int
    """From 0 to 100, among the programs that the profile was fitted on. Not a probability."""
    level: Level
    error_rates: dict[str, float]
    """The share of wrong answers at this level, for each model that the profile was fitted on."""
    construct_part: float
    """What constructs add to the log-odds of a mistake, relative to the average fitted program."""
    complexity_part: float
    input_part: float | None
    contributors: list[Contributor]
    complexity: Complexity
    tags: list[Tag]
    auc: float | None

    def title(self) -> str:
        causes = [c.label for c in self.contributors if c.lines and self.level != "low"]
        is_nested = any(tag.construct == "nested-loop" for tag in self.tags)
        causes = ["nested loops" if is_nested and c.endswith(" loops") else c for c in causes]
        size = [f"CC {self.complexity.cyclomatic}", f"cognitive {self.complexity.cognitive}"]
        return " · ".join([f"Risk: {self.level}", *causes[:1], *size])

    def explanation(self) -> list[str]:
        parts = {
            "constructs": self.construct_part,
            "complexity": self.complexity_part,
            "input": self.input_part,
        }
        factors = ", ".join(
            f"{name} ×{math.exp(part):.2f}" for name, part in parts.items() if part is not None
        )
        rates = ", ".join(f"{model} {rate:.0%}" for model, rate in self.error_rates.items())
        sentences = [
            f"Rank {self.rank} of 100: a model is likelier to mispredict this code than "
            f"{self.rank}% of the programs that the score was fitted on. It is not a probability.",
            f"Odds of a mistake beside the average of those programs: {factors}.",
            not self.complexity_part
            and "In the results fitted on, complexity adds nothing once constructs are counted.",
            rates and f"Wrong answers at level {self.level}, by the models fitted on: {rates}.",
            self.auc
            and f"The score is a rough guide: its AUC is {self.auc:.2f}, and 0.5 is chance.",
            _ADVICE[self.level],
        ]
        return [sentence for sentence in sentences if isinstance(sentence, str) and sentence]


def assess(node: ast.AST, lines: Sequence[str], profile: Profile) -> Risk:
    """The risk of a function, class or module, from its code alone."""
    return _risk(measure_code(node, lines), profile.code)


def assess_program(program: Program, profile: Profile) -> Risk:
    """The risk of a program's entry file, from its code alone."""
    return _risk(measure_program(program), profile.code)


def assess_call(program: Program, profile: Profile) -> Risk:
    """The risk of a program with its input. The call is evaluated in the sandbox."""
    return _risk(measure_call(program, measure_program(program)), profile.with_input)


def measure_program(program: Program) -> Measures:
    text = program.entry.text
    parse(text, program.entry.name)
    text = text if program.call is None else reachable_code(text, program.call)
    return measure_code(parse(text), lines_of(text))


def measure_call(program: Program, code: Measures) -> Measures:
    from exerscope_core.evaluation.evaluator import evaluate

    return with_input(code, program, evaluate(program, limits=_LIMITS))


def _risk(measures: Measures, scale: Scale) -> Risk:
    terms = scale.terms(measures.amounts)
    rank = scale.rank(sum(terms.values()))
    above_average = {
        name: term - scale.weights[name] * scale.means.get(name, 0) for name, term in terms.items()
    }

    def part(wanted: Part) -> float | None:
        shares = [share for name, share in above_average.items() if FEATURES[name].part == wanted]
        return round(sum(shares), 3) if shares else None

    notable = [
        name for name, share in above_average.items() if share >= _NOTABLE and terms[name] > 0
    ]
    notable.sort(key=above_average.__getitem__, reverse=True)
    return Risk(
        rank=rank,
        level=level_of(rank),
        error_rates=scale.error_rates.get(level_of(rank), {}),
        construct_part=part("construct") or 0.0,
        complexity_part=part("complexity") or 0.0,
        input_part=part("input"),
        contributors=[
            Contributor(FEATURES[n].label, round(above_average[n], 3), measures.lines.get(n, []))
            for n in notable[:_CONTRIBUTORS]
        ],
        complexity=measures.complexity,
        tags=measures.tags,
        auc=round(fmean(scale.auc.values()), 3) if scale.auc else None,
    )
