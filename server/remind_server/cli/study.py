"""`remind study`: compare models and methods on a benchmark."""

import argparse
import gc
import json
import os
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from exerscope_core.errors import InputError
from remind_core.models.endpoint import environment_url, origin
from remind_core.models.protocol import ModelError
from remind_core.study import methods
from remind_core.study.benchmarks import NAMES
from remind_core.study.config import DEFAULT_PARAMETERS, TASK_GROUPS, StudyConfig, make_config
from remind_core.study.config_file import read_config_file
from remind_core.study.estimate import estimate_study
from remind_core.study.observer import Observer
from remind_core.study.prices import dollars
from remind_core.study.reporting.further_tables import overview
from remind_core.study.reporting.table import Table
from remind_core.study.reporting.task_tables import task_tables
from remind_core.study.runner import StudyResult, run_study
from remind_core.study.tasks.questions import TASKS
from remind_server.cli import terminal
from remind_server.cli.options import add_unconfined_option
from remind_server.cli.status import Exit

_OBJECTS_BETWEEN_COLLECTIONS = 50_000
"""Requests in flight hold many objects, which the default would scan again and again."""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", nargs="?", type=Path, metavar="STUDY.toml", help="flags override it"
    )
    parser.add_argument("--out", type=Path, metavar="DIR", help="for the store and the report")
    parser.add_argument(
        "--dry-run", action="store_true", help="only estimate calls, tokens and cost"
    )
    parser.add_argument("--ask-again", action="store_true", help="for cut-off and blank replies")
    parser.add_argument("--no-report", action="store_true", help="skip the report and its pages")
    parser.add_argument("--json", action="store_true", help="print the summary or the estimate")
    add_unconfined_option(parser)

    add = parser.add_argument_group("what to ask").add_argument
    add("--dataset", action="append", metavar="PATH", help=f"a path, or one of {', '.join(NAMES)}")
    add("--release", help="of LiveCodeBench, such as release_v5")
    add("--since", metavar="DATE", help="the first contest month or day, such as 2023-10")
    add("--until", metavar="DATE", help="the last contest month or day")
    add("--limit", type=int, metavar="N", help="take the first N problems")
    add("--solutions", action="append", metavar="NAME=FILE", help="existing code as a source")
    add("--source", action="append", metavar="NAME", help="a model, solutions, or `reference`")
    known = ", ".join(methods.NAMES)
    add("--method", action="append", metavar="M", help=f"{known}, all, or a prompt file")
    add("--task", action="append", metavar="T", help=", ".join([*TASKS, *TASK_GROUPS]))
    add("--samples", type=int, metavar="N", help="of each prediction, for pass@k (default: 1)")
    add("--sample-temperature", type=float, metavar="T", help="in place of 0 (default: 0.8)")
    add("--votes", type=int, metavar="N", help="of self-consistency (default: the calls of remind)")
    add("--probes", metavar="FILE", help="REval's own lines to ask about: DREval_tasks.jsonl")
    add("--max-probes", type=int, metavar="N", help="lines to ask about for each test (default: 5)")
    add("--rounds", type=int, metavar="N", help="of refinement (default: 2)")
    add("--max-tests", type=int, metavar="N", help="for each problem (default: 15)")
    add("--run-seconds", type=float, metavar="S", help="time limit of a real run (default: 10)")

    add = parser.add_argument_group("whom to ask").add_argument
    add("--model", action="append", metavar="NAME", help="a reasoner (default: $REMIND_MODEL)")
    add("--base-url", metavar="URL", help="the endpoint (default: $OPENAI_BASE_URL)")
    add("--api-key-env", metavar="NAME", help="the variable that holds that endpoint's key")
    add("--parameter", action="append", metavar="NAME=VALUE", help="for each request: seed=1")
    add("--concurrency", type=int, metavar="N", help="requests at once for each model (default: 4)")
    add("--price", action="append", metavar="[MODEL=]IN,OUT", help="dollars for a million tokens")
    add("--max-calls", type=int, metavar="N", help="stop this run after N requests")
    add("--max-tokens", type=int, metavar="N", help="stop this run after N tokens")


def run(arguments: argparse.Namespace) -> int:
    config = _config(arguments)
    if arguments.dry_run:
        estimate = estimate_study(config, terminal.notice, arguments.out)
        if arguments.json:
            terminal.print_json(estimate.model_dump())
        else:
            print(estimate.describe())
        return Exit.OK
    if arguments.out is None:
        raise InputError("Name a folder for the results with --out.")
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        with _Bars() as bars:
            result = run_study(
                config,
                arguments.out,
                observer=bars,
                allow_unconfined=arguments.allow_unconfined,
                ask_again=arguments.ask_again,
            )
    except ModelError as error:
        terminal.notice(f"remind: {error}")
        return Exit.NO_ANSWER
    except KeyboardInterrupt:
        terminal.notice("Stopped. The same command goes on from what is stored.")
        raise
    if arguments.json:
        terminal.print_json(result.summary.model_dump())
    else:
        _show(result)
    for sentence in result.summary.cautions():
        terminal.notice(sentence)
    if result.summary.can_ask_again:
        terminal.notice("--ask-again asks once more for the replies that were cut off or blank.")
    for sentence in result.troubles:
        terminal.notice(sentence)
    if result.summary.complete:
        return Exit.OK
    terminal.notice("The study is incomplete. The same command goes on from what is stored.")
    return Exit.NO_ANSWER


