"""Finds what a statement or a call changed, by comparing variables before and after it."""

from collections.abc import Container, Iterator
from operator import is_
from types import BuiltinFunctionType, FrameType, FunctionType, ModuleType
from typing import Any, NamedTuple

from . import arrays
from .fingerprints import Allowance
from .markers import MarkedStatement
from .objects import are_atoms, attributes, class_of, is_atom, state
from .rendering import MAX_ITEMS, is_simple_value, render

Texts = dict[str, tuple[str, bool]]
"""The text of each name, and whether that text is exact."""

_DEFINITIONS = (FunctionType, BuiltinFunctionType, ModuleType, type)
_ATTRIBUTE_DEPTH = 2
_MAX_ATTRIBUTES = 50
_ARGUMENT_ITEMS = 10_000
_ARGUMENT_UNITS = 500_000
_UNSET = object()


class _Snapshot(NamedTuple):
    text: str
    exact: bool
    fingerprint: int | None = None
    """Set where the text leaves something out, unless the value is too large to read."""

    def differs(self, before: "_Snapshot | None") -> bool:
        if before is None or (self.text, self.exact) != (before.text, before.exact):
            return True
        fingerprints = (self.fingerprint, before.fingerprint)
        return None not in fingerprints and self.fingerprint != before.fingerprint


_Snapshots = dict[str, _Snapshot]
"""Snapshots of a variable and, if its class is the program's, of attributes like `self.count`."""


class Viewer:
    """Takes snapshots of one run's values. `modules` are the names of those that are traced."""

    def __init__(
        self, modules: Container[str], items: int = MAX_ITEMS, allowance: Allowance | None = None
    ) -> None:
        self.has_untraced_code = False
        """It has listed the attributes of an object whose class may change them unseen."""
        self._modules = modules
        self._items = items
        self._allowance = allowance or Allowance()

    def snapshots(
        self, name: str, value: object, before: _Snapshots, binds: Container[str], *, is_named: bool
    ) -> _Snapshots:
        held = self._listed(value) if name.count(".") < _ATTRIBUTE_DEPTH else None
        last = None if name in binds else before.get(name)
        if held is None:
            return {name: self._snapshot(value, last, is_named)}
        parts: _Snapshots = {}
        for key, part in held.items():
            parts |= self.snapshots(f"{name}.{key}", part, before, binds, is_named=is_named)
        of_class = class_of(value)
        if of_class.built_in:
            return {name: self._snapshot(value, last, is_named), **parts}
        # Its attributes tell of any change, so a sketch of the whole is made only once.
        if last and not last.exact and last.text.startswith(f"{of_class.name}("):
            return {name: last, **parts}
        return {name: _Snapshot(*render(value, self._items)), **parts}

    def _listed(self, value: object) -> dict[str, Any] | None:
        of_class = class_of(value)
        is_traced = of_class.module in self._modules
        if not (is_traced or of_class.is_own) or of_class.is_code or is_simple_value(of_class):
            return None
        if arrays.is_array(of_class) or arrays.is_labelled(of_class):
            return None
        held = state(value) if of_class.is_own else attributes(value)
        self.has_untraced_code |= of_class.extends_library or not is_traced
        return held if len(held) <= _MAX_ATTRIBUTES else None

    def _snapshot(self, value: object, last: _Snapshot | None, is_named: bool) -> _Snapshot:
        if is_atom(value):
            text, exact = render(value)
            return _Snapshot(text, exact, None if exact else hash(value))
        fingerprint = None
        if last and last.fingerprint is not None:
            fingerprint = self._allowance.fingerprint(value, is_named=is_named)
            if fingerprint == last.fingerprint and not _is_plain(last):
                return last
        text, exact = render(value, self._items)
        shot = _Snapshot(text, exact)
        if _is_plain(shot):
            return shot
        if not (last and last.fingerprint is not None):
            fingerprint = self._allowance.fingerprint(value, is_named=is_named)
        elif fingerprint is None and text == last.text:
            return last  # A change that is not seen now can still be seen at a later step.
        return _Snapshot(text, exact, fingerprint)


def _is_plain(shot: _Snapshot) -> bool:
    """Whether the text tells all. That of an array or a table has its numbers rounded."""
    return shot.exact and not any(name in shot.text for name in arrays.ROUNDED)


