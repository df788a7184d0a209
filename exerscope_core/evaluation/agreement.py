"""Keeps what several trials of one evaluation agree on.

The trials differ in what a real run does not fix, such as the date or the order of a set.
"""

from dataclasses import replace
from itertools import takewhile

from exerscope_core.evaluation.engines.protocol import Cause, Result
from exerscope_core.traces.execution import Event, Execution, Reason
from exerscope_core.traces.values import same_stdout, same_value

_UNSEEN = "something that differs between runs, such as a temporary folder or the order of a set"
_REORDERING = ("order", "address", "threads")


def agreed(first: Execution, other: Execution, causes: list[Cause]) -> Execution:
    is_sampled = any(cause.kind in _REORDERING for cause in causes)
    is_carried = any(cause.in_loading for cause in causes)
    events = _shared_events(first.events, other.events, is_sampled, is_carried)
    is_whole = len(events) == len(first.events) == len(other.events)
    parting = first.events[len(events) : len(events) + 1]
    kept = replace(
        first,
        events=[*events, *map(_only_started, parting)],
        complete=first.complete and is_whole,
        mutated={k: v for k, v in first.mutated.items() if same_value(v, other.mutated.get(k, ""))},
        varying_arguments=sorted(
            {*first.varying_arguments, *_differing(first.mutated, other.mutated)}
        ),
        effects_vary=first.effects_vary or first.effects != other.effects,
        message=first.message if first.message == other.message else None,
        conditions=[*first.conditions, *(c for c in other.conditions if c not in first.conditions)],
        files_read=list(dict.fromkeys([*first.files_read, *other.files_read])),
    )
    if first.decided and not _same_ending(first, other):
        file, line = (causes[0].file, causes[0].line) if causes else (None, None)
        reason = Reason(message=f"The result depends on {_listed(causes)}.", file=file, line=line)
        return withdrawn(kept, other.reason or reason)
    return kept


def cut_at_varying_condition(
    execution: Execution, first: Result, other: Result, causes: list[Cause]
) -> Execution:
    """A condition whose operands differ between trials could go the other way in a real run."""
    by_chance = [cause for cause in causes if cause.kind not in _REORDERING]
    if causes and not by_chance:  # Only an order varied, and comparing results covers that.
        return execution
    if execution.raises == "RecursionError":  # The trials differ in how deep they get.
        return execution
    theirs = dict(other.operands)
    varying = [place for place, total in first.operands if theirs.get(place, total) != total]
    if not varying:
        return execution
    events = execution.events
    index = next((n for n, e in enumerate(events) if (e.file, e.line) in varying), None)
    if index is not None:
        events = [*events[:index], _only_started(events[index])]
    execution = replace(execution, events=events, complete=False)
    if not execution.decided:
        return execution
    message = f"This condition depends on {_listed(by_chance)}."
    return withdrawn(execution, Reason(message=message, file=varying[0][0], line=varying[0][1]))


def before_first_exception(execution: Execution) -> list[Event]:
    return list(takewhile(lambda event: not event.raised, execution.events))


def withdrawn(execution: Execution, reason: Reason) -> Execution:
    """The execution as undecided: it keeps its events, and loses its result."""
    return replace(
        execution,
        status="undecided",
        output=None,
        raises=None,
        message=None,
        raised_at=None,
        mutated={},
        reason=reason,
    )


def _listed(causes: list[Cause]) -> str:
    return ", or on ".join(cause.what for cause in causes) or _UNSEEN


def _same_ending(first: Execution, other: Execution) -> bool:
    return (
        (first.status, first.raises) == (other.status, other.raises)
        and same_value(first.output or "None", other.output or "None")
        and same_stdout(first.stdout, other.stdout)
    )


def _shared_events(
    first: list[Event], other: list[Event], is_sampled: bool, is_carried: bool
) -> list[Event]:
    """The events until the two paths part or, if `is_sampled`, until any value differs.

    Only some orders are tried, so later steps might agree by luck and still differ in a real run.
    With `is_carried`, a set was ordered while loading, and values may differ by that order alone.
    """
    shared = []
    for one, two in zip(first, other, strict=False):
        if one != two:
            if _path(one) != _path(two):
                break
            differing = _differing(one.set, two.set) | _differing(one.arguments, two.arguments)
            returns_alike = same_value(one.returned or "None", two.returned or "None")
            is_reordered = is_carried and all(
                _characters(one, name) == _characters(two, name)
                for name in differing.difference(one.unknown)
            )
            if is_sampled and not is_reordered and (differing or one.unknown != two.unknown):
                break
            update = {
                "set": {k: v for k, v in one.set.items() if k not in differing},
                "arguments": {k: v for k, v in one.arguments.items() if k not in differing},
                "unknown": sorted({*one.unknown, *differing}),
                "returned": one.returned if returns_alike else None,
                "sketches": dict(one.sketches.items() & two.sketches.items()),
            }
            one = one.model_copy(update=update)
        shared.append(one)
    return shared


def _characters(event: Event, name: str) -> list[str]:
    return sorted(event.set.get(name, "") + event.arguments.get(name, ""))


def _path(event: Event) -> tuple[object, ...]:
    return event.file, event.line, event.frame, event.branch, event.raised


def _differing(one: dict[str, str], two: dict[str, str]) -> set[str]:
    return {name for name in one | two if not same_value(one.get(name, ""), two.get(name, ""))}


def _only_started(event: Event) -> Event:
    """The event without what the statement did, on which the trials differ."""
    return Event(**event.model_dump(include={"line", "file", "frame", "depth", "function"}))
