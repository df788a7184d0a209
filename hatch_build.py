"""Builds the sandbox's WebAssembly component into the wheel."""

import runpy
import tempfile
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

ENGINE = "exerscope_core/evaluation/engines/wasm"


class ComponentHook(BuildHookInterface):
    def initialize(self, version, build_data):
        if version == "editable":  # Its sources can change, so it is built on first use.
            return
        component = runpy.run_path(str(Path(self.root, ENGINE, "component.py")))
        self._folder = tempfile.TemporaryDirectory()
        target = Path(self._folder.name, component["component_name"]())
        component["build_component"](target)
        build_data["force_include"][str(target)] = f"{ENGINE}/{target.name}"

    def finalize(self, version, build_data, artifact_path):
        if version != "editable":
            self._folder.cleanup()
