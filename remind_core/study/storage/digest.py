"""Keys for the store."""

import hashlib
import json
from functools import cache
from pathlib import Path

import exerscope_core
import remind_core


def digest(*parts: object) -> str:
    """A key that stays the same across processes and machines, for JSON data."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


@cache
def implementation() -> str:
    """Changes with any prompt or code that turns replies into a prediction."""
    total = hashlib.sha256()
    for package in (exerscope_core, remind_core):
        for path in sorted(Path(package.__path__[0]).rglob("*")):
            if path.suffix in (".py", ".txt", ".md", ".j2", ".jinja"):
                total.update(path.read_bytes())
    return total.hexdigest()
