"""Which code can be abandoned half-way, because finishing it would change nothing else."""

import ast
import sys
from collections.abc import Container, Iterable, Iterator

CHANGING = frozenset(
    """append appendleft extend extendleft insert pop popleft popitem remove discard clear sort
    reverse rotate add update setdefault subtract move_to_end difference_update intersection_update
    symmetric_difference_update put put_nowait get_nowait write writelines writerow writerows send
    heappush heappop heapify heapreplace heappushpop insort insort_left insort_right shuffle
    next setattr delattr print input exit exec""".split()  # noqa: SIM905
)
"""Functions and methods of the standard library that change what they are given."""

READING_THE_STACK = frozenset({"_getframe", "currentframe", "extract_stack"})
"""These would see any frame of ours that lay between them and the program's."""
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_FRESH = (ast.List, ast.Dict, ast.Set, ast.ListComp, ast.DictComp, ast.SetComp, ast.Constant)
_SUSPENDING = (ast.Yield, ast.YieldFrom)


class Purity:
    """Goes by names: a method counts as harmful if any of that name is."""

    def __init__(self, trees: Iterable[ast.AST]) -> None:
        self._harmful = set(CHANGING | READING_THE_STACK)
        self._definitions: dict[str, list[ast.AST]] = {}
        calls: dict[str, set[str]] = {}
        for tree in trees:
            for name, node in _definitions(tree):
                self._definitions.setdefault(name, []).append(node)
                calls.setdefault(name, set()).update(called_names(node))
                if not isinstance(node, ast.ClassDef) and _changes_others(node):
                    self._harmful.add(name)
        while (
            more := {n for n, c in calls.items() if (c - CHANGING) & self._harmful} - self._harmful
        ):
            self._harmful |= more

    def function(self, name: str) -> bool:
        return name not in self._harmful

    def expression(self, node: ast.AST) -> bool:
        return self._harmful.isdisjoint(called_names(node))

    def reached(self, statement: ast.AST) -> list[ast.AST]:
        """The harmful functions that a statement may call, directly or not."""
        reached = [statement]
        seen: set[str] = set()
        for node in reached:
            for name in set(called_names(node)) & self._harmful & self._definitions.keys() - seen:
                seen.add(name)
                reached += self._definitions[name]
        return reached[1:]


def called_names(node: ast.AST) -> Iterator[str]:
    for part in ast.walk(node):
        if isinstance(part, ast.Call):
            yield called_name(part)


def called_name(call: ast.Call) -> str:
    """Empty for a function of an outside package, whose name says nothing."""
    if getattr(call, "is_outside", False):
        return ""
    return getattr(call.func, "id", None) or getattr(call.func, "attr", "")


def mark_outside_calls(tree: ast.AST, own_packages: Container[str]) -> None:
    """Marks, for `called_name`, the calls that start from a name which such a package gave."""
    nodes = list(ast.walk(tree))
    outside: set[str] = set()
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom) and not getattr(node, "level", 0):
            for alias in node.names:
                top = (getattr(node, "module", None) or alias.name).partition(".")[0]
                if top not in own_packages and top not in sys.stdlib_module_names:
                    outside.add(alias.asname or alias.name.partition(".")[0])
    for statement in tree.body if isinstance(tree, ast.Module) else ():
        match statement:  # As in `client = package.connect()`.
            case ast.Assign([ast.Name(name)], ast.Call() as call) if _start(call) in outside:
                outside.add(name)
    for node in nodes if outside else ():
        if isinstance(node, ast.Call):
            vars(node)["is_outside"] = _start(node) in outside


def _start(node: ast.expr) -> str | None:
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return getattr(node, "id", None)


def changed_roots(node: ast.AST) -> Iterator[str]:
    """The names through which the code changes an object. `?` stands for any other way."""
    for part in ast.walk(node):
        if isinstance(part, ast.Attribute | ast.Subscript) and not isinstance(part.ctx, ast.Load):
            yield _root(part)
        elif isinstance(part, ast.Call) and called_name(part) in CHANGING:
            yield _root(part.func) if isinstance(part.func, ast.Attribute) else "?"


def _root(node: ast.expr) -> str:
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else "?"


def _definitions(tree: ast.AST) -> Iterator[tuple[str, ast.AST]]:
    for node in ast.walk(tree):
        if isinstance(node, _FUNCTIONS):
            yield getattr(node, "name", "<lambda>"), node
        elif isinstance(node, ast.ClassDef):
            for member in node.body:
                if getattr(member, "name", "") in ("__init__", "__post_init__", "__new__"):
                    yield node.name, member


def _changes_others(function: ast.AST) -> bool:
    nodes = list(ast.walk(function))
    if any(isinstance(node, (ast.Global, ast.Nonlocal, *_SUSPENDING)) for node in nodes):
        return True
    fresh: set[str] = set()
    shared = {node.arg for node in nodes if isinstance(node, ast.arg)}
    for node in nodes:
        if isinstance(node, ast.Assign | ast.AnnAssign):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            names = {target.id for target in targets if isinstance(target, ast.Name)}
            (fresh if isinstance(node.value, _FRESH) else shared).update(names)
    own = fresh - shared | ({"self"} if getattr(function, "name", "") == "__init__" else set())
    return not own.issuperset(changed_roots(function))
