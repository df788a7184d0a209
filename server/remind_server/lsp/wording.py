"""A result in words."""

import re

from remind_core.prediction import Answer, Prediction
from remind_server.lsp.results import Result

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_STATUS = {
    "evaluated": "The sandbox evaluated the code. No model was asked.",
    "conditional": "Computed, if its conditions hold.",
    "unchecked": "Nothing of the model's answer was checked.",
    "confirmed": "The sandbox reached the model's answer, with no assumption.",
    "consistent": "No error was found in the model's reasoning, but its answer is not proven.",
    "disputed": "An error or a disagreement in the model's reasoning is still open.",
    "undecided": "The sandbox cannot know the answer.",
    "failed": "The model gave no usable answer.",
}


def one_line(text: str, width: int) -> str:
    """Text that fits in a lens or a hint, with control characters made visible."""
    text = _CONTROL.sub(lambda found: repr(found[0])[1:-1], text[: width + 1])
    return text if len(text) <= width else f"{text[: width - 1]}…"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number:,} {noun}s"


def answer(given: Answer) -> str:
    """`→ 3`, `raises KeyError` or `prints 'a'`. Empty if there is no answer."""
    if given.raises:
        return f"raises {given.raises}"
    printed = f"prints {given.stdout!r}"
    if given.output is None:
        return "" if given.stdout is None else printed
    return f"→ {given.output}, {printed}" if given.stdout else f"→ {given.output}"


def headline(prediction: Prediction, width: int = 60) -> str:
    """The answer. The sandbox's comes first where it is not the model's."""
    own, evaluated = one_line(answer(prediction), width), prediction.evaluated
    if evaluated is None or (own and evaluated.agrees_with(prediction) is not False):
        return own
    return f"{one_line(answer(evaluated), width)} (evaluated; model {own or 'gave no answer'})"


def title(result: Result) -> str:
    prediction = result.prediction
    call = one_line(result.watch.query.call or "script", 50)
    parts = [f"{call} {headline(prediction)}".rstrip(), prediction.status]
    if prediction.repaired:
        parts.append(f"{len(prediction.repaired)} repaired")
    if prediction.assumptions:
        parts.append(counted(len(prediction.assumptions), "assumption"))
    if result.run_agrees is not None:
        parts.append("the real run agrees" if result.run_agrees else "the real run differs")
    return " · ".join(parts)


def reason(result: Result) -> str | None:
    """Why there is no answer."""
    prediction = result.prediction
    file = prediction.stopped_at.file if prediction.stopped_at else None
    return prediction.reason and result.watch.placement.renumbered(prediction.reason, file)


def explanation(result: Result) -> list[str]:
    prediction = result.prediction
    sentences = [_STATUS[prediction.status], reason(result)]
    sentences += [f"The call leaves {name} as {v}." for name, v in prediction.mutated.items()]
    return [sentence for sentence in (*sentences, *prediction.notes) if sentence]
