"""Splitting a file by its layout finds what Python's parser finds, and survives broken lines."""

import argparse
import ast
import asyncio.base_events
import dataclasses
import inspect
import typing

import pytest

from exerscope_core.risk.file_measures import FileMeasures
from exerscope_core.risk.profile import load_profile
from exerscope_core.risk.score import assess_function
from exerscope_core.syntax.functions import functions
from remind_server.lsp.state import function_risks
from remind_server.lsp.state.error_recovery import repair
from remind_server.lsp.state.function_risks import Analysis

AWKWARD = '''\
"""A docstring.

def not_a_function():
    pass
"""
@decorate(
    1,
)
# A comment between.
@other
def first(
    a,
):
    text = """
def in_a_string():
"""
# A comment at the margin.
    return [
1, "(", \\
2]
if flag:
    def second(): return '"""'
else:
\tclass A:
\t\tclass B:
\t\t\tasync def third(self):
\t\t\t\tdef fourth(): pass
\f
try:
    pass
except (
    OSError
):
    def fifth(): return 1 + \\
2
match x:
    case 1:
        def sixth(): ...
'''

WHOLE = '''\
def before():
    """First."""
    return 1

class Box:
    def left(self):
        """Second."""
        return 2

    def middle(self):
        x = 3

    def right(self):
        """Third."""
        return (4)

def after():
    """Fourth."""
    return 5
'''


def found(text):
    return [(d.qualname, d.line + 1) for d in Analysis().definitions(text, load_profile())]


@pytest.mark.parametrize("source", [AWKWARD, argparse, dataclasses, typing, asyncio.base_events])
def test_the_functions_are_those_of_the_parser(source):
    text = source if isinstance(source, str) else inspect.getsource(source)
    assert found(text) == [(f.qualname, f.node.lineno) for f in functions(ast.parse(text))]


@pytest.mark.parametrize(
    "typed",
    ["x = (3,", "x = [f(", 'x = "open', 'x = """open', "if x", "x = 3)", "x = 3 + \\", "def ", "@"],
)
def test_a_half_typed_line_costs_only_its_function(typed):
    text = WHOLE.replace("x = 3", typed)
    assert [name for name, _ in found(text)] == ["before", "Box.left", "Box.right", "after"]
    repaired = repair(text)
    assert len(functions(ast.parse(repaired.text))) == 4
    assert repaired.text.count("\n") == text.count("\n")


@pytest.mark.parametrize("typed", ["x = (", "def half(", "class ", "'''", '"""', "@", "for x in"])
@pytest.mark.parametrize(("indent", "following"), [("", "def after"), ("    ", "    def right")])
def test_a_half_typed_line_between_functions_costs_at_most_the_next(typed, indent, following):
    text = WHOLE.replace(following, f"{indent}{typed}\n\n{following}")
    lost = {name for name, _ in found(WHOLE)} - {name for name, _ in found(text)}
    assert len(lost) == (typed == "@")


def test_an_edit_analyses_only_its_own_function(monkeypatch):
    cache, assessed = Analysis(), []
    cache.definitions(WHOLE, load_profile())
    read_body = function_risks.read_body
    monkeypatch.setattr(
        function_risks,
        "read_body",
        lambda node, *rest: assessed.append(node.name) or read_body(node, *rest),
    )
    edited = cache.definitions("\n" + WHOLE.replace("x = 3", "x = 30"), load_profile())
    assert assessed == ["middle"]
    assert [each.line for each in edited] == [1, 6, 10, 13, 17]


def test_after_each_edit_the_editor_ranks_as_the_command_does():
    text = "from os import (\n    load,\n)\ndef a(x):\n    return b(load(x))\ndef b(x):\n    pass\n"
    edits = [("pass", "return x.split(x.find(1))"), ("from os", "from .os"), ("def b", "def c")]
    cache, profile, seen = Analysis(), load_profile(), []
    for old, new in [("", ""), *edits]:
        text = text.replace(old, new)
        file = FileMeasures(text, "a.py")
        risks = [assess_function(file, function, profile) for function in file.functions]
        shown = [(each.risk.rank, each.risk_title) for each in cache.definitions(text, profile)]
        assert shown == [(risk.rank, risk.title()) for risk in risks]
        seen.append(shown[0])
    assert len(set(seen)) > 2
