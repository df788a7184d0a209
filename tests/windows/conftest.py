"""These tests never skip: without a working Wine they fail."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.windows.git_relay import relayed_git
from tests.windows.wine import SECONDS, Project, Wine


@pytest.fixture(scope="session")
def wine():
    folder = Path(os.environ.get("REMIND_WINE", "")).resolve()
    if not (folder / "python" / "Scripts" / "remind.exe").exists():
        pytest.fail("REMIND_WINE names no folder that prepare.sh filled: use make test-windows.")
    env = {"WINEPREFIX": str(folder / "prefix"), "WINEDEBUG": "-all", "LC_ALL": "C.UTF-8"}
    # numpy needs Microsoft's C library, which comes with Python. A crash must start no debugger.
    env["WINEDLLOVERRIDES"] = "ucrtbase=n,b;winedbg.exe=d"
    wine = Wine(folder, env | {"PATH": os.environ["PATH"], "HOME": str(folder)})
    # Wine's services start here, or they would hold on to the pipes of the first command.
    nowhere = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    subprocess.run(wine.command("--kill", launcher="wineserver"), check=False, **nowhere)
    for words in (["wineserver", "--wait"], ["wineserver", "--persistent"], ["wine", "wineboot"]):
        command = wine.command(words[1], launcher=words[0])
        subprocess.run(command, check=True, timeout=SECONDS, **nowhere)
    with relayed_git(wine) as variables:
        wine.env |= variables
        yield wine
    subprocess.run(wine.command("--kill", launcher="wineserver"), check=True, **nowhere)


@pytest.fixture
def project(wine):
    """Its path has spaces, capitals, and letters from inside and outside the code page."""
    around = Path(tempfile.mkdtemp(prefix="My Projects ", dir=wine.drive_c))
    project = Project(wine, around / "Café 日本")
    project.write({"pyproject.toml": ""})
    yield project
    shutil.rmtree(around)


@pytest.fixture
def environment(wine, project):
    """Gives the project a `.venv` with MarkupSafe, which has native code."""
    project.run(wine.command(wine.python, "-m", "venv", "--without-pip", ".venv"))
    packages = project.path / ".venv" / "Lib" / "site-packages"
    shutil.copytree(wine.packages / "markupsafe", packages / "markupsafe")
    return packages
