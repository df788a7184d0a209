"""The lenses above each function. They are sent resolved, which spares a request for each."""

from collections.abc import Iterator

from lsprotocol import types

from exerscope_core.risk.profile import LEVELS
from remind_server.lsp import wording
from remind_server.lsp.commands import link
from remind_server.lsp.features import differences
from remind_server.lsp.plain_text import plain_text
from remind_server.lsp.server import ReMindServer
from remind_server.lsp.state.documents import Document
from remind_server.lsp.state.function_risks import Definition
from remind_server.lsp.state.results import Result
from remind_server.lsp.state.snapshot import Query
from remind_server.wording import counted

_STOPPED = "An edit stopped the model: ask again"


def register(server: ReMindServer) -> None:
    @server.feature(types.TEXT_DOCUMENT_CODE_LENS)
    async def lenses(params: types.CodeLensParams) -> list[types.CodeLens]:
        document = server.documents.find(params.text_document.uri)
        if document is None:
            return []
        definitions = await server.definitions(document)
        results = server.results.in_document(document.key)
        # A result goes before the long risk lens, so that a narrow editor still shows it.
        found = [
            *_predict_lenses(server, document, definitions),
            *(_of_result(server, r) for r in results if r.watch.subject[0] == document.key),
            *_waiting_lenses(server, document, definitions),
            *_model_lenses(server, document, results),
            *_difference_lenses(server, document),
            *_risk_lenses(server, document, definitions),
        ]
        return sorted(found, key=lambda lens: lens.range.start.line)


def _predict_lenses(
    server: ReMindServer, document: Document, definitions: list[Definition]
) -> Iterator[types.CodeLens]:
    for definition in definitions if server.settings.predict_lens else []:
        if not definition.facts.inner:
            yield _of_function(server, document, definition.line, "Predict output", "predict")


def _waiting_lenses(
    server: ReMindServer, document: Document, definitions: list[Definition]
) -> Iterator[types.CodeLens]:
    """In the place of a result that an edit has taken away. They hold no value."""
    for definition in definitions if server.live else []:
        subject = document.key, definition.qualname
        call = server.live.get(subject)
        if call is None or server.results.of_subject(subject):
            continue
        named = wording.one_line(call.query.call or "script", 50)
        if server.settings.live_results:
            title = f"Evaluating {named}…"
            if call.problem:
                title = f"Paused {named}: {wording.one_line(plain_text(call.problem), 100)}"
            yield _of_function(server, document, definition.line, title, "predict")
        if call.stopped_model:
            where = server.columns.code_range(definition.line, document.lines[definition.line])
            yield types.CodeLens(where, _ask_model(server, _STOPPED, call.query))


def _model_lenses(
    server: ReMindServer, document: Document, results: list[Result]
) -> Iterator[types.CodeLens]:
    """Beside an evaluated answer: the model's work on it, or the click that starts that."""
    settings = server.settings
    if not settings.model or settings.method == "evaluate":
        return
    for result in results:
        watch = result.watch
        if watch.subject[0] != document.key or result.prediction.method != "evaluate":
            continue
        call = server.live.get(watch.subject)
        title = _STOPPED if call and call.stopped_model else "Ask the model"
        command = _ask_model(server, title, watch.query)
        if any(each.subject == watch.subject for each in server.asking):
            command = link(server, "Asking the model…", "showTrace", id=watch.id)
        anchor = watch.placement.anchor
        yield types.CodeLens(server.columns.code_range(anchor.line, anchor.text), command)


def _ask_model(server: ReMindServer, title: str, query: Query) -> types.Command:
    name = "predictCall" if server.settings.ui_commands else "predict"
    return link(server, title, name, uri=query.uri, call=query.call, stdin=query.stdin)


def _difference_lenses(server: ReMindServer, document: Document) -> Iterator[types.CodeLens]:
    for line, (first, *others) in differences.by_line(server, document.key).items():
        more = f" (and {counted(len(others), 'more function')})" if others else ""
        title = _plain(server, f"{wording.difference(first, 40)}{more} · Show both traces")
        where = server.columns.code_range(line, first.place.text)
        yield types.CodeLens(where, link(server, title, "showDifference", id=first.watch.id))


def _risk_lenses(
    server: ReMindServer, document: Document, definitions: list[Definition]
) -> Iterator[types.CodeLens]:
    shown = LEVELS[LEVELS.index(server.settings.risk_threshold) :]
    for definition in definitions if server.settings.risk_lens else []:
        if definition.risk is None or definition.risk.level in shown:
            yield _of_function(
                server, document, definition.line, definition.risk_title, "explainRisk"
            )


def _of_function(
    server: ReMindServer, document: Document, line: int, title: str, name: str
) -> types.CodeLens:
    where = server.columns.code_range(line, document.lines[line])
    at = {"uri": document.uri, "position": {"line": line, "character": where.start.character}}
    return types.CodeLens(where, link(server, _plain(server, title), name, **at))


def _of_result(server: ReMindServer, result: Result) -> types.CodeLens:
    anchor, title = result.watch.placement.anchor, _plain(server, wording.title(result))
    where = server.columns.code_range(anchor.line, anchor.text)
    return types.CodeLens(where, link(server, title, "showTrace", id=result.watch.id))


def _plain(server: ReMindServer, title: str) -> str:
    """VS Code would draw `$(name)` as an icon."""
    return title.replace("$(", "\\$(") if server.settings.ui_commands else title
