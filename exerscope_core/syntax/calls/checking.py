"""Refuses a call that cannot work. Where the code leaves any doubt, the call is let through."""

import ast
import inspect
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from inspect import Parameter

from exerscope_core.errors import InputError
from exerscope_core.source import normalize, parse
from exerscope_core.syntax.calls.parsing import parse_call, shortened
from exerscope_core.syntax.functions import (
    FunctionNode,
    all_statements,
    decorator_names,
    definition_of,
    did_you_mean,
    functions,
    last_name,
    lineage,
    member,
)
from exerscope_core.syntax.names import PREDEFINED, bindings, free_names, nodes_in_scope
from exerscope_core.syntax.unparsing import unparse

_KEEP_THE_SIGNATURE = {"staticmethod", "classmethod", "cache", "lru_cache", "final", "override"}
_ADD_NO_MEMBERS = {"object", "ABC", "Generic"}
_MAKE_NAMES = {"globals", "locals", "vars", "exec", "setattr", "__dict__", "global_enum"}


def check_call(text: str, call: str, name: str = "the file", setup: Sequence[str] = ()) -> None:
    """Raises `InputError` if the call does not parse, names nothing, or fits no signature.

    The call may also use the names that the pieces of `setup` bind.
    """
    expression = parse_call(call)
    _check_form(expression, call)
    module = _Module(parse(normalize(text)), name)
    prepared = [_Module(parse(normalize(code), "The set-up"), "the set-up") for code in setup]
    for used in free_names(expression):
        if not any(one.may_bind(used) for one in prepared):
            module.check_name(used)
    if isinstance(expression, ast.Name) and isinstance(module.certain(expression), FunctionNode):
        raise InputError(f"Give {expression.id} its arguments, as in {expression.id}(...).")
    for node in nodes_in_scope([expression]):
        if isinstance(node, ast.Call):
            module.check_arguments(node)
        elif isinstance(node, ast.Attribute):
            module.check_member(node)


def _check_form(expression: ast.expr, call: str) -> None:
    """Refuses what parses but cannot be compiled, such as `await` or a repeated keyword."""
    for node in nodes_in_scope([expression]):
        if isinstance(node, ast.Await):
            raise InputError("Leave out `await`: a coroutine that the call returns is awaited.")
        if isinstance(node, ast.Yield | ast.YieldFrom):
            raise InputError(f"The call {shortened(call)} has a `yield` outside a function.")
        if isinstance(node, ast.Call):
            for name, count in Counter(keyword.arg for keyword in node.keywords).items():
                if name and count > 1:
                    raise InputError(f"The call {shortened(call)} gives {name} more than once.")


