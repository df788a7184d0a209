"""What the risk score looks at. No feature sees a recorded output, an id or a data set's name."""

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from exerscope_core.metrics.complexity import Complexity, complexity
from exerscope_core.metrics.constructs import Tag, constructs
from exerscope_core.program import Program
from exerscope_core.source import parse
from exerscope_core.traces.execution import Execution
from exerscope_core.traces.values import parse_value

Part = Literal["construct", "complexity", "input"]


@dataclass(frozen=True)
class Feature:
    label: str
    part: Part
    eases: bool = False
    """True if more of this feature lowers the score. All other features can only raise it."""


FEATURES = {
    "if": Feature("conditions", "construct"),
    "for": Feature("for loops", "construct"),
    "while": Feature("while loops", "construct"),
    "try": Feature("exception handling", "construct"),
    "match": Feature("pattern matching", "construct"),
    "nested-if": Feature("nested ifs", "construct"),
    "nested-loop": Feature("nested loops", "construct"),
    "recursion": Feature("recursion", "construct"),
    "comprehension": Feature("comprehensions", "construct"),
    "arithmetic": Feature("arithmetic", "construct"),
    "division": Feature("division, powers and bit operations", "construct"),
    "subscript": Feature("indexing", "construct"),
    "slice": Feature("slicing", "construct"),
    "call": Feature("calls", "construct"),
    "position": Feature("counting and searching by position", "construct"),
    "text": Feature("cutting and joining text", "construct"),
    "reorder": Feature("reordering and removing items", "construct"),
    "mapping": Feature("dictionaries", "construct", eases=True),
    "yes-or-no": Feature("returns only true or false", "construct", eases=True),
    "constant": Feature("returns a constant", "construct", eases=True),
    "lines": Feature("length", "complexity"),
    "cyclomatic": Feature("number of paths", "complexity"),
    "cognitive": Feature("depth of nesting", "complexity"),
    "input-size": Feature("size of the input", "input"),
    "output-size": Feature("size of the result", "input"),
    "steps": Feature("number of steps", "input"),
    "iterations": Feature("loop length", "input"),
    "new-text": Feature("parts of the result that must be worked out", "input"),
    "digits": Feature("long numbers", "input"),
    "text-output": Feature("a result that is text", "input"),
    "number-output": Feature("a result that is a number", "input"),
    "unknown-output": Feature("a result that depends on the outside world", "input"),
    "trivial-output": Feature("an empty or yes-or-no result", "input", eases=True),
    "echo": Feature("a result that is spelt out in the call or the code", "input", eases=True),
}

_CALLS = {
    name: feature
    for feature, names in {
        "position": "find rfind index rindex count center ljust rjust zfill expandtabs ord chr",
        "text": "split rsplit splitlines partition rpartition join replace translate "
        "strip lstrip rstrip removeprefix removesuffix sub findall",
        "reorder": "sort sorted reverse reversed insert pop popitem remove",
        "mapping": "get keys items values update clear copy",
    }.items()
    for name in names.split()
}
_PLAIN_ARITHMETIC = (ast.Add, ast.Sub, ast.Mult)
_PREDICATES = ("all", "any", "bool", "startswith", "endswith")
_WORD = re.compile(r"\w+")
_TRIVIAL = ("True", "False", "None", "''", "[]", "{}", "()", "set()", "0", "-1")


@dataclass
class Measures:
    """How much of each feature there is, and on which lines."""

    tags: list[Tag]
    complexity: Complexity
    amounts: dict[str, float] = field(default_factory=dict)
    lines: dict[str, list[int]] = field(default_factory=dict)


def measure_code(node: ast.AST, lines: Sequence[str]) -> Measures:
    tags, size = constructs(node, lines), complexity(node, lines)
    places: dict[str, list[int]] = defaultdict(list)
    for tag in tags:
        places[tag.construct].append(tag.span.start_line)
    returned = []
    for child in _code_nodes(node):
        if isinstance(child, ast.Return) and child.value:
            returned.append(child.value)
        for name in _operations(child):
            places[name].append(getattr(child, "lineno", 1))
    amounts: dict[str, float] = {name: len(found) for name, found in places.items()}
    amounts |= {
        "lines": size.lines_of_code,
        "cyclomatic": size.cyclomatic,
        "cognitive": size.cognitive,
        "yes-or-no": bool(returned) and all(map(_is_predicate, returned)),
        "constant": sum(isinstance(v, ast.Constant) for v in returned) / (len(returned) or 1),
    }
    return Measures(tags, size, amounts, {name: sorted({*at}) for name, at in places.items()})


