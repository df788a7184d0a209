"""Installing the server and the reports' libraries, with the programs that each test provides."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from uv import find_uv_bin

from tests.editor.code_server import path_without_python
from tests.editor.conftest import INSTALL_SECONDS, opened_window, running_vscode
from tests.editor.test_reports import ask_for_benchmark
from tests.editor.waiting import until
from tests.editor.window import expect

SOURCE = {"main.py": "def one():\n    return 1\n"}
INSTALLING = {"remind.serverPython": ""}
PYTHON = sys._base_executable


@pytest.fixture(scope="module")
def bare_vscode(tmp_path_factory):
    home = tmp_path_factory.mktemp("bare")
    # The extension also looks in ~/.local/bin. The settings and caches of pip and uv stay.
    for name in (".cache", ".config", ".pip"):
        if (Path.home() / name).exists():
            (home / name).symlink_to(Path.home() / name)
    variables = path_without_python(home / "bin") | {"HOME": str(home)}
    with running_vscode(home, variables) as server:
        yield server


@pytest.fixture
def machine(bare_vscode):
    """A VS Code that has installed nothing, and finds neither Python nor uv."""
    shutil.rmtree(bare_vscode.environments, ignore_errors=True)
    for name in ("python3", "uv"):
        (bare_vscode.home / "bin" / name).unlink(missing_ok=True)
    return bare_vscode


def provide(machine, name, program):
    script = machine.home / "bin" / name
    script.write_text(f'#!/bin/sh\nexec "{program}" "$@"\n')
    script.chmod(0o755)


def python_without_pip(folder):
    """As Debian's is, until python3-venv is installed."""
    subprocess.run([PYTHON, "-m", "venv", "--without-pip", folder], check=True)
    [packages] = folder.glob("lib/*/site-packages")
    (packages / "debian.pth").write_text("import sys; sys.modules['ensurepip'] = None\n")
    return folder / "bin/python"


def expect_an_answer(window):
    window.page.bring_to_front()
    expect(window.status).not_to_contain_text("stopped")
    window.wait_until_started(INSTALL_SECONDS)
    window.predict("one()")
    expect(window.lens("one() → 1")).to_be_visible()


def installers(machine):
    """The tools that have filled the finished environments."""
    return {
        path.read_text().strip()
        for marker in machine.environments.glob("*/installed")
        for path in marker.parent.glob("lib/*/site-packages/*.dist-info/INSTALLER")
    }


def test_one_message_has_the_command_that_gives_a_python_and_uv_needs_no_pip(
    machine, chromium, tmp_path, tmp_path_factory
):
    is_debian = Path("/etc/debian_version").exists()
    with opened_window(machine, chromium, tmp_path, SOURCE, INSTALLING) as window:
        message = window.message("It needs Python 3.11 or later")
        expect(message).to_contain_text("sudo apt install python3" if is_debian else "Run this")
        expect(message.get_by_role("button", name="Copy command")).to_be_visible()
        window.expect_one_message()

        provide(machine, "python3", python_without_pip(tmp_path_factory.mktemp("python")))
        window.command("ReMind: Restart server")
        package = "python{}.{}-venv".format(*sys.version_info)
        expect(window.message("It needs pip")).to_contain_text(package if is_debian else "Run this")
        window.close_messages()

        provide(machine, "uv", find_uv_bin())
        window.command("ReMind: Restart server")
        expect_an_answer(window)
        assert installers(machine) == {"uv"}


def test_an_install_that_is_killed_is_made_again_and_pip_takes_over_from_a_failing_uv(
    machine, chromium, tmp_path
):
    provide(machine, "python3", PYTHON)
    with opened_window(machine, chromium, tmp_path, SOURCE, INSTALLING):
        until(lambda: any(machine.environments.glob("*/lib/*/site-packages/*")), INSTALL_SECONDS)
        machine.end_windows()
    assert not any(machine.environments.glob("*/installed"))

    provide(machine, "uv", shutil.which("false"))
    with opened_window(machine, chromium, tmp_path, SOURCE, INSTALLING) as window:
        expect_an_answer(window)
    assert installers(machine) == {"pip"}


def test_two_windows_install_at_once_and_a_benchmark_then_gets_its_libraries(
    machine, chromium, tmp_path_factory, with_endpoint
):
    def new_window():
        return opened_window(machine, chromium, tmp_path_factory.mktemp("both"), SOURCE, INSTALLING)

    with new_window() as first, new_window() as second:
        for window in (first, second):
            expect(window.status).to_contain_text("stopped")
        machine.set_user_settings({"remind.basePython": PYTHON})
        for window in (first, second):
            expect_an_answer(window)
        environments = [marker.parent for marker in machine.environments.glob("*/installed")]
        assert len(environments) == 2
        assert not any(machine.environments.rglob("scipy"))

        machine.set_user_settings({"remind.basePython": PYTHON} | with_endpoint)
        expect(second.status).to_contain_text("scripted")
        for environment in environments:
            (environment / "pip.conf").write_text("[install]\nno-index = true\n")
        ask_for_benchmark(second, 1)
        expect(second.message("Installing the libraries for reports failed")).to_be_visible()
        second.close_messages()

        provide(machine, "uv", find_uv_bin())
        question = ask_for_benchmark(second, 1).filter(has_text="Run the benchmark on scripted?")
        expect(question).to_be_visible(timeout=INSTALL_SECONDS * 1000)
        assert len(list(machine.environments.glob("*/lib/*/*/remind-reports/*/scipy"))) == 1
