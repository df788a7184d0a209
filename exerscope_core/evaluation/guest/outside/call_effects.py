"""The one table of what is known about functions that evaluation does not run.

A key is a qualified name, and `.*` stands for every member. The last part of a name alone says
nothing: a function that is not here may raise, and may change what it is given.
"""

import os
import re
from collections.abc import Iterator
from datetime import date, datetime
from enum import Flag, auto
from functools import cache
from types import ModuleType
from typing import Any
from uuid import UUID

from ..unknowns.assume_keys import unnumbered
from .guards import Guard


class Known(Flag):
    NOTHING = 0
    NEVER_FAILS = auto()
    """It returns normally in any state of the world, and changes nothing there."""
    GIVES_PLAIN_VALUE = auto()
    """Its result is a number, a text or a date, never `None`, so arithmetic on it succeeds."""
    ACCEPTS_PLAIN_VALUES = auto()
    """It returns normally if its unknown arguments are such results."""
    ONLY_READS = auto()
    """It changes neither its arguments nor its object, but for the streams that it writes to."""
    STORES = auto()
    """It keeps or hands on an argument without looking at it, so it can take an unknown one."""
    CHANGES_ARGUMENTS = auto()
    PRINTS = auto()
    REACHES_OUTSIDE = auto()
    """It belongs to the standard library, and is no mere computation."""
    REGISTERS = auto()
    """As a decorator, it gives back the function as it is."""
    SWALLOWS = auto()
    """As a context manager, it may suppress an exception."""
    VARIES = auto()
    """Each call gives a new value, as a clock or a die does, so no two calls may share one."""


_SOURCE = Known.NEVER_FAILS | Known.ONLY_READS | Known.GIVES_PLAIN_VALUE
_ROWS = [
    (
        _SOURCE,
        """time.{time,time_ns,monotonic,monotonic_ns,perf_counter,perf_counter_ns,process_time}
        time.{process_time_ns,thread_time,localtime,gmtime,strftime,ctime,asctime}
        datetime.datetime.{now,utcnow,today} datetime.date.today uuid.{uuid1,uuid4}
        random.{random,randint,randrange,uniform,gauss,getrandbits} secrets.{token_hex,token_bytes}
        secrets.{token_urlsafe,randbelow} os.{urandom,getpid,getcwd} builtins.hash
        os.path.{exists,isfile,isdir} pathlib.Path.{exists,is_file,is_dir}""",
    ),
    (
        Known.NEVER_FAILS | Known.ONLY_READS,
        """os.{getenv,cpu_count} os.environ.get random.{choice,choices,sample} secrets.choice
        builtins.{str,repr,bool,type,id,isinstance,callable}""",
    ),
    (
        Known.VARIES,
        """time.{time,time_ns,monotonic,monotonic_ns,perf_counter,perf_counter_ns,process_time}
        time.{process_time_ns,thread_time} datetime.datetime.{now,utcnow} uuid.{uuid1,uuid4}
        random.* secrets.* os.urandom builtins.input""",
    ),
    (Known.NEVER_FAILS | Known.CHANGES_ARGUMENTS, "random.shuffle"),
    (Known.ACCEPTS_PLAIN_VALUES, "builtins.{round,int,float,abs} time.sleep"),
    (
        Known.ONLY_READS,
        """builtins.{len,sorted,min,max,sum,list,tuple,set,frozenset,zip,enumerate,any,all,format}
        builtins.{getattr,hasattr,round,int,float,abs,print} builtins.{str,bytes,tuple}.*
        builtins.list.{index,count} builtins.dict.get json.* math.* statistics.* copy.* re.*
        pprint.*""",
    ),
    (
        Known.STORES,
        """builtins.list.{append,insert} builtins.dict.{get,pop,setdefault,__setitem__}
        builtins.{dict,setattr} builtins.object.{__init__,__setattr__} types.SimpleNamespace
        builtins.BaseException.__init__ builtins.Exception.__init__ functools.partial
        collections.deque.{append,appendleft} collections.OrderedDict.{pop,setdefault}
        dataclasses.field queue.Queue.{put,put_nowait} unittest.mock.*""",
    ),
    (
        Known.STORES | Known.NEVER_FAILS | Known.ONLY_READS,
        """logging.{debug,info,warning,error,exception,critical,log}
        logging.Logger.{debug,info,warning,error,exception,critical,log}""",
    ),
    (Known.PRINTS, "builtins.print pprint.{pprint,pp} click.{echo,secho} typer.echo rich.print"),
    (
        Known.REACHES_OUTSIDE,
        """os.* io.open shutil.* subprocess.* socket.* pathlib.Path.* sqlite3.connect smtplib.*
        urllib.request.* http.client.*""",
    ),
    (
        Known.REGISTERS,
        """flask.{Flask,Blueprint}.* fastapi.{FastAPI,APIRouter}.* typer.Typer.* pytest.mark.*
        atexit.register""",
    ),
    (
        Known.SWALLOWS,
        """contextlib.suppress pytest.raises _pytest.raises.* _pytest.python_api.*
        unittest.case._AssertRaisesContext""",
    ),
]
_RESULTS: list[tuple[object, str]] = [
    (1893576600.0, "time.time"),
    (12.5, "time.{monotonic,perf_counter,process_time,thread_time}"),
    (12_500_000_000, "time.{time,monotonic,perf_counter,process_time}_ns"),
    (datetime(2030, 1, 2, 9, 30), "datetime.datetime.{now,utcnow,today}"),
    (date(2030, 1, 2), "datetime.date.today"),
    (UUID("12345678-1234-4234-8234-123456789abc"), "uuid.{uuid1,uuid4}"),
    (0.5, "random.{random,uniform,gauss} os.path.getmtime"),
    (1, "random.{randint,randrange,getrandbits} secrets.randbelow os.{getpid,system}"),
    (1024, "os.path.getsize"),
    ("text", "time.{strftime,ctime,asctime} secrets.token_{hex,urlsafe} builtins.input"),
    ("text", "socket.gethostname getpass.{getuser,getpass} pathlib.Path.read_text"),
    (b"bytes", "os.urandom secrets.token_bytes pathlib.Path.read_bytes"),
    (True, "os.path.{exists,isfile,isdir} pathlib.Path.{exists,is_file,is_dir}"),
    (["a.txt"], "os.listdir glob.glob"),
]
"""A sample of what each function returns. A value that is given for it must be of that kind."""
_SAME_AS = {
    "posix.": "os.",
    "nt._path_": "os.path.",
    "nt._isdir": "os.path.isdir",
    "nt.": "os.",
    "_io.": "io.",
    "builtins.open": "io.open",
    "genericpath.": "os.path.",
    "posixpath.": "os.path.",
    "ntpath.": "os.path.",
    "_random.Random.": "random.",
    "random.Random.": "random.",
    "random.SystemRandom.": "random.",
    "_sqlite3.": "sqlite3.",
    "pathlib._local.": "pathlib.",
    "pathlib._abc.PathBase.": "pathlib.Path.",
}
_ARGUMENTS = re.compile(r"""\((?:'[^']*'|"[^"]*"|[^()])*\)""")


