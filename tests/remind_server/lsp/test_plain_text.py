import pytest
from pygls.exceptions import JsonRpcException

from remind_server.lsp.plain_text import plain_text


@pytest.mark.parametrize(
    ("sentence", "shown"),
    [
        ("The model's `f(x)` isn't `g('a')`.", "The model's f(x) isn't g('a')."),
        ("It returns 'run `ls` now', not b'`a`'.", "It returns 'run `ls` now', not b'`a`'."),
        ('`run("`ls`")` was not made.', 'run("`ls`") was not made.'),
        ("`f('cut…` is unknown.", "f('cut… is unknown."),
        ("One ` stays" + "'" * 99, "One ` stays" + "'" * 99),
    ],
)
def test_code_loses_its_backticks_and_a_value_keeps_its_own(sentence, shown):
    assert plain_text(sentence) == shown


@pytest.mark.asyncio(loop_scope="module")
async def test_messages_and_errors_are_plain(ide):
    uri = ide.open("import os\ndef f():\n    return 1 if os.getpid() else 2\n")
    result = await ide.predict(uri, "f()")
    assert "`" in result["reason"]
    assert result["reason"].replace("`", "") in ide.messages[0]
    with pytest.raises(JsonRpcException, match="cannot use its uri: "):
        await ide.command("remind.predict", uri=1)
