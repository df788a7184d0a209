"""What each tool does. All of it blocks, and bad input raises `InputError`."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from exerscope_core.context import load_program
from exerscope_core.context.slices.widening import with_traced_code
from exerscope_core.evaluation.probes import Prober
from exerscope_core.program import EngineSettings, Program
from exerscope_core.source import parse
from exerscope_core.traces.trace_format import read_trace, unread_fields
from remind_core.agents.disclosure import Disclosure
from remind_core.examples.diff.comparing import compare
from remind_core.examples.diff.comparison import Comparison
from remind_core.examples.explore.exploring import explore
from remind_core.examples.search.answers import Evaluated
from remind_core.examples.search.budget import SearchOptions
from remind_core.methods.evaluate import evaluate
from remind_server import diff_report
from remind_server.cli.inspection import inspect_trace
from remind_server.mcp.results import Json, disclosed, disclosure_for, without_arguments
from remind_server.mcp.workspace import OpenFiles
from remind_server.search_wording import coverage

_OF_A_PREDICTION = {
    *("status", "output", "raises", "message", "raised_at", "stdout", "mutated", "conditions"),
    *("effects", "assumptions", "reason", "unknowns", "returns", "notes", "engine", "python"),
}
_PLACE_OF_A_FINDING = {"kind", "severity", "file", "line", "step", "iteration"}


class Tools:
    """For one request, with the values and the set-up that it brings."""

    def __init__(
        self, root: Path, settings: EngineSettings, assume: Sequence[str], setup: Sequence[str]
    ) -> None:
        for code in setup:
            parse(code, "The set-up")
        self._root, self._files, self._assume = root, OpenFiles(root), assume
        self._settings = replace(settings, setup=(*settings.setup, *setup))
        self._probers: list[Prober] = []

    def predict(
        self, file: str, call: str | None, stdin: str, with_trace: bool, cancel: threading.Event
    ) -> Json:
        program = self._load(file, call, stdin)
        prediction = evaluate(program, cancel)
        fields = _OF_A_PREDICTION | ({"trace"} if with_trace else set())
        disclosure = disclosure_for(without_arguments(program), prediction.files_read, self._root)
        return disclosed(prediction.model_dump(mode="json", include=fields), [disclosure])

    def inspect(
        self, file: str, call: str | None, stdin: str, given: Json, cancel: threading.Event
    ) -> Json:
        given = {"steps": []} | given
        trace = read_trace(given)
        for name in {step.file for step in trace.steps if step.file}:
            self._files.code(name)
        program = with_traced_code(self._load(file, call, stdin), trace)
        found = inspect_trace(program, trace, unread_fields(given), cancel=cancel)
        files_read = found.verdict.execution.files_read if found.verdict else []
        disclosure = disclosure_for(without_arguments(program), files_read, self._root)
        data = {"wrong": found.is_wrong} | found.as_json()
        del data["findings"]
        findings = [
            one.model_dump(include=_PLACE_OF_A_FINDING) | {"message": disclosure.message(one)}
            for one in found.findings
        ]
        return disclosed(data, [disclosure]) | {"findings": findings}

    def explore(self, file: str, function: str, reach: int | None, options: SearchOptions) -> Json:
        found = explore(
            self._files.code(file),
            function,
            reach=reach,
            workspace=self._root,
            settings=self._settings,
            assume=self._assume,
            options=self._confined(options),
        )
        data = found.as_json()
        del data["version"], data["cancelled"]
        summary = {"summary": coverage(found)} if found.calls else {}
        return summary | disclosed(data, self._disclosures(found.calls))

    def diff(
        self, base: str, paths: Sequence[str], functions: Sequence[str], options: SearchOptions
    ) -> Json:
        entries: list[Json] = []

        # The old version's files exist only until the comparison ends.
        def add_entry(so_far: Comparison) -> None:
            latest = so_far.functions[-1]
            [entry] = replace(so_far, top=self._root, functions=[latest]).as_json()["functions"]
            del entry["workspace"]
            sides = [latest.difference.before, latest.difference.after] if latest.difference else []
            entries.append(disclosed(entry, self._disclosures(sides)))

        comparison = compare(
            self._root,
            base,
            [*map(self._files.path, paths)],
            functions=functions,
            workspace=self._root,
            settings=self._settings,
            assume=self._assume,
            options=self._confined(options),
            on_result=add_entry,
        )
        data = comparison.as_json()
        renamed = (name for pair in data["renamed"] for name in pair.values())
        for name in (*data["added"], *data["removed"], *renamed):
            name["file"] = self._name(comparison.top / name["file"])
        lists = {name: data[name] for name in ("added", "removed", "renamed")}
        summary = diff_report.summary(comparison, diff_report.TEXT)
        return {"summary": summary, "functions": entries} | lists

    def _name(self, path: Path) -> str:
        return path.relative_to(self._root).as_posix()

    def _load(self, file: str, call: str | None, stdin: str) -> Program:
        return load_program(
            self._files.code(file),
            call,
            workspace=self._root,
            stdin=stdin,
            assume=self._assume,
            settings=self._settings,
        )

    def _confined(self, options: SearchOptions) -> SearchOptions:
        return replace(options, may_use=self._files.has, on_version=self._probers.append)

    def _disclosures(self, found: Sequence[Evaluated]) -> list[Disclosure]:
        """For one function's search. What any probe saw may have shaped the calls that it found."""
        read = [(one.program, one.files_read) for one in self._probers]
        read += [(one.program, {*one.execution.files_read}) for one in found]
        self._probers.clear()
        return [disclosure_for(program, names, self._root) for program, names in read]
