"""Rewrites a cell so that plain Python leaves the same variables behind as IPython would.

Every line keeps its number. What only IPython can know is imported from a module that does not
exist, which makes it an unknown value, and the import a condition of the answer.
"""

import ast
import re
import textwrap
from collections import deque
from collections.abc import Iterable

from exerscope_core.source import is_python, lines_of, normalize, parse
from exerscope_core.syntax.names import PREDEFINED, bindings, name_set
from exerscope_core.syntax.strings import scan, skeleton

_RUN_ONCE = {
    "time": r"--no-raise-error",
    "prun": r"-[rq]+|-[lsTD]\s*\S+",
    "debug": r"(?:-b|--breakpoint)\s+\S+",
    "capture": r"--no-\w+",
}
"""The magics that run their code among the notebook's own names, with their options."""
_TIMEIT_OPTION = r"-[tcqo]*[nrp]\s*\d+|-[tcqo]*v\s*\w+|-[tcqo]+"
_DEFINE_NAMES = re.compile(r"(run|pylab|load|loadpy|rerun|sc|store\s+-r)\b")
_OTHER_LANGUAGES = name_set(
    """
    ! HTML SVG bash cmd file html javascript js latex markdown perl pypy python python2 python3
    ruby script sh svg sx system writefile
    """
)
"""IPython's own cell magics that run no Python in the kernel. An extension's may do anything."""
_CHANGING_METHODS = {*dir(list), *dir(dict), *dir(set), *dir(deque)} - {
    *(*dir(tuple), *dir(frozenset), "get", "keys", "values", "items", "fromkeys")
}
_ARGUMENTS = {"sort": 0, "reverse": 0, "insert": 2, "setdefault": 2, "pop": 2}
"""The most positional arguments that each of `_CHANGING_METHODS` takes, where that is not one."""

_ANY_NAME = "from notebook_magic import *"
_TIMED_CODE = 'if __name__ != "__main__": import timed_code'
"""Replaces timed code. Evaluation fails to import it, which is a condition. A script skips it."""
_RESET = '[globals().pop(name) for name in [*globals()] if not name.startswith("__")]'

_CELL_MAGIC = re.compile(r"%%(\w+|!)(?:\s+(.*))?")
_MAGIC = re.compile(r"[%!?].*|[\w.*\[\]-]+\?\??")
_ASSIGNED_MAGIC = re.compile(r"([^=#%!]+?)\s*=\s*([%!].*)")
_PROMPT = re.compile(r"^(?:>>>|\.\.\.:?|In \[\d+\]:| +\.\.\.+:)(?: |$)", re.MULTILINE)
_OLD_FUTURE = re.compile(r"^from __future__ import (?!.*annotations)[\w, ]+$", re.MULTILINE)
_BRACKET = re.compile(r"[()\[\]{}]")


def without_magics(cell_text: str) -> str:
    """The cell as plain Python."""
    text = normalize(cell_text)
    if text.lstrip("\n")[:1].isspace():
        text = textwrap.dedent(text)
    if text.lstrip().startswith((">>>", "In [")):
        text = _PROMPT.sub("", text)
    text = _OLD_FUTURE.sub("", text)  # They change nothing, and a file may have them only first.
    blank = len(text) - len(text.lstrip("\n"))
    first, end, body = text[blank:].partition("\n")
    if magic := _CELL_MAGIC.fullmatch(first.rstrip()):
        head, body = _cell_magic(magic[1], magic[2] or "", body)
        return "\n" * blank + head + end + body
    return text if is_python(text) else "\n".join(_without_line_magics(lines_of(text)))


def _cell_magic(name: str, line: str, body: str) -> tuple[str, str]:
    """What stands for the magic's own line, and for the rest of the cell."""
    empty = "\n" * body.count("\n")
    if name == "timeit":
        return _timeit(line, without_magics(body)), empty
    if name in _RUN_ONCE:
        rest = _split_options(_RUN_ONCE[name], line)[1]
        return _unknown([rest]) if name == "capture" else rest, without_magics(body)
    if name in _OTHER_LANGUAGES:
        return _unknown(re.findall(r"--(?:out|err|proc)[ =]+(\w+)", line)), empty
    return _ANY_NAME, empty


def _without_line_magics(lines: list[str]) -> list[str]:
    result: list[str] = []
    after_magic = 0
    while len(result) < len(lines):
        line = lines[len(result)]
        statement = line.strip()
        if not (_is_magic(statement) and _is_finished(result[after_magic:])):
            result.append(line)
            continue
        if _CELL_MAGIC.fullmatch(line):  # Below the first line it is an error, and the cell ends.
            return result + [""] * (len(lines) - len(result))
        end = len(result) + 1
        while statement.endswith("\\") and end < len(lines):
            statement, end = f"{statement[:-1]} {lines[end].strip()}", end + 1
        indent = line[: len(line) - len(line.lstrip())]
        code = _line_magic(statement)
        if indent:  # A function may have no `import *`, and a block may not be empty.
            code = "pass" if code in ("", _ANY_NAME) else code
        result += [indent + code, *[""] * (end - len(result) - 1)]
        after_magic = end
    return result


