"""Finds the shape of each parameter, from the best evidence that there is for it."""

import ast
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property
from typing import TypeVar

from exerscope_core.context.slices.linking import remembered
from exerscope_core.context.slices.modules import Module
from exerscope_core.source import is_python, parse_expression
from exerscope_core.syntax.functions import FunctionNode, last_name
from exerscope_core.syntax.names import PREDEFINED, free_names, parameters
from exerscope_core.syntax.unparsing import unparse
from remind_core.examples.inputs.annotations import annotation_shape
from remind_core.examples.inputs.classes import Lineage, constructed
from remind_core.examples.inputs.inventory import Existing
from remind_core.examples.inputs.names import Meaning, Names
from remind_core.examples.inputs.seeds import arguments_shown
from remind_core.examples.inputs.shapes import (
    INTEGER,
    NONE,
    NOTHING,
    TEXT,
    Field,
    Fixed,
    Form,
    Repeated,
    Scalar,
    Shape,
    either,
    options_of,
)
from remind_core.examples.inputs.usage import record, usage_shape
from remind_core.examples.inputs.uses import (
    Uses,
    keyed_values,
    uses_of,
)
from remind_core.examples.inputs.written_values import atom_of, shape_shown

T = TypeVar("T")

_MOST_NESTING = 9
_MOST_CLASSES = 4
_DOCUMENTED_TYPES = (
    r":type {0}: *(.+)",
    r":param (\S+) {0}:",
    r"^\s*{0} \((.+?)(?:, optional)?\):",
    r"^\s*{0} : *(.+?)(?:, (?:optional|default.*))?$",
)
"""As Sphinx, Google and numpy write them."""


