"""The report's paired comparisons, and the pages of the problems that flipped."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from exerscope_core.report import page
from remind_core.study.comparing import Pairing, Standings, pair
from remind_core.study.methods import SELF_CONSISTENCY, needs_model
from remind_core.study.reporting.pages import flips_page, in_pages, write_page
from remind_core.study.reporting.summary import BASELINE, Summary
from remind_core.study.reporting.table import Entry, Number, Table, count, percent
from remind_core.study.series import Place

_FLIPS_ON_A_PAGE = 5000


def write_comparisons(out: Path, summary: Summary, standings: Standings) -> Table:
    """Each unaided method against the baselines, and each reasoner against each other."""
    pairings = [
        pairing
        for b in standings
        for a in _opponents(b, summary)
        if (pairing := pair(a, b, standings, standings))
    ]
    flipped = [(number, each) for number, each in enumerate(pairings) if each.flips]
    links: dict[int, str] = {}
    for number, held, _ in in_pages(flipped, lambda each: len(each[1].flips) / _FLIPS_ON_A_PAGE):
        body = page.render("flips.html", __name__, pairings=held)
        write_page(out / flips_page(number), "Problems that flipped", body)
        links |= {index: f"{flips_page(number)}#c{index}" for index, _ in held}
    return pairing_table(pairings, links)


def _opponents(place: Place, summary: Summary) -> Iterator[Place]:
    if not needs_model(place.method):
        return
    is_assisted = any(cell.assisted for cell in summary.cells if cell.method == place.method)
    if place.method != BASELINE and not is_assisted:
        yield place._replace(method=BASELINE)
        if place.method != SELF_CONSISTENCY:
            yield place._replace(method=SELF_CONSISTENCY)
    for reasoner in summary.reasoners[: summary.reasoners.index(place.reasoner)]:
        yield place._replace(reasoner=reasoner)


def pairing_table(pairings: Sequence[Pairing], links: Mapping[int, str]) -> Table:
    """`links` lead to the flipped problems, by the index of their pairing."""

    def row(index: int, pairing: Pairing) -> list[Entry]:
        shared, a, b = pairing.sides
        shares = pairing.accuracy_a, pairing.accuracy_b, pairing.difference, *pairing.interval
        flips = (replace(count(n), link=links.get(index)) for n in (pairing.only_a, pairing.only_b))
        return [
            *(shared, a or "the first run", b or "the second run", count(pairing.problems)),
            *(*map(percent, shares), *flips, Number(pairing.p_value, ".3g")),
            *map(percent, (pairing.per_question_a, pairing.per_question_b)),
        ]

    return Table(
        "comparisons",
        "Paired comparisons",
        "Over the problems that both sides finished, each of which needs all its questions right. "
        "The gain is that of B over A, in points, with Tango's paired 95% interval. p is from "
        "McNemar's exact two-sided test, and is not corrected for the number of rows.",
        [
            *("On", "A", "B", "Problems", "A %", "B %", "Gain", "Low", "High"),
            *("Only A", "Only B", "p", "A % of questions", "B % of questions"),
        ],
        [row(index, pairing) for index, pairing in enumerate(pairings)],
    )
