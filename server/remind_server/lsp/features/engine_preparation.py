"""Compiles the WebAssembly engine in the background, as soon as it is the one that will be used."""

import asyncio
import logging
import sys
from contextlib import suppress
from subprocess import DEVNULL, PIPE

from exerscope_core.errors import InputError
from exerscope_core.evaluation import evaluator
from remind_server.lsp.server import ReMindServer

_log = logging.getLogger(__name__)

_PREPARE = """\
from exerscope_core.evaluation.evaluator import prepare
from exerscope_core.program import EngineSettings

prepare(EngineSettings(engine="wasm"))
"""


class EnginePreparation:
    """A prediction that comes sooner waits at the compiled file's lock, and then loads that file.

    It takes a process of its own, because a thread in the compiler cannot be stopped at shutdown.
    """

    def __init__(self, server: ReMindServer) -> None:
        self._server = server
        self._tasks: set[asyncio.Task[None]] = set()
        self._has_begun = False
        server.at_shutdown.push_async_callback(self._stop)

    def begin_if_needed(self) -> None:
        self._tasks.add(task := asyncio.create_task(self._prepare()))
        task.add_done_callback(self._tasks.discard)

    async def _prepare(self) -> None:
        settings = self._server.settings.engine_for(self._server.root)
        try:
            if await asyncio.to_thread(evaluator.is_ready, settings) or self._has_begun:
                return
        except InputError:  # The chosen engine cannot run, which a prediction will say.
            return
        self._has_begun = True
        child = await asyncio.create_subprocess_exec(
            sys.executable, "-P", "-c", _PREPARE, stdin=DEVNULL, stdout=DEVNULL, stderr=PIPE
        )
        try:
            _, complaint = await child.communicate()
        finally:
            with suppress(ProcessLookupError):
                child.kill()
            await child.wait()
        if child.returncode:
            _log.warning("The engine was not compiled: %s", complaint.decode(errors="replace"))

    async def _stop(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
