"""Where an engine takes part in a traced run. These defaults are those of a real run."""

from collections.abc import Coroutine
from types import FrameType
from typing import Any

from .modules import LoadingHooks, Modules
from .observer import Observer

Event = dict[str, Any]
"""The fields of `exerscope_core.traces.execution.Event` that differ from their defaults."""


class EngineHooks(LoadingHooks):
    halted = False
    """True once nothing that the program does can be relied on."""

    def attach(self, modules: Modules) -> None:
        """Called once, before any code of the program runs."""

    def begin_call(self, observer: Observer) -> None:
        """The modules are loaded, and the call or the script is about to start."""

    def before_statement(self, event: Event) -> None:
        """A statement is about to run."""

    def after_statement(self, frame: FrameType, event: Event) -> None:
        """A statement has run, and its variables are about to be read."""

    def end_script(self) -> None:
        """A script has reached its end, where Python would wait for threads and exit handlers."""

    def wait_for(self, coroutine: Coroutine[Any, Any, Any]) -> Any:
        import asyncio

        return asyncio.run(coroutine)

    def show(self, value: object) -> str:
        """The text of the call's result."""
        return repr(value)

    def describe(self, error: BaseException) -> str:
        """The text of the exception that ended the program."""
        try:
            return str(error)
        except Exception:
            return ""
