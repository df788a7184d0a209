"""Grades answers by the rules of REval (Chen et al., ICSE 2025)."""

import re

from exerscope_core.source import lines_of
from exerscope_core.traces.values import parse_value, same_value
from remind_core.study.tasks.questions import NIL, NO_LINE, Question

_FLOAT_TOLERANCE = 1e-6
_NUMBERED = re.compile(r"(?:line )?(-1|\d{1,9})\s*(?:[|:].*)?", re.I)
_WITH_TYPE = re.compile(r"(.*);\s*(?:<class ')?([\w.]+)(?:'>|\[.*\])?", re.S)
_TYPES = {kind.__name__: kind for kind in (int, float, bool, list, tuple, set, dict, bytes)}


def is_right_at_probe(question: Question, answer: str | None) -> bool:
    """As in REval, no answer about coverage is taken for NO."""
    truth = question.truth
    assert truth is not None
    if question.task == "coverage":
        return (answer == "YES") == truth.covered
    if answer is None:
        return False
    if question.task == "path":
        return not lines_named(question, answer).isdisjoint(truth.next_lines)
    if answer == NIL or not truth.values:
        return answer == NIL and not truth.values
    return any(same_state(answer, value) for value in truth.values)


def lines_named(question: Question, answer: str) -> set[int]:
    """A number names its line, and code names every line that reads the same."""
    if numbered := _NUMBERED.fullmatch(answer.strip()):
        return {max(int(numbered[1]), NO_LINE)}
    lines = enumerate(lines_of(question.case.code), 1)
    return {number for number, line in lines if line.strip() and line.strip() == answer.strip()}


def same_state(answer: str, value: str) -> bool:
    """The type counts, so `1` is neither `1.0` nor `True`. REval's `VALUE; TYPE` is read too."""
    if typed := _WITH_TYPE.fullmatch(answer):
        answer, named = typed[1].strip(), typed[2].lower()
        found = type(parse_value(answer))
        if named in ("str", "string"):
            answer = answer if found is str else repr(answer)
        elif _TYPES.get(named, found) is not found:
            return False
    stated, real = parse_value(answer), parse_value(value)
    if type(stated) is not type(real):
        return False
    if isinstance(stated, float) and isinstance(real, float):
        return abs(stated - real) < _FLOAT_TOLERANCE or same_value(answer, value)
    return same_value(answer, value)
