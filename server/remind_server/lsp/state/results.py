"""Results, and how they follow the code that they rest on.

After an edit, the program of each result is loaded again. If its lines are the same, the result
moves with them, and otherwise it is cleared. So it is if the engine, the interpreter or the set-up
is another. Whatever shows a result awaits `settled` first.

Loading takes a while in a large file, so most typing is judged by its lines alone. An edit of a
line that a result used clears it at once. One inside a function that neither the call nor the
loading of its modules can come to moves it at once, and is checked when the typing pauses.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any, Literal, TypeVar

from exerscope_core.errors import InputError
from exerscope_core.evaluation.engines.cache_files import stamp
from exerscope_core.traces.execution import Execution
from remind_core.checks.findings import Finding
from remind_core.checks.read.timeline import Timeline
from remind_core.examples.diff.comparison import Difference
from remind_core.prediction import Prediction
from remind_server.lsp.state.documents import key_of
from remind_server.lsp.state.edits import Edit
from remind_server.lsp.state.placement import Placement
from remind_server.lsp.state.shown_values import ShownValues
from remind_server.lsp.state.snapshot import Basis, Place, Query, Snapshot, Subject, Versions

_T = TypeVar("_T")
_log = logging.getLogger(__name__)

_PAUSE_SECONDS = 1.0

Change = Literal["added", "moved", "updated", "chosen", "replaced", "cleared"]


@dataclass(eq=False)
class Watch:
    """Tracks the code behind one result or running prediction, as the user edits it."""

    query: Query
    basis: Basis
    placement: Placement
    id: str
    scope: str
    """The key of the document, or of the notebook, that the call was made in."""
    turn: int
    """Orders the user's requests. All results that stem from one request have its turn."""
    edits: int
    """How many changes the server had been told of when the code was read."""
    paths: frozenset[Path]
    """`paths` of the basis, as the imports stand now."""
    tasks: set[asyncio.Task[Any]] = field(default_factory=set)
    outdated: bool = False
    read_files: frozenset[Path] = frozenset()
    """The workspace's files other than code that evaluation opened, such as `.env`."""
    whole_files: Versions = field(default_factory=dict)
    """The modules of which any line may matter, such as those that a framework imports."""
    named_while_loading: frozenset[str] | None = None
    """`None` if that may be any name, and until an edit elsewhere makes it worth knowing."""
    succeeds: str | None = None
    """The id of the result that an edit took away, and whose place this one takes."""
    is_dismissed: bool = False
    """True if the user cleared it."""
    reread: Callable[[], Awaitable[Snapshot]] | None = None
    """Gives the code as it is now, for a result that does not need its document to be open."""

    def note_read(self, root: Path, names: Iterable[str]) -> None:
        self.read_files = frozenset(root / name for name in names if not name.endswith(".py"))

    @property
    def files(self) -> frozenset[Path]:
        """The modules other than the entry whose change may matter."""
        return self.paths.union(filter(None, self.whole_files))

    @property
    def subject(self) -> Subject:
        return self.basis.subject


@dataclass(eq=False)
class Result:
    watch: Watch
    prediction: Prediction
    timeline: Timeline
    ran: Execution | None = None
    run_agrees: bool | None = None
    differences: list[Finding] = field(default_factory=list)
    """Where the predicted trace differs from the real run."""
    values: ShownValues = field(init=False)
    """All of the timeline's, until the user chooses a call or an iteration."""

    def __post_init__(self) -> None:
        self.values = ShownValues(self.timeline)


@dataclass(eq=False)
class DoctestResult:
    watch: Watch
    mismatches: dict[int, str]
    """A sentence for each example that disagrees, by its line."""


@dataclass(eq=False)
class DifferenceResult:
    """A call on which a function behaves otherwise than at the last commit."""

    watch: Watch
    difference: Difference

    @property
    def place(self) -> Place:
        """Where the changed line is now."""
        placement = self.watch.placement
        return placement.place(*self.difference.changed_line) or placement.anchor


Shown = Result | DoctestResult | DifferenceResult


