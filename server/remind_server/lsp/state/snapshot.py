"""The editor's buffers at one moment, and the program that a call needs from them."""

import os
import sys
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from exerscope_core.context import load_program
from exerscope_core.context.workspace import workspace_of
from exerscope_core.errors import InputError
from exerscope_core.evaluation.choice import choose_engine
from exerscope_core.program import EngineSettings, Program, SourceFile
from exerscope_core.source import lines_of, parse
from exerscope_core.syntax.functions import Function, called_function, functions
from exerscope_core.syntax.reachability import extent_of, unreached_lines
from remind_server.lsp.state.documents import code_of, key_of
from remind_server.lsp.state.error_recovery import Gap, Repaired, repair
from remind_server.lsp.state.outline import Outline

_VERSION = f"{sys.version_info.major}.{sys.version_info.minor}"

LineId = tuple[str | None, int]
"""A file and a line of a program, as a step names them."""
Subject = tuple[str, str]
"""What a call is about: the key of a document, and the name of a function in it."""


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


@dataclass(frozen=True)
class Basis:
    """The code and settings that a result was computed from. If they change, it is cleared."""

    program: Program
    function: Function | None
    subject: Subject
    places: Mapping[LineId, Place]
    """Where each line that the result depends on is in the editor, in order."""
    code: tuple[tuple[str, str], ...]
    """The files and texts of those lines: equal for two bases if the code has at most moved."""
    paths: frozenset[Path]
    """The real paths of the program's files other than the entry."""
    engine: object
    """A value that changes whenever the engine, interpreter, packages or set-up does."""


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

    def function_at(self, editor_line: int) -> Function:
        """The function that can be called from outside and holds a line of the last part."""
        line = sum(len(part.lines) for part in self.parts[:-1]) + editor_line + 1
        for function in functions(parse(self.source.text)):
            if line in extent_of(function.node):
                return function
        if gap := next((gap for gap in self.source.gaps if line in gap.lines), None):
            raise self._broken(gap)
        raise InputError("There is no function here: put the cursor inside one.")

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

    def program(self, query: Query, text: str, recover: Collection[Path] = ()) -> Program:
        """Loads the program. Broken statements are left out of the files in `recover` too."""
        self.refuse_gaps(query.call)
        program = load_program(
            self.path,
            query.call,
            text=text,
            workspace=self.workspace,
            buffers=self._buffers(recover),
            stdin=query.stdin,
            assume=[f"{expression}={value}" for expression, value in query.assume.items()],
            for_model=query.for_model,
            whole=query.whole,
            settings=self.engine,
        )
        if not query.whole:
            self.refuse_gaps(query.call, program.entry.text)
        return program

    def load(self, query: Query, recover: Collection[Path] = ()) -> Basis:
        program = self.program(query, self.source.text, recover)
        places: dict[LineId, Place] = {}
        code = []
        unreached = unreached_lines(program)
        for file in program.files:
            lines = lines_of(file.text)
            with_code = (n for n, line in enumerate(Outline(file.text).code, 1) if line.strip())
            relevant = [number for number in with_code if (file.name, number) not in unreached]
            code += [(file.name, lines[number - 1]) for number in relevant]
            if file is program.entry:
                places |= {(None, number): self.place(number) for number in relevant}
            else:
                uri = self._uri(file)
                places |= {(file.name, n): Place(uri, n - 1, lines[n - 1]) for n in relevant}
        function, subject = self.called(query.call), self.subject(query.call)
        paths = frozenset(map(self._path, program.others))
        return Basis(program, function, subject, places, tuple(code), paths, self._engine(program))

    def _engine(self, program: Program) -> object:
        try:
            choice = choose_engine(self.project_root, program.settings)
        except InputError:
            return None
        interpreter = choice.interpreter and (choice.interpreter.path, choice.interpreter.stamp)
        settings = program.settings
        return choice.engine, interpreter, settings.setup, settings.env, program.assume

    def _buffers(self, recover: Collection[Path]) -> dict[Path, str]:
        texts = {path: code_of(each.lines, cell=False) for path, each in self._by_real_path.items()}
        return {
            path: repair(text).text if path in recover else text for path, text in texts.items()
        }

    @cached_property
    def _by_real_path(self) -> dict[Path, Buffer]:
        return {Path(os.path.realpath(path)): buffer for path, buffer in self.others.items()}

    def _path(self, file: SourceFile) -> Path:
        return Path(os.path.realpath(self.root / file.name))

    def _uri(self, file: SourceFile) -> str:
        if buffer := self._by_real_path.get(self._path(file)):
            return buffer.uri
        return (self.root.absolute() / file.name).as_uri()

    def _broken(self, gap: Gap) -> InputError:
        return InputError(
            f"The statement that starts on line {self.place(gap.lines.start).line + 1} is "
            f"unfinished, or is more than the server's Python {_VERSION} can read."
        )
