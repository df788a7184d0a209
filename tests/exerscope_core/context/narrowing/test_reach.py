"""A model is shown enough to get the real answer, and nothing that is marked `UNREACHED`."""

import textwrap

import pytest

from exerscope_core.context import load_program
from exerscope_core.program import Program
from exerscope_core.runs import run_many
from exerscope_core.traces.execution import Limits
from tests.support.projects import shown_text, write_project

CASES = {
    "a constant of a class": """
        class Config:
            '''UNREACHED'''
            PAGE = 20
            # UNREACHED: ask the administrator.
            DB_HOST = "UNREACHED"  # UNREACHED
            def connect(self): return helper()
        def helper(): return "UNREACHED"
        def f():
            '''UNREACHED'''
            return Config.PAGE
    """,
    "methods through self, super and a parameter": """
        class Base:
            RATE = 2
            def scale(self, x): return x * self.RATE + self.__own()
            def __own(self): return 1
            def other(self): return "UNREACHED"
        class Child(Base):
            RATE = 3
            def __init__(self): self.x = 1
            def scale(self, x): return super().scale(x)
            def __len__(self): return self.size
            @property
            def size(self): return 7
        class Stranger:
            RATE = "UNREACHED"
            N = 1
        def use(thing): return thing.scale(2), len(thing)
        def f(): return use(Child()), Stranger.N
    """,
    "members that use each other in the class body": """
        class C:
            LOW, HIGH = 1, 2
            SPAN = HIGH - LOW
            TABLE = {}
            TABLE["a"] = SPAN
            NAME = "UNREACHED"
            def add(self, other): return 5
            __add__ = add
        def f(): return C.TABLE, C() + 1
    """,
    "fields and the members of an enumeration": """
        import dataclasses, enum, typing
        class Size(enum.Enum):
            S = 1
            M = 2
            def label(self): return "UNREACHED"
        @dataclasses.dataclass
        class Point:
            x: int = 1
            KIND = "UNREACHED"
        class Pair(typing.NamedTuple):
            a: int = 1
            b: int = 2
        def f(): return list(Size), Point(), Pair()
    """,
    "names in text": """
        class C:
            a = 1
            c = 3
            d = "UNREACHED"
        def pick(thing, name): return getattr(thing, name)
        def f(): return pick(C, "a"), "{0.c}".format([C][0])
    """,
    "a computed name": """
        class Shell:
            def run(self, word): return getattr(self, "do_" + word)()
            def do_go(self): return 1
        class Limits:
            LOW = 1
            def unused(self): return "UNREACHED"
        def f(): return Shell().run("go"), getattr(Limits, "low".upper())
    """,
    "a library that calls back": """
        import ast, json
        class Names(ast.NodeVisitor):
            def visit_Name(self, node): self.found = node.id
        class Encoder(json.JSONEncoder):
            def default(self, o): return "?"
        class Sink:
            def write(self, text): self.text = text
        def f():
            names, sink = Names(), Sink()
            names.visit(ast.parse("x"))
            print(file=sink)
            return names.found, json.dumps(f, cls=Encoder), sink.text
    """,
    "a class that is listed": """
        class Config:
            A = 1
        def collect(kind):
            kind.names = [name for name in vars(kind) if name.isupper()]
            return kind
        @collect
        class Other:
            B = 2
        def f(): return [name for name in dir(Config) if name.isupper()], Other.names
    """,
    "an abstract class": """
        import abc
        class Shape(abc.ABC):
            @abc.abstractmethod
            def area(self):
                '''UNREACHED'''
            def name(self): return "UNREACHED"
        def f():
            try:
                return Shape()
            except TypeError:
                return "abstract"
    """,
    "a docstring that is read": """
        def g():
            '''Text.'''
        def f(): return g.__doc__
    """,
    "a mere annotation": """
        from __future__ import annotations
        class Service:
            def __init__(self): self.name = "UNREACHED"
        def f(service: Service | None = None): return service
    """,
}


@pytest.mark.parametrize("name", CASES)
def test_what_is_shown_gives_the_real_answer(name):
    code = textwrap.dedent(CASES[name])
    shown = shown_text(load_program(None, "f()", text=code, for_model=True))
    programs = [Program.from_code(text, "f()") for text in (code, shown)]
    expected, found = run_many(programs, limits=Limits(seconds=120), workers=1)
    assert expected.status == "returned", expected
    assert found.output == expected.output, shown
    assert "UNREACHED" not in shown


def test_lines_keep_their_numbers_and_one_line_marks_what_is_missing():
    code = "class C:\n    a = 1\n    b = 2\n    c = 3\n"
    program = load_program(None, "C.b", text=code, for_model=True)
    assert shown_text(program) == "class C:\n    ...  # Other members are not shown.\n    b = 2\n"
    assert program.entry.text == code


def test_a_module_that_is_passed_around_gives_what_is_named(tmp_path):
    files = {
        "main.py": "def load():\n    import tools\n    return tools\ndef f(): return load().used()",
        "tools.py": "def used(): return 1\ndef UNREACHED(): pass",
    }
    path = write_project(tmp_path, files) / "main.py"
    shown = shown_text(load_program(path, "f()", for_model=True))
    assert "def used" in shown and "UNREACHED" not in shown


def test_of_a_large_slice_only_evident_changes_are_shown():
    large = "\n" + "        text = 'some words that take up room in a prompt'\n" * 400
    code = """
        HANDLERS = {}
        def register(function): HANDLERS[function.__name__] = function
        class Admin:
            def reset(self): HANDLERS.clear()
        @register
        def double(x): return 2 * x
        HANDLERS["triple"] = None
        UNREACHED = Admin()
        def f(): return list(HANDLERS)
    """
    code = textwrap.dedent(code).replace("HANDLERS.clear()", f"{large}        HANDLERS.clear()")
    program = load_program(None, "f()", text=code, for_model=True)
    assert "UNREACHED" in program.entry.text and "UNREACHED" not in shown_text(program)
    assert "def double" in shown_text(program) and '"triple"' in shown_text(program)
