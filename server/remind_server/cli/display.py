"""Predictions, findings and traces as a person reads them in a terminal."""

import re
import shlex
import textwrap
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from exerscope_core.program import Program
from exerscope_core.source import lines_of
from exerscope_core.trace import Step, Trace
from remind_core.findings import Finding
from remind_core.prediction import Answer, Prediction, Status
from remind_server.cli.folding import shown_steps
from remind_server.cli.terminal import Style, plain, style, table

if TYPE_CHECKING:
    from remind_core.doctests import DoctestResult

__all__ = ["show_doctests", "show_findings", "show_prediction", "show_trace"]

_CODE_WIDTH, _VALUES_WIDTH, _SOURCE_WIDTH = 44, 44, 160
_READS_INPUT = re.compile(r"(?<![\w.])(input\(|sys\.stdin\b|open\(0\b)")
_STYLES: dict[Status, Style] = {
    "evaluated": "green",
    "conditional": "yellow",
    "confirmed": "green",
    "unchecked": "yellow",
    "consistent": "yellow",
    "disputed": "red",
    "undecided": "yellow",
    "failed": "red",
}
_lines = lru_cache(maxsize=32)(lines_of)


def show_prediction(program: Program, prediction: Prediction) -> None:
    """The answer, how far it can be trusted and why, and then the trace."""
    _show_answer(program, prediction)
    print(f"{style(prediction.status, _STYLES[prediction.status])}: {plain(_meaning(prediction))}")
    if prediction.status == "undecided":
        _show_way_on(program, prediction)
    elif prediction.usage.calls:
        print(style(_effort(prediction), "dim"))
    if prediction.findings:
        print()
        show_findings(program, prediction.findings)
    if prediction.repaired:
        print(f"\n{style('Repaired after feedback', 'bold')}")
        show_findings(program, prediction.repaired)
    _show_details(program, prediction)
    if prediction.trace and prediction.trace.steps:
        print()
        show_trace(program, prediction.trace, prediction.findings)


def show_findings(program: Program, findings: Sequence[Finding]) -> None:
    """Each finding with its source line, and the exact place underlined."""
    for finding in findings:
        colour: Style = "red" if finding.severity == "error" else "yellow"
        label = style(f"{finding.severity}[{finding.kind}]", colour)
        print(f"{plain(finding.file)}:{finding.line}: {label}: {_one_line(finding.message)}")
        span = finding.range
        if source := _source(program, finding.file, span.start_line):
            end = span.end_column if span.end_line == span.start_line else len(source)
            before, through = (
                len(_as_shown(source[:column])) for column in (span.start_column, end)
            )
            _show_source(span.start_line, source)
            if before < _SOURCE_WIDTH:
                carets = "^" * max(1, min(through, _SOURCE_WIDTH) - before)
                print(f"{'':>6} | {' ' * before}{style(carets, colour)}")


def show_trace(program: Program, trace: Trace, findings: Sequence[Finding] = ()) -> None:
    """A table of the steps, with long loops folded and the steps of findings marked."""
    marks = {finding.step: finding for finding in reversed(findings) if finding.step is not None}
    rows, following = [], 0
    for index in shown_steps(program, trace.steps, marks):
        if index > following:
            rows.append(["", "", style(f"… {_count(index - following, 'step')} folded", "dim"), ""])
        rows.append(_row(program, index, trace.steps[index], marks.get(index)))
        following = index + 1
    print(table(["step", "line", "code", "values"], rows))


def show_doctests(results: "Sequence[DoctestResult]") -> None:
    """A row for each example, marked where the answer is not the docstring's."""
    verdicts = {True: style("agrees", "green"), False: style("DIFFERS", "red"), None: "unknown"}
    rows, reasons = [], []
    for result in results:
        example, prediction = result.example, result.prediction
        answer = (prediction.evaluated or prediction).in_words()
        if prediction.status in ("undecided", "failed"):
            answer = ""
            reasons.append(f"Line {example.line}: {prediction.reason}")
        expected = f"raises {example.raises}" if example.raises else example.expected
        texts = (_clipped(_one_line(t), _CODE_WIDTH) for t in (example.call, expected, answer))
        rows.append([str(example.line), *texts, prediction.status, verdicts[result.agrees]])
    print(table(["line", "call", "docstring", "prediction", "status", ""], rows))
    agreeing = sum(result.agrees is True for result in results)
    print(f"\nAgreeing with the docstring: {agreeing} of {_count(len(results), 'example')}.")
    for reason in reasons:
        print(_one_line(reason))


def _show_answer(program: Program, prediction: Prediction) -> None:
    subject = _one_line(program.call or program.entry.name)
    if prediction.status in ("undecided", "failed"):
        print(style(f"{subject}: no answer", "bold"))
        return
    evaluated = prediction.evaluated
    differs = evaluated is not None and not evaluated.agrees_with(prediction)
    answer = evaluated if evaluated and differs else prediction
    source = ""
    if differs:
        source = "  (evaluated, with assumptions)" if prediction.assumptions else "  (evaluated)"
    print(style(f"{subject} {_ending(answer)}", "bold") + source)
    if printed := answer.stdout or (evaluated and evaluated.stdout):
        if answer.output or answer.raises:
            print("and prints:")
        print(textwrap.indent(plain(printed).removesuffix("\n"), "  "))
    elif program.call is None and not answer.raises:
        print("It was taken as a script. To predict a function, add a call, such as 'f(1)'.")
    if program.call is None and not program.stdin and _READS_INPUT.search(program.entry.text):
        print("Its standard input was empty. To give it some, add --stdin FILE.")
    if differs:
        print(f"By the model's trace it {_one_line(prediction.in_words())}.")


