"""The one reachability: which functions a call can reach, judged by names alone.

A name may mean any function that has it. A function that Python, a decorator or a library may
call unasked is always reached, and so is every function once names are looked up at run time.
Across a project's modules, `context.slices.linking.Project.reach` follows imports with `closure`.
"""

import ast
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import TypeGuard, TypeVar

from exerscope_core.program import Program
from exerscope_core.source import lines_of, parse
from exerscope_core.syntax.functions import FunctionNode, decorator_names, last_name
from exerscope_core.syntax.names import PLAIN_DECORATORS, Comprehension, header_of, name_set
from exerscope_core.syntax.unparsing import unparse

PROTOCOL_METHODS = name_set("close flush get items keys read readline seek tell write")
"""The standard library calls these on objects that it is given."""
_LOOKUPS = name_set("getattr globals locals vars eval exec methodcaller __dict__")
_REFLECTION = _LOOKUPS | {"hasattr", "dir", "inspect", "attrgetter"}
_PLAIN_BASES = name_set("object ABC Exception")
_QUIET_BASES = _PLAIN_BASES | {"NamedTuple", "Enum", "TestCase"}
"""These call none of a subclass's methods while one of those runs."""
_CALLED_BY_DEFINITIONS = name_set("__init_subclass__ __class_getitem__ __getattr__")
_REPEATERS = ast.For | ast.AsyncFor | ast.While | ast.Lambda | Comprehension

Node = TypeVar("Node")


def closure(start: Iterable[Node], following: Callable[[Node], Iterable[Node]]) -> set[Node]:
    """All that can be reached from `start`, itself included."""
    found = set(start)
    pending = list(found)
    while pending:
        added = set(following(pending.pop())) - found
        found |= added
        pending += added
    return found


def extent_of(node: ast.stmt) -> range:
    """The numbers of a statement's lines, with its decorators."""
    first = min(one.lineno for one in [node, *getattr(node, "decorator_list", ())])
    return range(first, (node.end_lineno or node.lineno) + 1)


def reachable_code(code: str, call: str) -> str:
    """The code with `pass` for each function that the call cannot reach. No line moves."""
    tree, lines = parse(code), lines_of(code)
    functions = set(_called_by_name(tree, {"object"}))
    for function in _unreached(functions, [tree, parse(call.strip())], _name, _LOOKUPS):
        extent = extent_of(function)
        indent = lines[function.lineno - 1][: function.col_offset]
        lines[extent[0] - 1 : extent[-1]] = [f"{indent}pass", *[""] * (len(extent) - 1)]
    return "\n".join(lines)


def unreached_lines(program: Program) -> set[tuple[str, int]]:
    """The file and number of each line in a method that cannot bear on the call.

    An edit there leaves a result standing, so even a word in a string counts as naming a method.
    """
    texts = [program.call, *program.assume.values(), *program.settings.setup, *PROTOCOL_METHODS]
    start: list[ast.AST] = [ast.Constant(text) for text in [*texts, "send throw"]]
    files: dict[FunctionNode, str] = {}
    for file in program.files if program.call else ():
        start.append(tree := parse(file.text, file.name))
        classes = [node for node in tree.body if _is_plain_class(node)]
        methods = set(_called_by_name(tree, _own_classes(classes, _PLAIN_BASES))) - {*tree.body}
        files |= dict.fromkeys(methods, file.name)
    unreached = _unreached(files.keys(), start, _words, _REFLECTION)
    return {(files[method], number) for method in unreached for number in extent_of(method)}


def named_while_loading(modules: Mapping[str, str]) -> frozenset[str] | None:
    """The names that loading these modules may come to, or `None` if it looks names up.

    No function runs during loading unless its name, or that of its class, is among them.
    `modules` holds each text by its file's name.
    """
    uses: dict[str, set[str]] = defaultdict(set)
    for file, text in modules.items():
        for name, used in _cached_for(file)(text).items():
            uses[name] |= used
    named = frozenset(closure([""], uses.__getitem__))
    return named if named.isdisjoint(_LOOKUPS - {"getattr", "__dict__"}) else None


@lru_cache(maxsize=512)
def _cached_for(file: str) -> Callable[[str], dict[str, frozenset[str]]]:
    """Each file keeps only its latest version, so that editing takes no more memory."""
    return lru_cache(maxsize=1)(_uses_by_definition)


def _uses_by_definition(text: str) -> dict[str, frozenset[str]]:
    """The words in each top-level function and class, and under "" those that loading meets."""
    tree = parse(text)
    own = _own_classes([node for node in ast.walk(tree) if _is_plain_class(node)], _PLAIN_BASES)
    uses: dict[str, set[str]] = defaultdict(set)
    for node in tree.body:
        if isinstance(node, ast.Assign) and last_name(node.targets[0]) == "__all__":
            continue
        name = node.name if isinstance(node, FunctionNode | ast.ClassDef) else ""
        uses[name].update(_words_used(node))
        pending: list[ast.AST] = [node] if name else []
        while pending:
            match part := pending.pop():
                case ast.FunctionDef() | ast.AsyncFunctionDef() if not _may_run_when_defined(part):
                    header = (inner for one in header_of(part) for inner in ast.walk(one))
                    pending += (inner for inner in header if isinstance(inner, ast.Call))
                case ast.ClassDef() if part.name in own:
                    pending += part.body
                case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                    uses[""].add(name)
                case _:
                    uses[""].update(_words_used(part))
    return {name: frozenset(used) for name, used in uses.items()}


