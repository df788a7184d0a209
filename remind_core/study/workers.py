"""Streams work through a fixed number of tasks, so that memory does not grow with the study."""

from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

from remind_core.models.concurrency import together

T = TypeVar("T")


async def work_through(
    items: Iterable[T], work: Callable[[T], Awaitable[None]], at_once: int
) -> None:
    """Items are taken in order. The first failure cancels the rest, and is raised."""
    remaining = iter(items)

    async def worker() -> None:
        for item in remaining:
            await work(item)

    await together(worker() for _ in range(at_once))
