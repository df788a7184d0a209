"""Where a real run may give another result, no engine states one as fact."""

import pytest

from exerscope_core.program import Program
from exerscope_core.traces.values import same_value
from tests.support.evaluating import ending, function_of


class Because(str):
    """Stands for an undecided result whose reason has this text."""


ORDER = "The result depends on the order of a set"
UNSEEN = "something that differs between runs"

UNDECIDED = [
    ("return ''.join(c for c in set('abc'))", ORDER),
    ("return str({'a', 'b'})", ORDER),
    ("print({'a', 'b'})", ORDER),
    ("return max({'ab', 'cd', 'e'}, key=len)", ORDER),
    ("return list(frozenset('ab') | {'c'})", ORDER),
    ("return list(dict.fromkeys({'a', 'b'}))", ORDER),
    ("return list({'a', 'b'}) == ['a', 'b']", ORDER),
    ("import time; return time.time()", "time.time()"),
    ("import datetime; return datetime.datetime.now().year > 2000", "datetime.datetime.now().year"),
    ("import datetime; return datetime.date.today()", "datetime.date.today()"),
    ("import random; return random.random()", "random.random()"),
    ("import random; return random.Random().randint(1, 1000)", "random.Random().randint(1, 1000)"),
    ("import random; xs = [1, 2, 3]; ys = xs; random.shuffle(xs); return ys", "may change `xs`"),
    ("import uuid; return str(uuid.uuid4())", "uuid.uuid4()"),
    ("import secrets; return secrets.token_hex(4)", "secrets.token_hex(4)"),
    ("import random; return random.SystemRandom().random()", "random()"),
    ("return id(f)", "address or hash"),
    ("return hash('a') % 2", "hash"),
    ("return str(object())", "has an object's address"),
    ("print(object())", "prints an object's address"),
    ("import os; return os.environ.get('HOME')", (UNSEEN, "os.environ.get('HOME')")),
    ("import os; return os.path.exists('data.txt')", "os.path.exists('data.txt')"),
    ("import os.path; return os.path.abspath('a')", (UNSEEN, "os.path.abspath('a')")),
    ("import os; return os.path.expanduser('~')", "os.path.expanduser('~')"),
    ("import os; return os.cpu_count()", "os.cpu_count()"),
    ("from pathlib import Path; return Path('a').is_file()", "Path('a').is_file()"),
    ("from pathlib import Path; return list(Path('.').glob('*'))", ("list(...)", ".glob('*')")),
    ("import glob; return glob.glob('*')", "glob.glob('*')"),
    (
        "import configparser; c = configparser.ConfigParser(); c.read('a.ini'); "
        "return c.sections()",
        "c.read('a.ini')",
    ),
    (
        "import urllib.request; return urllib.request.urlopen('http://127.0.0.1:9').status",
        "urlopen(",
    ),
    (
        "import threading; xs = []; threading.Thread(target=xs.append, args=[1]).start(); "
        "return xs",
        "thread",
    ),
    ("return input()", "input()"),
    ("return vars(lib.parse())", "lib.parse().__dict__"),
    (
        "import io, zipfile; b = io.BytesIO(); zipfile.ZipFile(b, 'w').writestr('a', 'b')\n"
        "return b.getvalue()",
        "writestr(",
    ),
    ("return open('data.txt').read()", "open('data.txt').read()"),
    ("import os; return os.listdir(os.path.expanduser('~'))", "os.path.expanduser('~')"),
    (
        "import os; return os.path.exists(os.path.expanduser('~/.profile'))",
        "os.path.expanduser('~/.profile')",
    ),
    ("import socket; return socket.gethostname()", "socket.gethostname()"),
    ("import tempfile; return tempfile.mkdtemp()", (UNSEEN, "tempfile.mkdtemp()")),
    ("import random; return random.choice([1] * 999 + [2])", "random.choice(...)"),
    (
        "import os\ntry:\n    int(os.getenv('A', '1'))\nexcept ValueError:\n    return 0\nreturn 1",
        "os.getenv('A', '1')",
    ),
    (
        "import csv, io, time; b = io.StringIO(); csv.writer(b).writerow([time.time()])\n"
        "return b.getvalue()",
        "time.time()",
    ),
    (
        "import io, logging, time; b = io.StringIO(); log = logging.Logger('a')\n"
        "log.addHandler(logging.StreamHandler(b)); log.error('%s', time.time()); "
        "return b.getvalue()",
        "time.time()",
    ),
    (
        "import logging, sys; logging.basicConfig(stream=sys.stdout, format='%(asctime)s')\n"
        "logging.error('a')",
        (UNSEEN, "the date or the time"),
    ),
    ("return numpy.zeros(2)", "numpy.zeros(2)"),
    ("return isinstance(numpy.pi, float)", "numpy.pi"),
    ("return ','.join([numpy.name])", "numpy.name"),
    ("import json; return json.dumps({'a': numpy.pi})", "numpy.pi"),
    ("return f'{numpy.pi}'", "numpy.pi"),
    ("print(numpy.pi)", "numpy.pi"),
    ("return {'a': 1}[numpy.key]", "numpy.key"),
    ("xs = []; lib.call(lambda: xs.append(1)); return xs", "lib.call(...)"),
    ("click.echo('a'); return 1", "click.echo('a')"),
    ("return eval('list({3, 1, 10})')", "given as text"),
    ("xs = []; lib.on(xs.append); lib.emit(3); return xs", "may change `xs.append`"),
    (
        "xs = []\ndef g(out):\n    yield out.append(1)\nlib.drain(g(xs)); return xs",
        "may change `g(xs)`",
    ),
    ("try:\n    open('data.txt')\nexcept OSError:\n    return 0\nreturn 1", "open('data.txt')"),
    ("try:\n    import time; return int(time.time())\nexcept:\n    return 0", "time.time()"),
    ("import time\ntry:\n    assert time.time()\nfinally:\n    return 0", "time.time()"),
    (
        "import os\nwhile True:\n    try:\n        assert os.getpid()\n"
        "    except BaseException: pass",
        "os.getpid()",
    ),
    (
        "import os\ntry:\n    os.environ['A']\nexcept KeyError:\n    return 0\nreturn 1",
        "os.environ['A']",
    ),
    (
        "import os\nmatch os.getenv('A'):\n    case None:\n        return 0\nreturn 1",
        "os.getenv('A')",
    ),
]
"""Each with a part of its reason, or with one for the native engines and one for WebAssembly."""

