"""Predictions, findings and traces as a person reads them in a terminal."""

import re
import shlex
import sys
import textwrap
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from exerscope_core.program import Program
from exerscope_core.source import lines_of
from exerscope_core.syntax.calls.parsing import CALL_NUMBER
from exerscope_core.traces.trace import Trace
from remind_core.checks.findings import Finding
from remind_core.checks.read.timeline import PlacedStep, Timeline
from remind_core.prediction import Answer, Prediction, Status
from remind_server.call_tree import CallTree, Row
from remind_server.cli.folding import shown_rows
from remind_server.cli.narrow_encodings import verbatim
from remind_server.cli.terminal import Style, plain, style, table
from remind_server.wording import (
    clipped,
    counted,
    dissent,
    engine_sentence,
    meaning,
    proviso,
    python_in_words,
    raising,
    risk_sentence,
    steps_checked,
)

if TYPE_CHECKING:
    from remind_core.examples.doctests.predicting import ExampleResult


_CODE_WIDTH, _VALUES_WIDTH, _SOURCE_WIDTH, _MESSAGE_WIDTH = 44, 44, 160, 400
_ARGUMENT_WIDTH, _MOST_INDENTS = 24, 10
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


def show_prediction(program: Program, prediction: Prediction, depth: int | None = None) -> None:
    """The answer, how far it can be trusted and why, and then the trace."""
    _show_answer(program, prediction)
    has_answer = prediction.status not in ("undecided", "failed")
    said = meaning(prediction) if has_answer else prediction.reason or ""
    print(f"{style(prediction.status, _STYLES[prediction.status])}: {plain(said)}")
    if risk := risk_sentence(prediction):
        print(plain(risk))
    if prediction.status == "undecided":
        _show_next_steps(program, prediction)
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
        show_trace(program, prediction.trace, prediction.findings, depth)


def show_printed(text: str, *, after_value: bool) -> None:
    """What the code printed, indented below its headline."""
    if text:
        lead = "and prints:\n" if after_value else ""
        print(lead + textwrap.indent(plain(verbatim(text)).removesuffix("\n"), "  "))


def show_sections(sections: dict[str, list[str]]) -> None:
    for title, lines in sections.items():
        if lines:
            print(f"\n{style(title, 'bold')}")
            print("\n".join(f"  {_one_line(line)}" for line in lines))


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


def show_trace(
    program: Program, trace: Trace, findings: Sequence[Finding] = (), depth: int | None = None
) -> None:
    """The call tree as a table, with long loops folded and the steps of findings marked."""
    marks = {finding.step: finding for finding in reversed(findings) if finding.step is not None}
    tree = CallTree(Timeline(program, trace))
    rows = shown_rows(tree, marks, depth)
    closed = {
        row.call.number
        for row, following in zip(rows, [*rows[1:], None], strict=False)
        if row.call and row.call is not tree.main
        if following is None or following.level <= row.level
    }
    cells = (_cells(tree, row, marks, closed) for row in rows)
    print(table(["step", "line", "code", "values"], cells))
    if closed:
        print(style("A call with + is closed. --depth N opens N levels of calls.", "dim"))


def show_doctests(results: "Sequence[ExampleResult]") -> None:
    """A row for each example, marked where the answer is not the docstring's."""
    verdicts = {True: style("agrees", "green"), False: style("DIFFERS", "red"), None: "unknown"}
    rows, remarks = [], []
    for result in results:
        example, prediction = result.example, result.prediction
        answer = (prediction.evaluated or prediction).in_words()
        status: str = prediction.status
        if prediction.status in ("undecided", "failed"):
            answer = ""
            remarks.append(f"Line {example.line}: {prediction.reason}")
        elif prediction.status == "consistent":
            status += f" ({steps_checked(prediction)})"
        if prediction.message:
            answer += f": {prediction.message}"
        if result.remark:
            remarks.append(f"Line {example.line}: {result.remark}")
        expected = f"raises {example.raises}" if example.raises else example.expected
        texts = [clipped(_one_line(t), _CODE_WIDTH) for t in (example.call, expected, answer)]
        if prediction.evaluated:
            texts[-1] += _one_line(proviso(prediction.conditions))
            remarks += [
                f"Line {example.line} also needs that {c.text}." for c in prediction.conditions[1:]
            ]
        rows.append([str(example.line), *texts, status, verdicts[result.agrees]])
    print(table(["line", "call", "docstring", "prediction", "status", ""], rows))
    agreeing = sum(result.agrees is True for result in results)
    print(f"\nAgreeing with the docstring: {agreeing} of {counted(len(results), 'example')}.")
    for prediction in (result.prediction for result in results):
        if prediction.engine:
            used = python_in_words(prediction.engine, prediction.python)
            remarks += [f"Evaluation used {used}.", *prediction.notes]
    for remark in dict.fromkeys(remarks):
        print(_one_line(remark))


