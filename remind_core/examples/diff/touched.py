"""Finds the functions that an edit touches, directly or through other code. Nothing is run."""

import ast
import re
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib.util import decode_source
from pathlib import Path

from exerscope_core.context.interpreter import find_interpreter
from exerscope_core.context.workspace import workspace_of
from exerscope_core.errors import InputError
from exerscope_core.program import EngineSettings
from exerscope_core.source import normalize, parse, read_source
from exerscope_core.syntax.functions import Function, decorator_names, functions
from remind_core.examples.diff.dependencies import Dependencies, Part
from remind_core.examples.diff.edits import Edit, edit_between
from remind_core.examples.diff.fingerprints import fingerprint
from remind_core.examples.diff.revisions import Revision
from remind_core.examples.search.subject import Code

Name = tuple[str, str]
"""A file's path from the top of the repository, and the name of a function in it."""


@dataclass(frozen=True)
class Touched:
    name: Name
    old_code: Code
    old: Function
    new_code: Code
    new: Function
    edit: Edit

    @property
    def is_direct(self) -> bool:
        return fingerprint(self.old.node) != fingerprint(self.new.node)


@dataclass
class Survey:
    touched: list[Touched] = field(default_factory=list)
    """Those that were edited themselves come first."""
    added: list[Name] = field(default_factory=list)
    removed: list[Name] = field(default_factory=list)
    renamed: list[tuple[Name, Name]] = field(default_factory=list)
    unreadable: dict[str, str] = field(default_factory=dict)
    """For a file of which one version is not Python, a sentence."""


class Versions:
    """The working tree, and a copy in `scratch` of each of its workspaces as it was."""

    def __init__(
        self,
        revision: Revision,
        scratch: Path,
        workspace: Path | None,
        buffers: Mapping[Path, str],
        settings: EngineSettings,
        assume: tuple[str, ...],
    ) -> None:
        self.revision = revision
        self._scratch, self._workspace, self._buffers = scratch, workspace, buffers
        self._settings, self._assume = settings, assume
        self._copies: dict[Path, Path] = {}
        self._codes: dict[tuple[str, bool], Code] = {}

    def new_text(self, name: str) -> str | None:
        path = self.revision.top / name
        if path in self._buffers:
            return normalize(self._buffers[path])
        return read_source(path) if path.is_file() else None

    def old_text(self, name: str) -> str | None:
        if (data := self.revision.old[name]) is None:
            return None
        try:
            return decode_source(re.sub(rb"\r\n?", b"\n", data))
        except (SyntaxError, UnicodeError, LookupError):
            raise InputError(f"{name} was not UTF-8 text at {self.revision.name}.") from None

    def new(self, name: str) -> Code:
        if (name, True) not in self._codes:
            path = self.revision.top / name
            code = Code.read(path, self._root(path), self._buffers, self._settings, self._assume)
            self._codes[name, True] = code
        return self._codes[name, True]

    def old(self, name: str) -> Code:
        if (name, False) not in self._codes:
            root = self._root(path := self.revision.top / name)
            if root not in self._copies:
                copy = self._scratch / str(len(self._copies)) / root.name
                self._copies[root] = copy
                self.revision.write_workspace(root, copy)
            copy, settings = self._copies[root], self._settings
            if settings.trusted and settings.engine != "wasm":
                interpreter = find_interpreter(root, settings)
                settings = (
                    settings if interpreter.is_ours else replace(settings, python=interpreter.path)
                )
            code = Code.read(copy / path.relative_to(root), copy, {}, settings, self._assume)
            self._codes[name, False] = code
        return self._codes[name, False]

    def _root(self, path: Path) -> Path:
        given = self._workspace
        return given if given and path.is_relative_to(given) else workspace_of(path)