def _may_run_when_defined(function: FunctionNode) -> bool:
    decorators = set(decorator_names(function)) - PLAIN_DECORATORS - {"setter", "deleter"}
    return bool(decorators) or function.name in _CALLED_BY_DEFINITIONS


def _words_used(code: ast.AST) -> Iterator[str]:
    """A string of one word counts, since `getattr` may be given it."""
    for node in ast.walk(code):
        if isinstance(node, ast.alias) and node.asname:
            yield node.name
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield from [node.value] * node.value.isidentifier()
        else:
            yield from _name(node)


def called_once(program: Program) -> set[ast.AST]:
    """The modules, and each function that one place calls by name, itself reached once."""
    modules = [parse(file.text, file.name) for file in program.files]
    call = [] if program.call is None else [parse(f"({program.call}\n)", "The call")]
    callers: dict[str, list[ast.AST | None]] = defaultdict(list)
    for tree in [*modules, *call]:
        for name, caller in _references(tree):
            # What the top level calls has ended by the time that the call starts.
            if not (call and caller in modules):
                callers[name].append(caller)
    nodes = [node for module in modules for node in ast.walk(module)]
    exposed = foreign_methods(modules)
    own = {file.module.partition(".")[0] for file in program.files}
    has_packages = not set(_imported(nodes)) <= own | sys.stdlib_module_names
    # An object may be handed to a library, which calls its methods.
    for method in (m for node in nodes if isinstance(node, ast.ClassDef) for m in node.body):
        name = getattr(method, "name", "")
        if (has_packages or name in PROTOCOL_METHODS) and callers.get(name) != call:
            exposed.add(method)
    callees: dict[ast.AST | None, list[ast.AST]] = defaultdict(list)
    for function in nodes if _LOOKUPS.isdisjoint(callers) else ():
        if isinstance(function, FunctionNode) and _is_plain(function) and function not in exposed:
            match callers.get(function.name):
                case [caller] if "property" not in decorator_names(function):
                    callees[caller].append(function)
    return closure([*modules, *call], callees.__getitem__)


def foreign_methods(modules: Iterable[ast.AST]) -> set[ast.AST]:
    """The members of classes with a base that is not the program's, and that may call them."""
    classes = [n for module in modules for n in ast.walk(module) if isinstance(n, ast.ClassDef)]
    own = _own_classes(classes, _QUIET_BASES)
    return {member for node in classes if not _bases(node) <= own for member in node.body}


def _unreached(
    functions: Collection[FunctionNode],
    start: list[ast.AST],
    names_in: Callable[[ast.AST], list[str]],
    lookups: frozenset[str],
) -> list[FunctionNode]:
    """Those of `functions` that no code reached from `start` names."""
    waiting = defaultdict(list)
    for function in functions:
        waiting[function.name].append(function)
    for node in (reached := list(start)):
        for name in names_in(node):
            if name in lookups:
                return []
            reached += waiting.pop(name, ())
        reached += (child for child in ast.iter_child_nodes(node) if child not in functions)
    return [function for namesakes in waiting.values() for function in namesakes]


def _name(node: ast.AST) -> list[str]:
    return [last_name(node)] if isinstance(node, ast.Name | ast.Attribute) else []


def _words(node: ast.AST) -> list[str]:
    fields = [*vars(node).values(), *getattr(node, "kwd_attrs", ())]
    return re.findall(r"\w+", " ".join(one for one in fields if isinstance(one, str)))


def _called_by_name(scope: ast.Module | ast.ClassDef, bases: set[str]) -> Iterator[FunctionNode]:
    """The functions that run only where they are named, if these `bases` call none."""
    for node in scope.body:
        if isinstance(node, FunctionNode) and _is_plain(node):
            yield node
        elif _is_plain_class(node) and _bases(node) <= bases:
            yield from _called_by_name(node, bases)


def _is_plain(function: FunctionNode) -> bool:
    is_special = function.name.startswith("__") and function.name.endswith("__")
    return not is_special and PLAIN_DECORATORS.issuperset(map(unparse, function.decorator_list))


def _is_plain_class(node: ast.AST) -> TypeGuard[ast.ClassDef]:
    if not isinstance(node, ast.ClassDef) or node.keywords:
        return False
    return all(unparse(one) == "dataclass" for one in node.decorator_list)


def _bases(node: ast.ClassDef) -> set[str]:
    return set(map(last_name, node.bases))


def _own_classes(classes: list[ast.ClassDef], roots: frozenset[str]) -> set[str]:
    """`roots`, and the names of the classes that descend from nothing else."""
    own = set(roots)
    while more := {node.name for node in classes if _bases(node) <= own} - own:
        own |= more
    return own


def _imported(nodes: list[ast.AST]) -> Iterator[str]:
    """The top-level names of the packages."""
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]


def _references(module: ast.Module) -> Iterator[tuple[str, ast.AST | None]]:
    """Each use of a name, with the scope that calls it once there, or else `None`."""
    called: set[ast.AST] = set()
    pending: list[tuple[ast.AST, ast.AST | None]] = [(module, module)]
    while pending:
        node, scope = pending.pop()
        if isinstance(node, ast.Call):
            called.add(node.func)
        elif isinstance(node, ast.alias) and node.asname:
            yield node.name, None
        elif isinstance(node, ast.expr) and (name := last_name(node)):
            yield name, scope if node in called else None
        if isinstance(node, _REPEATERS):
            scope = None
        for child in ast.iter_child_nodes(node):
            in_body = isinstance(node, FunctionNode) and isinstance(child, ast.stmt)
            pending.append((child, node if in_body else scope))
