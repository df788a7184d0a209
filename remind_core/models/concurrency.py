"""Doing things at once, so that a failure or a cancellation leaves nothing running."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

T = TypeVar("T")


async def together(jobs: Iterable[Awaitable[T]]) -> list[T]:
    """The results in order. The first failure cancels the rest, and is raised as it is."""
    tasks = [asyncio.ensure_future(job) for job in jobs]
    try:
        return await asyncio.gather(*tasks)
    except BaseException:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        raise


async def work_through(
    items: Iterable[T], work: Callable[[T], Awaitable[None]], at_once: int
) -> None:
    """Streams items through a fixed number of tasks, so that memory does not grow with them."""
    remaining = iter(items)

    async def worker() -> None:
        for item in remaining:
            await work(item)

    await together(worker() for _ in range(at_once))


async def in_thread(work: Callable[[threading.Event], T]) -> T:
    """Runs blocking work that stops once its event is set, as cancelling this task does."""
    cancel = threading.Event()
    try:
        return await asyncio.to_thread(work, cancel)
    finally:
        cancel.set()
