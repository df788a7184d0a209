"""How a project's classes descend from each other, and what libraries do with their members."""

import ast
from collections.abc import Iterator
from typing import Literal

from exerscope_core.context.slices.linking import LIBRARY, Project, Symbol, remembered
from exerscope_core.context.slices.modules import TopStatement
from exerscope_core.syntax.functions import FunctionNode, decorator_names, last_name
from exerscope_core.syntax.names import PREDEFINED, Chain, chain_of, name_set

Use = Literal["fields", "data", "all"]
"""What is read when a class is made: its annotated variables, all its variables, or anything."""

# These wrap a method where it stands, and tell nothing else of it.
_WRAPPERS = name_set(
    """
    asynccontextmanager cache cached_property classmethod contextmanager deleter final getter
    lru_cache overload override property setter staticmethod
    """
)
_LEAVE_MEMBERS_ALONE = name_set("ABC ABCMeta Generic Protocol final total_ordering")
_CONTAINER_METHODS = frozenset({*dir(list), *dir(dict), *dir(set), *dir(str)})
_READ_FIELDS = name_set("NamedTuple TypedDict dataclass")


class Classes:
    def __init__(self, project: Project) -> None:
        self._project = project

    def held_by(self, module: str, chain: Chain) -> list[TopStatement]:
        """The classes that a name means, or that were called to make its value."""
        found, pending = [], [(module, chain)]
        for place in pending:
            for symbol, rest in self._project.resolve(*place):
                for binder in self._project.binders(symbol) if not rest else ():
                    match binder.node:
                        case ast.ClassDef():
                            found.append(binder)
                        case ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value):
                            maker = (binder.module.name, _name_in(value))
                            pending += [maker] if maker[1] and maker not in pending else []
        return found

    @remembered
    def lineage(self, owner: TopStatement) -> list[TopStatement]:
        """A class and those of its ancestors that are the project's own."""
        found = [owner]
        for one in found:
            for base in filter(None, map(_name_in, _node(one).bases)):
                found += [c for c in self.held_by(one.module.name, base) if c not in found]
        return found

    @remembered
    def names(self, owner: TopStatement) -> set[str]:
        """The members that a class has from the project's own code."""
        return {name for one in self.lineage(owner) for m in one.members for name in m.binds}

    @remembered
    def uses(self, owner: TopStatement) -> set[Use]:
        """What the bases, the metaclass and the decorators of a class may read."""
        found = {use for one in self.lineage(owner) for use in self._own_uses(one)}
        return found | {"all"} if "__init_subclass__" in self.names(owner) else found

    def _own_uses(self, owner: TopStatement) -> Iterator[Use]:
        node, module = _node(owner), owner.module.name
        metaclasses = [keyword.value for keyword in node.keywords if keyword.arg == "metaclass"]
        for maker in [*node.bases, *metaclasses, *node.decorator_list]:
            chain = _name_in(maker)
            found = self._project.resolve(module, chain) if chain else []
            names = {rest[-1] for symbol, rest in found if symbol.name == LIBRARY and rest}
            if names & _READ_FIELDS:
                yield "fields"
            elif names & _LEAVE_MEMBERS_ALONE or self._is_builtin(module, chain):
                continue
            elif maker not in node.bases:
                yield "all"
            elif not (chain and self.held_by(module, chain)):
                yield "data"

    def may_look_inside(self, module: str, callee: ast.expr) -> bool:
        """Whether a function is a library's, which may use any member of what it is given."""
        chain, name = chain_of(callee), last_name(callee)
        if self._is_builtin(module, chain):
            return name in ("dict", "dir", "print", "vars")
        found = self._project.resolve(module, chain) if chain else []
        if any(symbol.name == LIBRARY for symbol, _ in found):
            return True
        if len(chain) == 1 or any(self._project.binders(s) and not rest for s, rest in found):
            return False
        return name not in _CONTAINER_METHODS and not self._project.has_member(name)

    def _is_builtin(self, module: str, chain: Chain) -> bool:
        is_predefined = len(chain) == 1 and chain[0] in PREDEFINED
        return is_predefined and not self._project.binders(Symbol(module, chain[0]))


def has_own_lines(member: TopStatement) -> bool:
    """Whether a member can be left out by blanking its lines."""
    before = member.module.lines[member.node.lineno - 1][: member.node.col_offset]
    return len(member.neighbours) == 1 and before.isspace()


def only_binds(member: TopStatement) -> bool:
    """Whether a member does nothing as its class is made, other than to bind its name."""
    if isinstance(member.node, FunctionNode):
        return _WRAPPERS.issuperset(decorator_names(member.node))
    if isinstance(member.node, ast.If):
        return last_name(member.node.test) == "TYPE_CHECKING"
    return bool(member.binds) and isinstance(member.node, ast.Assign | ast.AnnAssign | ast.ClassDef)


def is_data(member: TopStatement) -> bool:
    """Whether reading a member gives a value, as opposed to a method."""
    node = member.node
    return not isinstance(node, FunctionNode) or any("property" in n for n in decorator_names(node))


def _node(owner: TopStatement) -> ast.ClassDef:
    assert isinstance(owner.node, ast.ClassDef)
    return owner.node


def _name_in(expression: ast.expr) -> Chain:
    """`a.B` in `a.B`, `a.B[int]` and `a.B(1)`."""
    while isinstance(expression, ast.Subscript | ast.Call):
        expression = expression.func if isinstance(expression, ast.Call) else expression.value
    return chain_of(expression)
