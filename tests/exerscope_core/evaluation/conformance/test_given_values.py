"""The user's own values for the outside world, and the calls that are not made."""

import pytest

from tests.support.evaluating import ending

ABOVE = """
    import os, sqlite3, requests, numpy as np
    from datetime import datetime
    from bank import fetch_rate
    URL = "https://rates.example"
    def own_rate(currency):
        reply = requests.get(URL, timeout=5)
        if reply.status_code != 200:
            raise LookupError(currency)
        return reply.json()[currency]
    async def later(currency):
        return own_rate(currency)
    """
GUARDED = """
    try:
        reply = requests.get(URL)
        reply.raise_for_status()
        return reply.json()["a"]
    except requests.Timeout:
        return "slow"
    """


@pytest.mark.parametrize(
    ("body", "assume", "expected"),
    [
        ("c = 'EUR'; return 2 * fetch_rate(c)", {'fetch_rate("EUR")': "1.5"}, "3.0"),
        ("c = 'EUR'; return fetch_rate(c)", {"fetch_rate( c )": "1.5"}, "1.5"),
        ("return fetch_rate('EUR')", {"bank.fetch_rate('EUR')": "1.5"}, "1.5"),
        ("return fetch_rate(currency='EUR')", {"fetch_rate('EUR')": "1.5"}, "1.5"),
        (
            "return [fetch_rate(c) for c in 'ab']",
            {"fetch_rate(...)": "1", "fetch_rate('b')": "2"},
            "[1, 2]",
        ),
        ("return own_rate('EUR') + 1", {"own_rate('EUR')": "2"}, "3"),
        ("import asyncio; return asyncio.run(later('a'))", {"later('a')": "2"}, "2"),
        ("return own_rate('a')", {"reply.status_code": "200", "reply.json()": "{'a': 4}"}, "4"),
        ("return own_rate('a')", {"reply.status_code": "500"}, "raises LookupError"),
        (
            "return own_rate('a')",
            {"requests.get(...)": "Reply(status_code=200, json={'a': 4})"},
            "4",
        ),
        ("return requests.get(URL).json()['a']", {"requests.get(URL).json()": "{'a': 1}"}, "1"),
        ("r = requests.get(URL); return r.text", {"requests.get(URL).text": "'a'"}, "'a'"),
        ("return datetime.now().hour", {"datetime.now().hour": "23"}, "23"),
        ("return datetime.now().year", {"datetime.now()": "datetime(2020, 1, 2)"}, "2020"),
        ("return os.environ['A'] * 2", {'os.environ["A"]': "'b'"}, "'bb'"),
        ("return os.getenv('A') or 'b'", {"os.getenv('A')": "None"}, "'b'"),
        ("return os.path.exists('a')", {"os.path.exists('a')": "True"}, "True"),
        (
            "with open('a') as file:\n    return list(file)",
            {"open('a')": r"'1\n2'"},
            r"['1\n', '2']",
        ),
        ("with open('a') as file:\n    return file.read()", {"open('a').read()": "'x'"}, "'x'"),
        (
            "a, b = sqlite3.connect('d').execute('q').fetchone(); return b",
            {"fetchone()": "(1, 2)"},
            "2",
        ),
        ("row = sqlite3.connect('d').execute('q').fetchone(); return row[0]", {"row": "(7,)"}, "7"),
        ("xs = [2, 4]; mean = np.mean(xs); return xs[0] - mean", {"np.mean(xs)": "3.0"}, "-1.0"),
        (
            "import random; xs = [1, 2]; ys = xs; random.shuffle(xs); return xs, ys",
            {"xs": "[2, 1]"},
            "([2, 1], [2, 1])",
        ),
        ("xs = [1]; np.fill(xs); return xs", {"np.fill(xs)": "None"}, "[1]"),
        ("return fetch_rate('(') + fetch_rate('b')", {"fetch_rate(...)": "2"}, "4"),
        ("return 1 + datetime.now().hour", {"now().hour": "2"}, "3"),
        ("return never_imported(1)", {"never_imported(1)": "2"}, "2"),
        ("return fetch_rate('a')", {"fetch_rate('a')": "KeyError('a')"}, "raises KeyError"),
        (GUARDED, {"requests.get(URL).json()": "{'a': 1}"}, "1"),
        (GUARDED, {"requests.get(URL)": "requests.Timeout()"}, "'slow'"),
        (
            "try:\n    os.remove('a')\nexcept OSError:\n    return 0\nreturn 1",
            {"os.remove('a')": "..."},
            "1",
        ),
    ],
)
def test_a_given_value_is_used_and_listed(evaluated, body, assume, expected):
    execution = evaluated(body, above=ABOVE, assume=assume)
    assert ending(execution) == expected
    assert {(a.expression, a.value, a.source) for a in execution.assumptions} == {
        (*pair, "user") for pair in assume.items()
    }


@pytest.mark.parametrize(
    ("body", "assume", "cause"),
    [
        ("return fetch_rate('USD')", {"fetch_rate('EUR')": "1"}, "`fetch_rate('USD')` depends"),
        ("return fetch_rate('a b')", {"fetch_rate('ab')": "1"}, "`fetch_rate('a b')` depends"),
        ("return fetch_rate('a')", {"fetch_rate('a')": "no_such_name"}, "cannot be worked out"),
        (GUARDED, {"requests.get(URL)": "requests.ConnectTimeout()"}, "Which handlers catch"),
    ],
)
def test_a_value_that_does_not_decide_it_leaves_it_undecided(evaluated, body, assume, cause):
    execution = evaluated(body, above=ABOVE, assume=assume)
    assert cause in ending(execution)
    assert execution.status == "undecided"


