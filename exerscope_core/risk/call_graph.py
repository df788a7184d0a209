"""Where a function's calls lead: to its own file, the standard library, or code out of sight.

Names alone decide, and no other file is read. So a function scores the same in an editor, in a
folder and in a data set's fragment.
"""

import ast
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace

from exerscope_core.metrics.lines import statements_below
from exerscope_core.risk.body import OBJECT, SELF, Body, Use, counted
from exerscope_core.risk.features import OCCURRENCES, SIZES, Measures

_DEPTH = 3
"""How many calls deep the file's other functions are followed."""
_CALLEE_SHARE = 0.5
"""What a callee's code counts for, beside the function's own. A call often passes it by."""
_ADDED_UP = frozenset({*OCCURRENCES, *SIZES})


def imports_of(tree: ast.AST) -> dict[str, bool]:
    """Each name that is imported anywhere, and whether it comes from the standard library."""
    found: dict[str, bool] = {}
    for node in statements_below(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                top = alias.name.partition(".")[0]
                if isinstance(node, ast.ImportFrom):
                    top = "" if node.level else (node.module or "").partition(".")[0]
                name = alias.asname or alias.name.partition(".")[0]
                found[name] = found.get(name, True) and top in sys.stdlib_module_names
    return found


@dataclass(frozen=True, eq=False)
class Linked:
    """A function whose calls have been told apart."""

    measures: Measures
    callees: dict[str, list[int]]
    """The file's functions that it calls, by qualified name, with the lines of the calls."""
    returns: list[tuple[str, int, float]]
    """A feature, or `>` and the callee whose result is handed on, with its line and chance."""


class Names:
    """The functions that a file defines, and the names that it imports."""

    def __init__(self, qualnames: Iterable[str], imports: Mapping[str, bool]) -> None:
        self.qualnames, self.imports = frozenset(qualnames), imports
        self._methods: dict[str, list[str]] = defaultdict(list)
        for qualname in sorted(self.qualnames):
            owner, _, name = qualname.rpartition(".")
            if owner and owner not in self.qualnames:
                self._methods[name].append(qualname)

    def link(self, qualname: str, body: Body) -> Linked:
        """An empty `qualname` is the module, whose body holds all the file's functions."""
        callees: dict[str, list[int]] = defaultdict(list)
        places: dict[str, list[int]] = defaultdict(list)
        for use in body.uses:
            if callee := self._callee(qualname, use):
                if qualname and not f"{callee}.".startswith(f"{qualname}."):
                    callees[callee].append(use.line)
            elif feature := self._outside(use):
                places[feature].append(use.line)
        own = body.measures
        measures = replace(
            own,
            amounts=own.amounts | counted(places, body.chances),
            lines=own.lines | {name: sorted({*at}) for name, at in places.items()},
        )
        total = sum(body.chances.get(line, 1) for _, line in body.returns) or 1
        returns = [
            (self._returned(qualname, kind), line, body.chances.get(line, 1) / total)
            for kind, line in body.returns
        ]
        return Linked(measures, dict(callees), returns)

    def _returned(self, qualname: str, kind: str | Use) -> str:
        if isinstance(kind, str):
            return kind
        callee = self._callee(qualname, kind)
        if callee and not callee.endswith(".__init__"):
            return f">{callee}"
        outside = self._outside(kind)
        if outside == "package-call":
            return "returns-package"
        return "returns-object" if callee or outside else ""

    def _callee(self, caller: str, use: Use) -> str | None:
        if use.owner in self.imports:
            return None
        names = [use.name] if use.owner else [use.name, f"{use.name}.__init__"]
        if use.owner not in ("", SELF):
            names = [f"{use.owner}.{use.name}"]
        scope = caller
        while use.owner != OBJECT:
            # A bare name never means a method of the class around it, and `self.f` always does.
            is_class = bool(scope) and scope not in self.qualnames
            for name in names if is_class == (use.owner == SELF) else ():
                if (found := f"{scope}.{name}" if scope else name) in self.qualnames:
                    return found
            if not scope:
                break
            scope = scope.rpartition(".")[0]
        namesakes = self._methods.get(use.name, []) if use.owner else []
        return namesakes[0] if len(namesakes) == 1 else None

    def _outside(self, use: Use) -> str | None:
        if not use.is_call:
            return None
        if (is_standard := self.imports.get(use.owner or use.name)) is not None:
            return None if is_standard else "package-call" if use.owner else "file-call"
        if use.owner == SELF:
            return "file-call"  # The method is inherited from a class in another file.
        return "object-call" if use.owner else None


def reached_from(function: Linked, find: Callable[[str], Linked]) -> dict[str, Linked]:
    """The other functions of the file that one calls, directly or through a few more."""
    found: dict[str, Linked] = {}
    latest = [function]
    for _ in range(_DEPTH):
        added = {n: find(n) for caller in latest for n in caller.callees if n not in found}
        found |= added
        latest = [*added.values()]
    return {name: each for name, each in found.items() if each is not function}


def with_callees(function: Linked, reached: Mapping[str, Linked]) -> Measures:
    """A function's measures, with what it returns and a share of the code that it reaches."""
    own = function.measures
    added: dict[str, float] = defaultdict(float)
    for callee in reached.values():
        for name, amount in callee.measures.amounts.items():
            if name in _ADDED_UP:
                added[name] += _CALLEE_SHARE * amount
    amounts = own.amounts | {name: own.amounts.get(name, 0) + more for name, more in added.items()}
    amounts["reach"] = len(reached)
    lines = own.lines | {"reach": sorted({n for at in function.callees.values() for n in at})}
    simple = 0.0
    for kind, line, chance in function.returns:
        source = reached.get(kind[1:]) if kind.startswith(">") else None
        for each, _, part in source.returns if source else [(kind, line, 1.0)]:
            share = chance * part
            simple += share * (each in ("returns-boolean", "returns-constant"))
            if each.startswith("returns-"):
                amounts[each] = amounts.get(each, 0) + share
                lines[each] = sorted({*lines.get(each, ()), line})
    amounts["returns-few-values"] = round(simple, 6) == 1
    return replace(own, amounts=amounts, lines=lines, from_callees=dict(added))
