"""Asks git which files it ignores."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

_SECONDS = 20
# A repository's configuration may name a program as its file monitor, and a folder of a project
# may pose as a bare repository to bring a configuration of its own.
_SAFELY = ("--no-pager", "-c", "core.fsmonitor=", "-c", "safe.bareRepository=explicit")
# A partial clone would fetch a missing object, through a program that its configuration names.
_OFFLINE_IN_ENGLISH = {"GIT_ALLOW_PROTOCOL": "none", "GIT_NO_LAZY_FETCH": "1", "LC_ALL": "C"}
# Without the index, a file that matches a rule counts as ignored even if it is tracked.
_CHECK_IGNORE = ("check-ignore", "--no-index", "--stdin", "-z")


class GitError(Exception):
    """There are rules, and git cannot apply them. The message says why, as part of a sentence."""


class GitIgnore:
    """The rules of the repositories in and around a workspace, or else its `.gitignore` files."""

    def __init__(self, workspace: Path) -> None:
        self._workspace = workspace
        self._answers: dict[Path, bool] = {}
        self._failure: GitError | None = None

    def ignores(self, file: Path) -> bool:
        """Whether git ignores a file of the workspace, or a folder or link on the way to it.

        Each part is asked about in the folder that holds it, so that an inner repository and
        the one around it both have their say. Raises `GitError`.
        """
        path = self._workspace
        for name in file.relative_to(self._workspace).parts:
            folder, path = path, path / name
            if not os.path.isdir(folder):
                break
            # Below a folder that exists only in the editor, git needs the whole path.
            asked = path if os.path.isdir(path) else file
            if asked not in self._answers:
                self._ask(folder, asked)
            if self._answers[asked]:
                return True
        return False

    def _ask(self, folder: Path, path: Path) -> None:
        """Asks about the modules beside the path too, which saves a process for each."""
        if self._failure:
            raise self._failure
        paths = {f"./{one.relative_to(folder).as_posix()}": one for one in [path, *_code(folder)]}
        try:
            ignored = self._ignored(Path(os.path.realpath(folder)), list(paths))
        except GitError as error:
            self._failure = error
            raise
        self._answers |= {one: name in ignored for name, one in paths.items()}

    def _ignored(self, folder: Path, names: list[str]) -> set[str]:
        around = [folder, *folder.parents]
        if any(os.path.lexists(one / ".git") for one in around):
            return _git(folder, *_CHECK_IGNORE, names=names)
        inside = [one for one in around if one.is_relative_to(self._workspace)]
        if not any(os.path.lexists(one / ".gitignore") for one in inside):
            return set()
        # Git applies rules only in a repository, so it is lent an empty one.
        with tempfile.TemporaryDirectory() as lent:
            _git(Path(lent), "init", "--quiet", "--bare", "--template=", names=[])
            place = (f"--git-dir={lent}", f"--work-tree={self._workspace}")
            return _git(folder, *place, *_CHECK_IGNORE, names=names)


def _code(folder: Path) -> list[Path]:
    return [*folder.glob("*.py"), *(one.parent for one in folder.glob("*/__init__.py"))]


def run_git(folder: Path, *arguments: str, given: bytes) -> subprocess.CompletedProcess[bytes]:
    """Runs git so that it starts no program of the repository's. Raises `GitError`."""
    git = shutil.which("git")
    # A relative path, which Windows tries first, could be a program of the project's own.
    if git is None or not os.path.isabs(git):
        raise GitError("git is not installed")
    # The other variables, as set in a hook, would point git at another repository.
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith("GIT_CONFIG_")
    }
    try:
        return subprocess.run(
            [git, *_SAFELY, *arguments],
            input=given,
            capture_output=True,
            cwd=folder,
            env=environment | _OFFLINE_IN_ENGLISH,
            timeout=_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise GitError(f"git gave no answer in {_SECONDS} seconds") from None
    except OSError as error:
        raise GitError(f"git did not start: {error.strerror}") from None


def _git(folder: Path, *arguments: str, names: list[str]) -> set[str]:
    """The names that git prints. A warning is a failure too: it may be about an unread rule."""
    given = b"".join(os.fsencode(name) + b"\0" for name in names)
    done = run_git(folder, *arguments, given=given)
    complaint = done.stderr.decode(errors="replace").strip().partition("\n")[0].rstrip(".")
    if complaint or done.returncode not in (0, 1):
        raise GitError(complaint or f"git ended with status {done.returncode}")
    return {os.fsdecode(name) for name in done.stdout.split(b"\0")}
