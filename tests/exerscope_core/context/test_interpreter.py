import os
import sys

import pytest

from exerscope_core.context.interpreter import find_interpreter
from exerscope_core.context.python_version import declared_python
from exerscope_core.errors import InputError
from exerscope_core.evaluation.choice import choose_engine
from exerscope_core.program import EngineSettings
from exerscope_core.runs import confinement
from tests.support.canaries import make_venv
from tests.support.projects import write_project

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="lays out POSIX installations")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("VIRTUAL_ENV", "CONDA", "PYENV", "ASDF", "MISE", "UV_", "PYTHON")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PATH", "")
    return write_project(tmp_path / "home", {"script.py": "", ".ssh/key": "", "letters/a.txt": ""})


@pytest.fixture
def root(home):
    return write_project(home / "project", {"app.py": ""})


def install(prefix, version, name="bin/python"):
    """The files of a Python that cannot run."""
    write_project(prefix, {name: "", f"lib/python{version}/os.py": ""})
    (prefix / name).chmod(0o755)
    return prefix / name


def find(root, **settings):
    return find_interpreter(root, EngineSettings(**settings))


def test_the_order_of_choice(root, home, monkeypatch):
    def chosen(**settings):
        return find(root, **settings).path

    assert (chosen(), find(root).is_ours) == (sys.executable, True)
    (root / ".python-version").write_text("3.13\n")
    assert str(install(home / ".pyenv/versions/3.13.2", "3.13")) == chosen()
    assert str(install(root / "venv", "3.12")) == chosen()
    assert str(install(root / ".venv", "3.12")) == chosen()
    for variable in ("CONDA_PREFIX", "VIRTUAL_ENV"):
        monkeypatch.setenv(variable, str(home / variable))
        assert str(install(home / variable, "3.12")) == chosen()
    selected, named = (str(install(home / name, "3.10")) for name in "ab")
    assert chosen(editor_python=selected) == selected
    assert chosen(editor_python=selected, python=named) == named
    found = find(root, python=str(home / "b"))
    assert (found.path, found.version, found.wanted, found.is_ours) == (
        named,
        (3, 10),
        "3.13",
        False,
    )
    assert find(None).is_ours


def test_a_named_interpreter_that_is_missing(root):
    with pytest.raises(InputError, match="no Python interpreter at absent"):
        find(root, python="absent")


def test_an_environment_whose_python_has_gone_is_not_passed_over(root):
    write_project(root, {".venv/pyvenv.cfg": "home = /gone\nversion_info = 3.12.1"})
    assert (find(root).path, find(root).version) == (str(root / ".venv/bin/python"), (3, 12))


def test_requires_python_picks_from_the_path(root, home, monkeypatch):
    pythons = [install(home / v, v, f"bin/python{v}") for v in ("3.10", "3.21")]
    monkeypatch.setenv("PATH", os.pathsep.join(str(one.parent) for one in pythons))
    (root / "pyproject.toml").write_text('[project]\nrequires-python = ">=3.20.1"')
    assert (find(root).path, find(root).wanted) == (str(pythons[1]), None)
    pythons[1].unlink()
    assert (find(root).is_ours, find(root).wanted) == (True, "3.20")


def test_a_shim_stands_for_the_python_that_it_would_start(root, home):
    shim = install(home / ".pyenv", "0.0", "shims/python")
    pythons = [install(home / f".pyenv/versions/3.12.{patch}", "3.12") for patch in (9, 10)]
    (home / ".pyenv/version").write_text("3.12.9")
    assert find(root, python=str(shim)).path == str(pythons[0])
    (root / ".python-version").write_text("3.12")
    assert find(root, python=str(shim)).path == str(pythons[1])


