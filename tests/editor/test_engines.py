"""A project with an environment of its own, on each engine."""

import json
import shutil
import subprocess
import sys
from importlib.metadata import distribution

from tests.editor.window import expect

FILES = {
    "shop.py": """\
import os

from rates import EURO


def price(amount):
    return amount * EURO


def discard(path):
    os.remove(path)
    return "ok"
"""
}


def make_environment(workspace):
    """With a package that neither ReMind nor the machine's Python has."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", workspace / ".venv"], check=True)
    (next(workspace.glob(".venv/lib/*/site-packages")) / "rates.py").write_text("EURO = 3\n")


def test_the_lens_answers_with_the_projects_own_packages(open_window, tmp_path):
    make_environment(tmp_path)
    window = open_window(FILES)
    expect(window.engine).to_contain_text("native · Python {}.{}".format(*sys.version_info))
    assert "the workspace's .venv" in window.engine.get_attribute("aria-label")

    window.predict("price(14)")
    expect(window.lens("price(14) → 42 · evaluated")).to_be_visible()
    window.predict("discard('shop.py')", nth=1)
    panel = window.show_trace("→ 'ok' if os.remove(path) succeeds · conditional")
    expect(panel.get_by_role("region", name="Conditions")).to_contain_text("Line 11")
    assert (tmp_path / "shop.py").exists()


def test_a_native_package_of_the_projects_environment_computes(open_window, tmp_path):
    make_environment(tmp_path)
    packages, installed = next(tmp_path.glob(".venv/lib/*/site-packages")), distribution("numpy")
    for name in {file.parts[0] for file in installed.files} - {".."}:
        shutil.copytree(installed.locate_file(name), packages / name)
    code = (
        "import numpy\nfrom rates import EURO\n\n\n"
        "def spread(values):\n    return float(numpy.std(values)) * EURO\n"
    )
    window = open_window({"stats.py": code})
    window.predict("spread([1, 5])")
    expect(window.lens("spread([1, 5]) → 6.0 · evaluated")).to_be_visible()


def test_only_the_dialog_turns_the_guarded_engine_on(open_window, tmp_path):
    make_environment(tmp_path)
    settings = {"remind.engine": "guarded", "remind.riskLens": False}
    window = open_window(FILES | {".vscode/settings.json": json.dumps(settings)})
    expect(window.engine).to_contain_text("native")
    expect(window.lens("Predict output").first).to_be_visible()
    expect(window.lens("Risk")).to_have_count(0)  # So the workspace's settings were read.

    window.click(window.engine, window.asking("The engine for this workspace"))
    window.pick("standard library alone")
    expect(window.engine).to_contain_text("wasm")
    window.predict("price(14)")
    window.message("audit hooks").get_by_role("button", name="Use installed packages").click()
    expect(window.dialog).to_contain_text("change or delete your files")
    window.dialog.get_by_role("button", name="Use the guarded engine").click()

    expect(window.engine).to_contain_text("guarded")
    window.predict("price(14)")
    expect(window.lens("price(14) → 42 · evaluated")).to_be_visible()
    assert "guarded" not in (tmp_path / ".vscode/settings.json").read_text()
