"""What a result rests on, in the words that the terminal and the editor share."""

from collections.abc import Sequence

from exerscope_core.program import EngineName
from exerscope_core.traces.execution import Condition
from remind_core.prediction import Answer, Prediction

_BOUNDARIES: dict[EngineName, str] = {
    "native": ", confined by the kernel",
    "wasm": " in WebAssembly",
    "guarded": ", guarded by audit hooks alone",
}
_CONDITION_WIDTH = 120


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def clipped(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def proviso(conditions: Sequence[Condition]) -> str:
    """What follows an answer in a headline: ` if os.remove(path) succeeds`, or nothing."""
    if not conditions:
        return ""
    more = f" (and {counted(len(conditions) - 1, 'more condition')})" if conditions[1:] else ""
    return f" if {clipped(conditions[0].text, _CONDITION_WIDTH)}{more}"


def raising(raises: str, message: str | None) -> str:
    return f"raises {raises}: {message}" if message else f"raises {raises}"


def python_in_words(engine: EngineName | None, version: str | None) -> str:
    """`Python 3.12.4, confined by the kernel`."""
    return " ".join(filter(None, ["Python", version])) + (_BOUNDARIES[engine] if engine else "")


def dissent(prediction: Prediction) -> Answer | None:
    """The model's answer, where there is an evaluated one that it is not known to equal."""
    evaluated = prediction.evaluated
    is_borne_out = prediction.status == "confirmed" or prediction.method == "evaluate"
    if evaluated is None or is_borne_out or evaluated.agrees_with(prediction):
        return None
    return Answer.of(prediction)


def steps_checked(prediction: Prediction) -> str:
    """`3 of 5 steps checked by evaluation`, or nothing for an answer with no trace."""
    if prediction.trace is None:
        return ""
    listed = counted(sum(not step.skip for step in prediction.trace.steps), "step")
    if prediction.graph_steps:
        return f"{prediction.graph_steps:,} of {listed} checked against the graph alone"
    return f"{prediction.checked_steps:,} of {listed} checked by evaluation"


def meaning(prediction: Prediction) -> str:
    """What the status says of this prediction, as it reads after `evaluated: `."""
    computed = f"computed by {python_in_words(prediction.engine, prediction.python)}"
    given = ", from the values that you gave" if prediction.assumptions else ""
    after = ", after feedback" if prediction.repaired else ""
    match prediction.status:
        case "evaluated":
            return f"{computed}{given}. No model was asked."
        case "conditional":
            holds = "conditions hold" if prediction.conditions[1:] else "condition holds"
            model = f"The model's answer is the same{after}"
            model = "No model was asked" if prediction.method == "evaluate" else model
            return f"{computed}{given}. It is true if its {holds}. {model}."
        case "confirmed":
            return f"the model's answer is the one {computed}{after}."
        case "consistent" if prediction.assumptions:
            return "no error was found, but the answer rests on assumptions."
        case "consistent":
            return "no error was found, but the answer is not proven."
        case "unchecked":
            return "this is a model's answer, and nothing of it was checked."
        case "disputed":
            return _dispute(prediction)
        case "undecided":
            return "evaluation cannot know the answer."
        case "failed":
            return "the model gave no usable answer."


def _dispute(prediction: Prediction) -> str:
    if any(finding.severity == "error" for finding in prediction.findings):
        return "the model's trace still has an error."
    if any(finding.kind == "unsettled-output" for finding in prediction.findings):
        return "the model's answer cannot be read as the evaluated one."
    return "the traces of the code and of its variants still disagree."


def risk_sentence(prediction: Prediction) -> str | None:
    """What goes beside an answer that is not proven."""
    if (risk := prediction.risk) is None:
        return None
    causes = f", mainly from {'; '.join(risk.causes[:2])}" if risk.causes else ""
    return f"Risk that this answer is wrong: {risk.level} (rank {risk.rank} of 100){causes}."


def engine_sentence(prediction: Prediction) -> str | None:
    """Which Python took part, for the statuses whose `meaning` does not say so."""
    if prediction.engine is None or prediction.status in ("evaluated", "conditional", "confirmed"):
        return None
    return f"Evaluation used {python_in_words(prediction.engine, prediction.python)}."
