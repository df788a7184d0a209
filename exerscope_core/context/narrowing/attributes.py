"""The ways in which a piece of code can get at the members of a class."""

import ast
import re
from dataclasses import dataclass, field
from functools import lru_cache

from exerscope_core.syntax.effects import CALLED, Variables, arguments_of
from exerscope_core.syntax.names import Chain, chain_of

SELF = ("self",)
"""As a holder: the class that the code is a member of, or an instance of it."""

_DOTTED_NAME = re.compile(r"[\w.]+")
_FORMAT_ATTRIBUTE = re.compile(r"\.(\w+)(?=[^{}]{0,80}\})")
_OWN = [SELF, ("cls",), ("super",), ("self", "__class__")]


@dataclass
class Attributes:
    """A holder is the name of a class, of a variable that holds an instance of it, or `SELF`."""

    named: set[str] = field(default_factory=set)
    """Written after a dot but for `self.`, or as text that `getattr` or `format` could take."""
    prefixes: set[str] = field(default_factory=set)
    """Text such as `"visit_"`, from which a name may be put together."""
    taken: set[tuple[Chain, str]] = field(default_factory=set)
    """Each holder with an attribute that is taken from it."""
    called: set[tuple[Chain, str]] = field(default_factory=set)
    """Each holder with a method that is called on it."""
    handed: set[tuple[Chain, ast.expr]] = field(default_factory=set)
    """Each holder with a function that is given it."""
    searched: set[Chain] = field(default_factory=set)
    """The holders whose members are listed, or looked up by a computed name."""
    dispatches: bool = False
    """Whether the code may call what it finds so."""


@lru_cache(maxsize=4096)
def attributes_in(code: ast.AST) -> Attributes:
    nodes = list(ast.walk(code))
    variables, found = Variables(nodes), Attributes()
    prose = {node.value for node in nodes if isinstance(node, ast.Expr)}

    def holders(*objects: ast.expr) -> set[Chain]:
        chains = (one[:-1] if one[-1] == CALLED else one for one in variables.origins(objects))
        return {SELF if chain in _OWN else chain for chain in chains}

    for node in nodes:
        match node:
            case ast.Attribute(value=subject, attr=name):
                found.taken.update((holder, name) for holder in holders(subject))
                if chain_of(getattr(subject, "func", subject)) not in _OWN:
                    found.named.add(name)
                if name in ("__dict__", "__annotations__") and chain_of(subject) != SELF:
                    found.searched |= holders(subject)
            case ast.MatchClass():
                found.named.update(node.kwd_attrs)
            case ast.Constant(value=str(text)) if node not in prose:
                is_name = _DOTTED_NAME.fullmatch(text)
                found.named.update(text.split(".") if is_name else _FORMAT_ATTRIBUTE.findall(text))
                prefix = re.split("[{%]", text, maxsplit=1)[0]
                if prefix.isidentifier() and prefix.endswith("_") and prefix.strip("_"):
                    found.prefixes.add(prefix)
            case ast.Call(ast.Name("getattr" | "hasattr"), [subject, attribute, *_]):
                if not isinstance(attribute, ast.Constant):
                    found.searched |= holders(subject)
            case ast.Call(func=callee):
                found.handed.update((holder, callee) for holder in holders(*arguments_of(node)))
                if isinstance(callee, ast.Attribute):
                    found.called.update((holder, callee.attr) for holder in holders(callee.value))
                else:
                    is_variable = chain_of(callee) in variables.values
                    found.dispatches |= is_variable or not isinstance(callee, ast.Name)
    return found
