"""A trace as the rows of a call tree, which the terminal and the editor share."""

import ast
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from exerscope_core.source import parse_expression
from exerscope_core.syntax.functions import called_function
from remind_core.checks.read.statement_index import Scope
from remind_core.checks.read.timeline import PlacedCall, PlacedStep, Timeline
from remind_server.wording import clipped, counted

_Function = ast.FunctionDef | ast.AsyncFunctionDef


@dataclass(slots=True)
class Row:
    """A `step` with callees is followed by a row for each `call`, and then by its `result`.

    A `fold` stands for rows that are not listed, and a `note` is text alone.
    """

    kind: Literal["step", "call", "result", "fold", "note"]
    first: int
    last: int
    """With `first`: the indexes of the steps that it covers. It may cover none."""
    step: PlacedStep | None = None
    """The step whose code or whose outcome it shows."""
    has_outcome: bool = False
    """Whether the step's values belong in this row."""
    call: PlacedCall | None = None
    text: str = ""
    level: int = 0


Keep = Callable[[list[Row]], Iterable[int]]
"""Chooses, in order, the positions of those of one call's rows that are listed."""


class CallTree:
    def __init__(self, timeline: Timeline) -> None:
        self.timeline = timeline

    @cached_property
    def main(self) -> PlacedCall | None:
        """The call that was asked for, rather than a decorator's or one that made an argument."""
        code, calls = self.timeline.code, self.timeline.calls
        module, text = code.scopes[0].syntax, code.program.call
        function = (
            called_function(module, text) if isinstance(module, ast.Module) and text else None
        )
        wanted = function.node if function else module
        own = [call for call in calls if call.scope and call.scope.syntax is wanted]
        outermost = [call for call in own if call.depth == 1 and not call.caller] or own[:1]
        chosen = outermost or [call for call in calls if not call.caller]
        return self.timeline.frames[chosen[-1].start.frame][0] if chosen else None

    def rows(self, opened: Container[int], keep: Keep) -> list[Row]:
        """`opened` has the numbers of the calls whose steps are listed."""
        rows: list[Row] = []
        stack = [_folded(self.top_rows(), keep)]
        while stack:
            if (row := next(stack[-1], None)) is None:
                stack.pop()
                continue
            row.level = len(stack) - 1
            rows.append(row)
            if row.call and row.call is not self.main and row.call.number in opened:
                stack.append(_folded(self.own_rows(row.call), keep))
        return rows

    def top_rows(self) -> list[Row]:
        timeline, main = self.timeline, self.main
        rows = self.own_rows(main) if main else []
        end = len(timeline.trace.steps)
        if timeline.is_cut:
            rows.append(Row("note", end, end - 1, text=self.cut_in_words()))
        if others := [call for call in timeline.calls if not call.caller and call is not main]:
            rows += [Row("note", end, end - 1, text="Other calls:"), *map(_call_row, others)]
        return rows

    def own_rows(self, call: PlacedCall) -> list[Row]:
        """A call's steps, with one row for each callee."""
        rows, timeline = [], self.timeline
        for placed in call.steps:
            index = placed.index
            if index and index - 1 not in timeline.steps:
                rows.append(Row("note", index - 1, index - 1, text="… steps left out"))
            waits = bool(placed.callees) and self._has_later_outcome(placed)
            rows.append(Row("step", index, index, placed, has_outcome=not waits))
            rows += map(_call_row, placed.callees)
            if waits:
                rows.append(Row("result", placed.end + 1, placed.end, placed, has_outcome=True))
        return rows

    def cut_in_words(self) -> str:
        if not (self.timeline.is_recorded and self.timeline.steps):
            return "… steps left out"
        return f"… the trace is cut after {counted(len(self.timeline.steps), 'step')}"

    def arguments(self, call: PlacedCall) -> dict[str, str]:
        """What a call starts with. Of a written trace, only the literals in the call are known."""
        if self.timeline.is_recorded:
            found = call.start.sketches | call.start.arguments
            return {name: text for name, text in found.items() if name != "return"}
        text = self.timeline.code.program.call
        return _literals(call.scope, text) if call is self.main and call.scope and text else {}

    def label(self, call: PlacedCall, width: int = 60) -> str:
        """`fact(n=2)`. Each argument is cut to the width."""
        name = call.start.function.rpartition("<locals>.")[2] or "?"
        if call.scope is None or call.scope.is_module:
            return f"class {name}" if self.timeline.is_recorded and not call.scope else name
        known, names = self.arguments(call), _parameters(call.scope)
        listed = [f"{each}={clipped(known[each], width)}" for each in names if each in known]
        is_resumed = call is not self.timeline.frames[call.start.frame][0]
        text = f"{name}({', '.join(listed + ['…'] * (len(listed) < len(names)))})"
        return f"{text}, resumed" if is_resumed else text

    def raised(self, call: PlacedCall) -> str | None:
        """The exception that ends a call."""
        if call.is_open or call.resumes or _returned(call):
            return None
        if not self.timeline.is_recorded:
            return self.timeline.raised(self.timeline.steps[call.steps[-1].end])
        return next(filter(None, (each.step.raised for each in reversed(call.steps))), None)

    def ending(self, call: PlacedCall) -> str:
        """`→ 2`, `raises KeyError`, or nothing where the trace does not tell."""
        if raised := self.raised(call):
            return f"raises {raised}"
        if call.is_open and self.timeline.is_recorded:
            return "… the trace is cut"
        nodes = call.scope.cfg.nodes if call.scope else []
        is_plain = call.scope is not None and isinstance(call.scope.syntax, ast.FunctionDef)
        if is_plain and any(node.suspends for node in nodes):
            return "yields" if call.resumes or not _returned(call) else "ends"
        if call.resumes:
            return "waits"
        returned = _returned(call)
        return f"→ {returned}" if returned and call.scope else ""

    def _has_later_outcome(self, placed: PlacedStep) -> bool:
        step = placed.step
        if not (step.set or step.raised or step.branch is not None):
            return False
        if self.timeline.is_recorded:
            return True
        # A written trace may list a callee before its statement, and so after one that calls none.
        statement = self.timeline.code.statement(*placed.line)
        return statement is not None and statement.names.has_calls


