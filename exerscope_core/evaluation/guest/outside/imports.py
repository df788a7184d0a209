"""The program's `import`, where a module that is not there becomes an unknown value."""

import ast
import builtins
import sys
from importlib.util import resolve_name
from types import ModuleType, SimpleNamespace
from typing import Any

from ..state import state
from ..unknowns.given import GivenValues
from ..unknowns.value import Unknown, named, origin_of

OF_PYTHON_2 = frozenset(
    """__builtin__ cPickle cStringIO StringIO ConfigParser Queue HTMLParser htmlentitydefs httplib
    urllib2 urlparse thread dummy_thread copy_reg UserDict""".split()  # noqa: SIM905
)
"""No Python 3 has these, so old code that tries them first goes the same way everywhere."""


class Importer:
    """Takes the place of `__import__`. Each engine says in `load` which modules it has."""

    def __init__(self, given: GivenValues) -> None:
        self.real = builtins.__import__
        self._given = given

    def __call__(
        self,
        name: str,
        globals: Any = None,
        locals: Any = None,
        fromlist: Any = (),
        level: int = 0,
    ) -> Any:
        # The interpreter's own imports pass a list, and seem to come from the running frame.
        if type(fromlist) is list or not state.is_caller():
            return self.real(name, globals, locals, fromlist, level)
        try:
            full = resolve_name("." * level + name, globals["__package__"]) if level else name
        except ImportError:  # The package that it is relative to is not in the workspace.
            return self.missing(name or "package", fromlist, globals)
        if (module := self.load(full, globals, fromlist or ())) is not None:
            return module
        return self.missing(full if fromlist else full.partition(".")[0], fromlist, globals)

    def load(self, name: str, namespace: Any, wanted: Any) -> Any:
        """What `__import__` gives for this absolute name, or `None` for an unknown module."""
        raise NotImplementedError

    def missing(self, name: str, wanted: Any, namespace: Any) -> Any:
        module = named(name)
        known = origin_of(module).known
        if name.partition(".")[0] in sys.stdlib_module_names:
            known |= _exceptions_in(sys.modules.get(name))
        elif name == "typing_extensions":
            import typing

            known |= {n: vars(typing)[n] for n in vars(typing)["__all__"] if n in vars(typing)}
        else:
            self._given.missing_module(module)
        if not wanted:
            return module
        names = _free_names(namespace) if "*" in wanted else wanted
        return SimpleNamespace(__all__=names, **{n: _member(module, n) for n in names})


def _member(module: Unknown, name: str) -> Any:
    origin = origin_of(module)
    if name in origin.known:
        return origin.known[name]
    return state.on_unknown(named(name, f"{origin.shown}.{name}"))


def _exceptions_in(real: ModuleType | None) -> dict[str, Any]:
    members = vars(real).items() if real else ()
    return {n: v for n, v in members if isinstance(v, type) and issubclass(v, BaseException)}


def _free_names(namespace: dict[str, Any]) -> list[str]:
    """What `import *` from an unknown module must be meant to bring."""
    assert state.modules
    sources = {source.module: source for source in state.modules.paths.values()}
    source = sources.get(namespace["__name__"], state.modules.entry)
    used = {node.id for node in ast.walk(ast.parse(source.text)) if isinstance(node, ast.Name)}
    return sorted(used - namespace.keys() - vars(builtins).keys())
