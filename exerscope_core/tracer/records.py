"""Classes whose `repr` is generated from their fields, so that it is known without being run."""

from types import FunctionType, SimpleNamespace
from typing import Any

from .objects import Class, attributes, state

Record = tuple[str, list[tuple[str, Any]]]
"""The name that the `repr` starts with, and its fields."""


def as_record(value: Any, of_class: Class) -> Record | None:
    method = of_class.member("__repr__")
    if of_class.kind is SimpleNamespace:
        return "namespace", list(attributes(value).items())
    if type(method) is not FunctionType:
        return None
    if _is_from(method, "collections") and of_class.built_in is tuple:
        names = of_class.member("_fields")
        return of_class.name, list(zip(names, tuple.__iter__(value), strict=True))
    if _is_from(method, "argparse") and of_class.name == "Namespace":
        return of_class.name, list(attributes(value).items())
    if (fields := of_class.member("__dataclass_fields__")) and _is_generated(method):
        shown = [name for name, field in fields.items() if field.repr]
        return of_class.kind.__qualname__, _held(value, shown)
    if (fields := of_class.member("__attrs_attrs__")) and _is_generated(method):
        if any(type(field.repr) is not bool for field in fields):
            return None
        return of_class.name, _held(value, [field.name for field in fields if field.repr])
    return _pydantic_model(value, of_class)


def _pydantic_model(value: Any, of_class: Class) -> Record | None:
    fields = of_class.member("__pydantic_fields__")
    methods = ("__repr__", "__repr_args__", "__repr_name__", "__repr_str__")
    if fields is None or not all(_is_from(of_class.member(m), "pydantic") for m in methods):
        return None
    held = [(name, part) for name, part in state(value).items() if name[:1] != "_"]
    return of_class.name, [(k, v) for k, v in held if k not in fields or fields[k].repr]


def _held(value: object, names: list[str]) -> list[tuple[str, Any]]:
    held = attributes(value)
    return [(name, held[name]) for name in names if name in held]


def _is_generated(method: Any) -> bool:
    """Such code is compiled from text that a library made, and lies in no file."""
    method = vars(method).get("__wrapped__", method)
    return type(method) is FunctionType and method.__code__.co_filename.startswith(
        ("<string>", "<attrs generated")
    )


def _is_from(method: object, package: str) -> bool:
    if type(method) is not FunctionType:
        return False
    return str(method.__globals__.get("__name__")).partition(".")[0] == package
