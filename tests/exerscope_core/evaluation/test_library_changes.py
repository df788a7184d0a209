"""The sandbox is Python 3.14. What Python 3.11 does otherwise gets no result, and the rest does."""

import sys

import pytest

from exerscope_core import runs
from exerscope_core.values import same_value
from tests.support.evaluating import PATIENT, ending, evaluated, function_of

pytestmark = pytest.mark.skipif(
    sys.version_info >= (3, 12), reason="the sandbox behaves as this Python does"
)

BOX = "class Box:\n    size: int = 1\n"
PROPERTY = "class Box:\n    @classmethod\n    @property\n    def size(cls): return 3\n"
DIE = "import random\nrandom.seed(1)\nclass Die:\n    roll = random.randint\n"
JSON = "import json\ntry:\n    json.loads({!r})\nexcept ValueError as error:\n    return error.pos"

# A call that changed, and a neighbour that did not.
PAIRS = [
    (head + changed, head + same)
    for head, changed, same in [
        ("import random; random.seed(1); return random.randint(0, ", "8 / 2)", "8 // 2)"),
        ("import random; return random.Random(1).randrange(", "10.0)", "stop=9, start=1)"),
        ("from fractions import Fraction; return format(Fraction(1, 3)", ", '.2f')", ")"),
        ("from datetime import datetime; return datetime.min.strftime(", "'%Y')", "'%H')"),
        ("from datetime import time; return time.fromisoformat(", "'24:00')", "'23:24')"),
        ("import datetime as d; return d.datetime.fromisoformat('2024-01-24", "T24')", "')"),
        ("import datetime as d; return d.datetime.fromisoformat(", "'2024-01-24 24')", "None)"),
        ("import ipaddress; return str(ipaddress.ip_address(", "'::ffff:1.2.3.4'))", "'::1'))"),
        ("import urllib.parse as u; return u.urlsplit(", "'http:a').geturl()", "'/a').geturl()"),
        ("import urllib.parse as u; return u.urlunparse([", "'ftp', '', *'abcd'])", "*'abcdef'])"),
        ("from email.utils import parseaddr; return parseaddr(", "'a@b, c@d')", "'A <a@b>')"),
        ("from pathlib import Path; return Path(", "'a.').stem", "'a.b').stem"),
        ("import decimal; return decimal.", "MAX_PREC", "ROUND_UP"),
        ("from collections import OrderedDict as D; return [", "str(D(a=1))]", "D(a=1)['a']]"),
        ("from typing import Optional; return str(Optional[int]", ")", ".__args__)"),
        (BOX + "return ", "list(Box().__annotations__)", "list(Box.__annotations__)"),
        (BOX + "return hasattr(", "Box(), '__annotations__')", "Box, '__annotations__')"),
        (BOX + "return list(vars(Box).get(", "'__annotations__', ()))", "'other', ()))"),
        (BOX + "return ", "'__annotations__' in vars(Box)", "'size' in vars(Box)"),
        (DIE + "return Die().roll(1, ", "6.0)", "6)"),
        (PROPERTY + "return ", "Box.size == 3", "Box.__name__"),
    ]
] + [(JSON.format("[1,]"), JSON.format("[1 2]"))]


@pytest.mark.parametrize(("changed", "same"), PAIRS)
def test_it_abstains_only_where_the_library_changed(changed, same):
    execution = evaluated(changed)
    assert execution.status == "undecided", ending(execution)
    real = runs.run(function_of(same), limits=PATIENT)
    assert real.decided
    assert same_value(ending(evaluated(same)), ending(real))


@pytest.mark.parametrize(("changed", "same"), PAIRS)
def test_the_hooks_for_the_outside_world_change_neither(changed, same):
    assume = {"unused()": "1"}
    assert evaluated(changed, assume=assume).status == "undecided"
    assert ending(evaluated(same, assume=assume)) == ending(evaluated(same))


def test_the_reason_names_the_change_and_its_line():
    reason = evaluated("from datetime import time\nreturn time.fromisoformat('24:00')").reason
    assert (reason.line, reason.message) == (
        3,
        "Reading the hour 24 is not the same in Python 3.11 and the sandbox.",
    )
