"""LiveCodeBench's generation set: its releases, its date window and its two kinds of test."""

import base64
import json
import pickletools
import zlib
from datetime import date
from pathlib import Path
from typing import Any

from exerscope_core.datasets.rows import Row, RowError
from exerscope_core.errors import InputError
from exerscope_core.source import normalize
from remind_core.study.config import BenchmarkConfig
from remind_core.study.problems import Check, Example, Problem, Tests
from remind_core.study.validating.livecodebench_grader import FUNCTIONAL_CHECK

MAX_TEST_BYTES = 500_000_000
"""What one problem's private tests may unpack to."""

_FILES = ("test.jsonl", *(f"test{number}.jsonl" for number in range(2, 7)))
_TEXT_OPCODES = {"SHORT_BINUNICODE", "BINUNICODE", "BINUNICODE8", "UNICODE"}
_INERT_OPCODES = {"PROTO", "FRAME", "MEMOIZE", "PUT", "BINPUT", "LONG_BINPUT", "STOP"}
_FUNCTIONAL_WEIGHT = 6


def release_files(release: str | None) -> tuple[str, ...]:
    """Each release adds one file to those of the release before."""
    return _FILES[: int(release[-1])] if release else _FILES


def release_in(folder: Path, release: str | None) -> list[Path]:
    """The files of a release, if this is a folder of them as the data set's home has them."""
    if not (folder / _FILES[0]).is_file():
        return []
    paths = [folder / name for name in release_files(release)]
    if release and (missing := [path for path in paths if not path.is_file()]):
        raise InputError(f"{missing[0]} is missing, and {release} needs it.")
    return [path for path in paths if path.is_file()]


def in_window(row: Row, config: BenchmarkConfig) -> bool:
    if not (config.since or config.until):
        return True
    try:
        return config.in_window(date.fromisoformat((row.name("contest_date") or "")[:10]))
    except ValueError:
        raise RowError("a date window needs a `contest_date` such as 2024-01-31") from None


def read(row: Row, dataset: str) -> Problem:
    question, name = row.text("question_content"), row.name("question_id")
    if not question or not name:
        raise RowError(f"there is no `{'question_id' if question else 'question_content'}`")
    if starter := (row.text("starter_code") or "").strip():
        form = f"Write the solution in Python, in this form.\n\n```python\n{starter}\n```"
    else:
        form = "Write a Python script that reads standard input and writes standard output."
    return Problem(
        dataset,
        name,
        tests=lambda: _tests(row),
        prompt=normalize(f"{question.strip()}\n\n{form}"),
        by_livecodebench=True,
    )


def _tests(row: Row) -> Tests:
    try:
        cases = [*_json(row.get("public_test_cases")), *_private(row.get("private_test_cases"))]
        if name := _json(row.get("metadata") or "{}").get("func_name"):
            data = [
                ([json.loads(line) for line in _lines(case["input"])], json.loads(case["output"]))
                for case in cases
            ]
            return Check(FUNCTIONAL_CHECK, f"Solution().{name}", data, _FUNCTIONAL_WEIGHT)
        return tuple(
            Example(None, normalize(c["input"]), normalize(c["output"]), by_livecodebench=True)
            for c in cases
        )
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError, zlib.error):
        raise InputError("The tests are not in LiveCodeBench's form.") from None


def _lines(text: str) -> list[str]:
    return [line for line in text.split("\n") if line.strip()]


def _json(value: object) -> Any:
    return json.loads(value) if isinstance(value, str) else value


def _private(value: object) -> Any:
    if not isinstance(value, str) or value.lstrip()[:1] in ("[", ""):
        return _json(value or [])
    inflater = zlib.decompressobj()
    pickled = inflater.decompress(base64.b64decode(value), MAX_TEST_BYTES)
    if inflater.unconsumed_tail:
        raise InputError(f"The private tests unpack to more than {MAX_TEST_BYTES // 10**6} MB.")
    return json.loads(_only_string(pickled))


def _only_string(pickled: bytes) -> str:
    """The string in a pickle, found by reading its opcodes. None of them is carried out."""
    found = [(op.name, value) for op, value, _ in pickletools.genops(pickled)]
    found = [(name, value) for name, value in found if name not in _INERT_OPCODES]
    if len(found) != 1 or found[0][0] not in _TEXT_OPCODES:
        raise InputError("The private tests are a pickle of something other than one string.")
    return str(found[0][1])
