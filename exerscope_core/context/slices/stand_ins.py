"""Takes a definition out of a program, so that nothing can rely on it.

It becomes an import from a module that does not exist. To the sandbox it is then an unknown
value, as anything from a missing library is.
"""

import ast
import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import NamedTuple

from exerscope_core.context.slices.modules import TopStatement
from exerscope_core.program import Program, SourceFile
from exerscope_core.source import lines_of, parse, span_of
from exerscope_core.syntax.reachability import extent_of

MISSING_MODULE = "left_out"
_MOST_NAMED = 12


class Cut(NamedTuple):
    module: str
    node: ast.stmt
    names: tuple[str, ...]
    owner: str = ""


def cuts_of(statement: TopStatement) -> list[Cut]:
    if not statement.binds or len(statement.neighbours) > 1:
        return []
    return [Cut(statement.module.name, statement.node, tuple(sorted(statement.binds - {"*"})))]


def without(program: Program, cuts: list[Cut]) -> Program:
    entry, *others = (_without(file, cuts) for file in program.files)
    return replace(program, entry=entry, others=tuple(others))


def without_modules(program: Program, modules: Collection[str]) -> Program:
    """For files that were left out and hide a library, which would be imported in their place."""
    entry, *others = (_without_imports(file, modules) for file in program.files)
    return replace(program, entry=entry, others=tuple(others))


def listed(names: Iterable[str]) -> str:
    """Names for a note, each once."""
    found = list(dict.fromkeys(names))
    more = len(found) - _MOST_NAMED
    return ", ".join(found[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")


def _without(file: SourceFile, cuts: list[Cut]) -> SourceFile:
    lines = lines_of(file.text)
    for cut in dict.fromkeys(cuts):
        if cut.module == file.module:
            first, last = extent_of(cut.node)[0], cut.node.end_lineno or 0
            indent = lines[cut.node.lineno - 1][: cut.node.col_offset]
            stand_in = f"{indent}from {MISSING_MODULE} import {', '.join(cut.names)}"
            lines[first - 1 : last] = [stand_in] + [""] * (last - first)
    return replace(file, text="\n".join(lines))


def _without_imports(file: SourceFile, modules: Collection[str]) -> SourceFile:
    lines = lines_of(file.text)
    edits = []
    for node in ast.walk(parse(file.text)):
        if isinstance(node, ast.ImportFrom) and not node.level and node.module in modules:
            edits.append((span_of(node, lines), node.module or "", MISSING_MODULE))
        for alias in node.names if isinstance(node, ast.Import) else ():
            if alias.name in modules:
                stand_in = MISSING_MODULE + ("" if alias.asname else f" as {alias.name}")
                edits.append((span_of(alias, lines), alias.name, stand_in))
    for span, old, new in sorted(edits, key=lambda edit: -edit[0].start_column):
        line, start = lines[span.start_line - 1], span.start_column
        lines[span.start_line - 1] = line[:start] + re.sub(
            rf"\b{old}\b", new, line[start:], count=1
        )
    return replace(file, text="\n".join(lines))
