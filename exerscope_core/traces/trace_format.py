"""Reads a trace from JSON data, as models and researchers write it."""

import json
import re
from typing import Any

from exerscope_core.errors import InputError
from exerscope_core.replies import last_json, unclosed_thinking
from exerscope_core.traces.trace import Step, Trace

MAX_STEPS = 1_000_000
MAX_VALUE_CHARACTERS = 1_000_000
_LINE_NUMBER = re.compile(r" *[1-9][0-9]{0,11}(\.0)? *")
_QUOTING = re.compile(r"^(?:> ?)+", re.MULTILINE)
_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\\n]|\\.)*")|(?<=[\s,])// .*')
_RETYPED = str.maketrans("\u201c\u201d\u2018\u2019\u00a0", "\"\"'' ", "\u200b")


def read_trace(data: object) -> Trace:
    """A trace from parsed JSON. Unknown fields are ignored, and `null` means "not stated".

    `set` is an object, or a list of `{"name", "value"}`. A value that is not text stands for its
    own `repr`. Raises `InputError`, with the position, for anything that cannot be read.
    """
    if not isinstance(data, dict):
        raise InputError(f"A trace is a JSON object with `steps`, not {_shown(data)}.")
    steps = data.get("steps")
    if not isinstance(steps, list):
        raise InputError("The trace has no list of `steps`.")
    if len(steps) > MAX_STEPS:
        raise InputError(f"The trace has more steps than the limit of {MAX_STEPS:,}.")
    raises = _text(data, "raises", "The trace") or None
    output = data.get("output")
    if output is not None:
        output = _value(output, "The trace's `output`").strip() or None
    if raises and output not in (None, "None"):
        raise InputError("The trace has both an `output` and `raises`, but a call ends in one way.")
    return Trace(
        steps=[_step(step, f"The trace's steps[{index}]") for index, step in enumerate(steps)],
        output=None if raises else output,
        raises=raises,
        stdout=_text(data, "stdout", "The trace"),
    )


def trace_in_reply(reply: str) -> dict[str, Any] | None:
    """The data of the last trace in text from a chat, found as in a model's own reply.

    A chat's page also curls quotes and hardens spaces, a quoted message has `>` on each line, and
    a model that was given no schema writes `//` comments.
    """
    text = unclosed_thinking(reply) or reply
    retyped = _QUOTING.sub("", text).translate(_RETYPED)
    retyped = _STRING_OR_COMMENT.sub(lambda found: found[1] or "", retyped)
    return last_json(text, ["steps"]) or last_json(retyped, ["steps"])


def unread_fields(data: dict[str, Any]) -> list[str]:
    """The fields of the steps of a trace that `read_trace` accepted, which it passed over."""
    steps = (step for step in data["steps"] if isinstance(step, dict))
    names = dict.fromkeys(name for step in steps for name in step if step[name] is not None)
    return [_encodable(name) for name in names if name not in Step.model_fields]


def _step(data: object, place: str) -> Step:
    if isinstance(data, int):
        data = {"line": data}
    if not isinstance(data, dict):
        raise InputError(f"{place} is {_shown(data)}, not an object with a `line` or `skip`.")
    if _truth(data, "skip", place):
        return Step(skip=True)
    return Step(
        line=_line(data.get("line"), place),
        file=_text(data, "file", place) or None,
        set=_values(data.get("set"), place),
        branch=_truth(data, "branch", place),
    )


def _line(line: object, place: str) -> int:
    if line is None:
        raise InputError(f"{place} has neither a `line` nor `skip`.")
    if type(line) is int and line > 0:
        return line
    if isinstance(line, str | float) and _LINE_NUMBER.fullmatch(str(line)):
        return int(float(line))
    raise InputError(f"{place} has {_shown(line)} as its `line`, not a number from 1.")


def _values(values: object, place: str) -> dict[str, str]:
    if values is None:
        return {}
    if isinstance(values, list):
        values = dict(_pair(pair, place) for pair in values)
    if not isinstance(values, dict):
        raise InputError(f"{place} has {_shown(values)} as its `set`, not names with values.")
    return {str(name).strip(): _value(value, f"{place}.set") for name, value in values.items()}


def _pair(pair: object, place: str) -> tuple[str, object]:
    match pair:
        case {"name": str(name), "value": value} | [str(name), value]:
            return name, value
    raise InputError(f"{place} has {_shown(pair)} in its `set`, not a `name` with a `value`.")


def _value(value: object, place: str) -> str:
    try:
        text = value if isinstance(value, str) else repr(value)
    except (RecursionError, ValueError):
        raise InputError(f"{place} holds a value that is too large or too deep.") from None
    if len(text) > MAX_VALUE_CHARACTERS:
        raise InputError(
            f"{place} holds a value longer than the limit of {MAX_VALUE_CHARACTERS:,} characters."
        )
    return _encodable(text)


def _text(data: dict[object, object], name: str, place: str) -> str | None:
    value = data.get(name)
    if value is not None and not isinstance(value, str):
        raise InputError(f"{place} has {_shown(value)} as its `{name}`, not text.")
    return value and _encodable(value)


def _truth(data: dict[object, object], name: str, place: str) -> bool | None:
    value = data.get(name)
    if isinstance(value, str) and value.lower() in ("true", "false"):
        return value.lower() == "true"
    if value not in (None, True, False):
        raise InputError(f"{place} has {_shown(value)} as its `{name}`, not true or false.")
    return None if value is None else bool(value)


def _encodable(text: str) -> str:
    """JSON can spell half of a surrogate pair, which no output can then carry."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def _shown(value: object) -> str:
    if isinstance(value, list | dict):
        return "a list" if isinstance(value, list) else "an object"
    text = json.dumps(value, default=repr)
    return text if len(text) <= 40 else f"{text[:39]}…"
