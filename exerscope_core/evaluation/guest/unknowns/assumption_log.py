"""Records what a result rests on: given values, conditions, and calls that were not made."""

from collections import Counter
from typing import Any, NamedTuple

from ..state import Need, state
from .assume_keys import unnumbered
from .value import Origin

_MAX_LISTED = 200
_VARIABLES = ("environment", "setting")


class PossibleFailure(NamedTuple):
    """A call that was not made, inside a `try`. It leaves the result undecided until given."""

    first_call: Origin
    need: Need
    events: int
    """How many events had been recorded before it. Only those can be relied on."""
    is_claimed: bool
    """A trace went on in the same way, which makes it the model's assumption."""
    in_loading: bool = False


class AssumptionLog:
    def __init__(self) -> None:
        self.effects: list[dict[str, Any]] = []
        self.failures: dict[tuple[Origin, bool], PossibleFailure] = {}
        self.missing_modules: list[str] = []
        self.calls_served: Counter[str] = Counter()
        """By the left side of a user's assumption: how many calls got its value."""
        self._assumptions: dict[tuple[Any, ...], None] = {}
        self._conditions: dict[tuple[Any, ...], list[Origin | None]] = {}

    def assume(
        self,
        expression: str,
        value: str,
        source: str,
        about: Origin | None = None,
        place: tuple[str | None, int | None] | None = None,
    ) -> None:
        while about:  # A value for `connect().rows` implies that `connect()` returned.
            about.is_given = True
            about = about.parent
        file, line = place or state.place()
        self._assumptions[file, line or 1, expression, value, source] = None

    def suppose(
        self,
        text: str,
        kind: str,
        about: Origin | None = None,
        place: tuple[str | None, int | None] | None = None,
    ) -> None:
        """Adds a condition. It lapses once a value is given for `about`, or for what comes of it.

        The kind `operation` is for operators, and is left out beside a call or an import.
        """
        self._conditions.setdefault((text, *(place or state.place()), kind), []).append(about)

    def mark(self) -> int:
        return len(self._conditions)

    def drop_variables(self, since: int) -> None:
        """Drops the conditions on variables that a library read in a call that was then aborted."""
        for key in [key for key in list(self._conditions)[since:] if key[-1] in _VARIABLES]:
            del self._conditions[key]

    def note_effect(self, call: str) -> None:
        file, line = state.place()
        if not state.is_loading and len(self.effects) < _MAX_LISTED:
            self.effects.append({"file": file, "line": line or 1, "call": call})

    def note_failure(self, failure: PossibleFailure) -> None:
        self.failures.setdefault((failure.first_call, failure.is_claimed), failure)

    def assume_returned(self, origin: Origin, events: int) -> None:
        """The trace says that a call returns, which evaluation could not follow to its end."""
        origin.first_call = origin
        self.note_failure(
            PossibleFailure(origin, Need("", *state.place(), origin.shown), events, is_claimed=True)
        )

    def drop_failures_of_loading(self) -> None:
        self.failures = {
            key: failure for key, failure in self.failures.items() if not failure.in_loading
        }

    def assumptions(self) -> list[dict[str, Any]]:
        claimed = [failure.need for failure in self.possible_failures() if failure.is_claimed]
        succeeded = [(n.file, n.line or 1, n.expression, "...", "model") for n in claimed]
        fields = ("file", "line", "expression", "value", "source")
        return [dict(zip(fields, row, strict=True)) for row in (*self._assumptions, *succeeded)]

    def notes(self) -> list[str]:
        """Says where several calls got one value, which the outside world need not give them."""
        return [
            f"{count:,} calls got the one value of {key}. To give the second its own, "
            f"assume {unnumbered(key)}#2."
            for key, count in self.calls_served.items()
            if count > 1
        ]

    def conditions(self) -> list[dict[str, Any]]:
        """The calls come first, since they are the likeliest to fail."""
        standing: dict[str, dict[str, Any]] = {}
        for (text, file, line, kind), origins in self._conditions.items():
            if not all(origin and origin.is_given for origin in origins):
                standing.setdefault(text, {"text": text, "file": file, "line": line, "kind": kind})
        is_covered = any(one["kind"] in ("call", "loading") for one in standing.values())
        listed = [
            one | {"kind": "call"} if one["kind"] == "operation" else one
            for one in standing.values()
            if one["kind"] != "operation" or not is_covered
        ]
        return sorted(listed, key=lambda one: one["kind"] != "call")[:_MAX_LISTED]

    def possible_failures(self) -> list[PossibleFailure]:
        return [failure for failure in self.failures.values() if not failure.first_call.is_given]


log = AssumptionLog()
