"""`remind diff`."""

import argparse
import os
from pathlib import Path

from remind_core.examples.diff.comparing import compare
from remind_core.examples.diff.git import Repository
from remind_core.examples.kept_calls import KeptCalls
from remind_server.cli.options import engine_settings
from remind_server.cli.searching import add_search_options, search_options
from remind_server.cli.status import Exit
from remind_server.cli.terminal import notice, plain, prepare_sandbox, print_json, style
from remind_server.diff_report import MARKDOWN, Notation, report

_TERMINAL = Notation(plain, plain, lambda text: style(text, "bold"), "  ")


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("base", metavar="BASE", nargs="?", default="HEAD", help="a git revision; default: HEAD")
    add("paths", metavar="PATH", nargs="*", type=Path, help="compare only the functions in these")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--json", action="store_true", help="print JSON alone")
    add("--markdown", action="store_true", help="print Markdown, for a pull request")
    add_search_options(parser)


def run(arguments: argparse.Namespace) -> int:
    settings, kept = engine_settings(arguments), KeptCalls.of_user(notice)
    base, paths = arguments.base, arguments.paths
    # As in git, the first word is a path if there is such a file and no such revision.
    if os.path.exists(base) and not Repository.around(_folder(Path(base))).tree_of(base):
        base, paths = "HEAD", [Path(base), *paths]
    prepare_sandbox(settings)
    with search_options(arguments, "Comparing") as options:
        comparison = compare(
            _folder(arguments.workspace or next(iter(paths), Path())),
            base,
            paths,
            workspace=arguments.workspace,
            settings=settings,
            assume=arguments.assume,
            calls=lambda path, name: [one.call for one in kept.calls(path, name)],
            options=options,
        )
    if arguments.json:
        print_json(comparison.as_json())
    else:
        print(report(comparison, MARKDOWN if arguments.markdown else _TERMINAL))
    if comparison.cancelled:
        return Exit.INTERRUPTED
    return Exit.CHECK_FAILED if comparison.differs else Exit.OK


def _folder(path: Path) -> Path:
    """The nearest folder that exists, since a path may name a file that was deleted."""
    whole = Path(os.path.abspath(path))
    return next(one for one in (whole, *whole.parents) if one.is_dir())
