"""The commands that apply where the cursor is."""

from collections.abc import Iterator

from lsprotocol import types

from remind_server.lsp.commands import link, result_at
from remind_server.lsp.features import differences
from remind_server.lsp.server import ReMindServer
from remind_server.lsp.state.documents import Document
from remind_server.lsp.state.function_risks import Definition
from remind_server.lsp.state.results import Result
from remind_server.lsp.wording import one_line

_FIX = types.CodeActionKind.QuickFix


def register(server: ReMindServer) -> None:
    @server.feature(types.TEXT_DOCUMENT_CODE_ACTION)
    async def code_actions(
        params: types.CodeActionParams,
    ) -> list[types.CodeAction] | list[types.Command]:
        fixes, others = await _commands(server, params)
        if not server.client_can("text_document.code_action.code_action_literal_support"):
            return [*fixes, *others]
        return [
            types.CodeAction(title=command.title, kind=kind, command=command)
            for kind, commands in ((_FIX, fixes), (None, others))
            for command in commands
        ]


async def _commands(
    server: ReMindServer, params: types.CodeActionParams
) -> tuple[list[types.Command], list[types.Command]]:
    """The quick fixes, and the rest."""
    document = server.documents.find(params.text_document.uri)
    only = params.context.only
    if document is None or (only and _FIX not in only):
        return [], []
    line = params.range.start.line
    around = [each for each in await server.definitions(document) if each.contains(line)]
    fixes = list(_fixes(server, document, params.range))
    for found in differences.by_line(server, document.key).get(line, []):
        fixes += differences.actions(server, found)
    # Offered on every line, the others would keep an editor's light bulb on for good.
    automatic = params.context.trigger_kind == types.CodeActionTriggerKind.Automatic
    if only or (automatic and all(each.line != line for each in around)):
        return fixes, []
    others = list(_for_function(server, document, around)) if around else []
    others += _searches(server, document, around, line) if around else []
    if result := result_at(server, document.uri, line):
        others += _for_result(server, result)
    return fixes, others


def _for_function(
    server: ReMindServer, document: Document, around: list[Definition]
) -> Iterator[types.Command]:
    outer, inner = around[0], around[-1]
    at = {"uri": document.uri, "position": {"line": inner.line, "character": 0}}
    yield link(server, f"Predict output of {outer.qualname}", "predict", **at)
    if outer.facts.has_doctests:
        yield link(server, "Predict all doctests", "predictDoctests", **at)
    yield link(server, "Explain risk", "explainRisk", **at)
    if server.settings.model:
        yield link(server, "Show what would be sent", "previewContext", **at)


def _searches(
    server: ReMindServer, document: Document, around: list[Definition], line: int
) -> Iterator[types.Command]:
    at = {"uri": document.uri, "position": {"line": line, "character": 0}}
    if line > around[0].line:
        yield link(server, "Find an input that reaches this line", "reachLine", **at)
    yield link(server, "Suggest inputs", "suggestInputs", **at)
    if server.settings.trusted and document.path and not document.notebook:
        title = f"Compare {around[0].qualname} with last commit"
        yield link(server, title, "compareWithCommit", **at)


def _for_result(server: ReMindServer, result: Result) -> Iterator[types.Command]:
    named = {"id": result.watch.id}
    yield link(server, "Show trace", "showTrace", **named)
    if server.settings.trusted:
        yield link(server, "Run and compare", "runAndCompare", **named)
    if result.ran or result.prediction.status not in ("failed", "undecided"):
        yield link(server, "Save as test", "saveAsTest", **named)
    if server.settings.ui_commands:
        yield link(server, "Give set-up…", "giveSetup", **named)
    if result.watch.query.assume or result.watch.query.setup:
        yield link(server, "Keep in the project", "keepInProject", **named)
    yield types.Command(title="Clear prediction", command="remind.clear", arguments=[named])


def _fixes(server: ReMindServer, document: Document, span: types.Range) -> Iterator[types.Command]:
    asks = server.settings.ui_commands
    for result in server.results.in_document(document.key):
        prediction, placement = result.prediction, result.watch.placement
        unknowns = [*prediction.needed, *prediction.assumptions]
        here = {
            placement.line_at(document.key, line)
            for line in range(span.start.line, min(span.end.line, len(document.lines)) + 1)
        }
        found = {u.expression: u for u in unknowns if placement.line_id(u.file, u.line) in here}
        for expression, unknown in found.items():
            if not asks and (not unknown.value or unknown.source == "user"):
                continue  # There is no box to type another value in.
            title = f"Fix the value of {one_line(expression, 50)}"
            title += "…" if asks else f" at {one_line(unknown.value, 30)}"
            argument = {"id": result.watch.id, "expression": expression, "value": unknown.value}
            yield link(server, title, "assume", **argument)
