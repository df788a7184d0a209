"""A project's own settings: the `[tool.remind]` table of its `pyproject.toml`."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from exerscope_core.context.django_setup import django_setup
from exerscope_core.context.installation import read_small
from exerscope_core.errors import InputError
from exerscope_core.program import EngineSettings
from exerscope_core.source import normalize, parse
from exerscope_core.syntax.calls.parsing import parse_assumption

_TABLE = "[tool.remind] of pyproject.toml"
_KEYS = ("setup", "env", "assume")


@dataclass(frozen=True)
class ProjectSettings:
    setup: tuple[str, ...] = ()
    env: Mapping[str, str] | None = None
    assume: Mapping[str, str] = field(default_factory=dict)


def read_settings(root: Path) -> ProjectSettings:
    return _parse_settings(read_small(root / "pyproject.toml"))


def with_project(settings: EngineSettings, root: Path, folder: Path) -> EngineSettings:
    """The user's settings on top of the project's, for code that lies in `folder`."""
    own = read_settings(root)
    setup = (*own.setup, *settings.setup)
    env = settings.env if own.env is None else {**own.env, **(settings.env or {})}
    return replace(settings, setup=(*django_setup(root, folder, setup, env), *setup), env=env)


@lru_cache(maxsize=32)
def _parse_settings(pyproject: str) -> ProjectSettings:
    if "remind" not in pyproject:
        return ProjectSettings()
    try:
        tools = tomllib.loads(pyproject).get("tool")
    except (ValueError, RecursionError) as error:
        if "tool.remind" not in pyproject:
            return ProjectSettings()
        raise InputError(f"pyproject.toml is not valid TOML: {error}.") from None
    table = tools.get("remind", {}) if isinstance(tools, dict) else {}
    if not isinstance(table, dict):
        raise InputError("tool.remind in pyproject.toml must be a table.")
    if unknown := [key for key in table if key not in _KEYS]:
        raise InputError(
            f"{_TABLE} takes only setup, env and assume, and not {unknown[0]!r}: "
            "a project's files cannot choose an interpreter, an engine or a model."
        )
    env = dict(map(_variable, _entries(table, "env"))) if "env" in table else None
    assume = dict(map(_assumption, _entries(table, "assume")))
    return ProjectSettings(_setup(table.get("setup", [])), env, assume)


def _setup(value: Any) -> tuple[str, ...]:
    pieces = value if isinstance(value, list) else [value]
    if not all(isinstance(piece, str) for piece in pieces):
        raise InputError(f"setup in {_TABLE} must be a string of code, or a list of them.")
    for piece in pieces:
        parse(normalize(piece), f"setup in {_TABLE}")
    return tuple(map(normalize, pieces))


def _entries(table: dict[str, Any], key: str) -> list[tuple[str, str]]:
    entries = table.get(key, {})
    if not isinstance(entries, dict):
        raise InputError(f'{key} in {_TABLE} must be a table, such as {key} = {{ DEBUG = "0" }}.')
    for name, value in entries.items():
        if not isinstance(value, str):
            where = "the name" if isinstance(value, dict) else "the value"
            raise InputError(f"Put {where} of {key}'s {name!r} in quotes, in {_TABLE}.")
    return list(entries.items())


def _variable(entry: tuple[str, str]) -> tuple[str, str]:
    name, value = entry
    if name.split() != [name] or "=" in name or "\0" in name + value:
        raise InputError(f"{name!r} in {_TABLE} cannot be set as an environment variable.")
    return entry


def _assumption(entry: tuple[str, str]) -> tuple[str, str]:
    try:
        return parse_assumption(" = ".join(entry))
    except InputError as error:
        raise InputError(f"{_TABLE}: {error}") from None
