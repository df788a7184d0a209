"""LiveCodeBench's programs lean on imports that its judge makes for them."""

import builtins
import re
import symtable
from functools import cache
from importlib import import_module

from exerscope_core.source import QUIET_FILENAME

# Where two of these have the same name, the earlier one is meant. `typing` is last, since its
# `Counter` and the like only stand for those of the others.
_MODULES = (
    *("json", "sys", "io", "operator", "functools", "itertools", "statistics", "random", "math"),
    *("copy", "bisect", "heapq", "collections", "datetime", "re", "string", "typing"),
)


def with_imports(code: str, *, generated: bool = False) -> str:
    """The code below the imports of the standard names that it uses and does not define.

    For `generated` solutions a name such as `bisect` is always the module. The programs of the
    execution set may also mean the function.
    """
    try:
        names = _undefined(symtable.symtable(code, QUIET_FILENAME, "exec"))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return code
    modules = {n for n in names & {*_MODULES} if generated or re.search(rf"\b{n}\.", code)}
    imports = [*(f"import {name}" for name in modules), *map(_import_of, names - modules)]
    return "\n".join([*sorted(filter(None, imports)), "", code]) if any(imports) else code


def _undefined(module: symtable.SymbolTable) -> set[str]:
    used: set[str] = set()
    scopes = [module]
    while scopes:
        scope = scopes.pop()
        scopes += scope.get_children()
        used |= {s.get_name() for s in scope.get_symbols() if s.is_global() and not s.is_local()}
    defined = {s.get_name() for s in module.get_symbols() if s.is_assigned() or s.is_imported()}
    return used - defined - vars(builtins).keys()


def _import_of(name: str) -> str | None:
    home = next((module for module in _MODULES if name in _starred(module)), None)
    return home and f"from {home} import {name}"


@cache
def _starred(module: str) -> frozenset[str]:
    """The names that `from module import *` gives."""
    names = vars(import_module(module))
    return frozenset(names.get("__all__") or (n for n in names if not n.startswith("_")))
