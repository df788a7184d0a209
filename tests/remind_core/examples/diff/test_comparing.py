import threading

import pytest

from exerscope_core.errors import InputError
from exerscope_core.program import EngineSettings
from remind_core.examples.diff.comparing import compare
from remind_core.examples.search.budget import SearchOptions
from tests.support.repositories import edited_repository, git

AMPLE, BRIEF = 60, 0.2
"""Seconds for a search that finds something, however busy the machine, and for one that cannot."""


@pytest.fixture
def compared(tmp_path):
    def run(before, after, seconds=AMPLE, options=None, **more):
        before, after = ({"m.py": one} if isinstance(one, str) else one for one in (before, after))
        folder = edited_repository(tmp_path / "my project", before, after)
        return compare(folder, options=options or SearchOptions(seconds), **more)

    return run


def verdicts(comparison):
    return {one.function: one.verdict for one in comparison.functions}


@pytest.mark.parametrize(
    ("before", "after", "call", "aspects"),
    [
        ("return 3 * n >= 1500", "return 3 * n > 1500", "f(500, [])", ["result"]),
        ("return xs[0] if xs else 0", "return xs[0]", "f(0, [])", ["exception"]),
        ("print(n)", "print(n, end='')", "f(0, [])", ["printed"]),
        ("return sorted(xs)", "xs.sort(); return xs", "f(0, [1, 0])", ["arguments"]),
        ("os.remove('a')", "n or os.remove('a')", "f(1, [])", ["effects"]),
        ("return os.popen('a').read()", "return os.popen('b').read()", "f(0, [])", ["effects"]),
        ("return Box(n)", "return Box(abs(n))", "vars(f(-1, []))", ["result"]),
    ],
)
def test_each_kind_of_difference(compared, before, after, call, aspects):
    start = "import os\nclass Box:\n  def __init__(self, n): self.n = n\n"
    start += "def f(n: int, xs: list[int]):\n  "
    (found,) = compared(start + before, start + after).functions
    assert (found.difference.call, found.difference.aspects) == (call, aspects)
    assert found.difference.changed_line == ("m.py", 5)
    assert bool(found.difference.conditions) == (aspects == ["effects"])


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("return time.time()", "return time.time() + 0"),
        ("return random.random()", "return random.uniform(0, 1)"),
        ("return list({'a', 'b', 'c', str(n)})", "return sorted({'a', 'b', 'c', str(n)})"),
        ("return list({8, 1, n})", "return sorted({8, 1, n})"),
        ("xs.extend({'a', 'b', 'c', 'd'})", "xs.extend('abcd')"),
        ("xs.append(time.time())", "now = time.time(); xs.append(now + 0)"),
        ("os.remove(''.join({'a', 'b', 'c', 'd'}))", "os.remove('abcd')"),
        ("return n", "began = time.time(); return n"),
        ("raise KeyError('a')", "raise KeyError('b')"),
        ("return __file__", "return str(__file__)"),
        ("N.append(n); return len(N) > 0", "N.append(n); return len(N) < 2"),
    ],
)
def test_what_is_no_difference(compared, before, after):
    start = "import os, random, time\nN = []\ndef f(n: int, xs: list[int]):\n  "
    (found,) = compared(start + before, start + after, BRIEF).functions
    assert found.verdict != "differs"


@pytest.mark.parametrize("engine", ["auto", "wasm"])
def test_the_old_call_sees_the_old_version_of_every_file(compared, engine):
    files = {
        "shop/__init__.py": "",
        "shop/limits.py": "FREE = 50\nOTHER = 1\n",
        "shop/rules.py": "from .limits import FREE\ndef is_free(n):\n    return n >= FREE\n",
        "shop/cart.py": "from shop import rules, limits\n"
        "def fee(n: int):\n    return 0 if rules.is_free(n) else 5\n"
        "def other():\n    return limits.OTHER\n",
        "test_cart.py": "from shop.cart import fee\ndef test_fee():\n    assert not fee(50)\n",
    }
    edits = {"shop/limits.py": None, "shop/limits/__init__.py": "OTHER = 1\nFREE = 51\n"}
    found = compared(files, edits, settings=EngineSettings(engine=engine))
    assert verdicts(found) == {"is_free": "differs", "fee": "differs"}
    fee = next(one for one in found.as_json()["functions"] if one["function"] == "fee")
    assert (fee["call"], fee["before"]["output"], fee["after"]["output"]) == ("fee(50)", "0", "5")
    assert fee["changed_line"] == {"file": "shop/limits/__init__.py", "line": 2}
    assert [(step["file"], step["returned"]) for step in fee["parting"].values()] == [
        ("shop/rules.py", "True"),
        ("shop/rules.py", "False"),
    ]


def test_each_version_has_its_own_data_and_both_have_what_git_ignores(compared):
    code = (
        "import json\ndef f():\n    return json.load(open('a.json'))[{!r}], open('.env').read()\n"
    )
    before = {"m.py": code.format("x"), "a.json": '{"x": 1}', ".env": "A", ".gitignore": ".env"}
    found = compared(before, {"m.py": code.format("y"), "a.json": '{"y": 1}'}, BRIEF)
    assert (found.functions[0].verdict, found.functions[0].calls) == ("no-difference-found", 1)


def test_finding_none_lists_the_changed_lines_that_were_not_reached(compared):
    code = "def f(n: int):\n    if n != n:\n        return {}\n    return n{}\n"
    (found,) = compared(code.format(1, ""), code.format(2, " + 0"), BRIEF).functions
    assert (found.verdict, found.unreached) == ("no-difference-found", [("m.py", 3)])
    assert found.calls > 0


