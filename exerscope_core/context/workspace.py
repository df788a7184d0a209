"""Finds a project's modules on disk, or in the editor's unsaved buffers."""

import ast
import os
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

from exerscope_core.context.gitignore import GitError, GitIgnore
from exerscope_core.context.interpreter import find_interpreter
from exerscope_core.context.search_path import added_folders
from exerscope_core.context.slices.modules import MAX_MODULES, read_module
from exerscope_core.errors import InputError
from exerscope_core.program import EngineSettings, SourceFile
from exerscope_core.source import normalize, parse, read_source
from exerscope_core.syntax.functions import all_statements
from exerscope_core.syntax.names import bindings

_PROJECT_MARKS = (".git", "pyproject.toml", "setup.py", "setup.cfg")
_INSTALLED = ("site-packages", "dist-packages")
# Python has loaded these before a script starts, so no file beside the script replaces them.
_PRELOADED = {"abc", "codecs", "encodings", "io", "os", "site", "stat", *sys.builtin_module_names}


def workspace_of(path: Path) -> Path:
    """The nearest folder above a file that looks like a project's root.

    With none, it is the folder that holds the file, or that holds its outermost package.
    """
    path = real_path(path)
    home = real_path(Path(os.path.expanduser("~")))

    def is_too_wide(folder: Path) -> bool:
        return folder in (home, folder.parent) or folder.name in _INSTALLED or _is_stdlib(folder)

    for folder in path.parents:
        if is_too_wide(folder):
            break
        if any(os.path.exists(folder / mark) for mark in _PROJECT_MARKS):
            return folder
    folder = path.parent
    while os.path.exists(folder / "__init__.py") and not is_too_wide(folder.parent):
        folder = folder.parent
    return folder


def _is_stdlib(folder: Path) -> bool:
    return os.path.isfile(folder / "os.py") and os.path.isdir(folder / "encodings")


def real_path(path: Path) -> Path:
    return Path(os.path.realpath(path))


