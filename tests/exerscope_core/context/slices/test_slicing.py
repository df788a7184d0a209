"""A slice gives the answer that the whole program gives, and holds nothing marked `UNNEEDED`."""

import textwrap
from dataclasses import replace

import pytest

from exerscope_core.context import load_program
from exerscope_core.context.loading import slice_program
from exerscope_core.program import EngineSettings, Program
from exerscope_core.runs import run_many
from exerscope_core.traces.execution import Limits
from remind_core.agents.masking import masked
from tests.support.projects import all_text, shown_text, write_project

ONE_FILE = {
    "helpers and constants": """
        import math, json as UNNEEDED
        SCALE = 2
        UNNEEDED_TOO = 3
        def helper(x): return math.floor(x * SCALE)
        def UNNEEDED_function(): return SCALE
        def f(): return helper(1.6)
        print("UNNEEDED", f())
        assert f() == 3, "UNNEEDED"
        if __name__ == "__main__":
            SCALE = "UNNEEDED"
    """,
    "a local hides a global": """
        data = ["UNNEEDED"]
        def f():
            data = [1]
            return [data for data in data]
    """,
    "items and methods": """
        TABLE, ORDER = {}, []
        TABLE["a"] = 1
        for key in "bc":
            TABLE[key] = 2
        for key in "de":
            print("UNNEEDED", key, len(TABLE), TABLE.get(key))
        TABLE.update(z=9)
        del TABLE["b"]
        ORDER += [1]
        def f(): return TABLE, ORDER
    """,
    "aliases": """
        ROWS = [[], []]
        first = ROWS[0]
        first.append(1)
        for row in ROWS:
            row.append(2)
        def rows(): return ROWS
        rows().append([3])
        def f(): return ROWS
    """,
    "a registering decorator": """
        HANDLERS = {}
        def register(function):
            HANDLERS[function.__name__] = function
            return function
        def named(name):
            return lambda function: HANDLERS.setdefault(name, function)
        @register
        def double(x): return 2 * x
        @named("other")
        def triple(x): return 3 * x
        @staticmethod
        def UNNEEDED(): HANDLERS.clear()
        def f(): return [handler(1) for handler in HANDLERS.values()]
    """,
    "a registry object": """
        class Registry:
            def __init__(self): self.found = []
            def get(self, function): self.found.append(function.__name__)
            __call__ = get
        registry = Registry()
        @registry.get
        def a(): pass
        @registry
        def b(): pass
        def f(): return registry.found
    """,
    "singledispatch": """
        from functools import singledispatch
        @singledispatch
        def show(x): return "any"
        @show.register
        def _(x: int): return "int"
        show.register(str, lambda x: "str")
        def f(): return show(1), show(""), show(None)
    """,
    "attributes of classes and functions": """
        class C: pass
        class D(C): seen = []
        def g(): pass
        def patch(kind): kind.c = 3
        C.a = 1
        setattr(C, "b", 2)
        patch(C)
        for kind in (C,):
            kind.d = 4
        D.seen.append(5)
        g.e = 6
        def f(): return C.a, C.b, C.c, C.d, D.seen, g.e
    """,
    "set-up functions": """
        import heapq
        LIMIT, HEAP, FILLED = 1, [], {}
        def configure():
            global LIMIT, MADE
            LIMIT, MADE = 2, 3
        def start(): configure()
        def fill(target): target["k"] = 1
        def total(values): return sum(values)
        start()
        fill(FILLED)
        heapq.heappush(HEAP, 4)
        print("UNNEEDED", total(HEAP))
        def f(): return LIMIT, MADE, HEAP, FILLED
    """,
    "state that an earlier call leaves": """
        def remember(x, seen=[]):
            seen.append(x)
            return seen
        class Counted:
            made = 0
            names = []
            def __init__(self):
                type(self).made += 1
        class Named(Counted):
            def __init__(self): self.names.append("n")
        def counter():
            count = 0
            def step():
                nonlocal count
                count += 1
                return count
            return step
        tick = counter()
        remember(1)
        Counted()
        Named()
        tick()
        def f(): return remember(2), Counted.made, Counted.names, tick()
    """,
    "objects that change when read": """
        import collections, itertools
        ids, groups = itertools.count(), collections.defaultdict(list)
        squares = (n * n for n in range(9))
        first = next(ids)
        groups["a"]
        for n in squares:
            break
        def f(): return next(ids), list(groups), next(squares)
    """,
    "subclass hooks": """
        class Plugin:
            found = []
            def __init_subclass__(cls): Plugin.found.append(cls.__name__)
        class A(Plugin): pass
        class B(A): pass
        class Shape: pass
        class Square(Shape): pass
        class UNNEEDED: pass
        def f(): return Plugin.found, [c.__name__ for c in Shape.__subclasses__()]
    """,
    "a metaclass": """
        NAMES = []
        class Meta(type):
            def __init__(cls, name, *rest): NAMES.append(name)
        class A(metaclass=Meta): pass
        class B(A): pass
        def f(): return NAMES
    """,
    "settings of libraries": """
        import logging, random, sys
        from decimal import Decimal, getcontext
        log = logging.getLogger("x")
        logging.basicConfig(format="UNNEEDED %(message)s")
        log.debug("UNNEEDED")
        sys.setrecursionlimit(5000)
        getcontext().prec = 3
        random.seed(1)
        random.random()
        def deep(n): return n and deep(n - 1)
        def f():
            log.debug("")
            return Decimal(1) / 3, random.random(), deep(2000)
    """,
    "changes that do not look like one": """
        import queue, struct
        class Task:
            after, reads = None, 0
            def __rshift__(self, other): other.after = "first"
            @property
            def next(self):
                self.reads += 1
        TABLE, ITEMS, DATA, jobs, a, b, c = {}, [], bytearray(1), queue.Queue(), Task(), Task(), 0
        dict.update(TABLE, a=1)
        list(map(ITEMS.append, "ab"))
        struct.pack_into("B", DATA, 0, 7)
        jobs.put(1)
        taken = jobs.get()
        a >> b
        seen = a.next
        def f(): return TABLE, ITEMS, DATA, jobs.qsize(), b.after, a.reads
    """,
    "a library's function that fills its argument, whatever its name": """
        import operator, pprint
        TABLE = {}
        operator.setitem(TABLE, "a", 1)
        pprint.pp([TABLE, "UNNEEDED"])
        def f(): return TABLE
    """,
    "log settings that are asked about": """
        import logging
        logging.basicConfig(level=logging.INFO)
        logging.addLevelName(5, "TRACE")
        def f(): return logging.getLogger("x").isEnabledFor(20), logging.getLevelName(5)
    """,
    "names found at run time": """
        def plus(x): return x + 1
        for name in "ab":
            globals()[name] = 5
        def f(): return globals()["plus"](a), eval("plus(b)")
    """,
    "a fallback import": """
        try:
            from no_such_module import fast
        except ImportError:
            def fast(): return "slow"
        try:
            import UNNEEDED
        except ImportError:
            pass
        def f(): return fast()
    """,
    "annotations and shared lines": """
        from __future__ import annotations
        from dataclasses import dataclass
        from typing import TYPE_CHECKING, ClassVar
        if TYPE_CHECKING:
            from UNNEEDED import Missing
        a = 1; b = 2
        @dataclass
        class P:
            total: ClassVar[int] = b
            x: Missing = a
        def f(): return P(), P.total
    """,
    "a star from the standard library": """
        from math import *
        def f(): return pow(2, 2), floor(2.5)
    """,
    "a sum of 600 terms": "X = " + "+".join(["1"] * 600) + "\ndef f(): return X",
}

