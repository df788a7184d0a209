"""SQLite reads the clock in native code. Its date functions get the trial's time instead."""

from collections.abc import Callable
from functools import partial
from time import gmtime, strftime
from types import ModuleType
from typing import Any

from ..outside.guards import guard

_KEYWORDS = {"current_timestamp": "datetime", "current_date": "date", "current_time": "time"}
_FUNCTIONS = ("date", "time", "datetime", "julianday", "unixepoch", "strftime")


def redirect_clock(read_nanoseconds: Callable[[], int], sqlite: ModuleType) -> None:
    plain_connect = sqlite.connect

    def compute(name: str, *arguments: Any) -> Any:
        if len(arguments) == (name == "strftime"):  # With no moment, they mean the present.
            arguments = (*arguments, "now")
        values = [now() if type(a) is str and a.lower() == "now" else a for a in arguments]
        connection = plain_connect(":memory:")
        try:
            query = f"select {name}({', '.join('?' * len(values))})"
            return connection.execute(query, values).fetchone()[0]
        finally:
            connection.close()

    def now() -> str:
        return strftime("%Y-%m-%d %H:%M:%S", gmtime(read_nanoseconds() / 1e9))

    def connect(real: Any, /, *arguments: Any, **keywords: Any) -> Any:
        connection = real(*arguments, **keywords)
        for keyword, name in _KEYWORDS.items():
            connection.create_function(keyword, 0, partial(compute, name))
        for name in _FUNCTIONS:
            connection.create_function(name, -1, partial(compute, name), deterministic=True)
        return connection

    guard(sqlite, "connect", connect)
