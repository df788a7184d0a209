"""What all parts of the guest share: where the program is, and how to abort it.

A process or an instance evaluates one call, so there is one state.
"""

import sys
from collections.abc import Callable, Iterator
from types import CodeType, FrameType
from typing import Any, NamedTuple, NoReturn

from ...tracer.calling import CALL_PATH
from ...tracer.markers import FIRST_MARKER
from ...tracer.modules import SETUP_PATH, Modules, Source

_getframe = sys._getframe  # In WebAssembly, the program's `sys._getframe` is another.
OUR_PACKAGE = __name__.partition(".")[0]
_MAX_GUESSES = 50


class Need(NamedTuple):
    """Something that evaluation needs and cannot know, with the fields of `execution.Reason`."""

    message: str
    file: str | None = None
    line: int | None = None
    expression: str | None = None


class Abort(BaseException):
    """Unwinds the program to a call that can give an unknown value or, if `final`, to its end."""

    def __init__(self, need: Need, *, final: bool, status: str = "undecided") -> None:
        self.need = need
        self.final = final
        self.status = status


class Initiator(NamedTuple):
    """Who wants the outside world: the packages on the stack above the program's last frame."""

    packages: frozenset[str]
    """Empty if the program calls the function itself."""
    is_importing: bool
    """A library's module is being loaded."""
    is_set_up: bool

    def is_program(self, *through: str) -> bool:
        """Whether the program made the call itself, or through none but these packages."""
        return not (self.is_importing or self.is_set_up) and self.packages.issubset(through)


class State:
    def __init__(self) -> None:
        self.modules: Modules | None = None
        """`None` until there is a program."""
        self.abort: Abort | None = None
        self.tracks_unknowns = False
        """Whether the program was compiled with the hooks that unknown values need."""
        self.needs_unknowns = False
        self.has_started = False
        """True once loading is over and the call has begun."""
        self.has_stand_ins = False
        """Whether a model's value has taken the place of an outside object."""
        self.guess: bool | None = None
        """The truth value of every unknown condition, in a run that only looks for more."""
        self.needs_ahead: list[Need] = []
        self.call_proxy: CodeType | None = None
        """The code of our function that calls a library on the program's behalf."""
        self.on_unknown: Callable[..., Any] = lambda unknown, **_: unknown
        """Sees each new unknown value, and may put a given one in its place."""
        self.on_supposing: Callable[..., None] = lambda *_: None
        """Called for each operation on an unknown value, which is supposed to succeed."""

    @property
    def is_loading(self) -> bool:
        return self.modules is None or self.modules.importing > 0

    def is_program(self, code: CodeType) -> bool:
        path = code.co_filename
        return self.modules is not None and (path in self.modules.paths or path == CALL_PATH)

    def is_own_module(self, name: str) -> bool:
        return self.modules is not None and name in self.modules.names

    def source_of(self, code: CodeType) -> Source | None:
        return self.modules.paths.get(code.co_filename) if self.modules else None

    def is_caller(self) -> bool:
        """Whether the function that calls this method was itself called by the program."""
        frame = _getframe(1).f_back
        if frame and frame.f_code is self.call_proxy:
            frame = frame.f_back
        return frame is not None and self.is_program(frame.f_code)

    def initiator(self) -> Initiator:
        packages, is_importing, is_set_up = set(), False, False
        for frame in stack():
            if self.is_program(code := frame.f_code):
                is_set_up = code.co_filename == SETUP_PATH and not self.has_started
                break
            if (package := module_of(frame).partition(".")[0]) != OUR_PACKAGE:
                packages.add(package)
                is_importing |= code.co_name == "<module>" and package != "__main__"
        return Initiator(frozenset(packages), is_importing, is_set_up)

    def is_called_back(self) -> bool:
        """Whether the set-up or a package called the running code, as an ORM calls a default."""
        for frame in stack():
            if not self.is_program(code := frame.f_code):
                if is_installed(module_of(frame)):
                    return True
            elif code.co_name == "<module>":
                return code.co_filename == SETUP_PATH
        return False

    def frames(self) -> Iterator[FrameType]:
        """The program's running frames, the innermost first."""
        for frame in stack():
            if self.is_program(frame.f_code):
                yield frame

    def place(self) -> tuple[str | None, int | None]:
        for frame in self.frames():
            source = self.source_of(frame.f_code)
            if source and source.path != SETUP_PATH and 0 < (frame.f_lineno or 0) < FIRST_MARKER:
                return source.file, frame.f_lineno
        return None, None

    def touch_outside(self) -> None:
        """Ends a run that cannot track unknown values, so that the host starts one that can."""
        if self.abort:
            raise self.abort
        if not self.tracks_unknowns:
            self.needs_unknowns = True
            self.halt("The program needs the outside world.")

    def need(self, what: Need | str) -> NoReturn:
        """Aborts the library call that is running, whose result then becomes unknown."""
        self.touch_outside()
        self.abort = Abort(self._placed(what), final=False)
        raise self.abort

    def halt(self, what: Need | str, status: str = "undecided") -> NoReturn:
        """Aborts for good. Even if the program catches the exception, it has no result."""
        if not (self.abort and self.abort.final):
            self.abort = Abort(self._placed(what), final=True, status=status)
        raise self.abort

    def resume(self, abort: Abort) -> None:
        if abort.final or abort is not self.abort:
            raise abort
        self.abort = None

    def guess_or_abort(self, needs: tuple[Need, ...]) -> bool:
        """The truth of an unknown condition: a guess when looking ahead, and otherwise an abort."""
        if self.guess is None or self.is_loading or len(self.needs_ahead) > _MAX_GUESSES:
            self.need(needs[0])
        self.needs_ahead += needs
        return self.guess

    def _placed(self, what: Need | str) -> Need:
        return Need(what, *self.place()) if isinstance(what, str) else what


def stack() -> Iterator[FrameType]:
    """The frames that are running, the innermost first."""
    frame: FrameType | None = _getframe(1)
    while frame:
        yield frame
        frame = frame.f_back


def module_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def is_installed(name: str) -> bool:
    """Whether a module, or something in one, belongs to neither Python, the program nor us."""
    package = name.partition(".")[0]
    is_own = state.is_own_module(package) or state.is_own_module(name)
    return not (
        is_own or package in (OUR_PACKAGE, "__main__") or package in sys.stdlib_module_names
    )


state = State()
