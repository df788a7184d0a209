"""`remind.showTrace`: a result laid over its function's CFG, with places in the editor."""

from collections import Counter
from typing import Any

from exerscope_core.traces.trace import Step
from remind_server.lsp import dialogs, wording
from remind_server.lsp.commands import AtResult, command
from remind_server.lsp.features.call_tree import tree_rows
from remind_server.lsp.features.diagnostics import Divergence, divergences
from remind_server.lsp.features.predictions import MAX_SHOWN_STEPS, as_json
from remind_server.lsp.features.traced_functions import origin
from remind_server.lsp.positions import Columns
from remind_server.lsp.server import ReMindServer
from remind_server.lsp.state.results import Result

_Json = dict[str, Any]
_CALLS_IN_A_DOCUMENT = 200


def register(server: ReMindServer) -> None:
    command(server, "remind.showTrace", AtResult)(_show)


async def _show(server: ReMindServer, asked: AtResult) -> _Json:
    result = await asked.result(server)
    view = await server.analyse(lambda: _View(result, server.columns).as_json())
    if not server.settings.ui_commands:
        # A document cannot be opened row by row, so it has the first calls open.
        opened = set(range(_CALLS_IN_A_DOCUMENT))
        rows = await server.analyse(tree_rows, result, server.columns, opened, [])
        await dialogs.show_text(server, "trace.txt", _as_text(view, rows))
    return view


class _View:
    def __init__(self, result: Result, columns: Columns) -> None:
        self._result, self._columns = result, columns
        self._placement = result.watch.placement
        basis = result.watch.basis
        code = result.timeline.code
        function = code.scope_at(None, basis.function.node.lineno) if basis.function else None
        self._scope = function or code.scopes[0]
        self._path = result.timeline.path(self._scope)
        self._steps = result.timeline.trace.steps
        self._divergences = divergences(result, columns)

    def as_json(self) -> _Json:
        result, prediction = self._result, self._result.prediction
        marks = [self._divergence(each) for each in self._divergences]
        at_step = {mark["step"]: mark["state"] for mark in marks}
        shown = self._steps[:MAX_SHOWN_STEPS]
        return {
            "id": result.watch.id,
            "uri": self._placement.anchor.uri,
            "function": result.watch.subject[1],
            "call": result.watch.query.call,
            "title": wording.title(result),
            "answer": wording.headline(prediction, 4000),
            "explanation": wording.explanation(result, with_lists=False),
            "prediction": as_json(result, whole=False),
            "nodes": self._nodes({mark["node"]: mark["state"] for mark in reversed(marks)}),
            "edges": self._edges(),
            "path": [str(node) for node in self._path.nodes[:MAX_SHOWN_STEPS]],
            "steps": [self._step(n, step, at_step.get(n)) for n, step in enumerate(shown)],
            "omittedSteps": len(self._steps) - len(shown),
            "tree": tree_rows(result, self._columns, set(), []),
            "origin": origin(result),
            "chosen": result.values.label,
            "isCut": result.timeline.is_cut,
            "divergences": marks,
            "variants": [
                {"kind": v.kind, "code": v.code, "answer": wording.answer(v), "agrees": v.agrees}
                for v in prediction.variants
            ],
            "assumptions": [
                each.model_dump() | self._where(each.file, each.line)
                for each in prediction.assumptions
            ],
            "conditions": [
                {"text": each.text} | self._where(each.file, each.line)
                for each in prediction.conditions
            ],
            "unknowns": [
                {"expression": each.expression} | self._where(each.file, each.line)
                for each in prediction.needed
            ],
            "effects": [
                {"call": each.call} | self._where(each.file, each.line)
                for each in prediction.effects
            ],
        }

    def _where(self, file: str | None, line: int | None) -> _Json:
        location = self._placement.line(file, line, self._columns)
        line = location.range.start.line + 1 if location else line
        return {"file": file, "line": line, "location": location}

    def _nodes(self, states: dict[str | None, str]) -> list[_Json]:
        visits = Counter(self._path.nodes)
        return [
            {
                "id": str(node.id),
                "kind": node.kind,
                "text": node.text,
                "line": self._where(None, node.line)["line"],
                "location": self._placement.span(None, node.span, self._columns),
                "visits": visits[node.id],
                "divergence": states.get(str(node.id)),
            }
            for node in self._scope.cfg.nodes
        ]

    def _edges(self) -> list[_Json]:
        return [
            {
                "source": str(edge.source),
                "target": str(edge.target),
                "kind": edge.kind,
                "reason": self._placement.renumbered(edge.reason),
                "implicit": edge.implicit,
                "taken": edge in self._path.edges,
            }
            for edge in self._scope.cfg.edges
        ]

    def _step(self, index: int, step: Step, state: str | None) -> _Json:
        place = self._placement.place(step.file, step.line)
        placed = self._result.timeline.steps.get(index)
        node = self._path.node_of_step.get(index)
        return self._where(step.file, step.line) | {
            "index": index,
            "skip": step.skip,
            "file": step.file,
            "text": place.text.strip() if place else "",
            "values": step.set,
            "branch": step.branch,
            "iteration": placed.iteration if placed else None,
            "node": None if node is None else str(node),
            "divergence": state,
        }

    def _divergence(self, divergence: Divergence) -> _Json:
        finding = divergence.finding
        file, line = self._placement.line_id(finding.file, finding.line)
        nodes = None if file else self._scope.nodes_on_line.get(line)
        return finding.model_dump(exclude={"file", "range"}) | {
            "state": divergence.state,
            "message": divergence.message,
            "feedback": divergence.feedback,
            "line": divergence.location.range.start.line + 1,
            "step": finding.step if divergence.state == "open" else None,
            "node": str(nodes[0]) if nodes else None,
            "location": divergence.location,
        }


