"""Save as test, with Auto Save off."""

import subprocess
import sys

from tests.editor.waiting import until
from tests.editor.window import expect


def test_the_test_is_saved_and_unsaved_code_is_named(open_window):
    window = open_window({"cart.py": "def total(x):\n    return 2 * x\n"})
    window.go_to(2, 17)
    window.page.keyboard.type(" + 1")
    window.predict("total(3)")
    expect(window.lens("total(3) → 7")).to_be_visible()

    window.command("ReMind: Save as test")
    message = window.message("pytest will not see your changes to cart.py")
    assert "== 7" in (window.workspace / "test_cart.py").read_text()
    message.get_by_role("button", name="Save changes").click()
    until(lambda: "+ 1" in (window.workspace / "cart.py").read_text())
    command = [sys.executable, "-P", "-m", "pytest", "-q", "--disable-plugin-autoload"]
    subprocess.run(command, cwd=window.workspace, check=True)
