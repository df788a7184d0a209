"""The one trace type: a model's reasoning, an evaluation and a real run all have this shape."""

from typing import Any

from pydantic import BaseModel, Field, SerializerFunctionWrapHandler, model_serializer


class _Sparse(BaseModel):
    """Written without the fields that say nothing, as the trace format is."""

    @model_serializer(mode="wrap")
    def _without_empty_fields(self, write: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {
            name: value
            for name, value in write(self).items()
            if value is not None and value != {} and (name != "skip" or value)
        }


class Step(_Sparse):
    """One statement carried out or, with `skip`, any number of steps left out."""

    line: int | None = None
    """Counted from 1. `None` only in a skip."""
    file: str | None = None
    """`None` in the entry file."""
    set: dict[str, str] = Field(default_factory=dict)
    """Values after the step, as `repr` text."""
    branch: bool | None = None
    skip: bool = False


class Trace(_Sparse):
    """Steps, and how they end: with `output` (`repr` text) or `raises` (an exception's name)."""

    steps: list[Step] = Field(default_factory=list)
    output: str | None = None
    raises: str | None = None
    stdout: str | None = None
