"""Offering calls, checking one as it is typed, and the code actions that start a prediction."""

import pytest
from lsprotocol import types

from tests.support.editor import at

pytestmark = pytest.mark.asyncio(loop_scope="module")

CODE = '''\
def scale(x, by=2):
    """
    >>> scale(2)
    4
    """
    return by * x
assert scale(5, by=3) == 15
def lonely(x):
    return x
'''


async def offered(ide, uri):
    offer = await ide.command("remind.offerCalls", uri=uri, position=at(5))
    return [(each["origin"], each["call"]) for each in offer["calls"]]


async def test_calls_come_from_earlier_use_doctests_the_file_and_the_signature(ide):
    uri = ide.open(CODE + "half = (\n")
    await ide.predict(uri, "scale(9, 9)")
    assert await offered(ide, uri) == [
        ("earlier", "scale(9, 9)"),
        ("doctest", "scale(2)"),
        ("this file", "scale(5, by=3)"),
        ("template", "scale(x=...)"),
    ]
    ide.edit(uri, (0, 13), "*, ")
    assert ("earlier", "scale(9, 9)") not in await offered(ide, uri)


@pytest.mark.parametrize(
    ("call", "is_good"),
    [
        *((call, True) for call in ("scale(1)", " scale('...') ", "scale([...])")),
        *((call, False) for call in ("scale(", "scale()", "scal(1)", "", "scale(x=...)")),
    ],
)
async def test_a_call_is_checked_as_it_is_typed(ide, call, is_good):
    checked = await ide.command("remind.validateCall", uri=ide.open(CODE), call=call)
    assert (checked["error"] is None) == is_good


async def test_an_editor_with_no_input_box_is_offered_the_complete_calls(ide):
    uri = ide.open(CODE)
    assert await ide.command("remind.predict", uri=uri, position=at(0)) is None
    assert ide.questions == [
        ("Which call of scale?", ["scale(2)", "scale(5, by=3)", "Suggest inputs"])
    ]


async def test_code_actions_follow_what_can_be_done(ide):
    uri = ide.open(CODE)
    actions = await ide.actions(uri, 5)
    assert list(actions) == [
        "Predict output of scale",
        "Predict all doctests",
        "Explain risk",
        "Find an input that reaches this line",
        "Suggest inputs",
        "Compare scale with last commit",
    ]
    assert await ide.actions(uri, 6) == {}
    ide.choose = lambda calls: calls[0]
    await ide.execute(actions["Predict output of scale"])
    actions = await ide.actions(uri, 5)
    assert list(actions)[6:] == [
        "Show trace",
        "Run and compare",
        "Save as test",
        "Clear prediction",
    ]
    assert await ide.execute(actions["Clear prediction"]) == {"cleared": 1}


async def test_the_light_bulb_is_on_a_functions_first_line_alone(ide):
    uri, automatic = ide.open(CODE), types.CodeActionTriggerKind.Automatic
    assert await ide.actions(uri, 0, trigger_kind=automatic)
    assert not await ide.actions(uri, 5, trigger_kind=automatic)
    assert not await ide.actions(uri, 0, only=["source.organizeImports"])


async def test_bare_arguments_are_those_of_the_function_at_the_position(ide):
    uri = ide.open(CODE)
    checked = await ide.command("remind.validateCall", uri=uri, call="1, by=3", position=at(0))
    assert checked == {"error": None, "call": "scale(1, by=3)"}
    await ide.predict(uri, "[1, 2, 3]", position=at(8))
    assert await ide.titles(uri, "lonely") == [(7, "lonely([1, 2, 3]) → [1, 2, 3] · evaluated")]


async def test_a_call_from_a_test_brings_its_object_and_its_imports(ide):
    (ide.folder / "test_cart.py").write_text(
        "from fractions import Fraction\nfrom main import Cart\n"
        "def test():\n    cart = Cart([Fraction(1, 2)])\n    assert cart.total(4) == 2\n"
    )
    uri = ide.open(
        "class Cart:\n    def __init__(self, items):\n        self.items = items\n"
        "    def total(self, by):\n        return int(sum(self.items) * by)\n"
    )
    first = (await ide.command("remind.offerCalls", uri=uri, position=at(4)))["calls"][0]
    assert (first["origin"], first["file"]) == ("test", "test_cart.py")
    assert (await ide.predict(uri, first["call"]))["output"] == "2"
    bare = await ide.predict(uri, "10", position=at(4))
    assert bare["title"] == "Cart([Fraction(1, 2)]).total(10) → 5 · evaluated"
