"""The SQLite file that lets a study resume.

Every row is keyed by all that it depends on, so a changed configuration finds no stale row, and
no reply is ever lost. Each write is its own transaction.
"""

import json
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any, Literal, get_args

from filelock import FileLock, Timeout

from exerscope_core.errors import InputError

FILE_NAME = "study.sqlite"
VERSION = 3
"""Formats 1 and 2 lack `texts`. Each row of `replies` says what format it has."""

Table = Literal["replies", "runs", "outcomes", "predictions", "models", "texts"]
_APPLICATION_ID = int.from_bytes(b"RMnd")
_RESERVE_BYTES = 4_000_000


class StorageError(InputError):
    """The disk took no more. What was stored before is safe."""

    def __init__(self, folder: Path, cause: object) -> None:
        super().__init__(
            f"Cannot write to {folder} ({cause}): if the disk is full, free some space, "
            "and the same command goes on from what is stored."
        )


class _Reserve:
    """Disk space taken beforehand, for the replies that are on their way when the disk fills."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._used = 0

    def rows(self) -> Iterator[tuple[str, str]]:
        """What an earlier run left here."""
        if self._path.exists():
            for line in self._path.read_bytes().rstrip(b"\0").splitlines():
                with suppress(ValueError):  # The last line may have been cut short.
                    key, value = json.loads(line)
                    yield key, value

    def renew(self) -> None:
        with suppress(OSError):  # A smaller reserve is better than no study.
            self._path.write_bytes(bytes(_RESERVE_BYTES))

    def add(self, key: str, value: str) -> None:
        with suppress(OSError), self._path.open("r+b", buffering=0) as file:
            file.seek(self._used)
            self._used += file.write(json.dumps([key, value]).encode() + b"\n")

    def release(self) -> None:
        if not self._used:
            self._path.unlink(missing_ok=True)


class Store:
    """JSON values by key. Threads may share one."""

    def __init__(self, folder: Path, database: sqlite3.Connection) -> None:
        self._folder = folder
        self._database = database
        self._reserve = _Reserve(folder / "study.reserve")
        self._mutex = threading.Lock()

    @classmethod
    @contextmanager
    def open(cls, folder: Path) -> Iterator["Store"]:
        """Holds the folder against other processes. The lock ends with this process."""
        with ExitStack() as stack:
            try:
                folder.mkdir(parents=True, exist_ok=True)
                stack.enter_context(FileLock(folder / "study.lock", timeout=0, thread_local=False))
                database = sqlite3.connect(
                    folder / FILE_NAME, isolation_level=None, check_same_thread=False
                )
                store = cls(folder, stack.enter_context(closing(database)))
                store._prepare()
            except Timeout:
                raise InputError(f"Another study is running in {folder}.") from None
            except (FileExistsError, NotADirectoryError):
                raise InputError(f"{folder} is not a folder.") from None
            except (OSError, sqlite3.OperationalError) as error:
                raise StorageError(folder, getattr(error, "strerror", error)) from None
            except sqlite3.DatabaseError:
                raise store._foreign() from None
            stack.callback(store._reserve.release)
            yield store

    def _prepare(self) -> None:
        run = self._database.execute
        # Exclusive locking keeps the log's index out of shared memory, which network disks lack.
        run("PRAGMA locking_mode = EXCLUSIVE")
        if not run("SELECT 1 FROM sqlite_master").fetchone() or self._version() < VERSION:
            tables = (
                f"CREATE TABLE IF NOT EXISTS {table} (key TEXT PRIMARY KEY, value TEXT);"
                for table in get_args(Table)
            )
            self._database.executescript(
                f"BEGIN; PRAGMA application_id = {_APPLICATION_ID};"
                f"PRAGMA user_version = {VERSION}; {''.join(tables)} COMMIT;"
            )
        run("PRAGMA journal_mode = WAL")
        run("PRAGMA synchronous = NORMAL")
        for row in self._reserve.rows():
            run("INSERT OR REPLACE INTO replies VALUES (?, ?)", row)
        self._reserve.renew()

    def _version(self) -> int:
        if self._database.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
            raise self._foreign()
        (version,) = self._database.execute("PRAGMA user_version").fetchone()
        if not 1 <= version <= VERSION:
            raise InputError(
                f"{self._folder / FILE_NAME} has format {version}, and this release reads format "
                f"{VERSION}: upgrade ReMind, or choose another folder."
            )
        return int(version)

    def _foreign(self) -> InputError:
        return InputError(
            f"{self._folder / FILE_NAME} is damaged or is not a study's store: "
            "choose another folder."
        )

    def get(self, table: Table, key: str) -> Any:
        """The stored value, or None."""
        row = self._execute(f"SELECT value FROM {table} WHERE key = ?", key)
        return None if row is None else json.loads(row[0])

    def put(self, table: Table, key: str, value: object) -> None:
        """Commits a value. A reply that the database cannot take is kept in the reserve."""
        text = json.dumps(value, separators=(",", ":"))
        try:
            self._execute(f"INSERT OR REPLACE INTO {table} VALUES (?, ?)", key, text)
        except StorageError:
            if table == "replies":
                self._reserve.add(key, text)
            raise

    def _execute(self, statement: str, *values: str) -> Any:
        with self._mutex:
            try:
                return self._database.execute(statement, values).fetchone()
            except sqlite3.OperationalError as error:
                raise StorageError(self._folder, error) from None
            except sqlite3.DatabaseError:
                raise self._foreign() from None
