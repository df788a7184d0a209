"""What all parts of the sandbox's world share: where the program is, and how to stop it.

An instance runs one job, so there is one scene.
"""

import sys
from collections.abc import Callable, Iterator
from types import CodeType, FrameType
from typing import Any, NamedTuple, NoReturn

from ...tracer.calling import CALL_PATH
from ...tracer.markers import FIRST_MARKER
from ...tracer.modules import Modules

monitoring: Any = vars(sys).get("monitoring")
_getframe = sys._getframe  # The attribute is one of those that ask who is calling.
TOOL = 4


class Need(NamedTuple):
    """What the sandbox cannot know. The fields are those of `execution.Reason`."""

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


class Scene:
    def __init__(self) -> None:
        self.modules: Modules | None = None
        """`None` while the component is being built."""
        self.stop: Stop | None = None
        self.is_prepared = False
        """Whether the program was compiled with the hooks that unknown values need."""
        self.must_prepare = False
        self.has_stand_ins = False
        """Whether a model's value has taken the place of an outside object."""
        self.on_unknown: Callable[..., Any] = lambda unknown, **_: unknown
        """Sees each new unknown value, and may put a given one in its place."""

    @property
    def is_loading(self) -> bool:
        return self.modules is None or self.modules.importing > 0

    def is_program(self, code: CodeType) -> bool:
        path = code.co_filename
        return self.modules is not None and (path in self.modules.paths or path == CALL_PATH)

    def is_caller(self) -> bool:
        """Whether the program itself called the function that asks."""
        frame = _getframe(1).f_back
        if frame and frame.f_code.co_name == "_call_library":  # On its behalf, as for `getattr`.
            frame = frame.f_back
        return frame is not None and self.is_program(frame.f_code)

    def frames(self) -> Iterator[FrameType]:
        """Those of the program, the innermost first."""
        frame: FrameType | None = _getframe()
        while frame:
            if self.is_program(frame.f_code):
                yield frame
            frame = frame.f_back

    def place(self) -> tuple[str | None, int | None]:
        for frame in self.frames():
            source = self.modules and self.modules.paths.get(frame.f_code.co_filename)
            if source and 0 < (frame.f_lineno or 0) < FIRST_MARKER:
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
        """Stops for good. Each further line raises, so no handler keeps the program alive."""
        if not (self.stop and self.stop.final):
            self.stop = Stop(self._placed(what), final=True, status=status)
            monitoring.register_callback(TOOL, monitoring.events.LINE, self._refuse_line)
            monitoring.set_events(TOOL, monitoring.events.LINE)
        raise self.stop

    def resume(self, stop: Stop) -> None:
        if stop.final or stop is not self.stop:
            raise stop
        self.stop = None

    def _placed(self, what: Need | str) -> Need:
        return Need(what, *self.place()) if isinstance(what, str) else what

    def _refuse_line(self, code: CodeType, _line: int) -> object:
        if self.stop and self.is_program(code):
            raise self.stop
        return monitoring.DISABLE


scene = Scene()
