import ast

import pytest

from exerscope_core.syntax.reachability import named_while_loading, reachable_code

CODE = """\
def helper(): return 1
def unused():
    return only_from_unused()
def only_from_unused(): pass
class A:
    def __len__(self): return 0
    def first(self): return sorted([], key=self.second)
    def second(self, x): return helper()
    @staticmethod
    def third():
        pass
"""


def kept(code, call):
    reached = reachable_code(code, call)
    assert reached.count("\n") == code.count("\n")
    return {n.name for n in ast.walk(ast.parse(reached)) if isinstance(n, ast.FunctionDef)}


@pytest.mark.parametrize(
    ("call", "names"),
    [
        ("helper()", "helper"),
        ("A().first()", "first second helper"),
        ("A.third()", "third"),
        ("list(map(unused, []))", "unused only_from_unused"),
        ("getattr(A(), 'first')()", "helper unused only_from_unused first second third"),
    ],
)
def test_names_are_followed_from_the_call(call, names):
    assert kept(CODE, call) == {"__len__", *names.split()}


@pytest.mark.parametrize(
    "code",
    [
        "@register\ndef g(): pass",
        "class V(Visitor):\n\tdef g(self): pass",
        "def g(): pass\nTABLE = {1: g}",
    ],
)
def test_what_may_be_called_indirectly_stays(code):
    assert kept(f"{code}\ndef f(): pass", "f()") == {"f", "g"}


def test_a_class_with_no_method_left_still_parses():
    assert kept("class A:\n\tdef g(self): pass\ndef f(): pass", "f()") == {"f"}


@pytest.mark.parametrize(
    ("code", "may_run"),
    [
        ("__all__ = ['f']\ndef g():\n    f()", False),
        ("class A:\n    class B:\n        def m(self):\n            f()", False),
        ("def g():\n    f()\nX = g()", True),
        ("def g(x=f()): ...", True),
        ("def g(x: f = f): ...", False),
        ("def g(x=f):\n    x()\ng()", True),
        ("@register\ndef g():\n    f()", True),
        ("class A(Enum):\n    def __init__(self):\n        f()", True),
        ("class A:\n    def __init_subclass__(cls):\n        f()", True),
        ("from a import f as g\ng()", True),
        ("getattr(a, 'f')()", True),
        ("globals()[NAME]()", True),
    ],
)
def test_what_may_run_while_modules_load(code, may_run):
    named = named_while_loading({"a.py": "def f(): ...", "b.py": code})
    assert (named is None or "f" in named) == may_run
