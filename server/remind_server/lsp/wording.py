"""A result in words."""

import re

from remind_core.prediction import Answer, Prediction
from remind_server import search_wording
from remind_server.lsp.state.results import DifferenceResult, Result
from remind_server.wording import (
    counted,
    dissent,
    engine_sentence,
    meaning,
    proviso,
    raising,
    risk_sentence,
    steps_checked,
)

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def one_line(text: str, width: int) -> str:
    """Text that fits in a lens or a hint, with control characters made visible."""
    text = _CONTROL.sub(lambda found: repr(found[0])[1:-1], text[: width + 1])
    return text if len(text) <= width else f"{text[: width - 1]}…"


def answer(given: Answer) -> str:
    """`→ 3`, `raises KeyError` or `prints 'a'`. Empty if there is no answer."""
    if given.raises:
        return f"raises {given.raises}"
    printed = f"prints {given.stdout!r}"
    if given.output is None:
        return "" if given.stdout is None else printed
    return f"→ {given.output}, {printed}" if given.stdout else f"→ {given.output}"


def headline(prediction: Prediction, width: int = 60) -> str:
    """The answer with its condition. An evaluated one comes before the model's."""
    evaluated = prediction.evaluated
    if evaluated is None:
        would = f"would return {prediction.returns}" if prediction.returns else ""
        return one_line(answer(prediction) or would, width)
    text = raising(evaluated.raises, prediction.message) if evaluated.raises else answer(evaluated)
    text = one_line(text, width) + one_line(proviso(prediction.conditions), 400)
    if models := dissent(prediction):
        return f"{text} (evaluated; model {one_line(answer(models), width) or 'gave no answer'})"
    return text


def status(prediction: Prediction) -> str:
    """The status and, for `consistent`, how much it rests on."""
    if prediction.status != "consistent":
        return prediction.status
    return f"consistent · {steps_checked(prediction).removesuffix(' by evaluation')}"


def title(result: Result) -> str:
    prediction = result.prediction
    call = one_line(result.watch.query.call or "script", 50)
    parts = [f"{call} {headline(prediction)}".rstrip(), status(prediction)]
    if raised := prediction.raised_at:
        parts.append(place(result, raised.file, raised.line))
    if len(prediction.needed) > 1:
        parts.append(counted(len(prediction.needed), "unknown value"))
    if prediction.repaired:
        parts.append(f"{len(prediction.repaired)} repaired")
    if prediction.assumptions:
        parts.append(counted(len(prediction.assumptions), "assumption"))
    if prediction.risk and result.run_agrees is None:
        parts.append(f"{prediction.risk.level} risk")
    if result.run_agrees is not None:
        verdict = "the real run agrees" if result.run_agrees else "the real run differs"
        whom = " with the model" if result.run_agrees else " from the model"
        parts.append(verdict + whom if dissent(prediction) else verdict)
    return " · ".join(parts)


def difference(found: DifferenceResult, width: int) -> str:
    """`f(3) → 0 now, and → 1 at the last commit`."""
    call, sides = found.difference.call, (found.difference.after, found.difference.before)
    now, then = (one_line(search_wording.answer(side.execution), width) for side in sides)
    return f"{one_line(call, width)} {now} now, and {then} at the last commit"


def reason(result: Result) -> str | None:
    """Why there is no answer."""
    prediction = result.prediction
    file = prediction.stopped_at.file if prediction.stopped_at else None
    return prediction.reason and result.watch.placement.renumbered(prediction.reason, file)


def place(result: Result, file: str | None, line: int) -> str:
    """`line 4` or `line 4 of app/models.py`, by the number that the line has now."""
    words = result.watch.placement.renumbered(f"line {line}", file)
    return f"{words} of {one_line(file, 200)}" if file else words


def explanation(result: Result, *, with_lists: bool = True) -> list[str]:
    """The status in words, and what else is known. The lists are of conditions and unknowns."""
    prediction = result.prediction

    def at(file: str | None, line: int | None) -> str:
        return f" on {place(result, file, line)}" if line else ""

    said, steps = meaning(prediction), steps_checked(prediction)
    sentences = [
        said[0].upper() + said[1:],
        risk_sentence(prediction),
        reason(result),
        engine_sentence(prediction),
    ]
    if steps and prediction.method != "evaluate":
        sentences.append(f"{steps}.")
    if raised := prediction.raised_at:
        sentences.append(f"The exception is raised{at(raised.file, raised.line)}.")
    if with_lists:
        sentences += [f"Condition{at(c.file, c.line)}: {c.text}." for c in prediction.conditions]
        sentences += [f"Unknown{at(u.file, u.line)}: `{u.expression}`." for u in prediction.needed]
    sentences += [f"The call leaves {name} as {v}." for name, v in prediction.mutated.items()]
    return [sentence for sentence in (*sentences, *prediction.notes) if sentence]
