"""The methods that evaluate, in the real sandbox."""

from dataclasses import replace

from exerscope_core.program import Program
from remind_core.predict import predict
from tests.support import fig5
from tests.support.model_server import agent_of, answering
from tests.support.predicting import but, last_message, predicted

CODE = """\
from rates import fetch_rate
def price(dollars):
    rate = fetch_rate("EUR")
    if rate > 1:
        return dollars * 2
    return dollars
"""
PRICE = Program.from_code(CODE, "price(5)")
GIVEN = replace(PRICE, assume={'fetch_rate("EUR")': "1.08"})


def price_trace(taken):
    steps = [{"line": 3, "set": {"rate": "1.08"}}, {"line": 4, "branch": taken}]
    return {"steps": [*steps, {"line": 5 if taken else 6}], "output": "10" if taken else "5"}


async def test_a_confirmed_first_trace_takes_one_call():
    prediction, server = await predicted(lambda body: fig5.RIGHT_TRACE, None)
    assert (prediction.method, prediction.status) == ("remind-checked", "confirmed")
    assert (prediction.output, prediction.evaluated_output) == ("3", "3")
    assert prediction.checked_steps == len(fig5.RIGHT_TRACE["steps"])
    assert server.agents == ["executor"]


async def test_feedback_gives_the_first_wrong_step_and_what_holds():
    prediction, server = await predicted(fig5.respond, "remind-checked")
    assert (prediction.first_answer.output, prediction.output) == ("4", "3")
    assert (prediction.status, prediction.findings) == ("confirmed", [])
    assert server.agents == ["executor", "refinement"]
    finding, told = prediction.repaired[0], last_message(server, "refinement")
    assert (finding.kind, finding.line, finding.iteration) == ("wrong-branch", 5, 3)
    assert finding.message in finding.feedback
    assert finding.feedback in told
    assert "Steps 0 to 8 hold" in told


async def test_a_refuted_answer_is_disputed_beside_the_evaluated_one():
    prediction, server = await predicted(fig5.never_learns, "remind-checked")
    assert (prediction.status, prediction.output) == ("disputed", "4")
    assert prediction.evaluated_output == "3"
    assert (prediction.findings[0].kind, prediction.repaired) == ("wrong-branch", [])
    assert server.agents == ["executor", "refinement", "refinement"]
    assert server.requests[1] != server.requests[2]  # Or the cache would answer the second.


async def test_a_wrong_step_under_a_right_output_is_not_confirmed():
    trace = {**fig5.WRONG_TRACE, "output": "3"}
    prediction, _ = await predicted(lambda body: trace, "remind-checked", rounds=0)
    assert (prediction.status, prediction.findings[0].line) == ("disputed", 5)


async def test_a_wrong_branch_is_caught_after_an_assumed_value():
    respond = but(lambda body: price_trace(False), refinement=price_trace(True))
    prediction, _ = await predicted(respond, "remind-checked", PRICE)
    assert (prediction.status, prediction.output) == ("consistent", "10")
    assert (prediction.repaired[0].kind, prediction.repaired[0].line) == ("wrong-branch", 4)
    assert [(a.line, a.value, a.source) for a in prediction.assumptions] == [(3, "1.08", "model")]


async def test_the_users_value_is_shown_to_the_model_and_confirms_nothing():
    prediction, server = await predicted(lambda body: price_trace(True), "remind-checked", GIVEN)
    assert 'fetch_rate("EUR") = 1.08' in last_message(server, "executor")
    assert (prediction.status, prediction.conditions[0].kind) == ("conditional", "loading")
    assert [assumption.source for assumption in prediction.assumptions] == ["user"]
    clock = Program.from_code("import time\ndef f():\n    return time.time()\n", "f()")
    clock = replace(clock, assume={"time.time()": "1.5"})
    prediction, _ = await predicted(answering("1.5", steps=[3]), "remind-checked", clock)
    assert (prediction.status, prediction.conditions) == ("consistent", [])


async def test_variants_come_in_where_evaluation_stops():
    code = "import rates\ndef f():\n    a = rates.first()\n    return rates.second(a) + a\n"
    steps = [{"line": 3, "set": {"a": "2"}}, {"skip": True}]
    program = Program.from_code(code.replace("return", "b =") + "    return b + 1\n", "f()")
    prediction, server = await predicted(answering("7", steps=steps), "remind-checked", program)
    assert server.agents == ["executor", "mutator", "executor", "executor"]
    assert (prediction.status, prediction.evaluated) == ("unchecked", None)
    assert prediction.reason.startswith("Evaluation stopped at line 4")
    assert agent_of(server.requests[-1]) == "executor"
    assert "rates.first() = 2" in last_message(server, "executor")


async def test_a_script_is_judged_by_what_it_prints():
    script = Program.from_code("print(int(input()) * 2)\n", stdin="21\n")
    right, _ = await predicted(answering(stdout="42\n"), "remind-checked", script)
    wrong, _ = await predicted(answering(stdout="2121\n"), "remind-checked", script, rounds=0)
    assert (right.status, right.output) == ("confirmed", None)
    assert (wrong.status, wrong.evaluated_stdout) == ("disputed", "42\n")


async def test_with_no_model_the_code_is_evaluated():
    prediction = await predict(fig5.PROGRAM)
    assert (prediction.method, prediction.status) == ("evaluate", "evaluated")
    assert (prediction.output, prediction.usage.calls) == ("3", 0)
    assert prediction.trace.steps[-1].line == 9


async def test_evaluation_never_guesses():
    prediction = await predict(PRICE)
    assert (prediction.status, prediction.output) == ("undecided", None)
    assert "line 3" in prediction.reason
    assert prediction.needs.expression.startswith("fetch_rate(")
    answered = await predict(replace(PRICE, assume={prediction.needs.expression: "0.9"}))
    assert (answered.status, answered.output) == ("conditional", "5")
