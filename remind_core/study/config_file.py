"""Reads a study's TOML file."""

import json
import os
import tomllib
from pathlib import Path
from typing import Any

from exerscope_core.datasets.textfiles import read_text
from exerscope_core.errors import InputError
from remind_core.study.benchmarks import NAMES
from remind_core.study.methods import is_prompt_file

_MAX_CONFIG_BYTES = 1_000_000


def read_config_file(path: Path) -> dict[str, Any]:
    """A TOML file's settings, with its relative paths taken from the file's own folder."""
    try:
        settings = tomllib.loads(read_text(path, limit=_MAX_CONFIG_BYTES))
        settings = json.loads(json.dumps(settings, default=str))
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    except RecursionError:
        raise InputError(f"{path} is nested too deeply.") from None
    if not settings:
        raise InputError(f"{path} holds no settings.")
    for section in ("models", "benchmarks"):
        tables = settings.get(section, [])
        if not isinstance(tables, list) or not all(isinstance(each, dict) for each in tables):
            raise InputError(f"In {path}, each of the {section} needs a [[{section}]] heading.")
    for benchmark in settings.get("benchmarks", []):
        _anchor_paths(benchmark, path.parent)
    if isinstance(methods := settings.get("methods"), list):
        settings["methods"] = [
            str(path.parent / os.path.expanduser(each))
            if isinstance(each, str) and is_prompt_file(each)
            else each
            for each in methods
        ]
    return dict(settings)


def _anchor_paths(benchmark: dict[str, Any], folder: Path) -> None:
    def anchored(value: object) -> object:
        return str(folder / os.path.expanduser(value)) if isinstance(value, str) else value

    dataset = benchmark.get("dataset")
    if isinstance(dataset, str) and dataset and dataset.lower() not in NAMES:
        benchmark["dataset"] = anchored(dataset)
    if "probes" in benchmark:
        benchmark["probes"] = anchored(benchmark["probes"])
    if isinstance(solutions := benchmark.get("solutions"), dict):
        benchmark["solutions"] = {name: anchored(file) for name, file in solutions.items()}
