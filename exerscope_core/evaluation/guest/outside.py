"""Calls into the outside world. None is made: each has an unknown value, or a given one."""

import io
import sys
from collections.abc import Callable, Iterator
from functools import partial, wraps
from opcode import opmap
from types import BuiltinMethodType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from . import manners
from .answers import Answers
from .exceptions import class_name, foreign_class
from .following import NOTHING, Following, codes_in
from .harmless import CHANGING
from .ledger import Ledger
from .preparing import Site
from .replacing import can_change, forget
from .scene import Need, Stop, scene
from .unknown import (
    Origin,
    Unknown,
    first_unknown,
    follow,
    holds_unknown,
    is_program_object,
    is_unknown,
    needed,
    origin_of,
    text_of,
)

# Their decorators register a function or compile it, and leave what it returns as it is.
_TRANSPARENT = ("flask.", "fastapi.", "numba.", "pytest.mark.", "typer.", "atexit.")
_COMPUTING_PACKAGES = ("numpy.", "scipy.", "pandas.", "torch.", "sympy.", "left_out.")


class Outside:
    def __init__(self, answers: Answers, following: Following, ledger: Ledger) -> None:
        self.sites: list[Site] = []
        self._calling_back: set[str] = set()
        """Modules and classes that hold a function which changes the program's globals."""
        self._answers = answers
        self._following = following
        self._ledger = ledger

    def callee(self, number: int, function: Any) -> Any:
        """What to call in place of `function`."""
        site = self.sites[number]
        if scene.stop:
            raise scene.stop
        if is_unknown(function):
            return partial(self._call_unknown, site, function)
        if not callable(function):
            is_stated = id(function) in self._answers.members  # `Reply(json={})`, then `.json()`.
            return (lambda *_, **__: function) if is_stated else function
        if not _is_own(function):
            return partial(self._call_library, site, function)
        if self._answers.keys.mentions(site.name):
            return partial(self._call_own, site, function)
        return function

    def _call_own(self, site: Site, function: Any, /, *args: Any, **keywords: Any) -> Any:
        value = self._given(site, function, args, keywords)
        if value is NOTHING:
            return function(*args, **keywords)
        code = _code_of(function)
        return _awaitable(value) if code and code.co_flags & 0x80 else value  # CO_COROUTINE

    def _given(self, site: Site, function: Any, args: Any, keywords: Any) -> Any:
        if not self._answers.keys.mentions(site.name):
            return NOTHING
        spellings = _spellings(site, function, args, keywords)
        by_position = f"{site.callee}({_listed((*args, *keywords.values()), {})})"
        if not (key := self._answers.keys.find([*spellings, by_position])):
            return NOTHING
        if manners.sends(site.name) or site.use == "dropped":
            self._ledger.note_effect(spellings[0])
        value = self._answers.users(key, Unknown(Origin(spellings, needed(spellings[0]))))
        return io.StringIO(value) if site.name == "open" and type(value) is str else value

    def _call_library(self, site: Site, function: Any, /, *args: Any, **keywords: Any) -> Any:
        if (value := self._given(site, function, args, keywords)) is not NOTHING:
            return value
        arguments = (*args, *keywords.values())
        source = next(filter(is_unknown, arguments), None)
        is_error = isinstance(function, type) and issubclass(function, BaseException)
        need = None
        if source is None or is_error or manners.stores(site.name):
            try:
                return function(*args, **keywords)
            except Stop as stop:
                if any(codes_in(stop.__traceback__)):
                    raise
                scene.resume(stop)
                need = stop.need
            except Exception as error:
                if any(codes_in(error.__traceback__)) or not _may_be_ours(error, arguments):
                    raise
            source = first_unknown(arguments)
        spellings = _spellings(site, function, args, keywords)
        if source is not None and (need is None or need.expression):
            before = origin_of(source)
            origin = Origin(spellings, need or before.need, before.first_call, is_derived=True)
        elif need and need.expression:
            origin = Origin(spellings, need, is_derived=True)
        else:
            origin = Origin(spellings, needed(spellings[0]))
        self._forget_receiver(site, function, origin.need)
        return self._not_made(site, Unknown(origin), arguments, keywords)

    def _call_unknown(self, site: Site, function: Unknown, /, *args: Any, **keywords: Any) -> Any:
        if site.use == "raised" and class_name(function)[:1].isupper():
            return foreign_class(class_name(function))()
        listed, before = f"({_listed(args, keywords)})", origin_of(function)
        result = follow(function, listed, site.text.removeprefix(site.callee))
        origin = origin_of(result)
        if before.is_name and site.callee.replace(".", "_").isidentifier():
            origin.spellings = (site.callee + listed, origin.spellings[1], site.text)
            origin.need = origin.need if origin.is_derived else needed(origin.shown)
        if site.use == "dropped" and before.owner and not manners.checks(site.name):
            before.owner.known.clear()  # The call is there to change something.
        texts = (site.callee + listed, f"{site.callee}({_listed((*args, *keywords.values()), {})})")
        return self._not_made(site, result, (*args, *keywords.values()), keywords, texts)

    def _not_made(
        self, site: Site, result: Unknown, arguments: Any, keywords: Any, texts: Any = ()
    ) -> Any:
        origin = origin_of(result)
        is_first = origin.first_call is None and not origin.is_derived
        if is_first:
            origin.first_call = origin
            origin.is_vouched_for = (
                manners.never_fails(site.name) or ".environ.get" in origin.spellings[1]
            )
        if _is_effect(site, origin, is_first=is_first):
            self._ledger.note_effect(origin.shown)
        if not self._answers.keys.find([site.text, *texts, *origin.spellings]):
            self._allow_for(site, origin, arguments, keywords)
        must_succeed = site.use == "dropped" and manners.checks(site.name)
        return self._answers.resolve(
            result, site.text, *texts, may_raise=not manners.logs(site.name), is_check=must_succeed
        )

    def _allow_for(self, site: Site, origin: Origin, arguments: Any, keywords: Any) -> None:
        """Allows for what the call could do to the program, beside giving it a value."""
        target = keywords.get("file", sys.stdout)
        if manners.prints(site.name) and target is sys.stdout and not scene.is_loading:
            scene.need(origin.need)
        is_reader = manners.sends(site.name) or manners.logs(site.name) or manners.prints(site.name)
        changes = not (is_reader or manners.checks(site.name)) and (
            site.use == "dropped" or site.name in CHANGING
        )
        if origin.is_derived and site.name in CHANGING and "." in site.callee:
            changes = site.name.startswith(("heap", "insort", "shuffle"))
        if site.use == "dropped" and _root(origin) in self._calling_back and not scene.is_loading:
            message = (
                f"`{origin.shown}` may call the program's own code, in ways that are not known."
            )
            scene.need(Need(message, *scene.place(), origin.shown))
        names = (*site.arguments, *["..."] * len(arguments))
        for argument, name in zip(arguments, names, strict=False):
            if argument is print:
                scene.halt(origin.need)
            elif (code := _code_of(argument)) and not scene.is_loading:
                if self._following.enters(code) or not self._following.harmless.function(
                    code.co_name
                ):
                    scene.halt(origin.need)
            elif code:
                self.hand_out(Unknown(origin), argument)
            elif type(argument) is BuiltinMethodType and argument.__name__ in CHANGING:
                forget(argument.__self__, _changed(name, origin), name.rpartition(".")[0], depth=0)
            elif changes or (issubclass(type(argument), Iterator) and can_change(argument)):
                forget(argument, _changed(name, origin), name)

    def hand_out(self, to: Unknown, function: Any) -> None:
        """Notes that outside code has one of the program's functions, and may call it later."""
        if type(function) is FunctionType:
            code, names = function.__code__, function.__globals__
            rebinds = opmap["STORE_GLOBAL"] in code.co_code[::2]
            uses_state = any(can_change(names.get(name)) for name in code.co_names)
            if (rebinds or uses_state) and not self._following.harmless.function(code.co_name):
                self._calling_back.add(_root(origin_of(to)))

    def _forget_receiver(self, site: Site, function: Any, need: Need) -> None:
        receiver = getattr(function, "__self__", None)
        if hasattr(receiver, "getrandbits") and not isinstance(receiver, type):
            vars(receiver).pop("_is_seeded", None)
        is_read = issubclass(type(receiver), list | dict | set) and site.name not in CHANGING
        if can_change(receiver) and not is_read and not isinstance(receiver, ModuleType):
            forget(receiver, need, site.callee.rpartition(".")[0], depth=0)

    def decorator(self, text: str, decorator: Any) -> Any:
        """An unknown decorator stops a call to the function, and not the function's definition."""
        if not is_unknown(decorator):
            return decorator
        origin = origin_of(decorator)
        if origin.spellings[1].startswith(_TRANSPARENT):
            return lambda function: function
        message = f"What the decorator `{text}` does is not known in the sandbox."
        need = Need(message, *scene.place(), text)
        return partial(self._undecorated, decorator, need)

    def _undecorated(self, decorator: Unknown, need: Need, function: Any) -> Any:
        self.hand_out(decorator, function)
        if type(function) is not FunctionType:
            scene.need(need)

        @wraps(function)
        def call(*args: Any, **keywords: Any) -> Any:
            if not self._following.enters(_code_of(function) or function.__code__):
                scene.need(need)
            place = (need.file, need.line)
            self._ledger.assume(need.expression or "", "lambda f: f", "model", None, place)
            return function(*args, **keywords)

        return call


