import json
import sys
import threading
from textwrap import dedent

import pytest

from exerscope_core.errors import InputError
from exerscope_core.program import EngineSettings, Program
from exerscope_core.runs import run_many
from remind_core.examples.explore.exploring import explore
from remind_core.examples.search.budget import SearchOptions

AMPLE = 60
"""Seconds that no search here needs, so that a busy machine changes no result."""


@pytest.fixture
def explored(tmp_path):
    def run(code, function="f", *, seconds=AMPLE, options=None, **more):
        (path := tmp_path / "main.py").write_text(dedent(code))
        return explore(path, function, options=options or SearchOptions(seconds), **more)

    return run


COVERED = {
    "constants and a union": """
        def f(code: str | None, n: int):
            if code is None:
                return 0
            if code == "X-42" and n > 1000:
                raise ValueError(code)
            return n
    """,
    "a computed condition": """
        def f(n: int, text: str):
            if 3 * n + 7 == 10_000 and text.split("-")[-1] == "zed":
                return "both"
    """,
    "dataclasses and enums": """
        import enum, dataclasses, datetime
        class Tier(enum.Enum):
            BASIC, GOLD = 1, 2
            STAFF = 3
        @dataclasses.dataclass
        class Order:
            tier: Tier
            day: datetime.date
            prices: list[float] = dataclasses.field(default_factory=list)
        def f(orders: dict[str, "Order"]):
            for order in orders.values():
                if order.tier is Tier.GOLD and sum(order.prices) > 75:
                    return 1
                if order.day.month == 12:
                    return 2
    """,
    "no annotations": """
        def f(rows, limit):
            for row in rows:
                if row["name"].startswith("Dr") and row["age"] > limit:
                    return row
    """,
    "match and except": """
        from typing import Literal
        def f(kind: Literal["a", "b", "c"], text: str):
            match kind:
                case "a":
                    try:
                        return int(text)
                    except ValueError:
                        return None
                case "b":
                    return 2
    """,
    "a recursive class": """
        class Node:
            def __init__(self, value: int, left: "Node | None" = None):
                self.value, self.left = value, left
        def f(node: Node):
            if node.left and node.left.left:
                return node.value
    """,
}


@pytest.mark.parametrize("code", COVERED.values(), ids=COVERED)
def test_a_few_short_calls_cover_everything_as_they_do_in_a_real_run(explored, code):
    found = explored(code)
    assert (found.uncovered_lines, found.uncovered_branches) == ([], [])
    assert len(found.calls) <= 5
    assert max(len(one.call) for one in found.calls) < 130
    real = run_many([Program.from_code(dedent(code), one.call) for one in found.calls], workers=1)
    assert [(run.output, run.raises) for run in real] == [
        (one.execution.output, one.execution.raises) for one in found.calls
    ]


def test_a_method_gets_an_object_that_other_methods_have_prepared(explored):
    code = """
        class Stack:
            def __init__(self):
                self._items = []
            def push(self, item: int):
                self._items.append(item)
            def top(self):
                if not self._items:
                    raise IndexError("empty")
                return self._items[-1]
    """
    assert [one.call for one in explored(code, "top").calls] == [
        "Stack().top()",
        "(stack := Stack(), stack.push(0))[0].top()",
    ]


def test_the_set_up_provides_objects(explored):
    code = """
        import sqlite3
        def f(db: sqlite3.Connection):
            return db.execute("select 1").fetchone()
    """
    assert "No arguments could be built that f accepts" in explored(code).notes[0]
    settings = EngineSettings(setup=("import sqlite3; memory = sqlite3.connect(':memory:')",))
    assert [one.call for one in explored(code, settings=settings).calls] == ["f(memory)"]


def test_pydantic_and_django_models_are_built_from_their_fields(explored):
    code = """
        import pydantic
        from django.db import models
        class Account(models.Model):
            balance = models.IntegerField(default=0)
            class Meta:
                app_label = "bank"
        class Payment(pydantic.BaseModel):
            amount: int = pydantic.Field(gt=0)
        def f(account: Account, payment: Payment):
            if payment.amount > account.balance:
                return "declined"
            return "paid"
    """
    setup = "import django.conf; django.conf.settings.configure(); django.setup()"
    found = explored(code, settings=EngineSettings(python=sys.executable, setup=(setup,)))
    assert {one.execution.output for one in found.calls} == {"'declined'", "'paid'"}


