"""Seeds one fault into a true trace, or one call to the outside world into a program."""

import ast
import copy
import re
from collections import Counter
from dataclasses import dataclass

import networkx

from exerscope_core.cfg import build_cfg
from exerscope_core.source import lines_of, parse

KINDS = ("branch", "value", "iteration", "jump")
_LIBRARY_NUMBER = re.compile(r"((?:np\.(?:float|int)\d+\(|array\(\[+ *))(-?\d+)")


@dataclass
class Fault:
    kind: str
    line: int
    trace: dict


def bend_for(job, trace, kind, random, after=-1):
    """A job that flips a branch or miscounts a loop past step `after`, or None if none ran."""
    wanted = ast.If if kind == "branch" else (ast.For, ast.While)
    nodes = {
        node.lineno: node
        for node in ast.walk(parse(job["code"]))
        if isinstance(node, wanted) and _can_bend(node)
    }
    visits, choices, inside = Counter(), [], set()
    previous = None
    for index, step in enumerate(trace["steps"]):
        line = step["line"]
        inside = {start for start in inside if not _has_left(nodes[start], line)}
        if (node := nodes.get(line)) and line not in inside and line != previous:
            if index > after:
                choices.append((line, visits[line]))
            visits[line] += 1
            if isinstance(node, ast.For):
                inside.add(line)
        previous = line
    if not choices:
        return None
    line, visit = random.choice(choices)
    return {**job, "bend": {"line": line, "visit": visit, "how": random.choice(["more", "fewer"])}}


def bent_fault(kind, job, result, true_trace, after=-1):
    """The fault in a bent job's result, or None if the trace shows no difference."""
    if result.get("bent") is None or result["bent"] <= after:
        return None
    if _without_objects(result["trace"]) == _without_objects(true_trace):
        return None
    return Fault(kind, job["bend"]["line"], result["trace"])


def changed_value(trace, random, after=-1):
    choices = [
        (index, name, changed)
        for index, step in enumerate(trace["steps"])
        for name, text in step.get("set", {}).items()
        if index > after and not _is_inner(trace, index) and (changed := _changed(text))
    ]
    if not choices:
        return None
    index, name, changed = random.choice(choices)
    faulty = copy.deepcopy(trace)
    faulty["steps"][index]["set"][name] = changed
    return Fault("value", faulty["steps"][index]["line"], faulty)


def impossible_jump(job, trace, random, after=-1):
    """Adds a step on a statement to which the function's graph has no path from the step before."""
    tree, lines = parse(job["code"]), lines_of(job["code"])
    scopes = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef | ast.Module)]
    graphs = [build_cfg(scope, lines).graph for scope in scopes[job["call"] is not None :]]
    targets = {}
    for graph in graphs:
        own = {n: data["line"] for n, data in graph.nodes(data=True) if _is_plain(data)}
        for node, line in own.items():
            reached = {graph.nodes[n]["line"] for n in networkx.descendants(graph, node)}
            targets.setdefault(line, sorted(set(own.values()) - reached - {line}))
    steps = trace["steps"]
    choices = [i for i, step in enumerate(steps) if i > after and targets.get(step["line"])]
    if not choices:
        return None
    index = random.choice(choices)
    line = random.choice(targets[steps[index]["line"]])
    jumped = [*steps[: index + 1], {"line": line}, *steps[index + 1 :]]
    return Fault("jump", line, {**trace, "steps": jumped})


def with_outside_call(job, trace, random):
    """A job in which one assignment calls a missing module, whose answers are the old values."""
    ran = {step["line"] for step in trace["steps"]}
    lines = lines_of(job["code"])
    choices = [
        node
        for node in ast.walk(parse(job["code"]))
        if isinstance(node, ast.Assign)
        and node.lineno in ran
        and lines[node.lineno - 1].strip() == ast.get_source_segment(job["code"], node)
        and [type(target) for target in node.targets] == [ast.Name]
    ]
    random.shuffle(choices)
    for node in choices:
        name = node.targets[0].id
        if answers := _answers(trace, node.lineno, name):
            indent = lines[node.lineno - 1][: node.col_offset]
            lines[node.lineno - 1] = f"{indent}{name} = missing_module.fetch()"
            code = "\n".join(["import missing_module", *lines])
            return {**job, "code": code, "answers": answers, "always": {str(node.lineno + 1): name}}
    return None


def _answers(trace, line, name):
    """The variable's value after each step on the line, if all are literals."""
    answers, latest = [], None
    for step in trace["steps"]:
        latest = step.get("set", {}).get(name, latest)
        if step["line"] == line:
            answers.append(latest)
    try:
        for answer in answers:
            ast.literal_eval(answer)
    except (ValueError, SyntaxError):
        return None
    return answers


def _can_bend(node):
    is_constant = isinstance(getattr(node, "test", None), ast.Constant)
    return not is_constant and not (isinstance(node, ast.If) and _is_main_guard(node))


def _is_main_guard(node):
    return "__name__" in ast.unparse(node.test)


def _has_left(loop, line):
    return not loop.lineno <= line <= loop.end_lineno


def _without_objects(trace):
    return [
        (step["line"], {k: v for k, v in step.get("set", {}).items() if " at 0x" not in v})
        for step in trace["steps"]
    ]


def _is_inner(trace, index):
    """A step of a comprehension's or a lambda's own frame, whose variables no model lists."""
    steps = trace["steps"]
    return index > 0 and steps[index - 1]["line"] == steps[index]["line"]


def _is_plain(node):
    is_docstring = node["text"][:1] in "'\""
    is_declaration = node["text"].startswith(("global ", "nonlocal "))
    return node["kind"] in ("statement", "return", "if") and not (is_docstring or is_declaration)


def _changed(text):
    try:
        value = ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return _changed_inside(text)
    match value:
        case bool():
            return repr(not value)
        case int() | float():
            return repr(value + 1 + abs(value) // 100)
        case str():
            return repr(value[:-1] or "x")
        case list() | tuple():
            return repr(value[:-1] or type(value)([0]))
        case dict() | set():
            return repr({**value, "seeded": 0} if isinstance(value, dict) else value | {"seeded"})
    return "0" if value is None else None


def _changed_inside(text):
    """A numpy number, or the first one in an array."""
    found = _LIBRARY_NUMBER.match(text)
    return found and f"{found[1]}{2 * abs(int(found[2])) + 1}{text[found.end() :]}"