class Results:
    def __init__(
        self,
        snapshot: Callable[[str], Snapshot],
        analyse: Callable[..., Awaitable[Any]],
        changed: Callable[[Shown, Change, str | None], None],
    ) -> None:
        self._snapshot = snapshot
        self._analyse = analyse
        self._changed = changed
        self._ids, self._turns = count(1), count(1)
        self._watches: set[Watch] = set()
        self._stale: set[Watch] = set()
        self._loading: Watch | None = None
        self._unconfirmed: set[Watch] = set()
        self._pause: asyncio.TimerHandle | None = None
        self._shown: dict[Watch, Shown] = {}
        self._checking: asyncio.Task[None] | None = None
        self.edits = 0
        self.edit_listeners: list[Callable[[str | None, Path | None], None]] = []
        """Each gets the key and the path of what changed, or neither if that may be anything."""

    def __iter__(self) -> Iterator[Shown]:
        return iter(list(self._shown.values()))

    def predictions(self) -> list[Result]:
        return [shown for shown in self if isinstance(shown, Result)]

    def differences(self) -> list[DifferenceResult]:
        return [shown for shown in self if isinstance(shown, DifferenceResult)]

    def in_document(self, key: str) -> list[Result]:
        """The predictions that have a line in a document, the newest first."""
        found = (result for result in self.predictions() if key in result.watch.placement.uris)
        return sorted(found, key=lambda result: -int(result.watch.id))

    def of_subject(self, subject: Subject) -> Result | None:
        return next((each for each in self.predictions() if each.watch.subject == subject), None)

    def watches(self) -> list[Watch]:
        """Those of results, and those of work under way."""
        return list(self._watches)

    async def watch(self, query: Query, snapshot: Snapshot, turn: int | None = None) -> Watch:
        """Loads a call's program. Pass the watch to `while_current` next."""
        turn = next(self._turns) if turn is None else turn
        return self.adopt(query, snapshot, await self._analyse(snapshot.load, query), turn)

    def adopt(self, query: Query, snapshot: Snapshot, basis: Basis, turn: int) -> Watch:
        """`watch`, for a program that is loaded already."""
        placement, number = Placement(basis, snapshot.parts[-1].uri), str(next(self._ids))
        watch = Watch(
            query, basis, placement, number, snapshot.scope, turn, snapshot.edits, basis.paths
        )
        self._watches.add(watch)
        if snapshot.edits != self.edits:
            self._check([watch])
        return watch

    async def while_current(self, watch: Watch, work: Coroutine[Any, Any, _T]) -> _T | None:
        """What `work` returns, or `None` if the code changed, which also cancels the work."""
        task = asyncio.create_task(work)
        if watch.outdated:
            task.cancel()
        watch.tasks.add(task)
        try:
            outcome = await task
            # Not every client reports the changes that other files get on disk.
            is_saved_over = any(stamp(path) != old for path, old in watch.basis.stamps.items())
            if is_saved_over or (watch.whole_files and watch.edits != self.edits):
                self._check([watch])
            await self.settled()
        except BaseException as error:
            self.release(watch)
            if isinstance(error, asyncio.CancelledError) and watch.outdated and not _cancelled():
                return None
            raise
        finally:
            watch.tasks.discard(task)
        return None if watch.outdated else outcome

    def show(self, shown: Shown) -> None:
        """Keeps a result in place of its function's last, unless that was asked for later."""
        watch = shown.watch
        for old in self:
            if type(old) is type(shown) and old.watch.subject == watch.subject:
                if _rank(old) > _rank(shown):
                    self.clear(watch)
                    return
                self.clear(old.watch, by=watch.id)
        self._shown[watch] = shown
        self._changed(shown, "added", None)

    def release(self, watch: Watch) -> None:
        """Stops following the code of a watch, unless it has a result to show."""
        if watch not in self._shown:
            self._watches.discard(watch)

    def updated(self, result: Result) -> None:
        self._changed(result, "updated", None)

    def choose(self, result: Result, values: ShownValues) -> None:
        result.values = values
        self._changed(result, "chosen", None)

    def clear(self, watch: Watch, by: str | None = None) -> None:
        watch.outdated = True
        self._watches.discard(watch)
        for task in watch.tasks:
            task.cancel()
        if shown := self._shown.pop(watch, None):
            self._changed(shown, "replaced" if by else "cleared", by)

    def edited(self, uri: str, path: Path | None = None, edit: Edit | None = None) -> None:
        """Call this as soon as a document or a notebook changes, opens or closes."""
        self.edits += 1
        # By name, since following a path's links would touch the disk.
        key, name = key_of(uri), path.name if path else None
        for listener in self.edit_listeners:
            listener(key, path)
        for watch in list(self._watches):
            if watch.scope != key and all(used.name != name for used in watch.files):
                continue
            is_placed = watch not in self._stale and watch is not self._loading
            if edit and is_placed and watch.placement.is_changed_by(edit):
                self.clear(watch)
            elif edit and is_placed and _is_aside(watch, edit, name):
                self._moved(watch, watch.placement.shift(edit))
                self._check_after_pause(watch)
            else:
                self._check([watch])

    def disk_changed(self) -> None:
        self.edits += 1
        for listener in self.edit_listeners:
            listener(None, None)
        self._check(list(self._watches))

    def read_files_changed(self, paths: set[Path]) -> None:
        for watch in list(self._watches):
            if not watch.read_files.isdisjoint(paths):
                self.clear(watch)

    async def settled(self) -> None:
        while self._checking and not self._checking.done():
            await asyncio.shield(self._checking)

    def _check_after_pause(self, watch: Watch) -> None:
        self._unconfirmed.add(watch)
        if self._pause:
            self._pause.cancel()
        self._pause = asyncio.get_running_loop().call_later(
            _PAUSE_SECONDS, lambda: self._check(list(self._unconfirmed))
        )

    def _check(self, watches: list[Watch]) -> None:
        self._unconfirmed.difference_update(watches)
        self._stale.update(watches)
        if self._stale and (self._checking is None or self._checking.done()):
            self._checking = asyncio.create_task(self._check_stale())

    async def _check_stale(self) -> None:
        while self._stale:
            watch = self._loading = self._stale.pop()
            if watch in self._watches:
                await self._follow(watch)
        self._loading = None

    async def _follow(self, watch: Watch) -> None:
        try:
            snapshot = await watch.reread() if watch.reread else self._snapshot(watch.query.uri)
            basis, named = await self._analyse(_load_if_same, watch, snapshot)
        except Exception as error:
            if not isinstance(error, InputError):
                _log.exception("A result's code could not be loaded again")
            basis = None
        if basis is None:
            self.clear(watch)
        else:
            watch.paths, watch.named_while_loading = basis.paths, named
            self._moved(watch, watch.placement.move(basis))

    def _moved(self, watch: Watch, has_moved: bool) -> None:
        if has_moved and watch in self._shown:
            self._changed(self._shown[watch], "moved", None)


def _rank(shown: Shown) -> tuple[int, bool]:
    """Within one turn, a model's result adds to the evaluated one."""
    return shown.watch.turn, shown.watch.query.for_model


def _is_aside(watch: Watch, edit: Edit, file_name: str | None) -> bool:
    """Whether an edit is in a function that cannot have run."""
    named = watch.named_while_loading
    if edit.within is None or named is None or edit.within in named:
        return False
    is_whole = any(path is None or path.name == file_name for path in watch.whole_files)
    return not is_whole and not watch.placement.is_touched_by(edit)


def _load_if_same(watch: Watch, snapshot: Snapshot) -> tuple[Basis | None, frozenset[str] | None]:
    if snapshot.has(watch.whole_files):
        basis = snapshot.load(watch.query, watch.paths)
        if (basis.code, basis.engine) == (watch.basis.code, watch.basis.engine):
            return basis, basis.named_while_loading()
    return None, None


def _cancelled() -> bool:
    task = asyncio.current_task()
    return task is not None and task.cancelling() > 0
