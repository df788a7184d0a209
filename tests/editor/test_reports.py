"""A benchmark's failure, its report and its files."""

from tests.editor.conftest import INSTALL_SECONDS
from tests.editor.window import expect
from tests.support.model_server import answering, error


def ask_for_benchmark(window, size):
    window.command("ReMind: Run benchmark")
    expect(window.asking("The benchmark")).to_be_visible()
    window.page.keyboard.press("Enter")
    expect(window.asking("The methods")).to_contain_text("2 Selected")
    window.page.keyboard.press("Enter")
    window.answer("How many problems?", str(size))
    return window.dialog


def test_a_report_has_the_editors_theme_and_can_be_found_again(
    open_window, endpoint, with_endpoint
):
    dark = {"workbench.colorTheme": "Default Dark Modern"}
    window = open_window({"main.py": "x = 1\n"}, with_endpoint | dark)

    endpoint.greeting = error(401)
    run = ask_for_benchmark(window, 1).get_by_role("button", name="Run")
    run.click(timeout=INSTALL_SECONDS * 1000)  # The first benchmark installs its libraries.
    message = window.message("needs an API key")
    expect(message.get_by_role("button", name="Choose model")).to_be_visible()
    window.close_messages()

    endpoint.greeting, endpoint.respond = "OK", answering("0")
    ask_for_benchmark(window, 1).get_by_role("button", name="Run").click()
    body = window.panel.locator("body", has_text="scripted")
    editor = window.page.locator(".part.editor > .content")
    colour = editor.evaluate("part => getComputedStyle(part).backgroundColor")
    expect(body).to_have_css("background-color", colour)

    files = window.message("every test right").get_by_role("button", name="Show files")
    window.click(files, window.row("summary.json"))
    window.command("View: Close All Editors")
    expect(window.page.get_by_role("tab", name="ReMind report")).to_have_count(0)

    # Before the panel opens, since it takes the keyboard's focus at a moment of its own.
    expect(ask_for_benchmark(window, 2)).to_contain_text("left, after")
    window.page.keyboard.press("Escape")

    window.command("ReMind: Open benchmark report")
    window.pick("scripted on")
    expect(body).to_be_visible()
    window.panel.locator(".narrowed details details summary").last.click()
    window.panel.get_by_role("link", name="Transcript", exact=True).last.click()
    expect(window.page.get_by_role("tab", name="ReMind transcripts")).to_be_visible()
    shown = window.panel.locator("section:visible")
    expect(shown).to_have_count(1)
    expect(shown).to_contain_text("✗ wrong")
    expect(shown).to_contain_text("Prompt: user")
