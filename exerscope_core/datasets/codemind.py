"""The folders that CodeMind and ExeRScope share.

A case is `<set>/<id>/{main.py or Main.java, input.txt, output.txt}`, and a prediction is
`<framework>/<model>/<set>/<id>/predict.txt`. Any folder above or among these can be read.
"""

import ast
import os
import re
from collections.abc import Iterator
from pathlib import Path

from exerscope_core.datasets.printed import with_printed_values
from exerscope_core.datasets.records import Case, Dataset, Result, Results
from exerscope_core.datasets.syntax import defined_names, expression
from exerscope_core.datasets.textfiles import BadRow, read_text
from exerscope_core.errors import InputError
from exerscope_core.source import read_source

_PYTHON, _JAVA = "main.py", "Main.java"
_MAX_FILE = 5_000_000
_METHOD_ON_CLASS = re.compile(r"(\w+)\.(\w+)\(\)")
_FURTHER_INPUT = re.compile(r"__\d+$|@.*")


def read_case_folders(root: Path) -> Dataset:
    dataset = Dataset()
    for folder, files in _folders(root, {"input.txt", "output.txt"}):
        if "predict.txt" in files and not files & {_PYTHON, _JAVA}:
            continue
        try:
            dataset.cases.append(_case(folder, files))
        except InputError as error:
            dataset.bad_rows.append(BadRow(str(folder), 1, str(error).removesuffix(".")))
    dataset.cases = with_printed_values(dataset.cases)
    return dataset


def read_result_folders(root: Path) -> Results:
    results = Results()
    for folder, _ in _folders(root, {"predict.txt"}):
        file = folder / "predict.txt"
        try:
            text = read_text(file, _MAX_FILE)
        except InputError as error:
            results.bad_rows.append(BadRow(str(file), 1, str(error).removesuffix(".")))
            continue
        dataset, model = _set_above(folder)
        prediction = text.strip("\n")  # The frameworks keep the line ends around an answer.
        results.rows.append(
            Result(
                model.name,
                dataset,
                folder.name,
                (prediction,),
                model.parent.as_posix(),
                file=str(file),
            )
        )
    return results


def _folders(root: Path, marks: set[str]) -> Iterator[tuple[Path, set[str]]]:
    """The folders that hold a file with one of these names, in a fixed order."""
    walked: set[str] = set()
    for folder, inner, files in os.walk(
        os.path.abspath(root), onerror=_unreadable, followlinks=True
    ):
        if inner:  # Only a folder with others inside can be part of a cycle of links.
            real = os.path.realpath(folder)
            fresh = [] if real in walked else inner
            walked.add(real)
            inner[:] = sorted((n for n in fresh if not n.startswith((".", "__"))), key=_natural)
        if marks.intersection(files):
            yield Path(folder), set(files)


def _unreadable(error: OSError) -> None:
    raise InputError(f"Cannot read {error.filename}: {error.strerror}.")


def _natural(name: str) -> list[str]:
    return [part.zfill(12) if part.isdecimal() else part for part in re.split(r"(\d+)", name)]


def _set_above(folder: Path) -> tuple[str, Path]:
    """The name of a case's data set, and the folder that holds the set.

    CodeMind keeps a set's languages in `Avatar/Avatar-Java` or `Avatar/Java`.
    """
    name, above = folder.parent.name, folder.parent.parent
    for language in ("java", "python"):
        if name.casefold() == language:
            return f"{above.name}-{name}", above.parent
        if name.casefold() == f"{above.name}-{language}".casefold():
            return name, above.parent
    return name, above


def _source_name(files: set[str]) -> str:
    """A Java file is named after its class, so any name will do where there is only one."""
    sources = [name for name in (_PYTHON, _JAVA) if name in files][:1]
    sources = sources or [name for name in files if name.endswith((".py", ".java"))]
    if len(sources) != 1:
        raise InputError(f"there is no {_PYTHON} or {_JAVA}")
    return sources[0]


def _case(folder: Path, files: set[str]) -> Case:
    source = folder / _source_name(files)
    python = source.suffix == ".py"
    code = read_source(source) if python else read_text(source, _MAX_FILE)
    given = read_text(folder / "input.txt", _MAX_FILE) if "input.txt" in files else ""
    call = _call(given.strip(), code) if python else None
    return Case(
        id=folder.name,
        dataset=_set_above(folder)[0],
        problem=_FURTHER_INPUT.sub("", folder.name),
        code=code,
        call=call,
        stdin="" if call else given,
        expected=read_text(folder / "output.txt", _MAX_FILE),
        language="python" if python else "java",
    )


def _call(text: str, code: str) -> str | None:
    """The input as a call, if it calls something that the code defines."""
    call = expression(text) if text.endswith(")") else None
    if not isinstance(call, ast.Call):
        return None
    used = {node.id for node in ast.walk(call) if isinstance(node, ast.Name)}
    if used.isdisjoint(defined_names(code)):
        return None
    method = _METHOD_ON_CLASS.fullmatch(text)
    if method and re.search(rf"def\s+{method[2]}\s*\(\s*self\b", code):
        return f"{method[1]}().{method[2]}()"  # ClassEval leaves out the instance.
    return text
