import json
import signal
import subprocess
import sys

import pytest

from tests.support.command import COMMAND, remind
from tests.support.model_server import HANG, ScriptedServer
from tests.support.repositories import edited_repository
from tests.support.shared import ROOT

BEFORE, AFTER = (ROOT / "examples" / "refactoring" / name for name in ("before.py", "after.py"))


@pytest.fixture
def slip(tmp_path):
    return edited_repository(
        tmp_path, {"shop.py": BEFORE.read_text()}, {"shop.py": AFTER.read_text()}
    )


def manual(page):
    return (ROOT / "docs" / page).read_text(encoding="utf-8")


def test_diff_shows_the_slip_as_the_manual_does(slip):
    done = remind("diff", "--seconds", 60, cwd=slip)
    assert done.returncode == 1
    assert done.stdout.startswith("shop.py:5 shipping: differs")
    assert done.stdout in manual("diff.md")
    assert sorted(path.name for path in slip.iterdir()) == [".git", "shop.py"]


def test_diff_as_json_of_one_path(slip):
    data = json.loads(remind("diff", slip / "shop.py", "--seconds", 60, "--json").stdout)
    (found,) = data["functions"]
    assert (data["version"], found["file"], found["verdict"]) == (1, "shop.py", "differs")
    assert (found["before"]["output"], found["after"]["output"]) == ("0.0", "4.9")


def test_the_programs_text_stays_text_in_markdown(tmp_path):
    edited_repository(tmp_path, {"m.py": "def f(): return 1"}, {"m.py": "def f(): return '`<b>'"})
    assert "after  → `` '`<b>' ``" in remind("diff", "--markdown", cwd=tmp_path).stdout


def test_explore_shows_what_the_manual_does():
    done = remind("explore", BEFORE, "shipping", "--seconds", 60)
    assert done.returncode == 0
    assert done.stdout.startswith("shipping(")
    assert done.stdout in manual("explore.md")


def test_exit_statuses(tmp_path):
    (path := tmp_path / "m.py").write_text(
        "def f(b: bool):\n    if b and not b:\n        return 1\n"
    )
    done = remind("explore", path, "f", "--reach", 3, "--json")
    data = json.loads(done.stdout)
    assert (done.returncode, data["calls"], 3 in data["uncovered_lines"]) == (3, [], True)
    for words in (["explore", path, "g"], ["explore", path, "f", "--seconds", "nan"], ["diff"]):
        done = remind(*words, cwd=tmp_path)
        assert (done.returncode, done.stderr.count("\n")) == (2, 1)


@pytest.fixture
def exploring_with(tmp_path):
    """The words of a search that needs a model for line 3."""
    (path := tmp_path / "m.py").write_text(
        "def f(s: str):\n    if s.encode().hex() == '7177657274':\n        return 1\n"
    )
    words = ["explore", str(path), "f", "--seconds", "0.1", "--json"]
    return lambda server: [*words, "--model", "m", "--base-url", server.url]


def test_a_model_proposes_a_call(exploring_with):
    with ScriptedServer(lambda body: {"calls": ["f('qwert')"]}) as server:
        data = json.loads(remind(*exploring_with(server)).stdout)
    assert (data["calls"][-1]["call"], data["uncovered_lines"]) == ("f('qwert')", [])


@pytest.mark.skipif(sys.platform == "win32", reason="It has no SIGINT for one process.")
def test_ctrl_c_keeps_what_was_found(exploring_with):
    with (
        ScriptedServer(lambda body: HANG) as server,
        subprocess.Popen([*COMMAND, *exploring_with(server)], stdout=subprocess.PIPE) as process,
    ):
        server.wait_for(1)
        process.send_signal(signal.SIGINT)
        data = json.loads(process.communicate()[0])
    assert (process.returncode, data["cancelled"], len(data["calls"])) == (130, True, 1)
