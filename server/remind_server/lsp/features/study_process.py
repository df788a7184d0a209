"""A study for the language server, which it talks to in lines of JSON on its standard streams.

In: the job, then `{id, reply}` or `{id, error, kind, transient}`. Its end stops the study.
Out: `{progress, percentage}` and `{ask, messages}`, then `{result}` or `{error, is_models}`.
"""

import asyncio
import json
import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import asdict
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, NoReturn

from exerscope_core.errors import InputError
from exerscope_core.runs import confinement
from remind_core.models.protocol import (
    ChatModel,
    ContextOverflowError,
    ModelError,
    RefusalError,
    Reply,
    Request,
    UnavailableError,
)
from remind_core.study.benchmarks import NAMES
from remind_core.study.config import StudyConfig, make_config
from remind_core.study.observer import Observer
from remind_core.study.storage.digest import digest
from remind_server.libraries import require_libraries
from remind_server.lsp.log import start_log
from remind_server.lsp.state.endpoint import endpoint_for
from remind_server.lsp.state.past_studies import studies_folder
from remind_server.streams import take_standard_streams

if TYPE_CHECKING:
    from remind_core.study.runner import StudyResult

_EDITOR_CONCURRENCY = 2
_SECONDS_BETWEEN_REPORTS = 0.2
_ERRORS = {kind.__name__: kind for kind in (ContextOverflowError, RefusalError, UnavailableError)}

_Send = Callable[[dict[str, Any]], None]


class _PipedModel:
    """The editor's model, which only the server can reach."""

    def __init__(self, name: str, send: _Send) -> None:
        self.name = name
        self._send = send
        self._numbers = count()
        self._waiting: dict[int, Future[dict[str, Any]]] = {}

    async def complete(self, request: Request) -> Reply:
        number = next(self._numbers)
        future = self._waiting[number] = Future()
        self._send({"ask": number, "messages": [*map(asdict, request.messages)]})
        answer = await asyncio.wrap_future(future)
        if "error" in answer:
            kind = _ERRORS.get(answer["kind"], ModelError)
            raise kind(answer["error"], transient=answer["transient"])
        return Reply(**answer["reply"])

    def listen(self, input: BinaryIO) -> NoReturn:
        """Takes in answers until the server has gone, and then ends this process."""
        try:
            for answer in map(json.loads, input):
                future = self._waiting.pop(answer["id"])
                if future.set_running_or_notify_cancel():
                    future.set_result(answer)
        finally:
            os._exit(1)


class _Reporter(Observer):
    def __init__(self, send: _Send) -> None:
        self._send = send
        self._started = self._reported = 0.0
        self._latest = ""

    def progress(self, stage: str, done: int, total: int) -> None:
        now = time.monotonic()
        if done == 0:
            self._started, text = now, stage
        elif now - self._reported >= _SECONDS_BETWEEN_REPORTS:
            left = (now - self._started) / done * (total - done)
            wait = f"{left:.0f} s" if left < 120 else f"{left / 60:.0f} min"
            text = f"{stage}: {done} of {total}, about {wait} left"
        else:
            return
        self._reported, self._latest = now, text
        self._send({"progress": text, "percentage": 100 * done / total})

    def activity(self, text: str) -> None:
        self._send({"progress": f"{self._latest} ({text})", "percentage": None})

    def notice(self, sentence: str) -> None:
        self._send({"progress": sentence, "percentage": None})


def _config(job: dict[str, Any]) -> StudyConfig:
    dataset = job["benchmark"]
    if dataset.lower() not in NAMES:
        dataset = str(Path(job["root"], dataset))
    if job["in_editor"]:
        model = {"deployment": "editor", "concurrency": _EDITOR_CONCURRENCY, "parameters": {}}
    else:
        model = {"base_url": job["base_url"]}
    return make_config(
        {
            "models": [{"name": job["model"], **model}] if job["model"] else [],
            "benchmarks": [{"dataset": dataset, "limit": job["size"]}],
            "methods": job["methods"],
            "rounds": job["rounds"],
        }
    )


def _carry_out(job: dict[str, Any], piped: _PipedModel, reporter: _Reporter) -> dict[str, Any]:
    # Asked here, since the server's own process does not see what was installed after its start.
    require_libraries("A benchmark")
    from remind_core.study.estimate import estimate_study
    from remind_core.study.runner import connect, run_study

    config = _config(job)
    # One folder for each model and benchmark, so that a larger or a cancelled study resumes.
    name = digest([model.identity for model in config.models], config.benchmarks[0].dataset)
    out = studies_folder() / name[:12]
    if job.get("estimate"):
        estimate = estimate_study(config, reporter.notice, out)
        return {
            **estimate.model_dump(),
            "message": estimate.describe(),
            "noBoundary": confinement.self_test(),
        }
    models: dict[str, ChatModel] = {
        model.name: piped
        if job["in_editor"]
        else connect(
            model, endpoint_for(job["base_url"], job["key"], ui_commands=job["ui_commands"])
        )
        for model in config.models
    }
    result = run_study(
        config,
        out,
        observer=reporter,
        models=models,
        allow_unconfined=job["unconfined"],
        ask_again=job["ask_again"],
    )
    return {
        "report": str(result.report),
        "summary": result.summary.model_dump(),
        "message": " ".join([_message(result), *result.summary.cautions()]),
        "canAskAgain": result.summary.can_ask_again,
        "modelError": result.model_error,
    }


def _message(result: "StudyResult") -> str:
    if not result.summary.complete:
        return " ".join([*result.troubles, "The study is incomplete: run it again to go on."])
    scores = [
        f"{cell.method} {cell.accuracy:.0%} of {cell.problems}"
        + (" (helped by an interpreter)" if cell.assisted else "")
        for cell in result.summary.cells
        if cell.accuracy is not None
    ]
    if not scores:
        return "There is no score."
    return " ".join([f"Problems with every test right: {', '.join(scores)}.", *result.troubles])


def main() -> None:
    input, output = take_standard_streams()
    start_log()

    def send(message: dict[str, Any]) -> None:
        output.write(json.dumps(message).encode() + b"\n")
        output.flush()

    job = json.loads(input.readline())
    piped = _PipedModel(job["model"], send)
    threading.Thread(target=piped.listen, args=[input], daemon=True).start()
    try:
        send({"result": _carry_out(job, piped, _Reporter(send))})
    except (InputError, ModelError) as error:
        send({"error": str(error), "is_models": isinstance(error, ModelError)})


if __name__ == "__main__":
    main()
