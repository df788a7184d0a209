"""Keeps what several turns of one evaluation agree on.

The turns differ in what the user's Python may do otherwise, such as the order of a set.
"""

from dataclasses import replace
from typing import Any

from exerscope_core.execution import Event, Execution, Reason
from exerscope_core.values import same_stdout, same_value

Cause = dict[str, Any]
"""`what` varied, its `file` and `line`, how many `turns` it takes, and if those are `sampled`."""


def agreed(first: Execution, other: Execution, causes: list[Cause]) -> Execution:
    events = _shared_events(first.events, other.events, any(c["sampled"] for c in causes))
    is_whole = len(events) == len(first.events) == len(other.events)
    kept = replace(
        first,
        events=events if is_whole else first.events[: len(events) + 1],
        complete=first.complete and is_whole,
        mutated={k: v for k, v in first.mutated.items() if same_value(v, other.mutated.get(k, ""))},
    )
    if not is_whole:
        kept.events = [*events, *map(_only_started, kept.events[len(events) :])]
    if first.decided and not _same_ending(first, other):
        return withdrawn(kept, causes, other.reason if not other.decided else None)
    return kept


def withdrawn(execution: Execution, causes: list[Cause], reason: Reason | None) -> Execution:
    if reason is None:
        what = ", or on ".join(cause["what"] for cause in causes)
        place = causes[0]
        reason = Reason(
            message=f"The result depends on {what}.", file=place["file"], line=place["line"]
        )
    return replace(
        execution, status="undecided", output=None, raises=None, mutated={}, reason=reason
    )


def _same_ending(first: Execution, other: Execution) -> bool:
    return (
        (first.status, first.raises) == (other.status, other.raises)
        and same_value(first.output or "None", other.output or "None")
        and same_stdout(first.stdout, other.stdout)
    )


def _shared_events(first: list[Event], other: list[Event], is_sampled: bool) -> list[Event]:
    """Up to where the paths part. With a sample of the possibilities, up to any difference.

    After that, the turns might agree by chance on a step that the user's Python takes otherwise.
    """
    shared = []
    for one, two in zip(first, other, strict=False):
        if one != two:
            if _path(one) != _path(two):
                break
            differing = _differing(one.set, two.set) | _differing(one.arguments, two.arguments)
            returns_alike = same_value(one.returned or "None", two.returned or "None")
            if is_sampled and (differing or one.unknown != two.unknown):
                break
            update = {
                "set": {k: v for k, v in one.set.items() if k not in differing},
                "arguments": {k: v for k, v in one.arguments.items() if k not in differing},
                "unknown": sorted({*one.unknown, *differing}),
                "returned": one.returned if returns_alike else None,
            }
            one = one.model_copy(update=update)
        shared.append(one)
    return shared


def _path(event: Event) -> tuple[object, ...]:
    return event.file, event.line, event.frame, event.branch, event.raised


def _differing(one: dict[str, str], two: dict[str, str]) -> set[str]:
    return {name for name in one | two if not same_value(one.get(name, ""), two.get(name, ""))}


def _only_started(event: Event) -> Event:
    return Event(
        line=event.line,
        file=event.file,
        frame=event.frame,
        depth=event.depth,
        function=event.function,
    )