PROJECTS = {
    "relative imports and re-exports": {
        "app/__init__.py": "from .tools import twice\nfrom .heavy import UNNEEDED",
        "app/heavy.py": "UNNEEDED = 1",
        "app/tools/__init__.py": "from .numbers import *",
        "app/tools/numbers.py": "__all__ = ['twice', 'UNNEEDED']\nUNNEEDED = 1\n"
        "def twice(x): return 2 * x",
        "app/api/__init__.py": "",
        "app/api/main.py": "from .. import twice\ndef f(): return twice(2)",
    },
    "a src layout": {
        "src/lib/__init__.py": "",
        "src/lib/base.py": "import enum\nclass Size(enum.Enum): S = 1\n"
        "class Base:\n def size(self): return Size.S\nUNNEEDED = 0",
        "tests/main.py": "import lib.base\nclass A(lib.base.Base): pass\n"
        "def f(): return A().size()",
    },
    "packages with no __init__": {
        "app/db/names.py": "NAME = 'n'\nUNNEEDED = 1",
        "app/api/near.py": "NEAR = 1",
        "app/api/main.py": "from app.db import names\nfrom .near import NEAR\n"
        "def f(): return names.NAME, NEAR",
    },
    "a cycle": {
        "main.py": "import other\nBASE = 1\ndef f(): return other.g()",
        "other.py": "import main\ndef g(): return main.BASE\ndef UNNEEDED(): pass",
    },
    "imports inside functions": {
        "main.py": "def f():\n import a as b\n from c import z\n return b.x, z\n"
        "def g():\n import UNNEEDED",
        "a.py": "x = 1\nUNNEEDED = 2",
        "c.py": "z = 3",
    },
    "an import for its side effect": {
        "main.py": "import plugins, UNNEEDED\nfrom registry import ALL\nimport patches\n"
        "import limits\ndef f(): return ALL, limits.MOST",
        "UNNEEDED.py": "print(1)",
        "plugins/__init__.py": "from . import one",
        "plugins/one.py": "import registry\nregistry.ALL.append(1)",
        "registry.py": "ALL = []",
        "patches.py": "import limits\nlimits.MOST = 2",
        "limits.py": "MOST = 1",
    },
    "a value that was copied before it changed": {
        "main.py": "import early, conf\nconf.V = 2\nimport late\ndef f(): return late.V",
        "early.py": "import late\nUNNEEDED = 1",
        "late.py": "from conf import V",
        "conf.py": "V = 1",
    },
    "stars that only a run can settle": {
        "main.py": "from a import *\nfrom b import *\ndef f(): return x, y, sqrt(4)",
        "a.py": "from math import *\nx = y = 1",
        "b.py": "x = y = 2\n__all__ = []\n__all__.append('y')",
    },
    "a module used as a value": {
        "main.py": "import importlib, a\n"
        "def f(): return getattr(a, 'x'), importlib.import_module('b').y",
        "a.py": "x = 1",
        "b.py": "y = 2",
    },
    "a part that the package loads": {
        "main.py": "import pkg\ndef f(): return pkg.part.y, pkg.lazy",
        "pkg/__init__.py": "from .part import x\ndef __getattr__(name): return name",
        "pkg/part.py": "x = 1\ny = 2",
    },
    "a function named as its module": {
        "main.py": "from pkg import sort\ndef f(): return sort([2, 1])",
        "pkg/__init__.py": "from .sort import sort",
        "pkg/sort.py": "def sort(x): return sorted(x)\nUNNEEDED = 1",
    },
    "a file that hides a library": {
        "main.py": "import calendar\ndef f(): return calendar.OWN",
        "calendar.py": "OWN = 1",
    },
}
CASES = {**{name: {"main.py": code} for name, code in ONE_FILE.items()}, **PROJECTS}


