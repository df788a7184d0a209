"""Gives the trial's time to extension modules, such as numpy, that ask the C library for it.

Such a call passes neither a Python function nor the kernel, so nothing else can see it. On 64-bit
Linux, the module's table of imported functions (its ELF offset table) is pointed at our own.
"""

import _imp
import os
import struct
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from itertools import count, takewhile
from typing import Any

from ..outside.guards import guard

_STRINGS, _SYMBOLS, _RELOCATIONS = 5, 6, {7: 8, 23: 2}
"""Tags in ELF's dynamic section. Each table of relocations has another tag for its size."""
_WALL_CLOCKS = (0, 5)  # CLOCK_REALTIME and CLOCK_REALTIME_COARSE
_READ_AND_WRITE = 3


def redirect_extensions(read_nanoseconds: Callable[[], int]) -> None:
    def create(real: Any, spec: Any, *arguments: Any) -> Any:
        module = real(spec, *arguments)
        if spec.name not in sys.stdlib_module_names:
            with suppress(ImportError):  # Python can be built without `ctypes`.
                _redirect(spec.origin, read_nanoseconds)
        return module

    if sys.platform == "linux" and sys.maxsize > 2**32:
        guard(_imp, "create_dynamic", create)


def _redirect(path: str, read: Callable[[], int]) -> None:
    import ctypes as c

    library, page = c.CDLL(os.path.abspath(path), os.RTLD_NOW), os.sysconf("SC_PAGE_SIZE")
    slots = list(_imported_functions(library._handle))
    # Our functions take the GIL, on which a module's own threads could deadlock.
    for name, slot in [] if b"pthread_create" in dict(slots) else slots:
        function, start = _clock_functions(read).get(name), c.c_void_p(slot - slot % page)
        if function and c.pythonapi.mprotect(start, page, _READ_AND_WRITE) == 0:
            c.c_void_p.from_address(slot).value = c.cast(function, c.c_void_p).value


def _imported_functions(handle: int) -> Iterator[tuple[bytes, int]]:
    """Each name, and where the library keeps its address. The handle is a `struct link_map`."""
    from ctypes import string_at

    def read(layout: str, address: int) -> Any:
        return struct.unpack(layout, string_at(address, struct.calcsize(layout)))

    base, _, dynamic = read("QQQ", handle)
    tags = dict(takewhile(lambda tag: tag[0], (read("QQ", at) for at in count(dynamic, 16))))
    # glibc has added the base to these addresses, and musl has not.
    tables = {tag: at if at > base else base + at for tag, at in tags.items()}
    for tag in _RELOCATIONS.keys() & tags.keys():
        relocations = string_at(tables[tag], tags[_RELOCATIONS[tag]])
        for offset, symbol in struct.iter_unpack("Q4xI8x", relocations):
            if symbol:
                (name,) = read("I", tables[_SYMBOLS] + 24 * symbol)
                yield string_at(tables[_STRINGS] + name), base + offset


@cache  # This also keeps the functions alive.
def _clock_functions(read: Callable[[], int]) -> dict[bytes, Any]:
    from ctypes import CFUNCTYPE, POINTER, c_int, c_long, pythonapi

    def store(target: Any, *numbers: int) -> int:
        for index, number in enumerate(numbers if target else ()):
            target[index] = number
        return 0

    def time(target: Any) -> int:
        store(target, seconds := read() // 10**9)
        return seconds

    def gettimeofday(target: Any) -> int:
        return store(target, *divmod(read() // 1000, 10**6))

    def clock_gettime(clock: int, target: Any) -> int:
        if clock in _WALL_CLOCKS:
            return store(target, *divmod(read(), 10**9))
        return int(pythonapi.clock_gettime(clock, target))

    return {
        b"time": CFUNCTYPE(c_long, POINTER(c_long))(time),
        b"gettimeofday": CFUNCTYPE(c_int, POINTER(c_long))(gettimeofday),
        b"clock_gettime": CFUNCTYPE(c_int, c_int, POINTER(c_long))(clock_gettime),
    }
