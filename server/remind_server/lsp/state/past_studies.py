"""The folders in which the editor's studies are kept, and the reports in them."""

import logging
from datetime import UTC, datetime
from pathlib import Path

from pydantic import BaseModel

from exerscope_core.context.user_folders import cache_folder
from remind_server.wording import counted

_log = logging.getLogger(__name__)


class _Dataset(BaseModel):
    name: str
    problems: int


class _Summary(BaseModel):
    """What every release's `summary.json` has. The study's own modules are slow to load."""

    complete: bool
    reasoners: list[str]
    methods: list[str]
    datasets: list[_Dataset]


def studies_folder() -> Path:
    return cache_folder() / "studies"


def past_studies() -> list[dict[str, str]]:
    """Those that have a report, the latest first."""
    found = []
    for report in studies_folder().glob("*/report.html"):
        try:
            written = datetime.fromtimestamp(report.stat().st_mtime, UTC)
        except OSError:
            continue
        when = written.isoformat(timespec="milliseconds")
        found.append({"report": str(report), "written": when, **_described(report.parent)})
    return sorted(found, key=lambda study: study["written"], reverse=True)


def _described(folder: Path) -> dict[str, str]:
    try:
        summary = _Summary.model_validate_json((folder / "summary.json").read_bytes())
    except (OSError, ValueError) as error:
        _log.warning("The summary in %s cannot be read: %s", folder, error)
        return {"title": folder.name, "detail": "Its summary cannot be read"}
    datasets = ", ".join(dataset.name for dataset in summary.datasets)
    size = counted(sum(dataset.problems for dataset in summary.datasets), "problem")
    detail = [", ".join(summary.methods), size, *([] if summary.complete else ["incomplete"])]
    return {"title": f"{', '.join(summary.reasoners)} on {datasets}", "detail": " · ".join(detail)}