def _ending(answer: Answer) -> str:
    if answer.raises:
        return f"raises {_one_line(answer.raises)}"
    if answer.output is not None:
        return f"→ {_one_line(answer.output)}"
    return "prints:" if answer.stdout else "prints nothing"


def _meaning(prediction: Prediction) -> str:
    match prediction.status:
        case "evaluated":
            given = ", from the values that you gave" if prediction.assumptions else ""
            return f"the sandbox evaluated the code{given}. No model was asked."
        case "conditional":
            return "if " + " and ".join(condition.text for condition in prediction.conditions)
        case "unchecked":
            return "nothing of the model's answer was checked."
        case "confirmed":
            after = ", after feedback" if prediction.repaired else ""
            return f"the sandbox reached the model's answer{after}."
        case "consistent" if prediction.assumptions:
            return "no error was found, but the answer rests on the assumptions below."
        case "consistent":
            return "no error was found, but the answer is not proven."
        case "disputed" if any(finding.severity == "error" for finding in prediction.findings):
            return "the model's trace still has an error."
        case "disputed":
            return "the traces of the code and of its variants still disagree."
    return prediction.reason or ""


def _show_way_on(program: Program, prediction: Prediction) -> None:
    stop = prediction.stopped_at
    if stop and stop.line:
        _show_source(stop.line, _source(program, stop.file, stop.line))
    if prediction.needs:
        if _READS_INPUT.match(prediction.needs.expression):
            print("To give it standard input, add --stdin FILE.")
        fixed = _for_a_shell(f"{prediction.needs.expression}=VALUE")
        print(f"To give the value yourself, add --assume {_one_line(fixed)}.")
    print("To have a model reason about it, add --model NAME or set REMIND_MODEL.")


def _for_a_shell(word: str) -> str:
    """In double quotes where that is safe and spares escaping each `'`."""
    return f'"{word}"' if "'" in word and not set(word) & set('"$`\\!') else shlex.quote(word)


def _effort(prediction: Prediction) -> str:
    usage = prediction.usage
    cached = f" ({usage.cached_calls} from the cache)" if usage.cached_calls else ""
    parts = [prediction.method, _count(usage.calls, "model call") + cached]
    if tokens := usage.prompt_tokens + usage.completion_tokens:
        parts.append(_count(tokens, "token"))
    if prediction.trace:
        steps = _count(sum(not step.skip for step in prediction.trace.steps), "step")
        parts.insert(0, f"{prediction.checked_steps} of {steps} checked by evaluation")
    return " · ".join(parts)


def _show_details(program: Program, prediction: Prediction) -> None:
    def place(file: str | None, line: int) -> str:
        return f"{file or program.entry.name}:{line}"

    unproven = prediction.reason if prediction.status in ("consistent", "disputed") else None
    sections = {
        "Assumptions": [
            f"{place(a.file, a.line)}: {a.expression} = {a.value}"
            f"  ({'given by you' if a.source == 'user' else 'supposed by the model'})"
            for a in prediction.assumptions
        ],
        "Calls that were not made": [
            f"{place(effect.file, effect.line)}: {effect.call}" for effect in prediction.effects
        ],
        "Arguments that the call changes": [
            f"{name} = {value}" for name, value in prediction.mutated.items()
        ],
        "Variants": [f"{variant.kind}: {variant.in_words()}" for variant in prediction.variants],
        "Notes": [*filter(None, [unproven]), *prediction.notes],
    }
    for title, lines in sections.items():
        if lines:
            print(f"\n{style(title, 'bold')}")
            print("\n".join(f"  {_one_line(line)}" for line in lines))


def _row(program: Program, index: int, step: Step, finding: Finding | None) -> list[str]:
    if step.skip or step.line is None:
        return [str(index), "", style("… steps left out", "dim"), ""]
    values = [f"{name} = {value}" for name, value in step.set.items()]
    if step.branch is not None and not (step.branch and values):
        values.insert(0, str(step.branch).lower())
    shown = _clipped(_one_line(", ".join(values)), _VALUES_WIDTH)
    if finding:
        colour: Style = "red" if finding.severity == "error" else "yellow"
        shown = f"{shown}  {style(f'← {finding.kind}', colour)}".lstrip()
    line = f"{_one_line(step.file)}:{step.line}" if step.file else str(step.line)
    code = _clipped(_one_line(_source(program, step.file, step.line).strip()), _CODE_WIDTH)
    return [str(index), line, code, shown]


def _source(program: Program, name: str | None, line: int) -> str:
    file = program.file(name)
    lines = _lines(file.text) if file else []
    return lines[line - 1] if 0 < line <= len(lines) else ""


def _show_source(line: int, source: str) -> None:
    print(f"{line:>6} | {_clipped(_as_shown(source), _SOURCE_WIDTH)}")


def _as_shown(source: str) -> str:
    return plain(source).expandtabs(4)


def _one_line(text: str) -> str:
    """Foreign text cannot pose as a line of ours."""
    return plain(text).replace("\n", "\\n").replace("\t", " ")


def _clipped(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
