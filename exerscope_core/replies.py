"""Finding the answer in what a model wrote. Thinking never counts, and the last answer does."""

import ast
import json
import re
import textwrap
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from exerscope_core.source import normalize, parse_expression, parse_module
from exerscope_core.traces.values import Opaque, parse_value

_MAX_BROKEN_OBJECTS = 200
_THINKING_START = re.compile(r"\s*<think(?:ing)?>", re.I)
_THINKING_END = re.compile(r"</think(?:ing)?>", re.I)
_LONE_THINKING_END = re.compile(r"""</think(?:ing)?>(?![^\n{\[]*['"])""", re.I)  # Not in a string.
_FENCE = re.compile(r"[ \t]*(`{3,})([^`]*)")
_OBJECT_START = re.compile(r'\{\s*"')
_TAG = re.compile(r"\[(/?)ANSWER\]|<(/?)answer>", re.I)
_ASSERTION = re.compile(r"(?:^[ \t]*|`|: )(assert [^\n]*==[^\n]*)", re.M)
_LABELLED = re.compile(
    r"^[ \t*#>-]{0,12}(?:the )?(?:final )?(?:answer|output|result)\**(?::| is:?)\**[ \t]*(.+)",
    re.I | re.M,
)
_ANSWER_OBJECT = re.compile(r'(?:^|```(?:json)?)[ \t]*\{\s*"', re.M)
_ANSWER_FIELD = re.compile(r'(?:^|[{,"])\s*"(?:final[ _])?answer"\s*:\s*', re.I | re.M)
_FIELD_END = re.compile(r"\s*(?:[,}]|```|$)")
_RAISES = re.compile(r"(?:it )?raises?:? +(?:an? )?`?([A-Za-z_][\w.]*\w)", re.I)
_JSON_NAMES = {"true": True, "false": False, "null": None}
_UNPARSABLE = (SyntaxError, ValueError, TypeError, RecursionError, MemoryError)


@dataclass(frozen=True)
class StatedAnswer:
    """What a reply says that a call returns or raises, or that a script prints."""

    output: str | None = None
    raises: str | None = None
    stdout: str | None = None
    json_string: str | None = None
    """The answer's exact text if it stood in a JSON string, whose quotes may be a string's own."""


def without_thinking(reply: str) -> str:
    """What follows the thinking. Some servers drop the opening tag, and a cut drops the other."""
    reply = normalize(reply)
    opened = _THINKING_START.match(reply)
    if end := (_THINKING_END if opened else _LONE_THINKING_END).search(reply):
        return reply[end.end() :].strip()
    return "" if opened else reply.strip()


def unclosed_thinking(reply: str) -> str | None:
    """All that follows an opening tag that nothing closes, or `None` if there is no such tag.

    If the model finished its reply, it forgot to close the tag, and its answer is in here.
    """
    opened = _THINKING_START.match(reply)
    return reply[opened.end() :] if opened and not _THINKING_END.search(reply) else None


def fenced_code(reply: str) -> str:
    """The last block of Python (or else the last fenced block), or the reply if it has no fence."""
    reply = without_thinking(reply)
    blocks = list(_blocks(reply))
    python = [block for block in blocks if block[0].startswith("py")]
    return (python or blocks)[-1][1] if blocks else reply


def last_json(reply: str, keys: Collection[str]) -> dict[str, Any] | None:
    """The last JSON object that has one of the keys, amid any prose."""
    reply = without_thinking(reply)
    loose = map(_python_object, [*reversed([body for _, body in _blocks(reply)]), reply])
    for found in chain(reversed(list(_json_objects(reply))), loose):
        if isinstance(found, dict):
            for candidate in (found, *found.values()):  # Some models wrap it in another.
                if isinstance(candidate, dict) and any(key in candidate for key in keys):
                    return candidate
    return None


def last_answer(reply: str, *, script: bool = False) -> StatedAnswer | None:
    """The last answer in tags, a JSON field or an assertion, else a labelled or a bare value."""
    reply = without_thinking(reply)
    stated = list(_tagged(reply))
    if not stated and (field := _json_field(reply)):
        text, is_string = field
        answer = _printed(text) if script else _returned(text) or StatedAnswer(output=repr(text))
        return replace(answer, json_string=text if is_string else None)
    if script:
        return _printed(stated[-1][1]) if stated else None
    if stated := stated + _assertions(reply):
        return _returned(max(stated)[1])
    for text in [*_LABELLED.findall(reply)[-1:], reply]:
        found = _returned(text.removesuffix("."))
        if found and not (found.output and is_prose(found.output)):
            return found
    return None


