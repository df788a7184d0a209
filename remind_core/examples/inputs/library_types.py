"""The shapes of the types of Python and of common libraries, by qualified name."""

from collections.abc import Callable, Sequence

from remind_core.examples.inputs.shapes import (
    BOOLEAN,
    BYTES,
    FLOAT,
    INTEGER,
    NONE,
    TEXT,
    Field,
    Fixed,
    Form,
    Repeated,
    Scalar,
    Shape,
    dict_of,
    either,
    wrapped,
)

Spell = Callable[[str], str]
"""Gives the text by which a call can name something of a library."""

EMAIL = either(map(Fixed, ("'ada@example.com'", "'bob@example.org'")))
URL = either(map(Fixed, ("'https://example.com/a'", "'http://example.org'")))
FUNCTION = either(Fixed(f"lambda *args: {result}") for result in ("args[0]", "True", "None"))

_PATH = Scalar(str, ("a.txt", ".", "a/b.py"))
_DATE = (Scalar(int, (), (2020, 2030)), Scalar(int, (), (1, 12)), Scalar(int, (), (1, 31)))
_TIME = (Scalar(int, (), (0, 23)), Scalar(int, (), (0, 59)))
_COLUMN = wrapped("[", FLOAT, FLOAT, FLOAT, closing="]")
_PLAIN: dict[str, Shape] = {
    **dict.fromkeys(("int", "SupportsInt", "SupportsIndex", "Integral", "StrictInt"), INTEGER),
    **dict.fromkeys(("PositiveInt", "NonNegativeInt", "conint"), INTEGER),
    **dict.fromkeys(("float", "complex", "SupportsFloat", "PositiveFloat", "confloat"), FLOAT),
    **dict.fromkeys(("Number", "Real"), either([INTEGER, FLOAT])),
    **dict.fromkeys(("str", "AnyStr", "Text", "LiteralString", "StrictStr", "constr"), TEXT),
    **dict.fromkeys(("HttpUrl", "AnyUrl", "AnyHttpUrl"), URL),
    "Hashable": either([INTEGER, TEXT]),
    "bytes": BYTES,
    "bool": BOOLEAN,
    "NoneType": NONE,
    "EmailStr": EMAIL,
}
_WITH_PLAIN_TYPES = {
    "builtins",
    "typing",
    "typing_extensions",
    "collections",
    "numbers",
    "pydantic",
}
_LISTS = {"list", "sequence", "mutablesequence", "iterable", "collection", "reversible", "sized"}
_SETS = {"set", "abstractset", "mutableset", "container"}
_DICTS = {"dict", "mapping", "mutablemapping"}
_BUILT_FROM: dict[str, tuple[Shape, ...]] = {
    "builtins.bytearray": (BYTES,),
    "datetime.date": _DATE,
    "datetime.datetime": (*_DATE, *_TIME),
    "datetime.time": _TIME,
    "fractions.Fraction": (INTEGER, Scalar(int, (), (1, 12))),
    "io.StringIO": (TEXT,),
    "io.BytesIO": (BYTES,),
    "pathlib.Path": (_PATH,),
    "pathlib.PurePath": (_PATH,),
    "pathlib.PurePosixPath": (_PATH,),
    "pydantic.SecretStr": (TEXT,),
    "builtins.range": (INTEGER,),
    "numpy.array": (Repeated("list", FLOAT),),
    "pandas.Series": (Repeated("list", FLOAT),),
    "re.compile": (TEXT,),
}
_STANDS_FOR = {
    "numpy.ndarray": "numpy.array",
    "numpy.typing.NDArray": "numpy.array",
    "numpy.typing.ArrayLike": "numpy.array",
    "os.PathLike": "pathlib.Path",
    "re.Pattern": "re.compile",
    "typing.Pattern": "re.compile",
    "typing.IO": "io.StringIO",
    "typing.TextIO": "io.StringIO",
    "typing.BinaryIO": "io.BytesIO",
}


def library_shape(
    dotted: str, argument: Callable[[int], Shape], spell: Spell, keys: Sequence[str] = ()
) -> Shape | None:
    """`argument` gives the shapes within a generic type. `keys` are those that the code reads."""
    package, name = dotted.partition(".")[0], dotted.rpartition(".")[2]
    if package in _WITH_PLAIN_TYPES and (
        found := _PLAIN.get(name) or _generic(name, argument, spell)
    ):
        return found
    dotted = _STANDS_FOR.get(dotted, dotted)
    if dotted in _BUILT_FROM:
        return wrapped(f"{spell(dotted)}(", *_BUILT_FROM[dotted])
    match dotted:
        case "decimal.Decimal":
            return wrapped(f"{spell(dotted)}('", either([INTEGER, FLOAT]), closing="')")
        case "uuid.UUID":
            return wrapped(f"{spell(dotted)}(int=", Scalar(int, (), (0, 9)))
        case "datetime.timedelta":
            units = (
                Field(INTEGER, unit, f"{unit}=", True) for unit in ("days", "hours", "seconds")
            )
            return Form(f"{spell(dotted)}(", (*units,), ")")
        case "pandas.DataFrame":
            columns = (Field(_COLUMN, key, f"{key!r}: ") for key in keys or "ab")
            return wrapped(f"{spell(dotted)}(", Form("{", (*columns,), "}"))
        case "django.http.HttpRequest":
            factory = spell("django.test.RequestFactory")
            data = Field(dict_of(TEXT, TEXT), is_optional=True)
            return either(
                Form(f"{factory}().{verb}(", (Field(Fixed("'/'")), data), ")")
                for verb in ("get", "post")
            )
    return None


def _generic(name: str, argument: Callable[[int], Shape], spell: Spell) -> Shape | None:
    match name.lower():
        case kind if kind in _LISTS:
            return Repeated("list", argument(0))
        case kind if kind in _SETS:
            return Repeated("set", argument(0))
        case kind if kind in _DICTS:
            return dict_of(argument(0), argument(1))
        case "tuple":
            return Repeated("tuple", argument(0))
        case "frozenset":
            return wrapped("frozenset(", Repeated("set", argument(0)))
        case "iterator" | "generator":
            return wrapped("iter(", Repeated("list", argument(0)))
        case "deque" | "counter":
            made = spell("collections.deque" if name.lower() == "deque" else "collections.Counter")
            return wrapped(f"{made}(", Repeated("list", argument(0)))
        case "ordereddict":
            return wrapped(
                f"{spell('collections.OrderedDict')}(", dict_of(argument(0), argument(1))
            )
        case "defaultdict":
            opening = f"{spell('collections.defaultdict')}(None, "
            return wrapped(opening, dict_of(argument(0), argument(1)))
    return None
