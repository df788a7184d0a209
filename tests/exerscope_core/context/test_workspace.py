import pytest

from exerscope_core.context import load_program
from exerscope_core.context.workspace import workspace_of
from exerscope_core.errors import InputError
from exerscope_core.evaluation.evaluator import evaluate
from exerscope_core.program import EngineSettings
from tests.support.projects import all_text, write_project

USES_KEY = "from conf.private import KEY\ndef f(): return len(KEY)"


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (["p/pyproject.toml", "p/src/a/__init__.py", "p/src/a/x.py"], "p"),
        (["p/.git/HEAD", "p/inner/setup.py", "p/inner/x.py"], "p/inner"),
        (["p/a/__init__.py", "p/a/b/__init__.py", "p/a/b/x.py"], "p"),
        (["p/x.py"], "p"),
        (["home/.git/HEAD", "home/notes/x.py"], "home/notes"),
        (
            ["p/setup.py", "p/site-packages/a/__init__.py", "p/site-packages/a/x.py"],
            "p/site-packages/a",
        ),
    ],
)
def test_the_default_workspace(tmp_path, monkeypatch, files, expected):
    monkeypatch.setenv("HOME", str(tmp_path / "home" if "home" in expected else tmp_path))
    write_project(tmp_path, dict.fromkeys(files, ""))
    assert workspace_of(tmp_path / files[-1]) == tmp_path / expected


def test_the_workspace_may_be_a_package_itself(tmp_path):
    files = {
        "pkg/__init__.py": "",
        "pkg/a.py": "from pkg.b import B\nfrom .types import C\nimport types\nimport beside\n"
        "def f(): return B + C, types.NoneType\ndef g(): return beside.X",
        "pkg/b.py": "B = 1",
        "pkg/types.py": "C = 2",
        "beside.py": "X = 'SECRET'",
    }
    root = write_project(tmp_path, files) / "pkg"
    program = load_program(root / "a.py", "f()", workspace=root)
    assert (program.entry.name, program.entry.module) == ("a.py", "pkg.a")
    assert evaluate(program).output == "(3, <class 'NoneType'>)"
    program = load_program(root / "a.py", "g()", workspace=root, for_model=True)
    assert "SECRET" not in all_text(program)
    assert program.notes == ("The module beside was left out: it lies outside the workspace.",)


def test_unsaved_buffers_win(tmp_path):
    write_project(tmp_path, {"main.py": "", "a.py": "A = 1"})
    buffers = {
        tmp_path / "main.py": "from a import A\r\nfrom new import B\r\ndef f(): return A + B",
        tmp_path / "a.py": "A = 10",
        tmp_path / "new.py": "B = 5",
    }
    assert evaluate(load_program(tmp_path / "main.py", "f()", buffers=buffers)).output == "15"


def test_a_buffer_with_no_file_imports_from_the_workspace(tmp_path):
    write_project(tmp_path, {"a.py": "A = 1"})
    text = "import a\ndef f(): return a.A"
    assert evaluate(load_program(None, "f()", text=text, workspace=tmp_path)).output == "1"
    assert load_program(None, "f()", text=text).others == ()


def test_an_ignored_entry_file_is_refused_for_a_model(tmp_path):
    write_project(tmp_path, {".gitignore": "main.py", "main.py": "def f(): pass"})
    with pytest.raises(InputError, match=r"Git ignores main\.py"):
        load_program(tmp_path / "main.py", "f()", workspace=tmp_path, for_model=True)


@pytest.mark.parametrize(
    ("link", "target"), [("conf", "out"), ("conf/private.py", "out/private.py")]
)
def test_a_link_does_not_lead_out_of_the_workspace(tmp_path, link, target):
    write_project(tmp_path, {"p/main.py": USES_KEY, "out/private.py": "KEY = 'SECRET'"})
    (tmp_path / "p" / link).parent.mkdir(exist_ok=True)
    (tmp_path / "p" / link).symlink_to(tmp_path / target)
    program = load_program(tmp_path / "p/main.py", "f()", workspace=tmp_path / "p", for_model=True)
    assert "SECRET" not in all_text(program)
    assert "outside the workspace" in program.notes[-1]


def test_a_link_to_an_ignored_file_is_not_sent(tmp_path):
    files = {"main.py": USES_KEY, "conf/local.py": "KEY = 'SECRET'", ".gitignore": "local.py"}
    write_project(tmp_path, files)
    (tmp_path / "conf/private.py").symlink_to("local.py")
    program = load_program(tmp_path / "main.py", "f()", workspace=tmp_path, for_model=True)
    assert "SECRET" not in all_text(program)


@pytest.mark.parametrize(
    ("module", "statement"),
    [
        ("local", "from local import KEY"),
        ("local", "from local import *"),
        ("secrets", "from secrets import KEY"),
        ("secrets", "import secrets\nKEY = secrets.KEY"),
        ("conf/local", "from conf import local\nKEY = local.KEY"),
        ("conf/local", "import conf.local\nKEY = conf.local.KEY"),
        ("conf/local", "KEY = ''\ntry:\n from conf.local import *\nexcept ImportError: pass"),
        ("conf/local", "try:\n from conf.local import KEY\nexcept ImportError:\n KEY = ''"),
    ],
)
def test_what_is_left_out_is_unknown_and_no_error(tmp_path, module, statement):
    files = {
        "main.py": f"{statement}\ndef f(): return len(KEY)",
        "conf/__init__.py": "",
        f"{module}.py": "KEY = 'SECRET'",
        ".gitignore": f"{module}.py",
    }
    write_project(tmp_path, files)
    wasm = EngineSettings(engine="wasm")
    program = load_program(tmp_path / "main.py", "f()", for_model=True, settings=wasm)
    assert "SECRET" not in all_text(program)
    assert evaluate(program).status == "undecided"


def test_a_broken_module_is_named_only_when_it_is_needed(tmp_path):
    files = {"main.py": "import a\ndef f(): return 1\ndef g(): return a.x", "a.py": "def ("}
    path = write_project(tmp_path, files) / "main.py"
    assert load_program(path, "f()").notes == ()
    assert "a.py has a syntax error on line 1" in load_program(path, "g()").notes[0]


def test_a_missing_file_or_workspace_is_bad_input(tmp_path):
    with pytest.raises(InputError, match="Cannot read"):
        load_program(tmp_path / "none.py", "f()")
    with pytest.raises(InputError, match="is not a folder"):
        load_program(None, "1", text="", workspace=tmp_path / "none")


@pytest.mark.parametrize("entry", ["app/app.py", "app/views.py"])
def test_a_module_named_like_its_package_does_not_hide_it(tmp_path, entry):
    code = "from app.rates import RATE\ndef f(): return RATE"
    files = {"pyproject.toml": "", "app/app.py": "", "app/rates.py": "RATE = 2", entry: code}
    program = load_program(write_project(tmp_path, files) / entry, "f()")
    execution = evaluate(program)
    assert (execution.output, execution.conditions, program.notes) == ("2", [], ())
