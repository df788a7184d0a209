"""A real VS Code, served on loopback, with the packaged extension installed."""

import json
import os
import re
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlencode

import psutil

from tests.editor.waiting import until

# Nothing may cover the editor, move under the pointer, or take the focus.
QUIET = {
    "breadcrumbs.enabled": False,
    "chat.disableAIFeatures": True,
    "editor.minimap.enabled": False,
    "editor.quickSuggestions": {"other": "off"},
    "editor.stickyScroll.enabled": False,
    "extensions.autoCheckUpdates": False,
    "extensions.ignoreRecommendations": True,
    "files.autoSave": "off",
    "files.hotExit": "off",
    "git.enabled": False,
    "remote.autoForwardPorts": False,
    "security.workspace.trust.banner": "never",
    "security.workspace.trust.enabled": False,
    "security.workspace.trust.startupPrompt": "never",
    "workbench.hover.delay": 3_600_000,
    "workbench.reduceMotion": "on",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.startupEditor": "none",
    "workbench.welcomePage.walkthroughs.openOnInstall": False,
}


class CodeServer:
    def __init__(self, program: Path, home: Path, variables: dict[str, str] | None = None) -> None:
        inherited = {**os.environ, **(variables or {})}
        self.home = home
        self.environments = home / "data/User/globalStorage/remind.remind/environments"
        # Paths start from `home`, because conda-forge's launcher splits arguments at spaces.
        folders = "--config config.yaml --extensions-dir extensions --user-data-dir data"
        self._command = [str(program), *folders.split()]
        self._variables = {
            **inherited,
            "PATH": os.pathsep.join([str(program.parent), inherited["PATH"]]),  # Its own Node.
            "EXTENSIONS_GALLERY": "{}",
            "REMIND_CACHE_DIR": str(home / "cache"),
            "REMIND_STATE_DIR": str(home / "state"),
        }

    def add_model_provider(self) -> None:
        """VS Code lists an extension that was copied in only if it has installed none before."""
        provider = Path(__file__).with_name("model_provider")
        shutil.copytree(provider, self.home / "extensions/tests.test-model-1.0.0")

    def install(self, vsix: Path) -> None:
        shutil.copyfile(vsix, self.home / "remind.vsix")
        install = [*self._command, "--install-extension", "remind.vsix"]
        subprocess.run(install, cwd=self.home, env=self._variables, check=True, timeout=300)

    def start(self) -> None:
        log = self.home / "code-server.log"
        options = "--auth none --bind-addr 127.0.0.1:0 --disable-telemetry --disable-update-check"
        with log.open("w") as output:
            self._process = psutil.Popen(
                [*self._command, *options.split()],
                cwd=self.home,
                env=self._variables,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        self.url = until(lambda: re.search(r"listening on (http://\S+/)", log.read_text()))[1]

    def stop(self) -> None:
        _kill([self._process])

    def address(self, workspace: Path) -> str:
        return f"{self.url}?{urlencode({'folder': workspace})}"

    def set_user_settings(self, settings: dict) -> None:
        # On a remote machine, VS Code reads settings of `machine` scope from the second file.
        for scope in ("User", "Machine"):
            path = self.home / "data" / scope / "settings.json"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(QUIET | settings))

    def language_servers(self) -> list[psutil.Process]:
        return self._descendants("serve")

    def end_windows(self) -> None:
        """A closed window's processes would wait hours for it to come back."""
        _kill(self._descendants("--type=extensionHost") + self._descendants("--type=fileWatcher"))

    def latest_log(self) -> str:
        logs = sorted(self.home.glob("data/logs/**/ReMind.log"), key=os.path.getmtime)
        return logs[-1].read_text() if logs else ""

    def _descendants(self, argument: str) -> list[psutil.Process]:
        found = []
        for process in self._process.children(recursive=True):
            with suppress(psutil.Error):
                if argument in process.cmdline():
                    found.append(process)
        return found


def path_without_python(folder: Path) -> dict[str, str]:
    """Variables that make a new folder all of PATH. It links the system's other programs."""
    folder.mkdir()
    for program in Path("/usr/bin").iterdir():
        if not program.name.startswith(("python", "uv")) and program.name != "py":
            (folder / program.name).symlink_to(program)
    # Unless it was started from a terminal, VS Code takes its variables from a login shell.
    return {"PATH": str(folder), "VSCODE_CLI": "1"}


def _kill(processes: list[psutil.Process]) -> None:
    for parent in processes:
        with suppress(psutil.NoSuchProcess):
            for process in [parent, *parent.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
