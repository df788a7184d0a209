"""Where a saved test can stand, and which folders it has to put on `sys.path`.

Pytest imports a test file from the nearest folder above it that has no `__init__.py`, and puts
that folder alone on `sys.path`. That is too little for a `src` folder, or for a package with no
`__init__.py`.
"""

import os
import sys
from collections import Counter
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
    if not path.exists() and not _is_package(path.parent) and path.name in _loose_files(root):
        folders = (root / program.entry.name).parent.relative_to(root).parts or (root.name,)
        name = "_".join([*folders, stem]).replace(".", "_")
        return path.with_name(f"test_{name}.py")
    return path


def import_folders(program: Program) -> list[Path]:
    """The folders that the program's imports need, in the order of `sys.path`."""
    if (project := program.project) is None:
        return []
    needed = {_import_root(project.root, file) for file in _modules(program)}
    ordered = dict.fromkeys([*project.import_roots, *sorted(needed)])
    return [folder for folder in ordered if folder in needed]


def added_by_pytest(test: Path) -> Path:
    folders = real_path(test).parents
    return next(each for each in folders if not (_is_package(each) and each.name.isidentifier()))


def ambiguous_modules(program: Program) -> list[str]:
    """Those whose name another test may have given to another file: two folders' `models.py`."""
    names = {file.module for file in _modules(program) if "." not in file.module}
    if not names or program.project is None:
        return []
    counts = Counter(_loose_files(program.project.root))
    return sorted(name for name in names if counts[f"{name}.py"] > 1)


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


def _modules(program: Program) -> list[SourceFile]:
    """A package with no `__init__.py` is left out, since it has no one place."""
    imported = program.project.imported if program.project else ()
    return [program.entry, *(f for f in (*program.others, *imported) if f.whole or f.text)]


def _hides_modules(test: Path, home: Path, program: Program) -> bool:
    """Whether pytest would load a package under a wrong name, or a file in a module's place."""
    base = added_by_pytest(test)
    if base == home:
        return False
    if base != test.parent:
        return True
    names = {program.entry.module.partition(".")[0], *sys.stdlib_module_names}
    return any(path.stem in names for path in base.glob("*.py"))


def _loose_files(root: Path) -> Iterator[str]:
    """The names of the Python files that lie in no package."""
    for _, inner, files in os.walk(root):
        skipped = "pyvenv.cfg" in files or "conda-meta" in inner
        inner[:] = [n for n in inner if not (skipped or n.startswith(".") or n in _NOT_COLLECTED)]
        if "__init__.py" not in files:
            yield from (name for name in files if name.endswith(".py"))
