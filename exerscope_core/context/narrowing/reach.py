"""Narrows a slice to what a model is shown: the definitions and members that the call can reach.

A member is reached if reached code names it, if Python or a library uses it unasked, or if its
class gets to code that may use any member. The text of a program cannot settle this: `user.save()`
may mean any method of that name. So the code that the call surely runs comes first, with the
variables that it reads. The rest is a guess at what matters: other members, and the code that
made or changed those variables on import. Guesses follow, nearest first, while they have room.
Nothing is evaluated from the result, so a miss costs the model a view of some code, and no more.
"""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from exerscope_core.context.narrowing.attributes import SELF, attributes_in
from exerscope_core.context.narrowing.classes import (
    Classes,
    Use,
    has_own_lines,
    is_data,
    only_binds,
)
from exerscope_core.context.narrowing.tokens import tokens_of
from exerscope_core.context.slices.linking import Symbol
from exerscope_core.context.slices.modules import Module, TopStatement
from exerscope_core.context.slices.side_effects import OUTPUT
from exerscope_core.context.slices.slicing import Slice
from exerscope_core.context.slices.usage import Usage
from exerscope_core.program import Program
from exerscope_core.syntax.effects import MAKING_CONTAINERS
from exerscope_core.syntax.functions import FunctionNode, last_name
from exerscope_core.syntax.names import Chain, Comprehension, free_names

_GUESSES_FILL = 1 / 4
"""Guesses are added until the code takes this share of the budget."""
_GUESSES_GET = 1 / 16
"""The share that they get even when the rest takes more than that."""

_Member = tuple[TopStatement, TopStatement]
"""A class, and a statement in its body."""


