"""Names in the standard library that describe the machine, and so are the outside world."""

import sys
from collections import UserDict
from collections.abc import Callable
from types import FrameType, ModuleType
from typing import Any, NoReturn

from ....tracer.calling import CALL_PATH
from ..state import state
from ..unknowns.trace_claims import computed
from ..unknowns.value import named

_UNKNOWN = {
    "hashlib": "pbkdf2_hmac scrypt algorithms_available",
    "http.client": "HTTPSConnection",
    "inspect": "currentframe stack getsource getsourcelines getsourcefile getfile",
    "threading": "get_ident get_native_id",
    "time": "timezone altzone daylight tzname",
    "urllib.request": "HTTPSHandler",
}
_KNOWN = {
    "os": """path sep altsep extsep pathsep curdir pardir linesep devnull name fspath fsencode
        fsdecode PathLike error SEEK_SET SEEK_CUR SEEK_END read write environ getenv""",
    "sys": """stdout stderr stdin exit exc_info exception intern float_info byteorder
        maxunicode getrecursionlimit setrecursionlimit get_int_max_str_digits
        set_int_max_str_digits getdefaultencoding version_info hexversion""",
}
"""In these modules, every other name is the outside world."""


def install() -> None:
    members: dict[str, dict[str, object]] = {name: {} for name in (*_KNOWN, *_UNKNOWN)}
    for path, names in _UNKNOWN.items():
        members[path] |= {name: _watch(name, _outside(path, name)) for name in names.split()}
    for path, names in _KNOWN.items():
        hidden = {name for name in vars(sys.modules[path]) if name[:2] != "__"} - {*names.split()}
        members[path] |= {name: _watch(name, _outside(path, name)) for name in hidden}
        members[path]["__getattr__"] = _absent
    members["sys"] |= {name: _watch(name, answer) for name, answer in _IN_SYS.items()}
    for path, extra in members.items():
        kind = type("module", (ModuleType,), extra | {"__module__": "builtins"})
        sys.modules[path].__class__ = kind


def _watch(name: str, answer: Callable[[ModuleType], Any]) -> property:
    """The program gets `answer`. The library, and a program that has set the name, do not."""
    replaced: list[bool] = []

    def read(module: ModuleType) -> Any:
        if not replaced and state.is_caller():
            return answer(module)
        if name not in vars(module):
            raise AttributeError(name)
        return vars(module)[name]

    def write(module: ModuleType, value: object) -> None:
        replaced.append(True)
        vars(module)[name] = value

    return property(read, write)


def _outside(path: str, name: str) -> Callable[[ModuleType], Any]:
    return lambda _module: state.on_unknown(named(f"{path}.{name}"))


def _absent(module: ModuleType, name: str) -> Any:
    if name[:2] == "__" or not state.is_caller():
        raise AttributeError(name)
    return _outside(module.__name__, name)(module)


def _frame(depth: int = 0) -> FrameType:
    """The program's `sys._getframe`, which hides our own frames."""
    frames = [frame for frame in state.frames() if not _is_added(frame)]
    if depth >= len(frames):
        state.need("What calls the function is not known.")
    return frames[depth]


def _is_added(frame: FrameType) -> bool:
    """The call's own frame, or that of an expression which `TraceClaims.attempt` works out."""
    is_attempted = frame.f_back is not None and frame.f_back.f_code is computed.__code__
    return is_attempted or frame.f_code.co_filename == CALL_PATH


class _OwnModules(UserDict[str, ModuleType]):
    """`sys.modules`. Which others have been imported is not known."""

    def __contains__(self, name: object) -> bool:
        return name in self.data or self.__missing__(name)

    def __missing__(self, _name: object) -> NoReturn:
        state.need("Which modules have been imported is not known.")


def _modules(_module: ModuleType) -> _OwnModules:
    own = state.modules.names if state.modules else set()
    return _OwnModules({name: sys.modules[name] for name in own & sys.modules.keys()})


_IN_SYS: dict[str, Callable[[ModuleType], Any]] = {
    "_getframe": lambda _module: _frame,
    "modules": _modules,
    "maxsize": lambda _module: 2**63 - 1,  # Programs use it as infinity, for which 32 bits are few.
}
