"""Reads a trace into mentions: those of its steps that say something about a statement.

A mention is what the trace claims. A visit (see `visits.py`) is what really happened.
"""

from collections import Counter
from dataclasses import dataclass, field

from exerscope_core.traces.trace import Step, Trace
from remind_core.checks.read.statement_index import Scope, Statement, StatementIndex


@dataclass(eq=False, slots=True)
class Mention:
    """A step on a statement. Steps on `else:`, `def`, docstrings and the like are not mentions."""

    step: int
    statement: Statement
    values: dict[str, str]
    branch: bool | None
    after_skip: bool
    floats: bool
    """The step may be true though the statement does not start here: see `Statement.floats`."""
    before_skip: bool = False
    """A skip comes before the next mention in its scope."""
    previous: "Mention | None" = field(default=None, repr=False)
    """The one before it in the same scope."""
    following: "Mention | None" = field(default=None, repr=False)

    @property
    def repeats(self) -> bool:
        return self.previous is not None and self.previous.statement is self.statement

    @property
    def is_repeated(self) -> bool:
        return self.following is not None and self.following.statement is self.statement

    @property
    def is_partial(self) -> bool:
        """Whether it may be one of several steps for one run of its statement."""
        by_skip = self.statement.is_multiline and (self.after_skip or self.before_skip)
        return self.repeats or self.is_repeated or by_skip

    @property
    def stated_branch(self) -> bool | None:
        """`branch`, or true where a `for` header takes a new item."""
        statement = self.statement
        if self.branch is None and statement.is_loop and statement.head.kind == "for":
            return True if not statement.names.bound.isdisjoint(self.values) else None
        return self.branch


@dataclass
class Reading:
    """A trace, read against its program's statements."""

    code: StatementIndex
    trace: Trace
    mentions: list[Mention] = field(default_factory=list)
    starts: list[int] = field(default_factory=lambda: [0])
    """Where in `mentions` the call may begin. Before that, the modules were being set up."""
    ends_open: bool = False
    """The trace ends in a skip or with no result, so the call may go on after its last step."""
    stray: int | None = None
    """The index of the first step on a line past its file's end. Reading stops there."""
    counts: Counter[Statement] = field(default_factory=Counter)


def read_mentions(code: StatementIndex, trace: Trace) -> Reading:
    reading = Reading(code, trace)
    last: dict[Scope, Mention] = {}
    setup: dict[tuple[str | None, int | None], int] = {}
    skipping = has_skipped = False
    for index, step in enumerate(trace.steps):
        statement = code.statement(step.file, step.line)
        if step.skip:
            skipping = has_skipped = True
            for waiting in last.values():
                waiting.before_skip = True
        elif statement and not statement.scope.is_setup:
            branch = step.branch if statement.is_decision else None
            floats = _floats(statement, statement in reading.counts, has_skipped)
            mention = Mention(index, statement, step.set, branch, skipping, floats)
            _link(mention, last)
            reading.mentions.append(mention)
            reading.counts[statement] += 1
            skipping &= floats
        elif (setup or not reading.mentions) and _sets_up(code, index, step):
            setup.setdefault((step.file, step.line), len(reading.mentions))
        elif _is_stray(code, step):
            reading.stray = index
            break
    has_result = trace.output or trace.raises or code.program.call is None
    reading.ends_open = skipping or not has_result or reading.stray is not None
    if setup:
        place, first = setup.popitem()
        reading.starts = _starts(reading, code.statement(*place), first)
    return reading


def _link(mention: Mention, last: dict[Scope, Mention]) -> None:
    statement = mention.statement
    previous = mention.previous = last.get(statement.scope)
    last[statement.scope] = mention
    if previous is None:
        return
    previous.following = mention
    has_parts = statement.is_multiline or statement.names.has_frames
    if mention.repeats and has_parts and mention.branch is not None and not statement.is_loop:
        previous.branch = None  # It may be the outcome of one part. The last is the whole's.


def _floats(statement: Statement, was_listed: bool, has_skipped: bool) -> bool:
    """CPython reports a `with` again to leave it, and a model a `return` after its `finally`."""
    if statement.head.kind == "with" and (was_listed or has_skipped):
        return True
    comes_back = statement.head.kind == "return" and statement.is_guarded and was_listed
    return comes_back or statement.floats


def _starts(reading: Reading, last_setup: Statement | None, first: int) -> list[int]:
    """The last statement of a module may have called functions, whose steps come first."""
    later = enumerate(reading.mentions[first:], first)
    openings = [index for index, mention in later if mention.statement.opens_scope]
    may_call = last_setup is None or last_setup.may_wait
    return list(dict.fromkeys([first, 0, *openings] if may_call else [first, 0]))


def _sets_up(code: StatementIndex, index: int, step: Step) -> bool:
    """A slice may end before its module did, but no module starts past that end."""
    return code.is_setup(step.file, step.line) and not (index == 0 and _is_stray(code, step))


def _is_stray(code: StatementIndex, step: Step) -> bool:
    file = code.file(step.file)
    return file is not None and (step.line or 0) > code.line_count(file)
