"""Finds the case that each result is about."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from exerscope_core.datasets.records import Case, Result
from exerscope_core.datasets.textfiles import BadRow
from exerscope_core.errors import InputError


@dataclass
class Pairing:
    pairs: list[tuple[Case, Result]] = field(default_factory=list)
    unmatched: list[BadRow] = field(default_factory=list)
    renamed: dict[str, str] = field(default_factory=dict)
    """From the results' name for a data set to its own, where only the ids tie the two."""


def pair(
    cases: Sequence[Case], results: Sequence[Result], is_output: Callable[[Case, str], bool]
) -> Pairing:
    """`is_output` says whether a text is a case's recorded output."""
    by_id = _index(cases)
    pairing = Pairing(renamed=_renamed(by_id, results))
    answered: set[tuple[str, ...]] = set()
    for result in results:
        named = by_id.get(result.id, [])
        if result.dataset:
            named = _in_dataset(named, pairing.renamed.get(result.dataset, result.dataset))
        found = [c for c in named if result.expected is None or is_output(c, result.expected)]
        found = [case for case in found if case.dataset == result.likely_dataset] or found
        if len(found) == 1:
            key = result.model, result.framework, result.task or "", *found[0].key
            if not result.predictions or key not in answered:
                answered.update([key] if result.predictions else [])
                pairing.pairs.append((found[0], result))
                continue
        pairing.unmatched.append(BadRow(result.file, result.line, _why(result, named, found)))
    if not pairing.pairs:
        first = f" The first is {pairing.unmatched[0]}." if pairing.unmatched else ""
        if results and (known := results[0].format):
            raise InputError(
                f"{results[0].file} is {known}, but the data set has none of its programs.{first} "
                "If the file holds them itself, leave out --dataset."
            )
        raise InputError(f"No prediction belongs to a program of the data set.{first}")
    return pairing


def _index(cases: Iterable[Case]) -> dict[str, list[Case]]:
    by_id: dict[str, list[Case]] = {}
    for case in cases:
        namesakes = by_id.setdefault(case.id, [])
        if any(other.dataset == case.dataset for other in namesakes):
            raise InputError(
                f"Two data sets are named {case.dataset}, and both have {case.id}: "
                "give one of them alone, or each its own name."
            )
        namesakes.append(case)
    return by_id


def _in_dataset(cases: list[Case], name: str) -> list[Case]:
    exact = [case for case in cases if case.dataset == name]
    return exact or [case for case in cases if case.dataset.casefold() == name.casefold()]


def _renamed(by_id: dict[str, list[Case]], results: Sequence[Result]) -> dict[str, str]:
    """Maps the results' name for a set to the set with the same ids, if there is just one."""
    ours = {case.dataset.casefold() for cases in by_id.values() for case in cases}
    theirs = {result.dataset.casefold() for result in results if result.dataset}
    homes: dict[str, set[str]] = defaultdict(set)
    for result in results:
        if result.dataset and result.dataset.casefold() not in ours:
            homes[result.dataset].update(case.dataset for case in by_id.get(result.id, ()))
    claims = Counter(home for names in homes.values() for home in names)
    return {
        name: home
        for name, names in homes.items()
        for home in names
        if len(names) == claims[home] == 1 and home.casefold() not in theirs
    }


def _why(result: Result, named: Sequence[Case], found: Sequence[Case]) -> str:
    if len(found) > 1:
        return f"{result.id} is in {len(found)} data sets, and no `dataset` field says which"
    if found:
        return f"repeats {result.model}'s prediction for {result.id}"
    if named:
        return f"its expected output is not that of {result.id} in {named[0].dataset}"
    return f"there is no program {result.id}" + (f" in {result.dataset}" if result.dataset else "")
