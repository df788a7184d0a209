"""A function's present call, which outlasts the results that edits take away."""

import asyncio
from dataclasses import dataclass
from pathlib import Path

from remind_server.lsp.state.snapshot import Query


@dataclass(eq=False)
class LiveCall:
    query: Query
    scope: str
    """The key of the document, or of the notebook, that the call was made in."""
    turn: int = 0
    """The turn of the request that gave the call. It is 0 for one that was kept from earlier."""
    files: frozenset[Path] = frozenset()
    """The other files that its latest result rested on."""
    lost_id: str | None = None
    """The id of the result that an edit took away, until another takes its place."""
    edited_at: float = 0.0
    """When its code may last have changed, by the event loop's clock."""
    problem: str | None = None
    """Why it cannot be evaluated as the code stands."""
    stopped_model: bool = False
    """True if an edit stopped a model that was at work on it."""
    task: asyncio.Task[None] | None = None
    is_evaluating: bool = False
    """True once `task` is past the pause."""

    def stop(self) -> None:
        if self.task:
            self.task.cancel()
        self.task, self.is_evaluating = None, False
