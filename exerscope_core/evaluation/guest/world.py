"""The world that the tracer finds in the sandbox. It ties the other parts together."""

import ast
import builtins
import re
import sys
from collections.abc import Coroutine
from contextlib import suppress
from functools import cached_property
from types import FrameType, ModuleType
from typing import Any, NoReturn

from ...tracer.modules import Source, compiling
from ...tracer.observer import Observer
from ...tracer.recorder import Recorder
from ...tracer.world import Event, World
from . import sets
from .answers import Answers
from .changes import newer_text
from .following import Following
from .harmless import Harmless
from .hooks import Hooks
from .imports import Importer
from .ledger import Ledger
from .outside import Outside
from .preparing import Preparer
from .rewriting import HOOKS, REPLACED, Rewriter
from .scene import Need, scene
from .unknown import named
from .variation import variation

_NEEDS_REWRITING = re.compile(
    rf"[{{]|\b({'|'.join(REPLACED)}|except|keys|items|eval|exec|loads|dir|vars|OSError|IOError)\b|__d|_eval"
    r"|__annotations__|@classmethod\s+@property"
)
_ADDRESS = re.compile(r" at 0x[0-9a-f]+>")


class SandboxWorld(World):
    def __init__(self, job: dict[str, Any]) -> None:
        self._job = job
        self._ledger = Ledger()
        self._following = Following(job["claims"] if job["prepared"] else [], self._ledger)
        self._answers = Answers(job["assume"], self._following, self._ledger)
        self._outside = Outside(self._answers, self._following, self._ledger)
        scene.is_prepared = job["prepared"]
        scene.on_unknown = self._answers.resolve
        variation.turn, variation.python = job["turn"], tuple(job["python"])

    @property
    def halted(self) -> bool:  # type: ignore[override]
        return scene.stop is not None

    def attach(self, modules: Any) -> None:
        scene.modules = modules
        vars(builtins)[HOOKS] = Hooks(self._outside, self._answers, self._following, self._ledger)
        vars(builtins)["__import__"] = Importer(
            builtins.__import__, self._answers.missing_module, windows=self._job["windows"]
        )
        for key in self._job["assume"]:  # The code may use a name that it never imports.
            if (root := re.match(r"(\w+)[.(]", key)) and not hasattr(builtins, root[1]):
                setattr(builtins, root[1], named(root[1]))
        if scene.is_prepared:
            self._following.harmless = Harmless(self._trees)

    @cached_property
    def _trees(self) -> list[ast.AST]:
        trees: list[ast.AST] = []
        for file in self._job["files"]:
            with suppress(SyntaxError), compiling():
                trees.append(ast.parse(file["text"]))
        return trees

    def adapt(self, tree: ast.Module | ast.Expression, source: Source) -> None:
        if _NEEDS_REWRITING.search(source.text):
            Rewriter(source.text).visit(tree)
        if scene.is_prepared:
            following = self._following
            preparer = Preparer(
                source.text,
                self._outside.sites,
                self._answers.keys,
                following.harmless,
                follows=bool(following),
            )
            preparer.prepare(tree, is_imported=not source.is_script)
            self._answers.guarded_lines[source.path] = preparer.guarded_lines

    def furnish(self, module: ModuleType, source: Source | None) -> None:
        if source and "__file__" in source.text:
            vars(module)["__file__"] = named("__file__")

    def begin_call(self, observer: Observer) -> None:
        self._following.recorder = observer if isinstance(observer, Recorder) else None
        if self._job["call"] is not None and not self._job["stdin"]:
            vars(sys).update(stdin=_NoInput(), __stdin__=_NoInput())

    def begun(self, event: Event) -> None:
        if self._following:
            self._following.begun(event)

    def settle(self, frame: FrameType, event: Event) -> None:
        if self._following:
            self._following.settle(frame, event)

    def wait_for(self, coroutine: Coroutine[Any, Any, Any]) -> Any:
        return sys.modules["asyncio"].get_event_loop().run_until_complete(coroutine)

    def show(self, value: object) -> str:
        sets.in_result.append(True)
        text = repr(value)
        if _ADDRESS.search(text) and _has_address_in_text(value):
            scene.halt("The result has an object's address in it, which differs between runs.")
        return text

    def describe(self, error: BaseException) -> str:
        return ""

    def conclude(self, result: dict[str, Any]) -> dict[str, Any]:
        """Withdraws a result that rests on something unknown, and says what the rest rests on."""
        if scene.must_prepare:
            return {"status": "prepare"}
        stop, doubt = scene.stop, self._ledger.first_doubt()
        need = stop.need if stop else doubt.need if doubt else None
        if need is None and _ADDRESS.search(result["stdout"]):
            need = Need("The program prints an object's address, which differs between runs.")
        if need is None:
            need = newer_text(result, self._job["files"])
        if need:
            status = stop.status if stop else "undecided"
            if status == "memory":
                limit = self._job["memory_mb"]
                message = f"The program needed more than the memory limit of {limit} MB."
                status, need = "limit", need._replace(message=message)
            result |= {"status": status, "reason": need._asdict(), "mutated": {}}
            result |= {"output": None, "raises": None}
        if doubt:
            result["events"] = result.get("events", [])[: doubt.events]
            for event in result["events"][-1:]:
                for field in ("set", "branch", "returned"):
                    event.pop(field, None)
        return result | {
            "assumptions": self._ledger.assumptions(),
            "effects": self._ledger.effects,
            "causes": list(variation.causes.values()),
        }


def _has_address_in_text(value: Any, depth: int = 4) -> bool:
    if type(value) is str:
        return bool(_ADDRESS.search(value))
    parts = value.values() if type(value) is dict else value if type(value) in (list, tuple) else ()
    return depth > 0 and any(_has_address_in_text(part, depth - 1) for part in parts)


class _NoInput:
    """Standard input for a call that was given none."""

    def __getattr__(self, _name: str) -> NoReturn:
        scene.need("The program reads standard input, and none was given.")

    def close(self) -> None:
        """`exit` calls this."""

    def __iter__(self) -> NoReturn:
        self.__getattr__("read")
