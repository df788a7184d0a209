"""Makes unknown whatever may be changed by code that runs for real, but is not in the slice.

Without this, a registry that plug-ins fill would be predicted to be empty, and a setting that a
git-ignored file overrides would be predicted to have its default.
"""

import ast
import sys
from collections.abc import Iterator
from dataclasses import replace

from exerscope_core.context.slices.linking import Symbol
from exerscope_core.context.slices.modules import TopStatement
from exerscope_core.context.slices.slicing import Slice
from exerscope_core.context.slices.stand_ins import cuts_of, listed, without, without_modules
from exerscope_core.context.slices.usage import IMPORTS_BY_NAME
from exerscope_core.context.workspace import Workspace
from exerscope_core.program import Program
from exerscope_core.syntax.effects import MAKING_CONTAINERS
from exerscope_core.syntax.functions import decorator_names, last_name

TAKEN_AS_UNKNOWN = "Taken as unknown"
"""Begins a note that is about the slices alone."""

_LOAD_PLUGINS = {IMPORTS_BY_NAME, "iter_modules", "walk_packages"}


def without_unseen_changes(program: Program, chosen: Slice, files: Workspace) -> Program:
    """`program` is the slice `chosen`, written out."""
    causes: dict[str, list[Symbol]] = {}
    for cause, symbol in (*_overridden(chosen, files), *_filled_by_plugins(chosen)):
        causes.setdefault(cause, []).append(symbol)
    for cause, symbols in causes.items():
        binders = [one for symbol in symbols for one in chosen.project.binders(symbol)]
        cuts = [cut for one in binders if not one.imports for cut in cuts_of(one)]
        note = f"{TAKEN_AS_UNKNOWN}, because {cause}: {listed(one.name for one in symbols)}."
        program = replace(without(program, cuts), notes=(*program.notes, note))
    hidden = sys.stdlib_module_names.intersection(files.left_out)
    return without_modules(program, hidden) if hidden else program


def _overridden(chosen: Slice, files: Workspace) -> Iterator[tuple[str, Symbol]]:
    """Names that a later `import *` may take from a module that was left out."""
    for symbol in sorted(chosen.needed):
        if all(one.imports for one in chosen.project.binders(symbol)):
            continue
        for star in chosen.project.stars(symbol):
            if files.may_define(star.imported.module, symbol.name):
                yield f"the module {star.imported.module} may replace them", symbol


def _filled_by_plugins(chosen: Slice) -> Iterator[tuple[str, Symbol]]:
    if (loader := _plugin_loader(chosen)) is None:
        return
    cause = (
        f"line {loader.first_line} of {loader.module.file.name} imports modules by a computed "
        "name, and those may change them"
    )
    changed = set[Symbol]().union(
        *(chosen.effects.when_called(s) for m in chosen.modules.values() for s in m.statements)
    )
    for symbol in sorted(chosen.needed):
        binders = [one for one in chosen.project.binders(symbol) if not one.imports]
        if binders and (symbol in changed or any(_awaits_entries(one, chosen) for one in binders)):
            yield cause, symbol


def _plugin_loader(chosen: Slice) -> TopStatement | None:
    for statement in chosen.loaded_statements():
        run = statement.now.words.union(
            *map(chosen.project.words, chosen.effects.run_by(statement))
        )
        run |= {chain[0] for chain in statement.now.reads}
        if _LOAD_PLUGINS & (run | statement.words if statement in chosen.kept else run):
            return statement
    return None


def _awaits_entries(statement: TopStatement, chosen: Slice) -> bool:
    """True for an empty container, and for other things that exist to be added to."""
    match node := statement.node:
        case ast.ClassDef():
            return "__subclasses__" in chosen.words
        case ast.FunctionDef():
            return "singledispatch" in decorator_names(node)
    match getattr(node, "value", None):
        case ast.Dict(keys=[]) | ast.List(elts=[]):
            return True
        case ast.Call(func=maker) if last_name(maker) in MAKING_CONTAINERS:
            return True
        case ast.Call(func=maker):
            return "registry" in last_name(maker).lower()
    return False
