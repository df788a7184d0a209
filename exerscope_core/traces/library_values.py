"""Compares values of which one may be a library's object, which can be spelt in many ways.

`0.5` may stand for `np.float64(0.5)`, `[1, 2]` for `array([1, 2])` and `'a'` for `Markup('a')`.
Such a pair is never equal and never unequal. But where the data in them differs, so do they.
"""

import math
import re
from collections import OrderedDict, deque
from collections.abc import Callable, Container
from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from functools import partial

from exerscope_core.traces.values import Opaque, compare, equal_values, parse_value

_SCALAR = re.compile(r"(u?int|long|float|double|complex)\d*|(bool|str|bytes)_?")
_SHORT_FLOATS = {"float16": 1e-3, "float32": 1e-6, "complex64": 1e-6}
"""With their relative precision."""
_TEXTS = frozenset({"Markup", "SafeString"})
_SEQUENCES = frozenset({"array", "matrix", "tensor", "Series", "Index"})
_MOMENTS = frozenset({"Timestamp", "datetime64"})
_STANDARD = re.compile(r"Decimal|UUID|compile|array|\w*Path|IPv[46]\w+|\w+Error|Exception")
"""Classes of the standard library whose text argument has one spelling."""
_MISSING = ("nan", "NaN", "NaT", "NA", "<NA>", "None")
_TRUTHS = {"True_": True, "False_": False}
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_SERIES_FOOTER = re.compile(r"(.*, )?dtype: (u?int\d+|float\d+|bool)")


def compare_data(a: str, b: str, own_classes: Container[str] = ()) -> bool | None:
    """As `values.compare`. The program's `own_classes` are held to one spelling."""
    verdict = compare(a, b)
    if verdict or not any(sign in a or sign in b for sign in "(_\n"):
        return verdict
    if _tables_differ(a, b):
        return False
    left, right = (_loosened(parse_value(text), own_classes) for text in (a, b))
    return False if equal_values(left, right) is False else None


class _Loose:
    """Equal to whatever may be a spelling of it, so that only inequality proves anything."""

    def __init__(self, data: object, fits: Callable[[object, object], bool]) -> None:
        self.data = data
        self._fits = fits

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Opaque):
            return False  # This is the search for an elision among a container's items.
        if isinstance(other, _Loose):
            return self._fits(self.data, other.data) or other._fits(other.data, self.data)
        return self._fits(self.data, other)

    __hash__ = object.__hash__


def _loosened(value: object, own: Container[str]) -> object:
    """The value, with the data of each library's object in the place of that object."""
    if isinstance(value, dict):
        items = ((_loosened(k, own), _loosened(v, own)) for k, v in value.items())
        return OrderedDict(items) if isinstance(value, OrderedDict) else dict(items)
    if isinstance(value, list | tuple | set | frozenset | deque):
        return type(value)(_loosened(item, own) for item in value)
    if not isinstance(value, Opaque):
        return value
    if value.name is None:
        return _without_call(value)
    arguments = tuple(_loosened(argument, own) for argument in value.arguments)
    if value.name in own:
        return replace(value, arguments=arguments)
    if value.keywords[:1] == (None,) and (loose := _library_object(value, arguments[0])):
        return loose
    if not _STANDARD.fullmatch(value.name):
        # A class parses such a text, and may write it otherwise: `Url('http://a.org/')`.
        arguments = tuple(
            _Loose(part, _fits_anything) if key is None and _has_text(part) else part
            for key, part in zip(value.keywords, arguments, strict=True)
        )
    return replace(value, arguments=arguments)


def _without_call(value: Opaque) -> object:
    """`np.True_`, or the table that a series of numbers is printed as."""
    if (last := value.text.rpartition(".")[2]) in _TRUTHS:
        return _Loose(_TRUTHS[last], _fits_scalar)
    *rows, footer = value.text.split("\n")
    if not rows or not _SERIES_FOOTER.fullmatch(footer):
        return value
    cells = [parse_value(row.split()[-1]) for row in rows if row.strip()]
    if cells and isinstance(cells[0], Opaque):
        del cells[0]  # The name of the index.
    return value if any(isinstance(c, Opaque) for c in cells) else _Loose(cells, _fits_cells)


