"""Makes a command's JSON fit for a model: short, and with nothing that has to stay private."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from exerscope_core.context.narrowing.credentials import with_credentials
from exerscope_core.program import Program
from remind_core.agents.disclosure import Disclosure
from remind_server.wording import clipped

Json = dict[str, Any]

_WITHHELD = (
    "Values are withheld, since they may come from a credential, a given environment variable, "
    "a file of data or a module that git ignores. inspect still says whether your answer is right."
)
_WITHOUT_VALUES = {
    *("status", "engine", "python", "file", "function", "line", "verdict", "changed_line"),
    *("wrong", "confirmed", "checked_steps", "checked_values", "calls_tried", "calls_compared"),
    *("uncovered_lines", "unreached_lines", "reach"),
}
"""The fields whose text no evaluated value can be part of."""
_TELLING_WHEN_EMPTY = {"calls", "functions", "findings", "uncovered_lines"}
_LONGEST_TEXT, _LONGEST_LIST = 4000, 200


def disclosure_for(program: Program, files_read: Collection[str], root: Path) -> Disclosure:
    """An old version is evaluated in a copy, but its files are judged by the rules of `root`."""
    project = program.project and replace(program.project, root=root)
    # These modules reach the engine as text, so it does not list them as read.
    given = {file.name for file in (*program.others, *(project.imported if project else ()))}
    return Disclosure(with_credentials(replace(program, project=project)), {*files_read, *given})


def without_arguments(program: Program) -> Program:
    """Without what the agent wrote itself, which is no secret from it."""
    standing = {key: program.assume[key] for key in program.standing}
    return replace(program, call=None, stdin="", assume=standing)


def disclosed(data: Json, disclosures: Iterable[Disclosure]) -> Json:
    """All of it, or only the fields that hold no value."""
    told = {name: value for name, value in data.items() if name not in _WITHOUT_VALUES}
    text = "\n".join(_texts(told))
    if not text or all(one.allows(text) for one in disclosures):
        return data
    return {name: data[name] for name in data if name not in told} | {"withheld": _WITHHELD}


def _texts(data: object) -> Iterator[str]:
    if isinstance(data, str):
        yield data
    elif isinstance(data, dict | list):
        for part in data.values() if isinstance(data, dict) else data:
            yield from _texts(part)


def compact(data: Any) -> Any:
    """Without empty fields. What is too long is cut, and ends in `…`."""
    if isinstance(data, dict):
        return {
            compact(name): compact(value)
            for name, value in data.items()
            if value not in (None, "", [], {}) or name in _TELLING_WHEN_EMPTY
        }
    if isinstance(data, list):
        left_out = [f"… {len(data) - _LONGEST_LIST} more"] if data[_LONGEST_LIST:] else []
        return [*map(compact, data[:_LONGEST_LIST]), *left_out]
    return sendable(clipped(data, _LONGEST_TEXT)) if isinstance(data, str) else data


def sendable(text: str) -> str:
    """A lone surrogate, which a program may print, cannot be written as UTF-8."""
    return text.encode(errors="backslashreplace").decode()
