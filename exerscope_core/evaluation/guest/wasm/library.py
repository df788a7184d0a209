"""Loads the standard library while the component is built. It has no files to load from later."""

import pkgutil
import sys
import warnings
from importlib import import_module

from ..state import state

COMPUTING = frozenset(
    """__future__ _bisect _collections _functools _heapq _operator _string _thread abc array ast
    asyncio base64 binascii bisect builtins calendar cmath codecs collections colorsys concurrent
    configparser contextlib contextvars copy copyreg csv dataclasses datetime decimal difflib email
    encodings enum fnmatch fractions functools graphlib gzip hashlib heapq hmac html http inspect io
    ipaddress itertools json keyword logging math ntpath numbers operator os pathlib pickle
    posixpath pprint queue quopri random re reprlib secrets shlex sqlite3 stat statistics string
    stringprep struct sys textwrap threading time token tokenize tomllib types typing unicodedata
    unittest urllib uuid warnings weakref xml zipfile zlib""".split()  # noqa: SIM905
)
"""A program gets these for real, behind guards. Every other module is the outside world."""

# These start something when they are imported, or nothing above needs them.
_LEFT_OUT = frozenset(
    """antigravity this idlelib turtle turtledemo tkinter test ensurepip venv pydoc pydoc_data
    _pyrepl pdb wsgiref xmlrpc __phello__ __hello__ _pydecimal _pyio profile cProfile pstats trace
    mailbox doctest""".split()  # noqa: SIM905
)
_unavailable: set[str] = set()


def load_library() -> None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for name in sorted(sys.stdlib_module_names - _LEFT_OUT):
            _load(name)
    sys.path.clear()
    sys.meta_path.append(_Unavailable())


def _load(name: str) -> None:
    try:
        module = import_module(name)
    except Exception:  # Not built for WebAssembly, or for another system.
        _unavailable.add(name)
        return
    for part in pkgutil.iter_modules(getattr(module, "__path__", [])):
        if part.name != "__main__":
            _load(f"{name}.{part.name}")


class _Unavailable:
    """Notices when library code asks for a module that only the sandbox lacks."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if state.modules and (name in _unavailable or "." not in name):
            state.need(f"WebAssembly does not have the module {name}.")
