"""Hovers: what a divergence claimed and what holds, and a variable's values over the trace."""

import re
from collections.abc import Iterator

from lsprotocol import types

from remind_server.lsp import markdown, wording
from remind_server.lsp.features.diagnostics import Divergence, divergences
from remind_server.lsp.features.traced_functions import by_precedence, origin
from remind_server.lsp.server import ReMindServer
from remind_server.lsp.state.documents import Document
from remind_server.lsp.state.results import Result
from remind_server.lsp.state.shown_values import Value
from remind_server.wording import proviso

_DOTTED_NAME = re.compile(r"[^\W\d]\w*(?:\.[^\W\d]\w*)*")
_FIRST_VALUES, _LAST_VALUES = 15, 5


def register(server: ReMindServer) -> None:
    @server.feature(types.TEXT_DOCUMENT_HOVER)
    async def hover(params: types.HoverParams) -> types.Hover | None:
        await server.results.settled()
        document = server.documents.find(params.text_document.uri)
        if document is None or params.position.line >= len(document.lines):
            return None
        text = "\n\n---\n\n".join(_sections(server, document, params.position))
        return types.Hover(_content(server, text)) if text else None


def _content(server: ReMindServer, text: str) -> types.MarkupContent:
    formats = server.capability("text_document.hover.content_format") or ()
    if types.MarkupKind.Markdown in formats:
        return types.MarkupContent(types.MarkupKind.Markdown, text)
    return types.MarkupContent(types.MarkupKind.PlainText, markdown.plain(text))


def _sections(server: ReMindServer, document: Document, at: types.Position) -> Iterator[str]:
    results = server.results.in_document(document.key)
    text = document.lines[at.line]
    name = _name_at(text, server.columns.index(text, at.character))
    for result in results:
        uri = result.watch.placement.uris[document.key]
        for each in divergences(result, server.columns):
            where = each.location.range
            if each.location.uri == uri and where.start <= at <= where.end:
                yield _divergence(result, each, with_message=not server.settings.ui_commands)
    has_values = False
    for result in by_precedence(results):
        line = result.watch.placement.line_at(document.key, at.line)
        function = result.watch.basis.function
        if line and function and (line, name) == ((None, function.node.lineno), function.name):
            yield _summary(result)
        elif line and not has_values:
            history = result.values.history(result.timeline.code.scope_at(*line), name)
            if has_values := bool(history):
                yield _values(result, name, history)


def _name_at(line: str, column: int) -> str:
    """`self` or `self.count`, by which word of `self.count.real` the column is in."""
    for found in _DOTTED_NAME.finditer(line):
        if found.start() <= column <= found.end():
            end = found[0].find(".", column - found.start())
            return found[0] if end < 0 else found[0][:end]
    return ""


def _divergence(result: Result, divergence: Divergence, *, with_message: bool) -> str:
    """A finding's hover. VS Code needs no `with_message`, since it adds the diagnostic's text."""
    finding = divergence.finding
    facts = {
        "Claimed": finding.claimed and markdown.code(finding.claimed),
        "What holds": finding.expected and markdown.code(finding.expected),
        "Iteration": finding.iteration and str(finding.iteration),
        "Feedback": divergence.feedback and markdown.text(divergence.feedback),
    }
    heading = f"**ReMind: {finding.kind}** ({divergence.state}) in the trace of {_call(result)}"
    listed = "\n".join(f"- {name}: {value}" for name, value in facts.items() if value)
    remark = "This is about the prediction. It is not a bug in your code."
    message = markdown.text(divergence.message) if with_message else ""
    return "\n\n".join(filter(None, [heading, message, listed, remark]))


def _summary(result: Result) -> str:
    answer = wording.headline(result.prediction, 4000)
    heading = f"{_call(result)} {markdown.code(answer, 9000) if answer else ''}"
    return "\n\n".join([heading, *map(markdown.text, wording.explanation(result))])


def _values(result: Result, name: str, history: list[Value]) -> str:
    source = origin(result)
    source += proviso(result.prediction.conditions) if source == "evaluated" else ""
    chosen = result.values.label
    where = markdown.code(chosen, 200) if chosen else _call(result)
    has_calls = len({value.call.start.frame for value in history}) > 1
    left_out = range(_FIRST_VALUES, len(history) - _LAST_VALUES)
    rows = []
    for position, value in enumerate(history):
        if position in left_out:
            rows += [f"- … {len(left_out):,} more"] if position == left_out.start else []
            continue
        before = history[position - 1].completion[0] if position else -1
        if result.timeline.skips_between(before, value.completion[0] + 1):
            rows.append("- … steps left out")
        call = f" in {_label(result, value)}" if has_calls else ""
        rows.append(f"- {_when(result, value)}{call}: {markdown.code(value.text)}")
    if result.values.may_go_on(history[-1].completion[0]):
        rows.append(f"- **{result.values.tree.cut_in_words()}, so this may not be the last value**")
        source += ". Later values may be missing"  # A long hover shows its end only on scrolling.
    return "\n".join([f"{markdown.code(name)} in {where}, as {markdown.text(source)}", "", *rows])


def _when(result: Result, value: Value) -> str:
    if (visit := value.step) is None:
        return "argument"
    place = result.watch.placement.place(*visit.line)
    line = f"line {place.line + 1}" if place else f"step {visit.index + 1}"
    return f"{line}, iteration {visit.iteration}" if visit.iteration else line


def _label(result: Result, value: Value) -> str:
    label = markdown.code(result.values.tree.label(value.call, 20), 80)
    return f"{label}, depth {value.call.depth}" if value.call.depth > 1 else label


def _call(result: Result) -> str:
    call = result.watch.query.call
    return markdown.code(call, 200) if call else "the script"
