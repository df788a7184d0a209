"""The prompts, each in a file beside this one, and how a program is shown in them."""

import ast
import re
from collections.abc import Iterator, Mapping
from functools import cache
from importlib.resources import files
from string import Template
from typing import Any

from exerscope_core.context.interpreter import find_interpreter
from exerscope_core.context.needed_python import too_new
from exerscope_core.context.slices.stand_ins import MISSING_MODULE
from exerscope_core.program import Program, SourceFile
from exerscope_core.source import lines_of, parse
from exerscope_core.syntax.newer.nodes import StringWithFields
from remind_core.agents.masking import masked
from remind_core.models.protocol import Message, Request

_WORD = re.compile(r"\w+")
_LONGEST_REPEATED_CALL = 1000


def prompt(name: str, /, **values: object) -> str:
    """The text of `NAME.md`, with its `$placeholders` filled in."""
    return _template(name).substitute(values).strip()


def request(instructions: str, task: str, schema: Mapping[str, Any] | None = None) -> Request:
    return Request((Message("system", instructions), Message("user", task)), schema)


def record(**fields: Mapping[str, Any]) -> dict[str, Any]:
    """The schema of an object, in the form that strict structured output demands."""
    return {
        "type": "object",
        "properties": fields,
        "required": list(fields),
        "additionalProperties": False,
    }


def task(program: Program, *, numbered: bool = True) -> str:
    """All that a model is told about a program: the call, its code, its input and the call again.

    A baseline gets a benchmark's program in the bare form in which those are published.
    """
    program = masked(program)
    files = files_sent(program)
    parts = [_opening(program)] if numbered or program.project else []
    parts.append(_listing(program.entry, numbered=numbered, title="Code"))
    parts += [
        _listing(file, numbered=numbered, title=f"File {file.name} (module {file.module})")
        for file in files[1:]
    ]
    code = "\n".join([*(file.text for file in files), *program.settings.setup])
    if f"from {MISSING_MODULE} import" in code:
        parts.append(prompt("left_out"))
    parts += _surroundings(program, code)
    if program.credentials:
        parts.append(prompt("credentials"))
    if program.call is None:
        parts.append("There is no call: the code runs as a script, with `__name__ == '__main__'`.")
    else:
        parts.append(f"Call:\n{fenced(program.call)}")
    return "\n\n".join(parts)


def files_sent(program: Program) -> list[SourceFile]:
    return [program.entry, *filter(_holds_code, program.others)]


def _opening(program: Program) -> str:
    found = find_interpreter(program.project.root if program.project else None, program.settings)
    newer = too_new(program, found.version) if found.is_ours else None
    version = found.wanted or ".".join(map(str, newer.needed if newer else found.version or ()))
    python = f"Python {version}".strip()
    where = f", the file {program.entry.name}" if program.project else ""
    if program.call is None:
        return f"{python} runs the code below{where} as a script."
    if len(program.call) > _LONGEST_REPEATED_CALL:
        return f"{python} loads the code below{where}, and evaluates the call at the end."
    return f"{python} loads the code below{where}, and evaluates this:\n{fenced(program.call)}"


def _holds_code(file: SourceFile) -> bool:
    """A module that only passes names on, as a package often does, says nothing."""
    return any(
        not isinstance(node, ast.Import | ast.ImportFrom)
        or any(alias.asname not in (None, alias.name) for alias in node.names)
        for node in parse(file.for_model, file.name).body
    )


def _surroundings(program: Program, code: str) -> Iterator[str]:
    """The set-up, the input and the given values. Of the project's, those named in `code`."""
    words = set(_WORD.findall(f"{code}\n{program.call or ''}"))
    if setup := "\n".join(program.settings.setup):
        yield f"{prompt('setup')}\n{fenced(setup, 'python')}"
    if program.settings.env is not None:
        named = [f"{name}={value}" for name, value in program.settings.env.items() if name in words]
        if named:
            yield "Environment variables:\n" + fenced("\n".join(named))
        yield f"Any {'other ' * bool(named)}environment variable that the code names is unset."
    if program.stdin:
        yield f"Standard input:\n{fenced(program.stdin)}"
    given = [
        f"{expression} = {value}"
        for expression, value in program.assume.items()
        if expression not in program.standing or words.issuperset(_WORD.findall(expression)[:1])
    ]
    if given:
        yield "Take these values as given:\n" + fenced("\n".join(given))
    if any(")#" in each for each in given):
        yield "After a call, `#2` means the second such call, and `#*` means every one."


def code_alone(program: Program) -> str:
    """The entry file, for a model to rewrite."""
    return _listing(masked(program).entry, numbered=False, title="Code")


def _listing(file: SourceFile, *, numbered: bool, title: str) -> str:
    """A file without the blank lines that stand for what was left out. Numbers are the file's."""
    lines = lines_of(file.text.rstrip())
    quoted = _lines_in_strings(file)
    shown = []
    for number, line in enumerate(lines, 1):
        if line.strip() or number in quoted:
            shown.append(f"{number} | {line}" if numbered else line)
        elif not numbered and shown and shown[-1]:
            shown.append("")
    if numbered:
        width = len(str(len(lines)))
        shown = [" " * (width - line.index(" ")) + line for line in shown]
    return f"{title}:\n" + fenced("\n".join(shown), "" if numbered else "python")


def fenced(text: str, language: str = "") -> str:
    """A Markdown block whose fence is longer than any in the text."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    body = text.removesuffix("\n")
    return f"{fence}{language}\n{body}\n{fence}"


def _lines_in_strings(file: SourceFile) -> set[int]:
    return {
        line
        for node in ast.walk(parse(file.text, file.name))
        if isinstance(node, ast.Constant | StringWithFields)
        for line in range(node.lineno + 1, node.end_lineno or node.lineno)
    }


@cache
def _template(name: str) -> Template:
    return Template(files(__name__).joinpath(f"{name}.md").read_text(encoding="utf-8"))
