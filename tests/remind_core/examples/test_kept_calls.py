"""The store of kept calls, as several processes and releases use it."""

import json
import subprocess
import sys

import pytest

from remind_core.examples.kept_calls import MOST_CALLS, KeptCall, KeptCalls


@pytest.fixture
def path(tmp_path):
    return tmp_path / "state" / "kept-calls.json"


@pytest.fixture
def file(tmp_path):
    (tmp_path / "app").mkdir()
    (source := tmp_path / "app" / "a.py").write_text("def f(x): ...\n")
    return source


def calls(store, file):
    return [each.call for each in store.calls(file, "f")]


def test_calls_come_back_with_their_values_the_latest_first(path, file):
    full = KeptCall(call="f('é\ud800')", stdin="1\n", assume={"now()": "5"}, setup=("import a",))
    for call in (full, KeptCall(call="f(2)"), full):
        KeptCalls(path).keep(file, "f", call)
    assert KeptCalls(path).calls(file, "f") == [full, KeptCall(call="f(2)")]
    assert json.loads(path.read_text())["version"] == 1
    assert sys.platform == "win32" or path.stat().st_mode & 0o077 == 0


def test_the_oldest_call_makes_room(path, file):
    store = KeptCalls(None)
    for number in range(MOST_CALLS + 1):
        store.keep(file, "f", KeptCall(call=f"f({number})"))
    assert calls(store, file) == [f"f({number})" for number in range(MOST_CALLS, 0, -1)]


def test_two_processes_lose_nothing_of_each_other(path, file):
    code = (
        "import sys; from pathlib import Path\n"
        "from remind_core.examples.kept_calls import KeptCall, KeptCalls\n"
        "store = KeptCalls(Path(sys.argv[1]), sys.exit)\n"
        "for n in range(25): store.keep(Path(sys.argv[2]), sys.argv[3] + str(n), KeptCall(call=''))"
    )
    writers = [subprocess.Popen([sys.executable, "-c", code, path, file, name]) for name in "ab"]
    assert [writer.wait() for writer in writers] == [0, 0]
    assert len(KeptCalls(path).functions(file)) == 50


@pytest.mark.parametrize("damage", [b'{"version": 1, "fil', b"[]", b"\xff\0", b'{"version": 1}'])
def test_a_damaged_file_is_set_aside_and_what_was_read_stands(path, file, damage):
    store = KeptCalls(path, (warnings := []).append)
    store.keep(file, "f", KeptCall(call="f(1)"))
    path.write_bytes(damage)
    assert calls(store, file) == calls(KeptCalls(path), file) == ["f(1)"]
    [aside], [warning] = path.parent.glob("*damaged*"), warnings
    assert (aside.read_bytes(), str(aside) in warning) == (damage, True)


def test_a_newer_file_is_left_alone(path, file):
    path.parent.mkdir()
    path.write_text(newer := '{"version": 2, "calls": []}')
    store = KeptCalls(path, (warnings := []).append)
    for call in ("f(1)", "f(2)"):
        store.keep(file, "f", KeptCall(call=call))
    assert (calls(store, file), path.read_text()) == (["f(2)", "f(1)"], newer)
    assert ["newer release" in warning for warning in warnings] == [True]


def test_a_folder_that_cannot_be_made_costs_only_the_keeping(file):
    store = KeptCalls(file / "kept-calls.json", (warnings := []).append)
    store.keep(file, "f", KeptCall(call="f(1)"))
    assert (calls(store, file), len(warnings)) == (["f(1)"], 1)


def test_calls_follow_a_renamed_folder(path, file, tmp_path):
    store = KeptCalls(path)
    store.keep(file, "f", KeptCall(call="f(1)"))
    store.rename(file.parent, tmp_path / "core")
    assert (calls(store, file), calls(store, tmp_path / "core" / "a.py")) == ([], ["f(1)"])


def test_a_file_that_is_gone_is_recognised_by_its_functions(path, file, tmp_path):
    store, new = KeptCalls(path), tmp_path / "b.py"
    store.keep(file, "f", KeptCall(call="f(1)"), ["f", "g"])
    store.recognise(new, tmp_path, lambda: ["f", "g"])
    assert calls(store, new) == []
    file.rename(new)
    store.recognise(new, tmp_path, lambda: ["f", "x", "y"])
    store.recognise(new, tmp_path / "other", lambda: ["f", "g"])
    assert calls(store, new) == []
    store.recognise(new, tmp_path, lambda: ["f", "g", "h"])
    assert calls(store, new) == ["f(1)"]
