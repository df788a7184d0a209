"""Hovers: what a divergence claimed and what holds, and a variable's values over the trace."""

import re
from collections.abc import Iterator

from lsprotocol import types

from remind_core.checks.read.timeline import PlacedStep
from remind_server.lsp import markdown, wording
from remind_server.lsp.features.diagnostics import Divergence, divergences
from remind_server.lsp.server import ReMindServer
from remind_server.lsp.state.documents import Document
from remind_server.lsp.state.results import Result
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
    for result in results:
        line = result.watch.placement.line_at(document.key, at.line)
        function = result.watch.basis.function
        if line and function and (line, name) == ((None, function.node.lineno), function.name):
            yield _summary(result)
        elif line and (history := result.timeline.history(line, name)):
            yield _values(result, name, history)
            break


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


def _values(result: Result, name: str, history: list[PlacedStep]) -> str:
    origin = f"evaluated{proviso(result.prediction.conditions)}"
    origin = (
        markdown.text(origin) if result.prediction.method == "evaluate" else "the model traced it"
    )
    left_out = len(history) - _FIRST_VALUES - _LAST_VALUES
    shown = history if left_out <= 0 else history[:_FIRST_VALUES] + history[-_LAST_VALUES:]
    rows = [f"- {_when(result, visit)}: {markdown.code(visit.step.set[name])}" for visit in shown]
    if left_out > 0:
        rows.insert(_FIRST_VALUES, f"- … {left_out:,} more")
    return "\n".join([f"{markdown.code(name)} in {_call(result)}, as {origin}", "", *rows])


def _when(result: Result, visit: PlacedStep) -> str:
    place = result.watch.placement.place(*visit.line)
    line = f"line {place.line + 1}" if place else f"step {visit.index + 1}"
    return f"{line}, iteration {visit.iteration}" if visit.iteration else line


def _call(result: Result) -> str:
    call = result.watch.query.call
    return markdown.code(call, 200) if call else "the script"
