"""What the readers of annotations, classes and usage share. Each needs the others' results."""

import ast
from collections.abc import Collection, Sequence
from typing import Protocol

from exerscope_core.context.slices.modules import Module
from exerscope_core.syntax.functions import FunctionNode
from remind_core.examples.inputs.inventory import Existing
from remind_core.examples.inputs.names import Meaning, Names
from remind_core.examples.inputs.shapes import Form, Shape
from remind_core.examples.inputs.uses import (
    Uses,
)


class Context(Protocol):
    names: Names
    existing: Sequence[Existing]

    def annotated(self, module: Module, annotation: ast.expr, uses: Uses) -> Shape:
        """`uses` fill in what the annotation leaves open, such as the items of a bare `list`."""

    def guessed(self, uses: Uses) -> Shape:
        """From what the code does with a value, when nothing says what its type is."""

    def instance(self, of_class: Meaning) -> Shape: ...

    def with_members(self, members: Collection[str]) -> Shape:
        """Objects of the project's classes that have all of these."""

    def parameter(self, module: Module, function: FunctionNode, name: str) -> Shape | None:
        """`None` if nothing at all is known of it."""

    def call(self, module: Module, function: FunctionNode, callee: str, *, skip: int) -> Form:
        """A call of a function by the text `callee`, without its first `skip` parameters."""