BY_PYTHON = [
    "return list({3, 1, 2, 10})",
    "return {1, 2, 3}.pop()",
    "return list({1: 0, 2: 0, 3: 0}.keys() - {1})",
    "import ast; return list(ast.literal_eval('{1, 9}'))",
    "import time; return time.localtime(0).tm_hour",
    "import datetime; return datetime.datetime.fromtimestamp(0)",
    "import datetime; return datetime.datetime(2020, 1, 1).timestamp()",
    "import sys; return sys.maxsize",
    "import sys; return sys.platform",
    "import sys; return sys.version_info[:3]",
    "import sys; return sys.getsizeof([])",
    "from sys import argv; return len(argv)",
    "import struct; return struct.calcsize('P')",
    "import hashlib; return hashlib.new('sha512_256', b'').hexdigest()",
    "import zoneinfo; return zoneinfo.ZoneInfo('Europe/Oslo')",
    "return b'a'.decode('bz2')",
    "return len(range(2**40))",
    "return [name for name in dir(5) if name[0] != '_']",
    "return sorted(int.__dict__)",
    "return display(1)",
    "raise OSError(2, 'mine')",
    "return {1: 2}[1:2]",
    "def g():\n    '''a\n    b'''\nreturn g.__doc__",
    "return sum([0.1] * 10) == 1.0",
    "exec('x = 1'); return locals()['x']",
    "try:\n    return 1 // 0\nexcept ZeroDivisionError as error:\n    return str(error)",
    "import sys\ntry:\n    [].index(1)\nexcept ValueError:\n    return str(sys.exc_info()[1])",
    "import os; return 'HOME' in os.environ",
    "import os; return os.getenv('HOME') is None",
    "import collections; print(collections.OrderedDict(a=1))",
    "import enum; return 1 in enum.Enum('Colour', 'RED')",
    "import itertools; return list(itertools.batched('abc', 2))",
    "import datetime; return datetime.date(2024, 3, 5).strftime('%-d')",
    "return (5).is_integer()",
    "def g(x: Later): pass",
    "return '\\U0001fae8'.isprintable()",
]
"""The project's own Python has one answer to these, which WebAssembly cannot know."""

