"""Replies kept in SQLite, so that the same question is paid for once."""

import asyncio
import hashlib
import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from exerscope_core.context.user_folders import cache_folder
from remind_core.models.dialect import encodable
from remind_core.models.protocol import ChatModel, Reply, Request, context_of
from remind_core.models.truncation import was_truncated

FORMAT_VERSION = 1
MAX_REPLIES = 20_000
_BUSY_SECONDS = 10.0
_TABLE = """CREATE TABLE IF NOT EXISTS replies (
    key TEXT UNIQUE NOT NULL,
    text TEXT NOT NULL,
    prompt_tokens INTEGER NOT NULL,
    completion_tokens INTEGER NOT NULL
)"""


class CachedModel:
    """A model behind a cache. `identity` holds all else that changes a reply, and never a key.

    Only replies that their caller can use are kept, so no failure lasts. A cache that cannot be
    read or written is passed by.
    """

    def __init__(self, model: ChatModel, identity: str, path: Path | None = None) -> None:
        self._model = model
        self._identity = identity
        self._path = path or cache_folder() / f"replies-v{FORMAT_VERSION}.sqlite"

    @property
    def name(self) -> str:
        return self._model.name

    async def complete(self, request: Request) -> Reply:
        if kept := await asyncio.to_thread(self._look_up, request):
            return kept
        reply = await self._model.complete(request)
        await asyncio.to_thread(self._keep, request, reply)
        return reply

    def forget(self, request: Request) -> None:
        """Drops the reply to a request, for a caller that found out later that it is of no use."""
        with suppress(sqlite3.Error, OSError), self._open() as database:
            database.execute("DELETE FROM replies WHERE key = ?", [self._key(request)])

    async def context_tokens(self) -> int | None:
        return await context_of(self._model)

    def _look_up(self, request: Request) -> Reply | None:
        with suppress(sqlite3.Error, OSError), self._open() as database:
            row = database.execute(
                "SELECT text, prompt_tokens, completion_tokens FROM replies WHERE key = ?",
                [self._key(request)],
            ).fetchone()
            if row and _worth_keeping(request, reply := Reply(row[0], row[1], row[2], cached=True)):
                return reply
        return None

    def _keep(self, request: Request, reply: Reply) -> None:
        if not _worth_keeping(request, reply):
            return
        tokens = (reply.prompt_tokens, reply.completion_tokens)
        with suppress(sqlite3.Error, OSError, OverflowError), self._open() as database:
            added = database.execute(
                "INSERT OR REPLACE INTO replies VALUES (?, ?, ?, ?)",
                [self._key(request), encodable(reply.text), *tokens],
            )
            database.execute(
                "DELETE FROM replies WHERE rowid <= ? - ?", [added.lastrowid, MAX_REPLIES]
            )

    def _key(self, request: Request) -> str:
        messages = [[message.role, message.content] for message in request.messages]
        question = json.dumps([self._identity, messages, request.schema], sort_keys=True)
        return hashlib.sha256(question.encode()).hexdigest()

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        if not self._path.exists():
            self._path.touch(mode=0o600)  # Replies quote the user's code.
        with closing(sqlite3.connect(self._path, timeout=_BUSY_SECONDS)) as database, database:
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version == 0:
                database.execute(_TABLE)
                database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            elif version != FORMAT_VERSION:
                raise sqlite3.DatabaseError("The cache belongs to another release.")
            yield database


def _worth_keeping(request: Request, reply: Reply) -> bool:
    if reply.cut_off or not reply.text.strip() or was_truncated(request, reply.prompt_tokens):
        return False
    return request.usable is None or request.usable(reply.text)
