"""Import statements, as the names that they bind."""

import ast
from typing import NamedTuple

from exerscope_core.syntax.names import Chain


class Import(NamedTuple):
    name: str
    """The name that it binds, or `*`."""
    target: Chain
    """What the name then means."""
    module: str
    """The module that it loads."""


def read_import(node: ast.Import | ast.ImportFrom, alias: ast.alias, package: str) -> Import:
    """One name of an import statement in a module of `package`."""
    if isinstance(node, ast.Import):
        top = alias.name.partition(".")[0]
        return Import(alias.asname or top, (f"{alias.name if alias.asname else top}:",), alias.name)
    parts = [node.module] if node.module else []
    if node.level:
        above = package.split(".") if package else []
        kept = len(above) - node.level + 1
        parts = [*above[:kept], *parts] if kept > 0 else ["", *parts]
    module = ".".join(parts)
    return Import(alias.asname or alias.name, (f"{module}:", alias.name), module)


def with_parents(module: str) -> list[str]:
    """The modules that importing this one loads, in order: `a`, `a.b`, `a.b.c`."""
    parts = module.split(".")
    return [".".join(parts[: count + 1]) for count in range(len(parts))]