@pytest.mark.parametrize(
    ("name", "text", "version"),
    [
        (".python-version", "\ufeff# ours\r\n3.12.4\r\n3.11\r\n", (3, 12)),
        (".python-version", "cpython@3.9", (3, 9)),
        (".python-version", "my-env", None),
        ("pyproject.toml", '[project]\nrequires-python = ">=3.8"', None),
        ("pyproject.toml", '[project]\nrequires-python = ">=3.7,<3.10"', (3, 9)),
        ("pyproject.toml", '[project]\nrequires-python = "==3.12.*"', (3, 12)),
        ("pyproject.toml", '[project]\nrequires-python = "new"', None),
        ("pyproject.toml", "[project]\nrequires-python = 3", None),
    ],
)
def test_the_version_that_a_project_declares(root, name, text, version):
    (root / name).write_text(text, "utf-8")
    assert declared_python(root) == version


def test_editable_installs_are_readable_and_noticed(root, home):
    _, packages = make_venv(root / ".venv")
    before = find(root)
    write_project(
        home, {"one/src/one/__init__.py": "", "two/two/__init__.py": "", "3/three.py": ""}
    )
    mapping = {"two": str(home / "two/two"), "three": str(home / "3/three")}
    files = {"one.pth": f"{home}/one/src\n", "__editable___two_finder.py": f"MAPPING = {mapping}"}
    write_project(packages, files)
    os.utime(packages, (1, 1))
    added = set(find(root).readable) - set(before.readable)
    assert added == {str(home / name) for name in ("one/src", "two/two", "3/three.py")}
    assert len({before, find(root), find(root)}) == 2


def test_a_workspaces_files_cannot_open_up_the_machine(root, home):
    _, packages = make_venv(root / ".venv")
    before = set(find(root).readable)
    wanted = ["/", "/etc", "/proc", home.parent, home, home / ".ssh", home / ".ssh/key"]
    (packages / "link").symlink_to(home)
    lines = [*map(str, wanted), str(home / "letters"), "link", "x" * 9000, "\0"]
    (packages / "greedy.pth").write_text("\n".join(lines))
    (root / ".venv/lib/python9").mkdir()
    (root / ".venv/lib/python9/site-packages").symlink_to(home / ".ssh")
    (root / ".venv/pyvenv.cfg").write_text(f"home = {home}/bin")
    os.utime(packages, (1, 1))
    assert set(find(root).readable) == before


def test_the_users_own_packages_belong_to_a_plain_python_alone(root, home):
    site = home / ".local/lib/python3.12/site-packages"
    site.mkdir(parents=True)
    plain = find(root, python=str(install(home / "python", "3.12")))
    assert str(site) in plain.readable
    assert plain.environment == (("PYTHONUSERBASE", str(home / ".local")),)
    write_project(root, {".venv/pyvenv.cfg": f"home = {home}/python/bin\nversion = 3.12.1"})
    assert str(site) not in find(root).readable


def test_a_framework_on_macos_has_the_users_packages_in_the_library(root, home):
    (site := home / "Library/Python/3.12/lib/python/site-packages").mkdir(parents=True)
    found = find(root, python=str(install(home / "Python.framework/Versions/3.12", "3.12")))
    assert str(site) in found.readable
    assert found.environment == (("PYTHONUSERBASE", str(home / "Library/Python/3.12")),)


@pytest.mark.parametrize(
    ("settings", "obstacle", "engine"),
    [
        ({}, None, "native"),
        ({}, "Too old.", "wasm"),
        ({"engine": "wasm"}, None, "wasm"),
        ({"engine": "guarded"}, "Too old.", "guarded"),
        ({"trusted": False}, None, "wasm"),
        ({"trusted": False, "engine": "native"}, None, "wasm"),
        ({"trusted": False, "engine": "guarded", "python": sys.executable}, None, "wasm"),
    ],
)
def test_the_choice_of_engine(root, monkeypatch, settings, obstacle, engine):
    monkeypatch.setattr(confinement, "self_test", lambda: obstacle)
    choice = choose_engine(root, EngineSettings(**settings))
    assert (choice.engine, choice.interpreter is None) == (engine, engine == "wasm")


def test_native_without_a_boundary_is_refused(root, monkeypatch):
    monkeypatch.setattr(confinement, "self_test", lambda: "Too old.")
    with pytest.raises(InputError, match="Too old"):
        choose_engine(root, EngineSettings(engine="native"))
