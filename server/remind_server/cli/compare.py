"""`remind compare`: two models, methods or runs of a study, paired by problem."""

import argparse
from pathlib import Path

from exerscope_core.errors import InputError
from remind_core.study.comparing import Pairing, Standings, compare, standings_of
from remind_core.study.reporting.comparisons import pairing_table
from remind_core.study.verdicts import read_verdicts
from remind_server.cli import terminal
from remind_server.cli.status import Exit
from remind_server.cli.study import show_table

_FIELDS = {
    "model": "reasoner",
    "method": "method",
    "source": "source",
    "dataset": "dataset",
    "task": "task",
}
"""By flag: the field of a series that it chooses."""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("first", type=Path, metavar="DIR", help="a study's --out: side A")
    parser.add_argument("second", type=Path, nargs="?", metavar="DIR", help="another run: side B")
    for flag in _FIELDS:
        parser.add_argument(
            f"--{flag}",
            action="append",
            metavar="NAME",
            help="once for both sides, or A and then B",
        )
    parser.add_argument("--json", action="store_true", help="print the comparisons as JSON")


def run(arguments: argparse.Namespace) -> int:
    chosen: dict[str, list[str]] = {}
    for flag, field in _FIELDS.items():
        if len(names := getattr(arguments, flag) or []) > 2:
            raise InputError(f"--{flag} is given more than twice, and a comparison has two sides.")
        chosen |= {field: names} if names else {}
    if arguments.second is None and all(len(set(names)) < 2 for names in chosen.values()):
        raise InputError("Name what to compare: a second folder, or two of --model or --method.")
    folders = arguments.first, arguments.second or arguments.first
    runs = {folder: _read(folder) for folder in dict.fromkeys(folders)}
    pairings = compare(runs[folders[0]], runs[folders[1]], chosen)
    if arguments.json:
        terminal.print_json({"version": 1, "comparisons": [p.model_dump() for p in pairings]})
        return Exit.OK
    show_table(pairing_table(pairings, {}))
    for pairing in pairings:
        _show_flips(pairing, *folders)
    return Exit.OK


def _read(folder: Path) -> Standings:
    if not (standings := standings_of(read_verdicts(folder))):
        raise InputError(f"The study in {folder} has finished no problem.")
    return standings


def _show_flips(pairing: Pairing, folder_a: Path, folder_b: Path) -> None:
    shared, a, b = pairing.sides
    sentences = [f"{shared}: {a or folder_a} (A) and {b or folder_b} (B)."]
    if pairing.unpaired:
        sentences.append(f"Problems left out, since only one side has them: {pairing.unpaired:,}.")
    if pairing.changed:
        sentences.append(f"Problems whose code or tests differ: {pairing.changed:,}.")
    print("\n" + terminal.plain(" ".join(sentences)))
    rows = [
        [
            flip.problem,
            "B" if flip.right_in_b else "A",
            str(folder_a / flip.transcript_a) if flip.transcript_a else "–",
            str(folder_b / flip.transcript_b) if flip.transcript_b else "–",
        ]
        for flip in pairing.flips
    ]
    header = ["Problem", "Right in", "Transcript A", "Transcript B"]
    plain = [[*map(terminal.plain, row)] for row in rows]
    print(terminal.table(header, plain) if rows else "No problem flipped.")
