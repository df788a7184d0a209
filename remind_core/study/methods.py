"""The methods of a study: those of `remind predict`, self-consistency, and users' prompt files."""

import os
from collections.abc import Iterable
from pathlib import Path

from exerscope_core.errors import InputError
from remind_core.methods import METHODS, Method
from remind_core.methods.own_prompt import OwnPrompt
from remind_core.methods.self_consistency import SelfConsistency

SELF_CONSISTENCY = "self-consistency"
NAMES = (*METHODS, SELF_CONSISTENCY)


def is_prompt_file(entry: str) -> bool:
    """No method's name has a dot or a slash."""
    return any(sign in entry for sign in (".", "/", os.sep))


def make_methods(entries: Iterable[str], votes: int) -> dict[str, Method]:
    """By the names that the tables show. A prompt file's is its own, without the ending."""
    methods: dict[str, Method] = {}
    for entry in entries:
        if entry in METHODS:
            method = METHODS[entry]
        elif entry == SELF_CONSISTENCY:
            method = Method(entry, "A vote among samples", votes, steps=SelfConsistency(votes))
        else:
            path = Path(os.path.expanduser(entry))
            if not path.is_file():
                raise InputError(f"The prompt file {entry} does not exist.")
            if path.stem in (*NAMES, *methods):
                raise InputError(f"Another method is called {path.stem}: rename {entry}.")
            method = Method(path.stem, "A prompt file", 1, steps=OwnPrompt.read(path))
        methods[method.name] = method
    return methods


def needs_model(name: str) -> bool:
    return name not in METHODS or METHODS[name].needs_model


def takes_any_task(method: Method) -> bool:
    """The other methods are built around predicting an output."""
    if isinstance(method.steps, OwnPrompt):
        return not method.steps.is_whole
    return method.name in ("cot", SELF_CONSISTENCY)
