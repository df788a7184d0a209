"""A key that the endpoint refuses: when it is given, and when it is used."""

from tests.editor.test_models import FILES, KEY, choose_endpoint
from tests.editor.waiting import until
from tests.editor.window import expect
from tests.support import fig5
from tests.support.model_server import agent_of, error


def test_a_refused_key_is_an_error_and_never_replaces_a_good_one(vscode, open_window, endpoint):
    refusal, listed = error(401, f"No account has {KEY}"), endpoint.models
    endpoint.respond = lambda b: refusal if agent_of(b) == "refinement" else fig5.respond(b)
    window = open_window(FILES)
    choose_endpoint(window, endpoint.url, KEY)

    window.predict(fig5.CALL)
    message = window.message("refused the API key")
    expect(message.locator(".codicon-error")).to_be_visible()
    until(lambda: "No account has [key]" in vscode.latest_log())
    assert KEY not in vscode.latest_log()

    endpoint.models = endpoint.greeting = refusal
    window.click(message.get_by_role("button", name="Choose model"), window.row("No model"))
    window.pick("Another endpoint")
    expect(window.asking("The address").locator("input[type=text]")).to_have_value(endpoint.url)
    window.page.keyboard.press("Enter")
    window.answer("The API key", "wrong")
    expect(window.asking("refused that key")).to_be_visible()

    endpoint.models = listed  # Some endpoints list their models to anyone.
    window.answer("refused that key", "wrong-too")
    window.pick("scripted")
    expect(window.asking("refused that key")).to_be_visible()
    window.page.keyboard.press("Escape")

    endpoint.respond = fig5.respond
    window.predict(fig5.CALL)
    expect(window.lens("→ 3 · confirmed")).to_be_visible()
    assert {headers["authorization"] for headers in endpoint.headers} == {f"Bearer {KEY}"}
