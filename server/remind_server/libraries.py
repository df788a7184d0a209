"""Says what to install, where ReMind was installed without some of its dependencies."""

import sys
from importlib import metadata

from packaging.requirements import Requirement

from exerscope_core.errors import InputError


def require_libraries(action: str) -> None:
    """Raises `InputError` unless every dependency is installed.

    Reports import theirs late, so a study asks before it spends anything.
    """
    lacking = [
        f'"{each.name}{each.specifier}"'
        for each in map(Requirement, metadata.requires("remind-lsp") or [])
        if (not each.marker or each.marker.evaluate({"extra": ""}))
        and not any(True for _ in metadata.distributions(name=each.name))
    ]
    if lacking:
        raise InputError(
            f"{action} needs libraries that are not installed: "
            f"run `pip install {' '.join(lacking)}` in the environment {sys.prefix}."
        )
