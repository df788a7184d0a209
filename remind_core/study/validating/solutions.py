"""Solutions, from a file or from a model, made into the code that reasoners see."""

import ast
import re
from collections.abc import Collection
from pathlib import Path

from exerscope_core.datasets.rows import Row, RowError, parse_rows
from exerscope_core.datasets.textfiles import BadRow
from exerscope_core.errors import InputError
from exerscope_core.replies import without_thinking
from exerscope_core.source import is_python, lines_of, normalize, parse
from remind_core.models.protocol import Message, Request
from remind_core.study.problems import Problem
from remind_core.study.validating.livecodebench_grader import standing_alone
from remind_core.study.validating.stripping import (
    bound_by,
    names_in,
    strip_documentation,
    strip_own_tests,
)

_INSTRUCTION = "Reply with the whole solution, imports included, in one ```python block."
_FENCED = re.compile(r"^( *)```[^\n]*\n(.*?)(?:^\1```|\Z)", re.DOTALL | re.MULTILINE)
_READS = re.compile(r"\binput\(|\bstdin\b|\bopen\(0")
_PRINTS = re.compile(r"\bprint\(|\bstdout\b")


def generation_request(problem: Problem) -> Request:
    return Request((Message("user", f"{problem.prompt}\n\n{_INSTRUCTION}"),))


def code_in(reply: str, wanted: Collection[str]) -> str:
    """The last fenced block that is a whole solution, else the longest, else the whole reply."""
    reply = without_thinking(reply)
    blocks = [re.sub(f"(?m)^{indent}", "", block) for indent, block in _FENCED.findall(reply)]
    whole = [block for block in blocks if _is_whole(block, wanted)]
    return whole[-1] if whole else max(blocks, key=len, default=reply)


def unfenced(solution: str, wanted: Collection[str]) -> str:
    """A solution from a file, which may be a model's whole reply."""
    is_reply = _FENCED.search(solution) and not is_python(solution)
    return code_in(solution, wanted) if is_reply else solution


def _is_whole(block: str, wanted: Collection[str]) -> bool:
    """A script reads and prints, unlike the samples and the single lines that explain it."""
    if wanted:
        return any(_defines(block, name) for name in wanted)
    return bool(_READS.search(block) and _PRINTS.search(block)) and is_python(block)


def read_solutions(path: Path, bad_rows: list[BadRow]) -> dict[str, str]:
    """Code by problem id. Of several samples for one problem, the first counts."""
    solutions: dict[str, str] = {}
    faults: list[BadRow] = []
    for name, code in parse_rows(path, _solution, faults):
        solutions.setdefault(name, code)
    if not solutions:
        first = f" The first bad row is {faults[0]}." if faults else ""
        raise InputError(f"{path} holds no solutions.{first}")
    bad_rows += faults
    return solutions


def _solution(row: Row) -> tuple[str, str]:
    name = row.name("task_id", "question_id", "id")
    code = row.text("solution", "completion", "code")
    if code is None:
        code = next((each for each in row.items("code_list") or () if isinstance(each, str)), None)
    if name is None or code is None:
        raise RowError(f"there is no `{'solution' if name else 'task_id'}`")
    return name, normalize(code)


def prepare(problem: Problem, code: str, wanted: Collection[str]) -> str:
    """A program that stands alone and gives no answer away. Raises `InputError` for bad syntax.

    `wanted` holds the names that the tests call. It is empty for a script, which is kept whole.
    """
    code = strip_documentation(_with_stub(problem.stub, code, wanted) if problem.stub else code)
    if wanted:
        code = strip_own_tests(code, wanted)
    return standing_alone(code, is_script=not wanted) if problem.by_livecodebench else code


def _defines(code: str, name: str) -> bool:
    name = re.escape(name)
    return bool(re.search(rf"^(?:def|class)\s+{name}\b|^{name}\s*=", code, re.MULTILINE))


def _with_stub(stub: str, code: str, wanted: Collection[str]) -> str:
    """Completes a bare body, or adds what a whole function takes from the stub."""
    if not any(_defines(code, name) for name in wanted):
        return stub + code
    try:
        offered = parse(stub).body
    except InputError:
        return code
    tree = parse(code)
    defined = set().union(*map(bound_by, tree.body))
    missing = names_in(tree) - defined
    taken: list[str] = []
    for statement in reversed(offered):
        if bound_by(statement) & missing:
            missing |= names_in(statement) - defined
            taken[:0] = lines_of(stub)[statement.lineno - 1 : statement.end_lineno]
    return _prefixed(code, taken)


def _prefixed(code: str, added: list[str]) -> str:
    """The code with lines put before it, but after any `__future__` import."""
    if not added:
        return code
    futures = [
        statement.end_lineno or 0
        for statement in parse(code).body
        if isinstance(statement, ast.ImportFrom) and statement.module == "__future__"
    ]
    lines, at = lines_of(code), max(futures, default=0)
    return "\n".join([*lines[:at], *added, "", *lines[at:]])
