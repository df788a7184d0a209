"""`remind explore`."""

import argparse
import os
import threading
from pathlib import Path
from typing import TYPE_CHECKING

from remind_core.examples.explore.exploration import Exploration
from remind_core.examples.explore.exploring import explore
from remind_core.examples.kept_calls import KeptCalls
from remind_core.models.protocol import ModelError, Request
from remind_server.cli.options import add_model_options, check_timeout, engine_settings
from remind_server.cli.searching import add_search_options, search_options
from remind_server.cli.status import Exit
from remind_server.cli.terminal import notice, plain, prepare_sandbox, print_json, style
from remind_server.search_wording import answer, coverage

if TYPE_CHECKING:
    from remind_core.examples.explore.proposals import Ask


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", type=Path, help="a Python file or a notebook")
    add("function", metavar="FUNCTION", help="such as total or Cart.total")
    add("--reach", metavar="LINE", type=int, help="find one call that gets to this line")
    add("--json", action="store_true", help="print JSON alone")
    add_search_options(parser)
    add_model_options(parser, "default: REMIND_MODEL; it proposes calls for uncovered lines")


def run(arguments: argparse.Namespace) -> int:
    check_timeout(arguments)
    settings, kept = engine_settings(arguments), KeptCalls.of_user(notice)
    has_model = arguments.model or os.environ.get("REMIND_MODEL")
    prepare_sandbox(settings)
    with search_options(arguments, "Exploring") as options:
        found = explore(
            arguments.file,
            arguments.function,
            reach=arguments.reach,
            workspace=arguments.workspace,
            settings=settings,
            assume=arguments.assume,
            calls=lambda path, name: [one.call for one in kept.calls(path, name)],
            ask=_asking(arguments, options.cancel) if has_model else None,
            options=options,
        )
    if arguments.json:
        print_json(found.as_json())
    else:
        _show(found)
    return Exit.INTERRUPTED if found.cancelled else Exit.OK if found.calls else Exit.NO_ANSWER


def _asking(arguments: argparse.Namespace, cancel: threading.Event) -> "Ask":
    import asyncio

    from remind_server.cli.models import opened_model

    async def ask(request: Request) -> str:
        async with opened_model(arguments) as model:
            return (await model.complete(request)).text

    async def ask_until_cancelled(request: Request) -> str:
        task = asyncio.create_task(ask(request))
        while not (await asyncio.wait([task], timeout=0.1))[0]:
            if cancel.is_set():
                raise ModelError("The request was cancelled.")
        return task.result()

    return lambda request: asyncio.run(ask_until_cancelled(request))


def _show(found: Exploration) -> None:
    for one in found.calls:
        print(style(plain(one.call), "bold"), plain(answer(one.execution)))
    if found.calls:
        print(f"\n{plain(coverage(found))}")
    for note in found.notes:
        print(plain(note))
