"""Taint analysis of a run: the values and decisions that would be others if a condition failed.

A value is unsure if it comes from a name that loading left suspect, or from an object that was
handed to a call which was not made. It is sure again once the trace itself gives it the value that
it has in the evaluation, since the trace then has to answer for what follows from it.
"""

import ast
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache

from exerscope_core.program import Program
from exerscope_core.source import parse
from exerscope_core.syntax.functions import FunctionNode
from exerscope_core.syntax.names import PREDEFINED, bindings, parameters, root_of
from exerscope_core.syntax.unparsing import unparse
from exerscope_core.traces.values import compare
from remind_core.checks.judge.loading import Suspects
from remind_core.checks.read.callees import OUTSIDE, OWN
from remind_core.checks.read.names import handed_over, local_names, words_in
from remind_core.checks.read.statement_index import Scope, Statement, StatementIndex
from remind_core.checks.read.trace_steps import Mention
from remind_core.checks.read.visits import Call, Run, Visit, is_immutable

_Variable = tuple[int | None, str]
"""A frame's number and a name. A global or a closure's variable has no frame."""


@dataclass
class Dependence:
    unsure: dict[int, frozenset[str]] = field(default_factory=dict)
    """By event: the variables whose values after it are unsure."""
    visits: set[int] = field(default_factory=set)
    """The indexes of the visits that used an unsure value."""
    fork: Visit | None = None
    """The first unsure decision that the trace does not show to go the same way."""
    result: bool = False
    printed: bool = False


@dataclass
class _Use:
    """What a statement does with variables."""

    read: set[str] = field(default_factory=set)
    read_for_constants: set[str] = field(default_factory=set)
    """Modules of which it takes only a number or a text, and so shares no object with."""
    attributes: set[str] = field(default_factory=set)
    passed: set[str] = field(default_factory=set)
    """The names in any call, as its function or its arguments."""
    handed: list[ast.expr] = field(default_factory=list)
    """What it gives to a call that may change it and is not the program's own."""
    stored: set[str] = field(default_factory=set)
    """The variables whose objects it changes in place."""


def dependence(
    code: StatementIndex, run: Run, suspects: Suspects, listed: Mapping[Visit, Mention]
) -> Dependence:
    """`listed` has the trace's step for each visit that is known to have one."""
    return _Flow(code, run, suspects, listed).follow()


