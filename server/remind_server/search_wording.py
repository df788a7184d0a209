"""What a search found, in the words that the terminal, the editor and the tools share."""

from exerscope_core.traces.execution import Event, Execution
from remind_core.examples.explore.exploration import Exploration
from remind_core.examples.search.budget import Progress
from remind_server.wording import clipped, counted, proviso, raising

_VALUE_WIDTH = 300


def activity(progress: Progress) -> str:
    return f"{progress.function}, {counted(progress.calls, 'call')}"


def answer_parts(execution: Execution) -> list[tuple[str, str]]:
    """All that a call did, as pairs of our words and the program's text."""
    if not execution.decided:
        parts = [("is undecided:", execution.reason.message if execution.reason else "")]
    elif execution.raises:
        verb, _, what = raising(execution.raises, execution.message).partition(" ")
        parts = [(verb, what)]
    else:
        parts = [("→", execution.output or "None")]
    parts += [("prints", repr(execution.stdout))] if execution.stdout else []
    parts += [("leaves", f"{name} = {value}") for name, value in execution.mutated.items()]
    parts += [("would call", effect.call) for effect in execution.effects]
    return [(verb, clipped(" ".join(text.split("\n")), _VALUE_WIDTH)) for verb, text in parts]


def answer(execution: Execution) -> str:
    """`→ 3, prints 'a' if os.remove(path) succeeds`."""
    return ", ".join(map(" ".join, answer_parts(execution))) + proviso(execution.conditions)


def outcome_of(event: Event) -> str:
    parts = [f"{name} = {value}" for name, value in event.set.items()]
    parts += [] if event.branch is None else [str(event.branch).lower()]
    parts += [f"returns {event.returned}"] if event.returned else []
    parts += [f"raises {event.raised}"] if event.raised else []
    return clipped(", ".join(parts), 120)


def coverage(found: Exploration) -> str:
    """What the calls cover. There must be one."""
    if found.reach is not None:
        return f"This call reaches line {found.reach}."
    lines, missed = found.uncovered_lines, found.uncovered_branches
    cover = "This call covers" if len(found.calls) == 1 else f"These {len(found.calls)} calls cover"
    if not (lines or missed):
        return f"{cover} every line and branch of {found.function}."
    total = len(found.branches)
    gaps = [f"line {line}" for line in lines]
    gaps += [f"line {n} being {str(way).lower()}" for n, way in missed if n not in lines]
    share = f"{cover} {total - len(missed)} of {total} branches. " if total else ""
    return f"{share}Not covered, after {counted(found.tried, 'call')}: {', '.join(gaps)}."
