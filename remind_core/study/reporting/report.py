"""report.html: the study's tables and figures, then ExeRScope's analysis of the same results."""

import json
import platform
from collections.abc import Iterable, Sequence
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


def write_report(
    out: Path,
    config: StudyConfig,
    summary: Summary,
    rows: Iterable[tuple[Case, Result]],
    troubles: Sequence[str],
    progress: Progress,
) -> Path:
    body = page.render(
        "study.html",
        __name__,
        config=config,
        summary=summary,
        troubles=troubles,
        version=version("remind-lsp"),
        python=platform.python_version(),
        inspects=any(METHODS[name].inspects for name in config.methods),
        benchmark_names=[each.name or Path(each.dataset).name for each in config.benchmarks],
        overview=overview(summary),
        paper_tables=paper_tables(summary),
        further_tables=further_tables(summary),
        figures=list(draw_figures(summary, out / "figures")),
        analysis=_analysis(list(rows), out / "exerscope-analysis", progress),
        as_json=json.dumps,
    )
    write_whole(out / "report.html", page.page("ReMind study", body))
    return out / "report.html"


def _analysis(rows: list[tuple[Case, Result]], folder: Path, progress: Progress) -> Markup | None:
    if not rows:
        return None
    dataset = Dataset([*{case.key: case for case, _ in rows}.values()])
    results = Results([result for _, result in rows])
    return sections(analyze(dataset, results, progress=progress), folder)
