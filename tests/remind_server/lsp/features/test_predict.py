"""From the lens to the diagnostic, with a scripted model behind a real HTTP server."""

import json
import socket

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from tests.support import fig5
from tests.support.editor import at, corners, editor
from tests.support.model_server import ScriptedServer, answering, error

pytestmark = pytest.mark.asyncio(loop_scope="module")

Severity = types.DiagnosticSeverity
CONDITION = (fig5.CONDITION_LINE - 1, 11, fig5.CONDITION_LINE - 1, 19)
DOUBLE = 'def double(x):\n    """\n    >>> double(2)\n    4\n    """\n    return 2 * x\n'


async def test_the_lens_leads_to_a_result_and_a_diagnostic(ide):
    with ScriptedServer(fig5.respond) as model:
        ide.configure(model="scripted", baseUrl=model.url, method="remind")
        uri = ide.open(f"{fig5.CODE}\nassert {fig5.CALL} == 3\n")
        ide.choose = lambda calls: calls[0]
        result = await ide.execute((await ide.lenses(uri))[0].command)
    assert (result["output"], result["status"]) == ("3", "consistent")
    [(_, title)] = await ide.titles(uri, "specialFilter")
    assert title == result["title"]
    checked = "26 of 26 steps checked against the graph alone"
    more = f"{len(result['repaired'])} repaired · {result['risk']['level']} risk"
    assert title == f"{fig5.CALL} → 3 · consistent · {checked} · {more}"
    [diagnostic] = [each for each in await ide.diagnostics(uri) if each.code == "inspector-note"]
    assert (diagnostic.source, diagnostic.severity) == ("remind", Severity.Information)
    assert corners(diagnostic.range) == CONDITION
    assert [ide.progress[index]["kind"] for index in (0, -1)] == ["begin", "end"]
    reports = " ".join(value.get("message", "") for value in ide.progress)
    assert all(agent in reports for agent in ("Mutator", "Executor", "Inspector"))


async def test_an_open_divergence_is_a_warning_that_moves_and_then_goes(ide):
    with ScriptedServer(fig5.never_learns) as model:
        ide.configure(model="scripted", baseUrl=model.url)
        uri = ide.open(fig5.CODE)
        result = await ide.predict(uri, fig5.CALL)
    assert result["title"].endswith("→ 3 (evaluated; model → 4) · disputed")
    first = (await ide.diagnostics(uri))[0]
    assert (first.code, first.severity) == ("wrong-branch", Severity.Warning)
    assert corners(first.range) == CONDITION
    ide.edit(uri, (0, 0), "\n\n")
    assert (await ide.diagnostics(uri))[0].range.start.line == CONDITION[0] + 2
    ide.edit(uri, (CONDITION[0] + 2, 19), "0")
    assert await ide.diagnostics(uri) == []


async def test_a_model_that_the_editor_has(ide):
    async def chat(request):
        assert request["model"] == "vendor/model"
        return {"text": json.dumps(fig5.respond(request)), "promptTokens": 7}

    ide.chat = chat
    ide.configure(provider="vscode", model="vendor/model")
    result = await ide.predict(ide.open(fig5.CODE), fig5.CALL)
    assert (result["output"], result["status"]) == ("3", "confirmed")
    assert result["usage"]["prompt_tokens"] == 7 * result["usage"]["calls"] > 0


async def test_the_editors_refusal_becomes_the_reason(ide):
    async def refuse(_):
        raise JsonRpcException("The user did not allow this model.", code=-32803)

    ide.chat = refuse
    ide.configure(provider="vscode", model="vendor/model", uiCommands=True)
    result = await ide.predict(ide.open(DOUBLE), "double(1)")
    assert result["status"] == "failed"
    assert "did not allow" in result["reason"]
    assert ide.messages == []


async def test_a_dead_endpoint_gives_one_message_and_a_working_editor(ide):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        ide.configure(model="m", baseUrl=f"http://127.0.0.1:{closed.getsockname()[1]}/v1")
        uri = ide.open(DOUBLE)
        result = await ide.predict(uri, "double(1)", method="remind")
    assert result["status"] == "failed"
    assert ide.messages == [result["reason"]]
    assert (await ide.predict(uri, "double(1)", method="evaluate"))["output"] == "2"


