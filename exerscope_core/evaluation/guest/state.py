"""What all parts of the guest share: where the program is, and how to stop it.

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
    """What evaluation cannot know. The fields are those of `execution.Reason`."""

    message: str
    file: str | None = None
    line: int | None = None
    expression: str | None = None


class Stop(BaseException):
    """Unwinds the program, as far as a place that can go on with an unknown value."""

    def __init__(self, need: Need, *, final: bool, status: str = "undecided") -> None:
        self.need = need
        self.final = final
        self.status = status


class Asker(NamedTuple):
    """Who stands between the program's innermost frame and a function that reaches the world."""

    packages: frozenset[str]
    """Empty if the program calls the function itself."""
    is_importing: bool
    """A library's module is being loaded."""
    is_set_up: bool

    def is_program(self, *through: str) -> bool:
        """Whether the program asks, with at most these packages passing the question on."""
        return not (self.is_importing or self.is_set_up) and self.packages.issubset(through)


class State:
    def __init__(self) -> None:
        self.modules: Modules | None = None
        """`None` until there is a program."""
        self.stop: Stop | None = None
        self.is_prepared = False
        """Whether the program was compiled with the hooks that unknown values need."""
        self.must_prepare = False
        self.has_started = False
        """True once loading is over and the call has begun."""
        self.has_stand_ins = False
        """Whether a model's value has taken the place of an outside object."""
        self.guess: bool | None = None
        """In a run that only looks ahead for more unknowns: what an unknown condition gives."""
        self.foreseen: list[Need] = []
        self.call_proxy: CodeType | None = None
        """The code of our function that calls a library on the program's behalf."""
        self.on_unknown: Callable[..., Any] = lambda unknown, **_: unknown
        """Sees each new unknown value, and may put a given one in its place."""
        self.on_supposing: Callable[..., None] = lambda *_: None
        """Sees each operation on an unknown value that is taken to succeed."""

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
        """Whether the program itself called the function that asks."""
        frame = _getframe(1).f_back
        if frame and frame.f_code is self.call_proxy:
            frame = frame.f_back
        return frame is not None and self.is_program(frame.f_code)

    def asker(self) -> Asker:
        packages, is_importing, is_set_up = set(), False, False
        for frame in stack():
            if self.is_program(code := frame.f_code):
                is_set_up = code.co_filename == SETUP_PATH and not self.has_started
                break
            if (package := module_of(frame).partition(".")[0]) != OUR_PACKAGE:
                packages.add(package)
                is_importing |= code.co_name == "<module>" and package != "__main__"
        return Asker(frozenset(packages), is_importing, is_set_up)

    def is_called_back(self) -> bool:
        """Whether the running code serves the set-up or an installed package, as a default does."""
        for frame in stack():
            if not self.is_program(code := frame.f_code):
                if is_installed(module_of(frame)):
                    return True
            elif code.co_name == "<module>":
                return code.co_filename == SETUP_PATH
        return False

    def frames(self) -> Iterator[FrameType]:
        """Those of the program, the innermost first."""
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
        """Most programs never get here. One that does is run again, with hooks."""
        if self.stop:
            raise self.stop
        if not self.is_prepared:
            self.must_prepare = True
            self.halt("The program needs the outside world.")

    def need(self, what: Need | str) -> NoReturn:
        self.touch_outside()
        self.stop = Stop(self._placed(what), final=False)
        raise self.stop

    def halt(self, what: Need | str, status: str = "undecided") -> NoReturn:
        """Stops for good. Whatever the program does with the exception, it has no result."""
        if not (self.stop and self.stop.final):
            self.stop = Stop(self._placed(what), final=True, status=status)
        raise self.stop

    def resume(self, stop: Stop) -> None:
        if stop.final or stop is not self.stop:
            raise stop
        self.stop = None

    def guessed(self, needs: tuple[Need, ...]) -> bool:
        """Stops, unless this run only looks ahead."""
        if self.guess is None or self.is_loading or len(self.foreseen) > _MAX_GUESSES:
            self.need(needs[0])
        self.foreseen += needs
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