def _is_magic(statement: str) -> bool:
    assigned = _ASSIGNED_MAGIC.fullmatch(statement)
    return bool(_MAGIC.fullmatch(statement) or (assigned and is_python(f"{assigned[1]} = 0")))


def _line_magic(statement: str) -> str:
    assigned = None if _MAGIC.fullmatch(statement) else _ASSIGNED_MAGIC.fullmatch(statement)
    target, magic = assigned.groups() if assigned else ("", statement)
    name, line = (*re.split(r"\s+", magic, maxsplit=1), "")[:2]
    name = name[1:] if name.startswith("%") else ""
    code = ""
    if name in _RUN_ONCE:
        inner = _split_options(_RUN_ONCE[name], line)[1]
        code = _line_magic(inner) if _is_magic(inner) else inner if is_python(inner) else ""
        if name == "time" and target and code == inner and is_python(f"({inner})"):
            return f"{target} = {inner}"
    elif name == "timeit":
        return _timeit(line, "", target)
    elif name == "xdel" and line.isidentifier():
        code = f"del {line}"
    elif name == "reset" and re.fullmatch(r"(-[fs]+\s*|--aggressive\s*)*", line):
        code = _RESET
    elif name and _DEFINE_NAMES.match(magic, 1):
        code = _ANY_NAME
    return _joined(code, _unknown_target(target))


def _timeit(line: str, body: str, target: str = "") -> str:
    """Timed code runs in a function, a number of times that depends on the clock.

    So its assignments are lost, and an object that it changes is in an unknown state.
    """
    options, statement = _split_options(_TIMEIT_OPTION, line)
    saved = re.findall(r"-[tcqo]*v\s*(\w+)", options)
    code = f"{without_magics(statement)}\n{body}"
    changed, calls_out = _effects(parse(code)) if is_python(code) else (set(), False)
    unknown = _joined(_unknown([*saved, *changed]), _unknown_target(target))
    return unknown or (_TIMED_CODE if calls_out else "")


def _effects(tree: ast.Module) -> tuple[set[str], bool]:
    """The notebook's names that the code plainly changes, and whether it may change others."""
    nodes = list(ast.walk(tree))
    declared = {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
    bound = {name for name, _ in bindings(tree.body)}
    own = bound | {node.arg for node in nodes if isinstance(node, ast.arg)}
    own |= {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    outer = {node.id for node in nodes if isinstance(node, ast.Name)} - (own - declared)
    written: list[ast.expr] = []
    for node in nodes:
        match node:
            case (
                ast.Attribute(ctx=ast.Store() | ast.Del())
                | ast.Subscript(ctx=ast.Store() | ast.Del())
            ):
                written.append(node)
            case ast.Call(
                func=ast.Attribute(value=ast.Name() | ast.Subscript() as receiver, attr=method),
                args=arguments,
            ):
                # With more arguments it is a library's function, such as `np.sort(xs)`.
                if method in _CHANGING_METHODS and len(arguments) <= _ARGUMENTS.get(method, 1):
                    written.append(receiver)
    changed = outer & {*map(_root, written)} | declared & bound
    acts = written or any(isinstance(node, ast.Call | ast.For | ast.AugAssign) for node in nodes)
    return changed, bool(acts and outer - PREDEFINED)


def _root(node: ast.expr) -> str:
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


def _split_options(option: str, line: str) -> tuple[str, str]:
    options = re.match(rf"(?:(?:{option})(?:\s+|$))*", line)
    end = options.end() if options else 0
    return line[:end], line[end:]


def _unknown(names: Iterable[str]) -> str:
    known = sorted(name for name in names if name.isidentifier())
    return f"from notebook_magic import {', '.join(known)}" if known else ""


def _unknown_target(target: str) -> str:
    names = [name.strip() for name in target.split(",")]
    if all(name.isidentifier() for name in names) or not target:
        return _unknown(names)
    return f"import notebook_magic; {target} = notebook_magic.result"


def _joined(*statements: str) -> str:
    return "; ".join(filter(None, statements))


def _is_finished(lines: list[str]) -> bool:
    """Whether a new statement starts after these lines: no string or bracket is still open."""
    text = "".join(f"{line}\n" for line in lines)
    tokens = list(scan(text))
    if any(one.error or one.is_stray or one.end == len(text) for one in tokens):
        return False
    code, depth = skeleton(text, tokens), 0
    for bracket in _BRACKET.findall(code):
        depth = max(0, depth + (1 if bracket in "([{" else -1))
    return not depth and not code.endswith("\\\n")
