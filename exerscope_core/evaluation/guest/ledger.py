"""What a result rests on: values that were given, calls that were not made, and open doubts."""

from typing import Any, NamedTuple

from .scene import Need, scene
from .unknown import Origin

_MAX_LISTED = 200


class Doubt(NamedTuple):
    """Evaluation went on as if a call had succeeded, where the program expects that it may not."""

    first_call: Origin
    need: Need
    events: int
    """How many there were by then."""
    is_claimed: bool
    """A trace went on in the same way, which makes it the model's assumption."""
    in_loading: bool = False


class Ledger:
    def __init__(self) -> None:
        self.effects: list[dict[str, Any]] = []
        self.doubts: dict[tuple[Origin, bool], Doubt] = {}
        self._assumptions: dict[tuple[Any, ...], None] = {}

    def assume(
        self,
        expression: str,
        value: str,
        source: str,
        about: Origin | None = None,
        place: tuple[str | None, int | None] | None = None,
    ) -> None:
        if about and about.first_call:
            about.first_call.is_vouched_for = True
        file, line = place or scene.place()
        self._assumptions[file, line or 1, expression, value, source] = None

    def note_effect(self, call: str) -> None:
        file, line = scene.place()
        if not scene.is_loading and len(self.effects) < _MAX_LISTED:
            self.effects.append({"file": file, "line": line or 1, "call": call})

    def doubt(self, doubt: Doubt) -> None:
        self.doubts.setdefault((doubt.first_call, doubt.is_claimed), doubt)

    def take_on_trust(self, origin: Origin, events: int) -> None:
        """The trace says that a call returns, which the sandbox could not follow to its end."""
        origin.first_call = origin
        self.doubt(Doubt(origin, Need("", *scene.place(), origin.shown), events, is_claimed=True))

    def first_doubt_of_loading(self) -> Doubt | None:
        return next((doubt for doubt in self._open() if doubt.in_loading), None)

    def drop_doubts_of_loading(self) -> None:
        self.doubts = {key: doubt for key, doubt in self.doubts.items() if not doubt.in_loading}

    def first_doubt(self) -> Doubt | None:
        return next((doubt for doubt in self._open() if not doubt.is_claimed), None)

    def assumptions(self) -> list[dict[str, Any]]:
        claimed = [doubt.need for doubt in self._open() if doubt.is_claimed]
        succeeded = [(n.file, n.line or 1, n.expression, "...", "model") for n in claimed]
        fields = ("file", "line", "expression", "value", "source")
        return [dict(zip(fields, row, strict=True)) for row in (*self._assumptions, *succeeded)]

    def _open(self) -> list[Doubt]:
        return [doubt for doubt in self.doubts.values() if not doubt.first_call.is_vouched_for]
