"""What the risk score looks at. No feature sees a recorded output, an id or a data set's name."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from exerscope_core.metrics.complexity import Complexity
from exerscope_core.metrics.constructs import Tag
from exerscope_core.metrics.halstead import Halstead

Part = Literal["construct", "complexity", "input"]
Score = Literal["code", "with_input", "with_answer"]
"""What is known: the code alone, a call and its evaluation, or a call and a model's answer."""


@dataclass(frozen=True)
class Feature:
    label: str
    part: Part
    eases: bool = False
    """True if more of this feature lowers the score. All other features can only raise it."""
    uncertain: bool = False
    """True if a fit may be allowed to turn that direction round."""


OCCURRENCES = {
    "if": Feature("conditions", "construct", uncertain=True),
    "for": Feature("for loops", "construct"),
    "while": Feature("while loops", "construct"),
    "try": Feature("exception handling", "construct", uncertain=True),
    "match": Feature("pattern matching", "construct"),
    "nested-if": Feature("nested ifs", "construct", uncertain=True),
    "nested-loop": Feature("nested loops", "construct"),
    "recursion": Feature("recursion", "construct"),
    "comprehension": Feature("comprehensions", "construct", uncertain=True),
    "arithmetic": Feature("arithmetic", "construct"),
    "division": Feature("division, powers and bit operations", "construct"),
    "subscript": Feature("indexing", "construct", uncertain=True),
    "slice": Feature("slicing", "construct"),
    "call": Feature("calls", "construct", uncertain=True),
    "position": Feature("counting and searching by position", "construct"),
    "text": Feature("cutting and joining text", "construct"),
    "reorder": Feature("reordering and removing items", "construct"),
    "mapping": Feature("dictionaries", "construct", eases=True, uncertain=True),
    "assignment": Feature("intermediate values", "construct"),
    "package-call": Feature("calls into packages", "construct"),
    "file-call": Feature("calls into other files", "construct"),
    "keyword": Feature("keyword arguments", "construct"),
    "type-test": Feature("tests of a value's type", "construct", eases=True),
    "early-return": Feature("early returns", "construct", eases=True),
    "object-call": Feature("calls on objects", "construct", uncertain=True),
    "attribute": Feature("reading attributes", "construct", uncertain=True),
    "state": Feature("changing an object's state", "construct"),
}
"""Each amount counts places in the code."""
BY_CHANCE = ("assignment", "package-call", "file-call", "keyword", "object-call", "state")
"""Of these, a place counts only as much as its line is likely to run."""
RETURNS = {
    "returns-boolean": Feature("returning true or false", "construct", eases=True),
    "returns-constant": Feature("returning a constant", "construct", eases=True),
    "returns-argument": Feature("returning what it was given", "construct", eases=True),
    "returns-self": Feature("returning the object itself", "construct"),
    "returns-collection": Feature("returning a collection", "construct"),
    "returns-object": Feature("returning what other code builds", "construct"),
    "returns-package": Feature("returning what a package builds", "construct"),
    "returns-text": Feature("returning text", "construct"),
    "returns-arithmetic": Feature("returning a calculation", "construct"),
    "returns-few-values": Feature("few possible results", "construct", eases=True),
}
"""Each amount is the chance of such a return. The last is 1 if the first two make up all."""
SIZES = {
    "logical-lines": Feature("length", "complexity"),
    "usual-lines": Feature("length", "complexity"),
    "cyclomatic": Feature("number of paths", "complexity"),
    "cognitive": Feature("depth of nesting", "complexity"),
    "volume": Feature("number of operations", "complexity"),
    "difficulty": Feature("variety of operations", "complexity"),
    "reach": Feature("the functions that it calls", "complexity"),
}
_CALL = {
    "input-size": Feature("size of the input", "input"),
    "input-decimals": Feature("long decimals in the input", "input"),
}
_RESULT = {
    "output-size": Feature("size of the result", "input"),
    "new-text": Feature("parts of the result that must be worked out", "input"),
    "digits": Feature("long numbers", "input"),
    "decimals": Feature("long decimals in the result", "input"),
    "text-output": Feature("a result that is text", "input"),
    "number-output": Feature("a result that is a number", "input"),
    "object-output": Feature("a result that holds an object or a dictionary", "input"),
    "empty-output": Feature("an empty collection as the result", "input"),
    "vague-output": Feature("a result with parts left out", "input"),
    "unlikely-output": Feature("a result of a kind that the code does not return", "input"),
    "output-items": Feature("size of the result", "input"),
    "boolean-output": Feature("a yes-or-no result", "input", eases=True),
    "trivial-output": Feature("an empty or yes-or-no result", "input", eases=True),
    "echo": Feature("a result that is spelt out in the call or the code", "input", eases=True),
}
_EVALUATION = {
    "steps": Feature("number of steps", "input"),
    "iterations": Feature("loop length", "input"),
    "unknown-output": Feature("a result that depends on the outside world", "input"),
}
_ONLY_IN_VERSION_1 = {
    "yes-or-no": Feature("returns only true or false", "construct", eases=True),
    "constant": Feature("returns a constant", "construct", eases=True),
    "lines": Feature("length", "complexity"),
}

_CODE = OCCURRENCES | RETURNS | SIZES
FEATURES = _CODE | _CALL | _RESULT | _EVALUATION | _ONLY_IN_VERSION_1
OUTSIDE = "outside:"
"""A feature with this before its name counts only in code that calls out of its file."""
FEATURES |= {OUTSIDE + name: feature for name, feature in FEATURES.items()}
FITTED: dict[Score, list[str]] = {
    "code": [*_CODE],
    "with_input": [*_CODE, *_CALL, *_RESULT, *_EVALUATION],
    "with_answer": [*_CODE, *_CALL, *_RESULT],
}


def calls_outside(amounts: Mapping[str, float]) -> bool:
    return bool(amounts.get("package-call") or amounts.get("file-call"))


@dataclass(frozen=True)
class Measures:
    """How much of each feature there is, and on which lines."""

    tags: list[Tag]
    complexity: Complexity
    halstead: Halstead
    amounts: dict[str, float]
    lines: dict[str, list[int]]
    from_callees: dict[str, float] = field(default_factory=dict)
    """The part of each amount that lies in the functions which this one calls."""