SET_UP = """
import os
LIMIT, OTHER = [3], []
def set_up():
    if os.getpid():
        {}
set_up()
"""

MAYBE = "import heapq, lib, os\n{}\nif os.getpid():\n    {}"
OF_A_CLASS = """
import os
class Box:
    size, items, label = 3, [], "a"
    @classmethod
    def grow(cls): cls.size += 1
if os.getpid():
    {}
LIMIT = Box.size + len(Box.items)
"""

DECIDED = [
    "return sorted({3, 1, 2, 10}), len({'a', 'b'}), {'a', 'b'} - {'a'}",
    "return sorted(list(set('hello')))",
    "total = 0\nfor n in {1, 5, 9}:\n    total += n\nreturn total",
    "return max(set('abb'), key='abb'.count)",
    "s = set('abc'); return all(a == b for a, b in zip(s, s))",
    "s = {1}; return type(s) is set, isinstance(s, set), type(s).__name__, frozenset(s), set()",
    "import copy; return copy.deepcopy([{1, 2}])",
    "s = {1, 2}\nfor n in s:\n    s.add(n + 9)",
    "return set().pop()",
    "return sum([0.1] * 10), sum(range(5)), sum([[1], [2]], []), sum(x for x in ())",
    "return 'あ'.encode('shift_jis'), 'é'.encode('cp1252'), 'a'.encode('utf-16-le')",
    "try:\n    'a'.encode('no such codec')\nexcept LookupError:\n    return 0",
    "try:\n    int('a')\nexcept ValueError as error:\n    return str(error)",
    "try:\n    raise ValueError('mine')\nexcept ValueError as error:\n    return str(error)",
    "try:\n    1 // 0\nexcept ZeroDivisionError as error:\n    return type(error).__name__",
    "try:\n    raise FileExistsError(2, '')\nexcept OSError as error:\n    return error.errno",
    "try:\n    from itertools import izip\nexcept ImportError:\n    return 0",
    "try:\n    import cStringIO\nexcept ImportError:\n    return 0",
    "import sys; return min(sys.maxsize, 5), sys.version_info >= (3, 8)",
    "import random; random.seed(7); return random.random(), random.choice('abcdef')",
    "import random; return random.Random(1).sample(range(99), 3)",
    "import datetime as d; return d.datetime.strptime('2020-02-29', '%Y-%m-%d').strftime('%A')",
    "import datetime as d; return d.datetime.fromtimestamp(0, d.timezone.utc).isoformat()",
    "import os; return os.path.splitext(os.path.basename('a/b.txt'))",
    "from pathlib import PurePosixPath as P; return P('a/b.txt').suffix",
    "import hashlib; return hashlib.sha256(b'a').hexdigest()",
    "import sqlite3; return sqlite3.connect(':memory:').execute('select 1 + 1').fetchone()",
    "import struct; return struct.pack('<l', 1)",
    "import logging; logging.getLogger('a').warning('%s', 1); logging.error('b'); return 1",
    "import time; start = time.time(); took = time.time() - start; text = f'{took:.1f}'; return 1",
    "import time; time.sleep(0.01); return 1",
    "import time; time.sleep(-1)",
    "import random; random.choice([])",
    "import logging; logging.warning('a', colour='red')",
    "import io, logging; b = io.StringIO(); log = logging.Logger('a')\n"
    "log.addHandler(logging.StreamHandler(b)); log.error('%s!', 1); return b.getvalue()",
    "import logging, time; logging.warning('%s', round(time.time(), 2)); return 1",
    "class S:\n    def exec(self, text): return 3\nreturn S().exec('select {1, 2}')",
    "import math; return math.exp(1000)",
    "a = []; b = a; return id(a) == id(b), id(a) == id(f)",
    "class P:\n    def __hash__(self): return hash('p')\nreturn len({P(), P()})",
    "import asyncio\n"
    "async def one(n):\n    await asyncio.sleep(n / 100)\n    return n\n"
    "async def both():\n    return await asyncio.gather(one(2), one(1))\n"
    "return asyncio.run(both())",
    "exit(3)",
    "import calendar; return calendar.weekday(2020, 1, 1) + 0, eval('1 + 1'), eval('{1, 2}')",
    "import sys; return sys.modules[__name__].f is f",
    "class P:\n    def __init__(self): self.a = 1\nreturn vars(P()), P().__dict__",
    "try:\n    from heapq import heapify_max\nexcept ImportError:\n    pass\nreturn 1",
]