class Surveyor:
    def __init__(self, versions: Versions, is_wanted: Callable[[str], bool]) -> None:
        self._versions, self._is_wanted = versions, is_wanted
        self._survey = Survey()
        self._dependencies: dict[Path, Dependencies] = {}

    def survey(self, cancel: threading.Event) -> Survey:
        survey, versions = self._survey, self._versions
        olds = {
            (f, n): one for f, (old, _) in self._edited.items() for n, one in _named(old).items()
        }
        news = {
            (f, n): one for f, (_, new) in self._edited.items() for n, one in _named(new).items()
        }
        was = self._former_names(olds, news)
        for file in filter(self._is_wanted, self._affected()):
            with suppress(InputError):  # A file that was already broken has no functions to touch.
                code = versions.new(file)
                for label, function in _named(code.project.entry.tree).items():
                    former = was.get((file, label)) if file in self._edited else (file, label)
                    if former and not cancel.is_set():
                        self._consider((file, label), function, former[0])
        survey.touched.sort(key=lambda one: not one.is_direct)
        return survey

    @cached_property
    def _edited(self) -> dict[str, tuple[ast.Module, ast.Module]]:
        """Both trees of each file in which more than layout, prose or local names changed."""
        found = {}
        for name in sorted(self._versions.revision.old):
            try:
                old_text, new_text = self._versions.old_text(name), self._versions.new_text(name)
                if old_text == new_text:
                    continue
                new = parse(new_text or "", name)
                old = parse(old_text or "", f"At {self._versions.revision.name}, {name}")
            except InputError as error:
                self._survey.unreadable |= {name: str(error)} if self._is_wanted(name) else {}
                continue
            if fingerprint(old) != fingerprint(new):
                found[name] = old, new
        return found

    def _former_names(
        self, olds: dict[Name, Function], news: dict[Name, Function]
    ) -> dict[Name, Name]:
        """A function that has left one file for another is still the same function."""
        survey, was = self._survey, {name: name for name in news if name in olds}
        gone = [name for name in olds if name not in news]
        for name in [name for name in news if name not in olds]:
            moved = [one for one in gone if one[1] == name[1]]
            body = _nameless(news[name])
            alike = [one for one in moved or gone if _nameless(olds[one]) == body]
            former = next(iter(alike or moved), None)
            gone = [one for one in gone if one != former]
            if former and moved:
                was[name] = former
            if self._is_wanted(name[0]):
                survey.renamed += [(former, name)] if former else []
                survey.added += [] if former else [name]
        survey.removed = [name for name in gone if self._is_wanted(name[0])]
        return was

    def _affected(self) -> list[str]:
        """The edited files, and all that have the name of an affected module in an import."""
        texts = dict(self._import_words()) if self._edited else {}
        found = list(self._edited)
        for name in found:
            path = Path(name)
            word = path.parent.name if path.stem == "__init__" else path.stem
            inside = f"{path.parent.as_posix()}/" if path.stem == "__init__" else "\0"
            users = [one for one, words in texts.items() if word in words or one.startswith(inside)]
            found += [one for one in users if one not in found]
        return found

    def _import_words(self) -> Iterator[tuple[str, set[str]]]:
        for name in self._versions.revision.modules:
            with suppress(InputError):
                imports = re.findall(
                    r".*import(?:\s*\([^)]*|(?:.*\\\n)*.*)", self._versions.new_text(name) or ""
                )
                yield name, set(re.findall(r"\w+", " ".join(imports)))

    def _consider(self, name: Name, function: Function, old_file: str) -> None:
        new_code = self._versions.new(name[0])
        old_code = self._versions.old(old_file)
        if (old := _named(old_code.project.entry.tree).get(name[1])) is None:
            return
        before, after = self._parts(old_code, old), self._parts(new_code, function)
        if sorted(part.text for part in before) != sorted(part.text for part in after):
            edit = edit_between(before, after)
            self._survey.touched.append(Touched(name, old_code, old, new_code, function, edit))

    def _parts(self, code: Code, function: Function) -> list[Part]:
        if code.path not in self._dependencies:
            self._dependencies[code.path] = Dependencies(code.project, self._edited)
        return self._dependencies[code.path].of(function)


def _named(tree: ast.Module) -> dict[str, Function]:
    """The functions that a call can name. Of two with one name, Python keeps the last."""
    found = {}
    for function in functions(tree):
        kinds = decorator_names(function.node)
        if not function.inner and "overload" not in kinds:
            accessor = "".join(f".{kind}" for kind in kinds if kind in ("setter", "deleter"))
            found[function.qualname + accessor] = function
    return found


def _nameless(function: Function) -> str:
    return fingerprint(function.node).replace(repr(function.name), "", 1).replace(function.name, "")
