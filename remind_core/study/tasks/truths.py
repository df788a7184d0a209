"""The truth at each probe, from a traced real run in a confined process."""

import ast
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from itertools import groupby, pairwise

from pydantic import TypeAdapter

from exerscope_core.datasets.frameworks.reval import Probe
from exerscope_core.datasets.grading.verdicts import is_recorded
from exerscope_core.datasets.records import Case
from exerscope_core.datasets.syntax import expression
from exerscope_core.report.breakdowns import grouped
from exerscope_core.runs import run_many
from exerscope_core.runs.batch import place_of_runs
from exerscope_core.syntax.unparsing import unparse
from exerscope_core.traces.execution import Event, Execution, Limits
from exerscope_core.traces.values import Opaque, compare, parse_value
from remind_core.study.storage.digest import digest, implementation
from remind_core.study.storage.store import Store
from remind_core.study.tasks.questions import NO_LINE, Truth

_STORED = TypeAdapter(list[Truth] | str)


class Tracing:
    def __init__(self, store: Store, limits: Limits, allow_unconfined: bool) -> None:
        self._store = store
        self._limits = limits
        self._allow_unconfined = allow_unconfined

    def truths(
        self,
        probes: Mapping[Case, Sequence[Probe]],
        advance: Callable[[], None],
        cancel: threading.Event,
    ) -> dict[Case, list[Truth] | str]:
        """For each case, a truth for each probe, or else why its run gives none. It blocks."""
        place = sys.version, place_of_runs(self._allow_unconfined), self._limits.seconds
        keys = {
            case: digest(implementation(), place, asdict(case), [*map(asdict, asked)])
            for case, asked in probes.items()
        }
        found: dict[Case, list[Truth] | str] = {}
        for case, key in keys.items():
            if (stored := self._store.get("runs", key)) is not None:
                found[case] = _STORED.validate_python(stored)
                advance()
        missing = [case for case in probes if case not in found]
        runs = run_many(
            (case.program() for case in missing),
            limits=self._limits,
            traced=True,
            cancel=cancel,
            allow_unconfined=self._allow_unconfined,
        )
        for run, case in zip(runs if missing else (), missing, strict=False):
            found[case] = _fault(case, run) or [truth_at(p, run.events) for p in probes[case]]
            if run.status in ("returned", "limit"):  # A missing package or a kill may pass.
                self._store.put("runs", keys[case], _STORED.dump_python(found[case]))
            advance()
        return found


def _fault(case: Case, run: Execution) -> str | None:
    is_script = case.call is None
    if run.raises and not (is_script and run.raises == "SystemExit"):
        return f"raises {run.raises}"
    if run.status == "limit":
        return "runs past the limit on time or memory"
    if not run.decided:
        return f"crashes ({run.reason.message.rstrip('.')})" if run.reason else "crashes"
    if not is_recorded(case, run.stdout if is_script else run.output or ""):
        return "gives another output than the recorded one"
    return None if run.complete else "has too many steps to trace"


def truth_at(probe: Probe, events: Sequence[Event]) -> Truth:
    """As in REval, statements that follow each other on one line are one visit to it."""
    path = [line for line, _ in groupby(event.line or NO_LINE for event in events)]
    following = {after for line, after in pairwise([*path, NO_LINE]) if line == probe.line}
    return Truth(
        covered=bool(following),
        next_lines=tuple(sorted(following or [NO_LINE])),
        values=_values(probe, events),
    )


def _values(probe: Probe, events: Sequence[Event]) -> tuple[str, ...] | None:
    """Replays each frame's changes, and reads the variable after each visit to the line."""
    variable = expression(probe.variable)
    values: dict[str, None] = {}
    for own in grouped((event.frame, event) for event in events).values():
        known: dict[str, str] = {}
        for line, visit in groupby(own, lambda event: event.line):
            for event in visit:
                known |= event.arguments | event.set
                for name in event.unknown:
                    known.pop(name, None)
            if line == probe.line:
                text = _read(variable, known)
                if text is None or (text not in values and not _can_be_stated(text)):
                    return None
                values[text] = None
    return tuple(values)


def _can_be_stated(text: str) -> bool:
    value = parse_value(text)
    return bool(compare(text, text)) and not (isinstance(value, Opaque) and value.name is None)


def _read(node: ast.expr | None, known: Mapping[str, str]) -> str | None:
    """The text of a variable, an attribute, an item or a tuple of those. Nothing is evaluated."""
    match node:
        case ast.Name() | ast.Attribute():
            return known.get(unparse(node))
        case ast.Constant() | ast.UnaryOp(op=ast.USub(), operand=ast.Constant()):
            return unparse(node)
        case ast.Tuple(elts=items):
            texts = [text for item in items if (text := _read(item, known))]
            joined = ", ".join(texts) + ("," if len(texts) == 1 else "")
            return f"({joined})" if len(texts) == len(items) else None
        case ast.Subscript(value=holder, slice=index):
            whole, key = _read(holder, known), _read(index, known)
            return _item(whole, key) if whole and key else None
    return None


def _item(whole: str, key: str) -> str | None:
    try:
        return repr(parse_value(whole)[parse_value(key)])  # type: ignore[index]
    except (LookupError, TypeError):
        return None
