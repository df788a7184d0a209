"""Calls that are found in a project's other files."""

import pytest

from exerscope_core.source import parse
from exerscope_core.syntax.functions import find_function
from remind_core.examples.call_sites import find_calls

SHOP = """\
from decimal import Decimal
class Cart:
    def __init__(self, items): ...
    def total(self, tax: float): ...
    @property
    def size(self): ...
def price(amount, by=1): ...
"""
IMPORT = "from shop.cart import Cart, price\n"


def found(root, files, name="price"):
    for file, text in {"src/shop/cart.py": SHOP, **files}.items():
        (root / file).parent.mkdir(parents=True, exist_ok=True)
        (root / file).write_text(text)
    return find_calls(SHOP, find_function(parse(SHOP), name), root / "src/shop/cart.py", root)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (IMPORT + "def test():\n    assert price(2, by=3) == 6", ["price(2, by=3)"]),
        ("from shop.cart import price as p\np(1)", ["price(1)"]),
        ("from shop import cart\ncart.price(cart.Cart([]))", ["price(Cart([]))"]),
        ("import shop.cart\nshop.cart.price(1)", ["price(1)"]),
        ("from shop import price\nprice(1)", ["price(1)"]),
        ("from shop.cart import *\nprice(len('a'))", ["price(len('a'))"]),
        (IMPORT + "from decimal import Decimal\nprice(Decimal(1))", ["price(Decimal(1))"]),
        (IMPORT + "N = 2\ndef t():\n    x = [N]\n    x = x * 2\n    price(x)", ["price([2] * 2)"]),
        (IMPORT + "price([x for x in 'ab'])", ["price([x for x in 'ab'])"]),
        (
            IMPORT + "@mark.parametrize('a, b', [(1, 2), param(3, 4)])\ndef t(a, b): price(a, b)",
            ["price(1, 2)", "price(3, 4)"],
        ),
        (IMPORT + "@fixture\ndef n():\n    return 7\ndef t(n): price(n)", ["price(7)"]),
        ("from other import price\nprice(1)", []),
        ("def price(x): ...\nprice(1)", []),
        (IMPORT + "def t(unknown): price(unknown)", []),
        (IMPORT + "for n in range(3):\n    price(n)", []),
        (IMPORT + "price(1, 2, 3)", []),
        (IMPORT + "price(1", []),
    ],
)
def test_calls_are_rewritten_to_stand_in_the_functions_file(tmp_path, code, expected):
    assert [each.call for each in found(tmp_path, {"tests/test_a.py": code})][:-1] == expected


def test_tests_come_first_and_environments_are_left_out(tmp_path):
    files = {
        "src/shop/api.py": "from .cart import price\nprice(1)",
        "tests/test_a.py": IMPORT + "from fractions import Fraction\nprice(Fraction(2))",
        "env/pyvenv.cfg": "",
        "env/a.py": IMPORT + "price(3)",
    }
    assert [(s.call, s.origin, s.setup, s.file) for s in found(tmp_path, files)] == [
        ("price(Fraction(2))", "test", ("from fractions import Fraction",), "tests/test_a.py"),
        ("price(1)", "project", (), "src/shop/api.py"),
        ("price(amount=...)", "signature", (), None),
    ]


def test_a_method_gets_the_object_that_a_test_builds(tmp_path):
    code = (
        "class T:\n    def setUp(self):\n        self.cart = Cart([1])\n"
        "    def test(self):\n        self.cart.total(0.2), other.total(1)\n"
    )
    files = {"test_a.py": IMPORT + code}
    totals = [each.call for each in found(tmp_path, files, "total")]
    assert totals == ["Cart([1]).total(0.2)", "Cart([1]).total(tax=1.5)"]
    assert [each.call for each in found(tmp_path, files, "size")] == ["Cart([1]).size"]
