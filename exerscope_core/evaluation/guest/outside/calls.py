"""Calls that cannot be made. Each has an unknown value or a given one, and is a condition."""

import io
import sys
from collections.abc import Callable, Iterator
from functools import partial
from types import BuiltinMethodType, ModuleType
from typing import Any

from ....syntax.effects import READING_THE_STACK
from ....tracer.job import traceback_entries
from ..instrument.for_unknowns import Site
from ..state import OUR_PACKAGE, Abort, Need, is_installed, module_of, state
from ..unknowns.assumption_log import log
from ..unknowns.exceptions import class_name, foreign_class
from ..unknowns.given import GivenValues
from ..unknowns.replacing import can_change, make_unknown, make_written_unknown, replace
from ..unknowns.trace_claims import NOTHING, claims, codes_in
from ..unknowns.value import (
    Origin,
    Unknown,
    first_unknown,
    holds_unknown,
    is_program_object,
    is_unknown,
    needed,
    needs_in,
    origin_of,
    part_of,
    text_of,
)
from .call_effects import Known, is_callable_object, known_of, qualified_name
from .callbacks import check_stored_callbacks, code_of, pass_callback


class PendingCall:
    """A call that the program is about to make."""

    def __init__(self, site: Site, function: Any, args: Any, keywords: dict[str, Any]) -> None:
        self.site, self.function, self.keywords = site, function, keywords
        self.arguments = (*args, *keywords.values())
        is_real = not is_unknown(function)
        self.name = qualified_name(function) if is_real else origin_of(function).spellings[1]
        self.known = known_of(self.name)
        self.varies = is_real and Known.VARIES in self.known
        self.listed = f"({_listed(args, keywords)})"
        self.by_position = f"{site.callee}({_listed(self.arguments, {})})"

    @property
    def spellings(self) -> tuple[str, str, str]:
        name = self.name.replace("posix.", "os.", 1)
        if name.startswith("pathlib.") and (path := getattr(self.function, "__self__", None)):
            name = f"pathlib.Path({str(path)!r}).{self.site.name}"
        return self.site.callee + self.listed, name + self.listed, self.site.text

    def named_arguments(self) -> Iterator[tuple[Any, str]]:
        names = (*self.site.arguments, *["..."] * len(self.arguments))
        return zip(self.arguments, names, strict=False)


