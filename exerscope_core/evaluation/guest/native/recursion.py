"""Room on the stack. How much a real caller leaves is not known, so turns differ in it."""

import sys

from ..outside.guards import guard

_MARGIN = 60
"""More frames than the worker and the tracer take."""


def set_margin(*, is_generous: bool) -> None:
    """One turn has more room than any real caller could leave, and the others have less."""
    if is_generous:
        sys.setrecursionlimit(sys.getrecursionlimit() + _MARGIN)
        guard(sys, "getrecursionlimit", lambda real: real() - _MARGIN)
        guard(sys, "setrecursionlimit", lambda real, n: real(n + _MARGIN if 0 < n < 2**30 else n))
