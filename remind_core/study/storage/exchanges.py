"""The requests of a prediction as the store keeps them, each with the key of its reply."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from remind_core.models.protocol import Message, Reply, Request
from remind_core.study.storage.digest import digest
from remind_core.study.storage.replies import as_reply
from remind_core.study.storage.store import Store


@dataclass(frozen=True)
class Exchange:
    messages: tuple[Message, ...]
    reply: Reply | None
    """`None` if the request did not fit the model's context."""
    sample: int = 0


class ExchangeLog:
    """Instructions are the same in thousands of requests, so each text of theirs is kept once."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._kept: dict[str, str] = {}

    def rows(self, requests: Mapping[str, Request]) -> list[dict[str, Any]]:
        """`requests` are by the keys of their replies."""
        return [
            {
                "reply": key,
                "sample": request.sample,
                "messages": [*map(self._row, request.messages)],
            }
            for key, request in requests.items()
        ]

    def read(self, rows: list[dict[str, Any]]) -> list[Exchange]:
        exchanges = []
        for row in rows:
            reply = self._store.get("replies", row["reply"])
            messages = tuple(map(self._message, row["messages"]))
            exchanges.append(Exchange(messages, reply and as_reply(reply), row["sample"]))
        return exchanges

    def _row(self, message: Message) -> dict[str, str]:
        if message.role != "system":
            return {"role": message.role, "content": message.content}
        if message.content not in self._kept:
            self._store.put("texts", key := digest(message.content), message.content)
            self._kept[message.content] = key
        return {"role": message.role, "text": self._kept[message.content]}

    def _message(self, row: dict[str, Any]) -> Message:
        content = self._store.get("texts", row["text"]) if "text" in row else row["content"]
        return Message(row["role"], content)
