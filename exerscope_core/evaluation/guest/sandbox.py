"""Joins the guest's parts to the tracer, and turns the tracer's result into the guest's."""

import ast
import builtins
import re
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from types import FrameType
from typing import Any, NoReturn

from ...syntax.effects import Effects, mark_outside_calls
from ...tracer.engine_hooks import EngineHooks, Event
from ...tracer.job import Job, Result, traceback_entries
from ...tracer.modules import SETUP_PATH, Modules, Source, compiling
from ...tracer.observer import Observer
from ...tracer.recorder import Recorder
from .instrument.every_program import HOOKS, Rewriter
from .instrument.for_unknowns import UnknownsRewriter
from .instrument.hooks import Hooks
from .outside.call_numbers import in_order_of_calls
from .outside.calls import OutsideCalls
from .state import Abort, Need, state
from .unknowns.assumption_log import log
from .unknowns.exceptions import is_the_programs_own, message_of
from .unknowns.given import GivenValues
from .unknowns.trace_claims import claims
from .unknowns.value import Origin, Unknown, holds_unknown, named, needs_in, sketch
from .variation import sets
from .variation.current_trial import variation

_ADDRESS = re.compile(r" at 0x[0-9a-f]+>")


class Sandbox(EngineHooks):
    """Each engine has a subclass. `job` is what `engines.protocol.Job.as_data` writes."""

    watches_operands = False

    def __init__(self, job: Job, on_loaded: Callable[[], None]) -> None:
        self.job = job
        self.given = GivenValues(job["assume"])
        self._calls = OutsideCalls(self.given)
        self._calls.check_exception = self.check_exception
        self.hooks = Hooks(self._calls, self.given)
        self.may_vary = not job["hooks"]
        self._on_loaded = on_loaded
        self._returns: str | None = None
        self._stdin: object = None
        state.tracks_unknowns = job["tracks_unknowns"]
        state.on_unknown = self.given.resolve
        state.on_supposing = self._suppose_operation

    @property
    def halted(self) -> bool:  # type: ignore[override]
        return state.abort is not None

    def attach(self, modules: Modules) -> None:
        state.modules = modules
        self._stdin = sys.stdin
        vars(builtins)[HOOKS] = self.hooks
        if not state.tracks_unknowns:
            return
        for key in self.job["assume"]:  # The code may use a name that it never imports.
            if (root := re.match(r"(\w+)[.(]", key)) and not hasattr(builtins, root[1]):
                setattr(builtins, root[1], named(root[1]))
        claims.effects = Effects(trees_of((file["text"] for file in self.job["files"]), modules))

    def transform(self, tree: ast.Module | ast.Expression, source: Source) -> None:
        if state.tracks_unknowns and state.modules:
            mark_outside_calls(tree, state.modules.names | state.modules.packages)
        if self.job["hooks"]:
            watches = self.watches_operands and source.path != SETUP_PATH
            rewriter = Rewriter(source.text, source.file, watches_operands=watches)
            rewriter.visit(tree)
            self.may_vary |= rewriter.may_vary
        if state.tracks_unknowns:
            sites, keys, follows = self._calls.sites, self.given.keys, self.job["follows"]
            unknowns = UnknownsRewriter(source.text, sites, keys, claims.effects, follows=follows)
            unknowns.rewrite(tree, is_imported=not source.is_script)
            self.given.guarded_lines[source.path] = unknowns.guarded_lines
            self.given.exception_names |= unknowns.exception_names

    def begin_call(self, observer: Observer) -> None:
        if state.abort:
            raise state.abort
        self._on_loaded()
        state.has_started, state.guess = True, self.job["guess"]
        state.needs_ahead.clear()
        claims.keys = self.given.keys
        claims.take(self.job["claims"] if state.tracks_unknowns else [])
        claims.recorder = observer if isinstance(observer, Recorder) else None
        if self.job["call"] is not None and not self.job["stdin"] and sys.stdin is self._stdin:
            vars(sys).update(stdin=_NoInput(), __stdin__=_NoInput())

    def before_statement(self, event: Event) -> None:
        if claims:
            claims.before_statement(event)

    def after_statement(self, frame: FrameType, event: Event) -> None:
        if claims:
            claims.after_statement(frame, event)

    def show(self, value: object) -> str:
        if state.tracks_unknowns and holds_unknown(value):
            self._returns = sketch(value)
            state.needs_ahead += needs_in(value)
        sets.in_result.append(True)
        text = repr(value)
        if _ADDRESS.search(text) and _has_address_in_text(value):
            state.halt("The result has an object's address in it, which differs between runs.")
        return text

    def describe(self, error: BaseException) -> str:
        if state.abort:
            return ""
        try:
            self.check_exception(error)
        except Abort:
            return ""
        try:
            text = super().describe(error)
        except Abort:  # The exception is certain, and only its text is not.
            state.abort, state.needs_unknowns = None, False
            text = ", ".join(map(sketch, error.args))
        line, compared = self.hooks.last_assertion
        if type(error) is AssertionError and traceback_entries(error)[-1].tb_lineno == line:
            operands = " ".join(["assert", *filter(None, compared)])
            return f"{text} ({operands})" if text else operands
        return text

    def check_exception(self, error: BaseException) -> None:
        """Aborts if evaluation itself may have caused the exception, so that it is no result."""
        if not isinstance(error, TypeError | AttributeError) or is_the_programs_own(error):
            return
        if state.tracks_unknowns and Unknown.__name__ in message_of(error):
            state.need("A value from the outside world is needed here.")
        if state.has_stand_ins:
            state.need("A value that the trace gives for the outside world does not fit its use.")

    def _suppose_operation(self, origin: Origin) -> None:
        log.suppose(f"{origin.shown} succeeds", "operation", origin)

    def final_result(self, result: Result) -> Result:
        """Withdraws a result that rests on something unknown, and says what the rest rests on."""
        if state.needs_unknowns:
            return {"status": "undecided", "needs_unknowns": True}
        failures = [one for one in log.possible_failures() if not one.is_claimed]
        abort, failure = state.abort, failures[0] if failures else None
        need = abort.need if abort else failure.need if failure else None
        if need is None and _ADDRESS.search(result["stdout"]):
            need = Need("The program prints an object's address, which differs between runs.")
        if need:
            if need.line is None and result.get("raised_at"):
                need = need._replace(**result["raised_at"])
            unknowns = in_order_of_calls([need, *state.needs_ahead, *(f.need for f in failures)])
            result |= {
                "status": abort.status if abort else "undecided",
                "reason": unknowns[0]._asdict(),
            }
            result |= dict.fromkeys(("output", "raises", "message", "raised_at"))
            result.pop("error_class", None)
            result |= {"mutated": {}, "unknowns": [one._asdict() for one in unknowns]}
            result["returns"] = None if failure else self._returns
        if failure:
            result["events"] = result.get("events", [])[: failure.events]
            for event in result["events"][-1:]:
                for field in ("set", "branch", "returned", "sketches"):
                    event.pop(field, None)
        return result | {
            "failed_to_load": not state.has_started,
            "assumptions": log.assumptions(),
            "conditions": log.conditions(),
            "effects": log.effects,
            "notes": log.notes(),
            "missing_modules": list(dict.fromkeys(log.missing_modules)),
            "causes": list(variation.causes.values()),
        }


def trees_of(texts: Iterable[str], modules: Modules) -> list[ast.Module]:
    """The trees of the texts that parse, ready for an analysis of their effects."""
    trees = []
    for text in texts:
        with suppress(SyntaxError), compiling():
            trees.append(ast.parse(text))
            mark_outside_calls(trees[-1], modules.names | modules.packages)
    return trees


def _has_address_in_text(value: Any, depth: int = 4) -> bool:
    if type(value) is str:
        return bool(_ADDRESS.search(value))
    parts = value.values() if type(value) is dict else value if type(value) in (list, tuple) else ()
    return depth > 0 and any(_has_address_in_text(part, depth - 1) for part in parts)


class _NoInput:
    """Standard input for a call that was given none."""

    closed = False
    encoding = "utf-8"

    def __getattr__(self, name: str) -> NoReturn:
        if name[:2] == "__":
            raise AttributeError(name)
        state.need("The program reads standard input, and none was given.")

    def close(self) -> None:
        """`exit` calls this."""

    def __iter__(self) -> NoReturn:
        self.__getattr__("read")
