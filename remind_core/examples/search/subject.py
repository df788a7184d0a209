"""Gets a function ready for a search: its program, the shape of its calls, and the known calls."""

import ast
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from exerscope_core.context import load_program
from exerscope_core.context.settings import with_project
from exerscope_core.context.slices.linking import Project, Symbol
from exerscope_core.context.workspace import Workspace, real_path, workspace_of
from exerscope_core.errors import InputError
from exerscope_core.evaluation.probes import Probe, Prober
from exerscope_core.program import EngineSettings, Program
from exerscope_core.source import normalize, parse
from exerscope_core.syntax.functions import Function
from exerscope_core.syntax.names import bindings, free_names
from exerscope_core.syntax.notebooks import read_code
from exerscope_core.syntax.reachability import extent_of
from remind_core.examples.call_sites import find_calls
from remind_core.examples.inputs.builder import Builder
from remind_core.examples.inputs.call_shapes import call_shape
from remind_core.examples.inputs.constants import Constants, constants_in
from remind_core.examples.inputs.inventory import take_inventory
from remind_core.examples.inputs.names import Names
from remind_core.examples.inputs.seeds import docstring_calls, read_seeds
from remind_core.examples.inputs.shapes import Form, Shape, Value, is_buildable
from remind_core.examples.inputs.written_values import read_value
from remind_core.examples.search.budget import SearchOptions

KnownCalls = Callable[[Path, str], Iterable[str]]
"""Gives further calls to start from, for a file and the qualified name of a function in it."""

_NEAR_STATEMENTS = 40
_ASK_FOR_EXAMPLE = "Show a call in a doctest or a test, or make the object in the set-up."


@dataclass(frozen=True)
class Code:
    """A file in its workspace, with all that decides what a call into it does."""

    path: Path
    root: Path
    text: str
    buffers: Mapping[Path, str] = field(default_factory=dict)
    """Unsaved text, by real path."""
    settings: EngineSettings = field(default_factory=EngineSettings)
    assume: Sequence[str] = ()

    @classmethod
    def read(
        cls,
        path: Path,
        workspace: Path | None,
        buffers: Mapping[Path, str],
        settings: EngineSettings,
        assume: Sequence[str] = (),
    ) -> "Code":
        """Raises `InputError`."""
        if workspace and not workspace.is_dir():
            raise InputError(f"The workspace {workspace} is not a folder.")
        real, unsaved = real_path(path), {real_path(one): text for one, text in buffers.items()}
        root = real_path(workspace) if workspace else None
        root = root if root and real.is_relative_to(root) else workspace_of(real)
        text = normalize(unsaved[real]) if real in unsaved else read_code(path)
        parse(text, path.name)
        return cls(real, root, text, unsaved, settings, assume)

    @cached_property
    def project(self) -> Project:
        settings = with_project(self.settings, self.root, self.path.parent)
        files = Workspace(self.root, self.path, self.text, self.buffers, settings, for_model=False)
        return Project(Program(files.entry, "", settings=settings), files.find)

    def program(self, call: str, *, for_model: bool = False) -> Program:
        return load_program(
            self.path,
            call,
            text=self.text,
            workspace=self.root,
            buffers=self.buffers,
            assume=self.assume,
            settings=self.settings,
            for_model=for_model,
        )


class Version:
    """One version of a function, loaded so that any call with the given names can be made."""

    def __init__(
        self, code: Code, function: Function, names: Iterable[str], options: SearchOptions
    ) -> None:
        self.code, self.function = code, function
        bound = dict(bindings(code.project.entry.tree.body))
        needed = [n for n in dict.fromkeys(names) if n in bound or n.startswith("__import__")]
        self._program = code.program(f"[{', '.join([function.qualname.split('.')[0], *needed])}]")
        self.prober = Prober(self._program, options.cancel)
        options.on_version(self.prober)
        self.lines = range(function.node.body[0].lineno, extent_of(function.node).stop)
        """Those of its body."""

    def program(self, call: str) -> Program:
        return replace(self._program, call=call)

    def is_entered(self, probe: Probe) -> bool:
        return any(file is None and line in self.lines for file, line, _ in probe.passed)


