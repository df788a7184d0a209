"""The sandbox in WebAssembly: no files, no packages, and another Python than the project's."""

import ast
import builtins
import os
import sys
from collections.abc import Callable, Coroutine
from types import ModuleType
from typing import Any

from ....tracer.job import Job, Result
from ....tracer.modules import Modules, Source
from ..outside.environment import watch_environment
from ..outside.guards import Guard, outside_message
from ..outside.imports import OF_PYTHON_2, Importer
from ..sandbox import Sandbox
from ..state import state
from ..unknowns.assumption_log import log
from ..unknowns.given import GivenValues
from ..unknowns.value import named
from ..variation.current_trial import variation
from .library import COMPUTING
from .portability import portability

_BY_SYSTEM = frozenset({"os", "pathlib"})
_VERSION = ".".join(map(str, sys.version_info[:3]))


class WasmSandbox(Sandbox):
    def __init__(self, job: Job, on_loaded: Callable[[], None]) -> None:
        super().__init__(job, on_loaded)
        variation.trial = job["trial"]
        self.hooks.builtins |= {id(sum): portability.checked_sum, id(chr): portability.checked_chr}
        self.hooks.builtins[id(hash)] = Guard(hash, _hash)
        self.hooks.on_reading_error = portability.read_error

    def attach(self, modules: Modules) -> None:
        os.environ.clear()
        watch_environment(self.job["env"], set())
        super().attach(modules)
        vars(builtins)["__import__"] = _WasmImporter(self.given, windows=self.job["windows"])
        portability.check_text(self.job["stdin"])

    def transform(self, tree: ast.Module | ast.Expression, source: Source) -> None:
        portability.read(tree, source, defers_annotations=self.job["defers_annotations"])
        super().transform(tree, source)

    def init_module(self, module: ModuleType, source: Source) -> None:
        if "__file__" in source.text:
            vars(module)["__file__"] = named("__file__")

    def wait_for(self, coroutine: Coroutine[Any, Any, Any]) -> Any:
        return sys.modules["asyncio"].new_event_loop().run_until_complete(coroutine)

    def show(self, value: object) -> str:
        portability.show(value)
        return super().show(value)

    def final_result(self, result: Result) -> Result:
        if portability.departures:
            what, file, line = portability.departures[0]
            text = f"your Python treats {what} as WebAssembly's Python {_VERSION} does"
            log.suppose(text, "python", place=(file, line))
        return super().final_result(result) | {"python": _VERSION}


def _hash(real: Any, value: object) -> Any:
    """A hash has 32 bits here. A `__hash__` may use one, since it decides only a set's order."""
    number = real(value)
    if not any(frame.f_code.co_name == "__hash__" for frame in state.frames()):
        state.need(outside_message(real))
    return number


class _WasmImporter(Importer):
    """It has the program's own files, and the part of the standard library that only computes."""

    def __init__(self, given: GivenValues, *, windows: bool) -> None:
        super().__init__(given)
        self._computing = COMPUTING - _BY_SYSTEM if windows else COMPUTING

    def load(self, name: str, namespace: Any, wanted: Any) -> Any:
        if self._exists(name):
            module = self.real(name, namespace, None, wanted, 0)
            self._fill_package(name, module, wanted)
            return module
        if name in OF_PYTHON_2:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        parent, _, last = name.rpartition(".")
        if wanted or not self._exists(parent):
            return None
        module = self.real(parent, namespace, None, (), 0)
        setattr(sys.modules[parent], last, self.missing(name, (), namespace))
        return module

    def _is_own(self, name: str) -> bool:
        modules = state.modules
        return modules is not None and (name in modules.names or name in modules.packages)

    def _exists(self, name: str) -> bool:
        top = name.partition(".")[0]
        if self._is_own(top):
            return self._is_own(name)
        return top in self._computing and name in sys.modules

    def _fill_package(self, name: str, module: ModuleType, wanted: Any) -> None:
        """What a package of the program lacks may be a file that the program does not hold."""
        if self._is_own(name) and hasattr(module, "__path__"):
            for member in wanted:
                is_coming = f"{name}.{member}" in sys.modules
                if member != "*" and not is_coming and not hasattr(module, member):
                    setattr(module, member, self.missing(f"{name}.{member}", (), None))
