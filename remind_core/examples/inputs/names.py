"""What a name means in a module of the project, and how a call can spell the same thing."""

import ast
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from exerscope_core.context.slices.imports import read_import
from exerscope_core.context.slices.linking import LIBRARY, WHOLE, Project, remembered
from exerscope_core.context.slices.modules import Module
from exerscope_core.syntax.functions import all_statements, last_name, statements_in
from exerscope_core.syntax.names import PREDEFINED, Chain, chain_of
from exerscope_core.syntax.newer.nodes import type_parameters


class Meaning(NamedTuple):
    """A definition in the project or, with no `node`, something of a library."""

    path: Chain
    """The parts of its qualified name, the module's among them."""
    module: Module | None = None
    node: ast.stmt | None = None

    @property
    def dotted(self) -> str:
        return ".".join(self.path)


class Names:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.spelt: dict[str, None] = {}
        """The expressions that `spelling` has given, which a program has to provide."""

    def meaning(self, module: Module, node: ast.expr) -> Meaning | None:
        chain = chain_of(node.value if isinstance(node, ast.Subscript) else node)
        if not chain:
            return None
        for_checkers = self._type_imports(module).get(chain[0])
        found = for_checkers and self._resolved(module, (*for_checkers, *chain[1:]))
        found = found or self._resolved(module, chain)
        return found or (Meaning(("builtins", *chain)) if chain[0] in PREDEFINED else None)

    @remembered
    def type_variables(self, module: Module) -> dict[ast.AST, ast.AST]:
        """Each use of a type parameter, such as the `T` of `def f[T](x: T)`, with its node."""
        found: dict[ast.AST, ast.AST] = {}
        for owner in all_statements(module.tree):  # An inner definition comes after the outer.
            if declared := {one.name: one for one in type_parameters(owner)}:
                parts = (one for one in ast.iter_child_nodes(owner) if one not in declared.values())
                names = (n for part in parts for n in ast.walk(part) if isinstance(n, ast.Name))
                found |= {name: declared[name.id] for name in names if name.id in declared}
        return found

    def _resolved(self, module: Module, chain: Chain) -> Meaning | None:
        library = None
        for (home, name), rest in self.project.resolve(module.name, chain):
            if name == LIBRARY:
                library = library or Meaning((home, *rest))
            elif name == WHOLE:
                return Meaning((*home.split("."),))
            elif owner := self.project.module(home):
                own = [one for one in owner.binders.get(name, ()) if not one.imports]
                if own and (node := _inside(own[-1].node, name, rest)):
                    return Meaning((*home.split("."), name, *rest), owner, node)
        return library

    @remembered
    def _type_imports(self, module: Module) -> dict[str, Chain]:
        """What the imports under `if TYPE_CHECKING:` bind. No call can use those names."""
        return {
            one.name: one.target
            for block in module.tree.body
            if isinstance(block, ast.If) and last_name(block.test) == "TYPE_CHECKING"
            for node in statements_in(ast.Module(block.body, []))
            if isinstance(node, ast.Import | ast.ImportFrom)
            for one in (read_import(node, alias, module.package) for alias in node.names)
        }

    def spelling(self, meaning: Meaning) -> str:
        """By a name that the entry file or the set-up has, and else through `__import__`."""
        path = meaning.path
        if path[0] == "builtins":
            return ".".join(path[1:])
        text = min(self._spellings(path), key=len, default=None)
        if text is None:
            module = meaning.module.name if meaning.module else ".".join(path[:-1])
            text = ".".join([f"__import__({module!r})", *path[1:]])
        self.spelt[text] = None
        return text

    def library(self, dotted: str) -> str:
        return self.spelling(Meaning((*dotted.split("."),)))

    def _spellings(self, path: Chain) -> Iterator[str]:
        for name, meant in self._visible.items():
            if path[: len(meant)] == meant:
                yield ".".join([name, *path[len(meant) :]])

    @cached_property
    def _visible(self) -> dict[str, Chain]:
        return {
            name: found.path
            for module in (self.project.setup, self.project.entry)
            for name in list(module.binders)
            if name != "*" and (found := self._resolved(module, (name,)))
        }


def _inside(node: ast.stmt, name: str, attributes: Chain) -> ast.stmt | None:
    """The statement that defines a name, within an `if` or a `try` too, or a member of it."""
    scope: ast.AST = ast.Module([node], [])
    for wanted in (name, *attributes):
        found = [one for one in statements_in(scope) if wanted in _defined_by(one)]
        if not found:
            return None
        scope = node = found[-1]
    return node


def _defined_by(node: ast.stmt) -> list[str]:
    targets = getattr(node, "targets", None) or [getattr(node, "target", getattr(node, "name", ""))]
    return [one if isinstance(one, str) else getattr(one, "id", "") for one in targets]
