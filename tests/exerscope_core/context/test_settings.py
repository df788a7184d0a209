import venv

import pytest

from exerscope_core.context import load_program
from exerscope_core.errors import InputError
from exerscope_core.program import EngineSettings
from tests.support.projects import write_project

APP = "def f(x=1):\n    return x\n"
MANAGE = """
    import os
    # os.environ.setdefault("DJANGO_SETTINGS_MODULE", "old.settings")
    os.environ.setdefault(
        'DJANGO_SETTINGS_MODULE', 'shop.settings'
    )
"""


def load(folder, files, call="f()", entry="app.py", assume=(), **settings):
    write_project(folder, {entry: APP, **files})
    given = EngineSettings(**settings)
    return load_program(folder / entry, call, workspace=folder, assume=assume, settings=given)


def test_the_command_line_adds_to_the_projects_settings_and_wins(tmp_path):
    table = """
        [tool.remind]
        setup = ["a = 1", "b = 2"]
        env = { DEBUG = "0", MODE = "slow" }
        assume = { 'rate("EUR")' = "1.08", 'now()' = "5" }
    """
    files = {"pyproject.toml": table}
    program = load(tmp_path, files, assume=["now()=6"], setup=("c = 3",), env={"MODE": "fast"})
    assert program.settings.setup == ("a = 1", "b = 2", "c = 3")
    assert program.settings.env == {"DEBUG": "0", "MODE": "fast"}
    assert program.assume == {'rate("EUR")': "1.08", "now()": "6"}
    assert program.assumed_for_call == {"now()": "6"}


@pytest.mark.parametrize(("line", "env"), [("", None), ("env = {}", {})])
def test_an_empty_env_is_not_a_missing_one(tmp_path, line, env):
    assert load(tmp_path, {"pyproject.toml": f"[tool.remind]\n{line}"}).settings.env == env


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('python = "/bin/sh"', "not 'python'"),
        ('engine = "guarded"', "not 'engine'"),
        ('model = "x"', "not 'model'"),
        ("setup = 3", "a string of code"),
        ('setup = "def ("', "syntax error"),
        ('env = "A=1"', "must be a table"),
        ("env = { A = 1 }", "the value of env's 'A' in quotes"),
        ('env = { "A=B" = "1" }', "cannot be set"),
        ('assume = { os.name = "1" }', "the name of assume's 'os' in quotes"),
        ('assume = { "f()" = "a b" }', "does not parse"),
        ("setup = ", "not valid TOML.*line 2"),
    ],
)
def test_bad_settings_name_their_cause(tmp_path, line, cause):
    with pytest.raises(InputError, match=cause):
        load(tmp_path, {"pyproject.toml": f"[tool.remind]\n{line}\n"})


def test_a_broken_pyproject_without_our_table_is_not_our_concern(tmp_path):
    assert load(tmp_path, {"pyproject.toml": "[project\nname = 'remind'"}).settings.setup == ()


def test_a_call_may_use_the_names_that_set_up_binds(tmp_path):
    files = {"pyproject.toml": '[tool.remind]\nsetup = "import numpy as np"'}
    assert load(tmp_path, files, "f([np, alice])", setup=("alice = 1",)).call == "f([np, alice])"
    with pytest.raises(InputError, match="named bob"):
        load(tmp_path, files, "f(bob)")


@pytest.mark.parametrize(
    "files",
    [
        {"manage.py": MANAGE},
        {"backend/manage.py": MANAGE, "pytest.ini": "[pytest]\nDJANGO_SETTINGS_MODULE = other"},
        {"pytest.ini": "[pytest]\r\nDJANGO_SETTINGS_MODULE = shop.settings\r\n"},
        {"tox.ini": "[testenv]\nDJANGO_SETTINGS_MODULE=no\n[pytest]\naddopts = --ds shop.settings"},
        {"setup.cfg": "[tool:pytest]\naddopts =\n  -q\n  --ds=shop.settings"},
        {"pyproject.toml": '[tool.pytest.ini_options]\nDJANGO_SETTINGS_MODULE = "shop.settings"'},
        {"pyproject.toml": '[tool.pytest]\naddopts = ["--ds", "shop.settings"]'},
    ],
)
def test_django_is_set_up_first_without_being_asked(tmp_path, files):
    first, second = load(tmp_path, files, entry="backend/app.py", setup=("a = 1",)).settings.setup
    assert first.splitlines() == [
        "# Django",
        "import os, django",
        "os.environ.setdefault('DJANGO_SETTINGS_MODULE', 'shop.settings')",
        "django.setup()",
    ]
    assert second == "a = 1"


def test_django_is_left_to_a_set_up_that_configures_it(tmp_path):
    own = ("from django.conf import settings; settings.configure()",)
    assert load(tmp_path, {"manage.py": MANAGE}, setup=own).settings.setup == own


def test_a_packages_module_hides_no_library(tmp_path, monkeypatch):
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    monkeypatch.delenv("CONDA_PREFIX", raising=False)
    venv.create(tmp_path / ".venv", symlinks=True)
    (next(tmp_path.glob(".venv/lib/*/site-packages")) / "celery.py").touch()
    files = dict.fromkeys(["app/__init__.py", "app/email.py", "app/celery.py", "app/near.py"], "")
    files["app/tasks.py"] = f"import email, celery, near\n{APP}"
    project = load(tmp_path, files, entry="app/tasks.py").project
    assert project.import_roots == (tmp_path,)
    assert {file.module for file in project.imported} == {"app", "near"}
