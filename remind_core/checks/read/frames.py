"""Works out which call each step of a written trace belongs to, since such steps do not say.

A function's first statement starts a call, and the statement that names the function is its
caller. Where a trace leaves steps out, that is the likeliest reading and no more.
"""

import ast
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import count

from exerscope_core.cfg.graph import EXIT
from exerscope_core.traces.execution import Event
from exerscope_core.traces.trace import Step
from remind_core.checks.read.routes import is_direct
from remind_core.checks.read.statement_index import Scope, Statement, StatementIndex

_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp, ast.Lambda)
_ANY_NUMBER = 10**9


@dataclass(eq=False)
class _Frame:
    number: int
    scope: Scope | None
    last: Statement | None = None
    branch: bool | None = None
    made: Counter[str] = field(default_factory=Counter)
    """The calls that `last` has made so far, by the function's name."""

    def awaits(self, name: str) -> bool:
        return _calls_in(self.last)[name] > self.made[name]

    @property
    def may_have_ended(self) -> bool:
        return self.last is not None and is_direct(self.last, None, self.branch)

    @property
    def has_ended(self) -> bool:
        last, branch = self.last, self.branch
        if last is None or (len(last.nodes) > 1 and not branch):
            return False
        edges = last.scope.cfg.edges_from[last.nodes[-1].id]
        refused = None if branch is None else not branch
        ways = [e for e in edges if not e.implicit and (e.branch is None or e.branch != refused)]
        return all(edge.target == EXIT for edge in ways)


def as_events(code: StatementIndex, steps: Iterable[Step]) -> list[Event]:
    """An event with a frame and a depth for each of the steps, none of which is a skip."""
    stack: list[_Frame] = []
    numbers, events = count(), []
    for step in steps:
        statement = code.statement(step.file, step.line)
        scope = statement.scope if statement else code.scope_at(step.file, step.line or 0)
        if position := _going_on(stack, scope, statement, step):
            del stack[position:]
        else:
            name = scope.cfg.name if scope else ""
            del stack[_caller(stack, name) :]
            if stack:
                stack[-1].made[name] += 1
            stack.append(_Frame(next(numbers), scope))
        frame = stack[-1]
        if statement and statement.scope is frame.scope:
            # A trace may list a statement after its callees, which then count as its own.
            if statement is not frame.last:
                frame.made -= _calls_in(frame.last)
            if statement is not frame.last or step.branch is not None:
                frame.last, frame.branch = statement, step.branch
        function = frame.scope.cfg.name if frame.scope else ""
        place = {"frame": frame.number, "depth": len(stack) - 1, "function": function}
        events.append(Event.model_validate(vars(step) | place))
    return events


def _going_on(
    stack: list[_Frame], scope: Scope | None, statement: Statement | None, step: Step
) -> int:
    """How many frames stay if the step goes on with the last of them. 0 if it starts a call."""
    if not stack or scope is None or scope.is_setup:
        return len(stack)
    top, line = stack[-1], step.line
    if statement is None and line == scope.lines.start and not scope.is_module:
        is_definition = top.scope is not None and top.scope is not scope and line in top.scope.lines
        return len(stack) if is_definition and not top.awaits(scope.cfg.name) else 0
    opens = statement is not None and statement.opens_scope and not scope.is_module
    if opens and top.scope is scope and top.last is None:
        return len(stack)  # The step before was the function's header.
    is_shared = statement is not None and len(statement.nodes) > 1
    if is_shared and top.last is statement and top.branch and step.branch is None:
        return len(stack)  # It is the body of `if n < 2: return n`.
    if opens and top.awaits(scope.cfg.name):
        return 0
    nearest = 0
    for position in range(len(stack), 0, -1):
        frame = stack[position - 1]
        if frame.scope is not scope:
            continue
        nearest = nearest or position
        is_listed_again = (
            frame is not top and frame.last is statement and bool(_calls_in(statement))
        )
        if opens and statement:
            last = frame.last
            is_inside = last is not None and (last is statement or statement.holds(last))
            comes_round = statement.head.kind in ("for", "while") and is_inside
            if is_listed_again and not (comes_round or frame.awaits(scope.cfg.name)):
                return position
            if not frame.has_ended:
                return position if comes_round else 0
        elif is_listed_again or not frame.has_ended:
            return position
    return 0 if opens else nearest


def _caller(stack: list[_Frame], name: str) -> int:
    """How many frames stay below a new call of the function with this name."""
    for position in range(len(stack), 0, -1):
        if stack[position - 1].awaits(name):
            return position
        if not stack[position - 1].may_have_ended:
            break
    position = len(stack)
    while position and (frame := stack[position - 1]).has_ended:
        if _calls_in(frame.last) and not frame.made:
            break  # It calls something under another name, such as a class.
        position -= 1
    return position


@lru_cache(maxsize=256)
def _calls_in(statement: Statement | None) -> Counter[str]:
    """How often a statement can call each name."""
    calls = Counter[str]()
    pending = [(p, 1) for node in statement.nodes for p in node.expressions] if statement else []
    while pending:
        part, times = pending.pop()
        if isinstance(part, ast.Call):
            calls[getattr(part.func, "id", None) or getattr(part.func, "attr", "")] += times
        times = _ANY_NUMBER if isinstance(part, _COMPREHENSIONS) else times
        pending += [(child, times) for child in ast.iter_child_nodes(part)]
    return calls
