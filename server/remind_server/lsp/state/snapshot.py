"""The editor's buffers at one moment, and the program that a call needs from them."""

import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from exerscope_core.context import load_program
from exerscope_core.context.workspace import workspace_of
from exerscope_core.errors import InputError
from exerscope_core.evaluation.assumed_values import check_assumed_values
from exerscope_core.evaluation.choice import choose_engine
from exerscope_core.evaluation.engines.cache_files import stamp
from exerscope_core.program import EngineSettings, Program, SourceFile
from exerscope_core.source import lines_of, parse, read_source
from exerscope_core.syntax.functions import Function, called_function, functions
from exerscope_core.syntax.reachability import extent_of, named_while_loading, unreached_lines
from remind_server.lsp.state.documents import code_of, key_of
from remind_server.lsp.state.error_recovery import Gap, Repaired, repair
from remind_server.lsp.state.outline import Outline, without_comments

LineId = tuple[str | None, int]
"""A file and a line of a program, as a step names them."""
Subject = tuple[str, str]
"""What a call is about: the key of a document, and the name of a function in it."""
Versions = Mapping[Path | None, object]
"""Files by their real paths, or `None` for the entry, each with its code or its stamp on disk."""


@dataclass(frozen=True)
class Place:
    """A line in the editor, counted from 0."""

    uri: str
    line: int
    text: str


@dataclass(frozen=True)
class Buffer:
    uri: str
    lines: tuple[str, ...]


@dataclass(frozen=True)
class Query:
    uri: str
    call: str | None
    stdin: str = ""
    assume: Mapping[str, str] = field(default_factory=dict)
    for_model: bool = False
    whole: bool = False
    setup: tuple[str, ...] = ()
    """Code that runs after the project's own set-up."""


@dataclass(frozen=True)
class Basis:
    """The code and settings that a result was computed from. If they change, it is cleared."""

    program: Program
    function: Function | None
    subject: Subject
    places: Mapping[LineId, Place]
    """Where each line that the result depends on is in the editor, in order."""
    code: tuple[tuple[str, str], ...]
    """The files and code of those lines: the same after a move, or a change of comments."""
    paths: frozenset[Path]
    """The real paths of all the modules that the entry's imports lead to."""
    stamps: Mapping[Path, object]
    """Those of the program's files that were read from the disk, each with its `stamp`."""
    engine: object
    """A value that changes whenever the engine, interpreter, packages or set-up does."""

    def named_while_loading(self) -> frozenset[str] | None:
        program = self.program
        files = (*program.files, *(program.project.imported if program.project else ()))
        texts = {file.name: file.whole or file.text for file in files}
        return named_while_loading(texts | {code: code for code in program.settings.setup})


