"""The lenses above each function. They are sent resolved, which spares a request for each."""

from collections.abc import Iterator

from lsprotocol import types

from exerscope_core.risk.profile import LEVELS
from remind_server.lsp import wording
from remind_server.lsp.commands import link
from remind_server.lsp.server import ReMindServer
from remind_server.lsp.state.documents import Document
from remind_server.lsp.state.function_risks import Definition
from remind_server.lsp.state.results import Result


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
            *_risk_lenses(server, document, definitions),
        ]
        return sorted(found, key=lambda lens: lens.range.start.line)


def _predict_lenses(
    server: ReMindServer, document: Document, definitions: list[Definition]
) -> Iterator[types.CodeLens]:
    for definition in definitions if server.settings.predict_lens else []:
        if not definition.facts.inner:
            yield _of_function(server, document, definition.line, "Predict output", "predict")


def _risk_lenses(
    server: ReMindServer, document: Document, definitions: list[Definition]
) -> Iterator[types.CodeLens]:
    shown = LEVELS[LEVELS.index(server.settings.risk_threshold) :]
    for definition in definitions if server.settings.risk_lens else []:
        facts = definition.facts
        if facts.risk is None or facts.risk.level in shown:
            yield _of_function(server, document, definition.line, facts.risk_title, "explainRisk")


def _of_function(
    server: ReMindServer, document: Document, line: int, title: str, name: str
) -> types.CodeLens:
    where = server.columns.code_range(line, document.lines[line])
    position = {"line": line, "character": where.start.character}
    return types.CodeLens(where, link(server, title, name, uri=document.uri, position=position))


def _of_result(server: ReMindServer, result: Result) -> types.CodeLens:
    anchor, title = result.watch.placement.anchor, wording.title(result)
    if server.settings.ui_commands:
        title = title.replace("$(", "\\$(")  # VS Code would draw `$(name)` as an icon.
    where = server.columns.code_range(anchor.line, anchor.text)
    return types.CodeLens(where, link(server, title, "showTrace", id=result.watch.id))
