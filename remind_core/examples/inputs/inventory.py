"""The objects that exist once a program is loaded, which a call can simply name.

Source text cannot say what `app = create_app()` is, so the engine is asked.
"""

import ast
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass

from exerscope_core.context.slices.linking import Project
from exerscope_core.evaluation.probes import Prober

_MOST_NAMES = 60
_DESCRIBE = "' '.join(c.__name__ for c in type({0}).__mro__[:-1])"
_MEMBERS = "' '.join(n for n in dir({0}) if n[:1] != '_')[:4500]"
_HELD = f"[(k, {_DESCRIBE.format('v')}) for k, v in vars({{0}}).items() if k.isidentifier()][:60]"
_PLAIN = {"str", "bytes", "int", "float", "NoneType", "list", "tuple", "dict", "set", "frozenset"}
_NO_ARGUMENTS = {"type", "module", "function", "method", *_PLAIN}


@dataclass(frozen=True)
class Existing:
    text: str
    classes: tuple[str, ...]
    """The names of its class and of that one's bases."""
    members: frozenset[str] = frozenset()
    is_set_up: bool = False
    """The set-up names it, which is likely done so that calls can use it."""

    @property
    def name(self) -> str:
        return self.text.rpartition(".")[2].lstrip("_")


def take_inventory(project: Project, prober: Prober) -> list[Existing]:
    """The set-up's objects, those that they hold, and the entry file's. Raises `LoadingError`."""
    prepared = _made_by_calls(project.setup.tree.body)
    names = [*dict.fromkeys([*prepared, *_made_by_calls(project.entry.tree.body)])][:_MOST_NAMES]
    questions = [form.format(name) for name in names for form in (_DESCRIBE, _MEMBERS, _HELD)]
    answers: list[str | None] = []
    while questions[len(answers) :] and (probes := prober.probe(questions[len(answers) :])):
        answers += [probe.output for probe in probes]
    found, held = [], []
    for name, at in zip(names, range(0, len(answers) - 2, 3), strict=False):
        with suppress(ValueError, SyntaxError, TypeError, AttributeError):
            classes, members = (ast.literal_eval(text or "''") for text in answers[at : at + 2])
            found.append(
                Existing(name, (*classes.split(),), frozenset(members.split()), name in prepared)
            )
            for key, classes in (
                ast.literal_eval(answers[at + 2] or "[]") if name in prepared else ()
            ):
                held.append(Existing(f"{name}.{key}", (*classes.split(),)))
    return [one for one in (*found, *held) if one.classes and _NO_ARGUMENTS.isdisjoint(one.classes)]


def _made_by_calls(body: Iterable[ast.stmt]) -> Collection[str]:
    return [
        target.id
        for node in body
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value
        if any(isinstance(part, ast.Call) for part in ast.walk(node.value))
        for whole in (node.targets if isinstance(node, ast.Assign) else [node.target])
        for target in getattr(whole, "elts", [whole])
        if isinstance(target, ast.Name)
    ]
