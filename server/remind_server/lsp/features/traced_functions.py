"""Which result a function's lines show, and which of those lines did not run."""

from collections.abc import Iterable, Iterator

from lsprotocol import types

from remind_core.checks.read.statement_index import Scope
from remind_server.lsp.server import ReMindServer
from remind_server.lsp.state.results import Result
from remind_server.lsp.wording import one_line

_MOST_DIMMED = 1000


def by_precedence(results: Iterable[Result]) -> list[Result]:
    """One in which the user chose a call comes first, and then the newest."""
    return sorted(results, key=lambda each: (each.values.call is None, -int(each.watch.id)))


def traced_functions(results: Iterable[Result]) -> Iterator[tuple[Result, Scope]]:
    """Each function that a trace enters, with one result, so that its lines never mix two."""
    taken = set()
    for result in by_precedence(results):
        for scope in result.values.scopes:
            placement = result.watch.placement
            place = placement.place(scope.file.name, scope.lines.start) or placement.anchor
            if (key := (place.uri, None if scope.is_module else place.line)) not in taken:
                taken.add(key)
                yield result, scope


def origin(result: Result) -> str:
    """`evaluated`, `it really ran` or `the model traced it`, as it reads after `as`."""
    if not result.timeline.is_recorded:
        return "the model traced it"
    return "evaluated" if result.prediction.trace else "it really ran"


def dimmed_lines(server: ReMindServer) -> Iterator[tuple[str, types.Diagnostic]]:
    """A hint for each line that did not run, if the editor fades what is tagged unnecessary."""
    tags = server.capability("text_document.publish_diagnostics.tag_support.value_set") or ()
    if types.DiagnosticTag.Unnecessary not in tags or not server.settings.inlay_hints:
        return
    for result, scope in traced_functions(server.results.predictions()):
        values = result.values
        chosen = values.label if values.call and values.call.scope is scope else None
        where = one_line(chosen or result.watch.query.call or "the script", 200)
        message = f"Did not run in {where}, as {origin(result)}."
        lines = [
            line
            for statement in values.not_run(scope)
            for line in range(statement.line, statement.nodes[-1].span.end_line + 1)
        ]
        for line in lines[:_MOST_DIMMED]:
            if location := result.watch.placement.line(scope.file.name, line, server.columns):
                hint = types.Diagnostic(
                    location.range,
                    message,
                    types.DiagnosticSeverity.Hint,
                    code="not-run",
                    source="remind",
                    tags=[types.DiagnosticTag.Unnecessary],
                )
                yield location.uri, hint
