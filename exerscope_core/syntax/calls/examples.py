"""The examples in a docstring, read as doctest reads them."""

import ast
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from exerscope_core.errors import InputError
from exerscope_core.source import is_python, lines_of, parse
from exerscope_core.syntax.functions import Function, FunctionNode
from exerscope_core.syntax.names import bindings, free_names

if TYPE_CHECKING:
    import doctest

Documented = FunctionNode | ast.ClassDef | ast.Module

_MARK, _HIDDEN_MARK = "doctest:", "doctest\0"
_DIRECTIVE = re.compile(r"""#\s*doctest:\s*([^\n'"]*)$""", re.MULTILINE)


@dataclass(frozen=True)
class Example:
    call: str
    """The expression or, if the example is none, its whole source."""
    expected: str
    """What the docstring shows below the call: printed text, then the value's `repr`."""
    raises: str | None
    """The exception's name, if the docstring shows a traceback."""
    line: int
    self_contained: bool = True
    """It uses no name that an earlier example binds."""
    is_expression: bool = True
    is_set_up: bool = False
    """True if it only prepares later examples: it has no output, and is no call or assertion."""
    exception: str | None = None
    """The end of the traceback: the exception's qualified name and its message."""
    flags: int = 0
    """The options of doctest that it turns on."""
    unknown_flags: tuple[str, ...] = ()
    """Options that another tool defines, such as pytest's `NUMBER`."""


def doctest_examples(text: str, function: Function) -> list[Example]:
    """The examples that are one expression, with a call or a result, and use no earlier one."""
    with suppress(InputError):
        examples = all_examples(text, function.node)
        return [e for e in examples if e.self_contained and e.is_expression and not e.is_set_up]
    return []


def all_examples(text: str, node: Documented) -> list[Example]:
    """Every example that doctest would run. Raises `InputError` for a docstring that it refuses."""
    docstring = ast.get_docstring(node, clean=False)
    if not docstring or ">>>" not in docstring:
        return []
    import doctest

    try:
        # The parser refuses a whole docstring for one option that it does not know.
        hidden = docstring.replace(_MARK, _HIDDEN_MARK)
        written = doctest.DocTestParser().get_examples(hidden, getattr(node, "name", "the module"))
    except ValueError as error:
        raise InputError(f"Doctest cannot read the examples: {error}.") from None
    found = []
    bound: set[str] = set()
    for example, line in zip(written, _prompt_lines(text, node.body[0], written), strict=True):
        source, shown = (t.replace(_HIDDEN_MARK, _MARK) for t in (example.source, example.want))
        flags, unknown = _options(source)
        if flags & doctest.SKIP:
            continue
        source = _DIRECTIVE.sub("", source).strip()
        tree = parse(source if is_python(source) else "")
        only = tree.body[0] if len(tree.body) == 1 else None
        expression = only.value if isinstance(only, ast.Expr) else None
        is_test = isinstance(expression, ast.Call) or isinstance(only, ast.Assert) or not tree.body
        found.append(
            Example(
                (only and expression and ast.get_source_segment(source, only)) or source,
                shown.removesuffix("\n"),
                _exception(example),
                line,
                self_contained=bound.isdisjoint(["*", *free_names(tree)]),
                is_expression=expression is not None,
                is_set_up=not (shown or is_test),
                exception=example.exc_msg and example.exc_msg.replace(_HIDDEN_MARK, _MARK),
                flags=flags,
                unknown_flags=unknown,
            )
        )
        bound.update(name for name, _ in bindings(tree.body))
        bound.update("_" if expression else "")
    return found


def _options(source: str) -> tuple[int, tuple[str, ...]]:
    import doctest

    flags, unknown = 0, []
    for directive in _DIRECTIVE.findall(source):
        for option in directive.replace(",", " ").split():
            flag = doctest.OPTIONFLAGS_BY_NAME.get(option[1:]) if option[0] in "+-" else None
            if flag is None:
                unknown.append(option)
            else:
                flags = flags | flag if option[0] == "+" else flags & ~flag
    return flags, tuple(unknown)


def _exception(example: "doctest.Example") -> str | None:
    if example.exc_msg is None:
        return None
    return example.exc_msg.partition("\n")[0].partition(":")[0].strip().rpartition(".")[2]


def _prompt_lines(text: str, docstring: ast.stmt, examples: list["doctest.Example"]) -> list[int]:
    """The line of each `>>>`. Escapes such as `\\n` shift the offsets that doctest counts."""
    lines = lines_of(text)[docstring.lineno - 1 : docstring.end_lineno]
    prompts = [
        number
        for number, line in enumerate(lines, docstring.lineno)
        if line.lstrip(" \tr'\"").startswith(">>>")
    ]
    if len(prompts) == len(examples):
        return prompts
    last = docstring.lineno + len(lines) - 1
    return [min(docstring.lineno + example.lineno, last) for example in examples]
