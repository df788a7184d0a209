"""Finds code in a program that is too new for an interpreter, without starting that."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from exerscope_core.context.installation import Version
from exerscope_core.context.interpreter import Interpreter, find_interpreter, how_to_choose
from exerscope_core.context.python_version import Declared, read_declared
from exerscope_core.errors import InputError
from exerscope_core.program import Program
from exerscope_core.source import normalize
from exerscope_core.syntax.newer.versions import Construct, deferred_annotation, newest_syntax

_NEWEST = (3, 14)
_FINDERS = {"SyntaxError": newest_syntax, "NameError": deferred_annotation}
"""By the error that an older Python raises for what they find."""


@dataclass(frozen=True)
class TooNew:
    needed: Version
    statement: str
    """`Line 3 of a.py has type parameters, new in Python 3.12`."""


def too_new(program: Program, version: Version | None, *errors: str) -> TooNew | None:
    """What needs the latest Python, if that is later than `version`.

    With `errors`, only what makes an older Python raise one of those counts.
    """
    if version is None or version >= _NEWEST:
        return None
    found = [
        (construct, place)
        for place, text in _texts(program)
        for error in errors or _FINDERS
        if (construct := _cached_for(place, error)(text)) and construct.version > version
    ]
    if not found:
        return None
    construct, place = max(found, key=lambda one: one[0].version)
    place = place.replace("{line}", str(construct.line), 1)
    needed = dotted(construct.version)
    return TooNew(construct.version, f"{place} has {construct.name}, new in Python {needed}")


def why_too_old(program: Program, interpreter: Interpreter, failure: str) -> str | None:
    """Two sentences, if a failure may come from the interpreter's age. Its text names its class."""
    errors = [error for error in _FINDERS if error in failure]
    found = too_new(program, interpreter.version, *errors) if errors else None
    if not (found and interpreter.version):
        return None
    used = "ReMind's own Python" if interpreter.is_ours else interpreter.path
    return (
        f"{found.statement}, and {used} is {dotted(interpreter.version)}. "
        f"For a newer one, {how_to_choose(program.settings)}."
    )


def possible_versions(program: Program) -> tuple[Version, ...]:
    """Those that the project's Python may have, oldest first."""
    root = program.project.root if program.project else None
    with suppress(InputError):  # An interpreter that does not exist says nothing.
        interpreter = find_interpreter(root, program.settings)
        if interpreter.version and not interpreter.is_ours:
            return (interpreter.version,)
    declared = read_declared(root) if root else Declared()
    return (declared.pinned,) if declared.pinned else declared.allowed


def defers_annotations(program: Program) -> bool:
    """Whether the program is for Python 3.14 or later, by its project or by its own syntax."""
    is_declared = possible_versions(program)[0] >= _NEWEST
    return is_declared or too_new(program, (3, 13), "SyntaxError") is not None


def dotted(version: Version) -> str:
    return "{}.{}".format(*version)


def _texts(program: Program) -> Iterator[tuple[str, str]]:
    files = (*program.files, *(program.project.imported if program.project else ()))
    for file in files:
        yield f"Line {{line}} of {file.name}", file.whole or file.text
    yield "The call", normalize(program.call or "")
    yield "The set-up", normalize("\n".join(program.settings.setup))
    yield "An assumed value", normalize("\n".join(program.assume.values()))


@lru_cache(maxsize=2048)
def _cached_for(place: str, error: str) -> Callable[[str], Construct | None]:
    """Each file keeps only its latest versions, so that editing takes no more memory."""
    return lru_cache(maxsize=2)(_FINDERS[error])
