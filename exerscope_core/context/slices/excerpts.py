"""Writes a slice out as source files in which every line keeps its number."""

import ast
from collections import defaultdict
from dataclasses import replace

from exerscope_core.context.narrowing.prose import without_prose
from exerscope_core.context.narrowing.reach import Reach
from exerscope_core.context.slices.modules import Module, TopStatement
from exerscope_core.context.slices.slicing import Slice
from exerscope_core.program import Program, SourceFile
from exerscope_core.syntax.unparsing import unparse

_READ_DOCSTRINGS = {"__doc__", "getdoc"}
_MORE_MEMBERS = "...  # Other members are not shown."


def sliced(program: Program, chosen: Slice) -> Program:
    """The program with only the slice's files and statements. A script itself stays whole."""
    files = {name: _excerpt(module, chosen) for name, module in chosen.modules.items()}
    entry = files.pop(program.entry.module)
    entry = program.entry if program.call is None else entry
    return replace(program, entry=entry, others=tuple(files.values()))


def showing(program: Program, part: Program) -> Program:
    """The program, of which a model is shown only what `part` holds."""
    shown = {file.module: file.text for file in part.files}
    entry, *others = (replace(file, shown=shown.get(file.module, "")) for file in program.files)
    return replace(program, entry=entry, others=tuple(others), notes=part.notes)


def _excerpt(module: Module, chosen: Slice) -> SourceFile:
    source = _reached_lines(module, chosen) if isinstance(chosen, Reach) else module.lines
    lines = [""] * len(source)
    ends = {node.end_lineno for node in module.tree.body}
    by_node: dict[ast.stmt, list[TopStatement]] = defaultdict(list)
    for statement in module.statements:
        if statement in chosen.kept:
            by_node[statement.node].append(statement)
    for kept in by_node.values():
        first, last = kept[0].first_line, kept[0].last_line
        if narrowed := _narrowed_import(kept, chosen):
            lines[first - 1] = narrowed
            continue
        while first > 1 and first - 1 not in ends and source[first - 2].startswith(("#", "@")):
            first -= 1
        lines[first - 1 : last] = source[first - 1 : last]
    text = "\n".join(lines).rstrip("\n")
    whole = module.file.text if module.file.whole is None else module.file.whole
    return replace(module.file, text=text and text + "\n", whole=whole)


def _reached_lines(module: Module, reach: Reach) -> list[str]:
    """The module without its prose. One `...` stands for all the members that a class loses."""
    if _READ_DOCSTRINGS.isdisjoint(reach.words):
        lines = list(module.code)
    else:
        lines = without_prose(module.file.text, keep_docstrings=True)
    for members in filter(None, map(reach.unreached.get, module.statements)):
        for member in members:
            first, last = member.first_line, member.last_line
            lines[first - 1 : last] = [""] * (last - first + 1)
        node = members[0].node
        lines[node.lineno - 1] = module.lines[node.lineno - 1][: node.col_offset] + _MORE_MEMBERS
    return lines


def _narrowed_import(kept: list[TopStatement], chosen: Slice) -> str | None:
    """An import of only the names that are needed, unless it needs them all."""
    node = kept[0].node
    if not isinstance(node, ast.Import | ast.ImportFrom) or kept[0].alias is None:
        return None
    aliases = [statement.alias for statement in kept if statement.alias]
    starred = chosen.starred.get(kept[0])
    if starred and "*" not in starred:
        aliases = [ast.alias(name) for name in sorted(starred)]
    if aliases == node.names:
        return None
    if isinstance(node, ast.Import):
        return unparse(ast.Import(aliases))
    return unparse(ast.ImportFrom(node.module, aliases, node.level))