def last_statement(reply: str) -> str | None:
    """The text that `last_answer` would read, for a question whose answer is no value.

    An assertion keeps both of its sides.
    """
    reply = without_thinking(reply)
    stated = list(_tagged(reply))
    if not stated and (field := _json_field(reply)):
        return _bare(field[0]) or None
    if stated := stated + _assertions(reply):
        return _bare(max(stated)[1]) or None
    labelled = _LABELLED.findall(reply)
    return _bare(labelled[-1].removesuffix(".") if labelled else reply) or None


def _assertions(reply: str) -> list[tuple[int, str]]:
    """Where each assertion of an equality starts, and its text."""
    found = ((match.start(), _assertion(match[1])) for match in _ASSERTION.finditer(reply))
    return [(start, assertion[0]) for start, assertion in found if assertion]


def _json_field(reply: str) -> tuple[str, bool] | None:
    """The last `answer` in a JSON object that starts a line, and whether it is a string.

    The field is read by itself, since the reasoning beside it often has quotes that break the JSON.
    """
    start = _ANSWER_OBJECT.search(reply)
    fields = list(_ANSWER_FIELD.finditer(reply, start.start())) if start else []
    if not fields:
        return None
    rest = reply[fields[-1].end() :]
    with suppress(ValueError, RecursionError):
        value, end = json.JSONDecoder(strict=False).raw_decode(rest)
        if _FIELD_END.match(rest, end):
            return (value, True) if isinstance(value, str) else (rest[:end], False)
    line, _, below = rest.partition("\n")
    line = line.strip() if below.lstrip().startswith("}") else line.strip().removesuffix("}")
    line = line.rstrip(", ")
    if len(line) > 1 and line[0] == line[-1] == '"':
        return line[1:-1], True
    return (line, False) if line else None


def _blocks(text: str) -> Iterator[tuple[str, str]]:
    """Each closed fenced block, as its language and its body."""
    opening, body = None, list[str]()
    for line in text.split("\n"):
        fence = _FENCE.fullmatch(line)
        if opening is None:
            opening, body = fence, []
        elif fence and len(fence[1]) >= len(opening[1]) and not fence[2].strip():
            code = "\n".join(body) + "\n"
            yield opening[2].strip().lower(), textwrap.dedent(code) if opening.start(1) else code
            opening = None
        else:
            body.append(line)


def _json_objects(text: str) -> Iterator[object]:
    decoder = json.JSONDecoder(strict=False)
    position = broken = 0
    while broken < _MAX_BROKEN_OBJECTS and (start := _OBJECT_START.search(text, position)):
        try:
            found, position = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            position, broken = start.end(), broken + 1
        else:
            yield found


class _JsonNames(ast.NodeTransformer):
    def visit_Name(self, node: ast.Name) -> ast.expr:
        return ast.Constant(_JSON_NAMES[node.id]) if node.id in _JSON_NAMES else node


def _python_object(text: str) -> object:
    """JSON as a Python programmer slips: trailing commas, single quotes, `True`, `\\'`."""
    try:
        tree = parse_expression(text[text.index("{") : text.rindex("}") + 1])
        return ast.literal_eval(_JsonNames().visit(tree))
    except _UNPARSABLE:
        return None


def _tagged(reply: str) -> Iterator[tuple[int, str]]:
    """Where each tagged answer ends, and its text."""
    start = None
    for tag in _TAG.finditer(reply):
        if not (tag[1] or tag[2]):
            start = tag.end()
        elif start is not None:
            yield tag.end(), reply[start : tag.start()]
            start = None


def _assertion(text: str) -> tuple[str, str] | None:
    """`assert f(x) == value` without the prose after it, and its right-hand side."""
    for source in (text, text.rpartition("`")[0], text.partition("`")[0]):
        try:
            statements = parse_module(source).body
        except _UNPARSABLE:
            continue
        match statements:
            case [ast.Assert(test=ast.Compare(ops=[ast.Eq()], comparators=[value]))]:
                return source, ast.get_source_segment(source, value) or ""
    return None


def _unfenced(text: str) -> str:
    return next((body for _, body in _blocks(text)), text)


def _bare(text: str) -> str:
    return _unfenced(text).strip().strip("*").strip("`").strip()


def _returned(text: str) -> StatedAnswer | None:
    text = _bare(text)
    if raised := _RAISES.match(text):
        return StatedAnswer(raises=raised[1])
    assertion = _assertion(text)
    return StatedAnswer(output=assertion[1] if assertion else text) if text else None


def _printed(text: str) -> StatedAnswer:
    raised = _RAISES.fullmatch(text.strip())
    if raised and raised[1].rpartition(".")[2][0].isupper():
        return StatedAnswer(raises=raised[1])
    printed = _unfenced(text).removeprefix("\n")
    return StatedAnswer(stdout=printed if printed.endswith("\n") or not printed else printed + "\n")


def is_prose(text: str) -> bool:
    value = parse_value(text)
    return isinstance(value, Opaque) and value.name is None
