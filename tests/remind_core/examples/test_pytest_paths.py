"""A saved test passes under a bare `pytest` in the workspace's root, whatever the layout."""

import os
import subprocess
import sys

import pytest

from exerscope_core.context import load_program
from remind_core.examples.pytest_paths import place_for_test
from remind_core.examples.save_test import as_pytest
from remind_core.methods.evaluate import evaluate
from tests.support.command import COMMAND
from tests.support.projects import write_project

RATE = "RATE = 2\n"


def using(module):
    return f"from {module} import RATE\ndef f(x):\n    return RATE * x\nprint(RATE)\n"


LAYOUTS = {
    "no __init__": (
        {"shop/cart.py": using("shop.rates"), "shop/rates.py": RATE},
        "shop/test_cart.py",
    ),
    "relative import": (
        {"shop/cart.py": using(".rates"), "shop/rates.py": RATE},
        "shop/test_cart.py",
    ),
    "a module of the root": (
        {"tools/cart.py": using("rates"), "rates.py": RATE},
        "tools/test_cart.py",
    ),
    "src": (
        {"src/shop/cart.py": using("shop.rates"), "src/shop/rates.py": RATE}
        | {"src/shop/__init__.py": ""},
        "src/shop/test_cart.py",
    ),
    "src and no __init__": (
        {"src/shop/cart.py": using("shop.rates"), "src/shop/rates.py": RATE},
        "src/shop/test_cart.py",
    ),
    "a package in a folder": (
        {"app/api/cart.py": using("app.rates"), "app/rates.py": RATE}
        | {"app/api/__init__.py": "import app.rates\n"},
        "test_cart.py",
    ),
    "a file named as a library": (
        {"app/cart.py": using("app.csv"), "app/csv.py": RATE},
        "test_cart.py",
    ),
    "the name is taken": (
        {"shop/cart.py": using("shop.rates"), "shop/rates.py": RATE, "tests/test_cart.py": ""},
        "shop/test_shop_cart.py",
    ),
}


def run_pytest(root):
    """With `-P`, as with the command `pytest`, the working folder is not on `sys.path`."""
    env = {**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": ""}
    command = [sys.executable, "-P", "-m", "pytest", "-q"]
    return subprocess.run(command, cwd=root, env=env, capture_output=True, text=True).stdout


@pytest.mark.parametrize(("files", "place"), LAYOUTS.values(), ids=LAYOUTS)
def test_a_call_and_a_script_pass_from_the_root_of_a_moved_project(tmp_path, files, place):
    root = write_project(tmp_path / "first", files | {"pyproject.toml": ""})
    source, text = root / next(iter(files)), ""
    for call in ("f(3)", None):
        program = load_program(source, call)
        path = place_for_test(program, source)
        assert path == root / place
        text += as_pytest(program, evaluate(program), existing=text, path=path)
        path.write_text(text)
    assert "2 passed" in run_pytest(root.rename(tmp_path / "moved")), text


def test_the_command_saves_into_a_folder_of_tests(tmp_path):
    files, _ = LAYOUTS["src"]
    write_project(tmp_path, files | {"pyproject.toml": "", "tests/conftest.py": ""})
    arguments = ["predict", "src/shop/cart.py", "f(3)", "--save-test", "tests/test_cart.py"]
    subprocess.run([*COMMAND, *arguments], cwd=tmp_path, capture_output=True, check=True)
    assert "1 passed" in run_pytest(tmp_path)


def test_two_modules_of_one_name_are_told_apart(tmp_path):
    files = {f"{name}/models.py": f"def f():\n    return {name!r}\n" for name in ("blog", "shop")}
    write_project(tmp_path, files | {"pyproject.toml": ""})
    for name in files:
        program = load_program(tmp_path / name, "f()")
        path = place_for_test(program, tmp_path / name)
        path.write_text(as_pytest(program, evaluate(program), path=path))
    assert "2 passed" in run_pytest(tmp_path)