def _call_row(call: PlacedCall) -> Row:
    return Row("call", call.steps[0].index, call.steps[-1].end, call=call)


def _folded(rows: list[Row], keep: Keep) -> Iterator[Row]:
    following = 0
    for position in [*keep(rows), len(rows)]:
        hidden = rows[following:position]
        if count := sum(row.last - row.first + 1 for row in hidden):
            first = next(row.first for row in hidden if row.last >= row.first)
            yield Row("fold", first, hidden[-1].last, text=f"… {counted(count, 'step')} folded")
        else:
            yield from hidden
        yield from rows[position : position + 1]
        following = position + 1


def _returned(call: PlacedCall) -> str | None:
    events = (placed.step for placed in reversed(call.steps))
    return next(filter(None, (e.returned or e.sketches.get("return") for e in events)), None)


def _parameters(scope: Scope) -> list[str]:
    if not isinstance(scope.syntax, _Function):
        return []
    of = scope.syntax.args
    listed = (*of.posonlyargs, *of.args, of.vararg, *of.kwonlyargs, of.kwarg)
    return [parameter.arg for parameter in listed if parameter]


def _literals(scope: Scope, text: str) -> dict[str, str]:
    """The arguments that a plain call of an undecorated function writes out, by parameter."""
    call, function = parse_expression(text), scope.syntax
    if not (isinstance(call, ast.Call) and isinstance(function, _Function)):
        return {}
    is_plain = getattr(call.func, "id", None) == function.name and not function.decorator_list
    if not is_plain or any(isinstance(each, ast.Starred) for each in call.args):
        return {}
    positional = [each.arg for each in (*function.args.posonlyargs, *function.args.args)]
    given = dict(zip(positional, call.args, strict=False))
    given |= {each.arg: each.value for each in call.keywords if each.arg}
    values = {}
    for name, node in given.items():
        try:
            values[name] = repr(ast.literal_eval(node))
        except (ValueError, TypeError):
            continue
    return values