def _show_answer(program: Program, prediction: Prediction) -> None:
    subject = _one_line(program.call or program.entry.name)
    if prediction.status in ("undecided", "failed"):
        would = f", but it would return {prediction.returns}" if prediction.returns else ""
        print(style(f"{subject}: no answer{_one_line(would)}", "bold"))
        return
    answer, models = prediction.evaluated or prediction, dissent(prediction)
    source = ""
    if models:
        source = "  (evaluated, with assumptions)" if prediction.assumptions else "  (evaluated)"
    print(style(f"{subject} {_one_line(_ending(answer, prediction))}", "bold") + source)
    if place := prediction.raised_at:
        print(_one_line(f"Raised at {place.file or program.entry.name}:{place.line}."))
        _show_line(program, place.file, place.line)
    if answer.stdout:
        show_printed(answer.stdout, after_value=bool(answer.output or answer.raises))
    elif program.call is None and not answer.raises:
        print("It was taken as a script. To predict a function, add a call, such as 'f(1)'.")
    if program.call is None and not program.stdin and _READS_INPUT.search(program.entry.text):
        print("Its standard input was empty. To give it some, add --stdin FILE.")
    if models:
        print(f"By the model's trace it {_one_line(models.in_words())}.")


def _ending(answer: Answer, prediction: Prediction) -> str:
    supposing = proviso(prediction.conditions) if prediction.evaluated else ""
    if answer.raises:
        message = prediction.message and clipped(verbatim(prediction.message), _MESSAGE_WIDTH)
        return raising(answer.raises, message) + ("," if message and supposing else "") + supposing
    if answer.output is not None:
        return f"→ {verbatim(answer.output)}{supposing}"
    if answer.stdout:
        return f"prints{supposing and ','}{supposing}:"
    return f"prints nothing{supposing}"


def _show_next_steps(program: Program, prediction: Prediction) -> None:
    stop = prediction.stopped_at
    if stop and stop.line:
        _show_line(program, stop.file, stop.line)
    unknowns = {each.expression: each for each in prediction.unknowns if each.expression}
    if len(unknowns) > 1:
        print("These values are unknown:")
        for expression, unknown in unknowns.items():
            print(f"  {_one_line(_placed(program, unknown.file, unknown.line, expression))}")
    if any(map(_READS_INPUT.match, unknowns)):
        print("To give it standard input, add --stdin FILE.")
    options = " ".join(f"--assume {_for_a_shell(f'{each}=VALUE')}" for each in unknowns)
    if len(unknowns) > 1:
        print(f"To give the values yourself, add:\n  {_one_line(options)}")
    elif unknowns:
        print(f"To give the value yourself, add {_one_line(options)}.")
    if unknowns:
        _show_examples(program, [*unknowns])
    print("To have a model reason about it, add --model NAME or set REMIND_MODEL.")


def _show_examples(program: Program, expressions: list[str]) -> None:
    from exerscope_core.evaluation.assumed_values import example_for

    for expression in dict.fromkeys(CALL_NUMBER.sub("", each) for each in expressions):
        if example := example_for(program, expression):
            print(_one_line(f"A VALUE for {expression} looks like {example}."))
    if any(map(CALL_NUMBER.search, expressions)):
        print("#2 names a second call. Write #* in its place to give all such calls one value.")


def _for_a_shell(word: str) -> str:
    """Quotes a word for a shell, in double quotes where that is safe and spares escaping `'`."""
    if sys.platform == "win32":  # cmd knows no other quotes.
        return '"{}"'.format(word.replace('"', '\\"'))
    return f'"{word}"' if "'" in word and not set(word) & set('"$`\\!') else shlex.quote(word)


def _effort(prediction: Prediction) -> str:
    usage = prediction.usage
    cached = f" ({usage.cached_calls} from the cache)" if usage.cached_calls else ""
    parts = [prediction.method, counted(usage.calls, "model call") + cached]
    if tokens := usage.prompt_tokens + usage.completion_tokens:
        parts.append(counted(tokens, "token"))
    return " · ".join(filter(None, [steps_checked(prediction), *parts]))


