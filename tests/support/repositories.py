"""Files and git repositories for tests."""

import os
import subprocess


def write(folder, files):
    """`None` deletes a file. Line ends are written as they are."""
    for name, text in files.items():
        if text is None:
            (folder / name).unlink()
        else:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(text.encode())


def git(folder, *words):
    env = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    who = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    subprocess.run(["git", *who, *words], cwd=folder, env=env, check=True)


def commit(folder, files):
    """Writes the files, and commits all that the folder holds."""
    write(folder, files)
    for words in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "A state"]):
        git(folder, *words)


def edited_repository(folder, committed, edits):
    commit(folder, committed)
    write(folder, edits)
    return folder
