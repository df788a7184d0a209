"""A study's results as data: summary.json, the tables, and the analyzer's plain form."""

import json
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from pathlib import Path

from exerscope_core.datasets.plain import write_plain
from exerscope_core.datasets.records import Case, Result
from exerscope_core.errors import InputError
from exerscope_core.report.csv_tables import write_csv
from remind_core.study import verdicts
from remind_core.study.config import StudyConfig
from remind_core.study.reporting import pages
from remind_core.study.reporting.further_tables import further_tables
from remind_core.study.reporting.paper_tables import paper_tables
from remind_core.study.reporting.summary import Summary
from remind_core.study.reporting.table import Number, Table, as_latex
from remind_core.study.reporting.task_tables import task_tables
from remind_core.study.series import Place, Series
from remind_core.study.storage.store import FILE_NAME
from remind_core.study.verdicts import Verdict

_TABLE_NAMES = (
    *("table[1-7]", "table[36].*", "cells", "against-cot", "against-self-consistency", "assisted"),
    *("costs", "money", "drop*", "tasks", "coverage", "consistency", "pass-at-k"),
)
# An earlier configuration may have written some of these that the present one will not.
_OWN_FILES = (
    *("summary.json", "results.jsonl", "report.html", verdicts.FILE_NAME, *pages.OWN_FILES),
    *(f"tables/{name}.{ending}" for name in _TABLE_NAMES for ending in ("csv", "tex")),
    *("figures/boxplot-*", "figures/heatmap-*", "exerscope-analysis/*/*.*"),
)


def check_folder(out: Path, config: StudyConfig) -> None:
    """Raises `InputError` if the results would replace a file that is not an earlier result."""
    own = {path.resolve() for path in _own_files(out)}
    for benchmark in config.benchmarks:
        for path in (Path(benchmark.dataset), *benchmark.solutions.values()):
            if path.resolve() in own:
                raise InputError(f"The results would replace {path}: choose another folder.")
    if own and not (out / FILE_NAME).exists():
        raise InputError(
            f"The results would replace {min(own)}, and {out} holds no study: "
            "choose another folder."
        )


def _own_files(out: Path) -> list[Path]:
    return [path for pattern in _OWN_FILES for path in out.glob(pattern)]


def write_results(out: Path, summary: Summary, rows: Iterable[tuple[Case, Result]]) -> None:
    for path in _own_files(out):
        path.unlink()
    write_whole(out / "summary.json", json.dumps(summary.model_dump(), indent=2) + "\n")
    write_plain(out / "results.jsonl", rows)
    for table in (*paper_tables(summary), *task_tables(summary), *further_tables(summary)):
        _write_table(out / "tables", table)


def write_whole(path: Path, text: str) -> None:
    """A reader finds the old file or the new one, never a part."""
    partial = path.with_name(f"{path.name}.partial")
    partial.write_text(text, "utf-8", errors="backslashreplace")
    partial.replace(path)


def _write_table(folder: Path, table: Table) -> None:
    """Writes CSV and LaTeX. CSV marks unfinished rows in a last column, where LaTeX has a star."""
    rows = []
    for row in table.rows:
        values = (entry.value if isinstance(entry, Number) else entry for entry in row)
        complete = all(entry.complete for entry in row if isinstance(entry, Number))
        rows.append([*values, "yes" if complete else "no"])
    write_csv(folder / f"{table.name}.csv", [*table.header, "Complete"], rows)
    write_whole(folder / f"{table.name}.tex", as_latex(table))


def write_verdicts(out: Path, rows: Iterable[Verdict]) -> Iterator[Verdict]:
    """Passes each on once it is written. The file takes its name after the last."""
    partial = out / f"{verdicts.FILE_NAME}.partial"
    with partial.open("w", encoding="utf-8", newline="\n") as file:
        for verdict in rows:
            file.write(json.dumps(verdict.model_dump()) + "\n")
            yield verdict
    partial.replace(out / verdicts.FILE_NAME)


def plain_rows(
    series: Iterable[Series], transcripts: Mapping[tuple[Place, str], str | None]
) -> Iterator[tuple[Case, Result]]:
    """Predicted outputs, but for the methods that an interpreter helps, which test no model.

    `transcripts` has addresses by series and case.
    """
    for each in series:
        if each.task != "output" or each.method.evaluates:
            continue
        place = each.place
        label = f"{place.reasoner} · {place.method}"
        answers = (graded for problem in each.problems() for graded in problem.answers)
        for case, samples in groupby(answers, lambda graded: graded.question.case):
            texts = [graded.outcome.answer for graded in samples]
            yield (
                case,
                Result(
                    label,
                    case.dataset,
                    case.id,
                    tuple(text or "" for text in texts),
                    # An empty prediction would match a script that prints nothing.
                    verdict=False if texts[0] is None else None,
                    task="output",
                    transcript=transcripts.get((place, case.id)),
                ),
            )
