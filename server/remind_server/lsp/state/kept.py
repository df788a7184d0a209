"""The kept calls of the editor's documents. Those of a buffer with no file last while it is open.

Every method but `closed` waits for the disk, so it belongs in a worker thread.
"""

from collections.abc import Callable
from pathlib import Path

from remind_core.examples.kept_calls import KeptCall, KeptCalls, KeptFunction
from remind_server.lsp.state.snapshot import Query, Snapshot

_UNTITLED = Path("untitled")


class Kept:
    def __init__(self, warn: Callable[[str], None]) -> None:
        self.files = KeptCalls.of_user(warn)
        self._untitled: dict[str, KeptCalls] = {}

    def calls(self, snapshot: Snapshot, function: str) -> list[KeptCall]:
        kept = self.functions(snapshot).get(function)
        return kept.calls if kept else []

    def functions(self, snapshot: Snapshot) -> dict[str, KeptFunction]:
        store, path = self._store(snapshot)
        if snapshot.path and snapshot.project_root:
            store.recognise(path, snapshot.project_root, snapshot.defined)
        return store.functions(path)

    def completed(self, snapshot: Snapshot, function: str, call: str | None) -> KeptCall:
        """A call with what was given for it before. A new one starts from the function's latest."""
        kept = self.calls(snapshot, function) or [KeptCall(call="")]
        fresh = KeptCall(call=call or "", setup=kept[0].setup)
        own = next((each for each in kept if each.call == fresh.call), fresh)
        return own.model_copy(update={"assume": kept[0].assume | own.assume})

    def keep(self, snapshot: Snapshot, function: str, query: Query) -> None:
        store, path = self._store(snapshot)
        call = KeptCall(
            call=query.call or "", stdin=query.stdin, assume=dict(query.assume), setup=query.setup
        )
        store.keep(path, function, call, snapshot.defined())

    def hand_over(self, snapshot: Snapshot, function: str, query: Query) -> None:
        """Takes the values and the set-up that the project now holds off a function's calls."""
        store, path = self._store(snapshot)
        for each in reversed(store.calls(path, function)):
            assume = {name: v for name, v in each.assume.items() if query.assume.get(name) != v}
            setup = tuple(code for code in each.setup if code not in query.setup)
            call = each.model_copy(update={"assume": assume, "setup": setup})
            store.keep(path, function, call, snapshot.defined())

    def forget(self, snapshot: Snapshot, function: str, call: str) -> None:
        store, path = self._store(snapshot)
        store.forget(path, function, call)

    def clear(self, snapshot: Snapshot, function: str | None = None) -> None:
        store, path = self._store(snapshot)
        store.clear([path], function)

    def closed(self, scope: str) -> None:
        self._untitled.pop(scope, None)

    def _store(self, snapshot: Snapshot) -> tuple[KeptCalls, Path]:
        if snapshot.path:
            return self.files, snapshot.path
        return self._untitled.setdefault(snapshot.scope, KeptCalls(None)), _UNTITLED


def query_of(uri: str, kept: KeptCall) -> Query:
    return Query(uri, kept.call or None, kept.stdin, kept.assume, setup=kept.setup)
