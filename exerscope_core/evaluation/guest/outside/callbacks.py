"""Accounts for outside code that gets the program's functions, as arguments or to decorate."""

from functools import partial, wraps
from opcode import opmap
from types import CodeType, FunctionType, MethodType
from typing import Any

from ..state import Need, state
from ..unknowns.assumption_log import log
from ..unknowns.replacing import can_change
from ..unknowns.trace_claims import claims
from ..unknowns.value import Origin, is_unknown, origin_of
from .call_effects import Known, known_of

_calling_back: set[str] = set()
"""Outside modules and classes that hold a function which changes the program's globals."""


def pass_callback(to: Origin, function: Any) -> None:
    """Outside code gets one of the program's functions, and may call it now or later."""
    code = code_of(function)
    if code and not state.is_loading:
        if claims.enters(code) or claims.effects.of_name(code.co_name):
            state.halt(to.need)
    else:
        store_callback(to, function)


def store_callback(holder: Origin, function: Any) -> None:
    if type(function) is FunctionType:
        code, names = function.__code__, function.__globals__
        rebinds = opmap["STORE_GLOBAL"] in code.co_code[::2]
        uses_state = any(can_change(names.get(name)) for name in code.co_names)
        if (rebinds or uses_state) and claims.effects.of_name(code.co_name):
            _calling_back.add(_root(holder))


def check_stored_callbacks(call: Origin) -> None:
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
    store_callback(decorator, function)
    if type(function) is not FunctionType:
        state.need(need)

    @wraps(function)
    def call(*args: Any, **keywords: Any) -> Any:
        if not claims.enters(code_of(function) or function.__code__):
            state.guess_or_abort((need,))
        place = (need.file, need.line)
        log.assume(need.expression or "", "lambda f: f", "model", decorator, place)
        return function(*args, **keywords)

    return call


def code_of(function: Any) -> CodeType | None:
    """The code of the program's function behind any wrappers, or `None` for anything else."""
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
