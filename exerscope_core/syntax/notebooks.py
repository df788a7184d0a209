"""Turns a notebook, or one of its cells, into plain Python."""

import re
from pathlib import Path

from exerscope_core.errors import InputError
from exerscope_core.source import is_python, read_source
from exerscope_core.syntax.magics import without_magics

_IPYTHON_FUNCTIONS = {
    "display": "lambda *shown, **options: None",
    "get_ipython": "lambda: __import__('notebook_magic').shell",
}
_BINDING = re.compile(r"^(?:(?:async\s+)?(?:def|class)\s+(\w+)|(\w+)\s*[-+*/|]?=(?!=))", re.M)
_MAX_NOTEBOOK_CHARACTERS = 100_000_000  # Pictures in its outputs make a notebook large.


def read_code(path: Path) -> str:
    """A Python file's text, or the code cells of a `.ipynb` file, one after the other."""
    if not is_notebook(path):
        return read_source(path)
    from exerscope_core.datasets.textfiles import read_json

    match read_json(path, _MAX_NOTEBOOK_CHARACTERS):
        case {"cells": list(cells)}:
            return "\n".join(filter(None, map(_cell_code, cells))) + "\n"
    raise InputError(f"{path} has no list of cells, so it is not a notebook of format 4.")


def is_notebook(path: Path) -> bool:
    return path.suffix.lower() == ".ipynb"


def _cell_code(cell: object) -> str:
    """A cell that does not parse may have run under a newer Python, so what it binds is unknown."""
    match cell:
        case {"cell_type": "code", "source": str(source) | list(source)}:
            code = without_magics("".join(map(str, source))).rstrip("\n")
            if is_python(code):
                return code
            names = {defined or assigned for defined, assigned in _BINDING.findall(code)}
            known = sorted(name for name in names if is_python(f"{name} = 0"))
            return f"from unreadable_cell import {', '.join(known)}" if known else ""
    return ""


def set_up_for(code: str) -> tuple[str, ...]:
    """Set-up code for those of IPython's own functions that a notebook's code calls."""
    return tuple(
        f"import builtins; builtins.{name} = {stand_in}"
        for name, stand_in in _IPYTHON_FUNCTIONS.items()
        if re.search(rf"(?<![\w.]){name}\(", code)
    )