class Builder:
    """The `Context` of the readers."""

    def __init__(
        self, names: Names, existing: Sequence[Existing], seeds: Sequence[ast.expr]
    ) -> None:
        self.names = names
        self.existing = existing
        self.has_guessed = False
        """Whether some shape rests on neither an annotation nor an example."""
        self._seeds = seeds
        self._open: list[object] = []
        """What is being worked out, since types and functions may refer to themselves."""
        self._known: dict[object, Shape] = {}

    def _nested(self, key: object, work: Callable[[], T], *, times: int = 1) -> T | None:
        if self._open.count(key) >= times or len(self._open) > _MOST_NESTING:
            return None
        self._open.append(key)
        try:
            return work()
        finally:
            self._open.pop()

    def annotated(self, module: Module, annotation: ast.expr, uses: Uses) -> Shape:
        def work() -> Shape:
            return annotation_shape(self, module, annotation, uses)

        # Only a name can lead back to itself, and brackets must not use up the nesting.
        if isinstance(annotation, ast.Name | ast.Attribute | ast.Subscript):
            meaning = self.names.meaning(module, annotation)
            if meaning and meaning.node and not isinstance(meaning.node, ast.ClassDef):
                return self._nested(meaning.path, work, times=2) or NOTHING
        return work()

    def guessed(self, uses: Uses) -> Shape:
        self.has_guessed = True
        found = self._nested((*uses.nodes,), lambda: usage_shape(self, uses))
        prepared = [Fixed(one.text) for one in self.existing if one.is_set_up]
        return found or either([INTEGER, TEXT, *prepared])

    def instance(self, of_class: Meaning) -> Shape:
        def work() -> Shape:
            existing = [Fixed(o.text) for o in self.existing if of_class.path[-1] in o.classes]
            if of_class.node is None:
                return either(constructed(self, one) for one in self.subclasses(of_class))
            shapes = (constructed(self, one) for one in (of_class, *self.subclasses(of_class)))
            lineage, alike = self._lineage(of_class), list[Shape]()
            if lineage.is_protocol and (members := lineage.members()):
                alike += (Fixed(one.text) for one in self.existing if members <= one.members)
                alike.append(self.with_members(members))
            return either([*existing, *alike, *shapes])

        if of_class.path not in self._known:
            # A class that holds its own kind, as a tree's node does, is nested a few times.
            found = self._nested(of_class.path, work, times=3) or NOTHING
            if of_class.path in self._open or not options_of(found):
                return found
            self._known[of_class.path] = found
        return self._known[of_class.path]

    def subclasses(self, of_class: Meaning) -> list[Meaning]:
        others = (one for one in self._classes if one.path != of_class.path)
        return [one for one in others if of_class.path in self._lineage(one).paths][:_MOST_CLASSES]

    def with_members(self, members: Collection[str]) -> Shape:
        fitting = (one for one in self._classes if self._members(one).issuperset(members))
        concrete = [one for one in fitting if not self._lineage(one).is_abstract]
        return either(map(self.instance, concrete[:_MOST_CLASSES]))

    @remembered
    def _lineage(self, of_class: Meaning) -> Lineage:
        return Lineage(self.names, of_class)

    @remembered
    def _members(self, of_class: Meaning) -> set[str]:
        return self._lineage(of_class).members()

    @cached_property
    def _classes(self) -> list[Meaning]:
        """Those of the set-up, of the entry file, and of the modules that these import."""
        project = self.names.project
        others = filter(None, (project.module(file.module) for file in project.other_files()))
        return [
            Meaning((*module.name.split("."), node.name), module, node)
            for module in (project.setup, project.entry, *others)
            for node in module.tree.body
            if isinstance(node, ast.ClassDef)
        ]

    def call(self, module: Module, function: FunctionNode, callee: str, *, skip: int) -> Form:
        signature, fields = function.args, list[Field]()
        positional = [*signature.posonlyargs, *signature.args]
        for one in parameters(signature):
            if one in positional[:skip]:
                continue
            if one is signature.kwarg:
                fields += self._keywords(uses_of(module, function, one.arg), one.annotation)
                continue
            shape = self.parameter(module, function, one.arg)
            shape = shape or self.guessed(Uses(module, name=one.arg))
            if one is signature.vararg:
                fields.append(Field(Repeated("bare", shape), one.arg))
                continue
            is_optional = _default_of(function, one) is not None
            may_be_named = one in signature.args and not signature.vararg
            is_named = one in signature.kwonlyargs or (is_optional and may_be_named)
            fields.append(Field(shape, one.arg, f"{one.arg}=" * is_named, is_optional))
        return Form(f"{callee}(", (*fields,), ")")

    def _keywords(self, uses: Uses, annotation: ast.expr | None) -> Iterator[Field]:
        """The keys of `**kwargs` that the code looks up."""
        for field in (
            record(self, uses, uses.module, annotation).fields if keyed_values(uses) else ()
        ):
            if field.name.isidentifier():
                yield Field(field.shape, field.name, f"{field.name}=", field.is_optional)

    def parameter(self, module: Module, function: FunctionNode, name: str) -> Shape | None:
        found = next((one for one in parameters(function.args) if one.arg == name), None)
        if found is None:
            return None
        if found not in self._known:
            shape = self._nested(found, lambda: self._parameter(module, function, found), times=3)
            if shape is None or found in self._open:
                return shape
            self._known[found] = shape
        return self._known[found]

    def _parameter(self, module: Module, function: FunctionNode, one: ast.arg) -> Shape | None:
        uses, default = uses_of(module, function, one.arg), _default_of(function, one)
        owner = uses.parent(function)
        shown = arguments_shown(self._seeds, function, owner).get(one.arg, [])
        has_default = default is not None and _is_literal(default) and unparse(default) != "None"
        shown += [default] if default and has_default else []
        annotation = one.annotation or (None if shown else self._documented(module, function, one))
        if annotation and not (shown and _leaves_open(annotation)):
            shape = self.annotated(module, annotation, uses)
            atoms = [atom_of(node) for node in shown]
            return either(_with_examples(option, atoms) for option in options_of(shape))
        if shown and options_of(shape := shape_shown(shown)) != (NONE,):
            if all(map(_is_empty, shown)):  # An empty list shows nothing of its items.
                kind = ast.Name(type(shown[0]).__name__.lower())
                return self.annotated(module, kind, uses)
            return shape
        self.has_guessed = True
        return usage_shape(self, uses)

    def _documented(self, module: Module, function: FunctionNode, one: ast.arg) -> ast.expr | None:
        for pattern in _DOCUMENTED_TYPES:
            found = re.search(pattern.format(one.arg), ast.get_docstring(function) or "", re.M)
            if found and is_python(text := f"({found[1].replace(' or ', ' | ')})"):
                node = parse_expression(text)
                names = (ast.Name(name) for name in free_names(node) if name not in PREDEFINED)
                if all(self.names.meaning(module, name) for name in names):
                    return node
        return None


def _default_of(function: FunctionNode, parameter: ast.arg) -> ast.expr | None:
    signature = function.args
    positional = reversed([*signature.posonlyargs, *signature.args])
    defaults = dict(zip(positional, reversed(signature.defaults), strict=False))
    keywords = dict(zip(signature.kwonlyargs, signature.kw_defaults, strict=True))
    return defaults.get(parameter) or keywords.get(parameter)


def _is_literal(node: ast.expr) -> bool:
    return not free_names(node)


def _is_empty(node: ast.expr) -> bool:
    return unparse(node) in ("[]", "()", "{}")


def _leaves_open(annotation: ast.expr) -> bool:
    """Whether examples say more than it does, as for a bare `list`."""
    is_bare = last_name(annotation).lower() in (
        "list",
        "dict",
        "tuple",
        "set",
        "object",
        "iterable",
    )
    return is_bare or "Any" in free_names(annotation)


def _with_examples(shape: Shape, atoms: list[object]) -> Shape:
    if not isinstance(shape, Scalar):
        return shape
    examples = (*shape.examples, *(atom for atom in atoms if type(atom) is shape.kind))
    return Scalar(shape.kind, examples, shape.bounds)