class _Flow:
    def __init__(
        self, code: StatementIndex, run: Run, suspects: Suspects, listed: Mapping[Visit, Mention]
    ) -> None:
        self._code = code
        self._run = run
        self._suspects = suspects
        self._sources = {code.statement(*place) for place in suspects.places}
        self._listed = listed
        self._listed_calls = {visit.call for visit in listed}
        self._found = Dependence()
        self._unsure: dict[int | None, set[str]] = defaultdict(set, {None: {*suspects.values}})
        self._aliases: dict[_Variable, set[_Variable]] = {}
        self._frames: set[int] = set()
        self._use = cache(self._read_use)
        self._locals = cache(_locals_of)
        self._definitions = {scope.cfg.name for scope in code.scopes} | run.own_classes
        self._constants = _constants_of(code.program)
        self._call = parse(f"({code.program.call or 0}\n)", "The call")

    def follow(self) -> Dependence:
        found, start = self._found, self._run.start
        if words_in([self._call]) & self._suspects.values:
            found.visits.add(start.index)
        under_way: list[Visit] = []
        for visit in self._run.visits[1:]:
            while under_way and not under_way[-1].covers(visit):
                self._finish(under_way.pop())
            self._begin(visit)
            under_way.append(visit)
        while under_way:
            self._finish(under_way.pop())
        # A call such as `(fill(items), items)` also shows what it did not return.
        shows_more = len(start.callees) > 1 or not _is_one_call(self._call)
        found.result = start.index in found.visits or (shows_more and any(self._unsure.values()))
        return found

    def _begin(self, visit: Visit) -> None:
        if visit.call.frame not in self._frames:
            self._frames.add(visit.call.frame)
            self._enter(visit.call)
        if self._reads_unsure(visit):
            self._found.visits.add(visit.index)

    def _enter(self, call: Call) -> None:
        first, caller = call.visits[0], call.caller or self._run.start
        function = first.statement and first.statement.scope.syntax
        if not isinstance(function, FunctionNode):
            return
        if function.name in self._suspects.values:  # Another function may have had its name.
            self._note_fork(first)
        is_passed = caller.index in self._found.visits
        if is_passed and caller.statement and caller.statement.names.has_calls:
            use = self._use(caller.statement)
            is_passed = any(self._is_unsure(caller, name) for name in use.passed) or any(
                callee.visits[-1].index in self._found.visits for callee in caller.callees
            )
        names = [parameter.arg for parameter in parameters(function.args)]
        for name in names:
            if is_passed or (function.name, name) in self._suspects.defaults:
                self._unsure[call.frame].add(name)
        given = self._objects(first, names, before=True)
        self._join([*given, *self._objects_named(caller)] if given else [])

    def _reads_unsure(self, visit: Visit) -> bool:
        if visit.statement is None:  # It lies in a part of the workspace that we do not have.
            caller = visit.call.caller or self._run.start
            name = self._run.events[visit.events[0]].function.rpartition(".")[2]
            return name in self._suspects.functions or caller.index in self._found.visits
        use = self._use(visit.statement)
        named = use.read - self._locals(visit.statement.scope) | use.attributes
        unseen = named & self._suspects.functions
        if visit.statement in self._sources or (unseen and not visit.callees):
            return True
        return not use.attributes.isdisjoint(self._unsure[None]) or any(
            self._is_unsure(visit, name) for name in use.read
        )

    def _finish(self, visit: Visit) -> None:
        statement, found = visit.statement, self._found
        if self._reads_unsure(visit):
            found.visits.add(visit.index)
        is_unsure = visit.index in found.visits
        caller = visit.call.caller or self._run.start
        if statement is None:
            found.visits.update([caller.index] if is_unsure else [])
            return
        self._change(visit, statement, is_unsure)
        if statement.suspends or any(node.kind == "return" for node in statement.nodes):
            found.visits.update([caller.index] if is_unsure else [])
            if returned := self._objects_named(visit):
                self._join([*returned, *self._objects_named(caller)])
        found.printed |= is_unsure and statement.names.has_calls
        if is_unsure and not visit.assumed and not self._is_followed(visit):
            self._decide(visit, statement)
        if names := self._unsure[visit.call.frame] | self._shared_in(statement.scope):
            found.unsure.update(dict.fromkeys(visit.events, frozenset(names)))

    def _change(self, visit: Visit, statement: Statement, is_unsure: bool) -> None:
        use, agreed = self._use(statement), self._agreed(visit)
        events = [self._run.events[index] for index in visit.events]
        assigned = {name for event in events for name in (*event.set, *event.unknown)}
        bound = statement.names.bound
        self._join(self._objects_named(visit) if bound or use.stored or use.handed else [])
        changed: set[str] = set()
        if is_unsure:
            stated = {name.partition(".")[0] for name in bound if name in agreed}
            changed |= use.stored - stated | {
                n.partition(".")[0] for n in bound - agreed if "." in n
            }
        if is_unsure or visit.is_opaque:
            changed |= {
                root
                for part in use.handed
                if (root := root_of(part))
                and unparse(part) not in self._constants
                and not is_immutable(self._run.value_before(visit, unparse(part)))
            }
        for variable in self._objects(visit, changed - agreed, before=True):
            for frame, name in self._aliases.get(variable, [variable]):
                self._unsure[frame].add(name)
        for name in bound | agreed:
            frame, _ = self._variable(visit, name)
            if is_unsure and name not in agreed:
                self._unsure[frame].update([] if "." in name else [name])
            elif name in assigned or name in agreed:
                self._unsure[frame].discard(name)

    def _agreed(self, visit: Visit) -> set[str]:
        """The variables to which the trace gives the evaluation's values."""
        mention, frame = self._listed.get(visit), visit.call.frame
        if mention is None or mention.is_partial:
            return set()
        return {
            name
            for name, claimed in mention.values.items()
            if (text := self._run.value(frame, name, visit.events[-1])) and compare(claimed, text)
        }

    def _is_followed(self, visit: Visit) -> bool:
        mention = self._listed.get(visit)
        if visit.branch is None and visit.raised is None:
            return True
        if mention is None:
            return False
        if visit.branch is not None and mention.stated_branch == visit.branch:
            return True
        later = visit.next_in_call(4)
        due = next((v for v in later if v in self._listed or v.must_be_listed), None)
        return due in self._listed and not mention.before_skip

    def _decide(self, visit: Visit, statement: Statement) -> None:
        """An unsure decision in a pure callee that the trace steps over taints only its result."""
        function, caller = statement.scope.syntax, visit.call.caller
        is_stepped_over = visit.call not in self._listed_calls and caller is not self._run.start
        if caller and is_stepped_over and not self._code.effects.of_function(function):
            self._found.visits.add(caller.index)
        else:
            self._note_fork(visit)

    def _note_fork(self, visit: Visit) -> None:
        if self._found.fork is None or visit.index < self._found.fork.index:
            self._found.fork = visit

    def _variable(self, visit: Visit, name: str) -> _Variable:
        is_local = visit.statement and name in self._locals(visit.statement.scope)
        return visit.call.frame if is_local else None, name

    def _is_unsure(self, visit: Visit, name: str) -> bool:
        return name in self._unsure[self._variable(visit, name)[0]]

    def _shared_in(self, scope: Scope) -> set[str]:
        return self._unsure[None] - self._locals(scope)

    def _objects_named(self, visit: Visit) -> list[_Variable]:
        """The variables of a statement that may hold an object which can change."""
        if visit.statement is None:
            return []
        use = self._use(visit.statement)
        read = self._objects(visit, use.read - use.read_for_constants, before=True)
        bound = (name for name in visit.statement.names.bound if "." not in name)
        return [*read, *self._objects(visit, bound, before=False)]

    def _objects(self, visit: Visit, names: Iterable[str], *, before: bool) -> list[_Variable]:
        event = visit.events[0] - 1 if before else visit.events[-1]
        variables = (self._variable(visit, name) for name in names)
        return [
            (frame, name)
            for frame, name in variables
            if not is_immutable(self._run.value(visit.call.frame, name, event))
            and (frame is not None or not self._is_code(name))
        ]

    def _is_code(self, name: str) -> bool:
        is_imported = self._code.callees.is_imported(name)
        return is_imported or name in self._definitions or name in PREDEFINED

    def _join(self, variables: list[_Variable]) -> None:
        """Makes these variables aliases: they may now share an object, or a part of one."""
        groups = [self._aliases.setdefault(variable, {variable}) for variable in variables]
        largest = max(groups, key=len, default=set())
        for group in groups:
            if group is not largest:
                largest |= group
                self._aliases.update(dict.fromkeys(group, largest))

    def _read_use(self, statement: Statement) -> _Use:
        use = _Use()
        for node in statement.nodes:
            if isinstance(node.syntax, ast.AugAssign) and (root := root_of(node.syntax.target)):
                use.read.add(root)
                use.stored.update([root] if isinstance(node.syntax.target, ast.Name) else [])
            for part in (part for expression in node.expressions for part in ast.walk(expression)):
                if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Load):
                    use.read.add(part.id)
                elif isinstance(part, ast.Call):
                    use.passed |= words_in([part])
                    callee = self._code.callees.of(part)
                    is_foreign = callee == OUTSIDE or self._may_be_unmade(part, callee)
                    if is_foreign or self._code.effects.may_change(part):
                        use.handed += handed_over(part)
                elif isinstance(part, ast.Attribute | ast.Subscript):
                    use.attributes.update([part.attr] if isinstance(part, ast.Attribute) else [])
                    if not isinstance(part.ctx, ast.Load) and (root := root_of(part)):
                        use.stored.add(root)
        parts = [p for node in statement.nodes for e in node.expressions for p in ast.walk(e)]
        owners = {
            part.value
            for part in parts
            if isinstance(part, ast.Attribute) and unparse(part) in self._constants
        }
        others = {part.id for part in parts if isinstance(part, ast.Name) and part not in owners}
        use.read_for_constants = set(map(unparse, owners)) - others
        return use

    def _may_be_unmade(self, call: ast.Call, callee: str) -> bool:
        if callee == OWN:  # A variable may hold a function from outside.
            return not (isinstance(call.func, ast.Name) and call.func.id in self._definitions)
        return not callee.startswith("builtins.")


def _constants_of(program: Program) -> set[str]:
    """Such as `settings.DATABASE`, where that module gives the name only numbers and texts."""
    is_constant: dict[str, bool] = {}
    for file in program.files:
        for statement in parse(file.text).body:
            is_literal = isinstance(getattr(statement, "value", None), ast.Constant)
            for name, _ in bindings([statement]):
                key = f"{file.module.rpartition('.')[2]}.{name}"
                is_constant[key] = is_literal and is_constant.get(key, True)
    return {key for key, holds in is_constant.items() if holds}


def _is_one_call(call: ast.Module) -> bool:
    match call.body:
        case [ast.Expr(ast.Call(func=ast.Name() | ast.Attribute()))]:
            return True
    return False


def _locals_of(scope: Scope) -> set[str]:
    """The names that belong to one frame alone: not those that an inner function uses."""
    function = scope.syntax
    if not isinstance(function, FunctionNode):
        return set()
    names = local_names(function)
    for node in (node for statement in function.body for node in ast.walk(statement)):
        if isinstance(node, FunctionNode):
            names -= words_in(node.body)
    return names
