"""The risk of every function in some files and folders."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from exerscope_core.errors import InputError
from exerscope_core.risk.file_measures import FileMeasures
from exerscope_core.risk.profile import Profile
from exerscope_core.risk.score import Risk, assess_function
from exerscope_core.source import read_source

_TEST_FOLDERS = {"test", "tests"}
_TEST_FILE = re.compile(r"(tests?|conftest|test_.*|.*_tests?)\.py")
_NOT_OWN_CODE = ("__pycache__", "node_modules", "site-packages")
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")


@dataclass(frozen=True)
class Entry:
    file: Path
    line: int
    function: str
    risk: Risk


@dataclass
class Survey:
    entries: list[Entry] = field(default_factory=list)
    """Worst first."""
    left_out: list[str] = field(default_factory=list)
    """A sentence for each file or function that could not be measured."""
    test_files: int = 0
    """How many files of tests were passed by."""


def survey(
    paths: Sequence[Path],
    profile: Profile,
    progress: Callable[[int, int], None] | None = None,
    *,
    tests: bool = False,
) -> Survey:
    """A bad file that was asked for by name is an error. One found in a folder is left out.

    Tests are ranked with `tests`, or if a path names their file or their folder.
    """
    found = [(path, file) for path in paths for file in _files(path)]
    wanted = {file.absolute(): file for path, file in found if tests or not _is_test(file, path)}
    if not wanted:
        raise InputError("There are only tests here: add --tests to rank them.")
    files = list(wanted.values())
    result = Survey(test_files=len({file.absolute() for _, file in found}) - len(files))
    for done, file in enumerate(files, 1):
        try:
            _add_file(file, profile, result)
        except InputError as error:
            if file in paths:
                raise
            result.left_out.append(str(error))
        if progress:
            progress(done, len(files))
    result.entries.sort(key=lambda entry: -entry.risk.rank)
    return result


def _add_file(file: Path, profile: Profile, result: Survey) -> None:
    measured = FileMeasures(read_source(file), str(file))
    for function in measured.functions:
        line = function.node.lineno
        try:
            risk = assess_function(measured, function, profile)
            result.entries.append(Entry(file, line, function.qualname, risk))
        except InputError as error:
            result.left_out.append(f"{file}, line {line}: {error}")


def _is_test(file: Path, asked: Path) -> bool:
    if file == asked or asked.resolve().name in _TEST_FOLDERS:
        return False
    return bool(_TEST_FILE.fullmatch(file.name) or _TEST_FOLDERS & {*file.relative_to(asked).parts})


def _files(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
        return
    found: list[Path] = []
    for folder, folders, names in os.walk(path):
        folders[:] = sorted(name for name in folders if _is_own_code(Path(folder, name)))
        found += [Path(folder, name) for name in sorted(names) if name.endswith(".py")]
    if not found:
        raise InputError(f"There is no Python file in {path}.")
    yield from found


def _is_own_code(folder: Path) -> bool:
    if folder.name.startswith(".") or folder.name in _NOT_OWN_CODE:
        return False
    return not any(os.path.exists(folder / mark) for mark in _ENVIRONMENT_MARKS)
