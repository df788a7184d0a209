"""The list of wrong predictions, prepared so that style rules alone can narrow it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import product

from exerscope_core.datasets.grading.outcomes import Outcome
from exerscope_core.metrics.constructs import CONSTRUCTS
from exerscope_core.report.breakdowns import Programs, grouped

ALL = 0
"""The number of the choice that narrows nothing."""


@dataclass(frozen=True)
class WrongProgram:
    outcomes: list[Outcome]
    models: list[int]
    """The choices under which it is listed, and likewise `constructs`."""
    constructs: list[int]


@dataclass(frozen=True)
class WrongList:
    """Choices go by number, so that no name from the data becomes part of a style rule."""

    models: dict[str, int]
    constructs: dict[str, int]
    datasets: dict[str, list[WrongProgram]]

    def counts(self, programs: Sequence[WrongProgram]) -> dict[tuple[int, int], tuple[int, int]]:
        """For each choice of a model and a construct: the wrong predictions, and their programs."""
        predictions, listed = Counter[tuple[int, int]](), Counter[tuple[int, int]]()
        for program in programs:
            for choice in product(program.models, program.constructs):
                predictions[choice] += len(program.outcomes) if choice[0] == ALL else 1
                listed[choice] += 1
        choices = product([ALL, *self.models.values()], [ALL, *self.constructs.values()])
        return {choice: (predictions[choice], listed[choice]) for choice in choices}


def wrong_list(outcomes: Sequence[Outcome], programs: Programs) -> WrongList:
    by_case = grouped((outcome.case.key, outcome) for outcome in outcomes if not outcome.right)
    tags = {key: {tag.construct for tag in programs[key].tags} for key in by_case}
    used = set().union(*tags.values())
    models = _numbered(outcome.model for outcome in outcomes)
    constructs = _numbered(construct for construct in CONSTRUCTS if construct in used)
    listed = (
        (
            key[0],
            WrongProgram(
                wrong,
                [ALL, *(models[outcome.model] for outcome in wrong)],
                [ALL, *sorted(constructs[construct] for construct in tags[key])],
            ),
        )
        for key, wrong in by_case.items()
    )
    return WrongList(models, constructs, grouped(listed))


def _numbered(names: Iterable[str]) -> dict[str, int]:
    return {name: number for number, name in enumerate(dict.fromkeys(names), ALL + 1)}
