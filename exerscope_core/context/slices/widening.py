"""Adds the workspace's code that a given trace runs through, and that the slice left out.

A slice follows names, so it misses what a framework or a setting calls. This is for a trace that
the user brings. Nothing that it adds has been cleared for a model.
"""

from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath

from exerscope_core.context.workspace import real_path
from exerscope_core.errors import InputError
from exerscope_core.program import Program, ProjectFiles, SourceFile
from exerscope_core.source import lines_of, normalize, parse, read_source
from exerscope_core.traces.trace import Trace


def with_traced_code(program: Program, trace: Trace) -> Program:
    """Each file in which the trace has a step outside the slice is taken whole."""
    lines: dict[str, set[int]] = {}
    for step in trace.steps:
        if step.line is not None:
            lines.setdefault(step.file or program.entry.name, set()).add(step.line)
    files = {file.name: _widened(file, lines.get(file.name, set())) for file in program.files}
    modules = {file.module for file in program.files}
    for name in sorted(lines.keys() - files.keys()):
        file = program.project and _workspace_file(program.project, name)
        if file and file.module not in modules:
            files[file.name] = file
            modules.add(file.module)
    entry, *others = files.values()
    return replace(program, entry=entry, others=tuple(others))


def _widened(file: SourceFile, traced: set[int]) -> SourceFile:
    if file.whole is None:
        return file
    kept, whole = lines_of(file.text), lines_of(file.whole)
    if all(kept[line - 1 : line] == whole[line - 1 : line] for line in traced):
        return file
    return replace(file, text=file.whole, whole=None)


def _workspace_file(project: ProjectFiles, name: str) -> SourceFile | None:
    """`None` for a name that is no readable module of the workspace, or an installed package's."""
    with suppress(InputError, OSError, ValueError):
        path = real_path(project.root / name)
        name = path.relative_to(project.root).as_posix()
        if known := next((file for file in project.imported if file.name == name), None):
            return known
        homes = [root for root in project.import_roots if path.is_relative_to(root)]
        parts = PurePosixPath(path.relative_to(max(homes)).as_posix()).with_suffix("").parts
        if path.suffix == ".py" and path.is_file() and all(map(str.isidentifier, parts)):
            text = normalize(project.buffers.get(path) or read_source(path))
            parse(text, name)
            return SourceFile(name, ".".join(parts).removesuffix(".__init__"), text)
    return None
