"""Rewrites a raw true trace in the ways that people and models write a right one."""

import ast
from collections import defaultdict

from exerscope_core.source import parse


def styled(code, trace, others=None):
    """By the style's name. `others` has the code of further files, by the names that steps use.

    Unless its steps give their `frame` and `depth`, the call is to a function `f`, which does not
    call itself.
    """
    shape = _Shape({None: code, **(others or {})})
    steps = [{"set": {}, **step} for step in trace["steps"]]
    plain = _literals_only(steps)
    branching = _with_branches(shape, plain)
    styles = {
        "as CPython reports it": steps,
        "literal values only": plain,
        "with branches": branching,
        "branches and no values": [{**step, "set": {}} for step in branching],
        "lines only": [_bare(step) for step in steps],
        "every variable at every step": _whole_state(shape, steps),
        "helpers stepped over": [step for step in branching if shape.is_main(step)],
        "calls listed again": _calls_again(shape, branching),
        "no loop headers": _without_headers(shape, plain),
        "no last header": _without_last_header(shape, branching),
        "no clauses": [step for step in branching if not shape.is_clause(step)],
        "objects in words": [_in_words(step) for step in steps],
    }
    for third in (1, 2):
        cut = len(steps) * third // 3
        skipping = [*branching[: max(cut - 2, 0)], {"skip": True}, *branching[cut:]]
        styles[f"skip {third}"] = skipping
    return {name: {**trace, "steps": steps} for name, steps in styles.items()}


class _Shape:
    def __init__(self, files):
        self.statements, self.functions = {}, defaultdict(lambda: None)
        for file, code in files.items():
            for node in ast.walk(parse(code)):
                if isinstance(node, ast.stmt | ast.ExceptHandler):
                    self.statements.setdefault((file, node.lineno), node)
                if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                    lines = range(node.body[0].lineno, node.end_lineno + 1)
                    self.functions.update({(file, line): node.name for line in lines})

    def function(self, step):
        return step.get("frame", self.functions[_place(step)])

    def is_main(self, step):
        return step["depth"] == 0 if "depth" in step else self.function(step) == "f"

    def is_clause(self, step):
        node = self.statements.get(_place(step))
        return isinstance(node, ast.Try | ast.ExceptHandler) and self.block(step, ast.AST)

    def block(self, step, kinds):
        """The lines of the statement's body, if that starts on the next line."""
        node = self.statements.get(_place(step))
        if isinstance(node, kinds) and node.body[0].lineno == node.lineno + 1:
            return range(node.lineno + 1, node.body[-1].end_lineno + 1)
        return None


def _place(step):
    return step.get("file"), step["line"]


def _bare(step):
    return {key: step[key] for key in ("file", "line") if key in step}


def _is_literal(text):
    try:
        ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return False
    return True


def _literals_only(steps):
    return [{**s, "set": {k: v for k, v in s["set"].items() if _is_literal(v)}} for s in steps]


def _in_words(step):
    return {**step, "set": {k: v if _is_literal(v) else f"the {k}" for k, v in step["set"].items()}}


def _with_branches(shape, steps):
    result = []
    for index, step in enumerate(steps):
        later = (s for s in steps[index + 1 :] if shape.function(s) == shape.function(step))
        body = shape.block(step, ast.If | ast.While | ast.For)
        if body and (line := next(later, {"line": 0})["line"]) != step["line"]:
            step = {**step, "branch": line in body}
        result.append(step)
    return result


def _whole_state(shape, steps):
    states, result = defaultdict(dict), []
    for step in steps:
        if shape.is_main(step):
            states[shape.function(step)] |= step["set"]
            step = {**step, "set": dict(states[shape.function(step)])}
        result.append(step)
    return result


def _calls_again(shape, steps):
    """A statement is listed with no values before its callees' steps, and with them after."""
    result, waiting = [], None
    for step, following in zip(steps, [*steps[1:], None], strict=True):
        if waiting and shape.is_main(step):
            result.append(waiting)
            waiting = None
        if shape.is_main(step) and following and not shape.is_main(following):
            step, waiting = _bare(step), step
        result.append(step)
    return result


def _without_headers(shape, steps):
    return [step for step in steps if not shape.block(step, ast.For)]


def _without_last_header(shape, steps):
    return [s for s in steps if not (shape.block(s, ast.For) and s.get("branch") is False)]
