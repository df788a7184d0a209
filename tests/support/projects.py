"""Small projects on disk."""

import subprocess
import textwrap


def write_project(root, files):
    """Writes each text, dedented, under its relative path."""
    for name, text in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
    return root


def all_text(program):
    return "\n".join(file.text for file in program.files)


def shown_text(program):
    """All of the code that a model may be sent."""
    return "\n".join(file.for_model for file in program.files)


def git(folder, *arguments):
    subprocess.run(["git", *arguments], cwd=folder, check=True, capture_output=True)
