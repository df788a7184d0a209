import ast
import textwrap

import pytest
from radon.complexity import cc_visit

from exerscope_core.metrics.complexity import Complexity, complexity
from exerscope_core.metrics.constructs import constructs
from exerscope_core.source import lines_of, parse


def tags(code):
    text = textwrap.dedent(code)
    return [(t.construct, t.span.start_line) for t in constructs(parse(text), lines_of(text))]


def measured(code, name=None):
    tree = parse(code)
    node = next((n for n in ast.walk(tree) if name and getattr(n, "name", None) == name), tree)
    return complexity(node, lines_of(code))


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("x = 1", [("basic", 1)]),
        ("if a: b\nelif c: d", [("if", 1), ("if", 2)]),
        ("if a: b\nelse:\n  if c: d", [("if", 1), ("if", 3), ("nested-if", 3)]),
        ("if a:\n for x in y:\n  if c: d", [("if", 1), ("for", 2), ("if", 3), ("nested-if", 3)]),
        (
            "while a:\n with b:\n  for x in y: z",
            [("while", 1), ("for", 3), ("nested-loop", 3)],
        ),
        ("for x in y: z\nelse:\n while a: b", [("for", 1), ("while", 3)]),
        ("try: a\nexcept* E: b", [("try", 1)]),
        ("match a:\n case 1: b", [("match", 1)]),
        ("f(x for x in y)", [("comprehension", 1)]),
        ("def f(n):\n return f(n)", [("recursion", 2)]),
        ("def f(): g()\ndef g(): f()\ndef h(): f()", [("recursion", 1), ("recursion", 2)]),
        ("class A:\n def f(self): self.f()", [("recursion", 2)]),
        ("class A:\n @staticmethod\n def f(): A.f()", [("recursion", 3)]),
        ("class A:\n def open(self): open(self.p); self.q.open()", [("basic", 1)]),
    ],
)
def test_tags(code, expected):
    assert tags(code) == expected


def test_a_tag_carries_its_range():
    text = 'x = "é", [i for i in y]'
    (tag,) = constructs(parse(text), [text])
    assert text[tag.span.start_column : tag.span.end_column] == "[i for i in y]"


METHOD = '''\
class A:
\tclass B:
\t\t@staticmethod
\t\tdef f(xs):
\t\t\t"""Two lines
of prose."""
\t\t\t# A comment.

\t\t\tfor x in xs:
\t\t\t\tif x:
\t\t\t\t\treturn x
\t\tdef g(self): "Prose."; return 1
'''


def test_a_method_of_a_nested_class_and_the_whole_class():
    assert measured(METHOD, "f") == Complexity(lines_of_code=4, cyclomatic=3, cognitive=3)
    assert measured(METHOD, "g") == Complexity(lines_of_code=1, cyclomatic=1, cognitive=0)
    assert measured(METHOD, "A") == Complexity(lines_of_code=8, cyclomatic=4, cognitive=3)


@pytest.mark.parametrize(
    "body",
    [
        "return 1",
        "if a: b\n elif c: d\n else: e",
        "for x in y:\n  while x:\n   if z: break",
        "match a:\n  case 1: b\n  case 2: c\n  case _: d",
        "try: a()\n except E: b\n except F: c",
    ],
)
def test_cyclomatic_complexity_agrees_with_radon(body):
    code = f"def f():\n {body}\n"
    assert measured(code, "f").cyclomatic == cc_visit(code)[0].complexity


def test_a_sum_of_600_terms_is_measured():
    code = "def f():\n    return " + "+".join(["1"] * 600)
    assert measured(code, "f") == Complexity(2, 1, 0)
    assert tags(code) == [("basic", 1)]
