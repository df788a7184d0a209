"""Writes the report: the page, the JSON, the tables and the figures."""

import json
import os
from pathlib import Path

from markupsafe import Markup

from exerscope_core.datasets.grading.spellings import SPELLINGS
from exerscope_core.datasets.records import PROBE_TASKS
from exerscope_core.errors import InputError
from exerscope_core.metrics.constructs import CONSTRUCTS
from exerscope_core.report import figures, page
from exerscope_core.report.analysis import Analysis
from exerscope_core.report.breakdowns import BINS, grouped
from exerscope_core.report.csv_tables import write_csv
from exerscope_core.report.narrowing import wrong_list
from exerscope_core.report.properties import METRICS, SCORES, STATIC_METRICS
from exerscope_core.report.tables import TABLES, report_json
from exerscope_core.risk.profile import LEVELS

_TITLE = "Code execution reasoning, by program property"
_MARKS = {"report.html": f"<title>{_TITLE}</title>", "report.json": '"risk_fitted_on":'}
_HEAD_BYTES = 1000


def write_report(analysis: Analysis, folder: Path) -> Path:
    """Gives the path of `report.html`."""
    path = folder / "report.html"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        text = json.dumps(report_json(analysis), indent=1, allow_nan=False)
        (folder / "report.json").write_text(text + "\n", encoding="utf-8")
        path.write_text(page.page(_TITLE, sections(analysis, folder)), encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write {error.filename or folder}: {error.strerror}.") from None
    return path


def written_files(folder: Path) -> list[Path]:
    """Every file that `write_report` may replace or remove."""
    return [folder / "report.html", folder / "report.json", *_tables_and_figures(folder)]


def foreign_files(folder: Path) -> list[Path]:
    """Those of `written_files` that are there, and are not of an earlier report."""
    present = [path for path in written_files(folder) if os.path.lexists(path)]
    if not any(map(_is_report, present)):
        return present
    return [path for path in present if path.name in _MARKS and not _is_report(path)]


def _is_report(path: Path) -> bool:
    if path.name not in _MARKS or not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        return _MARKS[path.name].encode() in file.read(_HEAD_BYTES)


def sections(analysis: Analysis, folder: Path) -> Markup:
    """The body of the page. Its tables and figures are also saved, under `folder`."""
    for earlier in _tables_and_figures(folder):
        earlier.unlink(missing_ok=True)
    for name, records_of in TABLES.items():
        if records := list(records_of(analysis)):
            rows = ([*record.values()] for record in records)
            write_csv(folder / "tables" / f"{name}.csv", [*records[0]], rows)
    programs = {properties.case.key: properties for properties in analysis.programs}
    return page.render(
        "analysis.html",
        analysis=analysis,
        grades=analysis.grades,
        drawn=figures.draw_all(analysis, folder / "figures"),
        wrong=wrong_list(analysis.grades.outcomes, programs),
        programs=programs,
        by_construct=grouped((row.dataset, row) for row in analysis.constructs),
        missing=grouped(
            ((model, case.dataset), case.id)
            for model, cases in analysis.grades.missing.items()
            for case in cases
        ),
        datasets=[*dict.fromkeys(row.dataset for row in analysis.accuracy)],
        has_java=any(properties.case.language == "java" for properties in analysis.programs),
        wrong_variables=[outcome for outcome in analysis.grades.variables if not outcome.right],
        figure=page.figure,
        BINS=BINS,
        CONSTRUCTS=CONSTRUCTS,
        LEVELS=LEVELS,
        MAX_SERIES=figures.MAX_SERIES,
        METRICS=METRICS,
        PROBE_TASKS=PROBE_TASKS,
        SCORES=SCORES,
        SPELLINGS=SPELLINGS,
        STATIC_METRICS=STATIC_METRICS,
    )


def _tables_and_figures(folder: Path) -> list[Path]:
    return [
        *(folder / "tables" / f"{name}.csv" for name in TABLES),
        *(folder / "figures" / f"{n}.{ending}" for n in figures.NAMES for ending in ("svg", "pdf")),
    ]
