"""What the client has set, with the environment behind it."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, SecretStr, ValidationError
from pydantic.alias_generators import to_camel

from exerscope_core.program import EngineName, EngineSettings
from remind_core.models.endpoint import environment_url, origin
from remind_server.lsp.state.documents import path_of


class Settings(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, frozen=True, strict=True)

    provider: Literal["openai", "vscode"] = "openai"
    model_name: str | None = Field(default=None, alias="model")
    base_url: str | None = None
    api_key: SecretStr | None = Field(default=None, strict=False)
    method: str | None = None
    rounds: int = Field(default=2, ge=0, le=10)
    cache: bool = True
    predict_lens: bool = True
    risk_lens: bool = True
    risk_threshold: Literal["low", "medium", "high"] = "low"
    risk_profile: str | None = None
    inlay_hints: bool = True
    live_results: bool = True
    live_delay: int = Field(default=300, ge=0, le=10_000)
    """The milliseconds from the last edit to the evaluation."""
    interpreter: str | None = None
    selected_pythons: dict[str, str] = Field(default_factory=dict)
    """The editor's interpreter by the URI of a workspace folder, and under `""` for no folder."""
    engine: EngineName | Literal["auto"] = "auto"
    trusted: bool = True
    ui_commands: bool = False

    @property
    def model(self) -> str | None:
        """The model that code may be sent to."""
        if not self.trusted:
            return None
        if self.provider == "vscode":
            return self.model_name
        return self.model_name or os.environ.get("REMIND_MODEL") or None

    @property
    def url(self) -> str:
        return self.base_url or environment_url()

    @property
    def key(self) -> str | None:
        """The key that the client gave for `url`."""
        return self.api_key.get_secret_value() if self.api_key else None

    def engine_for(self, folder: Path | None) -> EngineSettings:
        selected = {path_of(uri): python for uri, python in self.selected_pythons.items()}
        python = self.interpreter or selected.get(folder)
        return EngineSettings(
            self.engine, editor_python=python, trusted=self.trusted, in_editor=True
        )

    def updated(self, changes: Mapping[str, Any]) -> tuple["Settings", list[str]]:
        """These settings with the client's changes, and the names of those that were refused."""
        present = self.model_dump(by_alias=True)
        refused = _refused(changes)
        merged = present | {name: changes[name] for name in changes if name not in refused}
        if "trusted" in refused:
            merged["trusted"] = False
        settings = Settings.model_validate(_given(merged))
        moved = origin(settings.url) != origin(self.url)
        if moved and ("apiKey" not in changes or "apiKey" in refused):
            settings = settings.model_copy(update={"api_key": None})
        return settings, refused


def _given(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value not in (None, "")}


def _refused(changes: Mapping[str, Any]) -> list[str]:
    try:
        Settings.model_validate(_given(changes))
    except ValidationError as error:
        return sorted({str(problem["loc"][0]) for problem in error.errors()})
    return []
