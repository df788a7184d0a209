"""Writes a docstring's examples as a module of their own, which imports the documented one.

That gives them what doctest does: the module is fully loaded first, they start from a copy of its
names, and what they bind stays theirs. The earlier examples are the script's top level, so their
output is no part of the answer, and a slice leaves out those that do not matter.
"""

import ast
import keyword
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from exerscope_core.errors import InputError
from exerscope_core.program import Program, SourceFile
from exerscope_core.source import is_one_entry, lines_of, parse, parse_module
from exerscope_core.syntax.calls.examples import Example
from exerscope_core.syntax.names import bindings, nodes_in_scope
from exerscope_core.syntax.spans import Span
from exerscope_core.syntax.unparsing import unparse
from exerscope_core.tracer.modules import SETUP_MODULE
from remind_core.prediction import Prediction, stop_in_words

Load = Callable[[str, str], Program]

EXAMPLE_CALL = "doctest_example()"
"""Gives an expression's value in a list, so that an iterator or a coroutine is left as it is."""
EXCEPTION_CALL = "doctest_exception()"
"""Gives the parts of the line that ends the example's traceback."""
LOCAL_PREFIX = "doctest_example.<locals>."
"""Begins the name of an example's lambda or generator, which under doctest has none."""

_MODULE = "docstring_examples"
_SHOW = """def doctest_show(value):
    if value is not None:
        print(repr(value))"""
_KEEP = """def doctest_keep(value):
    global _
    if value is not None:
        _ = value"""
_EXCEPTION = f"""def {EXCEPTION_CALL}:
    try:
        {EXAMPLE_CALL}
    except BaseException as error:
        kind, notes = type(error), getattr(error, "__notes__", [])
        text = error.msg if isinstance(error, SyntaxError) else str(error)
        return [kind.__module__, kind.__qualname__, text, *notes]"""


@dataclass(frozen=True)
class Script:
    program: Program
    documented: str
    """The name of the documented file, which is no longer the entry."""
    lines: Sequence[int]
    """For each line of the script, the line of the example that it comes from."""
    needs_earlier: bool
    """Whether the slice has kept one of the earlier examples."""

    def relocated(self, prediction: Prediction) -> Prediction:
        """The prediction with its places translated from this script to the user's file."""
        moved = Prediction.model_validate(self._moved(prediction.model_dump()))
        if moved.status == "undecided" and (stop := moved.stopped_at):
            moved.reason = stop_in_words(stop)
        return moved

    def _moved(self, data: Any) -> Any:
        if isinstance(data, list):
            return [*map(self._moved, data)]
        if not isinstance(data, dict):
            return data
        if not isinstance(line := data.get("line"), int) or "file" not in data:
            return {name: self._moved(value) for name, value in data.items()}
        origin = self.lines[min(line, len(self.lines)) - 1]
        if "range" in data:  # A finding, which names even the entry file.
            if data["file"] != self.program.entry.name:
                return data
            moved = {"file": self.documented, "line": origin, "range": Span(origin, 0, origin, 0)}
            return data | moved
        if data["file"] is None:
            return data | {"line": origin}
        return data | {"file": None} if data["file"] == self.documented else data


def compiles(example: Example) -> bool:
    return is_one_entry(f"{example.call}\n")


def script_for(
    example: Example,
    earlier: Sequence[Example],
    raising: Collection[Example],
    text: str,
    load: Load,
    call: str,
) -> Script:
    """`call` is the example's own expression, `EXAMPLE_CALL` or `EXCEPTION_CALL`."""
    earlier = [one for one in earlier if compiles(one)]
    names = set().union(*(_names(parse(one.call)) for one in [*earlier, example] if compiles(one)))
    keeps = "_" in names and "_" not in dict(bindings(parse(text).body))
    parts = [(_KEEP, example.line)] if keeps else []
    parts += [(_as_set_up(one, keeps, one in raising), one.line) for one in earlier]
    set_up_length = sum(len(lines_of(code)) for code, _ in parts)
    if call in (EXAMPLE_CALL, EXCEPTION_CALL):
        parts += [(code, example.line) for code in (*_as_function(example), _EXCEPTION)]
    body = [(line, origin) for code, origin in parts for line in lines_of(code)]

    # Loaded as one file, the two are sliced together, and what the examples import is found.
    joined = load(call, "\n".join([text, *(line for line, _ in body)]))
    end = len(lines_of(text))
    sliced = lines_of(joined.entry.text)
    kept = (sliced[end:] + [""] * len(body))[: len(body)]
    module = _importable(replace(joined.entry, text="\n".join(sliced[:end]), whole=text))
    needed = _names(parse("\n".join([*kept, f"({call})"])))
    head = [*_imports(module, names, needed, joined.settings.setup)]
    entry = SourceFile(
        f"{_MODULE}.py",
        _MODULE,
        "\n".join([*(line if is_needed else "" for line, is_needed in head), *kept, ""]),
        "\n".join([*(line for line, _ in (*head, *body)), ""]),
    )
    return Script(
        replace(joined, entry=entry, others=(module, *joined.others)),
        module.name,
        [example.line] * len(head) + [origin for _, origin in body],
        needs_earlier=any(kept[:set_up_length]),
    )


