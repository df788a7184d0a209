"""Makes the call: watches its arguments, and works out a result that is still lazy."""

import ast
import io
import sys
from collections.abc import AsyncIterator, Callable, Iterator
from functools import partial
from itertools import islice
from types import AsyncGeneratorType, CodeType, CoroutineType, FunctionType, MethodType
from typing import Any

from .engine_hooks import EngineHooks
from .modules import Modules, Source, compiling
from .observer import Observer
from .rendering import ADDRESS, render
from .variables import Arguments

CALL_PATH = "<call>"
MAX_YIELDED = 10_000

_WATCH = "__watch__"
_SHOWN_OF_ENDLESS = 20


class Caller:
    def __init__(self, text: str, modules: Modules, engine: EngineHooks) -> None:
        self._modules = modules
        self._engine = engine
        self._arguments = Arguments(modules.names)
        self._changed: dict[str, str] = {}
        self._code = self._compile(text.strip())

    def _compile(self, text: str) -> CodeType:
        with compiling():
            tree = ast.parse(text, CALL_PATH, "eval")
            outermost = tree.body
            self._engine.transform(tree, Source(None, self._modules.entry.module, text, CALL_PATH))
            if isinstance(outermost, ast.Call):
                outermost.func = ast.Call(ast.Name(_WATCH, ast.Load()), [outermost.func], [])
                # The last pair of brackets makes the call, so that no frame of ours is its caller.
                watched = ast.Call(outermost.func, outermost.args, outermost.keywords)
                outermost.func = ast.copy_location(watched, outermost)
                outermost.args, outermost.keywords = [], []
            return compile(ast.fix_missing_locations(tree), CALL_PATH, "eval", dont_inherit=True)

    def call(self, namespace: dict[str, Any], observer: Observer) -> str:
        """The text of the result. Whatever the program raises comes through."""
        namespace[_WATCH] = lambda function: partial(self._watch, function)
        value = eval(self._code, namespace)
        if type(value) is CoroutineType:
            value = self._engine.wait_for(value)
        if type(value) is AsyncGeneratorType:
            value = iter(self._engine.wait_for(_collected(value)))
        endless = False
        if _is_plain_iterator(value):
            items = list(islice(value, MAX_YIELDED + 1))
            endless = len(items) > MAX_YIELDED
            observer.stop()  # Dropping a suspended generator runs its `finally` blocks.
            value = items[:_SHOWN_OF_ENDLESS] if endless else items
        else:
            # A real caller drops its arguments now, which runs a `__del__` or a pending `finally`.
            self._changed = self.mutated()
            self._arguments = Arguments(self._modules.names)
        observer.stop()
        text = self._text(value)
        return f"{text[:-1]}, ...]" if endless else text

    def mutated(self) -> dict[str, str]:
        return self._changed | self._arguments.changed()

    def _watch(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        for name, value in [*_positional(function, args), *kwargs.items()]:
            self._arguments.watch(name, value)
        return partial(function, *args, **kwargs)

    def _text(self, value: object) -> str:
        digits = getattr(sys, "get_int_max_str_digits", int)()  # It came with Python 3.10.7.
        if digits:
            sys.set_int_max_str_digits(0)
        try:
            text = self._engine.show(value)
        except Exception:  # The call returned; only its result's `__repr__` is broken.
            text = render(value)[0]
        finally:
            if digits:
                sys.set_int_max_str_digits(digits)
        return text if type(value) is str else ADDRESS.sub("", text)


def _positional(function: Any, args: tuple[Any, ...]) -> Iterator[tuple[str, object]]:
    """The arguments by the names of their parameters, a method's `self` among them."""
    if type(function) is MethodType:
        function, args = function.__func__, (function.__self__, *args)
    for _ in range(10):  # Through decorators, of which a cycle is possible.
        if type(function) is FunctionType or type(function).__module__ == "functools":
            function = getattr(function, "__wrapped__", function)
    if type(function) is FunctionType:
        code = function.__code__
        yield from zip(code.co_varnames[: code.co_argcount], args, strict=False)
        if code.co_flags & 0x04 and (rest := args[code.co_argcount :]):  # CO_VARARGS
            yield code.co_varnames[code.co_argcount + code.co_kwonlyargcount], rest


def _is_plain_iterator(value: object) -> bool:
    """An iterator is shown by what it yields, unless its class says how to show it."""
    kind = type(value)
    return (
        issubclass(kind, Iterator)
        and not issubclass(kind, io.IOBase)
        and type(kind.__repr__) is not FunctionType
    )


async def _collected(generator: AsyncIterator[object]) -> list[object]:
    items = []
    async for item in generator:
        items.append(item)
        if len(items) > MAX_YIELDED:
            break
    return items
