"""report.html: the study's tables and figures, then ExeRScope's analysis of the same results."""

import json
import platform
from collections.abc import Iterable, Iterator, Sequence
from importlib.metadata import version
from pathlib import Path

from markupsafe import Markup

from exerscope_core.datasets.records import Case, Dataset, Result, Results
from exerscope_core.report import page
from exerscope_core.report.analysis import analyze
from exerscope_core.report.output import sections
from exerscope_core.report.properties import Progress
from remind_core.methods import METHODS
from remind_core.study.config import StudyConfig
from remind_core.study.reporting.export import write_whole
from remind_core.study.reporting.figures import draw_figures
from remind_core.study.reporting.further_tables import further_tables, overview
from remind_core.study.reporting.paper_tables import paper_tables
from remind_core.study.reporting.summary import Summary
from remind_core.study.reporting.table import Entry, Number, Table

_OPEN_ROWS = 25
"""A longer table starts folded."""
_SIDE_BY_SIDE = Markup(
    '<div style="display:grid;gap:0 2em;grid-template-columns:repeat(auto-fill,minmax(26em,1fr))">'
    "{}</div>"
)
_SHADED = Markup(
    '<span style="display:block;padding:0 .4em;background:rgb(0 114 178/{:.0f}%)">{}</span>'
)

_INSPECTION = {
    "always": "The Inspector's model was asked about every trace (ask_inspector = always).",
    "on-findings": (
        "The Inspector's model was asked only after the graph check found an error, or the answers "
        "differed (ask_inspector = on-findings). The paper asks it about every trace."
    ),
}


def write_report(
    out: Path,
    config: StudyConfig,
    summary: Summary,
    rows: Iterable[tuple[Case, Result]],
    troubles: Sequence[str],
    progress: Progress,
) -> Path:
    figures = [page.figure(d.svg, d.caption) for d in draw_figures(summary, out / "figures")]
    parts = [
        *_introduction(summary, troubles),
        _html(overview(summary)),
        *_section("Results in the paper's form", [*map(_html, paper_tables(summary))]),
        *_section(
            "Accuracy by code source", figures and [_SIDE_BY_SIDE.format(Markup().join(figures))]
        ),
        *_section("Uncertainty, cost and dropped problems", [*map(_html, further_tables(summary))]),
        *_section("Set-up", _set_up(config)),
        *_section("Rows that could not be read", [*map(_paragraph, summary.bad_rows)]),
        *_section("ExeRScope analysis", _analysis(rows, out / "exerscope-analysis", progress)),
    ]
    write_whole(out / "report.html", page.page("ReMind study", Markup("\n").join(parts)))
    return out / "report.html"


def _introduction(summary: Summary, troubles: Sequence[str]) -> Iterator[Markup]:
    yield _paragraph(
        f"Reasoners: {', '.join(summary.reasoners)}. Methods: {', '.join(summary.methods)}. "
        "Every figure here comes from this study's own replies. A problem counts as right only "
        "if the output of each of its tests is predicted right."
    )
    if not summary.complete:
        yield Markup("<p><strong>This study is incomplete.</strong> {}</p>").format(
            " ".join([*troubles, "Figures marked * leave out the problems that have not finished."])
        )
    yield from map(_paragraph, summary.cautions())


def _set_up(config: StudyConfig) -> list[Markup]:
    """Endpoints are left out, since a report is passed around."""
    models = [
        [m.name, m.model or m.name, json.dumps(m.parameters) if m.parameters else "The server's"]
        for m in config.models
    ]
    benchmarks = [
        [
            b.name or Path(b.dataset).name,
            *(v or "–" for v in (b.release, b.since, b.until, b.limit)),
        ]
        for b in config.benchmarks
    ]
    inspects = any(METHODS[name].inspects for name in config.methods)
    return [
        _paragraph(
            f"ReMind {version('remind-lsp')} on Python {platform.python_version()}. Rounds of "
            f"refinement: at most {config.rounds}. Tests for each problem: at most "
            f"{config.max_tests}, of at most {config.max_test_characters:,} characters each. "
            f"Time limit of a real run: {config.run_seconds:g} s."
        ),
        *([_paragraph(_INSPECTION[config.ask_inspector])] if inspects else []),
        *([page.table(["Reasoner", "Model", "Parameters"], models)] if models else []),
        page.table(["Benchmark", "Release", "Since", "Until", "Limit"], benchmarks),
    ]


def _paragraph(text: str) -> Markup:
    return Markup("<p>{}</p>").format(text)


def _section(title: str, parts: Sequence[Markup]) -> list[Markup]:
    return [Markup("<h2>{}</h2>").format(title), *parts] if parts else []


def _html(table: Table) -> Markup:
    grid = page.table(table.header, [[*map(_entry, row)] for row in table.rows])
    if (length := len(table.rows)) > _OPEN_ROWS:
        grid = Markup("<details><summary>{} rows</summary>{}</details>").format(length, grid)
    return Markup("<h3>{}</h3>\n{}\n{}").format(table.title, _paragraph(table.full_note), grid)


def _entry(entry: Entry) -> str:
    """As in the paper, a higher accuracy is darker."""
    if isinstance(entry, Number) and entry.is_accuracy and entry.value is not None:
        return _SHADED.format(0.4 * entry.value, str(entry))
    return str(entry)


def _analysis(
    rows: Iterable[tuple[Case, Result]], folder: Path, progress: Progress
) -> list[Markup]:
    cases, results = {}, []
    for case, result in rows:
        cases[case.key] = case
        results.append(result)
    if not results:
        return []
    introduction = _paragraph(
        "What follows relates the same results to properties of the programs. It counts each "
        "input by itself, and leaves out the methods that an interpreter helps."
    )
    analysis = analyze(Dataset([*cases.values()]), Results(results), progress=progress)
    return [introduction, sections(analysis, folder)]
