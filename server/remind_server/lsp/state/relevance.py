"""Which lines of a program bear on its call. A slice keeps a class whole, and this looks inside."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator

from exerscope_core.program import Program, SourceFile
from exerscope_core.source import lines_of, parse
from exerscope_core.syntax.functions import Function, decorator_names, functions, last_name
from remind_server.lsp.state.function_risks import lines_of_function
from remind_server.lsp.state.outline import Outline

_WORD = re.compile(r"\w+")
_REFLECTION = {"getattr", "hasattr", "dir", "vars", "__dict__", "inspect", "attrgetter"}
_PLAIN_DECORATORS = {"staticmethod", "classmethod", "property", "abstractmethod"}
_PLAIN_BASES = {"object", "ABC", "Exception"}
# The standard library calls these on whatever it is given.
_DUCK_TYPED = "read readline write flush close seek tell keys items get send throw"


def relevant_lines(program: Program) -> dict[str, list[int]]:
    """By file: all but blank lines, comments, and methods that the call cannot reach."""
    idle = _idle_lines(program) if program.call else set()
    return {
        file.name: [
            number
            for number, code in enumerate(Outline(file.text).code, 1)
            if code.strip() and (file.name, number) not in idle
        ]
        for file in program.files
    }


def _idle_lines(program: Program) -> set[tuple[str, int]]:
    methods: dict[str, list[tuple[str, range, str]]] = defaultdict(list)
    pending = [program.call or "", _DUCK_TYPED, *program.assume.values()]
    for file in program.files:
        lines = lines_of(file.text)
        for method in _called_only_by_name(file):
            extent = lines_of_function(method)
            body = slice(extent.start - 1, extent.stop - 1)
            methods[method.name].append((file.name, extent, "\n".join(lines[body])))
            lines[body] = [""] * len(extent)
        pending += lines
    while pending:
        for word in _WORD.findall(pending.pop()):
            if word in _REFLECTION:
                return set()
            pending += [text for _, _, text in methods.pop(word, ())]
    return {(name, n) for found in methods.values() for name, extent, _ in found for n in extent}


def _called_only_by_name(file: SourceFile) -> Iterator[Function]:
    tree = parse(file.text, file.name)
    plain = set(_PLAIN_BASES)
    for node in tree.body:
        if (
            isinstance(node, ast.ClassDef)
            and plain.issuperset(map(last_name, node.bases))
            and {"dataclass"}.issuperset(decorator_names(node))
            and not node.keywords
        ):
            plain.add(node.name)
    for function in functions(tree):
        if (
            function.qualname.rpartition(".")[0] in plain
            and not function.name.endswith("__")
            and _PLAIN_DECORATORS.issuperset(decorator_names(function.node))
        ):
            yield function
