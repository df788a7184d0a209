"""From a file and a call to a `Program`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from exerscope_core.context.gitignore import GitError
from exerscope_core.context.narrowing.budget import DEFAULT_BUDGET, within_budget
from exerscope_core.context.narrowing.reach import Reach
from exerscope_core.context.settings import read_settings, with_project
from exerscope_core.context.slices.dynamic_imports import without_unseen_changes
from exerscope_core.context.slices.excerpts import showing, sliced
from exerscope_core.context.slices.linking import Project
from exerscope_core.context.slices.slicing import Slice
from exerscope_core.context.slices.stand_ins import listed
from exerscope_core.context.workspace import Workspace, real_path, workspace_of
from exerscope_core.errors import InputError
from exerscope_core.program import EngineSettings, Program, ProjectFiles, SourceFile
from exerscope_core.source import check_compiles, normalize, parse
from exerscope_core.syntax.calls.checking import check_call
from exerscope_core.syntax.calls.parsing import parse_assumptions
from exerscope_core.syntax.names import PREDEFINED, bindings
from exerscope_core.syntax.notebooks import is_notebook, read_code, set_up_for

_UNTITLED = "untitled.py"
_CONSTANTS = ("None", "True", "False", "inf", "nan")


def load_program(
    path: Path | None,
    call: str | None,
    *,
    text: str | None = None,
    workspace: Path | None = None,
    buffers: Mapping[Path, str] | None = None,
    stdin: str = "",
    assume: Sequence[str] = (),
    for_model: bool = False,
    budget: int = DEFAULT_BUDGET,
    whole: bool = False,
    settings: EngineSettings = EngineSettings(),  # noqa: B008 (it is frozen)
) -> Program:
    """A call with the code that it needs from a file and from the workspace around it.

    `text` and `buffers` stand in for files on disk; `path` is None for a buffer with no file.
    With `for_model`, nothing that git ignores is taken, a model is shown only what the call
    can reach and what fits `budget` tokens, and the credentials in that are listed.
    With `whole`, as for a real run, no statement is left out.
    """
    text = _entry_text(path, text, buffers or {})
    name = path.name if path else _UNTITLED
    parse(text, name)
    files, standing = None, {}
    if path or workspace:
        files = _open_workspace(path, text, workspace, buffers or {}, settings, for_model=for_model)
        settings = with_project(settings, files.root, (files.root / files.entry.name).parent)
        standing = dict(read_settings(files.root).assume)
    if path and is_notebook(path):
        settings = replace(settings, setup=(*set_up_for(text), *settings.setup))
    if call is not None:
        check_call(text, call, name, settings.setup)
        call = call.strip()
    given = parse_assumptions(assume)
    program = Program(
        files.entry if files else SourceFile(_UNTITLED, "untitled", text),
        call,
        stdin=stdin,
        assume=standing | given,
        settings=settings,
        standing=frozenset(standing.keys() - given),
    )
    if files is None:
        reach = Reach(_own_slice(program), program, budget) if for_model else None
        part = _reached(program, reach) if reach else None
        program = program if whole else slice_program(program)
    else:
        program, part = _gather(program, files, whole, budget if for_model else None)
    check_compiles(program.entry.text, name)
    _check_values(program)
    if part is None:
        return program
    from exerscope_core.context.narrowing.credentials import with_credentials  # It is slow to load.

    return with_credentials(showing(program, within_budget(part, budget, partial(_narrow, budget))))


def shrunk(program: Program, budget: int) -> Program:
    """The same program, of which a model is shown at most `budget` tokens. Raises `InputError`."""
    entry, *others = (replace(file, text=file.for_model, shown=None) for file in program.files)
    part = replace(program, entry=entry, others=tuple(others))
    return showing(program, within_budget(part, budget, partial(_narrow, budget)))


def slice_program(program: Program) -> Program:
    """The same program without the top-level statements and files that its call does not need."""
    return sliced(program, _own_slice(program))


def _check_values(program: Program) -> None:
    """A shell takes the quotes off `MODE="fast"`, which leaves a name that means nothing."""
    texts = [*(file.text for file in program.files), *program.settings.setup]
    for expression, value in program.assumed_for_call.items():
        if not value.isidentifier() or value in {*PREDEFINED, *_CONSTANTS}:
            continue
        if {value, "*"}.isdisjoint(n for text in texts for n, _ in bindings(parse(text).body)):
            raise InputError(
                f"The value assumed for {expression} is the unknown name {value}: "
                "write it as in Python, with quotes around text."
            )


def _entry_text(path: Path | None, text: str | None, buffers: Mapping[Path, str]) -> str:
    if text is not None:
        return normalize(text)
    if path is None:
        raise ValueError("Give a path or a text.")
    unsaved = {real_path(one): content for one, content in buffers.items()}.get(real_path(path))
    return read_code(path) if unsaved is None else normalize(unsaved)


def _open_workspace(
    path: Path | None,
    text: str,
    root: Path | None,
    buffers: Mapping[Path, str],
    settings: EngineSettings,
    *,
    for_model: bool = False,
) -> Workspace:
    if root is not None and not root.is_dir():
        raise InputError(f"The workspace {root} is not a folder.")
    file = real_path(path or (root or Path()) / _UNTITLED)
    root = real_path(root) if root else workspace_of(file)
    if not file.is_relative_to(root):
        if for_model:
            raise InputError(f"{path} lies outside the workspace, so it is not sent to a model.")
        root = workspace_of(file)
    files = Workspace(root, file, text, buffers, settings, for_model=for_model)
    try:
        is_ignored = path is not None and files.is_ignored(file)
    except GitError:
        is_ignored = False  # The user named this file. Each module that it imports gets a note.
    if is_ignored:
        raise InputError(
            f"Git ignores {files.entry.name}, so it is not sent to a model: "
            "use the method evaluate, or a copy in another place."
        )
    return files


def _gather(
    program: Program, files: Workspace, whole: bool, budget: int | None
) -> tuple[Program, Program | None]:
    """The program, and with a budget for a model, the part of it that the call can reach."""
    project = Project(program, files.find)
    chosen = Slice(project, program)
    around = ProjectFiles(
        files.root, tuple(files.import_roots), files.buffers, project.other_files()
    )
    notes = [note for module, note in files.left_out.items() if module in chosen.imported]
    noted, part = replace(program, notes=tuple(notes)), None
    if budget is not None:
        reach = Reach(chosen, program, budget)
        part = without_unseen_changes(_reached(noted, reach), reach, files)
    if whole:
        return replace(program, others=around.imported, project=around), part
    needed = sliced(noted, chosen)
    seen = without_unseen_changes(needed, chosen, files)
    return replace(seen, project=replace(around, is_closed=seen.files == needed.files)), part


def _reached(program: Program, reach: Reach) -> Program:
    if reach.without_room:
        names = listed(reach.without_room)
        note = f"Not shown to the model, though the call may reach them: {names}."
        program = replace(program, notes=(*program.notes, note))
    return sliced(program, reach)


def _narrow(budget: int, part: Program) -> tuple[Program, Slice]:
    reach = Reach(_own_slice(part), part, budget)
    return sliced(part, reach), reach


def _own_slice(program: Program) -> Slice:
    """Within the files that the program has."""
    return Slice(Project(program, {file.module: file for file in program.others}.get), program)
