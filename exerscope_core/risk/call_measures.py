"""What a call adds to the measures of the code, with its evaluation or with a model's answer."""

import ast
import re
from collections import Counter
from dataclasses import replace

from exerscope_core.program import Program
from exerscope_core.risk.features import Measures
from exerscope_core.risk.file_measures import Subject
from exerscope_core.source import parse
from exerscope_core.traces.execution import Execution, Limits
from exerscope_core.traces.values import Opaque, parse_value

_LIMITS = Limits(seconds=5, events=5000)
_WORD = re.compile(r"\w+")
_LONG_DECIMAL = re.compile(r"\d\.\d{3}")
_TRIVIAL = ("True", "False", "None", "''", "[]", "{}", "()", "set()", "0", "-1")
_JSON_WORDS = {"true": "True", "false": "False", "null": "None"}


def with_evaluation(subject: Subject, program: Program) -> Measures:
    """Evaluates the call in the sandbox."""
    from exerscope_core.evaluation.evaluator import evaluate

    return with_execution(subject, program, evaluate(program, limits=_LIMITS))


def with_execution(subject: Subject, program: Program, execution: Execution) -> Measures:
    code = subject.measures
    result = execution.output or execution.raises or execution.stdout.strip()
    visits = _visits(program, execution)
    busiest, iterations = max(visits.items(), key=lambda item: item[1], default=(None, 0))
    amounts = code.amounts | _call_amounts(subject, program, result, execution.decided)
    amounts |= {
        "steps": len(execution.events),
        "iterations": iterations,
        "unknown-output": not execution.decided,
    }
    lines = code.lines | ({"iterations": [busiest]} if busiest else {})
    from_callees = dict(code.from_callees)
    if execution.decided and execution.complete:
        # A construct then counts as often as its line ran, and code that never ran does not.
        for name, places in subject.places.items():
            lines[name] = [line for line in places if visits[line]]
            amounts[name] = sum(visits[line] for line in places)
            from_callees.pop(name, None)
    return replace(code, amounts=amounts, lines=lines, from_callees=from_callees)


def with_answer(subject: Subject, program: Program, answer: str) -> Measures:
    """`answer` is the model's own, as `repr` text or as printed. Nothing is evaluated."""
    answer = answer.strip()
    answer = _JSON_WORDS.get(answer, answer)
    value = parse_value(answer)
    if isinstance(value, str):
        answer = repr(value)
    elif isinstance(value, Opaque) and not value.name and not answer.startswith((*"<[({",)):
        answer = repr(answer)  # Models often leave the quotes off a string.
    amounts = _call_amounts(subject, program, answer, is_known=True)
    return replace(subject.measures, amounts=subject.measures.amounts | amounts)


def _call_amounts(
    subject: Subject, program: Program, result: str, is_known: bool
) -> dict[str, float]:
    given = (program.call or "") + program.stdin
    written = given + subject.text
    words = written + "TrueFalseNone"
    amounts: dict[str, float] = {
        "input-size": len(given),
        "input-decimals": len(_LONG_DECIMAL.findall(given)),
        "output-size": len(result),
        "new-text": sum(len(word) for word in _WORD.findall(result) if word not in words),
        "digits": _longest_number(result),
        "decimals": len(_LONG_DECIMAL.findall(result)),
    }
    if not is_known:
        return amounts
    value = parse_value(result)
    return amounts | {
        "text-output": isinstance(value, str),
        "number-output": type(value) in (int, float),
        "object-output": _holds_an_object(value),
        "empty-output": isinstance(value, list | tuple | dict | set) and not value,
        "vague-output": "..." in result or " at 0x" in result,
        "unlikely-output": _unlikelihood(value, subject.measures.amounts),
        "output-items": result.count(","),
        "boolean-output": isinstance(value, bool),
        "trivial-output": result in _TRIVIAL,
        "echo": len(result) > 2 and result.replace('"', "'") in written.replace('"', "'"),
    }


def _unlikelihood(value: object, code: dict[str, float]) -> float:
    """The chance that the code returns a kind of thing which this value is not."""
    is_whole = isinstance(value, list | tuple | dict | set | Opaque)
    fits = {
        "returns-boolean": isinstance(value, bool),
        "returns-constant": not is_whole,
        "returns-collection": is_whole,
        "returns-self": is_whole,
    }
    return sum(code.get(kind, 0) for kind, is_fit in fits.items() if not is_fit)


def _holds_an_object(value: object) -> bool:
    """A dictionary counts too, since that is how JSON writes an object."""
    if isinstance(value, list | tuple | set):
        return any(map(_holds_an_object, value))
    if isinstance(value, Opaque):
        return bool(value.name) or value.text.startswith(("<", "{"))
    return isinstance(value, dict)


def _longest_number(text: str) -> int:
    digits = "".join(c if c.isdigit() else " " for c in text)
    return max(map(len, digits.split()), default=0)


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