def _names(tree: ast.AST) -> set[str]:
    names = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    is_relative = any(isinstance(node, ast.ImportFrom) and node.level for node in ast.walk(tree))
    return names | {"__package__"} if is_relative else names


def _importable(file: SourceFile) -> SourceFile:
    parts = file.module.split(".")
    if all(part.isidentifier() and not keyword.iskeyword(part) for part in parts):
        return file
    return replace(file, module=".".join([*parts[:-1], "documented"]))


def _imports(
    module: SourceFile, names: set[str], needed: set[str], setup: Sequence[str]
) -> Iterator[tuple[str, bool]]:
    """The lines that copy the names which the examples use, and whether the slice has each."""
    whole, sliced = parse(module.whole or "").body, parse(module.text).body
    for statement in whole:
        if isinstance(statement, ast.ImportFrom) and statement.module == "__future__":
            yield unparse(statement), True
    for name in sorted(names & {name for code in setup for name, _ in bindings(parse(code).body)}):
        yield f"from {SETUP_MODULE} import {name}", name in needed
    own = {"__name__"} | names & {"__doc__", "__file__", "__package__"}
    yield f"from {module.module} import {', '.join(sorted(own))}", True
    possible, offered = _possible(whole), _possible(sliced)
    certain = _certain(whole) & _certain(sliced) | _certain(whole) - offered
    for name in sorted(names - own if "*" in possible else names & possible - own):
        line = f"from {module.module} import {name}"
        lines = [line] if name in certain else ["try:", f"    {line}", "except ImportError: pass"]
        is_needed = name in needed and not offered.isdisjoint((name, "*"))
        yield from ((line, is_needed) for line in lines)


def _possible(body: list[ast.stmt]) -> set[str]:
    """The names that a module may have once it is loaded, with `*` if it may have any."""
    nodes = (node for statement in body for node in ast.walk(statement))
    declared = {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
    return declared | {name for name, _ in bindings(body)}


def _certain(body: list[ast.stmt]) -> set[str]:
    plain = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.Assign
    binding = [one for one in body if isinstance(one, plain | ast.Import | ast.ImportFrom)]
    nodes = nodes_in_scope(body)
    deleted = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Del)}
    return {name for name, _ in bindings(binding)} - deleted


def _as_set_up(example: Example, keeps_last_value: bool, raises: bool) -> str:
    tree = _rewritten(example, "doctest_keep" if keeps_last_value else None)
    if raises:
        handler = ast.ExceptHandler(ast.Name("BaseException"), None, [ast.Pass()])
        tree.body = [ast.Try(tree.body, [handler], [], [])]
    return unparse(tree)


def _as_function(example: Example) -> list[str]:
    if not compiles(example):
        # The project's Python raises the error, as it would under doctest.
        source = f"{example.call}\n"
        return [f"def {EXAMPLE_CALL}:\n    compile({source!r}, '<doctest>', 'single')"]
    tree = _rewritten(example, None if example.is_expression else "doctest_show", in_function=True)
    match tree.body:
        case [ast.Expr(value=value)] if example.is_expression:
            # The value outlives the call, or a coroutine would warn that it was never awaited.
            kept = ast.NamedExpr(ast.Name("doctest_value", ast.Store()), ast.List([value]))
            tree.body = [ast.Return(kept)]
    if bound := sorted({name for name, _ in bindings(tree.body)}):
        tree.body.insert(0, ast.Global(bound))
    function = parse_module(f"def {EXAMPLE_CALL}: pass").body[0]
    assert isinstance(function, ast.FunctionDef)
    function.body = tree.body
    return [_SHOW, unparse(function)]


def _rewritten(example: Example, display: str | None, *, in_function: bool = False) -> ast.Module:
    try:
        tree = parse_module(example.call)
        _Interactive(display, in_function).visit(tree)
    except RecursionError:
        raise InputError(f"The example on line {example.line} is nested too deeply.") from None
    return ast.fix_missing_locations(tree)


class _Interactive(ast.NodeTransformer):
    """Makes statements do in a script, or in a function, what they do at the prompt."""

    def __init__(self, display: str | None, in_function: bool) -> None:
        self._display = display
        self._in_function = in_function

    def visit(self, node: ast.AST) -> ast.AST:
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef() | ast.expr():
                return node
            case ast.Expr(value=value) if self._display:
                return ast.Expr(ast.Call(ast.Name(self._display), [value], []))
            case ast.Global() | ast.ImportFrom(module="__future__"):
                return ast.Pass()  # Each example is compiled alone, so neither reaches another.
            case ast.ImportFrom(names=[ast.alias(name="*")]) if self._in_function:
                node.names = [ast.alias("__name__", "doctest_imported")]
            case ast.AnnAssign(target=target, value=value) if self._in_function:
                return ast.Assign([target], value) if value else ast.Pass()
        return self.generic_visit(node)
