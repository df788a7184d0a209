"""Checking goes on from the values that a trace gives for the outside world."""

from dataclasses import replace

import pytest

from remind_core.checks.verdict import check
from tests.support.shorthand import errors, program_of, trace_of

PRICE = """
    import bank
    def f(amount):
        rate = bank.get("EUR").json()["rate"]
        total = amount * rate
        if total > 100:
            total -= 5
        return total
    """
BASKET = """
    import bank
    def f(items):
        total = 0
        for item in items:
            price = bank.price(item)
            total += price
        return total
    """
CONDITION = """
    import bank
    def f(n):
        if bank.is_open():
            n += 1
        else:
            n -= 1
        return n
    """
REPLY = """
    import bank
    def f():
        with bank.connect() as link:
            reply = link.get("/")
            if reply.status == 200:
                return 1
        return 0
    """
ROWS = """
    import bank
    def f():
        total = 0
        for row in bank.rows():
            total += row
        return total
    """
RETRY = """
    import bank
    def f():
        try:
            n = bank.count()
        except OSError:
            n = 0
        return n + 1
    """
HELPER = """
    import bank
    def price(item):
        cents = bank.price(item)
        return cents
    def f():
        a = price(1)
        b = price(2)
        return a - b
    """
LAST = """
    import bank
    def f(n):
        n += 1
        return bank.send(n)
    """


def verdict(code, call, text):
    return check(program_of(code, call), trace_of(text))


@pytest.mark.parametrize(
    ("code", "call", "text", "lines"),
    [
        (PRICE, "f(100)", "3 rate=2; 4 total=200; 5; 6 total=195; 7 -> 195", [3]),
        (BASKET, "f('ab')", "3; 4; 5 price=2; 6 total=2; 4; 5 price=3; 6 total=5; 7 -> 5", [5]),
        (BASKET, "f('ab')", "3; 4; 5; 5 price=2; 6; 4; 5; 5 price=3; 6 total=5; 7 -> 5", [5]),
        (CONDITION, "f(1)", "3; 4 n=2; 7 -> 2", [3]),
        (CONDITION, "f(1)", "3; 5; 6 n=0; 7 -> 0", [3]),
        (REPLY, "f()", "3; 4 reply.status=200; 5; 6; 3 -> 1", [4]),
        (ROWS, "f()", "3; 4 row=1; 5; 4 row=2; 5 total=3; 4; 6 -> 3", [4]),
        (ROWS, "f()", "3; 4 row=1; 5; 4 row=2; 5 total=3; 6 -> 3", [4]),
        (RETRY, "f()", "4; 5; 6 n=0; 7 -> 1", [4]),
        (HELPER, "f()", "6; 3 cents=5; 4; 7; 3 cents=3; 4; 8 -> 2", [3]),
        (LAST, "f(1)", "3 n=2; 4 -> 'sent'", [4]),
    ],
)
def test_a_trace_that_fits_its_own_values_has_assumptions_and_no_error(code, call, text, lines):
    result = verdict(code, call, text)
    assert result.findings == []
    assert result.execution.decided
    assert set(lines) <= {assumption.line for assumption in result.assumptions}
    assert not result.confirmed


@pytest.mark.parametrize(
    ("code", "call", "text", "kind", "line"),
    [
        (PRICE, "f(10)", "3 rate=2; 4 total=20; 5; 6 total=15; 7 -> 15", "wrong-branch", 5),
        (PRICE, "f(10)", "3 rate=2; 4 total=21; 5; 7 -> 21", "wrong-value", 4),
        (
            BASKET,
            "f('ab')",
            "3; 4; 5 price=2; 6; 4; 5 price=3; 6 total=6; 7 -> 6",
            "wrong-value",
            6,
        ),
        (BASKET, "f('ab')", "3; 4; 5 price=2; 6 total=2; 4; 7 -> 2", "loop-count", 4),
        (CONDITION, "f(1)", "3; 4 n=3; 7 -> 3", "wrong-value", 4),
        (REPLY, "f()", "3; 4 reply.status=404; 5; 6 -> 1", "wrong-branch", 5),
        (RETRY, "f()", "4; 5; 6 n=0; 7 -> 2", "wrong-output", 7),
        (HELPER, "f()", "6; 3 cents=5; 4; 7; 3 cents=3; 4; 8 -> 8", "wrong-output", 8),
        (LAST, "f(1)", "3 n=3; 4 -> 'sent'", "wrong-value", 3),
    ],
)
def test_a_mistake_beside_an_assumed_value_is_caught(code, call, text, kind, line):
    assert errors(verdict(code, call, text).findings) == [(kind, line)]


@pytest.mark.parametrize(
    ("code", "call", "text"),
    [
        (PRICE, "f(10)", "3; 4; 5; 6; 7 -> 15"),
        (BASKET, "f('abc')", "3; 4; 5 price=2; 6; ...; 4; 5 price=3; 6 total=12; 7 -> 12"),
        (BASKET, "f('ab')", "3; 4; 6 total=4; 4; 5 price=3; 6 total=7; 7 -> 7"),
        (HELPER, "f()", "6 a=5; 7; 3 cents=3; 4; 7 b=3; 8 -> 2"),
        (HELPER, "f()", "6; 7; 3 cents=3; 4; 8 -> 2"),
        (ROWS, "f()", "3; 4 row=1; 5; ...; 4 row=9; 5 total=45; 4; 6 -> 45"),
    ],
)
def test_a_value_is_never_used_for_a_visit_that_the_trace_left_out(code, call, text):
    result = verdict(code, call, text)
    assert errors(result.findings) == []
    assert not result.confirmed


def test_following_a_trace_adds_no_frame_that_the_program_can_see():
    code = """
        import sys, bank
        def caller():
            return sys._getframe(1).f_code.co_name
        def f():
            rate = bank.rate()
            name = caller()
            return name
        """
    assert errors(verdict(code, "f()", "5 rate=2; 6 name='f'; 7 -> 'f'").findings) == []
    assert errors(verdict(code, "f()", "5 rate=2; 6 name='g'; 7 -> 'g'").findings)


@pytest.mark.parametrize("claim", ["reply=Reply(status=200)", "reply.status=200"])
@pytest.mark.parametrize(
    "given",
    [{"get('/')": "Reply(status=404)"}, {"get('/').status": "404"}, {"reply.status": "404"}],
)
def test_the_users_value_takes_the_place_of_the_traces(claim, given):
    program = replace(program_of(REPLY, "f()"), assume=given)
    result = check(program, trace_of(f"3; 4 {claim}; 5; 7 -> 0"))
    assert result.execution.output == "0"
    about_status = [a for a in result.assumptions if "404" in a.value or a.value == "200"]
    assert [(a.expression, a.value, a.source) for a in about_status] == [
        (*pair, "user") for pair in given.items()
    ]
    assert len({a.expression for a in result.assumptions}) == len(result.assumptions)


@pytest.mark.parametrize(("given", "output"), [("bank.rows()[1]", "2"), ("len(bank.rows())", "1")])
def test_what_a_trace_assumes_of_a_loop_can_be_corrected(given, output):
    trace = trace_of("3; 4 row=1; 5; 4 row=1; 5; 4; 6 -> 2")
    assert given in {a.expression for a in check(program_of(ROWS, "f()"), trace).assumptions}
    result = check(replace(program_of(ROWS, "f()"), assume={given: "1"}), trace)
    assert result.execution.output == output
    assert [a.source for a in result.assumptions if a.expression == given] == ["user"]
