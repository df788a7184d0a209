"""Names in the standard library that depend on the version of Python, or on the machine."""

import sys
from collections import UserDict, namedtuple
from collections.abc import Callable
from opcode import opname
from pkgutil import resolve_name
from types import FrameType, ModuleType
from typing import Any, NoReturn

from ...tracer.calling import CALL_PATH
from .guards import put_in_class
from .scene import scene
from .unknown import named
from .variation import variation

_ADDED = {
    12: """calendar:Day calendar:Month calendar:JANUARY collections.abc:Buffer csv:QUOTE_NOTNULL
        csv:QUOTE_STRINGS inspect:markcoroutinefunction itertools:batched math:sumprod
        posixpath:splitroot random:binomialvariate types:get_original_bases typing:override
        typing:TypeAliasType builtins.int:is_integer fractions.Fraction:is_integer""",
    13: """base64:z85decode base64:z85encode copy:replace enum:EnumDict math:fma queue:ShutDown
        re:PatternError statistics:kde statistics:kde_random typing:NoDefault typing:ReadOnly
        typing:TypeIs typing:get_protocol_members typing:is_protocol warnings:deprecated
        pathlib.PurePath:full_match""",
    14: """heapq:heapify_max heapq:heappush_max heapq:heappop_max heapq:heapreplace_max
        heapq:heappushpop_max fnmatch:filterfalse
        functools:Placeholder io:Reader io:Writer operator:is_none
        operator:is_not_none uuid:MAX uuid:NIL builtins.float:from_number
        builtins.bytearray:resize datetime.date:strptime datetime.time:strptime""",
}
_UNKNOWN = {
    "ast": "Bytes Ellipsis NameConstant Num Str dump",
    "configparser": "LegacyInterpolation SafeConfigParser",
    "decimal": "MAX_EMAX MAX_PREC MIN_EMIN MIN_ETINY",
    "hashlib": "pbkdf2_hmac scrypt algorithms_available",
    "http.client": "HTTPSConnection",
    "inspect": "currentframe stack getsource getsourcelines getsourcefile getfile getmembers",
    "keyword": "softkwlist",
    "pickle": "DEFAULT_PROTOCOL",
    "sqlite3": "version version_info sqlite_version sqlite_version_info",
    "threading": "get_ident get_native_id",
    "time": "timezone altzone daylight tzname",
    "unicodedata": "unidata_version",
    "unittest": "findTestCases getTestCaseNames makeSuite main",
    "urllib.request": "FancyURLopener HTTPSHandler URLopener",
}
_KNOWN = {
    "os": """path sep altsep extsep pathsep curdir pardir linesep devnull name fspath fsencode
        fsdecode PathLike error SEEK_SET SEEK_CUR SEEK_END read write""",
    "sys": """stdout stderr stdin exit exc_info exception intern float_info byteorder
        maxunicode getrecursionlimit setrecursionlimit get_int_max_str_digits
        set_int_max_str_digits getdefaultencoding""",
}
"""In these modules, every other name is the outside world."""

REMOVED_METHODS = frozenset(
    """assertEquals assertNotEquals assertAlmostEquals assertNotAlmostEquals assert_ failIf
    assertDictContainsSubset assertRaisesRegexp assertRegexpMatches assertNotRegexpMatches
    failUnless failUnlessEqual failUnlessRaises failIfEqual readfp link_to""".split()  # noqa: SIM905
)

_Version = namedtuple("_Version", "major minor micro releaselevel serial")
_AS_BUILT_IN = {"__module__": "builtins"}
_ON_VERSION = "the version of Python"


def install() -> None:
    _install_older_ways()
    members: dict[str, dict[str, object]] = {name: {} for name in (*_KNOWN, *_UNKNOWN)}
    for minor, names in _ADDED.items():
        for path, _, name in (entry.partition(":") for entry in names.split()):
            owner = resolve_name(path)
            if isinstance(owner, type):
                put_in_class(owner, name, _NewMethod(name, minor, vars(owner)[name]))
            else:
                members.setdefault(path, {})[name] = _watch(name, _newer(name, minor))
    for path, names in _UNKNOWN.items():
        members[path] |= {name: _watch(name, _outside(path, name)) for name in names.split()}
    for path, names in _KNOWN.items():
        hidden = {name for name in vars(sys.modules[path]) if name[:2] != "__"} - {*names.split()}
        members[path] |= {name: _watch(name, _outside(path, name)) for name in hidden}
        members[path]["__getattr__"] = _absent
    members["sys"] |= {name: _watch(name, answer) for name, answer in _IN_SYS.items()}
    for path, extra in members.items():
        sys.modules[path].__class__ = type("module", (ModuleType,), extra | _AS_BUILT_IN)


