"""With a scripted model: at an endpoint, or behind `vscode.lm`."""

import json
import re

from tests.editor.window import expect
from tests.support import fig5
from tests.support.model_server import ScriptedServer, agent_of, answering, completion

FILES = {"special_filter.py": fig5.CODE}
KEY = "sk-only-for-this-origin"


def see_divergence(window, result, state, severity):
    """The result, the diagnostic, its hover and the panel, for the wrong turn at -33."""
    expect(window.lens(result)).to_be_visible()
    expect(window.squiggles(severity).first).to_be_attached()
    hover = window.hover(fig5.CONDITION_LINE, 14, "What holds")
    for text in (f"wrong-branch ({state})", "Claimed: True", "holds: False", "Iteration: 3"):
        expect(hover).to_contain_text(text)
    panel = window.show_trace(result)
    expect(panel.locator(f".node.{state}", has_text="num > 10")).to_be_visible()
    expect(panel.locator(f".divergence.{state}").first).to_contain_text("iteration 3")
    return panel


def choose_endpoint(window, url, key):
    window.click(window.status, window.row("No model"))
    window.pick("Another endpoint")
    window.answer("The address", url)
    window.answer("The API key", key)
    window.pick("scripted")
    expect(window.message(f"Code is sent to {url.removesuffix('/v1')}")).to_be_visible()
    window.close_messages()


def test_an_endpoint_gets_its_key_and_another_origin_does_not(vscode, open_window, endpoint):
    endpoint.respond = fig5.never_learns
    window = open_window(FILES, {"remind.method": "remind-checked"})
    choose_endpoint(window, endpoint.url, KEY)

    window.go_to(3)
    window.command("ReMind: Show what would be sent")
    window.answer("Pick a call", fig5.CALL)
    expect(window.message("This holds code from special_filter.py")).to_be_visible()
    window.close_messages()
    assert endpoint.requests == []

    window.predict(fig5.CALL)
    panel = see_divergence(window, "disputed", "open", "warning")
    panel.get_by_role("button", name="Line 5, iteration 3").first.click()
    expect(panel.locator("tr.open[aria-selected]")).to_contain_text("num > 10")
    expect(window.selected_line).to_have_text("5")
    assert {headers["authorization"] for headers in endpoint.headers} == {f"Bearer {KEY}"}

    with ScriptedServer(fig5.respond) as other:
        choose_endpoint(window, other.url, "")
        window.predict(fig5.CALL)
        expect(window.lens("→ 3 · confirmed")).to_be_visible()
        assert other.headers and KEY not in json.dumps(other.headers)
    assert KEY not in vscode.latest_log()


def test_a_model_of_vs_code_needs_no_key(open_window, endpoint):
    window = open_window(FILES, {"testModel.url": endpoint.url, "remind.method": "remind"})
    window.repeat(lambda: window.command("ReMind: Choose model"), window.row("Scripted test model"))
    window.pick("Scripted test model")
    expect(window.message("ReMind uses tests/scripted")).to_be_visible()
    window.close_messages()

    window.predict(fig5.CALL)
    expect(window.lens("→ 3 · consistent")).to_be_visible()
    expect(window.squiggles("info").first).to_be_attached()
    expect(window.hover(fig5.CONDITION_LINE, 14, "repaired")).to_contain_text("num is -33")
    panel = window.show_trace("consistent")
    expect(panel.locator(".node.repaired", has_text="num > 10")).to_be_visible()
    variants = panel.get_by_role("region", name="Variants").locator("summary")
    expect(variants).to_have_text([re.compile("semantic.*3 agrees"), re.compile("structural")])
    assert {body["model"] for body in endpoint.requests} == {"through-vscode"}


def test_a_benchmark_runs_from_the_palette(open_window, endpoint):
    whole, cut_off = answering("0"), completion("Step one", "length")
    endpoint.respond = lambda body: cut_off if agent_of(body) == "cot" else whole(body)
    model = {"remind.provider": "vscode", "remind.model": "tests/scripted"}
    window = open_window(FILES, model | {"testModel.url": endpoint.url})

    window.command("ReMind: Run benchmark")
    expect(window.asking("The benchmark")).to_be_visible()
    window.page.keyboard.press("Enter")
    expect(window.asking("The methods")).to_contain_text("2 Selected")
    window.page.keyboard.press("Enter")
    window.answer("How many problems?", "2")
    expect(window.dialog).to_contain_text("calls")
    assert endpoint.requests == []
    window.dialog.get_by_role("button", name="Run").click()

    expect(window.panel.locator("table", has_text="scripted").first).to_be_visible()
    assert {"cot", "executor", "mutator"} <= set(endpoint.agents)

    endpoint.respond, before = whole, len(endpoint.requests)
    window.message("was cut off").get_by_role("button", name="Ask again").click()
    endpoint.wait_for(before + 1)
    assert set(endpoint.agents[before:]) == {"cot"}
