"""Real runs, and what becomes of the processes that they start."""

import subprocess

import psutil
import pytest

from tests.support.waiting import wait_until

HOLDER = """\
import os, sys, time
held = open('held.txt', 'w')
with open(sys.argv[1] + '.part', 'w', encoding='utf-8') as note:
    note.write(os.getcwd())
os.rename(note.name, sys.argv[1])
time.sleep(600)
"""
STARTER = """\
import os, subprocess, sys, time
HERE = os.path.dirname(__file__)
HOLD = [sys.executable, os.path.join(HERE, 'holder.py'), os.path.join(HERE, 'folder.txt')]

def start(then):
    # The process in between ends at once, so nothing leads from this one to the holder.
    subprocess.run([sys.executable, '-c', 'import subprocess, sys; subprocess.Popen(sys.argv[1:])', *HOLD])
    while not os.path.exists(HOLD[2]):
        time.sleep(0.05)
    return then()
"""  # noqa: E501


def holders(project):
    named = project.windows_path("holder.py")
    return [one for one in psutil.process_iter(["cmdline"]) if named in (one.info["cmdline"] or ())]


def test_a_script_with_input_in_the_projects_environment(project, environment):
    code = "import markupsafe\nfor _ in 'ab':\n    print(markupsafe.escape(input()))\n"
    project.write({"script.py": code, "input.txt": "<é>\n日\n"})
    found = project.json("run", "script.py", "--stdin", "input.txt")
    assert (found["status"], found["stdout"]) == ("returned", "&lt;é&gt;\n日\n")
    assert [step["line"] for step in found["trace"]["steps"]].count(3) == 2


@pytest.mark.parametrize(
    ("then", "seconds", "status"),
    [("1", 60, "returned"), ("os._exit(7)", 60, "crashed"), ("time.sleep(600)", 12, "limit")],
)
def test_a_grandchild_that_holds_a_scratch_file_ends_with_the_run(project, then, seconds, status):
    project.write({"starter.py": STARTER, "holder.py": HOLDER})
    words = ["starter.py", f"start(lambda: {then})", "--no-trace", "--timeout", seconds]
    assert project.json("run", *words, status=0 if status == "returned" else 3)["status"] == status
    scratch = project.wine.linux_path((project.path / "folder.txt").read_text("utf-8")).parent
    assert scratch.parent.exists() and not scratch.exists()
    wait_until(lambda: not holders(project))


def test_killing_remind_ends_the_programs_processes(wine, project):
    project.write({"starter.py": STARTER, "holder.py": HOLDER})
    words = ["run", "starter.py", "start(lambda: time.sleep(600))", "--timeout", "600"]
    command = wine.command(wine.python, "-m", "remind_server", *words)
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, cwd=project, **pipes) as process:
        try:
            wait_until(lambda: (project.path / "folder.txt").exists() and holders(project))
        finally:
            process.kill()
    wait_until(lambda: not holders(project))
