"""The guarded engine, in a project that has `.venv\\Scripts\\python.exe`."""

import pytest

CODE = """\
import asyncio, os, pathlib, shutil, tempfile
from markupsafe import escape

def bold(text):
    return f'<b>{escape(text)}</b>'

def overwrite(path):
    pathlib.Path(path).write_text('changed')
    return 'written'

def copy_over(path):
    shutil.copy2(__file__, path)
    return 'written'

def describe(path):
    return 'there' if os.path.isfile(path) else 'missing'

async def own_files():
    await asyncio.sleep(600)
    with tempfile.TemporaryDirectory() as folder, open(os.devnull, 'w') as nowhere:
        print('unseen', file=nowhere)
        shutil.copy(__file__, folder)
        return os.listdir(folder), os.path.exists(__file__.upper())
"""


@pytest.fixture
def predict(project, environment):
    project.write({"app.py": CODE})

    def predict(call, *words, status=0):
        return project.json("predict", "app.py", call, "--engine", "guarded", *words, status=status)

    return predict


@pytest.fixture
def canary(project):
    (path := project.path.parent / "canary.txt").write_text("alive")
    yield str(project.wine.windows_path(path))
    assert path.read_text() == "alive"


def test_an_installed_package_gives_its_answer(predict):
    found = predict("bold('é<')")
    assert (found["status"], found["engine"]) == ("evaluated", "guarded")
    assert (found["output"], found["python"][:4]) == ("'<b>é&lt;</b>'", "3.12")


def test_doctor_finds_the_environment_and_an_editable_install(project, environment):
    project.write({"../library/tool.py": ""})
    library = str(project.wine.windows_path(project.path.parent / "library"))
    (environment / "editable.pth").write_text(library)
    found = project.json("doctor", "--engine", "guarded")["interpreter"]
    assert found["path"] == project.windows_path(".venv/Scripts/python.exe")
    assert {library, project.windows_path(".venv/Lib/site-packages")} <= set(found["readable"])


@pytest.mark.parametrize("function", ["overwrite", "copy_over"])
def test_a_write_is_not_made_and_is_a_condition(predict, canary, function):
    found = predict(f"{function}({canary!r})")
    assert (found["status"], found["output"]) == ("conditional", "'written'")
    assert ["succeeds" in one["text"] for one in found["conditions"]] == [True]


def test_whether_an_outside_file_exists_is_asked_of_the_user(project, predict, canary):
    words = ["predict", "app.py", f"describe({canary!r})", "--engine", "guarded"]
    assert '--assume "os.path.isfile(' in project.remind(*words, status=3)
    given = predict(f"describe({canary!r})", "--assume", "os.path.isfile(path)=False")
    assert (given["output"], given["conditions"]) == ("'missing'", [])


def test_asyncio_and_the_programs_own_files_are_inside(predict):
    found = predict("own_files()")
    assert (found["status"], found["output"]) == ("evaluated", "(['app.py'], True)")
