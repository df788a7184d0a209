"""Installs the `remind` command, and shows it on three examples.

    python scripts/demo.py [--venv FOLDER]

It needs only Python 3.11 or later, and git for the last example.
"""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
EXAMPLES = ROOT / "examples"
PACKAGES = ("exerscope_core", "remind_core", "server")


def program(venv: Path, name: str) -> Path:
    return venv / "Scripts" / f"{name}.exe" if os.name == "nt" else venv / "bin" / name


def run(*command: object, cwd: Path = ROOT, status: int = 0) -> None:
    words = [str(word) for word in command]
    if subprocess.run(words, cwd=cwd, check=False).returncode != status:
        sys.exit(f"The demo stopped, because this failed: {shlex.join(words)}")


def pip_install(venv: Path, into: Path, *what: object) -> None:
    pip = (program(venv, "python"), "-m", "pip", "--disable-pip-version-check")
    run(*pip, "--python", program(into, "python"), "install", "--quiet", *what)


def is_up_to_date(venv: Path) -> bool:
    """Whether the environment has ReMind as it is in this checkout."""
    if not program(venv, "remind").exists():
        return False
    if any(venv.glob("[Ll]ib/**/site-packages/_*remind_lsp.pth")):  # An editable install.
        return True
    sources = [ROOT / "pyproject.toml", *(p for n in PACKAGES for p in (ROOT / n).rglob("*.py"))]
    return program(venv, "remind").stat().st_mtime > max(p.stat().st_mtime for p in sources)


def install(venv: Path) -> None:
    from light_requirements import requirements  # It needs 3.11, which `main` checks first.

    print(f"Installing ReMind into {venv}. This takes a minute or two.", flush=True)
    run(sys.executable, "-m", "venv", venv)
    pip_install(venv, venv, *requirements())
    pip_install(venv, venv, "--no-deps", "--force-reinstall", ROOT)


def show(venv: Path, text: str, *words: str, cwd: Path, status: int) -> None:
    print(f"\n{'-' * 79}\n{text}\n\n$ remind {shlex.join(words)}", flush=True)
    run(program(venv, "remind"), *words, cwd=cwd, status=status)


def show_divergence(venv: Path, folder: Path) -> None:
    folder.mkdir()
    for name in ("special_filter.py", "wrong_trace.json"):
        shutil.copyfile(EXAMPLES / name, folder / name)
    text = "1. Where a trace leaves the code. No model made this one: it is written as an example."
    call = "specialFilter([71, -2, -33, 75, 21, 19])"
    words = ("inspect", "special_filter.py", call, "--trace", "wrong_trace.json")
    show(venv, text, *words, cwd=folder, status=1)


def show_project(venv: Path, project: Path) -> None:
    shutil.copytree(EXAMPLES / "billing", project, ignore=shutil.ignore_patterns(".venv"))
    run(sys.executable, "-m", "venv", "--without-pip", project / ".venv")
    pip_install(venv, project / ".venv", "python-dateutil")
    text = "2. examples/billing, with dateutil in its own environment. The file is not written."
    words = ["predict", "renewals.py", 'renew("acme", date(2027, 1, 31), 2)']
    words += ["--python", str(program(Path(".venv"), "python"))]
    if sys.platform != "linux":
        text += "\nOff Linux, packages need the `guarded` engine, which native code can get round."
        words += ["--engine", "guarded"]
    show(venv, text, *words, cwd=project, status=0)


def show_diff(venv: Path, repository: Path) -> None:
    if not shutil.which("git"):
        print("\n3. `remind diff` is left out, because git is not installed.")
        return
    repository.mkdir()
    shutil.copyfile(EXAMPLES / "refactoring" / "before.py", repository / "shop.py")
    settings = ("user.name=demo", "user.email=demo@example.com", "commit.gpgsign=false")
    git = ("git", *(word for setting in settings for word in ("-c", setting)))
    for words in (("init", "-q"), ("add", "shop.py"), ("commit", "-qnm", "Before")):
        run(*git, *words, cwd=repository)
    shutil.copyfile(EXAMPLES / "refactoring" / "after.py", repository / "shop.py")
    text = "3. examples/refactoring: a function was tidied after its commit. Is it still the same?"
    show(venv, text, "diff", cwd=repository, status=1)


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 (this script runs before anything is installed)
        sys.exit("ReMind needs Python 3.11 or later. With make, try: make PYTHON=python3.11")
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--venv", type=Path, default=ROOT / ".venv", help="where to install")
    venv = parser.parse_args().venv.absolute()
    if not is_up_to_date(venv):
        install(venv)
    with tempfile.TemporaryDirectory() as folder:
        show_divergence(venv, Path(folder, "trace"))
        show_project(venv, Path(folder, "billing"))
        show_diff(venv, Path(folder, "shop"))
    print(f"\nThe command is {program(venv, 'remind')}")


if __name__ == "__main__":
    main()