@cache
def _table() -> dict[str, Known]:
    table: dict[str, Known] = {}
    for known, entries in _ROWS:
        for name in _names(entries):
            table[name] = table.get(name, Known.NOTHING) | known
    return table


def _names(entries: str) -> Iterator[str]:
    for entry in entries.split():
        before, _, rest = entry.partition("{")
        choices, _, after = rest.partition("}")
        yield from (before + choice + after for choice in choices.split(","))


def _as_listed(name: str) -> str:
    name = unnumbered(name)
    while (shorter := _ARGUMENTS.sub("", name)) != name:
        name = shorter
    for old, new in _SAME_AS.items():
        name = new + name[len(old) :] if name.startswith(old) else name
    return name


@cache
def sample_result(name: str) -> object:
    """A value such as the function of this qualified name returns, or `None` if none is known."""
    name = _as_listed(name)
    return next((sample for sample, entries in _RESULTS if name in _names(entries)), None)


def misfit(value: object, sample: object) -> str | None:
    """Says why a value cannot stand for the sample. An object of another library's class may."""
    kind, wanted = type(value), type(sample)
    if sample is None or value is Ellipsis or issubclass(kind, BaseException | wanted):
        return None
    is_number = kind is int and wanted in (float, bool)
    if is_number or kind.__module__ not in ("builtins", "datetime", "uuid"):
        return None
    given = "None" if value is None else f"of type {kind.__name__}"
    return f"is {given}, but must be of type {wanted.__name__}, such as {as_typed(sample)}"


def as_typed(sample: object) -> str:
    return repr(sample).removeprefix("datetime.")


@cache
def known_of(name: str) -> Known:
    """`name` is qualified, and may have arguments in it: `flask.Flask('a').route('/')`."""
    name = _as_listed(name)
    known = _table().get(name, Known.NOTHING)
    while "." in name:
        name = name.rpartition(".")[0]
        known |= _table().get(f"{name}.*", Known.NOTHING)
    return known


def is_callable_object(function: object) -> bool:
    """Whether it is an instance with `__call__`, which unlike a function may have state."""
    kind = type(function)
    is_function = kind.__module__ in ("builtins", "functools") or issubclass(kind, Guard)
    return not (is_function or issubclass(kind, type)) and hasattr(kind, "__weakref__")


def qualified_name(function: Any) -> str:
    """The name of a real function, by where it was defined and not by how it was reached."""
    if is_callable_object(function):
        kind = type(function)
        return f"{kind.__module__}.{kind.__qualname__}.__call__"
    owner = getattr(function, "__self__", None)
    name = getattr(function, "__name__", "")
    if owner is None or issubclass(type(owner), ModuleType):
        definer = getattr(function, "__objclass__", function)
        module = getattr(definer, "__module__", None) or "builtins"
        return f"{module}.{getattr(function, '__qualname__', name)}"
    kinds = owner.__mro__ if issubclass(type(owner), type) else type(owner).__mro__
    if owner is os.environ:
        return f"os.environ.{name}"
    kind = next((base for base in kinds if name in vars(base)), kinds[0])
    return f"{kind.__module__}.{kind.__qualname__}.{name}"