def _install_older_ways() -> None:
    import calendar
    from enum import Enum, EnumType

    for kind in ("Day", "Month"):  # Plain numbers before Python 3.12, and equal to them since.
        put_in_class(vars(calendar)[kind], "__repr__", int.__repr__)
    real: Any = EnumType.__contains__

    def contains(kind: Any, value: Any) -> bool:
        what = "`in` with an enum and a plain value, which changed in Python 3.12"
        is_older = variation.python < (3, 12) and not isinstance(value, Enum)
        if is_older and not variation.is_other(what):
            raise TypeError
        return bool(real(kind, value))

    put_in_class(EnumType, "__contains__", contains)


def _watch(name: str, answer: Callable[[ModuleType], Any]) -> property:
    """The program gets `answer`. The library, and a program that has set the name, do not."""
    replaced: list[bool] = []

    def read(module: ModuleType) -> Any:
        if not replaced and scene.is_caller():
            return answer(module)
        if name not in vars(module):
            raise AttributeError(name)
        return vars(module)[name]

    def write(module: ModuleType, value: object) -> None:
        replaced.append(True)
        vars(module)[name] = value

    return property(read, write)


def _outside(path: str, name: str) -> Callable[[ModuleType], Any]:
    return lambda _module: scene.on_unknown(named(f"{path}.{name}"))


def _absent(module: ModuleType, name: str) -> Any:
    if name[:2] == "__" or not scene.is_caller():
        raise AttributeError(name)
    return _outside(module.__name__, name)(module)


def _newer(name: str, minor: int) -> Callable[[ModuleType], Any]:
    def answer(module: ModuleType) -> Any:
        if not _takes_everything(sys._getframe(2)):
            _require(name, minor)
        return vars(module)[name]

    return answer


def _takes_everything(frame: FrameType) -> bool:
    return opname[frame.f_code.co_code[frame.f_lasti]] == "CALL_INTRINSIC_1"


def _require(name: str, minor: int) -> None:
    what = f"`{name}`, which came with Python 3.{minor}"
    if variation.python < (3, minor) and not variation.is_other(what):
        raise AttributeError(name)


class _NewMethod:
    def __init__(self, name: str, minor: int, real: Any) -> None:
        self._name, self._minor, self._real = name, minor, real

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        if scene.is_caller():
            _require(self._name, self._minor)
        return self._real.__get__(instance, owner)


def _version(_module: ModuleType) -> Any:
    if variation.is_other(_ON_VERSION):
        return _Version(3, max(14, variation.python[1]), 99, "final", 0)
    return _Version(*variation.python, 0, "final", 0)


def _hexadecimal(module: ModuleType) -> Any:
    version = _version(module)
    return version.major << 24 | version.minor << 16 | version.micro << 8 | 0xF0


def _largest_size(_module: ModuleType) -> int:
    return 2**31 - 1 if variation.is_other("`sys.maxsize`, which differs by machine") else 2**63 - 1


def _frame(depth: int = 0) -> FrameType:
    """The frames around the program's are the sandbox's own."""
    frames = [frame for frame in scene.frames() if not _is_added(frame)]
    if depth >= len(frames):
        scene.need("What calls the function is not known in the sandbox.")
    return frames[depth]


def _is_added(frame: FrameType) -> bool:
    """The call's own frame, or that of an expression which `Following.attempt` works out."""
    caller = frame.f_back and frame.f_back.f_code
    is_attempted = caller and caller.co_name == "_computed" and not scene.is_program(caller)
    return bool(is_attempted) or frame.f_code.co_filename == CALL_PATH


class _OwnModules(UserDict[str, ModuleType]):
    """`sys.modules`. Which others have been imported is not known."""

    def __contains__(self, name: object) -> bool:
        return name in self.data or self.__missing__(name)

    def __missing__(self, _name: object) -> NoReturn:
        scene.need("Which modules have been imported is not known in the sandbox.")


def _modules(_module: ModuleType) -> _OwnModules:
    own = scene.modules.names if scene.modules else set()
    return _OwnModules({name: sys.modules[name] for name in own & sys.modules.keys()})


_IN_SYS: dict[str, Callable[[ModuleType], Any]] = {"_getframe": lambda _module: _frame}
_IN_SYS |= {
    "modules": _modules,
    "version_info": _version,
    "hexversion": _hexadecimal,
    "maxsize": _largest_size,
}