class OutsideCalls:
    def __init__(self, given: GivenValues) -> None:
        self.sites: list[Site] = []
        self.check_exception: Callable[[BaseException], None] = lambda error: None
        """Aborts if the engine caused an exception, and not the program."""
        self.tainted_packages: dict[str, Need] = {}
        """Installed packages whose state, such as a database, a computation may have changed."""
        self.has_passed_unknown = False
        """Whether an unknown value went to an installed package."""
        state.call_proxy = self._call_library.__code__
        self._given = given
        self._numbers = given.call_numbers

    def callee(self, number: int, function: Any) -> Any:
        """What to call in place of `function`."""
        site = self.sites[number]
        if state.abort:
            raise state.abort
        if is_unknown(function):
            return partial(self._call_unknown, site, function)
        if not callable(function):
            is_stated = id(function) in self._given.members  # `Reply(json={})`, then `.json()`.
            return (lambda *_, **__: function) if is_stated else function
        if not _is_own(function):
            needs_frame = site.name in READING_THE_STACK
            return function if needs_frame else partial(self._call_library, site, function)
        if self._given.keys.mentions(site.name):
            return partial(self._call_own, site, function)
        return function

    def _call_own(self, site: Site, function: Any, /, *args: Any, **keywords: Any) -> Any:
        value = self._users_value(site, function, args, keywords)
        if value is NOTHING:
            return function(*args, **keywords)
        code = code_of(function)
        return _awaitable(value) if code and code.co_flags & 0x80 else value  # CO_COROUTINE

    def _users_value(self, site: Site, function: Any, args: Any, keywords: Any) -> Any:
        if not self._given.keys.mentions(site.name):
            return NOTHING
        call = PendingCall(site, function, args, keywords)
        numbered = self._numbers.next(call.spellings, call.by_position, varies=call.varies)
        if not (key := self._given.keys.find(numbered.texts)):
            return NOTHING
        self._numbers.count(call.spellings, site.name, varies=call.varies)
        is_outside = Known.REACHES_OUTSIDE in call.known and Known.NEVER_FAILS not in call.known
        if is_outside or site.use == "dropped":
            log.note_effect(call.spellings[0])
        unknown = Unknown(Origin(numbered.spellings, needed(numbered.spellings[0])))
        value = self._given.for_call(key, unknown, is_dropped=site.use == "dropped")
        return io.StringIO(value) if site.name == "open" and type(value) is str else value

    def _call_library(self, site: Site, function: Any, /, *args: Any, **keywords: Any) -> Any:
        if (value := self._users_value(site, function, args, keywords)) is not NOTHING:
            return value
        arguments = (*args, *keywords.values())
        abort, mark = None, log.mark()
        if self.tainted_packages and (
            need := self.tainted_packages.get(_package(qualified_name(function)))
        ):
            abort = Abort(need, final=False)
        elif not any(map(is_unknown, arguments)) or _stores(function):
            try:
                try:
                    value = function(*args, **keywords)
                except Exception as error:
                    if codes_in(error):
                        raise
                    if state.abort is None and not _may_be_ours(error, arguments):
                        self.check_exception(error)
                        raise
                else:
                    if state.abort is None:
                        return value
                if state.abort:  # The library caught it, and went on as if that had failed.
                    raise state.abort
            except Abort as caught:
                if codes_in(caught):
                    raise
                state.resume(abort := caught)
                log.drop_variables(mark)
        return self._not_finished(PendingCall(site, function, args, keywords), abort)

    def _not_finished(self, call: PendingCall, abort: Abort | None) -> Any:
        """The result of a real function that got an unknown value, or that needed the outside."""
        need, source = abort and abort.need, first_unknown(call.arguments)
        is_computation = bool(need.expression) if need else source is not None
        origin = Origin(call.spellings, needed(call.spellings[0]))
        if is_computation:
            origin = Origin(call.spellings, need or origin_of(source).need, is_derived=True)
            origin.other_needs = needs_in(call.arguments)
            if source is not None:
                origin.parent = origin_of(source)
                origin.first_call = origin.parent.first_call
        self._make_changed_unknown(call, origin, abort)
        if is_computation and is_installed(call.name):
            self.has_passed_unknown = True
            is_method = getattr(call.function, "__self__", None) is not None
            if call.site.use == "dropped" or is_method:
                self.tainted_packages.setdefault(_package(call.name), origin.need)
        is_outside = not is_computation or Known.REACHES_OUTSIDE in call.known
        is_outside |= is_installed(call.name) and call.site.use == "dropped"
        return self._not_made(call, Unknown(origin), is_outside=is_outside)

    def _make_changed_unknown(self, call: PendingCall, origin: Origin, abort: Abort | None) -> None:
        receiver = getattr(call.function, "__self__", None)
        if hasattr(receiver, "getrandbits") and not isinstance(receiver, type):
            vars(receiver).pop("_is_seeded", None)
        if origin.is_derived:
            only_streams = bool(call.known & (Known.ONLY_READS | Known.REACHES_OUTSIDE))
            holders = [receiver, *_objects_at_work(abort)]
            if Known.ONLY_READS not in call.known or call.site.use == "dropped":
                holders += call.arguments
            make_written_unknown(holders, origin.need, only_streams=only_streams)
        else:  # A `ZipFile` that needs the clock would have written to its `BytesIO`.
            make_written_unknown([receiver], origin.need, only_streams=True)
        if Known.ONLY_READS in call.known:
            return
        if origin.is_derived and is_callable_object(call.function):
            replace(call.function, Unknown(Origin(origin.spellings, origin.need, is_derived=True)))
        if can_change(receiver) and not isinstance(receiver, ModuleType):
            make_unknown(receiver, origin.need, call.site.callee.rpartition(".")[0], depth=0)
        is_stored = issubclass(type(receiver), list | dict | set)
        changes = origin.is_derived and not is_stored and Known.REACHES_OUTSIDE not in call.known
        if changes or Known.CHANGES_ARGUMENTS in call.known:
            for argument, name in call.named_arguments():
                make_unknown(argument, _changed(name, origin), name)

    def _call_unknown(self, site: Site, function: Unknown, /, *args: Any, **keywords: Any) -> Any:
        if site.use == "raised" and class_name(function)[:1].isupper():
            return foreign_class(class_name(function))()
        call, before = PendingCall(site, function, args, keywords), origin_of(function)
        result = part_of(function, call.listed, site.text.removeprefix(site.callee))
        origin = origin_of(result)
        if before.is_name and site.callee.replace(".", "_").isidentifier():
            origin.spellings = (site.callee + call.listed, origin.spellings[1], site.text)
            origin.need = origin.need if origin.is_derived else needed(origin.shown)
        origin.other_needs += needs_in(call.arguments) if origin.is_derived else ()
        is_outside = site.use == "dropped" or not (origin.is_derived or origin.is_plain)
        return self._not_made(call, result, is_outside=is_outside)

    def _not_made(self, call: PendingCall, result: Unknown, *, is_outside: bool) -> Any:
        origin, site = origin_of(result), call.site
        others = (site.text, site.callee + call.listed, call.by_position)
        numbered = self._numbers.next(origin.spellings, *others, varies=call.varies)
        self._numbers.count(origin.spellings, site.name, varies=call.varies)
        if numbered.spellings != origin.spellings:
            origin.spellings = numbered.spellings
            origin.need = origin.need if origin.is_derived else needed(origin.shown)
        takes_plain = all(origin_of(a).is_plain for a in call.arguments if is_unknown(a))
        is_accepted = Known.ACCEPTS_PLAIN_VALUES in call.known and takes_plain
        origin.never_fails = is_accepted or Known.NEVER_FAILS in call.known
        origin.is_plain = is_accepted or Known.GIVES_PLAIN_VALUE in call.known
        if not origin.never_fails:
            origin.first_call = origin.first_call or origin
            if is_outside:
                log.note_effect(origin.shown)
        if not (key := self._given.keys.find(numbered.texts)):
            self._account_for_effects(call, origin)
        if not origin.never_fails:
            log.suppose(_condition(call, origin), "call", origin)
        may_raise, is_dropped = Known.STORES not in call.known, site.use == "dropped"
        if key:
            return self._given.for_call(key, result, is_dropped=is_dropped)
        return self._given.resolve(result, *numbered.texts, may_raise=may_raise)

    def _account_for_effects(self, call: PendingCall, origin: Origin) -> None:
        """Accounts for what a call that was not made would print, call back or use up."""
        target = call.keywords.get("file", sys.stdout)
        if Known.PRINTS in call.known and target is sys.stdout and not state.is_loading:
            state.guess_or_abort(origin.needs)
        if call.site.use == "dropped":
            check_stored_callbacks(origin)
        for argument, name in call.named_arguments():
            if argument is print:
                state.halt(origin.need)
            elif code_of(argument):
                pass_callback(origin, argument)
            elif type(argument) is BuiltinMethodType and can_change(argument.__self__):
                if Known.ONLY_READS not in known_of(qualified_name(argument)):
                    owner = name.rpartition(".")[0]
                    make_unknown(argument.__self__, _changed(name, origin), owner, depth=0)
            elif argument is sys.stdout and state.is_loading:
                continue
            elif _is_used_up(argument) or (can_change(argument) and self._has_new_value(name)):
                make_unknown(argument, _changed(name, origin), name)

    def _has_new_value(self, name: str) -> bool:
        """Whether the user or the trace says what the argument is after the call."""
        is_given = name.isidentifier() and self._given.keys.find([name])
        return bool(is_given) or claims.states(name)


