"""Evaluates a call with a trace's claims, which stand in wherever the engine cannot know."""

import ast
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise

from exerscope_core.source import parse
from exerscope_core.syntax.functions import last_name
from exerscope_core.traces.execution import Claim, Execution
from remind_core.checks.align.candidates import Way
from remind_core.checks.align.case import Case
from remind_core.checks.read.callees import OUTSIDE, Callees
from remind_core.checks.read.routes import is_direct, route
from remind_core.checks.read.statement_index import Statement
from remind_core.checks.read.trace_steps import Mention, Reading
from remind_core.checks.read.visits import Visit

_Key = tuple[str | None, int, int]
"""A file, a line and how many events that line had before."""
_WORDING = frozenset(f"builtins.{name}" for name in ("str", "repr", "print", "format"))
_MAX_EVALUATIONS = 5
_NO_VALUE = "The trace gives no value for this step, which needs the outside world."


def aligned_with_evaluation(
    reading: Reading, evaluate: Callable[..., Execution], cancel: threading.Event | None
) -> Case:
    """Evaluates with the trace's claims, again for as long as aligning renumbers them."""
    renumbered = _Claims(reading)
    for _ in range(_MAX_EVALUATIONS):
        claims, stated = renumbered, renumbered.as_list()
        case = Case(reading, evaluate(claims=stated))
        if case.execution.status != "undecided" and not case.run.opaque:
            return case
        renumbered = _Claims(reading, case)
        if renumbered.as_list() == stated or (cancel and cancel.is_set()):
            break
    misplaced = claims.first_misplaced(case)
    return case.cut_at(misplaced, _NO_VALUE) if misplaced else case


