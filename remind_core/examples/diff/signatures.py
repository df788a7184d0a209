"""Whether calls that fit a function's old signature still mean the same under its new one."""

import ast
from copy import deepcopy
from typing import NamedTuple

from exerscope_core.syntax.functions import Function, decorator_names
from exerscope_core.syntax.names import parameters
from exerscope_core.syntax.unparsing import unparse

_KINDS = {"staticmethod", "classmethod", "property", "cached_property"}


class Signatures(NamedTuple):
    is_comparable: bool
    sentence: str | None = None
    renamed: dict[str, str] | None = None
    """The new names of parameters, by their old ones."""


def compare_signatures(old: Function, new: Function) -> Signatures:
    before, after = old.node.args, new.node.args
    olds, news = ([a.arg for a in (*one.posonlyargs, *one.args)] for one in (before, after))
    renamed = {was: now for was, now in zip(olds, news, strict=False) if was != now}
    still_there = {*news, *(one.arg for one in after.kwonlyargs)}
    needed = {renamed.get(name, name) for name in _required(before)}
    is_comparable = (
        len(olds) <= len(news)
        and not any(was in still_there or now in olds for was, now in renamed.items())
        and _required(after) <= needed
        and {one.arg for one in before.kwonlyargs} <= still_there
        and (not before.vararg or (bool(after.vararg) and len(olds) == len(news)))
        and (not before.kwarg or bool(after.kwarg))
        and _is_property(old) == _is_property(new)
    )
    change = f"The signature changed from {_shown(old)} to {_shown(new)}"
    if not is_comparable:
        return Signatures(False, f"{change}, so the same call cannot be made of both.")
    is_same = [a.arg for a in parameters(before)] == [a.arg for a in parameters(after)]
    sentence = None if is_same else f"{change}. Only calls that fit both were compared."
    return Signatures(True, sentence, renamed)


def _required(signature: ast.arguments) -> set[str]:
    positional = [*signature.posonlyargs, *signature.args]
    keywords = zip(signature.kwonlyargs, signature.kw_defaults, strict=True)
    required = positional[: len(positional) - len(signature.defaults)]
    return {one.arg for one in (*required, *(one for one, default in keywords if not default))}


def _is_property(function: Function) -> bool:
    return any(name.endswith("property") for name in decorator_names(function.node))


def _shown(function: Function) -> str:
    bare = deepcopy(function.node.args)
    for one in parameters(bare):
        one.annotation = None
    kinds = "".join(f"@{name} " for name in decorator_names(function.node) if name in _KINDS)
    return f"`{kinds}{function.name}({unparse(bare)})`"