async def _awaitable(value: object) -> object:
    return value


def _root(origin: Origin) -> str:
    return origin.spellings[1].partition(".")[0].partition("(")[0]


def _changed(name: str, by: Origin) -> Need:
    if by.is_derived:
        return by.need
    message = f"`{by.shown}` may change `{name}`, and the sandbox cannot see how."
    return Need(message, *scene.place(), name if name.isidentifier() else by.shown)


def _is_effect(site: Site, origin: Origin, *, is_first: bool) -> bool:
    if manners.sends(site.name):
        return site.use == "dropped" or not origin.is_derived
    if origin.is_derived or manners.never_fails(site.name) or manners.checks(site.name):
        return False
    is_computing = origin.spellings[1].startswith(_COMPUTING_PACKAGES)
    return site.use == "dropped" or (is_first and not is_computing and not origin.is_vouched_for)


def _may_be_ours(error: Exception, arguments: tuple[Any, ...]) -> bool:
    """Whether an unknown value within the arguments may be what the library objects to."""
    return not isinstance(error, LookupError) and holds_unknown(arguments)


def _listed(args: Any, keywords: dict[str, Any]) -> str:
    named = (f"{name}={text_of(value)}" for name, value in keywords.items())
    return ", ".join([*map(text_of, args), *named])


def _spellings(site: Site, function: Any, args: Any, keywords: Any) -> tuple[str, str, str]:
    listed = f"({_listed(args, keywords)})"
    receiver = getattr(function, "__self__", None)
    name = getattr(function, "__qualname__", site.name)
    if "Path" in type(receiver).__name__:
        full = f"pathlib.Path({str(receiver)!r}).{site.name}"
    else:
        module = str(getattr(function, "__module__", None) or "builtins")
        full = f"{'os' if module == 'posix' else module}.{name}"
    return site.callee + listed, full + listed, site.text


def _code_of(function: Any) -> CodeType | None:
    """Of the program's function behind any wrappers."""
    for _ in range(10):
        kind = type(function)
        if kind is FunctionType and scene.is_program(function.__code__):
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


def _is_own(function: Callable[..., Any]) -> bool:
    if isinstance(function, type):
        return scene.modules is not None and function.__module__ in scene.modules.names
    return _code_of(function) is not None or is_program_object(function)
