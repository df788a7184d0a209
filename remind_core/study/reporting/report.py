"""report.html: the study's tables and figures, then ExeRScope's analysis of the same results."""

import json
import platform
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from itertools import chain
from pathlib import Path

from markupsafe import Markup

from exerscope_core.datasets.records import Case, Dataset, Result, Results
from exerscope_core.report import page
from exerscope_core.report.analysis import analyze
from exerscope_core.report.output import sections
from exerscope_core.report.properties import Progress
from remind_core.methods.own_prompt import OwnPrompt
from remind_core.study.comparing import standings_of
from remind_core.study.config import StudyConfig
from remind_core.study.methods import SELF_CONSISTENCY
from remind_core.study.reporting.comparisons import write_comparisons
from remind_core.study.reporting.export import plain_rows, write_verdicts, write_whole
from remind_core.study.reporting.figures import draw_figures
from remind_core.study.reporting.further_tables import further_tables, money, overview
from remind_core.study.reporting.paper_tables import paper_tables
from remind_core.study.reporting.summary import Summary
from remind_core.study.reporting.task_tables import task_tables
from remind_core.study.reporting.transcripts import TranscriptWriter
from remind_core.study.series import Place, Series
from remind_core.study.verdicts import Verdict


def write_report(
    out: Path,
    config: StudyConfig,
    summary: Summary,
    series: Sequence[Series],
    transcripts: TranscriptWriter,
    troubles: Sequence[str],
    progress: Progress,
) -> Path:
    """Writes the transcripts and the verdicts too, since those name each other."""
    links: dict[tuple[Place, str], str | None] = {}

    def verdicts() -> Iterator[Verdict]:
        for verdict in write_verdicts(
            out, chain.from_iterable(map(transcripts.write_series, series))
        ):
            if verdict.task == "output" and not verdict.right:
                links.setdefault((verdict.place, verdict.case), verdict.transcript)
            yield verdict

    comparisons = write_comparisons(out, summary, standings_of(verdicts()))
    methods = {method.name: method for _, method in config.asked}
    body = page.render(
        "study.html",
        __name__,
        config=config,
        summary=summary,
        troubles=troubles,
        version=version("remind-lsp"),
        python=platform.python_version(),
        inspects=any(method.inspects for method in methods.values()),
        methods=methods,
        votes=methods[SELF_CONSISTENCY].calls if SELF_CONSISTENCY in methods else None,
        own_prompts={n: m.steps.text for n, m in methods.items() if isinstance(m.steps, OwnPrompt)},
        hide=transcripts.hide,
        pages=transcripts.pages,
        comparisons=comparisons,
        task_tables=task_tables(summary),
        money=money(summary),
        benchmark_names=[each.name or Path(each.dataset).name for each in config.benchmarks],
        overview=overview(summary),
        paper_tables=paper_tables(summary),
        further_tables=[table for table in further_tables(summary) if table.name != "money"],
        figures=list(draw_figures(summary, out / "figures")),
        analysis=_analysis([*plain_rows(series, links)], out / "exerscope-analysis", progress),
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