def _placed(program: Program, file: str | None, line: int | None, text: str) -> str:
    return f"{file or program.entry.name}:{line}: {text}" if line else text


def _show_details(program: Program, prediction: Prediction) -> None:
    unproven = None if prediction.status in ("undecided", "failed") else prediction.reason
    sections = {
        "Conditions": [_placed(program, c.file, c.line, c.text) for c in prediction.conditions],
        "Assumptions": [
            _placed(program, a.file, a.line, f"{a.expression} = {a.value}")
            + f"  ({'given by you' if a.source == 'user' else 'supposed by the model'})"
            for a in prediction.assumptions
        ],
        "Calls that were not made": [
            _placed(program, effect.file, effect.line, effect.call) for effect in prediction.effects
        ],
        "Arguments that the call changes": [
            f"{name} = {value}" for name, value in prediction.mutated.items()
        ],
        "Variants": [f"{variant.kind}: {variant.in_words()}" for variant in prediction.variants],
        "Notes": [*filter(None, [unproven, engine_sentence(prediction)]), *prediction.notes],
    }
    show_sections(sections)


def _cells(tree: CallTree, row: Row, marks: dict[int, Finding], closed: set[int]) -> list[str]:
    indent = "| " * min(row.level, _MOST_INDENTS)
    if call := row.call:
        sign = "+" if call.number in closed else "-"
        label = clipped(_one_line(tree.label(call, _ARGUMENT_WIDTH)), _CODE_WIDTH - 2)
        ending = clipped(_one_line(tree.ending(call)), _VALUES_WIDTH)
        ending = style(ending, "red") if tree.raised(call) else ending
        depth = style(f"(depth {call.depth})", "dim") if call.depth > 1 else ""
        return ["", "", indent + style(f"{sign} {label}", "bold"), f"{ending}  {depth}".strip()]
    if (placed := row.step) is None:
        return ["", "", indent + style(row.text, "dim"), ""]
    file, number = placed.line
    line = f"{_one_line(file)}:{number}" if file else str(number)
    code = _source(tree.timeline.code.program, file, number).strip()
    code = clipped(_one_line(code), _CODE_WIDTH)
    facts = _outcome(tree.timeline, placed, marks.get(placed.index)) if row.has_outcome else []
    if row.kind == "result":
        return ["", line, indent + style(code, "dim"), "  ".join(facts)]
    if placed.iteration and placed.within and placed.within.lines.start == number:
        facts.append(style(f"(iteration {placed.iteration:,})", "dim"))
    return [str(placed.index), line, indent + code, "  ".join(facts)]


def _outcome(timeline: Timeline, placed: PlacedStep, finding: Finding | None) -> list[str]:
    step = placed.step
    values = [f"{name} = {value}" for name, value in step.set.items()]
    if step.branch is not None and not (step.branch and values):
        values.insert(0, str(step.branch).lower())
    facts = [clipped(_one_line(", ".join(values)), _VALUES_WIDTH)] if values else []
    if raised := timeline.raised(placed):
        facts.append(style(clipped(_one_line(f"raises {raised}"), _VALUES_WIDTH), "red"))
    if finding:
        facts.append(style(f"← {finding.kind}", "red" if finding.severity == "error" else "yellow"))
    return facts


def _source(program: Program, name: str | None, line: int) -> str:
    """A line of a module that was loaded, also one that the call's slice leaves out."""
    imported = program.project.imported if program.project else ()
    file = program.file(name) or next((each for each in imported if each.name == name), None)
    lines = _lines(file.whole or file.text) if file else []
    return lines[line - 1] if 0 < line <= len(lines) else ""


def _show_line(program: Program, name: str | None, line: int) -> None:
    if source := _source(program, name, line):
        _show_source(line, source)


def _show_source(line: int, source: str) -> None:
    print(f"{line:>6} | {clipped(_as_shown(source), _SOURCE_WIDTH)}")


def _as_shown(source: str) -> str:
    return plain(source).expandtabs(4)


def _one_line(text: str) -> str:
    """Escapes line ends, so that text from code or a model cannot pass for ReMind's own lines."""
    return plain(text).replace("\n", "\\n").replace("\t", " ")
