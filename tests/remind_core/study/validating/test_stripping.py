import ast
import gzip
import json

import pytest

from remind_core.study.problems import Problem
from remind_core.study.validating.solutions import code_in, prepare
from remind_core.study.validating.stripping import strip_documentation, strip_own_tests
from tests.support.shared import data

BODY = "def f(x):\n    return x\n"
HALF = "def half(x):\n    return x / 2\n"
STUB = f'import math\n\n{HALF}\ndef f(x):\n    """f(1) is 1."""\n'


@pytest.mark.parametrize(
    ("code", "stripped"),
    [
        ('"""Module."""\n\ndef f(x):\n    """f(1)\n    1"""\n\n    return x  # 1\n', BODY),
        ("\ufeff# f(1) == 1\r\ndef f(x):\r\n    # One.\r\n    return x\r\n", BODY),
        (
            'def f(x):\n    y = x\n    "f(1) == 1"\n    return y',
            "def f(x):\n    y = x\n    return y\n",
        ),
        ('class A:\n    """Doc."""\n    "More."\n', "class A:\n    pass\n"),
        ('def é(): "😋"  # c\n', "def é(): pass\n"),
        ('def f(): "a"; "b"; return 1\n', "def f(): pass; pass; return 1\n"),
        ('def f():\n    ("a"  # c\n     "b")\n    return 1\n', "def f():\n    return 1\n"),
        ('s = """a # b\n\n\n# c"""  # d\n', 's = """a # b\n\n\n# c"""\n'),
        (
            "x = [\n    1,  # one\n    # none\n]\n\x0c\ny = 2 # c\n",
            "x = [\n    1,\n]\n\x0c\ny = 2\n",
        ),
    ],
)
def test_documentation_goes_and_the_layout_stays(code, stripped):
    assert strip_documentation(code) == stripped


@pytest.mark.parametrize(
    "tests",
    [
        "assert f(1) == 1",
        "print(f(1))",
        "given = [1]\nwanted = 1\nresult = f(given)\nassert result == wanted",
        "def check(candidate):\n    assert candidate(1) == 1\ncheck(f)",
        "if __name__ == '__main__':\n    import doctest\n    doctest.testmod()",
        "def test():\n    assert f(1) == 1\ndef main():\n    test()\nmain()",
        "for x, y in [(1, 1)]:\n    assert f(x) == y",
        "import pytest\n@pytest.mark.slow\ndef test_f():\n    assert f(1) == 1",
    ],
)
def test_a_solutions_own_tests_go(tests):
    assert strip_own_tests(f"{BODY}\n{tests}\n", {"f"}) == BODY


@pytest.mark.parametrize(
    "code",
    [
        "T = []\nfor i in range(3):\n    T.append(i)\ndef g(): return T\ndef f(): return g()\n",
        "import sys\nsys.setrecursionlimit(9999)\n" + BODY,
        "from functools import cache\n" + BODY + "f = cache(f)\n",
        "T = [1]\ndef fill():\n    T.append(2)\nfill()\ndef f():\n    return T\n",
        "class N:\n    pass\nclass f:\n    pass\nf.kind = N\n",
    ],
)
def test_what_a_solution_needs_stays(code):
    assert strip_own_tests(code, {"f"}) == code


@pytest.mark.parametrize(
    ("solution", "prepared"),
    [
        ("    return x\n", "import math\n\n" + BODY),
        (BODY, BODY),
        (STUB + BODY, "import math\n\n" + BODY),
        (
            "def f(x):\n    return math.ceil(half(x))\n",
            f"import math\n{HALF}\ndef f(x):\n    return math.ceil(half(x))\n",
        ),
    ],
)
def test_a_solution_may_continue_its_stub_or_lean_on_it(solution, prepared):
    assert prepare(Problem("d", "1", tuple, stub=STUB), solution, {"f"}) == prepared


@pytest.mark.parametrize(
    "reply",
    [
        BODY,
        f"<think>```python\ndef f(x): ...\n```</think>\n```python\n{BODY}```",
        f"```py\ndef f(x): ...\n```\nNo:\n```\n{BODY}```\nUse:\n```python\nf({10**40})\n```",
        f"```python\n{BODY}",
    ],
)
def test_the_solution_in_a_reply(reply):
    assert code_in(reply, {"f"}).strip() == BODY.strip()


def test_stripping_humaneval_changes_nothing_else():
    class WithoutStrings(ast.NodeTransformer):
        def visit_Expr(self, node):
            return None if isinstance(node.value, ast.Constant) else node

    with gzip.open(data("HumanEval.jsonl.gz"), "rt") as file:
        for row in map(json.loads, file):
            code = row["prompt"] + row["canonical_solution"]
            wanted = WithoutStrings().visit(ast.parse(code))
            assert ast.dump(ast.parse(strip_documentation(code))) == ast.dump(wanted)
