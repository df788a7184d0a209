import json

import pytest

from exerscope_core.risk.profile import BUILT_IN, load_profile
from tests.support.command import remind
from tests.support.model_server import ScriptedServer

CODE = """\
def easy(x):
    return x > 0

class Outer:
    class Inner:
        def hard(self, text):
            for word in text.split():
                text = text[word.rfind("a") % 3 :].center(9)
            return text
"""


@pytest.fixture
def project(tmp_path):
    (tmp_path / "a.py").write_text(CODE)
    (tmp_path / "broken.py").write_text("def f(:\n")
    (tmp_path / "env").mkdir()
    (tmp_path / "env" / "pyvenv.cfg").touch()
    (tmp_path / "env" / "theirs.py").write_text("def theirs(): pass\n")
    return tmp_path


def test_a_folder_is_listed_worst_first_and_a_broken_file_is_named(project):
    result = remind("risk", ".", cwd=project)
    assert result.returncode == 0
    header, table, legend = result.stdout.split("\n\n")
    assert "not a measure of bugs" in header
    assert [line.split()[2] for line in table.splitlines()[1:]] == [
        "Outer.Inner.hard",
        "easy",
    ]
    assert "functions of real projects" in legend
    assert "theirs" not in result.stdout
    assert "broken.py has a syntax error on line 1" in result.stderr


def test_tests_are_left_out_unless_asked_for(project):
    (project / "tests").mkdir()
    (project / "tests" / "helpers.py").write_text("def helper(): pass\n")
    (project / "test_a.py").write_text("def test_a(): pass\n")
    (project / "contest.py").write_text("def contest(): pass\n")

    def listed(*words):
        report = json.loads(remind("risk", *words, "--json", cwd=project).stdout)
        names = {row["function"] for row in report["functions"]}
        return names - {"easy", "Outer.Inner.hard"}, report["test_files_left_out"]

    assert listed(".") == ({"contest"}, 2)
    assert listed(".", "--tests") == ({"contest", "helper", "test_a"}, 0)
    assert listed("tests", "test_a.py") == ({"helper", "test_a"}, 0)


def test_an_answer_is_ranked_with_no_evaluation(project):
    (project / "b.py").write_text("import missing\ndef f(x):\n    return missing.mean(x)\n")
    words = ["b.py", "--call", "f([1, 2])", "--answer", "1.5", "--json"]
    (row,) = json.loads(remind("risk", *words, cwd=project).stdout)["functions"]
    assert (row["risk_with_answer"], row["risk_with_input"]) == (row["rank"], None)


def test_an_unproven_answer_has_its_risk_beside_it_and_a_computed_one_has_none(project):
    asked = ["a.py", "easy(1)"]
    with ScriptedServer(lambda body: "[ANSWER]True[/ANSWER]") as server:
        model = ["--method", "cot", "--model", "m", "--base-url", server.url, "--no-cache"]
        shown = remind("predict", *asked, *model, cwd=project).stdout
        risk = json.loads(remind("predict", *asked, *model, "--json", cwd=project).stdout)["risk"]
    ranked = remind("risk", "a.py", "--call", "easy(1)", "--answer", "True", "--json", cwd=project)
    assert risk["rank"] == json.loads(ranked.stdout)["functions"][0]["risk_with_answer"]
    assert f"Risk that this answer is wrong: low (rank {risk['rank']} of 100)" in shown
    assert json.loads(remind("predict", *asked, "--json", cwd=project).stdout)["risk"] is None


def test_fail_above(project):
    worst = json.loads(remind("risk", project / "a.py", "--json").stdout)["functions"][0]["risk"]
    assert remind("risk", project / "a.py", "--fail-above", worst).returncode == 0
    assert remind("risk", project / "a.py", "--fail-above", worst - 1).returncode == 1


def test_a_gate_that_measured_nothing_does_not_pass(project):
    (project / "a.py").unlink()
    result = remind("risk", project, "--fail-above", 50)
    assert (result.returncode, "syntax error" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("out", "cause"),
    [("a.py", "would be lost"), ("env", "is a folder"), ("a.py/p.json", "not a folder")],
)
def test_refit_refuses_a_bad_out_before_any_work(project, out, cause):
    result = remind("refit", "--dataset", "x", "--results", "x", "--out", out, cwd=project)
    assert (result.returncode, cause in result.stderr) == (2, True)
    assert (project / "a.py").read_text() == CODE


def test_refit_needs_a_model_that_is_both_right_and_wrong(tmp_path):
    rows = [
        {"id": n, "code": "def f(): return 1", "call": "f()", "expected": "1"}
        | {"model": f"says {answer}", "prediction": answer}
        for n in range(20)
        for answer in "12"
    ]
    (tmp_path / "r.json").write_text(json.dumps(rows))
    result = remind(
        "refit", "--dataset", "r.json", "--results", "r.json", "--out", "p", cwd=tmp_path
    )
    assert (result.returncode, "nothing to fit" in result.stderr) == (2, True)
    assert not (tmp_path / "p").exists()


def test_a_call_gets_both_ranks(project):
    result = remind("risk", project / "a.py", "--call", "easy(1)", "--json")
    (row,) = json.loads(result.stdout)["functions"]
    assert row["line"] == 1
    assert row["risk"] < 34
    assert row["risk_with_input"] < 34


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["missing.py"], "Cannot read missing.py"),
        (["broken.py"], "syntax error"),
        (["Main.java"], "for Python source files"),
        ([".", "--call", "easy(1)"], "one file"),
        (["a.py", "--answer", "1"], "goes with --call"),
        (["a.py", "--profile", "a.py"], "not valid JSON"),
    ],
)
def test_bad_input(project, words, cause):
    result = remind("risk", *words, cwd=project)
    assert result.returncode == 2
    assert cause in result.stderr
    assert len(result.stderr.splitlines()) == 1


def test_a_refitted_profile_follows_the_users_own_model(tmp_path):
    loop = "def f(x):\n    while x < 0:\n        x = 0\n    return x\n"
    sliced = "def f(x):\n    return [x][:][:][0]\n"
    rows = [
        {"id": f"p{n}", "code": [loop, sliced][n % 2], "call": f"f({n})", "output": str(n)}
        | {"model": "mine", "prediction": str(-1 if n % 2 else n)}
        for n in range(40)
    ]
    (tmp_path / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    (tmp_path / "a.py").write_text(sliced.replace("f(", "sliced(") + loop.replace("f(", "loop("))
    words = ["--dataset", "rows.jsonl", "--results", "new=rows.jsonl", "--out", "mine.json"]
    (tmp_path / "mine.json").write_bytes(BUILT_IN.read_bytes())
    fitted = remind("refit", *words, cwd=tmp_path)
    assert fitted.returncode == 0, fitted.stderr
    assert load_profile(tmp_path / "mine.json").models == ["new"]

    def worst(**env):
        report = json.loads(remind("risk", "a.py", "--json", cwd=tmp_path, env=env).stdout)
        return report["functions"][0]["function"]

    assert worst() == "loop"
    assert worst(REMIND_RISK_PROFILE="mine.json") == "sliced"
