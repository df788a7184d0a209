"""The sandbox in the project's own interpreter, where the system is real and is watched."""

import ast
import atexit
import builtins
import os
import re
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import decode_source
from time import process_time

from ....syntax.effects import Effects
from ....tracer.job import Job, Result
from ....tracer.modules import Modules, Source
from ....tracer.observer import Observer
from ..outside.environment import watch_environment
from ..sandbox import Sandbox, trees_of
from ..state import state
from ..unknowns.assumption_log import log
from ..unknowns.exceptions import is_the_programs_own, message_of
from ..unknowns.trace_claims import claims
from ..variation.current_trial import variation
from ..variation.operands import Operands
from . import audit, machine
from .clock import Clock
from .edits import Edits, definitions
from .entropy import Entropy
from .files import Files
from .imports import AfterImport, NativeImporter
from .threads import Threads

_KNOWN_VARIABLES = ("TZ", "LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE", "LC_MESSAGES", "LC_TIME")
_REFUSED = re.compile(
    r"Permission denied|Operation not permitted|Function not implemented|name resolution"
    r"|readonly database"
)


class NativeSandbox(Sandbox):
    watches_operands = True

    def __init__(self, job: Job, on_loaded: Callable[[], None]) -> None:
        variation.keeps_fixed_order, variation.imitates = True, job["imitates"]
        super().__init__(job, on_loaded)
        self.has_workspace = job["root"] is not None
        self._operands = Operands(self.hooks, job["scratch"])
        self._after_import = AfterImport()
        self._clock = Clock(self._varies, self._after_import)
        self._entropy = Entropy(self._varies, self._after_import)
        self._threads = Threads()
        self._files = Files(job)
        self._edits = Edits(self.hooks)
        self._importer = NativeImporter(self.given, has_packages=job["has_packages"])
        self._has_varied_in_loading = self._has_met_chance = False
        self._began = 0.0
        del os.environ["PYTHONHASHSEED"]
        watch_environment(job["env"], set(_KNOWN_VARIABLES))
        machine.install(self._after_import)
        self._stop_watching_code = audit.install(self._files, self._edits)
        self.take(job)

    def take(self, job: Job) -> None:
        """Trial 0 is an ordinary run. The others have our sets, and each varies something."""
        self.job, self._began = job, process_time()
        variation.trial = max(job["trial"] - 1, 0)
        variation.keeps_fixed_order = not job.get("any_order")
        self._clock.set(job["clock"])
        self._threads.trial = job["trial"]

    @contextmanager
    def unwatched(self) -> Iterator[None]:
        """Turns the guards and the audit hook off, for the worker's own system calls."""
        modules, state.modules = state.modules, None
        try:
            yield
        finally:
            state.modules = modules

    def attach(self, modules: Modules) -> None:
        sys.argv = [modules.entry.path]
        self._after_import.install()
        self._importer.watch()
        super().attach(modules)
        self._files.reset()
        if state.tracks_unknowns:
            vars(builtins)["__import__"] = self._importer

    def workspace_source(self, module: str, path: str) -> Source | None:
        if (name := self._files.name_in_workspace(path)) is None:
            return None
        self._files.note_read(path)
        text = self.job["buffers"].get(name, "")
        if state.tracks_unknowns and name not in self.job["buffers"]:
            with open(path, "rb") as file:
                text = decode_source(file.read())
        return Source(name, module, text or ("\n" if name in self.job["buffers"] else ""), path)

    def transform(self, tree: ast.Module | ast.Expression, source: Source) -> None:
        may_be_edited = self.job["hooks"] and self.job["preloads"] and state.is_loading
        functions = list(definitions(tree)) if may_be_edited else []
        super().transform(tree, source)
        self._edits.watch(functions, source.path)

    def take_edits(self, modules: Modules, texts: dict[str, str]) -> bool:
        """Takes new texts, by path, in place of loaded ones. False if that needs a new load."""
        records = [*log.conditions(), *log.assumptions(), *variation.causes.values()]
        if not self.job["hooks"] or not self._keeps_effects(modules, texts):
            return False
        for path, text in texts.items():
            file = modules.paths[path].file
            lines = [one["line"] or 0 for one in records if one["file"] == file]
            if not self._edits.apply(modules, text, path, lines):
                return False
        return True

    def _keeps_effects(self, modules: Modules, texts: dict[str, str]) -> bool:
        """Code for unknown values is compiled with a view of which functions change anything."""
        if not state.tracks_unknowns:
            return True
        trees = trees_of((texts.get(p) or modules.paths[p].text for p in modules.listed), modules)
        old, claims.effects = claims.effects, Effects(trees)
        names = {getattr(node, "name", "") for tree in trees for node in ast.walk(tree)}
        is_whole = all(one["kind"] != "loading" for one in log.conditions())
        return is_whole and all(old.of_name(n) == claims.effects.of_name(n) for n in names if n)

    def begin_call(self, observer: Observer) -> None:
        self._entropy.begin_call()
        if self.job["trial"] == 0:  # How much of the stack a real caller leaves is not known.
            machine.widen_stack()
        if self.job["has_packages"] or self._has_varied_in_loading:
            self._operands.watch()
        for cause in variation.causes.values():
            cause |= {"trials": min(cause["trials"], 2), "in_loading": self.job["preloads"]}
        super().begin_call(observer)

    def end_script(self) -> None:
        vars(threading)["_shutdown"]()
        atexit._run_exitfuncs()

    def _varies(self, kind: str, trials: int, *, is_direct: bool) -> None:
        """The clock was read, or random numbers were drawn: by the program, or by a library."""
        mode = self.job["chance"]
        is_strict = mode == "outside" and state.has_started
        if is_strict or (is_direct and mode != "varied" and not state.is_called_back()):
            self._has_met_chance = True
            state.need(f"This depends on {'the clock' if kind == 'clock' else 'chance'}.")
        if state.has_started:
            variation.note(kind, trials)
            self._operands.watch()
        else:
            self._has_varied_in_loading = True

    def check_exception(self, error: BaseException) -> None:
        super().check_exception(error)
        if is_the_programs_own(error):
            return
        if isinstance(error, RecursionError) and state.tracks_unknowns:
            state.halt("The program went past the recursion limit.", "limit")
        if _REFUSED.search(message_of(error)) and not (state.initiator().is_set_up or state.abort):
            state.need("The program needs something outside, which is refused here.")

    def report_loading(self) -> Result:
        """Which files and folders the host must watch, to know when to load anew."""
        self._stop_watching_code()
        given = state.modules.listed if state.modules else set()
        with self.unwatched():
            watched = self._files.to_watch(given)
        varies = self._has_varied_in_loading or "order" in variation.causes
        return {"watched": watched, "varies": varies}

    def final_result(self, result: Result) -> Result:
        self._entropy.end_call()
        is_missing = result.get("error_class") == "builtins.ModuleNotFoundError"
        is_relative = "relative import" in (result.get("message") or "")
        if (is_missing or is_relative) and not state.has_started:
            state.needs_unknowns |= not state.tracks_unknowns
        for cause in variation.causes.values():
            cause["trials"] += 1
        with self.unwatched():
            return super().final_result(result) | {
                "operands": self._operands.report(),
                "gave_chance_to_package": self._has_met_chance and self._calls.has_passed_unknown,
                "may_vary": self.may_vary,
                "files_read": self._files.names_read(),
                "seconds": process_time() - self._began,
            }
