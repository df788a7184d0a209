"""Whether an example's answer is what its docstring shows, by doctest's own rules."""

import doctest
import re
from dataclasses import dataclass

from exerscope_core.syntax.calls.examples import Example
from exerscope_core.traces.values import Opaque, compare, parse_value
from remind_core.prediction import Answer

_ADDRESS = re.compile(r" at (?:0x[0-9a-fA-F]*)?\.\.\.(?=>)")
_WITHOUT_MODULE = ("builtins", "__main__")
_ELLIPSIS = "It agrees with `# doctest: +ELLIPSIS`, which pytest turns on and doctest does not."


@dataclass(frozen=True)
class Verdict:
    agrees: bool | None
    remark: str | None = None
    """Explains the verdict where a look at the two texts would not."""


def of_evaluation(example: Example, answer: Answer, exception: str | None) -> Verdict:
    """`exception` is the end of the traceback, where that could be computed."""
    if not (example.raises or answer.raises):
        return _allowing_for_flags(example, _of_output(example, answer))
    if not needs_exception(example, answer):
        return Verdict(_same_class(example, answer))
    if exception is None:
        return Verdict(None, "The exception's class agrees, and its message is not known.")
    verdict = _check(example, example.exception or "", exception)
    if not verdict.agrees and not verdict.remark:
        verdict = Verdict(False, f"The traceback ends in `{exception.strip()}`.")
    return _allowing_for_flags(example, verdict)


def of_model(example: Example, answer: Answer) -> Verdict:
    """A model states a value and an exception's class, and not how Python would write them."""
    if example.raises or answer.raises:
        return Verdict(_same_class(example, answer))
    value = parse_value(answer.output or "None")
    verdict = _of_output(example, answer)
    if not verdict.agrees and not isinstance(value, Opaque):
        verdict = _of_output(example, Answer(output=repr(value), stdout=answer.stdout))
    if not verdict.agrees and not answer.stdout and answer.output:
        unsettled = compare(example.expected, answer.output) is None and isinstance(value, Opaque)
        verdict = Verdict(None) if unsettled else verdict
    return _allowing_for_flags(example, verdict)


def needs_exception(example: Example, answer: Answer) -> bool:
    """Whether the verdict turns on the exception's module and message."""
    if example.flags & doctest.IGNORE_EXCEPTION_DETAIL or not (example.raises and answer.raises):
        return False
    return _same_class(example, answer) or "..." in (example.exception or "")


def traceback_ending(parts: str) -> str | None:
    """From the `repr` of a list of the class's module and name, the message, and the notes."""
    match parse_value(parts):
        case [str(module), str(name), str(message), *notes]:
            name = name if module in _WITHOUT_MODULE else f"{module}.{name}"
            lines = [f"{name}: {message}" if message else name, *notes]
            return "".join(f"{line}\n" for line in lines)
    return None


def _same_class(example: Example, answer: Answer) -> bool:
    return example.raises == (answer.raises or "").rpartition(".")[2]


def _of_output(example: Example, answer: Answer) -> Verdict:
    value = "" if answer.output in (None, "None") else f"{answer.output}\n"
    got = (answer.stdout or "") + value
    shown = f"{example.expected}\n" if example.expected else ""
    verdict = _check(example, shown, got if got.endswith("\n") or not got else f"{got}\n")
    if value and _order_varies(parse_value(value)) and compare(example.expected, value):
        return Verdict(None, "The values are equal, but a set's order differs from run to run.")
    return verdict


def _check(example: Example, shown: str, got: str) -> Verdict:
    def passes(flags: int) -> bool:
        # An answer names an object without its address, for which the docstring has dots.
        texts = [shown, _ADDRESS.sub("", shown)] if flags & doctest.ELLIPSIS else [shown]
        return any(doctest.OutputChecker().check_output(text, got, flags) for text in texts)

    if passes(example.flags):
        return Verdict(True)
    return Verdict(False, _ELLIPSIS if passes(example.flags | doctest.ELLIPSIS) else None)


def _order_varies(value: object) -> bool:
    """Whether the value has a set whose order follows the hash seed or addresses."""
    if isinstance(value, set | frozenset) and len(value) > 1 and not _is_numeric(value):
        return True
    if isinstance(value, dict):
        return any(map(_order_varies, value.items()))
    if isinstance(value, Opaque):
        return _order_varies(value.arguments)
    return isinstance(value, list | tuple | set | frozenset) and any(map(_order_varies, value))


def _is_numeric(value: object) -> bool:
    if isinstance(value, tuple | set | frozenset):
        return all(map(_is_numeric, value))
    return isinstance(value, int | float | complex)


def _allowing_for_flags(example: Example, verdict: Verdict) -> Verdict:
    if verdict.agrees is False and example.unknown_flags:
        flags = ", ".join(example.unknown_flags)
        return Verdict(
            None, f"The texts differ, but another tool's option may allow that: {flags}."
        )
    return verdict
