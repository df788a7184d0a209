"""What the recorder and the counter share: following the program's own frames."""

import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

from .modules import Modules

TraceFunction = Callable[[FrameType, str, Any], Any]


class Observer:
    """Follows nothing by itself, which makes it the observer of an untraced run."""

    def __init__(self, modules: Modules) -> None:
        self.modules = modules

    def start(self) -> None:
        """Begins to follow the frames that start from now on."""

    def stop(self) -> None:
        sys.settrace(None)

    def report(self) -> dict[str, Any]:
        return {}

    def follows(self, frame: FrameType) -> bool:
        """Whether the frame runs statements of the call: no lambda, comprehension or import."""
        code = frame.f_code
        followed = self.modules.followed
        if code.co_filename not in followed or self.modules.importing:
            return False
        if code.co_name[0] == "<":
            return code.co_name == "<module>"
        lines = followed[code.co_filename]
        return lines is None or code.co_firstlineno in lines
