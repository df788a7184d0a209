"""Adds to the `[tool.remind]` table of a `pyproject.toml`, and leaves the rest of it as it is."""

import os
import shutil
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import InlineTable

from exerscope_core.context.settings import read_settings
from exerscope_core.context.workspace import real_path
from exerscope_core.errors import InputError

_BOM = "\ufeff"


def add_settings(root: Path, setup: Sequence[str], assume: Mapping[str, str]) -> Path:
    """Gives the path of the file, which is made if there is none. Raises `InputError`."""
    path = real_path(root / "pyproject.toml")
    if not path.is_relative_to(real_path(root)):
        raise InputError("pyproject.toml is a link to a file outside the workspace.")
    present = read_settings(root).setup
    try:
        old = path.read_bytes().decode() if path.exists() else ""
        text = _with(old.removeprefix(_BOM), [one for one in setup if one not in present], assume)
        if old.count("\r\n") == old.count("\n") > 0:
            text = text.replace("\r\n", "\n").replace("\n", "\r\n")
        _replace(path, (_BOM * old.startswith(_BOM) + text).encode())
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    except (ValueError, TOMLKitError, RecursionError) as error:
        raise InputError(f"pyproject.toml was left as it is: {str(error).rstrip('.')}.") from None
    return path


def _with(text: str, setup: Sequence[str], assume: Mapping[str, str]) -> str:
    wanted = tomllib.loads(text)
    if not isinstance(wanted.get("tool", {}), dict):
        raise ValueError("its `tool` is not a table")
    has_table = "remind" in wanted.get("tool", {})
    table = wanted.setdefault("tool", {}).setdefault("remind", {})
    _add(table, setup, assume)
    if has_table or isinstance(tomlkit.parse(text).get("tool"), InlineTable):
        document: Any = tomlkit.parse(text)
        _add(document["tool"].setdefault("remind", {}), setup, assume)
        new = tomlkit.dumps(document)
    else:
        gap = "" if not text else "\n" if text.endswith("\n") else "\n\n"
        new = text + gap + tomlkit.dumps({"tool": {"remind": table}})
    if tomllib.loads(new.replace("\r\n", "\n")) != wanted:
        raise ValueError("its layout cannot be kept, so add the values by hand")
    return new


def _add(table: Any, setup: Sequence[str], assume: Mapping[str, str]) -> None:
    present = table.get("setup", [])
    if setup and isinstance(present, list) and present:
        present.extend(setup)
    elif setup:
        pieces = [*([str(present)] if present else []), *setup]
        table["setup"] = pieces if len(pieces) > 1 else pieces[0]
    if assume and "assume" not in table:
        table["assume"] = {} if type(table) is dict else tomlkit.inline_table()
    for expression, value in assume.items():
        table["assume"][expression] = value


def _replace(path: Path, data: bytes) -> None:
    """In one step, so that a full disk cannot leave half a file."""
    if path.exists() and not os.access(path, os.W_OK):
        raise InputError(f"Cannot write {path}: it is read-only.")
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with partial.open("xb") as file:
            file.write(data)
        if path.exists():
            shutil.copymode(path, partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