@pytest.mark.parametrize(
    ("body", "value", "expected"),
    [
        ("return own_rate('a')", "500", "raises LookupError"),
        ("return fetch_rate('a') * 2 + 1", "3", "7"),
        ("return f'{datetime.now().hour:02}'", "3", "'03'"),
        ("return int(os.environ.get('N', '1'))", "'3'", "3"),
        ("return len(open('a').read().split())", "['a']", "1"),
        ("for (n,) in sqlite3.connect('d').execute('q'):\n    return n", "[(3,)]", "3"),
        (GUARDED, "3", "3"),
        ("a, b = fetch_rate('a')\nreturn b", "3", "3"),
    ],
)
def test_the_expression_that_it_asks_for_works(evaluated, body, value, expected):
    asked = evaluated(body, above=ABOVE).reason.expression
    assert ending(evaluated(body, above=ABOVE, assume={asked: value})) == expected


def test_calls_with_effects_are_listed_and_not_made(evaluated, tmp_path):
    kept, new = tmp_path / "kept", tmp_path / "new"
    kept.write_text("kept")
    body = f"""
        order = {{"id": 1}}
        os.remove({str(kept)!r})
        with open({str(new)!r}, "w") as file:
            file.write("a")
        requests.post(URL, json=order)
        datetime.now()
        return order
        """
    execution = evaluated(body, above=ABOVE)
    assert (execution.output, execution.assumptions) == ("{'id': 1}", [])
    assert [effect.line for effect in execution.effects] == [14, 15, 16, 17]
    assert execution.effects[-1].call == "requests.post('https://rates.example', json={'id': 1})"
    assert [path.name for path in tmp_path.iterdir()] == ["kept"]


def test_an_exception_of_a_missing_package_is_predicted_by_its_name(evaluated):
    assert ending(evaluated("raise requests.HTTPError(404)", above=ABOVE)) == "raises HTTPError"
    body = "try:\n    return 1 / 0\nexcept requests.Timeout:\n    return 0"
    assert ending(evaluated(body, above=ABOVE)) == "raises ZeroDivisionError"


@pytest.mark.parametrize(
    ("decorator", "assume", "expected"),
    [
        ("app.route('/')", {}, "1"),
        ("retry(3)", {}, None),
        ("retry(3)", {"retry(3)": "lambda f: f"}, "1"),
    ],
)
def test_a_decorator_of_a_missing_package(evaluated, decorator, assume, expected):
    above = f"from flask import Flask\nfrom lib import retry\napp = Flask('a')\n@{decorator}"
    execution = evaluated("return 1", above=above, assume=assume)
    assert execution.output == expected
    assert expected or execution.reason.expression == decorator


CHANCE = """
    import time, random
    from datetime import datetime
    from random import randint as roll
    from bank import next_id
    """
TIMER = "start = time.time()\nreturn time.time() - start"
DICE = "return [random.randint(1, 6) for _ in range(3)]"


@pytest.mark.parametrize(
    ("body", "values", "expected"),
    [
        (TIMER, {"time.time()": "1.0", "time.time()#2": "3.5"}, "2.5"),
        (
            DICE,
            {f"random.randint(1, 6){n}": v for n, v in (("", "4"), ("#2", "5"), ("#3", "6"))},
            "[4, 5, 6]",
        ),
        ("return roll(1, 6), roll(1, 6)", {"roll(1, 6)": "1", "roll(1, 6)#2": "2"}, "(1, 2)"),
        (
            "return datetime.now().hour, datetime.now().hour",
            {"datetime.now().hour": "1", "datetime.now()#2.hour": "2"},
            "(1, 2)",
        ),
    ],
)
def test_each_reading_of_a_clock_or_a_die_has_a_value_of_its_own(evaluated, body, values, expected):
    assert [each.expression for each in evaluated(body, above=CHANCE).unknowns] == [*values]
    first, second, *_ = values
    assert evaluated(body, above=CHANCE, assume={first: "1"}).reason.expression == second
    assert ending(evaluated(body, above=CHANCE, assume=values)) == expected


def test_one_value_serves_many_calls_only_on_request_or_with_a_note(evaluated):
    every = evaluated(DICE, above=CHANCE, assume={"randint(...)#*": "1", "randint(1, 6)#2": "2"})
    assert every.output == "[1, 2, 1]"
    other_dice = "return random.randint(1, 6) + random.randint(1, 8)"
    assert not evaluated(other_dice, above=CHANCE, assume={"randint(...)": "1"}).decided
    body = "return next_id(), next_id()"
    shared = evaluated(body, above=CHANCE, assume={"next_id()": "1"})
    assert shared.output == "(1, 1)"
    assert any("2 calls got the one value of next_id()" in note for note in shared.notes)
    apart = evaluated(body, above=CHANCE, assume={"next_id()": "1", "next_id()#2": "2"})
    assert apart.output == "(1, 2)"
    assert not any("one value" in note for note in apart.notes)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("datetime.fromisoformat('2030-01-02')", "2030"),
        ("datetime(2030, 1, 2) + timedelta(days=365)", "2031"),
        ("Moment(year=7, zone=Zone(name='a'))", "7"),
        ("TimeoutError", "raises TimeoutError"),
        ("'2030' + '-01-02'", "is of type str, but must be of type datetime"),
    ],
)
def test_a_value_has_to_fit_its_call(evaluated, value, expected):
    given = evaluated("return datetime.now().year", above=CHANCE, assume={"now()": value})
    assert expected in ending(given)
