"""Reads a revision from git, with commands that only read.

Nothing here compares through git, because `git diff` and `git status` refresh the index and run
the filters that a repository configures.
"""

import os
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from exerscope_core.context.gitignore import GitError, run_git
from exerscope_core.context.workspace import real_path
from exerscope_core.errors import InputError


@dataclass(frozen=True)
class Repository:
    top: Path

    @classmethod
    def around(cls, folder: Path) -> "Repository":
        done = _git(folder, "rev-parse", "--show-toplevel")
        if done.returncode:
            complaint = _complaint(done)
            if "not a git repository" in complaint:
                raise InputError(
                    f"{folder} is in no git repository, so there is nothing to compare with."
                )
            raise InputError(f"git cannot read the repository of {folder}: {complaint}.")
        return cls(real_path(Path(os.fsdecode(done.stdout.removesuffix(b"\n")))))

    def tree_of(self, revision: str) -> str | None:
        """The id of a revision's files, or `None` if git knows no such revision."""
        if not revision or revision.startswith("-") or "\0" in revision:
            return None
        found = _git(self.top, "rev-parse", "--verify", "--quiet", "--end-of-options", revision)
        name = found.stdout.decode().strip()
        if found.returncode or not name.isalnum():
            return None
        tree = _git(self.top, "rev-parse", "--verify", "--quiet", f"{name}^{{commit}}^{{tree}}")
        return None if tree.returncode else tree.stdout.decode().strip()

    def blobs_of(self, tree: str) -> dict[str, str]:
        """The id of each file's content, by its path. Links and submodules are left out."""
        listing = self._read("ls-tree", "-r", "-z", "--full-tree", tree).split(b"\0")[:-1]
        rows = (os.fsdecode(row).split("\t", 1) for row in listing)
        return {
            name: about.split()[2]
            for about, name in rows
            if about.startswith("100") and _stays_inside(name)
        }

    def working_files(self) -> set[str]:
        """The tracked files, and the untracked ones that git does not ignore."""
        listing = self._read("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        return {os.fsdecode(name) for name in listing.split(b"\0")[:-1]}

    def filtered(self, names: Iterable[str]) -> set[str]:
        """The files that git stores in another form, as with LFS or git-crypt."""
        asked = b"".join(os.fsencode(name) + b"\0" for name in names)
        words = self._read("check-attr", "-z", "--stdin", "filter", given=asked).split(b"\0")
        rows = zip(words[::3], words[2::3], strict=False)
        return {
            os.fsdecode(name) for name, value in rows if value not in (b"unspecified", b"unset")
        }

    def contents(self, blobs: Iterable[str]) -> dict[str, bytes]:
        wanted, found, at = [*dict.fromkeys(blobs)], {}, 0
        data = self._read("cat-file", "--batch", given="".join(f"{b}\n" for b in wanted).encode())
        for blob in wanted:
            start = data.index(b"\n", at) + 1
            size = data[at:start].split()[-1]
            if not size.isdigit():
                raise InputError(
                    f"The repository lacks the object {blob}: fetch that revision whole."
                )
            found[blob], at = data[start : start + int(size)], start + int(size) + 1
        return found

    def _read(self, *arguments: str, given: bytes = b"") -> bytes:
        done = _git(self.top, *arguments, given=given)
        if done.returncode:
            raise InputError(f"git {arguments[0]} failed: {_complaint(done)}.")
        return done.stdout


def _stays_inside(name: str) -> bool:
    """A revision can hold any name. On Windows a backslash or a drive in one leads elsewhere."""
    parts = tuple(name.split("/"))
    return {"..", ".git"}.isdisjoint(parts) and Path(name).parts == parts


def _git(folder: Path, *arguments: str, given: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    try:
        return run_git(folder, *arguments, given=given)
    except GitError as error:
        raise InputError(f"Comparing needs git, but {error}.") from None


def _complaint(done: subprocess.CompletedProcess[bytes]) -> str:
    first = done.stderr.decode(errors="replace").strip().partition("\n")[0]
    return first.removeprefix("fatal: ").rstrip(".")