def test_examples_decide_the_types_and_stay_as_they_were_written(explored):
    code = '''
        def f(a, b):
            """For instance, f("left", "right") -> "leftright"."""
            if len(a) > 6:
                return a
            return a + b
    '''
    calls = [one.call for one in explored(code).calls]
    assert sorted(calls) == ["f('aaaaaaa', 'a')", "f('left', 'right')"]


def test_an_exception_that_no_branch_shows_gets_a_call(explored):
    found = explored("def f(xs: list[int]):\n    return sum(xs) / len(xs)")
    assert [(one.call, one.execution.raises) for one in found.calls] == [
        ("f([0])", None),
        ("f([])", "ZeroDivisionError"),
    ]


REACH = """\
def f(n: int):
    if n == 77:
        return (
            "rare"
        )
    elif n != n:
        return "never"
    else:
        return 0
"""


@pytest.mark.parametrize("engine", ["auto", "wasm"])
@pytest.mark.parametrize(("line", "call"), [(4, "f(77)"), (8, "f(0)")])
def test_reach(explored, engine, line, call):
    found = explored(REACH, reach=line, settings=EngineSettings(engine=engine))
    assert [one.call for one in found.calls] == [call]


def test_a_line_that_is_not_reached_or_not_in_the_function(explored):
    found = explored(REACH, reach=7, seconds=0.2)
    assert not found.calls
    assert "reaches line 7" in found.notes[0]
    with pytest.raises(InputError, match="Line 40 is not in f, which has lines 1 to 9"):
        explored(REACH, reach=40)


def test_an_endless_call_is_named_and_not_offered(explored):
    found = explored("def f(n: int):\n    while n == 0:\n        pass\n    return n", seconds=1)
    assert "f(0)" not in [one.call for one in found.calls]
    assert found.notes[0].startswith("f(0) gave no answer.")


def test_what_depends_on_the_world_is_not_stated_as_fact(explored):
    code = """
        import os, time
        def f(n: int):
            if n:
                return time.time() > 5
            os.remove("main.py")
    """
    found = explored(code, seconds=1)
    assert sorted(one.status for one in found.calls) == ["conditional", "undecided"]
    assert (found.calls[0].program.project.root / "main.py").exists()


def test_cancelling_keeps_what_was_found(explored):
    cancel = threading.Event()
    options = SearchOptions(AMPLE, progress=lambda at: at.calls and cancel.set(), cancel=cancel)
    found = explored(REACH, options=options)
    assert found.cancelled
    assert [(one.call, one.execution.output) for one in found.calls] == [("f(0)", "0")]


def test_buffers_and_given_calls(explored, tmp_path):
    unsaved = "def f(s: str):\n    if s[::-1].upper() == 'TERCES A':\n        return 1\n"
    found = explored(
        "def f(): pass",
        reach=3,
        buffers={tmp_path / "main.py": unsaved},
        calls=lambda path, name: ["f(((", "f('a secret')"],
    )
    assert [one.call for one in found.calls] == ["f('a secret')"]


def test_a_models_calls_count_only_if_evaluation_bears_them_out(explored):
    code = """\
        import zlib
        def f(s: str):
            if zlib.crc32(s.encode()) == 0x0D4A1185:
                return 1
            if zlib.crc32(s.encode()) == 1:
                return 2
    """
    asked = []

    def ask(request):
        asked.append(request.messages[-1].content)
        return json.dumps({"calls": ["f('wrong')", "f('hello world')", "f(", 3]})

    found = explored(code, seconds=0.2, ask=ask)
    assert asked[0].endswith("Lines to reach: 4, 6")
    assert "f('hello world')" in [one.call for one in found.calls]
    assert found.uncovered_lines == [6]