@pytest.mark.parametrize("name", CASES)
def test_a_slice_behaves_as_the_whole_does(tmp_path, name):
    write_project(tmp_path, CASES[name])
    path = tmp_path / next(file for file in CASES[name] if file.endswith("main.py"))
    part = load_program(path, "f()", workspace=tmp_path)
    whole = load_program(path, "f()", workspace=tmp_path, whole=True)
    shown = load_program(path, "f()", workspace=tmp_path, for_model=True)
    alone = [replace(masked(one), project=None) for one in (part, shown)]
    expected, found, as_shown = run_many([whole, *alone], limits=Limits(seconds=120), workers=1)
    assert expected.status == "returned", expected
    assert found.output == expected.output, all_text(part)
    assert "UNNEEDED" not in all_text(part)
    assert as_shown.output == expected.output, shown_text(shown)
    assert "UNNEEDED" not in shown_text(shown)
    assert slice_program(part).entry == part.entry
    assert set(slice_program(part).others) == set(part.others)


def sliced(code, call):
    return slice_program(Program.from_code(textwrap.dedent(code), call)).entry.text


def test_lines_keep_their_numbers_and_comments():
    code = 'import os\nX = """\n# text"""\n# About f.\ndef f():\n    return 1\nY = 2\n'
    assert sliced(code, "f()") == "\n\n\n# About f.\ndef f():\n    return 1\n"


def test_an_import_keeps_only_the_names_that_are_used():
    assert (
        sliced("from a import (\n  x,\n  y as z)\nv = z", "v")
        == "from a import y as z\n\n\nv = z\n"
    )


def test_a_main_function_that_only_reads_is_left_out():
    code = """
        PRICES = {"a": 1}
        def f(names):
            ordered = sorted(PRICES)
            ordered.append(0)
            total = PRICES["a"]
            total += 1
            return total
        def main(): print(f(input().split()))
        main()
    """
    assert "main" not in sliced(code, "f([])")


def test_other_routes_of_a_web_app_are_left_out():
    code = """
        from flask import Flask
        CONFIG = {"name": "x"}
        app = Flask(CONFIG["name"])
        @app.route("/")
        def view(): CONFIG.clear()
        def f(): return CONFIG
    """
    assert "app" not in sliced(code, "f()")


def test_a_script_stays_whole_and_keeps_what_its_imports_print(tmp_path):
    shown = "print('hi')\nimport pprint\npprint.pp(1)\nif 1: raise SystemExit\n"
    files = {"main.py": "import a\nx = 1\n", "a.py": f"{shown}UNNEEDED = 1"}
    program = load_program(write_project(tmp_path, files) / "main.py", None)
    assert [file.text for file in program.files] == ["import a\nx = 1\n", shown]


def test_a_log_on_standard_output_is_kept_for_a_script(tmp_path):
    files = {
        "main.py": "import logging, setup\ndef f(): logging.warning('a')\nf()",
        "setup.py": "import logging, sys\nlog = logging.basicConfig(stream=sys.stdout)",
    }
    path = write_project(tmp_path, files) / "main.py"
    assert "basicConfig" in all_text(load_program(path, None))


SHOP = {
    "shop.py": "class Cart:\n    def total(self): return 3\nUNNEEDED = 1",
    "start.py": "from shop import Cart\ndef make(): return Cart()\nUNNEEDED = 1",
}


@pytest.mark.parametrize(
    "setup", ["from shop import Cart\ncart = Cart()", "import start\ncart = start.make()"]
)
def test_an_object_from_the_set_up_brings_its_code(tmp_path, setup):
    path, settings = write_project(tmp_path, SHOP) / "shop.py", EngineSettings(setup=(setup,))
    program = load_program(path, "cart.total()", settings=settings, for_model=True)
    assert "def total" in program.entry.text and "def total" in program.entry.for_model
    assert ("def make" in all_text(program)) is ("start" in setup)
    assert "UNNEEDED" not in all_text(program)
