"""Inspect's logs: one JSON document, or an `.eval` file, which is a ZIP archive of its parts."""

import json
import re
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from exerscope_core.datasets.frameworks.exchanges import Exchange, Log, text_in, verdict_of
from exerscope_core.datasets.records import Dataset, Results
from exerscope_core.datasets.rows import Row, RowError, first_row, row_of, value_text
from exerscope_core.datasets.textfiles import MAX_TEXT, BadRow
from exerscope_core.errors import InputError

if sys.version_info >= (3, 14):
    import zipfile
else:  # Inspect packs with Zstandard.
    from backports.zstd import zipfile

FORMAT = "a log of Inspect"
_HEADERS = ("header.json", "_journal/start.json")
"""A run that was cut short has only the second."""
_ATTACHMENT = re.compile(r"attachment://(\w+)")


def recognises(row: Row) -> bool:
    return isinstance(row.get("eval"), dict) and row.has_any("plan", "samples", "status")


def is_archive(path: Path) -> bool:
    return path.suffix.casefold() == ".eval"


def files_under(folder: Path) -> list[Path]:
    return sorted({*folder.rglob("*.eval"), *folder.rglob("????-??-??T*_*_*.json")})


def read_cases(path: Path, name: str) -> Dataset:
    return _log(path, name).cases()


def read_results(path: Path, model: str) -> Results:
    return _log(path, model).results()


def _log(path: Path, name: str) -> Log:
    parts = _archived(path) if is_archive(path) else _listed(path)
    run = row_of(next(parts).get("eval"))
    model, bad_rows = str(run.get("model") or name), []
    epochs: dict[str, dict[str, Exchange]] = {}
    for sample in parts:
        try:
            exchange = _exchange(sample, model)
            # A sample that was tried again is in the archive twice, and the later one counts.
            epochs.setdefault(exchange.id, {})[(sample.name("epoch") or "").zfill(9)] = exchange
        except RowError as error:
            bad_rows.append(BadRow(str(path), 1, f"sample {sample.line}: {error}"))
    if not epochs and not bad_rows:
        raise InputError(
            f"{path} is {FORMAT}, but has no samples. The run ended before the first, or had "
            "--no-log-samples."
        )
    exchanges = [_joined([own[epoch] for epoch in sorted(own)]) for own in epochs.values()]
    return Log(path, FORMAT, str(run.get("task") or name), exchanges, bad_rows)


def _listed(path: Path) -> Iterator[Row]:
    """The header, and then each sample, with its number in place of a line."""
    yield (log := first_row(path))
    samples = log.get("samples")
    for number, sample in enumerate(samples if isinstance(samples, list) else (), 1):
        yield row_of(sample, number)


def _archived(path: Path) -> Iterator[Row]:
    """As `_listed`."""
    try:
        with zipfile.ZipFile(path) as archive:
            names = archive.namelist()
            header = [name for name in _HEADERS if name in names][:1]
            if not header:
                raise InputError(f"{path} is named like {FORMAT}, but has no header.json in it.")
            samples = [n for n in names if n.startswith("samples/") and n.endswith(".json")]
            for number, name in enumerate(header + samples):
                if archive.getinfo(name).file_size > MAX_TEXT:
                    raise InputError(f"{name} in {path} is over the limit of {MAX_TEXT:,} bytes.")
                yield row_of(json.loads(archive.read(name)), number)
    except InputError:
        raise
    except Exception as error:  # Each way of packing has its own class of error.
        raise InputError(f"{path} is named like {FORMAT}, but cannot be read: {error}.") from None


def _exchange(sample: Row, model: str) -> Exchange:
    attachments = row_of(sample.get("attachments"))

    def text(message: object) -> str:
        whole = text_in(message)
        link = _ATTACHMENT.fullmatch(whole)
        return str(attachments.get(link[1].casefold()) or "") if link else whole

    output = row_of(sample.get("output"))
    choices = [row_of(choice).get("message") for choice in output.items("choices") or ()]
    replies = [*map(text, choices)] or [*filter(None, [text(output.get("completion"))])]
    target = sample.get("target")
    target = target[0] if isinstance(target, list) and target else target
    scores = row_of(sample.get("scores")).fields.values()
    return Exchange(
        id=sample.id(),
        line=1,
        model=model,
        prompt=text(sample.get("input")),
        target=value_text(target) if target else None,
        replies=tuple(replies),
        source_row=row_of(sample.get("metadata")),
        own_verdict=verdict_of(row_of(score).get("value") for score in scores),
    )


def _joined(epochs: list[Exchange]) -> Exchange:
    """Epochs are samples for pass@k. One whose request failed has no reply, and counts for none."""
    first = next((epoch for epoch in epochs if epoch.replies), epochs[0])
    return replace(first, replies=tuple(reply for epoch in epochs for reply in epoch.replies))
