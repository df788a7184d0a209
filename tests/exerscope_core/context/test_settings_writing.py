"""Adding to `[tool.remind]` keeps the rest of a project's file."""

import pytest

from exerscope_core.context.settings import read_settings
from exerscope_core.context.settings_writing import add_settings
from exerscope_core.errors import InputError

SETUP, VALUES = "import app\napp.start('\\\\')", {'rate("EUR")': "'é'"}


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# Why.\n[project]\nname   = 'a'  # Kept.\n\n[tool.ruff]\nline-length = 1",
        "[project]\r\nname = 'a'\r\n",
        "[tool.remind] # Ours.\nassume = { 'now()' = '1' } # Noon.\n\n# Theirs.\n[tool.b]\nc = 1\n",
        "[tool.remind]\nsetup = [\n  'x = 1',  # A.\n]\n[a]\n[tool.remind.assume]\n'b()' = '2'\n",
        "[tool.remind]\nsetup = 'x = 1'  # First.\n[tool.remind.env]\nA = '1'\n",
        "[tool]\nremind.env = {}  # None.\n",
        "tool = { a = 1 }\n",
    ],
)
def test_what_was_there_stays(tmp_path, text):
    path = tmp_path / "pyproject.toml"
    if text:
        path.write_bytes(text.encode())
    before = read_settings(tmp_path)
    for _ in range(2):
        add_settings(tmp_path, [SETUP], VALUES)
    after, new = read_settings(tmp_path), path.read_bytes().decode()
    assert (after.setup, after.env) == ((*before.setup, SETUP), before.env)
    assert after.assume == {**before.assume, **VALUES}
    assert all(f"#{line.split('#')[1]}" in new for line in text.split("\n") if "#" in line)
    assert "remind" in text or "{" in text or new.startswith(text)
    assert "\r" not in text or new.count("\r\n") == new.count("\n")
    assert [each.name for each in tmp_path.iterdir()] == ["pyproject.toml"]


@pytest.mark.parametrize("data", [b"[project", b"tool = 1", b"# \xff", b"[tool.remind]\nx = 1"])
def test_a_file_that_cannot_be_read_is_left_alone(tmp_path, data):
    (path := tmp_path / "pyproject.toml").write_bytes(data)
    with pytest.raises(InputError, match=r"pyproject\.toml"):
        add_settings(tmp_path, [], VALUES)
    assert path.read_bytes() == data