def with_input(code: Measures, program: Program, execution: Execution) -> Measures:
    """The measures of the code, and what the call and its evaluation reveal."""
    given = (program.call or "") + program.stdin
    result = execution.output or execution.raises or execution.stdout.strip()
    value = parse_value(result)
    visits = _visits(program, execution)
    busiest, iterations = max(visits.items(), key=lambda item: item[1], default=(None, 0))
    known = execution.decided
    written = given + program.entry.text
    amounts: dict[str, float] = {
        "input-size": len(given),
        "output-size": len(result),
        "steps": len(execution.events),
        "iterations": iterations,
        "new-text": sum(
            len(w) for w in _WORD.findall(result) if w not in written + "TrueFalseNone"
        ),
        "digits": _longest_number(result),
        "text-output": known and isinstance(value, str),
        "number-output": known and type(value) in (int, float),
        "unknown-output": not known,
        "trivial-output": known and result in _TRIVIAL,
        "echo": known and len(result) > 2 and _is_spelt_out(result, written),
    }
    lines = code.lines | ({"iterations": [busiest]} if busiest else {})
    if known and execution.complete:
        # A construct then counts as often as its line ran, and code that never ran does not.
        for name, places in code.lines.items():
            lines[name] = [line for line in places if visits[line]]
            amounts[name] = sum(visits[line] for line in places)
    return Measures(code.tags, code.complexity, code.amounts | amounts, lines)


def _visits(program: Program, execution: Execution) -> Counter[int]:
    """How often each line of the entry file ran. A long statement counts for all its lines."""
    started = Counter(event.line for event in execution.events if event.file is None)
    visits: Counter[int] = Counter()
    for node in ast.walk(parse(program.entry.text)):
        if isinstance(node, ast.stmt) and started[node.lineno]:
            body = getattr(node, "body", None) or [
                case.pattern for case in getattr(node, "cases", ())
            ]
            last = max(node.lineno, body[0].lineno - 1) if body else node.end_lineno or node.lineno
            for line in range(node.lineno, last + 1):
                visits[line] = max(visits[line], started[node.lineno])
    return visits


def _code_nodes(root: ast.AST) -> list[ast.AST]:
    """All nodes but type annotations, whose `list[int]` and `int | None` compute nothing."""
    nodes = [root]
    for node in nodes:
        for name in node._fields:
            if name not in ("annotation", "returns", "ctx"):
                child = getattr(node, name, None)
                children = child if isinstance(child, list) else (child,)
                nodes.extend(item for item in children if isinstance(item, ast.AST))
    return nodes


def _operations(node: ast.AST) -> tuple[str, ...]:
    match node:
        case ast.BinOp(op=operator) | ast.AugAssign(op=operator):
            return ("arithmetic" if isinstance(operator, _PLAIN_ARITHMETIC) else "division",)
        case ast.Dict() | ast.DictComp():
            return ("mapping",)
        case ast.Subscript(slice=index):
            return ("slice" if isinstance(index, ast.Slice) else "subscript",)
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)) if name in _CALLS:
            return ("call", _CALLS[name])
        case ast.Call():
            return ("call",)
    return ()


def _is_predicate(value: ast.expr) -> bool:
    match value:
        case ast.Compare() | ast.UnaryOp(op=ast.Not()) | ast.Constant(value=bool()):
            return True
        case ast.BoolOp(values=operands):
            return all(map(_is_predicate, operands))
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
            return name in _PREDICATES or name.startswith("is")
    return False


def _longest_number(text: str) -> int:
    digits = "".join(c if c.isdigit() else " " for c in text)
    return max(map(len, digits.split()), default=0)


def _is_spelt_out(result: str, source: str) -> bool:
    return result.replace('"', "'") in source.replace('"', "'")
