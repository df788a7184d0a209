"""Paired comparisons of two series, problem by problem, within a run or between two runs."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from pydantic import BaseModel

from exerscope_core.errors import InputError
from exerscope_core.metrics.intervals import mcnemar, paired_gain
from remind_core.study.series import Place
from remind_core.study.verdicts import Verdict


@dataclass(slots=True)
class Standing:
    """How one series did on one problem: an entry in each list for each question."""

    rights: list[bool] = field(default_factory=list)
    transcripts: list[str | None] = field(default_factory=list)
    asked: list[str] = field(default_factory=list)


Standings = dict[Place, dict[str, Standing]]


class Flip(BaseModel):
    """A problem that just one side gets right, with each side's transcript of one question."""

    problem: str
    right_in_b: bool
    transcript_a: str | None
    transcript_b: str | None


class Pairing(BaseModel):
    """Over the problems that both sides finished. A problem needs all its questions right."""

    a: dict[str, str]
    b: dict[str, str]
    problems: int
    unpaired: int
    """Problems that only one side has finished."""
    changed: int
    """Paired problems whose code, tests or truths are not the same on both sides."""
    accuracy_a: float
    accuracy_b: float
    per_question_a: float
    """The share of those problems' questions that are right."""
    per_question_b: float
    only_a: int
    only_b: int
    difference: float
    """`accuracy_b` less `accuracy_a`."""
    interval: tuple[float, float]
    p_value: float
    flips: list[Flip]

    @property
    def sides(self) -> tuple[str, str, str]:
        """What the two share, and then what only each has, in words."""
        shared = [name for name, value in self.a.items() if value == self.b[name]]
        a, b = ([v for name, v in side.items() if name not in shared] for side in (self.a, self.b))
        return " · ".join(self.a[name] for name in shared), " · ".join(a), " · ".join(b)


def standings_of(verdicts: Iterable[Verdict]) -> Standings:
    standings: Standings = defaultdict(lambda: defaultdict(Standing))
    for verdict in verdicts:
        if verdict.counted and verdict.sample == 1:
            standing = standings[verdict.place][verdict.problem]
            standing.rights.append(verdict.right)
            standing.transcripts.append(verdict.transcript)
            standing.asked.append(verdict.question)
    return {place: dict(problems) for place, problems in standings.items()}


def pair(a: Place, b: Place, run_a: Standings, run_b: Standings) -> Pairing | None:
    """`None` if the two have no problem in common."""
    ours, theirs = run_a.get(a, {}), run_b.get(b, {})
    both = {name: (ours[name], theirs[name]) for name in ours if name in theirs}
    if not both:
        return None
    flips = [_flip(name, x, y) for name, (x, y) in both.items() if all(x.rights) != all(y.rights)]
    only_b = sum(flip.right_in_b for flip in flips)
    only_a = len(flips) - only_b
    return Pairing(
        a=a._asdict(),
        b=b._asdict(),
        problems=len(both),
        unpaired=len(ours) + len(theirs) - 2 * len(both),
        changed=sum(x.asked != y.asked for x, y in both.values()),
        accuracy_a=sum(all(x.rights) for x, _ in both.values()) / len(both),
        accuracy_b=sum(all(y.rights) for _, y in both.values()) / len(both),
        per_question_a=fmean(right for x, _ in both.values() for right in x.rights),
        per_question_b=fmean(right for _, y in both.values() for right in y.rights),
        only_a=only_a,
        only_b=only_b,
        difference=(only_b - only_a) / len(both),
        interval=paired_gain(only_b, only_a, len(both)),
        p_value=mcnemar(only_b, only_a),
        flips=flips,
    )


def _flip(problem: str, a: Standing, b: Standing) -> Flip:
    index = (b if all(a.rights) else a).rights.index(False)
    shown_a, shown_b = (s.transcripts[min(index, len(s.transcripts) - 1)] for s in (a, b))
    return Flip(
        problem=problem, right_in_b=all(b.rights), transcript_a=shown_a, transcript_b=shown_b
    )


def compare(
    run_a: Standings, run_b: Standings, chosen: Mapping[str, Sequence[str]]
) -> list[Pairing]:
    """`chosen` has names by field of `Place`: one narrows both sides, and two are one for each.

    Series are matched on every field in which either side is left with several names.
    """
    side_a, side_b = _narrowed(run_a, chosen, 0), _narrowed(run_b, chosen, -1)
    matched = [
        index
        for index in range(len(Place._fields))
        if any(len({place[index] for place in side}) > 1 for side in (side_a, side_b))
    ]
    pairings = [
        pairing
        for a in side_a
        for b in side_b
        if all(a[index] == b[index] for index in matched) and (pairing := pair(a, b, run_a, run_b))
    ]
    if not pairings:
        raise InputError(
            "The two sides have no finished problem under the same names: where their models or "
            "methods differ, name one for each side."
        )
    return pairings


def _narrowed(run: Standings, chosen: Mapping[str, Sequence[str]], side: int) -> list[Place]:
    places = list(run)
    for name, values in chosen.items():
        known = dict.fromkeys(getattr(place, name) for place in places)
        if values[side] not in known:
            raise InputError(
                f"No problem is finished for the {name} {values[side]}, only for "
                f"{', '.join(known)}."
            )
        places = [place for place in places if getattr(place, name) == values[side]]
    return places
