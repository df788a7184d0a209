"""Imports in the project's interpreter: a missing module, and a library that we must adjust."""

import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from ..outside.imports import OF_PYTHON_2, Importer
from ..state import state
from ..unknowns.given import GivenValues

_IMPORT_SYSTEM = ("importlib", "_frozen_importlib")


class NativeImporter(Importer):
    """A module that the project's interpreter lacks is really missing, where the program expects
    that it may be. With no interpreter of the project's, whether it is there is not known."""

    def __init__(self, given: GivenValues, *, has_packages: bool) -> None:
        super().__init__(given)
        self._has_packages = has_packages
        self._trying: list[str] = []

    def watch(self) -> None:
        if not self._has_packages:
            sys.meta_path.append(self)

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        """This finder comes last, so no other one has the module."""
        is_tried = self._trying and f"{self._trying[-1]}.".startswith(f"{name}.")
        is_asked = state.modules and _may_be_installed(name) and "." not in name
        if is_asked and not is_tried and state.initiator().is_program(*_IMPORT_SYSTEM):
            state.need(f"Whether `{name}` can be imported is not known.")

    def load(self, name: str, namespace: Any, wanted: Any) -> Any:
        self._trying.append(name)
        try:
            return self.real(name, namespace, None, wanted, 0)
        except ModuleNotFoundError as error:
            if not (error.name and f"{name}.".startswith(f"{error.name}.")):
                raise
            is_expected = not state.is_loading or any(map(self._given.is_guarded, state.frames()))
            is_certain = self._has_packages or "." in error.name
            if not _may_be_installed(name) or (is_certain and is_expected):
                raise
            return None
        finally:
            self._trying.pop()


def _may_be_installed(name: str) -> bool:
    top = name.partition(".")[0]
    return top not in sys.stdlib_module_names and top not in OF_PYTHON_2


class AfterImport:
    """Calls a function with a module once that has been loaded, without loading it ourselves."""

    def __init__(self) -> None:
        self._waiting: dict[str, Callable[[ModuleType], None]] = {}

    def add(self, name: str, adjust: Callable[[ModuleType], None]) -> None:
        self._waiting[name] = adjust

    def install(self) -> None:
        for name in self._waiting.keys() & sys.modules.keys():
            self._waiting.pop(name)(sys.modules[name])
        sys.meta_path.insert(0, self)

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: object = None
    ) -> ModuleSpec | None:
        if name not in self._waiting or state.is_own_module(name):
            return None
        from importlib.util import find_spec

        adjust = self._waiting.pop(name)
        spec = find_spec(name)
        if spec and spec.loader:
            loader: Any = spec.loader
            execute = loader.exec_module

            def exec_module(module: ModuleType) -> None:
                del loader.exec_module
                execute(module)
                if not state.is_own_module(name):
                    adjust(module)

            loader.exec_module = exec_module
        return spec
