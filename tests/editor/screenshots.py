"""Takes the pictures in docs/images. `make screenshots` runs this, and no test run does."""

import io

import pytest
from PIL import Image

from tests.editor.window import expect
from tests.support import fig5
from tests.support.shared import ROOT

TITLE_BAR = 35
LOOK = {
    "editor.hover.above": False,
    "editor.lightbulb.enabled": "off",
    "window.autoDetectColorScheme": False,
    "workbench.activityBar.location": "hidden",
}
ASSUMED = """
[tool.remind.assume]
'count_orders("ada")' = "12"
'datetime.now().hour' = "14"
'fetch_rate("EUR")' = "1.08"
'save_quote(...)' = "None"
"""


@pytest.fixture
def predicted(open_window, with_endpoint):
    def open_(settings, width, height):
        window = open_window({"special_filter.py": fig5.CODE}, with_endpoint | LOOK | settings)
        window.page.set_viewport_size({"width": width, "height": height})
        window.command("View: Close Primary Side Bar")
        window.predict(fig5.CALL)
        return window

    return open_


def save(page, name):
    page.wait_for_timeout(1500)  # Scroll bars fade.
    whole = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    picture = whole.crop((0, TITLE_BAR, whole.width, whole.height))
    small = picture.quantize(256, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE)
    small.save(ROOT / "docs" / "images" / f"{name}.png", optimize=True)


def test_the_call_tree_of_application_code_in_a_dark_theme(open_window):
    service = ROOT / "examples" / "service"
    project = (service / "pyproject.toml").read_text(encoding="utf-8") + ASSUMED
    files = {"main.py": "", "pyproject.toml": project}  # A Python file starts the extension.
    files |= {f"shop/{p.name}": p.read_text(encoding="utf-8") for p in service.glob("shop/*.py")}
    window = open_window(files, LOOK | {"workbench.colorTheme": "Default Dark Modern"})
    window.page.set_viewport_size({"width": 1500, "height": 860})
    entry = window.page.get_by_role("treeitem", name="checkout.py")
    window.click(window.page.get_by_role("treeitem", name="shop"), entry)
    window.open_file("checkout.py")
    window.command("View: Close Primary Side Bar")
    window.predict('quote("ada", [Item("tea", 4.0, 5)], "EUR")')
    panel = window.show_trace("→ 20.52")
    panel.locator("tr.call", has_text="discounted").click()
    expect(panel.locator("tr.step", has_text="LOYALTY_DISCOUNT")).to_be_visible()
    window.go_to(1)
    panel.locator("tr.step", has_text="if hour").click()
    expect(window.selected_line).to_have_text("17")
    window.page.mouse.move(0, 0)
    save(window.page, "editor")


def test_a_hover_in_a_light_theme(predicted, endpoint):
    endpoint.respond = fig5.never_learns
    window = predicted({"workbench.colorTheme": "Default Light Modern"}, 1100, 460)
    expect(window.lens("disputed")).to_be_visible()
    window.page.mouse.move(0, 0)
    window.hover(fig5.CONDITION_LINE, 17, "What holds")
    save(window.page, "hover")
