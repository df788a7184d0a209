import json
import platform

from tests.support.canaries import make_venv, needs_boundary
from tests.support.command import remind
from tests.support.projects import write_project

pytestmark = needs_boundary

INACTIVE = {"VIRTUAL_ENV": "", "CONDA_PREFIX": ""}
PROJECT = {
    "pyproject.toml": '[tool.remind]\nsetup = "rate = 2"\nenv = { TOKEN = "sk-test" }',
    "manage.py": "import os\nos.environ.setdefault('DJANGO_SETTINGS_MODULE', 'shop.settings')",
    "shop/cart.py": "import os, installed\ndef f(n):\n    return n, os.environ['A'], installed.N",
}


def test_it_names_the_interpreter_the_engine_and_the_set_up(tmp_path):
    python, _ = make_venv(write_project(tmp_path, PROJECT) / ".venv")
    shown = remind("doctor", cwd=tmp_path / "shop", env=INACTIVE)
    assert shown.returncode == 0
    for part in (str(python), "the workspace's .venv", "native", "shop.settings", "TOKEN"):
        assert part in shown.stdout
    data = remind("doctor", "--json", cwd=tmp_path, env=INACTIVE).stdout
    assert json.loads(data)["interpreter"]["version"] == platform.python_version()
    assert "sk-test" not in shown.stdout + data


def test_it_finds_a_broken_interpreter(tmp_path):
    write_project(tmp_path, {".venv/pyvenv.cfg": "home = /gone"})
    done = remind("doctor", "--json", cwd=tmp_path, env=INACTIVE)
    assert done.returncode == 3
    assert json.loads(done.stdout)["problems"] == [
        f"Cannot start {tmp_path}/.venv/bin/python: No such file or directory."
    ]


def test_a_real_run_uses_what_it_names_and_does_not_depend_on_django(tmp_path):
    _, packages = make_venv(write_project(tmp_path, PROJECT) / ".venv")
    (packages / "installed.py").write_text("N = 7")
    words = ["shop/cart.py", "f(rate + more)", "--setup", "more = 1", "--env", "A=b", "--json"]
    found = json.loads(remind("run", *words, cwd=tmp_path, env=INACTIVE).stdout)
    assert found["output"] == "(3, 'b', 7)"
    assert "without Django" in found["notes"][0]
