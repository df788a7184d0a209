"""What is predicted: some source files and one call."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from exerscope_core.source import normalize

EngineName = Literal["native", "wasm", "guarded"]


@dataclass(frozen=True)
class SourceFile:
    """One module of a program.

    `text` has `\\n` line ends and the line numbers of the user's file. Statements that the call
    does not need may have been blanked out.
    """

    name: str
    """The path from the workspace root, with forward slashes."""
    module: str
    """The dotted name under which the program's other files import it."""
    text: str
    whole: str | None = field(default=None, compare=False, repr=False)
    """The text with no statement left out, which evaluation loads. `None` if `text` is that."""
    shown: str | None = field(default=None, compare=False, repr=False)
    """The part of `text` that the call can reach, on the same lines. `None` if that is all."""

    @property
    def for_model(self) -> str:
        """All of the file that may be sent. It need not run."""
        return self.text if self.shown is None else self.shown

    @property
    def is_package(self) -> bool:
        return self.name.rpartition("/")[2] == "__init__.py"


@dataclass(frozen=True)
class EngineSettings:
    """Where a call is evaluated, and what is set up before it."""

    engine: EngineName | Literal["auto"] = "auto"
    python: str | None = None
    """The interpreter that the user named."""
    editor_python: str | None = None
    trusted: bool = True
    """False if the workspace is untrusted, so that none of its interpreters may be started."""
    setup: tuple[str, ...] = ()
    """Code that runs before the entry file is imported. The call sees its names."""
    env: Mapping[str, str] | None = None
    """Environment variables. If this is given, even empty, all others count as unset."""
    in_editor: bool = False
    """Advice names the editor's commands and settings, in place of the command's options."""


@dataclass(frozen=True)
class ProjectFiles:
    """Where a program's files lie, and what else loading them whole takes."""

    root: Path
    import_roots: tuple[Path, ...] = ()
    buffers: Mapping[Path, str] = field(default_factory=dict)
    """Unsaved text, by real path."""
    imported: tuple[SourceFile, ...] = ()
    """Every other module that import statements lead to, whole."""
    is_closed: bool = True
    """False if loading also runs modules that are not among these, such as plug-ins."""


@dataclass(frozen=True)
class Program:
    """A call and the code that it needs. With no call, the entry file is run as a script."""

    entry: SourceFile
    call: str | None = None
    others: tuple[SourceFile, ...] = ()
    stdin: str = ""
    assume: Mapping[str, str] = field(default_factory=dict)
    """The user's own values for the outside world: `{'fetch_rate("EUR")': '1.08'}`."""
    notes: tuple[str, ...] = ()
    """Sentences that say what was left out of the context, and why."""
    settings: EngineSettings = EngineSettings()
    project: ProjectFiles | None = field(default=None, compare=False, repr=False)
    """`None` for code that lies in no folder."""
    standing: frozenset[str] = frozenset()
    """The keys of `assume` that the project's settings give to every call, needed or not."""
    credentials: tuple[str, ...] = field(default=(), repr=False)
    """Text in what a model is shown that must be replaced before it is sent."""

    @classmethod
    def from_code(cls, code: str, call: str | None = None, *, stdin: str = "") -> "Program":
        """A program of one file, taken whole."""
        return cls(SourceFile("main.py", "main", normalize(code)), call, stdin=stdin)

    @property
    def files(self) -> tuple[SourceFile, ...]:
        return (self.entry, *self.others)

    @property
    def assumed_for_call(self) -> dict[str, str]:
        """The part of `assume` that was given with this call in mind."""
        return {key: value for key, value in self.assume.items() if key not in self.standing}

    def file(self, name: str | None) -> SourceFile | None:
        """The file that a step or a finding names. `None` names the entry file."""
        if name is None:
            return self.entry
        return next((file for file in self.files if file.name == name), None)