class _Claims:
    """The claims of a trace, numbered by counting its steps or, better, by an earlier alignment."""

    def __init__(self, reading: Reading, earlier: Case | None = None) -> None:
        self._code = reading.code
        self._trace = reading.trace
        self._reading = reading
        self._matches = earlier.matches if earlier else {}
        self._counts: Counter[tuple[str | None, int]] = Counter()
        self._keys: dict[Statement, list[_Key]] = {}
        self._authors: dict[_Key, list[Mention]] = {}
        self._claims: dict[_Key, Claim] = {}
        self._uncounted: set[Statement] = set()
        """Loops with iterations that the trace does not tell apart."""
        pairs = earlier.pairs if earlier else ()
        unseen = {mention for mention, move in pairs if move.way is Way.UNSEEN}
        mentions = reading.mentions[earlier.alignment.start if earlier else reading.starts[0] :]
        mentions = [mention for mention in mentions if mention not in unseen]
        self._resumed = {
            last: after.previous
            for last, after in pairwise(mentions)
            if after.previous and after.previous is not last and _goes_to_handler(after)
        }
        """Maps a callee's last step to its caller's step, if the trace goes on in a handler."""
        self._read(mentions)

    def as_list(self) -> list[Claim]:
        return list(self._claims.values())

    def first_misplaced(self, case: Case) -> Visit | None:
        """The first visit that took its value from a step which is not about that visit."""
        for visit in case.run.visits:
            if visit.assumed and (statement := visit.statement):
                authors = self._authors.get((self._file(statement), statement.line, visit.number))
                if authors and not any(case.matches.get(author) is visit for author in authors):
                    return visit
        return None

    def _read(self, mentions: list[Mention]) -> None:
        is_counted = True  # False from a skip on, until a statement that runs only once.
        for mention in mentions:
            statement = mention.statement
            if mention.after_skip or not is_counted:
                is_counted = self._code.is_unique(statement)
            is_one_line_loop = statement.head.kind in ("for", "while") and not statement.is_loop
            if is_counted and not is_one_line_loop and not self._only_floats(mention):
                self._end_loops(mention)
                self._begin_iterations(mention)
                if statement not in self._uncounted:
                    self._add(mention)

    def _begin_iterations(self, mention: Mention) -> None:
        """A trace may start an iteration without listing its header."""
        statement = mention.statement
        source = mention.previous.statement if mention.previous else None
        loop = statement.loop
        if loop is None or source is loop or mention.floats:
            return
        values = {k: v for k, v in mention.values.items() if k in loop.names.bound}
        if source and loop.holds(source):
            goes_round = statement.is_loop and statement.holds(source)
            if source.line < statement.line or goes_round or _lists_again(mention):
                return
        is_plain = loop.head.kind == "for" and loop.loop is None and loop not in self._uncounted
        if is_plain and is_direct(loop, statement, True) and (values or not mention.repeats):
            self._claim_header(loop, values, branch=True)
            return
        while loop:
            self._uncounted.add(loop)
            loop = loop.loop

    def _claim_header(self, loop: Statement, values: dict[str, str], *, branch: bool) -> None:
        place = (self._file(loop), loop.line)
        key = (*place, self._counts[place])
        self._claims[key] = Claim(*key, values=values, branch=branch)
        self._counts[place] += 1

    def _end_loops(self, mention: Mention) -> None:
        """A trace may leave a `for` loop without listing its header once more."""
        previous = mention.previous
        if previous is None or previous.before_skip or previous.statement not in self._keys:
            return
        source, loop = previous.statement, previous.statement.loop
        jumps = any(node.kind in ("break", "return", "raise") for node in source.nodes)
        is_left = loop and loop is not mention.statement and not loop.holds(mention.statement)
        is_counted = loop and loop.head.kind == "for" and loop not in self._uncounted
        if loop and is_left and is_counted and not (jumps or source.is_guarded):
            self._claim_header(loop, {}, branch=False)

    def _add(self, mention: Mention) -> None:
        statement, branch = mention.statement, _branch(mention)
        if branch is not None and self._leaves_effects_open(statement, branch):
            branch = None
        file = self._file(statement)
        if visit := self._matches.get(mention):
            self._counts[file, statement.line] = visit.number
        if visit or statement not in self._keys or not _lists_again(mention):
            self._keys[statement] = []
            for node in statement.nodes[: 1 if branch is False else None]:
                self._keys[statement].append((file, node.line, self._counts[file, node.line]))
                self._counts[file, node.line] += 1
        for key in self._keys[statement]:
            claim = self._claims.get(key) or Claim(*key)
            self._authors.setdefault(key, []).append(mention)
            self._claims[key] = replace(
                claim,
                values=claim.values | mention.values,
                branch=claim.branch if branch is None else branch,
                returned=self._returned(mention),
                raised=self._raised(mention),
            )

    def _leaves_effects_open(self, statement: Statement, branch: bool) -> bool:
        """That `a() or b()` is true does not say whether `b` ran."""
        test = getattr(statement.head.syntax, "test", None)
        if test is None:
            return False
        return any(map(self._code.effects.of_expression, _optional_parts(test, branch)))

    def _only_floats(self, mention: Mention) -> bool:
        """Whether it is a `with` that is listed on the way out of its block."""
        statement, previous = mention.statement, mention.previous
        if mention in self._matches or statement.head.kind != "with" or previous is None:
            return False
        enters = mention.following and statement.holds(mention.following.statement)
        return statement.holds(previous.statement) and not enters

    def _returned(self, mention: Mention) -> str | None:
        """The trace's output, for the `return` of the function that the call itself names."""
        statement, call = mention.statement, self._code.program.call
        if mention.following or statement.nodes[-1].kind != "return" or call is None:
            return None
        match parse(f"({call}\n)", "The call").body:
            case [ast.Expr(ast.Call(func=called))] if last_name(called) == statement.scope.cfg.name:
                recurses = any(edge.kind == "recursion" for edge in statement.scope.cfg.edges)
                return None if recurses or self._reading.ends_open else self._trace.output
        return None

    def _raised(self, mention: Mention) -> str | None:
        """The exception that the trace implies, by ending with it or by going into a handler."""
        if mention is self._reading.mentions[-1]:
            return None if self._reading.ends_open else self._trace.raises
        source, following = mention.statement, mention.following
        if not source.is_guarded and (caller := self._resumed.get(mention)):
            return self._raised(caller)
        if not source.is_guarded or source.head.kind in ("except", "raise"):
            return None
        values: dict[str, str] = {}
        while following and not following.before_skip and _is_bare_handler(following.statement):
            values |= following.values
            following = following.following
        if following is None or mention.before_skip:
            return None
        if following.before_skip and _is_bare_handler(following.statement):
            return None  # A later handler may be the one that catches it.
        return _handled(source, following.statement, values)

    def _file(self, statement: Statement) -> str | None:
        file = statement.scope.file
        return None if file is self._code.program.entry else file.name


