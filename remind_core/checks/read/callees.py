"""What the source proves about the function that a call names.

The name of a function from outside says nothing about what it does. So a call is known only by a
qualified name in the standard library, or as a method of one of Python's own types.
"""

import ast
import sys
from collections.abc import Iterable

from exerscope_core.program import Program
from exerscope_core.syntax.effects import CHANGING
from exerscope_core.syntax.functions import FunctionNode, last_name, statements_in
from exerscope_core.syntax.names import PREDEFINED
from exerscope_core.syntax.unparsing import unparse

OUTSIDE = "<outside>"
"""A function of a package, or a method of an object that a package gave to a module."""
OWN = "<own>"
"""A function or a class of the program, or whatever a variable holds."""
METHOD = "<method>"
"""A method of an object that may be anyone's."""

_LITERALS = (ast.Constant, ast.JoinedStr, ast.List, ast.Dict, ast.Set, ast.Tuple)


class Callees:
    def __init__(self, program: Program, modules: Iterable[ast.Module]) -> None:
        self._own_packages = {file.module.partition(".")[0] for file in program.files}
        self._globals: dict[str, str] = {}
        self.has_packages = bool(program.settings.setup)
        """Objects from outside the standard library may reach the program."""
        modules = list(modules)
        nodes = [node for module in modules for node in ast.walk(module)]
        self._functions = {node.name for node in nodes if isinstance(node, FunctionNode)}
        for node in nodes:
            if isinstance(node, FunctionNode | ast.ClassDef) and node.name in PREDEFINED:
                if not any(node in statements_in(module) for module in modules):
                    continue  # A method does not hide the built-in function of its name.
                self._globals[node.name] = OWN
            elif isinstance(node, ast.Import | ast.ImportFrom):
                self._note_import(node)
        for statement in (s for module in modules for s in statements_in(module)):
            match statement:
                case ast.Assign([ast.Name(name)], ast.Call() as call) if name not in self._globals:
                    if (maker := self.of(call)) in (OUTSIDE, "logging.getLogger"):
                        self._globals[name] = OUTSIDE if maker == OUTSIDE else "logging.Logger"

    def of(self, call: ast.Call) -> str:
        """`builtins.sum`, `re.sub`, `.extend` for a method, or one of the three constants."""
        called = call.func
        if isinstance(called, ast.Name):
            is_built_in = called.id in PREDEFINED
            return self._globals.get(called.id, f"builtins.{called.id}" if is_built_in else OWN)
        if not isinstance(called, ast.Attribute):
            return OWN
        if (owner := self._qualified(called.value)) is not None:
            return owner if owner in (OUTSIDE, OWN) else f"{owner}.{called.attr}"
        is_known = not self.has_packages or isinstance(called.value, _LITERALS)
        return f".{called.attr}" if is_known else METHOD

    def may_change(self, call: ast.Call) -> bool:
        """Whether it may change what it is given, other than through the program's own code."""
        callee = self.of(call)
        if callee == METHOD:
            is_own = last_name(call.func) in self._functions
            return not (is_own and unparse(call.func).startswith(("self.", "super().")))
        return callee.rpartition(".")[2] in CHANGING

    def is_imported(self, name: str) -> bool:
        """Whether a global comes from a package or from the standard library."""
        return self._globals.get(name, OWN) != OWN

    def is_outside(self, node: ast.expr) -> bool:
        """Whether it is a package, or something that is reached from one."""
        return self._qualified(node) == OUTSIDE

    def _qualified(self, node: ast.expr) -> str | None:
        match node:
            case ast.Name(name):
                return self._globals.get(name)
            case ast.Attribute(owner, name) if (found := self._qualified(owner)) not in (None, OWN):
                return found if found == OUTSIDE else f"{found}.{name}"
            case ast.Call(func=inner) | ast.Subscript(value=inner) if self.is_outside(inner):
                return OUTSIDE
        return None

    def _note_import(self, node: ast.Import | ast.ImportFrom) -> None:
        for alias in node.names:
            if isinstance(node, ast.ImportFrom):
                name, target = alias.asname or alias.name, f"{node.module}.{alias.name}"
            else:
                name = alias.asname or alias.name.partition(".")[0]
                target = alias.name if alias.asname else name
            package = target.partition(".")[0]
            if getattr(node, "level", 0) or package in self._own_packages:
                continue
            is_standard = package in sys.stdlib_module_names
            self._globals[name] = target if is_standard else OUTSIDE
            self.has_packages |= not is_standard
