"""Shrinks a program to fit a model's context, starting with what is farthest from the call."""

import ast
import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from exerscope_core.context.narrowing.tokens import tokens_of
from exerscope_core.context.slices.slicing import Slice
from exerscope_core.context.slices.stand_ins import Cut, cuts_of, listed, without
from exerscope_core.errors import InputError
from exerscope_core.program import Program, SourceFile
from exerscope_core.source import lines_of, parse
from exerscope_core.syntax.functions import FunctionNode
from exerscope_core.syntax.reachability import extent_of

DEFAULT_BUDGET = 12_000
_WORD = re.compile(r"\w+")

Reslice = Callable[[Program], tuple[Program, Slice]]


def estimated_tokens(program: Program) -> int:
    return sum(tokens_of(lines_of(file.for_model)) for file in program.files)


def within_budget(program: Program, budget: int, reslice: Reslice) -> Program:
    left_out: list[str] = []
    while estimated_tokens(program) > budget:
        program, chosen = reslice(program)
        excess = estimated_tokens(program) - budget
        if excess <= 0:
            break
        cuts = _farthest(program, chosen, excess)
        if not cuts:
            raise InputError(
                f"The code needs about {estimated_tokens(program):,} tokens even with its helpers "
                f"left out, which is over the budget of {budget:,}: raise the budget."
            )
        left_out += [f"{cut.owner}{name}" for cut in cuts for name in cut.names]
        program, _ = reslice(without(program, cuts))
    if not left_out:
        return program
    note = f"Left out to stay within the budget of {budget:,} tokens: {listed(left_out)}."
    return replace(program, notes=(*program.notes, note))


def _methods(file: SourceFile) -> Iterator[Cut]:
    for owner in parse(file.text).body:
        for node in owner.body if isinstance(owner, ast.ClassDef) else ():
            if isinstance(node, FunctionNode) and not node.name.endswith("__"):
                yield Cut(file.module, node, (node.name,), f"{getattr(owner, 'name', '')}.")


def _farthest(program: Program, chosen: Slice, excess: int) -> list[Cut]:
    named = set(_WORD.findall(program.call or ""))
    lines = {file.module: lines_of(file.text) for file in program.files}
    statements = [
        cut
        for statement in reversed(chosen.kept)
        if statement.is_plain and not statement.imports and not statement.binds & named
        if statement.module.name in lines
        for cut in cuts_of(statement)
    ]
    methods = [cut for file in reversed(program.files) for cut in _methods(file)]
    cuts = []
    for cut in statements or [cut for cut in methods if cut.names[0] not in named]:
        cuts.append(cut)
        excess -= tokens_of(lines[cut.module][number - 1] for number in extent_of(cut.node)) - 10
        if excess <= 0:
            break
    return cuts
