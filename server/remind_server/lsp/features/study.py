"""Commands that estimate and run a study, in a process of its own (`study_process`)."""

import asyncio
import json
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from lsprotocol import types
from pydantic import Field

from exerscope_core.errors import InputError
from remind_core.methods import METHODS
from remind_core.models.protocol import ChatModel, Message, ModelError, Request
from remind_server.lsp.commands import Arguments, command
from remind_server.lsp.progress import progress
from remind_server.lsp.server import ReMindServer
from remind_server.lsp.state.editor_model import EditorModel
from remind_server.lsp.state.past_studies import past_studies

_BENCHMARKS = {
    "builtin": "30 small problems that come with ReMind",
    "cruxeval": "800 short functions, downloaded on first use",
    "livecodebench-execution": "Contest solutions, downloaded on first use",
    "humaneval": "164 tasks, downloaded on first use; the model's solutions are run here",
}
_MAX_MESSAGE_BYTES = 2**28


class StudyArguments(Arguments):
    benchmark: str = Field(min_length=1)
    methods: list[str] = Field(min_length=1)
    size: int | None = Field(default=None, ge=1)
    unconfined: bool = False
    """The user allows real runs where the kernel cannot confine them."""
    ask_again: bool = Field(default=False, alias="askAgain")


def register(server: ReMindServer) -> None:
    # A cancelled study holds its folder until its process has ended, so the next one waits.
    one_at_a_time = asyncio.Lock()

    @command(server, "remind.studyChoices", Arguments)
    async def choices(server: ReMindServer, _: Arguments) -> object:
        methods = {name: method.summary for name, method in METHODS.items()}
        return {
            kind: [{"name": name, "description": text} for name, text in options.items()]
            for kind, options in (("benchmarks", _BENCHMARKS), ("methods", methods))
        }

    @command(server, "remind.estimateStudy", StudyArguments)
    async def estimate(server: ReMindServer, arguments: StudyArguments) -> object:
        job = _job(server, arguments)
        async with progress(server, "Estimating the study") as report:
            return await _Process(None, report).carry_out(job | {"estimate": True})

    @command(server, "remind.runStudy", StudyArguments)
    async def run(server: ReMindServer, arguments: StudyArguments) -> object:
        job = _job(server, arguments)
        model = EditorModel(server, job["model"]) if job["in_editor"] else None
        async with progress(server, "Study") as report, one_at_a_time:
            result = await _Process(model, report).carry_out(job)
        kind = types.MessageType.Error if result["modelError"] else types.MessageType.Info
        server.tell(f"{result['message']} The report is {result['report']}.", kind)
        return result

    @command(server, "remind.listStudies", Arguments)
    async def list_studies(server: ReMindServer, _: Arguments) -> object:
        return {"studies": await asyncio.to_thread(past_studies)}


def _job(server: ReMindServer, arguments: StudyArguments) -> dict[str, Any]:
    server.require_trust("A study")
    settings = server.settings
    needy = [name for name in arguments.methods if name in METHODS and METHODS[name].needs_model]
    if needy and settings.model is None:
        raise InputError(f"The method {needy[0]} needs a model: choose one first.")
    in_editor = settings.model is not None and settings.provider == "vscode"
    base_url, key = (None, None) if in_editor else (settings.url, settings.key)
    return {
        **arguments.model_dump(),
        "root": str(server.root or Path.cwd()),
        "model": settings.model,
        "in_editor": in_editor,
        "base_url": base_url,
        "key": key,
        "ui_commands": settings.ui_commands,
        "rounds": settings.rounds,
    }


class _Process:
    """Shows the child's progress, and passes its requests on to the editor's model."""

    def __init__(
        self, model: ChatModel | None, report: Callable[[str, float | None], None]
    ) -> None:
        self._model = model
        self._report = report
        self._latest = ""
        self._asking: set[asyncio.Task[None]] = set()

    async def carry_out(self, job: dict[str, Any]) -> Any:
        child = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "remind_server.lsp.features.study_process"),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            limit=_MAX_MESSAGE_BYTES,
        )
        assert child.stdin and child.stdout
        try:
            _send(child.stdin, job)
            return await self._listen(child.stdout, child.stdin)
        finally:
            for task in self._asking:
                task.cancel()
            child.stdin.close()
            with suppress(ProcessLookupError):
                child.kill()  # A study may be killed at any moment, and resumes.
            await child.wait()

    async def _listen(self, output: asyncio.StreamReader, input: asyncio.StreamWriter) -> Any:
        while (line := await output.readline()).endswith(b"\n"):
            match json.loads(line):
                case {"result": result}:
                    return result
                case {"error": str(sentence), "is_models": is_models}:
                    raise (ModelError if is_models else InputError)(sentence)
                case {"progress": str(text), "percentage": percentage}:
                    self._latest = text
                    self._report(text, percentage)
                case {"ask": int(number), "messages": list(messages)}:
                    request = Request(tuple(Message(**m) for m in messages), progress=self._relay)
                    task = asyncio.create_task(self._ask(number, request, input))
                    self._asking.add(task)
                    task.add_done_callback(self._asking.discard)
        raise InputError("The study's process ended early. Run it again to go on from there.")

    def _relay(self, state: str) -> None:
        self._report(f"{self._latest} ({state})", None)

    async def _ask(self, number: int, request: Request, input: asyncio.StreamWriter) -> None:
        assert self._model is not None
        try:
            reply = await self._model.complete(request)
        except ModelError as error:
            failure = {"error": str(error), "kind": type(error).__name__}
            _send(input, {"id": number, **failure, "transient": error.transient})
        else:
            _send(input, {"id": number, "reply": vars(reply)})


def _send(input: asyncio.StreamWriter, message: dict[str, Any]) -> None:
    input.write(json.dumps(message).encode() + b"\n")
