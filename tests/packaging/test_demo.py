"""The demo, from a checkout in which nothing is installed."""

import sys

import pytest

from tests.packaging.installing import run


@pytest.mark.xdist_group("wheel")
def test_the_demo_shows_three_things_and_installs_no_library_of_reports(checkout, tmp_path):
    command = (sys.executable, "-S", checkout / "scripts/demo.py", "--venv", tmp_path / "venv")
    shown = run(*command).stdout
    assert "error[wrong-branch]" in shown
    assert "→ datetime.date(2027, 3, 28) if" in shown
    assert "shipping([50.0])" in shown
    installed = {path.name for path in tmp_path.glob("venv/lib/*/site-packages/*")}
    assert installed & {"remind_server", "numpy", "matplotlib"} == {"remind_server"}
    assert run(*command).stdout == shown.partition("\n")[2]
