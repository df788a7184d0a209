"""Finds the program that a prompt asks about, for logs that hold it nowhere else."""

import re
from dataclasses import dataclass

from exerscope_core.datasets.syntax import defined_names, expression
from exerscope_core.source import is_python, normalize

_BLOCK = re.compile(r"\[PYTHON\](.*?)\[/PYTHON\]|^```\w*[ \t]*\n(.*?)^```", re.DOTALL | re.M)
_UNMARKED = re.compile(r"(?:^(?:def |class |import |from |@).*\n(?:(?:[ \t].*)?\n)*)+", re.M)
_OUTPUT_ASKED = re.compile(r"^assert (.+?) *== *(?:\?+ *$|\s*\Z)", re.M)
_INPUT_ASKED = re.compile(r"^assert ([\w.]+)\(\?+\) *== *(.+)", re.M)
_MOST_BRACKETS = 200


@dataclass(frozen=True)
class Question:
    code: str | None = None
    call: str | None = None
    function: str | None = None
    """Set, with `output`, if the prompt asks for an input of this function."""
    output: str | None = None


def question_in(prompt: str) -> Question:
    """The last program is the one asked about, since worked examples come before it."""
    prompt = normalize(prompt)
    start, end, code = _last_program(prompt)
    if found := _INPUT_ASKED.findall(prompt, start):
        return Question(code, function=found[-1][0], output=found[-1][1].strip())
    if found := _OUTPUT_ASKED.findall(prompt, start):
        return Question(code, found[-1])
    names = defined_names(code or "")
    return Question(code, _call_in(prompt[end:], names) or _call_in(prompt[:start], names))


def _last_program(prompt: str) -> tuple[int, int, str | None]:
    """Where it starts and ends, and its code without the assertion that holds the question."""
    for block in [*_BLOCK.finditer(prompt)][::-1] or [*_UNMARKED.finditer(prompt)][::-1]:
        text = block[block.lastindex or 0]
        code = _INPUT_ASKED.sub("", _OUTPUT_ASKED.sub("", text)).strip("\n")
        if code.strip() and is_python(code) and (defined_names(code) or "print(" in code):
            return block.start(), block.end(), code
    return 0, 0, None


def _call_in(prose: str, names: set[str]) -> str | None:
    """The one call of the program that the prose has. With several, the question is not known."""
    calls, position = set(), 0
    for start in re.finditer(r"(?<![\w.])(\w+)[\w.]*\(", prose):
        if start[1] not in names or start.start() < position:
            continue
        line = prose[start.start() :].partition("\n")[0]
        ends = [bracket.end() for bracket in re.finditer(r"\)(?![.(]\w)", line)][:_MOST_BRACKETS]
        if call := next((line[:end] for end in ends if expression(line[:end])), None):
            calls.add(call)
            position = start.start() + len(call)
    return calls.pop() if len(calls) == 1 else None