class Reach(Slice):
    def __init__(self, needed: Slice, program: Program, budget: int) -> None:
        """`needed` is the program's slice."""
        project = needed.project
        self.unreached: dict[TopStatement, list[TopStatement]] = {}
        """By kept class: the members that are not shown."""
        self.without_room: dict[str, None] = {}
        """The names of the guesses that had no room."""
        self._classes = Classes(project)
        self._exposed: dict[TopStatement | Symbol, set[Use]] = defaultdict(set)
        """By class or module: which of its members may be used without being named."""
        self._named: set[str] = set()
        self._named_in_call: set[str] = set()
        self._named_within: dict[TopStatement, set[str]] = defaultdict(set)
        """By class: the members that are taken from it by name, or through `self`."""
        self._prefixes: set[str] = set()
        self._in_use: set[TopStatement] = set()
        """The classes that are more than an annotation, and so may have instances."""
        self._made: set[TopStatement] = set()
        """Those among them that the call's own code uses, and not only the set-up."""
        self._held_modules: dict[Symbol, None] = {}
        """The modules that are used as values. Like classes, they give what is named."""
        self._annotations: dict[tuple[Module, Chain], None] = {}
        self._made_on_import: list[TopStatement] = []
        """The kept statements whose own needs wait until the guessing begins."""
        self._is_script = program.call is None
        self._spent = 0
        self._limit = 0.0
        self._is_guessing = False
        own = (one for one in needed.kept if one.module is not project.setup)
        size = sum(tokens_of(one.module.lines[one.first_line - 1 : one.last_line]) for one in own)
        self._is_small = size <= budget * _GUESSES_FILL
        super().__init__(project, program, needed.effects)
        self._limit = max(budget * _GUESSES_FILL, self._spent + budget * _GUESSES_GET)
        self._is_guessing = True
        self._pending += self._made_on_import
        self._keep_side_effects()
        self._complete()

    def _start_from(self, expression: ast.expr) -> None:
        super()._start_from(expression)
        self._in_use.update(self.kept)
        for name in free_names(expression):
            self._mark_as_used(self.project.home_of(name), (name,), by_the_call=True)
        self._named_in_call |= attributes_in(expression).named
        for module in (self.project.entry, self.project.setup):
            self._note(module, expression)

    def _keep_setup(self) -> None:
        """The set-up is over when the call starts, so it counts only for what the call uses."""

    def _keep(self, statements: Iterable[TopStatement]) -> None:
        super()._keep(one for one in statements if one not in self.kept and self._has_room(one))

    def _has_room(self, statement: TopStatement, owner: str = "") -> bool:
        """Takes the room that a statement needs, if it may have it."""
        if statement.alias or statement.module is self.project.setup:
            return True
        is_split = isinstance(statement.node, ast.ClassDef) and not owner
        last = statement.node.lineno if is_split else statement.last_line
        cost = tokens_of(statement.module.code[statement.first_line - 1 : last])
        if self._is_guessing and self._spent + cost > self._limit:
            self.without_room.update((owner + name, None) for name in sorted(statement.binds))
            return False
        self._spent += cost
        return True

    def _follow(self, statement: TopStatement) -> None:
        is_in_script = self._is_script and statement.module is self.project.entry
        if isinstance(statement.node, ast.ClassDef) and not is_in_script:
            super()._use(statement.module, statement.header.now, statement.header)
            for chain in statement.header.now.reads:
                self._mark_as_used(statement.module, chain, by_the_call=False)
            self.unreached[statement] = list(statement.members)
            return
        if not (self._is_guessing or is_in_script or statement.is_definition):
            self._made_on_import.append(statement)
            for name in statement.binds:
                self._keep(self._classes.held_by(statement.module.name, (name,)))
            return
        super()._follow(statement)
        if statement.module is not self.project.setup or statement.is_definition:
            self._note(statement.module, statement.node)

    def _use(self, module: Module, usage: Usage, user: TopStatement | None) -> None:
        """An annotation makes nothing, unless it is a field's: a library may act on those."""
        is_member = user is not None and user.node.col_offset > 0
        is_field = user and is_member and isinstance(user.node, ast.AnnAssign | ast.ClassDef)
        if usage.types and not is_field:
            self._annotations.update(((module, chain), None) for chain in sorted(usage.types))
            usage = replace(usage, types=set())
        super()._use(module, usage, user)
        for chain in usage.reads | usage.types:
            self._mark_as_used(module, chain, by_the_call=module is not self.project.setup)

    def _mark_as_used(self, module: Module, chain: Chain, *, by_the_call: bool) -> None:
        for symbol, _ in self.project.resolve(module.name, chain):
            self._in_use.update(self.project.binders(symbol))
            self._made.update(self.project.binders(symbol) if by_the_call else ())
        self._in_use.update(self._classes.held_by(module.name, chain[:1]))

    def _use_as_value(self, module: Symbol) -> None:
        self._include(module.module)
        self._held_modules[module] = None

    def _note(self, module: Module, node: ast.AST, owner: TopStatement | None = None) -> None:
        """Takes in what reached code does with classes. `owner` is the class of a member."""

        def classes(holder: Chain) -> list[TopStatement]:
            if owner and holder == SELF:
                return [owner]
            return self._classes.held_by(module.name, holder)

        code = attributes_in(node)
        self._named |= code.named if owner else code.named | {name for _, name in code.taken}
        self._prefixes |= code.prefixes
        for holder, name in code.taken:
            for one in classes(holder):
                self._named_within[one].add(name)
        for holder, name in code.called:
            # A library's method, such as `visit`, may call any that its subclass defines.
            for one in classes(holder):
                if "data" in self._classes.uses(one) and name not in self._classes.names(one):
                    self._exposed[one].add("all")
        looks_inside = partial(self._classes.may_look_inside, module.name)
        handed = {holder for holder, callee in code.handed if looks_inside(callee)}
        for holder in handed | code.searched:
            modules = self.project.symbols(module.name, [holder])
            for exposed in {*classes(holder)} | modules:
                self._exposed[exposed].add("all" if code.dispatches or holder in handed else "data")

    def _keep_side_effects(self) -> None:
        if self._is_guessing or self._is_script:
            super()._keep_side_effects()

    def _changes(self, statement: TopStatement, used: set[Symbol]) -> bool:
        """A slice settles every doubt by keeping, which in a framework comes to most of the code.

        Unless the slice is small, a model is shown only the statements that change a variable by
        its name, and those whose calls may change plain data, as a registering decorator does.
        """
        if self._is_small:
            return super()._changes(statement, used)
        own = statement.header if isinstance(statement.node, ast.ClassDef) else statement
        return not used.isdisjoint(self.effects.by_name(own)) or any(
            map(self._is_plain_data, used & self.effects.by_calls(own))
        )

    def _is_plain_data(self, symbol: Symbol) -> bool:
        binders = self.project.binders(symbol)
        members = [m for one in binders for m in one.members if m.binds & self._named]
        return symbol == OUTPUT or any(_assigns_data(one.node) for one in [*binders, *members])

    def _follow_pending(self) -> None:
        while True:
            super()._follow_pending()
            self._follow_modules()
            if self._is_guessing:
                self._follow_annotations()
            if not (
                self._pending
                or self._follow_members(self._named_members())
                or self._follow_members(self._members_used_unasked())
                or (self._is_guessing and self._follow_members(self._exposed_members()))
            ):
                return

    def _follow_modules(self) -> None:
        for symbol in list(self._held_modules):
            module = self.project.module(symbol.module)
            if module is None or symbol in self._exposed or "*" in module.binders:
                self._need(symbol)
                continue
            for name in sorted({*self._named, "__getattr__"}.intersection(module.binders)):
                self._read(module, (name,))
                self._mark_as_used(module, (name,), by_the_call=True)

    def _follow_annotations(self) -> None:
        """A class that is only an annotation is shown if reached code names a member of it."""
        for module, chain in list(self._annotations):
            for owner in self._classes.held_by(module.name, chain):
                if not self._named.isdisjoint(self._classes.names(owner)):
                    self._annotations.pop((module, chain), None)
                    self._read(module, chain)

    def _follow_members(self, members: Iterable[_Member]) -> bool:
        """Says whether any had room."""
        had_room = False
        for owner, member in list(members):
            if has_own_lines(member) and not self._has_room(member, f"{min(owner.binds)}."):
                continue
            self.unreached[owner].remove(member)
            super()._follow(member)
            # In the body of a class, a bare name may be one of its other members.
            self._named_within[owner] |= {chain[0] for chain in member.now.reads | member.now.types}
            self._note(owner.module, member.node, owner)
            had_room = True
        return had_room

    def _named_members(self) -> Iterator[_Member]:
        for owner, members in self.unreached.items():
            heirs = self._heirs(owner) if members else []
            family = {one for heir in heirs for one in self._classes.lineage(heir)}
            outside = self._named if self._is_guessing else self._named_in_call
            named = outside.union(*(self._named_within[one] for one in family))
            private = f"_{min(owner.binds).lstrip('_')}"
            prefixes = tuple(self._prefixes) if self._is_guessing else ()
            for member in members:
                if any(
                    name in named or private + name in named or name.startswith(prefixes)
                    for name in member.binds
                    if name != "__init__" or self._may_follow(heirs)
                ):
                    yield owner, member

    def _members_used_unasked(self) -> Iterator[_Member]:
        for owner, members in self.unreached.items():
            heirs = [heir for heir in self._heirs(owner) if heir in self._in_use]
            uses = {use for heir in heirs for use in self._classes.uses(heir)}
            may_follow = heirs and self._may_follow(heirs)
            for member in members:
                if not has_own_lines(member) or (may_follow and self._acts_unasked(member, uses)):
                    yield owner, member

    def _acts_unasked(self, member: TopStatement, uses: set[Use]) -> bool:
        is_field = "fields" in uses and isinstance(member.node, ast.AnnAssign)
        if is_field or any(name.endswith("__") for name in member.binds):
            return True
        if not self._is_guessing or isinstance(member.node, FunctionNode):
            return self._is_guessing and not only_binds(member)
        return (
            bool(uses - {"fields"})
            or not only_binds(member)
            or any(map(self._is_plain_data, self.effects.by_calls(member)))
        )

    def _exposed_members(self) -> Iterator[_Member]:
        for owner, members in self.unreached.items():
            heirs = self._in_use.intersection(self._heirs(owner))
            family = {one for heir in heirs for one in self._classes.lineage(heir)}
            uses = {use for one in family for use in self._exposed.get(one, ())}
            if "all" in uses.union(*map(self._classes.uses, heirs)):
                yield from ((owner, member) for member in members)
            elif "data" in uses:
                yield from ((owner, member) for member in members if is_data(member))

    def _may_follow(self, heirs: list[TopStatement]) -> bool:
        """The members of a class are a guess unless the call's own code uses that class."""
        return self._is_guessing or not self._made.isdisjoint(heirs)

    def _heirs(self, owner: TopStatement) -> list[TopStatement]:
        """A class and the kept classes that descend from it."""
        return [one for one in self.unreached if owner in self._classes.lineage(one)]


def _assigns_data(node: ast.stmt) -> bool:
    value = node.value if isinstance(node, ast.Assign | ast.AnnAssign) else None
    if isinstance(value, ast.Call):
        return last_name(value.func) in MAKING_CONTAINERS
    return isinstance(
        value, ast.Constant | ast.Tuple | ast.List | ast.Dict | ast.Set | Comprehension
    )