def _as_text(view: _Json, rows: list[_Json]) -> str:
    diverging = {each["step"] for each in view["divergences"]}
    sections = {
        view["title"]: [view["answer"], *view["explanation"]],
        "Divergences": [f"line {d['line']}: {d['message']}" for d in view["divergences"]],
        "Conditions": [_placed(c, c["text"]) for c in view["conditions"]],
        "Unknown values": [_placed(u, u["expression"]) for u in view["unknowns"]],
        "Assumptions": [
            _placed(a, f"{a['expression']} = {a['value']}") for a in view["assumptions"]
        ],
        "Calls not made": [_placed(e, e["call"]) for e in view["effects"]],
        "Variants": [f"{v['kind']}: {v['answer'] or 'no answer'}" for v in view["variants"]],
        "Steps": [_row_as_text(row, diverging) for row in rows],
    }
    return "\n".join(
        f"{heading}\n" + "".join(f"  {wording.one_line(line, 4000)}\n" for line in lines if line)
        for heading, lines in sections.items()
        if lines
    )


def _placed(item: _Json, text: str) -> str:
    if not item["line"]:
        return text
    where = f"{item['file']}:{item['line']}" if item["file"] else f"line {item['line']}"
    return f"{where}: {text}"


def _row_as_text(row: _Json, diverging: set[int | None]) -> str:
    line, facts = "", []
    if row["kind"] == "call":
        facts = [row["ending"], f"depth {row['depth']}" if row["depth"] > 1 else ""]
    elif row["kind"] in ("step", "result"):
        line = f"{row['file']}:{row['line']}" if row["file"] else row["line"]
        facts = [f"{name} = {value}" for name, value in row["values"].items()]
        facts += [] if row["branch"] is None else [str(row["branch"])]
        facts += [row["raises"] and f"raises {row['raises']}"]
        facts += [row["iteration"] and f"iteration {row['iteration']}"]
        facts += ["← diverges here"] if row["step"] in diverging else []
    code = "| " * min(row["level"], 20) + wording.one_line(row["text"], 50)
    return f"{line:>4}  {code:50}  {'; '.join(filter(None, facts))}".rstrip()
