"""The part of Python that is the same in WebAssembly and in the real 3.10 to 3.14.

`test_portability.py` tries each name on all of them. To add one, add it here and run that.
"""


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


BUILTINS = _names(
    """abs all any ascii bin bool bytearray bytes callable chr classmethod dict divmod enumerate
    filter float format frozenset hex id input int isinstance issubclass iter len list map max min
    next object oct ord pow print property range repr reversed round set slice sorted staticmethod
    str sum super tuple type zip exit quit Ellipsis NotImplemented __name__
    ArithmeticError AssertionError AttributeError BaseException EOFError Exception
    FileNotFoundError ImportError IndexError KeyError KeyboardInterrupt LookupError
    ModuleNotFoundError NameError NotImplementedError OverflowError RuntimeError StopIteration
    SystemExit TypeError UnboundLocalError UnicodeDecodeError UnicodeEncodeError ValueError
    ZeroDivisionError"""
)
ATTRIBUTES = _names(
    """capitalize casefold center count decode encode endswith expandtabs find format format_map
    index isalnum isalpha isascii isdecimal isdigit isidentifier islower isnumeric isprintable
    isspace istitle isupper join ljust lower lstrip maketrans partition removeprefix removesuffix
    replace rfind rindex rjust rpartition rsplit rstrip split splitlines startswith strip swapcase
    title translate upper zfill hex
    append clear copy extend insert pop remove reverse sort
    fromkeys get items keys popitem setdefault update values
    add difference difference_update discard intersection intersection_update isdisjoint issubset
    issuperset symmetric_difference symmetric_difference_update union
    bit_length bit_count appendleft popleft rotate most_common elements"""
)
SPECIAL_ATTRIBUTES = _names("__init__ __class__ __name__ __len__ __getitem__ __contains__")
KEYWORDS = _names(
    "key reverse default start sep end flush maxsplit keepends encoding errors base repeat maxlen"
)
MOST_ARGUMENTS = {"deepcopy": 1, "splitlines": 0}
"""With more than these, they are not known to be portable."""
MODULES = {
    "bisect": _names("bisect bisect_left bisect_right insort"),
    "collections": _names("Counter defaultdict deque"),
    "copy": _names("copy deepcopy"),
    "dataclasses": _names("dataclass"),
    "functools": _names("cache lru_cache reduce"),
    "heapq": _names("heapify heappop heappush nlargest nsmallest"),
    "itertools": _names("accumulate chain combinations permutations product zip_longest"),
    "math": _names("ceil comb factorial floor gcd inf isqrt lcm pi prod sqrt"),
    "string": _names("ascii_letters ascii_lowercase ascii_uppercase digits punctuation"),
}
TYPES = {
    "typing": _names(
        "* Any Callable Dict Iterable Iterator List Mapping Optional Sequence Set Tuple Union"
    ),
    "collections.abc": _names("Callable Collection Hashable Iterable Iterator Mapping Sequence"),
}
"""These can be imported, for annotations."""
