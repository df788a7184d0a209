"""The environment's variables. Unless the user gave them, a missing one may be set for real."""

import os
from collections.abc import Iterator, Mapping
from itertools import takewhile
from sys import _getframe
from typing import Any

from ..state import is_installed, module_of, stack, state
from ..unknowns.assumption_log import log
from ..unknowns.value import named, origin_of

_ENVIRON: Any = type(os.environ)
_PASSING_ON = ("os", "collections", "_collections_abc", "posixpath", "ntpath", "pathlib", "getpass")


def watch_environment(given: Mapping[str, str] | None, known: set[str]) -> None:
    """`known` has the variables that are set or unset here just as in the user's environment."""
    if given is not None:
        os.environ.update(given)
        return

    def unset(name: str) -> None:
        initiator = state.initiator()
        if initiator.is_importing or initiator.is_set_up or state.modules is None:
            return
        if state.has_started and initiator.is_program(*_PASSING_ON):
            state.need(f"Whether {name} is set is not known.")
        if name.startswith("PYTHON") and not initiator.is_program(*_PASSING_ON):
            return  # It is a setting of the interpreter, and not of the project.
        log.suppose(f"{name} is unset", "setting" if _is_packages_own(name) else "environment")

    class _WatchedEnviron(_ENVIRON):  # type: ignore[misc]
        def __getitem__(self, name: str) -> Any:
            try:
                return super().__getitem__(name)
            except KeyError:
                if name in known:
                    raise
                if state.is_program(_getframe(1).f_code):
                    origin = origin_of(value := named(f"os.environ[{name!r}]"))
                    origin.first_call = origin
                    log.suppose(f"{origin.shown} succeeds", "call", origin)
                    return state.on_unknown(value, may_raise=True)
                unset(name)
                raise

        def __setitem__(self, name: str, value: str) -> None:
            super().__setitem__(name, value)
            known.add(name)

        def __iter__(self) -> Iterator[str]:
            unset("every other environment variable")
            return super().__iter__()  # type: ignore[no-any-return]

        def __len__(self) -> int:
            unset("every other environment variable")
            return super().__len__()  # type: ignore[no-any-return]

    os.environ.__class__ = _WatchedEnviron


def _is_packages_own(name: str) -> bool:
    """Whether an installed package spells the name out, and was not given it by the program."""
    return any(
        name in frame.f_code.co_consts and is_installed(module_of(frame))
        for frame in takewhile(lambda frame: not state.is_program(frame.f_code), stack())
    )
