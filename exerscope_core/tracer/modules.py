"""Imports the program's files from the text in the job, and the workspace's others from disk."""

import ast
import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import CodeType, ModuleType
from typing import Any, NamedTuple

from .markers import Markers

SETUP_MODULE, SETUP_PATH = "__setup__", "<setup>"

_COMPILER_RECURSION = 20_000


class Source(NamedTuple):
    file: str | None
    """The file's name in events, which is `None` for the entry file."""
    module: str
    text: str
    path: str
    """The file's name in code objects."""
    is_script: bool = False


class LoadingHooks:
    """Where an engine takes part in loading modules. A real run changes nothing."""

    has_workspace = False
    """Whether `workspace_source` is to be asked about each module that is found on disk."""

    def workspace_source(self, module: str, path: str) -> Source | None:
        """`None` unless the file is the workspace's. With no text, it loads as Python would."""
        return None

    def transform(self, tree: ast.Module | ast.Expression, source: Source) -> None:
        """Changes a module's tree, or the call's, before it is compiled."""

    def init_module(self, module: ModuleType, source: Source) -> None:
        """Prepares a module's namespace."""


class Modules:
    """The program's files, and the finder that serves them."""

    def __init__(self, job: dict[str, Any], hooks: LoadingHooks, *, marked: bool) -> None:
        entry, *others = job["files"]
        self.entry = Source(None, entry["module"], entry["text"], entry["path"])
        sources = [Source(f["name"], f["module"], f["text"], f["path"]) for f in others]
        self.sources = {source.module: source for source in (*sources, self.entry)}
        self.paths = {source.path: source for source in self.sources.values()}
        self.packages = {
            name[:end] for name in self.sources for end, dot in enumerate(name) if dot == "."
        }
        self.names = {*self.sources, "__main__", SETUP_MODULE}
        self.listed = {file["path"] for file in job["files"] if file.get("listed", True)}
        """The paths of the files whose steps can be recorded."""
        self.followed: dict[str, frozenset[int] | None] = {}
        """By path: the lines on which the functions to record begin, or `None` for all."""
        self.code: dict[str, CodeType] = {}
        """By path: the code of each module, as it was first compiled."""
        self.markers = Markers()
        self.importing = 0
        self._hooks = hooks
        self._marked = marked
        self._qualified: dict[int, str] = {}

    def follow(self, files: list[dict[str, Any]]) -> None:
        self.followed = {
            file["path"]: frozenset(file["shown"]) if "shown" in file else None
            for file in files
            if file.get("listed", True)
        }

    @contextmanager
    def installed(self) -> Iterator[None]:
        """While this lasts, the program's modules hide any others of the same names."""
        names = self.names | self.packages
        hidden = {name: sys.modules.pop(name) for name in names if name in sys.modules}
        if "__main__" in hidden:
            sys.modules["__main__"] = hidden["__main__"]
        sys.meta_path.insert(0, self)
        try:
            yield
        finally:
            sys.meta_path.remove(self)
            for name in names:
                sys.modules.pop(name, None)
            sys.modules.update(hidden)

    def set_up(self, pieces: list[str]) -> dict[str, Any]:
        """Runs the user's set-up code, and gives the names that it binds."""
        if not pieces:
            return {}
        source = Source(SETUP_PATH, SETUP_MODULE, "\n".join(pieces), SETUP_PATH)
        self.sources[SETUP_MODULE] = self.paths[SETUP_PATH] = source
        module = sys.modules[SETUP_MODULE] = ModuleType(SETUP_MODULE)
        with self.loading():
            exec(self.compile(source), vars(module))
        return vars(module)

    def import_entry(self) -> dict[str, Any]:
        name = self.entry.module
        if name == "__main__":
            del sys.modules[name]
        with self.loading():
            return vars(import_module(name))

    def script(self) -> tuple[CodeType, dict[str, Any]]:
        """The entry file's code, and the namespace of a new `__main__` to run it in."""
        source = self.entry._replace(is_script=True)
        module = sys.modules["__main__"] = ModuleType("__main__")
        module.__package__ = source.module.rpartition(".")[0] or None
        module.__file__ = source.path
        self._hooks.init_module(module, source)
        return self.compile(source), vars(module)

    @contextmanager
    def loading(self) -> Iterator[None]:
        self.importing += 1
        try:
            yield
        finally:
            self.importing -= 1

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: object = None
    ) -> ModuleSpec | None:
        if source := self.sources.get(name):
            spec = ModuleSpec(name, _Loader(self, self._hooks, source), origin=source.path)
            spec.has_location = True
            if name in self.packages or os.path.basename(source.path) == "__init__.py":
                spec.submodule_search_locations = [os.path.dirname(source.path)]
            return spec
        if name in self.packages and not PathFinder.find_spec(name, path):
            return ModuleSpec(name, _EmptyPackage(), is_package=True)  # type: ignore[arg-type]
        return self._on_disk(name, path) if self._hooks.has_workspace else None

    def _on_disk(self, name: str, path: Sequence[str] | None) -> ModuleSpec | None:
        """What the other finders find. A file of the workspace becomes part of the program."""
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        finders = [finder for finder in later if hasattr(finder, "find_spec")]
        spec = next(filter(None, (finder.find_spec(name, path) for finder in finders)), None)
        is_source = spec and spec.origin and type(spec.loader) is SourceFileLoader
        if spec and is_source and (source := self._hooks.workspace_source(name, str(spec.origin))):
            self.paths.setdefault(source.path, source)
            self.names.add(name)
            spec.loader = _Loader(self, self._hooks, source)
        return spec

    def compile(self, source: Source, tree: ast.Module | None = None) -> CodeType:
        with compiling():
            tree = tree or ast.parse(source.text, source.path)
            if self._marked and source.path in self.listed:
                self.markers.insert(tree, source.file)
            self._hooks.transform(tree, source)
            code = compile(tree, source.path, "exec", dont_inherit=True)
            self.code.setdefault(source.path, code)
            if not hasattr(code, "co_qualname"):
                self._qualified.update(_qualified_names(code, ""))
            return code

    def qualified_name(self, code: CodeType) -> str:
        """Before Python 3.11, a code object does not have it."""
        return getattr(code, "co_qualname", None) or self._qualified.get(id(code), code.co_name)


def _qualified_names(code: CodeType, prefix: str) -> Iterator[tuple[int, str]]:
    for inner in code.co_consts:
        if type(inner) is CodeType:
            name = prefix + inner.co_name
            yield id(inner), name
            is_function = inner.co_flags & 0x02  # CO_NEWLOCALS
            yield from _qualified_names(inner, f"{name}.<locals>." if is_function else f"{name}.")


class _Loader(SourceFileLoader):
    """Python's own loader, which libraries ask for a package's data, with our text and code."""

    def __init__(self, modules: Modules, hooks: LoadingHooks, source: Source) -> None:
        super().__init__(source.module, source.path)
        self._modules = modules
        self._hooks = hooks
        self._source = source

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        """The default is of the same class as `sys`, which the WebAssembly guest has changed."""
        return ModuleType(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        source, modules = self._source, self._modules
        self._hooks.init_module(module, source)
        is_as_on_disk = not source.text and source.module not in modules.sources
        with modules.loading():
            code = self.get_code(self.name) if is_as_on_disk else None
            exec(code or modules.compile(source), vars(module))


class _EmptyPackage:
    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return ModuleType(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        """It has no code."""


@contextmanager
def compiling() -> Iterator[None]:
    """Silences the compiler's warnings, and makes room to walk a deep tree."""
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, _COMPILER_RECURSION))
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        sys.setrecursionlimit(limit)