def _library_object(value: Opaque, data: object) -> _Loose | None:
    name = value.name or ""
    if name in _SHORT_FLOATS:
        return _Loose(data, partial(_fits_rounded, relative=_SHORT_FLOATS[name]))
    if name in _TEXTS or _SCALAR.fullmatch(name):
        return _Loose(data, _fits_scalar if name in _TEXTS else _fits_converted)
    if name in _MOMENTS:
        return _Loose(data, _fits_moment)
    if name == "DataFrame":
        return _Loose(data, _fits_columns)
    if name not in _SEQUENCES or isinstance(data, str):  # `array('i', [1])` is Python's own.
        return None
    kind = str(dict(zip(value.keywords, value.arguments, strict=True)).get("dtype"))
    # Dates and durations are written as texts or as numbers, in any unit.
    return _Loose(data, _fits_anything if re.search("time|float16", kind) else _fits_cells)


def _has_text(value: object) -> bool:
    return isinstance(value, str) or (isinstance(value, list) and any(map(_has_text, value)))


def _fits_anything(_data: object, _other: object) -> bool:
    return True


def _fits_scalar(data: object, other: object) -> bool:
    return equal_values(data, other) is not False


def _fits_converted(data: object, other: object) -> bool:
    """A number may be made from a text, or be written as one: `float64('nan')`."""
    return isinstance(data, str) != isinstance(other, str) or _fits_scalar(data, other)


def _fits_moment(data: object, other: object) -> bool:
    try:
        moments = [datetime.fromisoformat(text) for text in (data, other)]  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return True
    return any(moment.tzinfo for moment in moments) or moments[0] == moments[1]


def _fits_columns(data: object, other: object) -> bool:
    if not (isinstance(data, dict) and isinstance(other, dict)):
        return other is not None
    return all(_fits_cells(cells, other[name]) for name, cells in data.items() if name in other)


def _fits_cells(data: object, other: object) -> bool:
    """An array's cells have one type, are printed rounded, and have many words for a gap."""
    data, other = (part.data if isinstance(part, _Loose) else part for part in (data, other))
    ours, theirs = _as_cells(data), _as_cells(other)
    if ours is not None and theirs is not None:
        is_elided = any(isinstance(c, Opaque) and c.text == "..." for c in (*ours, *theirs))
        return is_elided or (len(ours) == len(theirs) and all(map(_fits_cells, ours, theirs)))
    if ours is not None or theirs is not None:
        cells, single = (ours, other) if ours is not None else (theirs or [], data)
        is_cell = single is None or isinstance(single, int | float | complex)
        return not is_cell or all(_fits_cells(cell, single) for cell in cells)
    if _is_missing(data) or _is_missing(other):
        return all(_is_missing(part) or isinstance(part, Opaque | str) for part in (data, other))
    return _fits_rounded(data, other, relative=_SHORT_FLOATS["float32"])


def _as_cells(value: object) -> list[object] | None:
    return list(value) if isinstance(value, list | tuple) else None


def _is_missing(value: object) -> bool:
    return str(value).rpartition(".")[2] in _MISSING


def _fits_rounded(data: object, other: object, relative: float) -> bool:
    """Whether the number with fewer digits is the other one, rounded."""
    if isinstance(data, complex) or isinstance(other, complex):
        return all(
            _fits_rounded(getattr(data, part, data), getattr(other, part, other), relative)
            for part in ("real", "imag")
        )
    if not (isinstance(data, int | float) and isinstance(other, int | float)):
        return _fits_converted(data, other)
    if _fits_scalar(data, other):
        return True
    if not (isinstance(data, float) or isinstance(other, float)):
        return False
    try:
        slack = max(map(_rounding, (data, other)))
        return math.isclose(data, other, rel_tol=relative, abs_tol=slack)
    except OverflowError:
        return False


def _rounding(number: float) -> float:
    """How far off a number may be, going by its digits. `1.0` is not taken to be `1.4` rounded."""
    if not isinstance(number, float) or not math.isfinite(number):
        return 0.0
    digits = Decimal(repr(number)).normalize()
    coarsest = max(-2, digits.adjusted() - 3)  # Two decimals, or four digits as in 1.235e+05.
    return 0.51 * 10.0 ** min(int(digits.as_tuple().exponent), coarsest)


def _tables_differ(a: str, b: str) -> bool:
    """Whether two printed tables have the same words, but for a number that differs."""
    if "\n" not in a.strip() or "\n" not in b.strip() or _is_python(a) or _is_python(b):
        return False
    left, right = a.split(), b.split()
    pairs = [pair for pair in zip(left, right, strict=False) if pair[0] != pair[1]]
    if len(left) != len(right) or not all(_NUMBER.fullmatch(word) for p in pairs for word in p):
        return False
    return not all(_fits_cells(float(one), float(two)) for one, two in pairs)


def _is_python(text: str) -> bool:
    value = parse_value(text)
    return not isinstance(value, Opaque) or value.name is not None
