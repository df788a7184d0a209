"""What the rewritten program calls, as `__sandbox__`. The larger hooks have their own files."""

import operator
import re
import sys
from collections.abc import Callable
from types import FunctionType, MethodType, ModuleType
from typing import Any

from . import exceptions, sets
from .answers import Answers
from .changes import ClassProperty, refuse_annotations
from .failures import is_the_programs_own
from .following import Following
from .guards import Guard
from .ledger import Ledger
from .outside import Outside
from .scene import Stop, scene
from .stakes import Stakes, lose
from .unknown import derived, first_unknown, force, is_unknown, named, origin_of, shaped, text_of
from .variation import variation

_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "is": operator.is_,
    "is not": operator.is_not,
    "in": lambda part, whole: part in whole,
    "not in": lambda part, whole: part not in whole,
    "%": operator.mod,
}
_VARIES = re.compile(r"\b(set|frozenset|hash|id)\b|[^{\s]\s*\{[^:{}]*,[^:{}]*\}")
_CONVERSIONS: dict[int, Callable[[Any], Any]] = {ord("s"): str, ord("r"): repr, ord("a"): ascii}


class _AnyType:
    def __class_getitem__(cls, _item: object) -> type:
        return cls


def _base() -> type:
    return type("UnknownBase", (), {"__init_subclass__": lambda *_, **__: None})


def _is_for_a_table(_value: object) -> bool:
    """A `__hash__` may use `hash`: the result decides only the order of a set."""
    return any(frame.f_code.co_name == "__hash__" for frame in scene.frames())


_BUILTINS = {
    id(set): sets.Set,
    id(frozenset): sets.FrozenSet,
    id(sum): variation.sum,
    id(id): variation.address,
    id(hash): Guard(hash, _is_for_a_table),
}


class Hooks:
    Stop = Stop
    class_property = ClassProperty
    watched = staticmethod(sets.watched)
    catches = staticmethod(exceptions.catches)
    raisable = staticmethod(exceptions.raisable)

    def __init__(
        self, outside: Outside, answers: Answers, following: Following, ledger: Ledger
    ) -> None:
        self.callee, self.decorator, self.given = outside.callee, outside.decorator, answers.given
        self.attempt, self.truth = following.attempt, following.truth
        self.items, self.returned = following.items, following.returned
        self._hand_out = outside.hand_out
        self._ledger = ledger

    def builtin(self, value: object) -> object:
        return _BUILTINS.get(id(value), value)

    def caught(self) -> None:
        error = sys.exception()
        if error and not is_the_programs_own(error) and vars(error).get("__given__") != "user":
            variation.reword(error)

    def local_exec(self, _code: object) -> None:
        scene.halt("What `exec` does to a function's variables changed in Python 3.13.")

    def source(self, code: object) -> object:
        """For `eval` and `exec`, whose code meets the sandbox's real sets and addresses."""
        if is_unknown(code) or (type(code) is str and _VARIES.search(code)):
            scene.need("The sandbox cannot follow this code, which is given as text.")
        return code

    def annotations_key(self, name: str) -> str:
        refuse_annotations()
        return name

    def attribute_owner(self, owner: object) -> object:
        """For `getattr(owner, "__annotations__")`, which an instance no longer has."""
        if not issubclass(type(owner), type | FunctionType | MethodType | ModuleType):
            refuse_annotations()
        return owner

    def error_number(self, _number: object) -> None:
        scene.need("Which exception an error's number stands for differs between systems.")

    def docstring(self, text: object) -> object:
        what = "the indentation within a docstring, which changed in Python 3.13"
        if type(text) is str and "\n" in text and variation.is_other(what):
            return text.replace("\n", "\n    ")
        return text

    def listed(self, owner: object, with_inherited: bool) -> object:
        """For `dir`, `vars` and `__dict__`."""
        kind = owner if issubclass(type(owner), type) else type(owner)
        is_own = scene.modules is not None and kind.__module__ in scene.modules.names
        lists_a_class = with_inherited or kind is owner or issubclass(type(owner), ModuleType)
        if lists_a_class and not is_own and not is_unknown(owner):
            scene.need("What a class or module of Python's own holds differs between versions.")
        return owner

    def base(self, base: object) -> object:
        if not is_unknown(base):
            return base
        name = exceptions.class_name(base)
        return exceptions.foreign_class(name) if name.endswith(("Error", "Exception")) else _base()

    def built(self, kind: Any) -> object:
        """Of a class with an unknown base, only the functions that it defines are known."""
        if not any(base.__name__ == "UnknownBase" for base in getattr(kind, "__mro__", ())):
            return kind
        unknown = named(kind.__name__)
        for name, member in vars(kind).items():
            if type(member) in (FunctionType, staticmethod):
                origin_of(unknown).known[name] = getattr(kind, name)
                self._hand_out(unknown, getattr(kind, name))
        return unknown

    def known(self, value: object) -> object:
        return force(value) if is_unknown(value) else value

    def unpackable(self, value: object, shape: tuple[Any, ...]) -> object:
        return shaped(value, shape) if is_unknown(value) else value

    def annotation(self, value: object) -> object:
        return _AnyType if is_unknown(value) else value

    def operate(self, sign: str, left: object, right: object) -> Any:
        """For operators that an unknown operand cannot answer by itself."""
        source = first_unknown((left, right), depth=2 if sign == "%" else 1)
        if source is None:
            return _OPERATORS[sign](left, right)
        if sign.startswith("is") and origin_of(source).is_object and right is None:
            return sign != "is"
        return scene.on_unknown(derived(source, f"({text_of(left)} {sign} {text_of(right)})"))

    def field(self, value: object, conversion: int, style: Any) -> object:
        if (source := first_unknown((value, style))) is not None:
            return source
        return format(_CONVERSIONS[conversion](value) if conversion > 0 else value, style)

    def joined(self, text: str, *parts: Any) -> object:
        source = first_unknown(parts, depth=1)
        return "".join(parts) if source is None else scene.on_unknown(derived(source, text))

    def loaded(self) -> None:
        """A module's statement has ended. If it could have gone another way, it is lost."""
        if doubt := self._ledger.first_doubt_of_loading():
            scene.need(doubt.need)

    def lose(self, *names: tuple[str, ...]) -> None:
        """A module's statement was abandoned. What it could have changed is unknown."""
        stop = sys.exception()
        assert isinstance(stop, Stop)
        scene.resume(stop)
        self._ledger.drop_doubts_of_loading()
        lose(Stakes(*names), sys._getframe(1).f_globals, stop.need)
