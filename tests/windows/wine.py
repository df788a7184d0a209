"""Windows CPython under Wine, as `prepare.sh` installs it, and projects on its drive C."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from urllib.parse import quote

from tests.support.repositories import write

SECONDS = 400
"""For one command. The first to use WebAssembly compiles the sandbox."""


@dataclass
class Wine:
    folder: Path
    env: dict

    @property
    def drive_c(self):
        return self.folder / "prefix" / "drive_c"

    @property
    def python(self):
        return self.folder / "python" / "python.exe"

    @property
    def packages(self):
        return self.folder / "python" / "Lib" / "site-packages"

    @property
    def remind(self):
        return self.command(self.folder / "python" / "Scripts" / "remind.exe")

    def command(self, *words, launcher="wine"):
        """It sees none of the tests' variables, so ReMind uses the folders that Windows gives."""
        return ["env", "-i", *map("=".join, self.env.items()), launcher, *map(str, words)]

    def windows_path(self, path):
        if path.is_relative_to(self.drive_c):
            return PureWindowsPath("C:/", path.relative_to(self.drive_c))
        return PureWindowsPath(f"Z:{path}")

    def linux_path(self, path):
        path = PureWindowsPath(path)
        return {"C:": self.drive_c, "Z:": Path("/")}[path.drive.upper()].joinpath(*path.parts[1:])


@dataclass
class Project:
    """A workspace. It can stand in for the folder that `tests.support.editor` takes."""

    wine: Wine
    path: Path

    def __fspath__(self):
        return os.fspath(self.path)

    @property
    def name(self):
        return self.path.name

    def windows_path(self, name=""):
        return str(self.wine.windows_path(self.path / name))

    def as_uri(self, name=""):
        """As VS Code writes it: `file:///c%3A/...`."""
        return "file:///c%3A" + quote(self.wine.windows_path(self.path / name).as_posix()[2:])

    def write(self, files):
        """With the line ends of Windows."""
        write(self.path, {name: text.replace("\n", "\r\n") for name, text in files.items()})

    def run(self, command, status=0):
        """What the command printed. The pipe has the code page of Western Europe and America."""
        done = subprocess.run(
            command, cwd=self, input=b"", capture_output=True, timeout=SECONDS, check=False
        )
        assert done.returncode == status, (done.stdout + done.stderr).decode("cp1252", "replace")
        return done.stdout.decode("cp1252")

    def remind(self, *words, status=0):
        return self.run([*self.wine.remind, *map(str, words)], status)

    def json(self, *words, status=0):
        return json.loads(self.remind(*words, "--json", status=status))
