"""Whatever evaluation had to suppose is part of its answer."""

import random

import pytest

from exerscope_core.program import EngineSettings
from tests.support.evaluating import ending


def conditions(execution):
    return [one.text for one in execution.conditions if one.kind != "python"]


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ("os.remove(PATH)", "os.remove(PATH) succeeds"),
        ("key = os.environ['KEY']", "os.environ['KEY'] succeeds"),
        ("n = int(os.getenv('N', '1'))", "int(os.getenv('N', '1')) succeeds"),
        ("n = 1 / random.randint(0, 1)", "(1 / random.randint(0, 1)) succeeds"),
    ],
)
def test_what_could_fail_is_a_condition(evaluated, body, text):
    execution = evaluated(f"{body}\nreturn 'ok'", above="import os, random; PATH = 'a'")
    assert (execution.output, conditions(execution)) == ("'ok'", [text])
    assert execution.conditions[0].line == 3


def test_a_call_is_supposed_to_leave_its_arguments_alone(evaluated):
    execution = evaluated("xs = []; lib.fill(xs); return len(xs)", above="import lib")
    assert conditions(execution) == [
        "lib.fill(xs) succeeds and leaves xs unchanged",
        "importing lib changes nothing",
    ]


def test_a_given_value_lifts_the_condition(evaluated):
    execution = evaluated(
        "os.remove('a'); return 1", above="import os", assume={"remove(...)": "..."}
    )
    assert (execution.output, conditions(execution)) == ("1", [])


@pytest.mark.parametrize(
    ("env", "output", "texts"),
    [(None, "'a'", ["MODE is unset"]), ({}, "'a'", []), ({"MODE": "b"}, "'b'", [])],
)
def test_a_variable_that_is_read_while_loading(evaluated, env, output, texts, monkeypatch):
    monkeypatch.setenv("MODE", "ours")
    above = "import os\nMODE = os.getenv('MODE', 'a')"
    execution = evaluated("return MODE", above=above, settings=EngineSettings(env=env))
    assert (execution.output, conditions(execution)) == (output, texts)


def test_with_the_environment_given_a_missing_variable_raises(evaluated):
    execution = evaluated("import os; os.environ['A']", settings=EngineSettings(env={}))
    assert ending(execution) == "raises KeyError"


USES = [
    "{call}(card); return 'paid'",
    "try:\n    {call}(card)\nexcept Exception:\n    return 'declined'\nreturn 'paid'",
    "xs = []; {call}(xs); return len(xs)",
    "xs = []; done = {call}(xs); return len(xs)",
    "with {call}():\n    raise KeyError",
    "return len(SEEN)",
    "return {call}(card)",
]
VERBS = """get save send log info validate abort check append update write pop print echo now time
    random exists sleep raises suppress exec set is_ready process_payment""".split()  # noqa: SIM905


@pytest.mark.parametrize("use", USES)
def test_renaming_an_outside_function_changes_no_verdict(evaluated, use):
    def verdict(call):
        above = f"import lib\nSEEN = []\nif lib.ON: {call}(SEEN)\ncard = 'c'"
        execution = evaluated(use.format(call=call), above=above)
        return (
            execution.status,
            execution.output,
            len(conditions(execution)),
            len(execution.effects),
        )

    names = random.Random(use).sample(VERBS, 5)
    assert len({verdict(f"lib.{name}") for name in ["frobnicate", *names]}) == 1


def test_an_undecided_result_shows_what_it_would_return(evaluated):
    above = "from flask import redirect, url_for"
    execution = evaluated("return redirect(url_for('main.' + 'index')), 302", above=above)
    assert execution.returns == "(redirect(url_for('main.index')), 302)"


def test_an_undecided_result_lists_the_unknowns_that_lie_ahead(evaluated):
    body = """
        total = 10
        if lib.orders("ada") > 10:
            total -= lib.discount()
        if time.time() > 5:
            total += 1
        return total * lib.rate("EUR")
        """
    execution = evaluated(body, above="import lib, time")
    asked = {unknown.expression for unknown in execution.unknowns}
    assert asked == {"lib.orders('ada')", "lib.discount()", "time.time()", "lib.rate('EUR')"}
    given = evaluated(body, above="import lib, time", assume=dict.fromkeys(asked, "2"))
    assert given.output == "20"


@pytest.mark.parametrize(
    ("body", "assume", "expected"),
    [
        ("abort(403); return 'updated'", {"abort(403)": "Forbidden()"}, "raises Forbidden"),
        (
            "try:\n    return jwt.decode('a')\nexcept BadToken:\n    return 0",
            {"jwt.decode(...)": "BadToken()"},
            "0",
        ),
    ],
)
def test_a_given_exception_needs_no_telling_name(evaluated, body, assume, expected):
    above = "import jwt\nfrom jwt.exceptions import BadToken\nfrom flask import abort"
    assert ending(evaluated(body, above=above, assume=assume)) == expected


def test_modules_are_loaded_whole(evaluated, tmp_path):
    files = {
        "app.py": "import decimal, rules\ndef f(): return decimal.Decimal(1) / 3",
        "rules.py": "import decimal\ndecimal.getcontext().prec = 2",
    }
    execution = evaluated.in_project(tmp_path, files)
    assert (execution.output, conditions(execution)) == ("Decimal('0.33')", [])


@pytest.mark.parametrize("statement", ["1 / 0", "raise SystemExit(2)", "name = input()"])
def test_slices_are_the_way_on_when_a_module_cannot_load(evaluated, tmp_path, statement):
    execution = evaluated.in_project(tmp_path, {"app.py": f"def f(): return 1\n{statement}"})
    assert execution.output == "1"
    assert ("loading", 2) in [(one.kind, one.line) for one in execution.conditions]


def test_set_up_runs_first_and_the_modules_names_win(evaluated, tmp_path):
    files = {"app.py": "import os\nn = 1\nMODE = os.environ['MODE']\ndef f(*xs): return MODE, xs"}
    setup = ("import os; os.environ['MODE'] = 'a'", "n, m = 8, 9")
    execution = evaluated.in_project(tmp_path, files, "f(n, m)", setup=setup)
    assert (execution.output, conditions(execution)) == ("('a', (1, 9))", [])


def test_a_failing_set_up_is_named(evaluated, tmp_path):
    execution = evaluated.in_project(tmp_path, {"app.py": "def f(): pass"}, setup=("[][1]",))
    assert ending(execution).startswith("crashed: The set-up raised IndexError")