class Arguments:
    """The arguments of a call as they were before it, to tell which of them it changed."""

    def __init__(self, modules: Container[str]) -> None:
        self._modules = modules
        self._watched: list[tuple[str, object, _Snapshots]] = []

    def watch(self, name: str, value: object) -> None:
        self._watched.append((name, value, self._snapshots(name, value, {})))

    def changed(self) -> dict[str, str]:
        return {
            key: shot.text
            for name, value, before in self._watched
            for key, shot in self._snapshots(name, value, before).items()
            if shot.differs(before.get(key))
        }

    def _snapshots(self, name: str, value: object, before: _Snapshots) -> _Snapshots:
        viewer = Viewer(self._modules, _ARGUMENT_ITEMS, Allowance(_ARGUMENT_UNITS))
        return viewer.snapshots(name, value, before, (), is_named=True)


class Variables:
    """The last known text of one frame's variables, and of the globals that it uses.

    It holds no reference to the program's objects, so they die when they would untraced.
    """

    def __init__(self, frame: FrameType, viewer: Viewer) -> None:
        self._viewer = viewer
        self._snapshots: dict[str, _Snapshots] = {}
        self._atoms: dict[str, object] = {}
        self._flat_lists: dict[str, list[object]] = {}
        self._grows_on_reading = False
        self._globals: list[str] = []
        if frame.f_code.co_name != "<module>":
            self._globals = [
                name
                for name in frame.f_code.co_names
                if not issubclass(type(frame.f_globals.get(name)), _DEFINITIONS)
            ]

    def changes(
        self, frame: FrameType, statement: MarkedStatement | None, *, others_ran: bool
    ) -> Texts:
        """What has changed since the last snapshot, and all that `statement` assigned."""
        binds: Container[str] = statement.binds if statement else ()
        thorough = others_ran or self._may_have_mutated(statement)
        changed: Texts = {}
        for name, value in self._visible(frame):
            if name not in binds:
                if self._atoms.get(name, _UNSET) is value:
                    continue
                if name in self._snapshots and not (thorough or is_atom(value)):
                    continue
                if self._is_same_list(name, value):
                    continue
            before = self._snapshots.get(name, {})
            after = self._snapshot(name, value, statement)
            for key, shot in after.items():
                if key in binds or shot.differs(before.get(key)):
                    changed[key] = shot.text, shot.exact
            if len(before) > 1:  # An attribute that is gone, or has expired, has no known value.
                changed |= {key: ("<unset>", False) for key in before if key not in after}
        return changed

    def _may_have_mutated(self, statement: MarkedStatement | None) -> bool:
        if statement is None or statement.may_mutate or self._grows_on_reading:
            return True
        if self._viewer.has_untraced_code and not statement.names <= self._atoms.keys():
            return True
        return statement.is_augmented and not statement.binds <= self._atoms.keys()

    def _visible(self, frame: FrameType) -> Iterator[tuple[str, Any]]:
        own = frame.f_locals
        for name in self._globals:
            if name in frame.f_globals and name not in own and name[:2] != "__":
                yield name, frame.f_globals[name]
        for name, value in list(own.items()):
            if type(name) is str and not (name[:2] == "__" == name[-2:]):
                yield name, value

    def _is_same_list(self, name: str, value: Any) -> bool:
        if type(value) is not list or (before := self._flat_lists.get(name)) is None:
            return False
        return len(before) == len(value) and all(map(is_, before, value))

    def _snapshot(self, name: str, value: Any, statement: MarkedStatement | None) -> _Snapshots:
        self._atoms.pop(name, None)
        self._flat_lists.pop(name, None)
        if is_atom(value):
            self._atoms[name] = value
            snapshots = {name: _Snapshot(*render(value))}
        else:
            if type(value) is list and len(value) <= MAX_ITEMS and are_atoms(value):
                self._flat_lists[name] = value.copy()
            snapshots = self._viewer.snapshots(
                name,
                value,
                self._snapshots.get(name, {}),
                statement.binds if statement else (),
                is_named=statement is None or name in statement.names,
            )
            self._grows_on_reading |= any(
                "defaultdict(" in shot.text for shot in snapshots.values()
            )
        self._snapshots[name] = snapshots
        return snapshots
