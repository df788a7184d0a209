"""The program's `import`: its own files, the library that only computes, and unknown modules."""

import ast
import builtins
import sys
from collections.abc import Callable
from importlib.util import resolve_name
from types import ModuleType, SimpleNamespace
from typing import Any

from .library import COMPUTING
from .scene import Need, scene
from .unknown import Unknown, named, origin_of

_OF_PYTHON_2 = frozenset(
    """__builtin__ cPickle cStringIO StringIO ConfigParser Queue HTMLParser htmlentitydefs httplib
    urllib2 urlparse thread dummy_thread copy_reg UserDict""".split()  # noqa: SIM905
)
_BY_SYSTEM = frozenset({"os", "pathlib"})


class Importer:
    """Takes the place of `__import__`."""

    def __init__(
        self, real: Any, on_missing: Callable[[Unknown, Need], None], *, windows: bool
    ) -> None:
        self._import = real
        self._on_missing = on_missing
        self._real = COMPUTING - _BY_SYSTEM if windows else COMPUTING

    def __call__(
        self,
        name: str,
        globals: Any = None,
        locals: Any = None,
        fromlist: Any = (),
        level: int = 0,
    ) -> Any:
        # The interpreter's own imports pass a list, and seem to come from the running frame.
        if type(fromlist) is list or not scene.is_caller():
            return self._import(name, globals, locals, fromlist, level)
        try:
            full = resolve_name("." * level + name, globals["__package__"]) if level else name
        except ImportError:  # The package that it is relative to is not in the workspace.
            return self._missing(name or "package", fromlist, globals)
        if full == "typing_extensions" and not self._is_own(full):
            return self._missing(full, fromlist, globals, like=sys.modules["typing"])
        if self._exists(full) or full in _OF_PYTHON_2:
            if full in _OF_PYTHON_2 and not self._is_own(full):
                raise ModuleNotFoundError(f"No module named {full!r}", name=full)
            module = self._import(name, globals, locals, fromlist, level)
            self._fill_package(full, module, fromlist or ())
            return module
        parent, _, last = full.rpartition(".")
        if not fromlist and self._exists(parent):
            module = self._import(parent, globals, locals, (), 0)
            setattr(sys.modules[parent], last, self._missing(full, (), globals))
            return module
        return self._missing(full if fromlist else full.partition(".")[0], fromlist, globals)

    def _is_own(self, name: str) -> bool:
        modules = scene.modules
        return modules is not None and (name in modules.names or name in modules.packages)

    def _exists(self, name: str) -> bool:
        top = name.partition(".")[0]
        if self._is_own(top):
            return self._is_own(name)
        return top in self._real and name in sys.modules

    def _fill_package(self, name: str, module: ModuleType, wanted: Any) -> None:
        """What a package of the program lacks may be a file that the program does not hold."""
        if self._is_own(name) and hasattr(module, "__path__"):
            for member in wanted:
                is_coming = f"{name}.{member}" in sys.modules
                if member != "*" and not is_coming and not hasattr(module, member):
                    setattr(module, member, self._missing(f"{name}.{member}", (), None))

    def _missing(self, name: str, wanted: Any, namespace: Any, like: object = None) -> Any:
        module = named(name)
        is_library = name.partition(".")[0] in sys.stdlib_module_names
        if not is_library:
            message = f"Whether `{name}` can be imported is not known in the sandbox."
            self._on_missing(module, Need(message, *scene.place(), name))
        _keep_exceptions(module, sys.modules.get(name) if is_library else None)
        if like:
            origin_of(module).known |= {
                n: vars(like)[n] for n in vars(like)["__all__"] if n in vars(like)
            }
        if not wanted:
            return module
        names = _free_names(namespace) if "*" in wanted else wanted
        return SimpleNamespace(__all__=names, **{n: _member(module, n) for n in names})


def _member(module: Unknown, name: str) -> Any:
    origin = origin_of(module)
    if name in origin.known:
        return origin.known[name]
    return scene.on_unknown(named(name, f"{origin.shown}.{name}"))


def _keep_exceptions(module: Unknown, real: ModuleType | None) -> None:
    for name, value in vars(real).items() if real else ():
        if isinstance(value, type) and issubclass(value, BaseException):
            origin_of(module).known[name] = value


def _free_names(namespace: dict[str, Any]) -> list[str]:
    """What `import *` from an unknown module must be meant to bring."""
    assert scene.modules
    source = scene.modules.sources.get(namespace["__name__"], scene.modules.entry)
    used = {node.id for node in ast.walk(ast.parse(source.text)) if isinstance(node, ast.Name)}
    return sorted(used - namespace.keys() - vars(builtins).keys())
