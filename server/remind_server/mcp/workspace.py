"""The files that a tool may be asked about: the workspace's code that git does not ignore."""

import os
from pathlib import Path

from exerscope_core.context.gitignore import GitError, GitIgnore
from exerscope_core.context.workspace import real_path
from exerscope_core.errors import InputError

# A file such as `.env` parses as Python too, and its trace would show every value.
_CODE = (".py", ".pyw", ".ipynb")


class OpenFiles:
    """It keeps git's answers, so each request makes its own. `root` is a real path."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._git = GitIgnore(root)

    def path(self, name: str) -> Path:
        """The real path of a file or folder, which need not exist. Raises `InputError`."""
        if "\0" in name:
            raise InputError(f"{name!r} is not a path.")
        real, written = real_path(self.root / name), Path(os.path.abspath(self.root / name))
        if not real.is_relative_to(self.root):
            raise InputError(f"{name} lies outside the workspace.")
        try:
            ways = (one for one in (real, written) if one.is_relative_to(self.root))
            is_ignored = any(map(self._git.ignores, ways))
        except GitError as error:
            raise InputError(f"Git may ignore {name}, and cannot say: {error}.") from None
        if is_ignored:
            raise InputError(f"Git ignores {name}, so nothing of it is sent to a model.")
        return real

    def code(self, name: str) -> Path:
        path = self.path(name)
        if path.suffix not in _CODE:
            raise InputError(f"{name} is not a Python file or a notebook.")
        return path

    def has(self, path: Path) -> bool:
        try:
            self.code(str(path))
        except InputError:
            return False
        return True