def test_each_bad_case_gets_a_sentence_and_the_others_are_still_done(compared):
    before = """\
import socket
def signature(a): return a
def unbuilt(s: socket.SocketIO): return 1
def endless(n: int): return n
def optional(a: int): return a
def renamed(a: int, b: int = 1): return a + b
"""
    after = """\
import socket
def signature(a, b): return a
def unbuilt(s: socket.SocketIO): return 2
def endless(n: int):
    while n == 0: pass
    return n
def optional(a: int, b=1): return a + b
def renamed(x: int, y: int = 2): return x + y
"""
    found = compared({"m.py": before, "n.py": "X = 1"}, {"m.py": after, "n.py": "X = ("}, 1)
    reasons = {one.function: one.reason or one.difference.call for one in found.functions}
    assert reasons.pop("<module>").startswith("n.py has a syntax error on line 1")
    assert reasons.pop("signature").startswith("The signature changed from `signature(a)` to")
    assert reasons.pop("unbuilt").startswith("No arguments could be built")
    assert reasons.pop("endless").startswith("endless(0) has an answer before, and none now.")
    assert reasons == {"optional": "optional(0)", "renamed": "renamed(0)"}


def test_an_edit_that_breaks_the_import_is_not_passed_as_no_difference(compared):
    code = "def f(n: int):\n    return n"
    (found,) = compared(code, code + " + 0\nassert f(1) == 2\n", BRIEF).functions
    assert found.verdict == "undecided"
    assert "AssertionError" in found.notes[0]


def test_a_function_that_moved_is_compared_and_others_are_listed(compared):
    before = {"a.py": "def f(n: int): return n\ndef gone(): return 1\ndef old(): return 7\n"}
    after = {"a.py": None, "b.py": "def f(n: int): return -n\ndef g(): pass\ndef new(): return 7\n"}
    found = compared(before, after)
    assert verdicts(found) == {"f": "differs"}
    assert (found.added, found.removed) == ([("b.py", "g")], [("a.py", "gone")])
    assert (("a.py", "old"), ("b.py", "new")) in found.renamed


CLASS = """\
TABLE = {{}}
TABLE["a"] = {}
class A:
    def helper(self): return {}
    def user(self): return self.helper()
    def apart(self): return 0
    @property
    def size(self): return 0
    @size.setter
    def size(self, value: int): self.n = value + {}
def register(function): TABLE["b"] = function
@register
def plugin(): return 1
def lookup(): return TABLE["a"], TABLE["b"]()
"""


@pytest.mark.parametrize(
    ("numbers", "touched"),
    [((2, 1, 1), ["lookup"]), ((1, 2, 1), ["A.helper", "A.user"]), ((1, 1, 2), ["A.size.setter"])],
)
def test_only_what_depends_on_the_edit_differs(compared, numbers, touched):
    found = verdicts(compared(CLASS.format(1, 1, 1), CLASS.format(*numbers), BRIEF))
    assert [name for name in found if found[name] == "differs"] == touched
    assert "A.apart" not in found


def test_a_registered_function_touches_the_users_of_its_table(compared):
    code = CLASS.format(1, 1, 1)
    found = compared(code, code.replace("plugin(): return 1", "plugin(): return 2"), BRIEF)
    assert verdicts(found)["lookup"] == "differs"


def test_layout_comments_line_ends_and_local_names_cost_no_search(compared):
    before = "def f(xs):\n  total = 0\n  for x in xs: total += x\n  return [y for y in (total,)]\n"
    after = 'def f(xs):\r\n    """Sum."""\r\n    s = 0  # so far\r\n    for item in xs:\r\n'
    after += "        s += item\r\n    return [z for z in (s,)]\r\n"
    assert compared(before, after).functions == []


def test_one_local_put_for_another_is_an_edit(compared):
    code = "def f(n: int):\n    a = n\n    b = n + 1\n    return {}\n"
    (found,) = compared(code.format("a"), code.format("b")).functions
    assert found.difference.changed_line == ("m.py", 4)


def test_unsaved_text_counts_and_cancelling_keeps_what_was_found(compared, tmp_path):
    cancel, code = threading.Event(), "def f(): return {0}\ndef g(): return {0}\n"
    found = compared(
        code.format(1),
        {},
        buffers={tmp_path / "my project" / "m.py": code.format(2)},
        options=SearchOptions(cancel=cancel),
        on_result=lambda _: cancel.set(),
    )
    assert (found.cancelled, verdicts(found)) == (True, {"f": "differs", "g": "undecided"})


def test_nothing_is_changed_and_no_program_of_the_repository_runs(tmp_path):
    before = {"m.py": "def f(): return 1", "a.txt": "a", ".gitattributes": "*.txt filter=x diff=x"}
    folder = edited_repository(tmp_path / "r", before, {"m.py": "def f(): return 2", "a.txt": "b"})
    for key in ("core.fsmonitor", "filter.x.clean", "filter.x.smudge", "diff.x.textconv"):
        git(folder, "config", key, f"touch {tmp_path / 'canary'}")

    def state():
        return {
            path: (path.stat().st_mtime_ns, path.stat().st_size) for path in tmp_path.rglob("*")
        }

    untouched = state()
    assert compare(folder).differs
    assert state() == untouched


def test_no_repository_no_commit_and_no_such_revision(tmp_path):
    with pytest.raises(InputError, match="is in no git repository"):
        compare(tmp_path)
    git(tmp_path, "init", "-q")
    with pytest.raises(InputError, match="has no commit yet"):
        compare(tmp_path)
    edited_repository(tmp_path, {"m.py": ""}, {})
    for revision in ("nowhere", "--output=x", "HEAD..HEAD", "HEAD:m.py", ""):
        with pytest.raises(InputError, match="git knows no revision named"):
            compare(tmp_path, revision)