@dataclass(frozen=True)
class Snapshot:
    """Cheap to take on the event loop. Its methods parse, so they belong in a worker thread."""

    parts: tuple[Buffer, ...]
    """One file, or a notebook's cells up to the one in question."""
    is_notebook: bool
    path: Path | None
    folder: Path | None
    others: Mapping[Path, Buffer]
    scope: str
    """The key of the document or, for a cell, of its notebook."""
    edits: int
    """How many changes the server had been told of."""
    engine: EngineSettings

    @cached_property
    def source(self) -> Repaired:
        return repair("\n".join(code_of(p.lines, cell=self.is_notebook) for p in self.parts))

    @cached_property
    def workspace(self) -> Path | None:
        return self.folder if self.folder and os.path.isdir(self.folder) else None

    @cached_property
    def project_root(self) -> Path | None:
        return self.workspace or (workspace_of(self.path) if self.path else None)

    @property
    def root(self) -> Path:
        """The folder that a program's file names start from."""
        return self.project_root or Path.cwd()

    def place(self, line: int) -> Place:
        """Where a line of `source` is."""
        for part in self.parts:
            if line <= len(part.lines):
                return Place(part.uri, line - 1, part.lines[line - 1])
            line -= len(part.lines)
        raise IndexError(line)

    def source_line(self, editor_line: int) -> int:
        """The number in `source` of a line of the last part."""
        return sum(len(part.lines) for part in self.parts[:-1]) + editor_line + 1

    def function_at(self, editor_line: int) -> Function:
        """The function that can be called from outside and holds a line of the last part."""
        line = self.source_line(editor_line)
        for function in functions(parse(self.source.text)):
            if line in extent_of(function.node):
                return function
        if gap := next((gap for gap in self.source.gaps if line in gap.lines), None):
            raise self._broken(gap)
        raise InputError("There is no function here: put the cursor inside one.")

    def defined(self) -> list[str]:
        return [function.qualname for function in functions(parse(self.source.text))]

    def called(self, call: str | None) -> Function | None:
        return called_function(parse(self.source.text), call) if call else None

    def subject(self, call: str | None) -> Subject:
        function = self.called(call)
        if function is None:
            return key_of(self.parts[-1].uri), "<module>"
        return key_of(self.place(function.node.lineno).uri), function.qualname

    def refuse_gaps(self, call: str | None, code: str = "") -> None:
        """Refuses a call if it, or the code that it needs, names something that does not parse."""
        gaps = self.source.gaps
        if gaps and (gap := self.source.gap_needed_by(f"{code}\n{call}") if call else gaps[0]):
            raise self._broken(gap)

    def refuse_gaps_elsewhere(self, basis: Basis, recover: Collection[Path]) -> None:
        """Refuses a program that names something which was left out of a file in `recover`."""
        for path in self._by_real_path.keys() & recover:
            repaired = self._repaired(path)
            texts = (file.text for file in basis.program.files if repaired.gaps)
            if gap := next(filter(None, map(repaired.gap_needed_by, texts)), None):
                raise InputError(f"Line {gap.lines.start} of {path.name} is unfinished.")

    def versions(self, names: Iterable[str | None]) -> Versions:
        """Of the files that a program has these names for."""
        paths = (None if name is None else self._path(name) for name in names)
        return {path: self._version(path) for path in paths}

    def has(self, versions: Versions) -> bool:
        """Whether the files have the same code still, though one may have opened or closed."""
        for path, old in versions.items():
            if (new := self._version(path)) == old:
                continue
            if path is None or isinstance(old, str) == isinstance(new, str):
                return False
            text, stamped = (old, new) if isinstance(old, str) else (new, old)
            if stamp(path) != stamped or _bare_code(read_source(path)) != text:
                return False
        return True

    def program(self, query: Query, text: str, recover: Collection[Path] = ()) -> Program:
        """Loads the program. Broken statements are left out of the files in `recover` too."""
        self.refuse_gaps(query.call)
        program = load_program(
            self.path,
            query.call,
            text=text,
            workspace=self.workspace,
            buffers=self.buffers(recover),
            stdin=query.stdin,
            assume=[f"{expression}={value}" for expression, value in query.assume.items()],
            for_model=query.for_model,
            whole=query.whole,
            settings=replace(self.engine, setup=query.setup),
        )
        if not query.whole:
            self.refuse_gaps(query.call, program.entry.text)
        return program

    def check_values(self, query: Query, values: Mapping[str, str]) -> None:
        """Refuses a value that its expression, in the query's program, can never have."""
        alone = replace(query, assume=values, for_model=False)
        check_assumed_values(self.program(alone, self.source.text))

    def load(self, query: Query, recover: Collection[Path] = ()) -> Basis:
        program = self.program(query, self.source.text, recover)
        places: dict[LineId, Place] = {}
        code = []
        unreached = unreached_lines(program)
        for file in program.files:
            lines = lines_of(file.text)
            with_code = (n for n, line in enumerate(Outline(file.text).code, 1) if line.strip())
            relevant = [number for number in with_code if (file.name, number) not in unreached]
            bare = without_comments(file.text)
            code += [(file.name, bare[number - 1]) for number in relevant]
            if file is program.entry:
                places |= {(None, number): self.place(number) for number in relevant}
            else:
                uri = self._uri(file)
                places |= {(file.name, n): Place(uri, n - 1, lines[n - 1]) for n in relevant}
        function, subject = self.called(query.call), self.subject(query.call)
        imported = program.project.imported if program.project else ()
        paths = {file.name: self._path(file.name) for file in (*program.others, *imported)}
        needed = {paths[file.name] for file in program.others}
        stamps = {path: stamp(path) for path in needed - self._by_real_path.keys()}
        loaded, engine = frozenset(paths.values()), self._engine(program)
        return Basis(program, function, subject, places, tuple(code), loaded, stamps, engine)

    def _engine(self, program: Program) -> object:
        try:
            choice = choose_engine(self.project_root, program.settings)
        except InputError:
            return None
        interpreter = choice.interpreter and (choice.interpreter.path, choice.interpreter.stamp)
        settings = program.settings
        return choice.engine, interpreter, settings.setup, settings.env, program.assume

    def buffers(self, recover: Collection[Path] = ()) -> dict[Path, str]:
        return {
            path: self._repaired(path).text if path in recover else code_of(each.lines, cell=False)
            for path, each in self._by_real_path.items()
        }

    def _repaired(self, path: Path) -> Repaired:
        return repair(code_of(self._by_real_path[path].lines, cell=False))

    def _version(self, path: Path | None) -> object:
        if path is None:
            return _bare_code(self.source.text)
        buffer = self._by_real_path.get(path)
        return _bare_code(code_of(buffer.lines, cell=False)) if buffer else stamp(path)

    @cached_property
    def _by_real_path(self) -> dict[Path, Buffer]:
        return {Path(os.path.realpath(path)): buffer for path, buffer in self.others.items()}

    def _path(self, name: str) -> Path:
        return Path(os.path.realpath(self.root / name))

    def _uri(self, file: SourceFile) -> str:
        if buffer := self._by_real_path.get(self._path(file.name)):
            return buffer.uri
        return (self.root.absolute() / file.name).as_uri()

    def _broken(self, gap: Gap) -> InputError:
        return InputError(
            f"The statement that starts on line {self.place(gap.lines.start).line + 1} is "
            "unfinished, or does not parse."
        )


def _bare_code(text: str) -> str:
    return "\n".join(filter(None, without_comments(text)))