@pytest.mark.parametrize(("body", "cause"), UNDECIDED)
def test_it_abstains(evaluated, body, cause):
    execution = evaluated(body, above="import click, lib, numpy")
    assert execution.status == "undecided", ending(execution)
    assert (cause if isinstance(cause, str) else cause[evaluated.is_wasm]) in ending(execution)
    assert execution.reason.message.endswith(".")
    assert (execution.output, execution.raises) == (None, None)


@pytest.mark.parametrize("body", DECIDED)
def test_it_agrees_with_a_real_run(evaluated, body):
    real = evaluated.real_run(function_of(body))
    assert real.decided
    execution = evaluated(body)
    assert same_value(ending(execution), ending(real))
    assert {condition.kind for condition in execution.conditions} <= {"python"}


@pytest.mark.parametrize("body", BY_PYTHON)
def test_only_the_projects_python_states_what_differs_between_pythons(evaluated, body):
    execution = evaluated(body)
    if evaluated.is_wasm:
        assert not execution.decided or "python" in {one.kind for one in execution.conditions}
    else:
        real = evaluated.real_run(function_of(body))
        assert (ending(execution), execution.stdout) == (ending(real), real.stdout)
        assert not execution.conditions


@pytest.mark.parametrize("body", [body for body in DECIDED if "exit" not in body])
def test_the_hooks_for_the_outside_world_change_no_result(evaluated, body):
    assert ending(evaluated(body, assume={"f(1)": "1"})) == ending(evaluated(body))


def test_the_reason_names_the_line_and_what_to_give(evaluated):
    reason = evaluated("import time\nnow = time.time()\nlater = now + 1\nreturn later").reason
    assert (reason.line, reason.expression) == (3, "time.time()")


def test_events_end_where_the_order_of_a_set_begins_to_show(evaluated):
    execution = evaluated("total = 0\nfor n in {'a', 'bb'}:\n    total += len(n)\nreturn total")
    assert (execution.output, execution.complete) == ("3", False)
    assert [event.set for event in execution.events] == [{"total": "0"}, {}]