class Workspace:
    """The modules that one entry file can import. No file outside `root` is ever read."""

    def __init__(
        self,
        root: Path,
        path: Path,
        text: str,
        buffers: Mapping[Path, str],
        settings: EngineSettings,
        *,
        for_model: bool,
    ) -> None:
        self.root = root
        self.left_out: dict[str, str] = {}
        """By module: a sentence that says why a file that exists was not taken."""
        self._ignored: dict[str, Path] = {}
        self.buffers = {real_path(Path(one)): content for one, content in buffers.items()}
        self._git = GitIgnore(root) if for_model else None
        home = self._import_root(path, text)
        self.import_roots = self._import_roots(home, path, text)
        self._packages = [one for one in (path.parent, root) if one not in self.import_roots]
        """A package's folder is no import root, or its `email.py` would hide the library. Yet a
        file in it that is run as a script imports its neighbours by their bare names."""
        self._settings = settings
        self._script_folder = home if home == path.parent else None
        parts = [*path.parent.relative_to(home).parts, path.stem.replace(".", "_")]
        module = ".".join(parts[:-1] if path.stem == "__init__" and parts[:-1] else parts)
        self.entry = SourceFile(path.relative_to(root).as_posix(), module, text)
        self._taken = {path}

    def is_ignored(self, path: Path) -> bool:
        """Never true unless the code is for a model. Raises `GitError`."""
        return self._git is not None and path.is_relative_to(self.root) and self._git.ignores(path)

    def _why_private(self, path: Path, real: Path) -> str | None:
        try:
            return "git ignores it" if self.is_ignored(path) or self.is_ignored(real) else None
        except GitError as error:
            return f"git may ignore it, and cannot say ({error})"

    def find(self, module: str) -> SourceFile | None:
        path = self._locate(module)
        if path is None:
            return None
        is_folder = not self._is_file(path)
        real = real_path(path)
        if not real.is_relative_to(self.root):
            if is_folder or (self.root.is_relative_to(path.parent) and path.stem == "__init__"):
                return SourceFile(f"{module.replace('.', '/')}/__init__.py", module, "")
            return self._leave_out(module, "it lies outside the workspace")
        name = (path if path.is_relative_to(self.root) else real).relative_to(self.root).as_posix()
        if is_folder:
            return SourceFile(name, module, "")
        if reason := self._why_private(path, real):
            self._ignored[module] = real
            return self._leave_out(module, reason)
        if real in self._taken:
            return self._leave_out(module, "its file is also imported under another name")
        if len(self._taken) >= MAX_MODULES:
            return self._leave_out(module, f"the limit of {MAX_MODULES} modules was reached")
        try:
            file = read_module(SourceFile(name, module, self._text(real))).file
        except InputError as error:
            return self._leave_out(module, str(error).replace(str(real), name).rstrip("."))
        self._taken.add(real)
        return file

    def may_define(self, module: str, name: str) -> bool:
        """Whether a module that was left out may bind a name. Nothing else of it is told."""
        if module not in self._ignored:
            return module in self.left_out
        try:
            bound = {one for one, _ in bindings(parse(self._text(self._ignored[module])).body)}
        except InputError:
            return True
        return name in bound or "*" in bound

    def _text(self, real: Path) -> str:
        return normalize(self.buffers[real]) if real in self.buffers else read_source(real)

    def _leave_out(self, module: str, reason: str) -> SourceFile | None:
        self.left_out[module] = f"The module {module} was left out: {reason}."
        return None

    def _locate(self, module: str) -> Path | None:
        """A module's file. For a package with no `__init__.py`, where that file would be."""
        parts = module.split(".")
        if not all(part.isidentifier() for part in parts):
            return None
        candidates = [root.joinpath(*parts) for root in self._roots_for(parts[0])]
        for stem in candidates:
            for path in (stem / "__init__.py", stem.with_name(f"{stem.name}.py")):
                if self._is_file(path):
                    return path
        for stem in candidates:
            if self._is_namespace(stem, module):
                return stem / "__init__.py"
        return None

    def _roots_for(self, top: str) -> list[Path]:
        if self.entry.module.startswith(f"{top}."):
            return self.import_roots
        if top not in sys.stdlib_module_names:
            return [*self.import_roots, *self._packages_with(top)]
        folder = self._script_folder
        return [folder] if folder and top not in _PRELOADED and not _is_stdlib(folder) else []

    def _packages_with(self, top: str) -> list[Path]:
        found = [
            folder
            for folder in self._packages
            if self._is_file(folder / f"{top}.py") or os.path.isdir(folder / top)
        ]
        return (
            [] if found and find_interpreter(self.root, self._settings).has_package(top) else found
        )

    def _is_namespace(self, folder: Path, module: str) -> bool:
        """A folder with no Python in it, such as `redis/` with settings, is not that library."""
        if self.entry.module.startswith(f"{module}."):
            return True
        if module in sys.stdlib_module_names or not folder.is_relative_to(self.root):
            return False
        return os.path.isdir(folder) and any(
            next(folder.glob(pattern), None) for pattern in ("*.py", "*/*.py", "*/*/*.py")
        )

    def _is_file(self, path: Path) -> bool:
        return os.path.isfile(path) or real_path(path) in self.buffers

    def _import_root(self, path: Path, text: str) -> Path:
        """The folder from which the entry file's own dotted name starts."""
        imports = list(_imports(parse(text)))
        levels = max((level for level, _ in imports), default=0)
        absolute = {name for level, name in imports if not level}
        home = path.parent
        while home != home.parent and home.name.isidentifier():
            is_package = self._is_file(home / "__init__.py") and home.name != "src"
            if not is_package and len(path.parent.relative_to(home).parts) >= levels:
                break
            home = home.parent
        # Packages need no `__init__.py`: `import app.db` in `app/api/x.py` shows where they start.
        for folder in [home, *home.parents]:
            if not folder.is_relative_to(self.root):
                break
            if self._is_file(folder / folder.name / "__init__.py"):
                break
            for name in absolute:
                top, _, rest = name.partition(".")
                inner = folder / rest.partition(".")[0]
                exists = os.path.isdir(inner) or self._is_file(inner.with_suffix(".py"))
                if top == folder.name and rest and exists:
                    return folder.parent
        return home

    def _import_roots(self, home: Path, path: Path, text: str) -> list[Path]:
        above = [folder for folder in path.parents if folder.is_relative_to(self.root)]
        plain = [folder for folder in above if not self._is_file(folder / "__init__.py")]
        sources = [folder / "src" for folder in above if os.path.isdir(folder / "src")]
        around = [self.root.parent] if self._is_file(self.root / "__init__.py") else []
        usual = [home, *plain, *sources, *around]
        first, last = added_folders(text, above)
        # A module wins over a package with no `__init__.py`, as `app/app.py` would over `app`.
        if packages := path.parent.relative_to(home).parts:
            usual = [f for f in usual if f == home or not self._is_file(f / f"{packages[0]}.py")]
        return list(dict.fromkeys([*first, *usual, *last]))


def _imports(tree: ast.Module) -> Iterator[tuple[int, str]]:
    """The level and the dotted name of everything that a file imports."""
    for node in all_statements(tree):
        if isinstance(node, ast.Import):
            yield from ((0, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ((node.level, f"{node.module}.{alias.name}") for alias in node.names)