@dataclass(frozen=True)
class Subject:
    version: Version
    names: Sequence[str]
    """What its calls may use."""
    shape: Shape
    seeds: Sequence[Value]
    constants: Constants
    has_guessed: bool
    """Whether the type of some argument is shown by neither an annotation nor an example."""

    def is_misfit(self, probe: Probe) -> bool:
        """Whether the call most likely fails because a type was guessed wrong."""
        if not self.has_guessed or probe.raises not in ("TypeError", "AttributeError"):
            return False
        return not self.is_raised_on_purpose(probe)

    def is_raised_on_purpose(self, probe: Probe) -> bool:
        file = probe.raised_at and self.version.prober.program.file(probe.raised_at[0])
        if not (file and probe.raised_at):
            return False
        line = (file.whole or file.text).split("\n")[probe.raised_at[1] - 1 : probe.raised_at[1]]
        return "".join(line).lstrip().startswith(("raise", "assert")) or ": raise " in "".join(line)

    @property
    def unbuildable(self) -> str | None:
        """A sentence, if there is no call to start from."""
        if self.seeds or is_buildable(self.shape):
            return None
        names = " or ".join(_unbuildable(self.shape)) or "its object"
        return f"No value can be built for {names}. {_ASK_FOR_EXAMPLE}"

    def why_all_fail(self, probes: Sequence[Probe]) -> str:
        """Two sentences, for a search in which no call fitted the function."""
        entering = [probe for probe in probes if self.version.is_entered(probe)]
        ends = Counter(": ".join(filter(None, [p.raises, p.message])) for p in entering or probes)
        end = ends.most_common(1)[0][0].partition("\n")[0].rstrip(".") if ends else ""
        what = f"No arguments could be built that {self.version.function.qualname} accepts"
        return f"{what}{f' ({end})' if end else ''}. {_ASK_FOR_EXAMPLE}"


def _unbuildable(shape: Shape) -> list[str]:
    fields = shape.fields if isinstance(shape, Form) else ()
    lacking = (one for one in fields if not one.is_optional and not is_buildable(one.shape))
    return [
        name for one in lacking for name in ([one.name] if one.name else _unbuildable(one.shape))
    ]


def known_calls(
    code: Code, function: Function, given: Iterable[str], options: SearchOptions
) -> list[ast.expr]:
    """The given calls, and those in the function's docstring and in the project."""
    found = find_calls(code.text, function, code.path, code.root, code.buffers)
    found = [one for one in found if not one.file or options.may_use(code.root / one.file)]
    written = [(call, ()) for call in (*given, *docstring_calls(parse(code.text), function))]
    return read_seeds(
        [*written, *((one.call, one.setup) for one in found if one.origin != "signature")]
    )


def prepare(
    code: Code,
    function: Function,
    seeds: Sequence[ast.expr],
    options: SearchOptions,
    *,
    edited: Iterable[ast.AST] = (),
    positional: frozenset[str] = frozenset(),
) -> Subject:
    """`edited` is further code whose constants matter. Raises `InputError` or `LoadingError`."""
    project = code.project
    for statement in (*project.setup.statements, *project.entry.statements):
        for imported in statement.imports:
            project.resolve(statement.module.name, (imported.name,))  # So that it is read.
    names = Names(project)
    builder = Builder(names, (), seeds)
    shape = call_shape(builder, function, positional)
    used = [one if one.startswith("__import__") else one.partition(".")[0] for one in names.spelt]
    used += [name for seed in seeds for name in free_names(seed) if name != "__import__"]
    version = Version(code, function, used, options)
    if existing := take_inventory(project, version.prober):
        builder = Builder(names, existing, seeds)
        shape = call_shape(builder, function, positional)
    constants = constants_in([*edited, function.node, *_near(project, function)])
    values = [read_value(seed, shape) for seed in seeds]
    return Subject(version, used, shape, values, constants, builder.has_guessed)


def _near(project: Project, function: Function) -> list[ast.stmt]:
    """The definitions that a function names, then its class, then all else that it reaches."""
    module = project.entry.name
    chains = [(name,) for name in free_names(function.node)]
    direct = {one for s in project.symbols(module, chains) for one in project.binders(s)}
    rest = project.reach(Symbol(module, function.qualname.partition(".")[0])) - direct
    near, far = (sorted(one, key=lambda s: (s.module.name, s.first_line)) for one in (direct, rest))
    return [statement.node for statement in (*near, *far)][:_NEAR_STATEMENTS]