@pytest.mark.parametrize(
    ("above", "expected"),
    [
        ("import numpy\nLIMIT = 3", "3"),
        ("import os\nMODE = os.environ['MODE'].lower()\nLIMIT = 3", "3"),
        ("import time\nLIMIT = int(time.time())", Because("`time.time()`")),
        ("import lib\nLIMIT = 3\nif lib.ON:\n    LIMIT = 4", Because("`lib.ON`")),
        ("import lib\nLIMIT = 3\nif lib.ON:\n    OTHER = 4", "3"),
        ("import os\nLIMIT = [3]\nif os.getpid():\n    LIMIT.append(4)", Because("`os.getpid()`")),
        ("try:\n    import lib\nexcept ImportError:\n    lib = None\nLIMIT = 3", "3"),
        ("from lib import Base\nclass Model(Base): pass\nLIMIT = 3", "3"),
        ("from lib import *", Because("`LIMIT`")),
        (
            "import lib\nclass A(lib.B):\n    @staticmethod\n    def n(): return 3\nLIMIT = A.n()",
            "3",
        ),
        ("import lib\nclass A(lib.B):\n    n = 3\nLIMIT = A().n", Because("`A` has a base class")),
        (SET_UP.format("OTHER.append(1)"), "[3]"),
        (SET_UP.format("LIMIT.append(1)"), Because("`os.getpid()`")),
        (SET_UP.format("global LIMIT; LIMIT = 4"), Because("`LIMIT`")),
        (MAYBE.format("LIMIT = 3", "del LIMIT"), Because("`os.getpid()`")),
        (MAYBE.format("LIMIT = 3", "globals()['LIMIT'] = 4"), Because("`os.getpid()`")),
        (MAYBE.format("LIMIT = [3]", "heapq.heappush(LIMIT, 1)"), Because("`os.getpid()`")),
        (MAYBE.format("LIMIT = [3]", "lib.fill(LIMIT)"), Because("`os.getpid()`")),
        (MAYBE.format("LIMIT = [3]", "lib.save(LIMIT)"), Because("`os.getpid()`")),
        (MAYBE.format("LIMIT = ALIAS = [3]", "ALIAS += [1]"), Because("`os.getpid()`")),
        (
            MAYBE.format("LIMIT, OTHER = [3], []", "for x in OTHER, LIMIT: x.clear()"),
            Because("`os.getpid()`"),
        ),
        (MAYBE.format("import math", "next(math.pi)") + "\nLIMIT = math.floor(3.5)", "3"),
        (OF_A_CLASS.format("Box.size += 1"), Because("`os.getpid()`")),
        (OF_A_CLASS.format("Box.items.append(1)"), Because("`os.getpid()`")),
        (OF_A_CLASS.format("Box.grow()"), Because("`os.getpid()`")),
        (OF_A_CLASS.format("setattr(Box, 'size', 4)"), Because("`os.getpid()`")),
        (OF_A_CLASS.format("Box.label = 'b'"), "3"),
        ("from math import *\nfrom os import *\nLIMIT = floor(pi)", "3"),
        ("from . import sibling\nLIMIT = 3", "3"),
        ("import random\nrandom.seed(1)\nLIMIT = random.randrange(9)", "2"),
        (
            "import lib, dataclasses, typing\n@dataclasses.dataclass\nclass Box:\n"
            "    size: int\n    data: typing.Optional[lib.Array[int]] = None\nLIMIT = Box(3).size",
            "3",
        ),
    ],
)
def test_a_modules_statement_matters_only_if_its_value_is_used(evaluated, above, expected):
    execution = evaluated("return LIMIT", above=above)
    if isinstance(expected, Because):
        assert (execution.status, execution.output) == ("undecided", None), ending(execution)
        assert expected in execution.reason.message
    else:
        assert (execution.status, execution.output) == ("returned", expected), ending(execution)


@pytest.mark.parametrize(
    ("above", "body"),
    [
        ("@lib.on\ndef listen(v): SEEN.append(v)", "lib.emit(3)"),
        ("def listen(v): SEEN.append(v)\nlib.on(listen)", "lib.emit(3)"),
        ("class Job(lib.Job):\n    def run(self): SEEN.append(1)", "Job().start()"),
    ],
)
def test_outside_code_may_call_a_function_that_it_was_given_earlier(evaluated, above, body):
    above = f"import lib, other\nSEEN = []\n{above}"
    found = ending(evaluated(f"{body}; return SEEN", above=above))
    assert found.startswith(f"undecided: `{body}` may call the program's own code")
    assert evaluated("other.emit(3); return SEEN", above=above).output == "[]"


@pytest.mark.parametrize(
    "read", ["os.read(0, 9)", "sys.stdin.buffer.read()", "open(0, 'rb').read()", "input().encode()"]
)
def test_a_script_reads_its_input_in_every_way(evaluated, read):
    program = Program.from_code(f"import sys, os\nprint({read})", stdin="1 2")
    assert evaluated.evaluate(program).stdout == "b'1 2'\n"
