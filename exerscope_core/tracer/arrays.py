"""Reads the values of numpy and pandas, whose data lies in buffers and not in attributes.

Neither library is imported: a value of one proves that it is loaded. No `repr` of an array is
called, since that runs the program's formatters and the `repr` of each object in it.
"""

import re
import sys
from collections.abc import Callable, Iterator
from typing import Any

from .objects import Class, attributes, class_of

ROUNDED = ("array(", "Series(", "DataFrame(", "Index(", "Array(")
"""How the texts start whose numbers are rounded."""

_WHOLE_ARRAY = 100
_WHOLE_ROWS = 12
_WHOLE_COLUMNS = 8
_EDGE = 3
_DECIMALS = 8
_CHUNK = 1 << 15
_USUAL_TYPES = ("int64", "float64", "bool", "complex128")
_PANDAS_DATA = frozenset(
    {"pandas.DataFrame", "pandas.Series", "pandas.Index", "pandas.ExtensionArray"}
)


def is_array(of_class: Class) -> bool:
    return "numpy.ndarray" in of_class.lineage


def is_labelled(of_class: Class) -> bool:
    """A data frame, a series, an index or a column's array."""
    return not _PANDAS_DATA.isdisjoint(of_class.lineage)


def is_scalar(of_class: Class) -> bool:
    """A number, a date or a type of either library, whose own `repr` is safe to call."""
    if of_class.module.partition(".")[0] == "numpy":
        is_record = "numpy.void" in of_class.lineage  # It may hold any object.
        return not is_record and not {"numpy.generic", "numpy.dtype"}.isdisjoint(of_class.lineage)
    names = ("Timestamp", "Timedelta", "Period", "Interval", "NaTType", "NAType")
    return of_class.module.partition(".")[0] == "pandas" and of_class.name in names


def plain_array(value: Any) -> Any:
    """The same data, without the methods of a subclass."""
    ndarray = sys.modules["numpy"].ndarray
    return value if type(value) is ndarray else ndarray.view(value, ndarray)


def chunks(array: Any) -> Iterator[bytes]:
    """The bytes of an array that holds no objects, without a copy of the whole."""
    if array.size <= _CHUNK:
        yield array.tobytes()
        return
    flags = ["external_loop", "buffered"]
    for part in sys.modules["numpy"].nditer(array, flags, buffersize=_CHUNK):
        yield part.tobytes()


def labelled_parts(value: Any) -> list[Any]:
    """The arrays and labels that a pandas value consists of, without its caches."""
    lineage = class_of(value).lineage
    if "pandas.DataFrame" in lineage:
        return [value.index, value.columns, *value._iter_column_arrays()]
    if "pandas.Series" in lineage:
        return [value.index, value.name, value._values]
    if "pandas.RangeIndex" in lineage:
        return [value.name, range(value.start, value.stop, value.step)]
    if "pandas.MultiIndex" in lineage:
        return [*value.names, *value._levels, *value._codes]
    if "pandas.Index" in lineage:
        return [value.name, value._values]
    if "pandas.Categorical" in lineage:
        return [value.categories, value._ndarray]
    if "pandas.NDArrayBacked" in lineage:
        return [value._ndarray]
    if "pandas.ArrowExtensionArray" in lineage:
        return [b.address for part in value._pa_array.chunks for b in part.buffers() if b]
    return [part for name, part in attributes(value).items() if name != "_cache"]


class ArrayText:
    """One line that reads like the call which would make the value."""

    def __init__(self, show: Callable[[Any], str]) -> None:
        self.is_whole = True
        self._show = show

    def of_array(self, value: Any) -> str:
        array, name = plain_array(value), class_of(value).name
        self.is_whole = array is value and array.size <= _WHOLE_ARRAY
        text = sys.modules["numpy"].array2string(
            array,
            max_line_width=sys.maxsize,
            precision=_DECIMALS,
            suppress_small=False,
            separator=", ",
            formatter={"object": self._show},
            threshold=_WHOLE_ARRAY,
            edgeitems=_EDGE if array.ndim < 3 else 1,
        )
        parts = [re.sub(r"\n\s*", " ", text)]
        if array.size > _WHOLE_ARRAY or (array.ndim > 1 and not array.size):
            parts.append(f"shape={array.shape}")
        if (kind := str(array.dtype)) not in _USUAL_TYPES or not array.size:
            parts.append(f"dtype={kind if kind.isidentifier() else repr(kind)}")
        return f"{'array' if array is value else name}({', '.join(parts)})"

    def of_labelled(self, value: Any) -> str:
        of_class = class_of(value)
        self.is_whole = of_class.module.partition(".")[0] == "pandas"
        if "pandas.DataFrame" in of_class.lineage:
            parts = [self._columns(value), *self._index(value.index)]
            size = f"shape={(len(value.index), len(value.columns))}"
        elif "pandas.Series" in of_class.lineage:
            parts = [self._cells(value._values), *self._index(value.index)]
            parts += [] if value.name is None else [f"name={self._show(value.name)}"]
            size = f"length={len(value.index)}"
        elif self.is_whole:
            parts, size = [self._cells(value)], f"length={len(value)}"
        else:
            return f"{of_class.name}(...)"
        return f"{of_class.name}({', '.join(parts if self.is_whole else [*parts, size])})"

    def _columns(self, frame: Any) -> str:
        def columns(part: slice) -> list[str]:
            numbers = range(len(frame.columns))[part]
            return [
                f"{self._show(label)}: {self._cells(frame._get_column_array(number))}"
                for label, number in zip(frame.columns[part].tolist(), numbers, strict=True)
            ]

        return f"{{{self._shortened(len(frame.columns), _WHOLE_COLUMNS, columns)}}}"

    def _index(self, index: Any) -> list[str]:
        is_default = class_of(index).name == "RangeIndex" and (index.start, index.step) == (0, 1)
        return [] if is_default else [f"index={self._cells(index, self._label)}"]

    def _cells(self, values: Any, show: Callable[[Any], str] | None = None) -> str:
        if class_of(values).module.partition(".")[0] not in ("numpy", "pandas"):
            self.is_whole = False
            return "[...]"

        def cells(part: slice) -> list[str]:
            return list(map(show or self._cell, values[part].tolist()))

        return f"[{self._shortened(len(values), _WHOLE_ROWS, cells)}]"

    def _shortened(self, count: int, limit: int, texts: Callable[[slice], list[str]]) -> str:
        if count <= limit:
            return ", ".join(texts(slice(None)))
        self.is_whole = False
        return ", ".join([*texts(slice(_EDGE)), "...", *texts(slice(-_EDGE, None))])

    def _cell(self, value: Any) -> str:
        if type(value) is float:
            value = round(value, _DECIMALS) if abs(value) > 0.1 else float(f"{value:.{_DECIMALS}g}")
        return self._show(value)

    def _label(self, value: Any) -> str:
        of_class = class_of(value)
        if of_class.name == "Timestamp" and is_scalar(of_class):
            return repr(str(value).removesuffix(" 00:00:00"))
        return self._cell(value)
