"""Output in a cp1252 pipe and in an ASCII locale."""

import ast
import io
import json
import os
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from remind_server.cli.narrow_encodings import SIGNS, fit_stream
from tests.support.command import COMMAND
from tests.support.shared import ROOT

ENVIRONMENTS = {
    "cp1252": {"PYTHONIOENCODING": "cp1252"},
    "ascii": {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"},
}
VALUE = "é → 日…"
CODE = f"def f():\n    text = {VALUE!r}\n    print(text)\n    return text\n"


def printed(encoding, *words):
    env = os.environ | ENVIRONMENTS[encoding]
    return subprocess.run([*COMMAND, *words], env=env, capture_output=True, check=True).stdout


def written(text, encoding):
    stream = io.TextIOWrapper(io.BytesIO(), encoding, write_through=True)
    fit_stream(stream)
    stream.write(text)
    return stream.buffer.getvalue().decode(encoding)


@pytest.fixture
def file(tmp_path):
    (tmp_path / "code.py").write_text(CODE, encoding="utf-8")
    return tmp_path / "code.py"


@pytest.mark.parametrize("encoding", ENVIRONMENTS)
@pytest.mark.parametrize("command", ["predict", "run"])
def test_our_arrow_is_spelt_and_the_users_is_kept(file, encoding, command):
    lines = printed(encoding, command, file, "f()").decode(encoding).splitlines()
    call, arrow, value = lines[0].split(maxsplit=2)
    assert (call, arrow, ast.literal_eval(value)) == ("f()", "->", VALUE)
    assert lines[2].strip() == VALUE.encode(encoding, "backslashreplace").decode(encoding)


@pytest.mark.parametrize("encoding", ENVIRONMENTS)
def test_data_is_whole(file, encoding):
    assert json.loads(printed(encoding, "run", file, "f()", "--json"))["output"] == repr(VALUE)
    assert VALUE in printed(encoding, "cfg", file, "f", "--format", "dot").decode("utf-8")


@given(st.text(st.sampled_from([*SIGNS, *"'\"\\ aé日\n"])), st.sampled_from([*ENVIRONMENTS]))
def test_a_string_keeps_its_value(value, encoding):
    shown = written(f"The user's f() → {value!r} ← here", encoding)
    assert shown.startswith("The user's f() -> ") and shown.endswith(" <- here")
    assert ast.literal_eval(shown[18:-8]) == value


def test_a_string_that_was_cut_short_is_still_the_users():
    assert written("x = 'a → b…  ← wrong", "ascii") == "x = 'a \\u2192 b...  <- wrong"


def test_every_sign_of_the_front_ends_has_a_spelling():
    sources = (path.read_text("utf-8") for path in (ROOT / "server").rglob("*.py"))
    assert {one for text in sources for one in text if not one.isascii()} <= set(SIGNS)
