"""Code that runs for real but is not in the program never leads to a confident wrong answer."""

from dataclasses import replace

import pytest

from exerscope_core.context import load_program
from exerscope_core.evaluation.evaluator import evaluate
from exerscope_core.program import EngineSettings
from exerscope_core.traces.execution import Limits
from tests.support.projects import all_text, write_project

PATIENT = Limits(seconds=120)
WASM = EngineSettings(engine="wasm")
"""It has only the files that were gathered, where the native engine reads the disk."""
PLUGINS = {
    "main.py": "import registry, plugins\ndef f(): return len(registry.ALL), registry.MOST",
    "registry.py": "ALL = {}\nMOST = [9]\nclass Base: pass",
    "plugins/one.py": "import registry\nregistry.ALL[1] = 1",
}
SETTINGS = {
    "main.py": "import settings",
    "settings.py": "LIMIT = 5\nNAME = 'a'\ntry:\n from local import *\nexcept ImportError: pass",
    "local.py": "LIMIT = 7\nSECRET = 'hunter2'",
    ".gitignore": "local.py",
}


def output(program):
    return evaluate(program, limits=PATIENT).output


@pytest.mark.parametrize(
    "loader",
    [
        "import importlib\nfor name in ['one']: importlib.import_module('plugins.' + name)",
        "found = [__import__(f'plugins.{name}') for name in ['one']]",
        "from pkgutil import iter_modules\nfrom importlib import import_module\n"
        "def load(): return [import_module(f'plugins.{m.name}') for m in iter_modules(__path__)]\n"
        "load()",
    ],
)
def test_what_plugins_may_fill_is_unknown(tmp_path, loader):
    path = write_project(tmp_path, {**PLUGINS, "plugins/__init__.py": loader}) / "main.py"
    program = load_program(path, "f()", settings=WASM)
    assert evaluate(program, limits=PATIENT).status == "undecided"
    assert "of plugins/__init__.py imports modules by a computed name" in program.notes[0]
    assert output(replace(program, assume={"ALL": "{1: 1}"})) == "(1, [9])"
    assert output(load_program(path, "registry.Base.__subclasses__()", settings=WASM)) is None


def test_a_loader_that_is_never_called_changes_nothing(tmp_path):
    loader = "def load(name): __import__(name)"
    path = write_project(tmp_path, {**PLUGINS, "plugins/__init__.py": loader}) / "main.py"
    assert output(load_program(path, "f()")) == "(0, [9])"


def test_a_setting_that_an_ignored_file_overrides_is_unknown_to_a_model(tmp_path):
    path = write_project(tmp_path, SETTINGS) / "main.py"
    limit = load_program(path, "settings.LIMIT", for_model=True, settings=WASM)
    assert output(limit) is None
    assert "the module local may replace them: LIMIT" in limit.notes[-1]
    assert "7" not in all_text(limit)
    assert output(load_program(path, "settings.NAME", for_model=True)) == "'a'"
    assert output(load_program(path, "settings.LIMIT")) == "7"


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("sys.path.insert(0, os.path.join(os.path.dirname(__file__), '..', 'lib'))", "'lib'"),
        ("sys.path.insert(0, str(Path(__file__).parents[1] / 'lib'))", "'lib'"),
        ("sys.path.append('../lib')", "'beside'"),
        ("sys.path.insert(0, '../../lib')", "'beside'"),
    ],
)
def test_folders_that_are_added_to_the_search_path_are_followed(tmp_path, statement, expected):
    files = {
        "lib/helper.py": "WHERE = 'outside the workspace'",
        "project/pyproject.toml": "",
        "project/lib/helper.py": "WHERE = 'lib'",
        "project/scripts/helper.py": "WHERE = 'beside'",
        "project/scripts/main.py": f"import os, sys\n{statement}\nimport helper",
    }
    path = write_project(tmp_path, files) / "project/scripts/main.py"
    assert output(load_program(path, "helper.WHERE")) == expected