class _Module:
    def __init__(self, tree: ast.Module, name: str) -> None:
        self._tree = tree
        self._name = name
        self._bound = Counter(bound for bound, _ in bindings(tree.body))
        for node in all_statements(tree):
            if isinstance(node, ast.Global):
                self._bound.update(node.names)

    @cached_property
    def _makes_names(self) -> bool:
        named = (n for n in ast.walk(self._tree) if isinstance(n, ast.Name | ast.Attribute))
        return "*" in self._bound or not _MAKE_NAMES.isdisjoint(map(last_name, named))

    @cached_property
    def _assigned_attributes(self) -> set[str]:
        attributes = (node for node in ast.walk(self._tree) if isinstance(node, ast.Attribute))
        return {node.attr for node in attributes if isinstance(node.ctx, ast.Store)}

    def may_bind(self, name: str) -> bool:
        return name in self._bound or self._makes_names

    def check_name(self, name: str) -> None:
        if self.may_bind(name) or name in PREDEFINED:
            return
        for function in functions(self._tree):
            if function.name != name:
                continue
            holder = function.qualname.rpartition(".")[0]
            if function.inner:
                raise InputError(f"{name} is defined inside {holder}, so call that instead.")
            raise InputError(f"{name} is a method: call it as {holder}(...).{name}(...).")
        ending = did_you_mean(name, self._bound)
        raise InputError(f"There is no function or variable named {name} in {self._name}{ending}")

    def check_member(self, node: ast.Attribute) -> None:
        owner = self._class_of(node.value)
        if owner is None or self._makes_names or node.attr.startswith("_"):
            return
        classes = lineage(self._tree, owner)
        known = {c.name for c in classes} | _ADD_NO_MEMBERS
        if any(last_name(base) not in known for c in classes for base in c.bases):
            return
        members = {bound for c in classes for bound, _ in bindings(c.body)}
        if {node.attr, "__getattr__", "__getattribute__"} & members:
            return
        if node.attr not in {*self._assigned_attributes, "mro", "register"}:
            ending = did_you_mean(node.attr, members)
            raise InputError(f"{owner.name} has no method or attribute named {node.attr}{ending}")

    def check_arguments(self, call: ast.Call) -> None:
        keywords = {keyword.arg: None for keyword in call.keywords if keyword.arg}
        if len(keywords) < len(call.keywords) or any(isinstance(a, ast.Starred) for a in call.args):
            return
        if (found := self._callee(call.func)) is None:
            return
        function, implicit = found
        try:
            _signature(function.args).bind(*[None] * (implicit + len(call.args)), **keywords)
        except TypeError as error:
            name = last_name(call.func)
            if isinstance(call.func, ast.Attribute) and "'self'" in str(error):
                instance = f"{last_name(call.func.value)}(...).{name}(...)"
                raise InputError(f"{name} needs an object: call it as {instance}.") from None
            shown = shortened(f"{name}({unparse(function.args)})")
            raise InputError(f"The call does not fit {shown}: {error}.") from None
        except ValueError:
            return  # The definition repeats a parameter, which the compiler will report.

    def certain(self, node: ast.expr) -> FunctionNode | ast.ClassDef | None:
        """The definition that a name means, if nothing else can be bound to it."""
        if isinstance(node, ast.Name) and self._bound[node.id] == 1 and "*" not in self._bound:
            return definition_of(self._tree, node)
        return None

    def _class_of(self, node: ast.expr) -> ast.ClassDef | None:
        """The class in `C` or `C(...)`, if it is built in the ordinary way from its source."""
        owner = self.certain(node.func if isinstance(node, ast.Call) else node)
        if not isinstance(owner, ast.ClassDef):
            return None
        for ancestor in lineage(self._tree, owner):
            decorated = set(decorator_names(ancestor)) - {"dataclass", "total_ordering", "final"}
            if decorated or ancestor.keywords or self._bound[ancestor.name] != 1:
                return None
        return None if member(self._tree, owner, "__new__") else owner

    def _callee(self, node: ast.expr) -> tuple[FunctionNode, int] | None:
        """The function that is called, and how many arguments Python passes to it by itself."""
        found, implicit = self.certain(node), 0
        if isinstance(found, ast.ClassDef):
            found, implicit = self._method(self._class_of(node), "__init__"), 1
        elif isinstance(node, ast.Attribute):
            found = self._method(self._class_of(node.value), node.attr)
            kinds = decorator_names(found) if found else []
            on_object = isinstance(node.value, ast.Call) and "staticmethod" not in kinds
            implicit = int(on_object or "classmethod" in kinds)
        if found is None or set(decorator_names(found)) - _KEEP_THE_SIGNATURE:
            return None
        return found, implicit

    def _method(self, owner: ast.ClassDef | None, name: str) -> FunctionNode | None:
        """A method, looked for only along single inheritance, where the order is plain."""
        if owner is None or self._makes_names or name in self._assigned_attributes:
            return None
        for ancestor in lineage(self._tree, owner):
            if ancestor.decorator_list and name.startswith("__"):
                return None
            found = [node for bound, node in bindings(ancestor.body) if bound == name]
            if found or len(ancestor.bases) > 1:
                return found[0] if len(found) == 1 and isinstance(found[0], FunctionNode) else None
        return None


def _signature(arguments: ast.arguments) -> inspect.Signature:
    def parameter(one: ast.arg, kind: inspect._ParameterKind, optional: bool = False) -> Parameter:
        return Parameter(one.arg, kind, default=None if optional else Parameter.empty)

    positional = [(one, Parameter.POSITIONAL_ONLY) for one in arguments.posonlyargs]
    either = [(one, Parameter.POSITIONAL_OR_KEYWORD) for one in arguments.args]
    required = len(positional) + len(either) - len(arguments.defaults)
    found = [
        parameter(one, kind, index >= required)
        for index, (one, kind) in enumerate([*positional, *either])
    ]
    if arguments.vararg:
        found.append(parameter(arguments.vararg, Parameter.VAR_POSITIONAL))
    for one, default in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True):
        found.append(parameter(one, Parameter.KEYWORD_ONLY, default is not None))
    if arguments.kwarg:
        found.append(parameter(arguments.kwarg, Parameter.VAR_KEYWORD))
    return inspect.Signature(found)
