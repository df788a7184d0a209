import re

import pytest
from pygls.exceptions import JsonRpcException

from tests.support.editor import at, corners

pytestmark = pytest.mark.asyncio(loop_scope="module")

PLAIN = "def f(x):\n    return x + 1\n"
TANGLED = """\
def tangled(rows):
    total = 0
    for row in rows:
        for cell in row:
            while cell > 0:
                if cell % 2:
                    if cell % 3:
                        total += 1
                cell -= 1
    return total
"""


async def test_a_function_has_both_lenses(ide):
    predict, risk = await ide.lenses(ide.open(PLAIN))
    assert (predict.command.title, predict.command.command) == ("Predict output", "remind.predict")
    assert re.fullmatch(
        r"Risk: (low|medium) · constructs .* · complexity .* · CC 1 · cognitive 0",
        risk.command.title,
    )


async def test_methods_of_nested_classes_and_inner_functions(ide):
    uri = ide.open(
        "class A:\n"
        "    class B:\n"
        "        @staticmethod\n"
        "        async def method():\n"
        "            def inner():\n"
        "                pass\n"
    )
    assert await ide.lens_lines(uri, "Predict output") == [3]
    assert await ide.lens_lines(uri, "Risk") == [3, 4]


async def test_two_except_star_handlers_have_complexity_three(ide):
    handlers = "".join(f"    except* {name}:\n        pass\n" for name in ("OSError", "KeyError"))
    [(_, title)] = await ide.titles(
        ide.open(f"def f():\n    try:\n        g()\n{handlers}"), "Risk"
    )
    assert "CC 3" in title


def long_sum(terms):
    return f"def long():\n    return {'+'.join('1' * terms)}\n{PLAIN}"


async def test_a_sum_of_600_terms_is_scored_predicted_and_drawn(ide):
    uri = ide.open(long_sum(600))
    assert ["CC 1" in title for _, title in await ide.titles(uri, "Risk")] == [True, True]
    result = await ide.predict(uri, "long()")
    assert result["output"] == "600"
    assert len((await ide.command("remind.showTrace", id=result["id"]))["nodes"]) == 3


async def test_a_sum_too_long_to_parse_is_refused_and_costs_no_other_function(ide):
    uri = ide.open(long_sum(100_000))  # Python 3.14 parses a few times ten thousand terms.
    assert await ide.lens_lines(uri, "Risk") == [2]
    with pytest.raises(JsonRpcException, match=r"line 1 .* does not parse"):
        await ide.predict(uri, "long()")
    assert (await ide.predict(uri, "f(1)"))["output"] == "2"


@pytest.mark.parametrize("line", ["return (1 +", "return lazy ?? 1", "return f'{x!}' $"])
async def test_syntax_that_we_cannot_read_costs_one_method_and_is_not_reported(ide, line):
    uri = ide.open(
        f"class A:\n    def a(self):\n        return 1\n    def b(self):\n        {line}\n"
        f"    def c(self):\n        return 3\n{PLAIN}"
    )
    assert await ide.lens_lines(uri) == [1, 5, 7]
    assert (await ide.predict(uri, "A().c()"))["output"] == "3"
    assert await ide.diagnostics(uri) == []
    assert ide.messages == []


@pytest.mark.parametrize("broken", ["def helper():\n    return (", "helper = lambda: 1 +"])
async def test_a_call_that_needs_a_broken_statement_is_refused(ide, broken):
    uri = ide.open(f"def f():\n    return helper()\n{broken}\n")
    with pytest.raises(JsonRpcException, match="starts on line 3 is unfinished"):
        await ide.predict(uri, "f()")


async def test_settings_turn_lenses_off_and_set_a_threshold(ide):
    uri = ide.open(PLAIN + TANGLED)
    ide.configure(riskThreshold="medium", predictLens=False)
    [(line, title)] = await ide.titles(uri)
    assert (line, title.split(" · ")[:2]) == (2, ["Risk: medium", "nested loops"])
    assert ide.refreshes == 1
    ide.configure(riskLens=False, predictLens=None)
    assert await ide.titles(uri) == [(0, "Predict output"), (2, "Predict output")]


async def test_a_client_with_ui_commands_gets_those(ide):
    ide.configure(uiCommands=True)
    uri = ide.open(PLAIN)
    await ide.predict(uri, "f(1)")
    names = [lens.command.command for lens in await ide.lenses(uri)]
    assert names == ["remind.ui.predict", "remind.ui.showTrace", "remind.ui.explainRisk"]


async def test_the_risk_lens_explains_itself_and_leads_to_lines(ide):
    uri = ide.open(PLAIN + TANGLED)
    ide.choose = lambda titles: titles[0]
    explained = await ide.execute((await ide.lenses(uri))[-1].command)
    [(message, _)] = ide.questions
    assert explained["function"] == "tangled"
    assert "not a probability" in message
    assert explained["explanation"] == [
        "Mainly from nested loops (lines 5, 6).",
        *explained["statistics"],
    ]
    first = next(place for each in explained["contributors"] for place in each["locations"])
    source = (PLAIN + TANGLED).split("\n")[first["line"] - 1]
    assert source.strip() == first["text"]
    assert first["text"].startswith(("for", "while", "if"))
    assert corners(ide.shown[0].selection)[::2] == (first["line"] - 1,) * 2


async def test_a_profile_that_cannot_be_read_gives_one_warning_and_the_built_in_one(ide):
    ide.configure(riskProfile="missing.json")
    uri = ide.open(PLAIN)
    assert await ide.lens_lines(uri, "Risk") == await ide.lens_lines(uri, "Risk") == [0]
    [message] = ide.messages
    assert "missing.json" in message


async def test_there_is_no_risk_to_explain_outside_a_function(ide):
    with pytest.raises(JsonRpcException, match="no function here"):
        await ide.command("remind.explainRisk", uri=ide.open(f"x = 1\n{PLAIN}"), position=at(0))


NEWER = """\
type Rows[T] = list[T]
def first[T = int](rows: Rows[T]):
    try:
        return f"{"(".join(  # it's
t"{row}".strings[0] for row in rows
)}!"
    except TypeError, KeyError:
        return None
class Box[T]:
    def get[U](self): return 1
"""


async def test_newer_syntax_has_lenses_and_answers_also_beside_a_half_typed_line(ide):
    uri = ide.open(f'{NEWER}def typing[T](d):\n    return f"{{d["\n{PLAIN}')
    assert await ide.lens_lines(uri) == await ide.lens_lines(uri, "Risk") == [1, 9, 12]
    assert (await ide.predict(uri, "first([1, 2])"))["output"] == "'(!'"
