"""How likely each line of a function is to run, guessed from its branches alone."""

import ast

_EARLY_RETURN = 0.25
"""The chance of a branch that returns, where the other way goes on."""
_RARE = 0.05
"""The chance of a branch that raises, and of an exception's handler."""


def line_chances(root: ast.AST) -> tuple[dict[int, float], float]:
    """Each line's chance, and the number of statements that a call can be expected to pass.

    A function's first line stands for the end of its body, where it returns `None`.
    """
    chances: dict[int, float] = {}
    statements = 0.0
    pending: list[tuple[list[ast.stmt], float]] = [(getattr(root, "body", []), 1.0)]
    while pending:
        block, chance = pending.pop()
        for node in block:
            if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
                continue
            statements += chance
            inner = _blocks(node)
            last = inner[0][0][0].lineno - 1 if inner else node.end_lineno or node.lineno
            chances |= dict.fromkeys(range(node.lineno, max(node.lineno, last) + 1), chance)
            pending += [(body, chance * share) for body, share in inner]
            if isinstance(node, ast.If | ast.Match):
                chance *= max(_RARE, 1 - sum(share for body, share in inner if _ends(body)))
        if block is getattr(root, "body", None):
            chances.setdefault(getattr(root, "lineno", 0), chance)
    return chances, statements


def _blocks(node: ast.stmt) -> list[tuple[list[ast.stmt], float]]:
    """The blocks in a statement, each with its chance of running if the statement does."""
    if isinstance(node, ast.If):
        share = 0.5
        if isinstance(node.body[-1], ast.Raise):
            share = _RARE
        elif node.orelse and isinstance(node.orelse[-1], ast.Raise):
            share = 1 - _RARE
        elif _ends(node.body) and not node.orelse:
            share = _EARLY_RETURN
        blocks = [(node.body, share), (node.orelse, 1 - share)]
    elif isinstance(node, ast.Match):
        blocks = [(case.body, 1 / len(node.cases)) for case in node.cases]
    else:
        blocks = [(getattr(node, name, []), 1.0) for name in ("body", "orelse", "finalbody")]
        blocks += [(handler.body, _RARE) for handler in getattr(node, "handlers", ())]
    return [(body, share) for body, share in blocks if body]


def _ends(block: list[ast.stmt]) -> bool:
    return isinstance(block[-1], ast.Return | ast.Raise)