async def test_an_endless_loop_gives_one_message_and_a_working_editor(ide):
    uri = ide.open(f"{DOUBLE}def forever():\n    while True:\n        pass\n")
    result = await ide.predict(uri, "forever()")
    assert result["status"] == "undecided"
    assert "limit" in result["reason"]
    assert ide.messages == [result["reason"]]
    assert (await ide.predict(uri, "double(1)"))["output"] == "2"


async def test_the_environments_key_goes_to_its_own_endpoint_alone_and_to_no_log(tmp_path, capfd):
    key = "sk-from-the-environment"
    with (
        ScriptedServer(lambda _: error(401, f"Wrong key {key}")) as own,
        ScriptedServer(answering("2")) as other,
    ):
        env = {"REMIND_MODEL": "m", "OPENAI_BASE_URL": own.url, "OPENAI_API_KEY": key}
        async with editor(tmp_path, env=env) as ide:
            uri = ide.open(DOUBLE)
            refused = await ide.predict(uri, "double(1)", method="cot")
            ide.configure(baseUrl=other.url, rounds=key)
            assert (await ide.predict(uri, "double(1)", method="cot"))["output"] == "2"
    assert own.headers[0]["authorization"] == f"Bearer {key}"
    assert refused["status"] == "failed"
    assert key not in str([other.headers, refused, ide.messages, capfd.readouterr()])


async def test_an_untrusted_workspace_gets_risk_lenses_and_evaluate_only(ide):
    with ScriptedServer(answering("2")) as model:
        ide.configure(model="m", baseUrl=model.url, method="remind", trusted=False)
        uri = ide.open(DOUBLE)
        result = await ide.predict(uri, "double(1)", method="cot")
        await ide.command("remind.predictDoctests", uri=uri, position=at(0))
        with pytest.raises(JsonRpcException, match="needs a trusted workspace"):
            await ide.command("remind.runAndCompare", id=result["id"])
    assert (result["method"], result["output"], model.requests) == ("evaluate", "2", [])
    assert await ide.lens_lines(uri, "Risk") == [0]
    assert "Run and compare" not in await ide.actions(uri, 0)


async def test_a_script_with_standard_input(ide):
    uri = ide.open("n = int(input())\nprint(n * 2)\n")
    result = await ide.command("remind.predict", uri=uri, stdin="21\n")
    assert result["stdout"] == "42\n"
    assert await ide.titles(uri) == [(0, "script prints '42\\n' · evaluated")]


async def test_an_exception_is_an_answer(ide):
    result = await ide.predict(ide.open(DOUBLE), "double(None)")
    assert result["title"].startswith("double(None) raises TypeError")
    assert result["title"].endswith(" · evaluated · line 6")
    assert ide.messages == []


@pytest.mark.parametrize(
    ("argument", "words"),
    [
        ({"call": "double("}, "does not parse"),
        ({"call": "triple(1)"}, "triple"),
        ({"call": "double(1, 2)"}, "double"),
        ({"call": 5}, "its call: "),
        ({"call": "double(1)", "method": "guess"}, "no method named guess"),
        ({"call": "double(1)", "method": "cot"}, "needs a model"),
        ({"call": "double(1)", "assume": ["nonsense"]}, "EXPRESSION=VALUE"),
        ({"position": at(99)}, "no function here"),
    ],
)
async def test_bad_input_is_one_sentence_that_the_client_shows(ide, argument, words):
    with pytest.raises(JsonRpcException, match=words) as refusal:
        await ide.command("remind.predict", uri=ide.open(DOUBLE), **argument)
    assert refusal.value.code == types.LSPErrorCodes.RequestFailed
    assert ide.messages == []


@pytest.mark.parametrize("arguments", [None, [], ["a.py", "f()"]])
async def test_arguments_of_the_wrong_shape(ide, arguments):
    with pytest.raises(JsonRpcException, match=r"^remind\.predict (takes|cannot use)"):
        await ide.execute(types.Command(title="", command="remind.predict", arguments=arguments))
