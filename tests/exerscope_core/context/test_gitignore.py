"""What git ignores is not sent. The reference is git itself."""

import os
import random
import shutil
import subprocess

import pytest

from exerscope_core.context import load_program
from exerscope_core.context.gitignore import GitIgnore
from tests.support.projects import all_text, git, write_project

pytestmark = pytest.mark.skipif(shutil.which("git") is None, reason="git is not installed")

PROJECT = {
    "main.py": "from conf.private import KEY\ndef f(): return len(KEY)",
    "conf/__init__.py": "",
    "conf/private.py": "KEY = 'CANARY'",
}
FOLDERS = ["", "app/", "app/db/", "Lib/", "Lib/app/"]
NAMES = ["a1.py", "local.py", "Keys.py", "é.py", "#x.py", "-v.py"]
PIECES = ["*", "**", "app", "db", "lib", "Lib", "*.py", "local.py", "[[:upper:]]*", "a?.py", "é*"]


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)


def loaded(root):
    return load_program(root / "main.py", "f()", workspace=root, for_model=True)


def random_rules(chance):
    def rule():
        path = "/".join(chance.choices([*PIECES, "\\#x.py", "["], k=chance.choice([1, 1, 2, 3])))
        return chance.choice(["", "", "/", "!", "!/"]) + path + chance.choice(["", "", "/", " "])

    return "".join(f"{rule()}\n" for _ in range(chance.randrange(4)))


def test_generated_rules_give_gits_verdicts(tmp_path):
    paths = [folder + name for folder in FOLDERS for name in NAMES]
    root = write_project(tmp_path / "p", dict.fromkeys(paths, ""))
    git(root, "init")
    git(root, "config", "include.path", "more")
    places = [".gitignore", "app/.gitignore", "Lib/app/.gitignore", ".git/info/exclude", "../rules"]
    verdicts = []
    for seed in range(40):
        chance = random.Random(seed)
        included = f"[core]\nexcludesFile = {(tmp_path / 'rules').as_posix()}\n"
        included += f"ignoreCase = {chance.random() < 0.3}\n"
        write_project(root, {".git/more": included, **{p: random_rules(chance) for p in places}})
        asked = "\0".join(paths).encode()
        command = ["git", "check-ignore", "--stdin", "-z"]
        printed = subprocess.run(command, input=asked, cwd=root, stdout=subprocess.PIPE).stdout
        rules = GitIgnore(root)
        found = [rules.ignores(root / path) for path in paths]
        assert found == [path in printed.decode().split("\0") for path in paths], seed
        verdicts += found
    assert 0.2 < sum(verdicts) / len(verdicts) < 0.8


@pytest.mark.parametrize(
    ("repositories", "rules", "ignored"),
    [
        ([], {".gitignore": "private.py"}, True),
        ([], {".gitignore": "\ufeffprivate.py\r\n[\r\n!\r\n"}, True),
        ([], {"conf/.gitignore": "/priv*"}, True),
        ([], {".gitignore": "private.py", "conf/.gitignore": "!private.py"}, False),
        (["."], {".gitignore": "/*\n!/conf\n!main.py", ".git/info/exclude": "private.py"}, True),
        (["."], {"../home/.config/git/ignore": "private.py"}, True),
        (["."], {"../.gitignore": "private.py"}, False),
        ([".."], {"../.gitignore": "p/conf"}, True),
        ([".", "conf"], {".gitignore": "conf/"}, True),
        ([".", "conf"], {"conf/.git/info/exclude": "private.py"}, True),
    ],
)
def test_what_git_ignores_is_left_out(tmp_path, repositories, rules, ignored):
    root = write_project(tmp_path / "p", PROJECT)
    for folder in repositories:
        git(root / folder, "init")
    program = loaded(write_project(root, rules))
    assert ("CANARY" not in all_text(program)) is ignored
    assert any("git ignores it" in note for note in program.notes) is ignored
    assert "CANARY" in all_text(load_program(root / "main.py", "f()", workspace=root))


def test_a_tracked_file_that_matches_a_rule_is_left_out_too(tmp_path):
    git(write_project(tmp_path, PROJECT), "init")
    git(tmp_path, "add", ".")
    assert "CANARY" not in all_text(loaded(write_project(tmp_path, {".gitignore": "private.py"})))


def test_an_unsaved_file_in_an_unsaved_folder_is_judged_too(tmp_path):
    write_project(tmp_path, {"main.py": PROJECT["main.py"], ".gitignore": "conf/"})
    buffers = {tmp_path / name: text for name, text in PROJECT.items()}
    program = load_program(tmp_path / "main.py", "f()", buffers=buffers, for_model=True)
    assert "CANARY" not in all_text(program)


def test_the_variables_of_a_hook_do_not_lead_to_another_repository(tmp_path, monkeypatch):
    root = write_project(tmp_path / "p", PROJECT)
    git(root, "init")
    git(tmp_path, "init", "other")
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "other/.git"))
    assert "CANARY" not in all_text(loaded(write_project(root, {".git/info/exclude": "conf"})))


@pytest.mark.parametrize("trouble", ["git is not installed", "bad config"])
def test_where_git_cannot_answer_only_the_named_file_is_sent(tmp_path, monkeypatch, trouble):
    git(write_project(tmp_path, {**PROJECT, ".gitignore": "other.py"}), "init")
    if trouble == "bad config":
        write_project(tmp_path, {".git/config": "[core"})
    else:
        monkeypatch.setenv("PATH", str(tmp_path / "nothing"))
    program = loaded(tmp_path)
    assert [file.name for file in program.files] == ["main.py"]
    assert trouble in program.notes[0]


def test_with_no_rules_git_is_not_needed(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path / "nothing"))
    assert "CANARY" in all_text(loaded(write_project(tmp_path, PROJECT)))


@pytest.mark.skipif(os.name == "nt", reason="The program is a shell script")
def test_a_program_that_the_repository_names_is_not_run(tmp_path):
    script, mark = tmp_path / "monitor.sh", tmp_path / "ran"
    script.write_text(f"#!/bin/sh\ntouch '{mark}'\n")
    script.chmod(0o755)
    root = write_project(tmp_path / "p", {**PROJECT, ".gitignore": "private.py"})
    git(root, "init")
    git(root, "add", ".")
    for setting in ("core.fsmonitor", "core.pager", "pager.check-ignore"):
        git(root, "config", setting, str(script))
    assert "CANARY" not in all_text(loaded(root))
    assert not mark.exists()
    git(root, "check-ignore", "conf/private.py")
    assert mark.exists(), "asked plainly, git does run it"