def _config(arguments: argparse.Namespace) -> StudyConfig:
    settings = read_config_file(arguments.file) if arguments.file else {}
    settings |= _given(
        methods=arguments.method,
        tasks=arguments.task,
        samples=arguments.samples,
        sample_temperature=arguments.sample_temperature,
        votes=arguments.votes,
        max_probes=arguments.max_probes,
        rounds=arguments.rounds,
        max_tests=arguments.max_tests,
        run_seconds=arguments.run_seconds,
    )
    if arguments.no_report:
        settings["report"] = False
    if isinstance(budget := settings.get("budget", {}), dict):
        settings["budget"] = budget | _given(calls=arguments.max_calls, tokens=arguments.max_tokens)
    settings["models"] = _models(arguments, settings.get("models", []))
    settings["benchmarks"] = _benchmarks(arguments, settings.get("benchmarks", []))
    return make_config(settings)


def _given(**flags: object) -> dict[str, object]:
    return {name: value for name, value in flags.items() if value is not None}


def _models(arguments: argparse.Namespace, listed: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """`--model` picks from the file's models, or adds one with the default settings."""
    default = [] if listed else [*filter(None, [os.environ.get("REMIND_MODEL")])]
    if names := arguments.model or default:
        listed = [_picked(listed, name, "name") or {"name": name} for name in dict.fromkeys(names)]
    parameters = _pairs("--parameter", "VALUE", arguments.parameter)
    for model in listed:
        if isinstance(own := model.get("parameters", DEFAULT_PARAMETERS), dict):
            model["parameters"] = own | {name: _value(text) for name, text in parameters.items()}
    if arguments.base_url:
        listed = [_moved(model, arguments.base_url) for model in listed]
    if arguments.api_key_env and len(set(map(_origin, listed))) > 1:
        raise InputError(
            "--api-key-env gives one key, and the models are at several endpoints: pick some "
            "with --model, or set `api_key_env` for each in the file."
        )
    flags = _given(api_key_env=arguments.api_key_env, concurrency=arguments.concurrency)
    return _priced([model | flags for model in listed], arguments.price or [])


def _priced(models: list[dict[str, Any]], words: list[str]) -> list[dict[str, Any]]:
    """A price with no name is for every model that has none by name."""
    for word in sorted(words, key=lambda word: "=" in word):
        name, _, amounts = word.rpartition("=")
        try:
            price = dict(zip(("input", "output"), map(float, amounts.split(",")), strict=True))
        except ValueError:
            raise InputError(f"--price takes [MODEL=]IN,OUT, such as 2.5,10, not {word}.") from None
        if name and not _picked(models, name, "name"):
            raise InputError(f"--price names {name}, which is not a model of this study.")
        models = [m | {"price": price} if name in ("", m.get("name")) else m for m in models]
    return models


def _moved(model: dict[str, Any], base_url: str) -> dict[str, Any]:
    """The key that the file gives for one server does not follow the model to another."""
    stays = _origin(model) == origin(base_url)
    return model | {"base_url": base_url} | ({} if stays else {"api_key_env": None})


def _origin(model: dict[str, Any]) -> str:
    return origin(str(model.get("base_url") or environment_url()))


def _benchmarks(
    arguments: argparse.Namespace, listed: list[dict[str, Any]]
) -> list[dict[str, Any]]:
    """`--dataset` picks from the file's benchmarks, or adds one."""
    if names := arguments.dataset or ([] if listed else ["builtin"]):
        listed = [
            _picked(listed, name, "dataset", "name") or {"dataset": name}
            for name in dict.fromkeys(names)
        ]
    files = _pairs("--solutions", "FILE", arguments.solutions)
    flags = _given(
        release=arguments.release,
        since=arguments.since,
        until=arguments.until,
        limit=arguments.limit,
        sources=arguments.source,
        probes=arguments.probes,
        solutions={name: os.path.expanduser(file) for name, file in files.items()} or None,
    )
    return [benchmark | flags for benchmark in listed]


def _picked(tables: list[dict[str, Any]], name: str, *fields: str) -> dict[str, Any] | None:
    return next((each for each in tables if name in map(each.get, fields)), None)


def _pairs(flag: str, kind: str, words: list[str] | None) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for word in words or ():
        name, _, value = word.partition("=")
        if not name or not value:
            raise InputError(f"{flag} takes NAME={kind}, not {word}.")
        if name in pairs:
            raise InputError(f"{flag} names {name} twice.")
        pairs[name] = value
    return pairs


def _value(text: str) -> object:
    """JSON, or else the text itself."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


class _Bars(Observer, ExitStack):
    """One progress bar at a time, for the stage that is running."""

    _update: Callable[[int, int], None]
    _counts = 0, 0
    _activity = ""

    def progress(self, stage: str, done: int, total: int) -> None:
        if done == 0:
            self.close()
            self._update = self.enter_context(terminal.progress(stage, lambda: self._activity))
        self._counts, self._activity = (done, total), ""
        self._update(done, total)

    def activity(self, text: str) -> None:
        self._activity = text
        self._update(*self._counts)

    def notice(self, sentence: str) -> None:
        terminal.notice(sentence)


def show_table(table: Table) -> None:
    rows = [[terminal.plain(str(entry)) for entry in row] for row in table.rows]
    print(f"\n{terminal.table(table.header, rows)}\n\n{table.full_note}")


def _show(result: StudyResult) -> None:
    for dataset in result.summary.datasets:
        waiting = f", and {dataset.pending} wait for a solution" if dataset.pending else ""
        kept = f"{dataset.name}: kept {dataset.kept} of {dataset.problems} problems{waiting}."
        print(terminal.plain(kept))
    for table in (overview(result.summary), *task_tables(result.summary)):
        if table.rows:
            show_table(table)
    spent = result.spent
    tokens = spent.prompt_tokens + spent.completion_tokens
    cost = f" and about {dollars(result.cost)}" if result.cost else ""
    print(f"This run sent {spent.calls:,} requests, for {tokens:,} tokens{cost}.")
    if result.report:
        print(terminal.plain(f"Report: {result.report}"))