async def _awaitable(value: object) -> object:
    return value


def _package(name: str) -> str:
    return name.partition(".")[0]


def _condition(call: PendingCall, origin: Origin) -> str:
    text = call.site.text if len(call.site.text) <= 100 else f"{call.site.callee}(...)"
    held = [
        name
        for argument, name in call.named_arguments()
        if can_change(argument) and name.replace(".", "_").isidentifier()
    ]
    if held and not origin.is_derived and Known.ONLY_READS not in call.known:
        return f"{text} succeeds and leaves {', '.join(held)} unchanged"
    return f"{text} succeeds"


def _changed(name: str, by: Origin) -> Need:
    if by.is_derived:
        return by.need
    message = f"`{by.shown}` may change `{name}`, in a way that is not known."
    return Need(message, *state.place(), name if name.isidentifier() else by.shown)


def _is_used_up(argument: object) -> bool:
    """An iterator or a stream cannot be used without being changed."""
    return issubclass(type(argument), Iterator | io.IOBase) and can_change(argument)


def _stores(function: Any) -> bool:
    is_error = isinstance(function, type) and issubclass(function, BaseException)
    return is_error or Known.STORES in known_of(qualified_name(function))


def _objects_at_work(abort: Abort | None) -> Iterator[object]:
    """The objects whose methods an abort has cut short, such as a log record's handler."""
    for entry in traceback_entries(abort) if abort else ():
        if not module_of(entry.tb_frame).startswith(OUR_PACKAGE):
            yield entry.tb_frame.f_locals.get("self")


def _may_be_ours(error: Exception, arguments: tuple[Any, ...]) -> bool:
    """Whether an unknown value within the arguments may be what the library objects to."""
    return not isinstance(error, LookupError) and holds_unknown(arguments)


def _listed(args: Any, keywords: dict[str, Any]) -> str:
    named = (f"{name}={text_of(value)}" for name, value in keywords.items())
    return ", ".join([*map(text_of, args), *named])


def _is_own(function: Callable[..., Any]) -> bool:
    if issubclass(type(function), type):
        return state.is_own_module(function.__module__)
    return code_of(function) is not None or is_program_object(function)
