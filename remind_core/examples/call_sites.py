"""Calls of a function in the project's tests and other files. Nothing is run to find them."""

import ast
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path

from exerscope_core.context.workspace import real_path
from exerscope_core.errors import InputError
from exerscope_core.source import normalize, parse, read_source
from exerscope_core.syntax.calls.checking import check_call
from exerscope_core.syntax.calls.elsewhere import Target, calls_in, instances_in
from exerscope_core.syntax.calls.suggestions import Suggestion, suggest_calls
from exerscope_core.syntax.calls.templates import has_gap, needs_instance, template
from exerscope_core.syntax.functions import Function

_MOST_CALLS, _MOST_FILES, _MOST_PARSED = 15, 10_000, 40
_NOT_THE_PROJECTS = {"node_modules", "site-packages", "dist-packages", "__pycache__"}
_TEST = re.compile(r"(^|/)(tests?|testing)/|(^|/)(test_[^/]*|[^/]*_test|tests|conftest)\.py$")


def find_calls(
    text: str,
    function: Function,
    path: Path | None,
    root: Path | None,
    buffers: Mapping[Path, str] | None = None,
) -> list[Suggestion]:
    """Calls of a function of `text`, best first: from its file, then from tests, then the rest.

    The last is made from the signature. `buffers` holds unsaved text, by real path.
    """
    text = normalize(text)
    own = suggest_calls(text, function)
    if function.inner or path is None or root is None:
        return own
    path, root = real_path(path), real_path(root)
    if not path.is_relative_to(root):
        return own
    target = Target(parse(text), function, _module(path, root))
    found = {each.call: each for each in own if each.origin != "signature"}
    made = [each for each in own if each.origin == "signature"]
    has_instance, room = not needs_instance(function), len(found) + _MOST_CALLS
    for name, tree in islice(_files_naming(function, path, root, buffers or {}), _MOST_PARSED):
        module, is_test = _module(root / name, root), is_test_file(name)
        for call, setup in calls_in(tree, module, target):
            if len(found) < room and call not in found and _fits(text, call, setup):
                found[call] = Suggestion(call, "test" if is_test else "project", True, setup, name)
        for instance, setup in () if has_instance else instances_in(tree, module, target):
            if _fits(text, call := template(target.tree, function, instance), setup):
                made, has_instance = [Suggestion(call, "signature", not has_gap(call), setup)], True
                break
        if len(found) >= room:
            break
    return [*found.values(), *(each for each in made if each.call not in found)]


def is_test_file(name: str) -> bool:
    """Whether a path, with forward slashes, is named as those of tests are."""
    return _TEST.search(name) is not None


def _module(path: Path, root: Path) -> tuple[str, ...]:
    """The folders from the root's own name down, and the file's stem."""
    return root.name, *path.relative_to(root).with_suffix("").parts


def _fits(text: str, call: str, setup: tuple[str, ...]) -> bool:
    try:
        check_call(text, call, setup=setup)
    except InputError:
        return False
    return True


def _files_naming(
    function: Function, own: Path, root: Path, buffers: Mapping[Path, str]
) -> Iterator[tuple[str, ast.Module]]:
    """The files that have the name of the function or of its class, tests first."""
    word = re.compile(rf"\b{re.escape(function.qualname.partition('.')[0])}\b")
    paths = {*islice(_python_files(root), _MOST_FILES), *buffers} - {own}
    names = [path.relative_to(root).as_posix() for path in paths if path.is_relative_to(root)]
    for name in sorted(names, key=lambda n: (not is_test_file(n), own.stem not in n, n)):
        with suppress(InputError):
            path = root / name
            text = normalize(buffers[path]) if path in buffers else read_source(path)
            if word.search(text):
                yield name, parse(text)


def _python_files(root: Path) -> Iterator[Path]:
    """Without links, which may lead out of the workspace, and without environments."""
    for folder, inner, files in os.walk(root):
        is_environment = "pyvenv.cfg" in files or "conda-meta" in inner
        if is_environment and folder != str(root):
            inner.clear()
            continue
        inner[:] = sorted(n for n in inner if not n.startswith(".") and n not in _NOT_THE_PROJECTS)
        paths = (Path(folder, name) for name in files if name.endswith(".py"))
        yield from (path for path in paths if os.path.isfile(path) and not os.path.islink(path))