def _lists_again(mention: Mention) -> bool:
    """A guess that the mention is about the same visit as the one before it."""
    statement = mention.statement
    if not mention.repeats:
        return False
    return statement.is_multiline or not (
        statement.opens_scope or is_direct(statement, statement, None)
    )


def _branch(mention: Mention) -> bool | None:
    """The outcome that the step states, or the only one that leads to the next step."""
    source, following = mention.statement, mention.following
    if not source.is_decision or mention.branch is not None:
        return mention.branch
    if mention.before_skip or (mention.is_repeated and source.is_composite):
        return mention.stated_branch
    target = following.statement if following else None
    if source.is_loop and target and source.holds(target):
        return True
    comes_round = mention.previous and source.holds(mention.previous.statement)
    if source.is_loop and comes_round and target is not source and not mention.stated_branch:
        return False
    direct = [outcome for outcome in (True, False) if is_direct(source, target, outcome)]
    if not direct and target and target.opens_scope:
        direct = [outcome for outcome in (True, False) if is_direct(source, None, outcome)]
    possible = direct or [
        outcome
        for outcome in (True, False)
        if route(source.scope, source, target, outcome, raising=False)
    ]
    if len(possible) == 1:
        return possible[0]
    if len(source.nodes) > 1 and source.names.bound.intersection(mention.values):
        return True
    return mention.stated_branch


def _optional_parts(test: ast.expr, outcome: bool) -> Iterator[ast.expr]:
    """The parts of a condition that may or may not have been evaluated, given its outcome."""
    match test:
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            yield from _optional_parts(operand, not outcome)
        case ast.BoolOp(op=operator, values=parts) if isinstance(operator, ast.And) == outcome:
            for part in parts:
                yield from _optional_parts(part, outcome)
        case ast.BoolOp(values=[first, *rest]):
            yield from (*rest, *_optional_parts(first, True), *_optional_parts(first, False))


def _goes_to_handler(mention: Mention) -> bool:
    source = mention.previous.statement if mention.previous else None
    if source is None or not source.is_guarded or mention.after_skip:
        return False
    return route(source.scope, source, mention.statement, raising=False) is None


def _is_bare_handler(statement: Statement) -> bool:
    return statement.head.kind == "except" and len(statement.nodes) == 1


def _handled(source: Statement, target: Statement, values: dict[str, str]) -> str | None:
    """The exception named by the handler that holds `target`, if `source` is outside of it.

    The real one may be of a subclass, so there is none for a handler that could tell.
    """
    for node in reversed(source.scope.cfg.nodes[source.head.id : target.head.id + 1]):
        handler = node.syntax
        if isinstance(handler, ast.ExceptHandler) and target.line <= (handler.end_lineno or 0):
            caught = handler.type.elts[0] if isinstance(handler.type, ast.Tuple) else handler.type
            name = (caught and last_name(caught)) or "Exception"
            is_stated = values.get(handler.name or "", "").startswith(f"{name}(")
            callees = source.scope.code.callees
            return None if _looks_closer(handler, callees, knows_class=is_stated) else name
    return None


def _looks_closer(handler: ast.ExceptHandler, callees: Callees, *, knows_class: bool) -> bool:
    """Whether a handler does more with its exception than put it into words, or hand it out.

    A call into a package or into `logging` whose result is dropped brings nothing of it back.
    """
    worded: set[ast.AST | None] = set()
    for node in ast.walk(handler):
        match node:
            case ast.Raise(exc=None) if not knows_class:
                return True
            case ast.Raise(cause=part) | ast.FormattedValue(value=part):
                worded.add(part)
            case ast.Call(args=parts) if callees.of(node) in _WORDING:
                worded.update(parts)
            case ast.Expr(ast.Call(args=parts) as call) if _is_handed_out(callees.of(call)):
                worded.update(parts)
            case ast.Name(id=name) if name == handler.name and node not in worded:
                return True
    return False


def _is_handed_out(callee: str) -> bool:
    return callee == OUTSIDE or callee.startswith("logging.")
