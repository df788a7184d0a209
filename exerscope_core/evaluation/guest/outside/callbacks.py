"""The program's functions in the hands of outside code: as arguments, or under a decorator."""

from functools import partial, wraps
from opcode import opmap
from types import CodeType, FunctionType, MethodType
from typing import Any

from ..state import Need, state
from ..unknowns.assumption_log import ledger
from ..unknowns.replacing import can_change
from ..unknowns.trace_claims import claims
from ..unknowns.value import Origin, is_unknown, origin_of
from .call_effects import Known, known_of

_calling_back: set[str] = set()
"""Outside modules and classes that hold a function which changes the program's globals."""


def hand_out(to: Origin, function: Any) -> None:
    """Outside code gets one of the program's functions, and may call it now or later."""
    code = code_of(function)
    if code and not state.is_loading:
        if claims.enters(code) or not claims.purity.function(code.co_name):
            state.halt(to.need)
    else:
        keep(to, function)


def keep(holder: Origin, function: Any) -> None:
    if type(function) is FunctionType:
        code, names = function.__code__, function.__globals__
        rebinds = opmap["STORE_GLOBAL"] in code.co_code[::2]
        uses_state = any(can_change(names.get(name)) for name in code.co_names)
        if (rebinds or uses_state) and not claims.purity.function(code.co_name):
            _calling_back.add(_root(holder))


def allow_for_calling(call: Origin) -> None:
    if _root(call) in _calling_back and not state.is_loading:
        message = f"`{call.shown}` may call the program's own code, in ways that are not known."
        state.need(Need(message, *state.place(), call.shown))


def usable_decorator(text: str, decorator: Any) -> Any:
    """An unknown decorator stops a call to the function, and not the function's definition."""
    if not is_unknown(decorator):
        return decorator
    if Known.REGISTERS in known_of(origin_of(decorator).spellings[1]):
        return lambda function: function
    need = Need(f"What the decorator `{text}` does is not known.", *state.place(), text)
    return partial(_undecorated, origin_of(decorator), need)


def _undecorated(decorator: Origin, need: Need, function: Any) -> Any:
    keep(decorator, function)
    if type(function) is not FunctionType:
        state.need(need)

    @wraps(function)
    def call(*args: Any, **keywords: Any) -> Any:
        if not claims.enters(code_of(function) or function.__code__):
            state.guessed((need,))
        place = (need.file, need.line)
        ledger.assume(need.expression or "", "lambda f: f", "model", decorator, place)
        return function(*args, **keywords)

    return call


def code_of(function: Any) -> CodeType | None:
    """Of the program's function behind any wrappers."""
    for _ in range(10):
        kind = type(function)
        if kind is FunctionType and state.is_program(function.__code__):
            return function.__code__  # type: ignore[no-any-return]
        if kind is MethodType:
            function = function.__func__
        elif kind is partial:
            function = function.func
        elif kind is FunctionType or kind.__module__ == "functools":
            function = getattr(function, "__wrapped__", None)
        else:
            break
    return None


def _root(origin: Origin) -> str:
    return origin.spellings[1].partition(".")[0].partition("(")[0]
