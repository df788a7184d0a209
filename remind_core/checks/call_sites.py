"""Which functions the code calls at most once. Only in those can a jump be proved impossible."""

import ast
import sys
from collections import defaultdict
from collections.abc import Iterator

from exerscope_core.program import Program
from exerscope_core.source import parse
from exerscope_core.syntax.functions import FunctionNode, decorator_names, last_name
from remind_core.checks.names import COMPREHENSIONS

_REPEATERS = (ast.For, ast.AsyncFor, ast.While, ast.Lambda, *COMPREHENSIONS)
_QUIET_BASES = frozenset({"object", "ABC", "NamedTuple", "Enum", "Exception", "TestCase"})
_PROTOCOL_METHODS = frozenset(
    {"close", "flush", "get", "items", "keys", "read", "readline", "seek", "tell", "write"}
)
"""The standard library calls these on objects that it is given."""
_LOOKUPS = frozenset({"eval", "exec", "getattr", "globals", "locals", "vars"})
"""With these, a function can be called without being named."""


def called_once(program: Program) -> set[ast.AST]:
    """The modules, and each function that one place calls by name, itself reached once."""
    modules = [parse(file.text, file.name) for file in program.files]
    once: set[ast.AST] = set(modules)
    callers: dict[str, list[ast.AST | None]] = defaultdict(list)
    for module in modules:
        for name, caller in _references(module):
            # What the top level calls has ended by the time that the call starts.
            if program.call is None or caller is not module:
                callers[name].append(caller)
    call = None if program.call is None else parse(f"({program.call}\n)", "The call")
    if call:
        once.add(call)
        for name, caller in _references(call):
            callers[name].append(caller)

    nodes = [node for module in modules for node in ast.walk(module)]
    exposed = set(foreign_methods(nodes))
    own = {file.module.partition(".")[0] for file in program.files}
    has_packages = not set(_imported(nodes)) <= own | sys.stdlib_module_names
    # An object may be handed to a library, which calls its methods.
    for method in (m for node in nodes if isinstance(node, ast.ClassDef) for m in node.body):
        name = getattr(method, "name", "")
        if (has_packages or name in _PROTOCOL_METHODS) and callers.get(name) != [call]:
            exposed.add(method)
    callees = defaultdict(list)
    for function in nodes:
        if isinstance(function, FunctionNode) and _is_plain(function) and function not in exposed:
            match callers[function.name]:
                case [ast.AST() as caller] if _LOOKUPS.isdisjoint(callers):
                    callees[caller].append(function)
    pending = list(once)
    while pending:
        reached = callees.pop(pending.pop(), [])
        once.update(reached)
        pending += reached
    return once


def foreign_methods(nodes: list[ast.AST]) -> Iterator[ast.AST]:
    """Those of classes with a base that is not the program's, and that may call them."""
    classes = [node for node in nodes if isinstance(node, ast.ClassDef)]
    bases = {node: {last_name(base) for base in node.bases} - _QUIET_BASES for node in classes}
    own: set[str] = set()
    while more := {node.name for node in classes if bases[node] <= own} - own:
        own |= more
    return (member for node in classes if not bases[node] <= own for member in node.body)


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


def _is_plain(function: FunctionNode) -> bool:
    """Neither Python nor a decorator calls it behind the code's back."""
    decorators = set(decorator_names(function)) - {"staticmethod", "classmethod"}
    return not function.name.startswith("__") and not decorators
