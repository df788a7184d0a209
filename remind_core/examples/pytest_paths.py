"""Where a saved test can stand, and which folders it has to put on `sys.path`.

Pytest imports a test file from the nearest folder above it that has no `__init__.py`, and puts
that folder alone on `sys.path`. That is too little for a `src` folder, or for a package with no
`__init__.py`.
"""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from exerscope_core.context.workspace import real_path
from exerscope_core.program import Program, SourceFile

_NOT_COLLECTED = ("__pycache__", "build", "dist", "node_modules", "venv")


def place_for_test(program: Program, source: Path) -> Path:
    """`test_NAME.py` beside the source file, unless pytest could not load it there."""
    stem = source.parent.name if source.stem == "__init__" else source.stem
    path = source.with_name(f"test_{stem.replace('.', '_')}.py")
    if program.project is None:
        return path
    root = program.project.root
    home = _import_root(root, program.entry)
    if home.is_relative_to(root) and _hides_modules(real_path(path), home, program):
        path = home / path.name
    # Outside packages, pytest refuses two test files of one name.
    is_taken = not path.exists() and not _is_package(path.parent) and path.name in _tests_in(root)
    if is_taken:
        folders = (root / program.entry.name).parent.relative_to(root).parts or (root.name,)
        name = "_".join([*folders, stem]).replace(".", "_")
        return path.with_name(f"test_{name}.py")
    return path


def missing_folders(program: Program, test: Path) -> list[Path]:
    """The folders that the program's imports need and pytest does not add, first one first."""
    if (project := program.project) is None:
        return []
    others = (file for file in (*program.others, *project.imported) if file.whole or file.text)
    needed = {_import_root(project.root, file) for file in (program.entry, *others)}
    ordered = dict.fromkeys([*project.import_roots, *sorted(needed)])
    given = _base_of(real_path(test))
    return [folder for folder in ordered if folder in needed and folder != given]


def as_expression(folder: Path, test: Path) -> str:
    """Code that finds the folder from pytest's `request`, wherever the project is checked out."""
    for level, above in enumerate(real_path(test).parents):
        if folder.is_relative_to(above):
            start = f"request.path.parents[{level}]" if level else "request.path.parent"
            rest = folder.relative_to(above).as_posix()
            return start if folder == above else f"{start} / {rest!r}"
    return repr(str(folder))  # It is on another drive.


def _import_root(root: Path, file: SourceFile) -> Path:
    """The folder from which the file's dotted name starts."""
    return (root / file.name).parents[file.module.count(".") + file.is_package]


def _is_package(folder: Path) -> bool:
    return os.path.isfile(folder / "__init__.py")


def _base_of(test: Path) -> Path:
    return next(f for f in test.parents if not (_is_package(f) and f.name.isidentifier()))


def _hides_modules(test: Path, home: Path, program: Program) -> bool:
    """Whether pytest would load a package under a wrong name, or a file in a module's place."""
    base = _base_of(test)
    if base == home:
        return False
    if base != test.parent:
        return True
    names = {program.entry.module.partition(".")[0], *sys.stdlib_module_names}
    return any(path.stem in names for path in base.glob("*.py"))


def _tests_in(root: Path) -> Iterator[str]:
    """The names of the test files that lie in no package."""
    for _, inner, files in os.walk(root):
        skipped = "pyvenv.cfg" in files or "conda-meta" in inner
        inner[:] = [n for n in inner if not (skipped or n.startswith(".") or n in _NOT_COLLECTED)]
        if "__init__.py" not in files:
            yield from (name for name in files if name.startswith("test_"))
