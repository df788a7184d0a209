"""What `remind analyze` and `remind refit` share: the options that name recorded results."""

import argparse
import os
from collections.abc import Sequence
from pathlib import Path

from exerscope_core.datasets.detect import NamedPath, read_all_results, read_datasets
from exerscope_core.datasets.grading.verdicts import COMPARISONS
from exerscope_core.datasets.records import Dataset, Results
from exerscope_core.errors import InputError
from remind_server.cli import terminal

_NAMED_ROWS = 10


def add_options(parser: argparse.ArgumentParser) -> None:
    for flag, what in (
        (
            "--dataset",
            "programs with inputs and outputs; NAME renames the data set; by default, "
            "the programs in the results",
        ),
        ("--results", "predictions; NAME renames the model"),
    ):
        parser.add_argument(
            flag,
            required=flag == "--results",
            default=[],
            action="append",
            type=_named_path,
            metavar="[NAME=]PATH",
            help=f"a file or folder of {what}; repeats",
        )
    parser.add_argument(
        "--compare",
        choices=COMPARISONS,
        default="value",
        help="compare values in any unambiguous spelling (the default), values only as Python "
        "writes them, or text without spaces as ExeRScope does",
    )
    parser.add_argument(
        "--merge", action="store_true", help="merge frameworks: right if right in any of them"
    )


def read(arguments: argparse.Namespace) -> tuple[Dataset, Results]:
    if arguments.dataset:
        return read_datasets(arguments.dataset), read_all_results(arguments.results)
    results = read_all_results(arguments.results)
    try:
        return read_datasets((None, path) for _, path in arguments.results), results
    except InputError as error:
        if "--dataset" in str(error):
            raise
        raise InputError(f"{error} Give the programs with --dataset.") from None


def refuse_overwriting(arguments: argparse.Namespace, outputs: Sequence[Path]) -> None:
    replaced = {*map(os.path.realpath, outputs)}
    for _, path in arguments.dataset + arguments.results:
        if os.path.realpath(path) in replaced:
            raise InputError(f"This would overwrite {path}, which it reads: choose another --out.")


def require_writable(folder: Path) -> None:
    """Raises `InputError` if the folder cannot be written, before any long work is done."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not os.path.isdir(nearest) or not os.access(nearest, os.W_OK):
        raise InputError(f"Cannot write there: {nearest} is not a folder open to writing.")


def name_rows(title: str, rows: Sequence[object], others: str) -> None:
    """Counts the rows and names the first. `others` says where to see the rest."""
    if rows:
        terminal.notice(f"{title}: {len(rows):,}")
    for row in rows[:_NAMED_ROWS]:
        terminal.notice(f"  {row}")
    if len(rows) > _NAMED_ROWS:
        terminal.notice(f"  {others}")


def cell(name: str) -> str:
    """A name from the data, fit for one line of a table."""
    return terminal.plain(name).replace("\n", "\\n").replace("\t", "\\t")


def _named_path(text: str) -> NamedPath:
    name, _, path = text.partition("=")
    is_folder = os.path.isdir(os.path.dirname(name))  # As in `runs/t=0.2/absent.csv`.
    if name and path and not os.path.exists(text) and (os.path.exists(path) or not is_folder):
        return name, Path(os.path.expanduser(path))
    return None, Path(text)
