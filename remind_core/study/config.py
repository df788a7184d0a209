"""What a study is to do, as its TOML file or the command line says it."""

import calendar
import os
import re
from collections.abc import Sequence
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    JsonValue,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from exerscope_core.errors import InputError
from remind_core.methods import METHODS, AskInspector, Method
from remind_core.models.endpoint import KEY_VARIABLE
from remind_core.study.methods import (
    NAMES,
    SELF_CONSISTENCY,
    is_prompt_file,
    make_methods,
    takes_any_task,
)
from remind_core.study.storage.digest import digest
from remind_core.study.tasks.questions import CONSISTENCY_TASKS, TASKS, Task

REFERENCE = "reference"
"""The code source that stands for a benchmark's own code."""

DEFAULT_PARAMETERS: dict[str, JsonValue] = {"temperature": 0}
"""For a model with no `parameters`, so that it is asked as `remind predict` asks it."""

SAMPLE_TEMPERATURE = 0.8
"""The one at which CRUXEval draws its samples for pass@5."""

TASK_GROUPS = {"consistency": CONSISTENCY_TASKS, "all": TASKS}

_OUR_PARAMETERS = ("model", "messages", "response_format", "stream", "n")
_Name = Annotated[str, Field(min_length=1, max_length=200)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class OwnPrice(_Section):
    """In US dollars for a million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)


class ModelConfig(_Section):
    name: _Name
    """What the tables call it."""
    model: _Name | None = None
    """What the server calls it, if that is not `name`."""
    base_url: str | None = None
    api_key_env: str | None = None
    concurrency: int = Field(default=4, ge=1, le=1024)
    requests_per_minute: float | None = Field(default=None, gt=0)
    timeout: float = Field(default=600, gt=0)
    retries: int = Field(default=5, ge=0, le=100)
    parameters: dict[str, JsonValue] = Field(default_factory=DEFAULT_PARAMETERS.copy)
    deployment: str | None = None
    """Identifies the server in the store in place of `base_url`, if its address changes."""
    price: OwnPrice | None = None

    @field_validator("api_key_env")
    @classmethod
    def _is_a_variable(cls, name: str | None) -> str | None:
        if name is not None and not KEY_VARIABLE.fullmatch(name):
            raise ValueError("it takes the name of an environment variable, in capitals, not a key")
        return name

    @field_validator("parameters")
    @classmethod
    def _are_the_users_to_set(cls, parameters: dict[str, JsonValue]) -> dict[str, JsonValue]:
        if taken := [name for name in _OUR_PARAMETERS if name in parameters]:
            raise ValueError(f"`{taken[0]}` is for the study itself to set")
        return parameters

    @property
    def endpoint(self) -> str | None:
        return self.base_url or os.environ.get("OPENAI_BASE_URL") or None

    @property
    def identity(self) -> str:
        """All that changes this model's answers, and nothing else."""
        place = self.deployment or (self.endpoint or "").rstrip("/")
        return digest(place, self.model or self.name, self.parameters)


class BenchmarkConfig(_Section):
    dataset: str = Field(min_length=1)
    """A path, or a known name."""
    name: _Name | None = None
    release: str | None = Field(default=None, pattern=r"^release_v[1-6]$")
    since: date | None = None
    until: date | None = None
    limit: int | None = Field(default=None, ge=1)
    solutions: dict[_Name, Path] = Field(default_factory=dict)
    sources: list[_Name] | None = Field(default=None, min_length=1)
    probes: Path | None = None
    """REval's file of the lines and variables to ask about, in place of our own choice."""
    verify: bool = False
    """Run the benchmark's own code too, and drop what differs from its recorded output."""

    @field_validator("since", "until", mode="before")
    @classmethod
    def _whole_month(cls, value: object, info: ValidationInfo) -> object:
        if isinstance(value, str) and re.fullmatch(r"\d{4}-\d\d", value):
            year, month = map(int, value.split("-"))
            last = calendar.monthrange(year, month)[1]
            return date(year, month, 1 if info.field_name == "since" else last)
        return value

    @model_validator(mode="after")
    def _window_is_open(self) -> Self:
        if self.since and self.until and self.since > self.until:
            raise ValueError("`since` is later than `until`")
        return self

    def in_window(self, day: date) -> bool:
        return (self.since or date.min) <= day <= (self.until or date.max)


class Budget(_Section):
    """What one run may spend. Replies that are already stored cost nothing."""

    calls: int | None = Field(default=None, ge=0)
    tokens: int | None = Field(default=None, ge=0)


class StudyConfig(_Section):
    version: int = Field(default=1, ge=1, le=1)
    models: list[ModelConfig] = Field(default_factory=list)
    benchmarks: list[BenchmarkConfig] = Field(
        default=[BenchmarkConfig(dataset="builtin")], min_length=1
    )
    methods: list[str] = Field(default=["cot", "remind"], min_length=1)
    """Names, and the paths of prompt files."""
    tasks: list[Task] = Field(default=["output"], min_length=1)
    samples: int = Field(default=1, ge=1, le=1000)
    sample_temperature: float = Field(default=SAMPLE_TEMPERATURE, ge=0)
    """For samples and votes, in place of a model's temperature of 0."""
    votes: int | None = Field(default=None, ge=1, le=1000)
    """For self-consistency. By default, as many as the calls of `remind`."""
    max_probes: int = Field(default=5, ge=1)
    rounds: int = Field(default=2, ge=0, le=10)
    ask_inspector: AskInspector = "always"
    max_tests: int = Field(default=15, ge=1)
    max_test_characters: int = Field(default=4000, ge=1)
    run_seconds: float = Field(default=10, gt=0, le=3600)
    budget: Budget = Budget()
    report: bool = True
    """Whether to draw the figures and write report.html, which takes some seconds."""

    @field_validator("methods")
    @classmethod
    def _known_methods(cls, names: list[str]) -> list[str]:
        wanted = [each for name in names for each in (METHODS if name == "all" else [name])]
        if unknown := [name for name in wanted if name not in NAMES and not is_prompt_file(name)]:
            raise ValueError(f"`{unknown[0]}` is not one of {', '.join(NAMES)}, all or a file")
        return list(dict.fromkeys(wanted))

    @field_validator("tasks", mode="before")
    @classmethod
    def _known_tasks(cls, names: object) -> object:
        if not isinstance(names, list):
            return names
        wanted = [each for name in map(str, names) for each in TASK_GROUPS.get(name, [name])]
        if unknown := [name for name in wanted if name not in TASKS]:
            raise ValueError(f"`{unknown[0]}` is not one of {', '.join([*TASKS, *TASK_GROUPS])}")
        return [task for task in TASKS if task in wanted]

    @cached_property
    def _methods(self) -> list[Method]:
        return [
            *make_methods(self.methods, self.votes or self.calls_of(METHODS["remind"])).values()
        ]

    def methods_of(self, task: Task) -> list[Method]:
        """A task that none of the study's methods takes is asked by `cot`."""
        if task not in self.tasks:
            return []
        if task == "output":
            return self._methods
        return [*filter(takes_any_task, self._methods)] or [METHODS["cot"]]

    @property
    def asked(self) -> list[tuple[Task, Method]]:
        return [(task, method) for task in self.tasks for method in self.methods_of(task)]

    def calls_of(self, method: Method) -> int:
        """With no refinement."""
        return method.calls - (self.ask_inspector == "on-findings" and method.inspects)

    def samples_of(self, method: Method) -> Sequence[int]:
        """The numbers of a method's samples, or 0 alone for one answer that is not sampled."""
        is_sampled = self.samples > 1 and method.needs_model and method.name != SELF_CONSISTENCY
        return range(1, self.samples + 1) if is_sampled else (0,)

    @model_validator(mode="after")
    def _names_fit(self) -> Self:
        names = [model.name for model in self.models]
        needy = [method.name for _, method in self.asked if method.needs_model]
        if needy and not names:
            raise ValueError(f"`{needy[0]}` needs a model: give --model, or a [[models]] section")
        if len(set(names)) < len(names):
            raise ValueError("two models have the same name")
        if REFERENCE in names or any(REFERENCE in each.solutions for each in self.benchmarks):
            raise ValueError(f"the name `{REFERENCE}` is kept for a benchmark's own code")
        if len({model.identity for model in self.models}) < len(names):
            raise ValueError("two models differ in name alone: give each its own `seed` parameter")
        for benchmark in self.benchmarks:
            known = [*names, *benchmark.solutions, REFERENCE]
            if unknown := [name for name in benchmark.sources or () if name not in known]:
                raise ValueError(f"the source `{unknown[0]}` is not one of {', '.join(known)}")
        return self


def make_config(settings: dict[str, Any]) -> StudyConfig:
    """Checks settings that have the shape of the TOML file."""
    try:
        return StudyConfig.model_validate(settings)
    except ValidationError as error:
        raise InputError(f"The study's settings are wrong: {first_fault(error)}.") from None


def first_fault(error: ValidationError) -> str:
    """Where the first fault is and what it is, without the value, which might be a key."""
    faults = error.errors()
    fault = next((each for each in faults if each["type"] == "extra_forbidden"), faults[0])
    place = "".join(f"[{p + 1}]" if isinstance(p, int) else f".{p}" for p in fault["loc"])[1:]
    if fault["type"] == "extra_forbidden":
        return f"there is no setting `{place}`"
    message = fault["msg"].removeprefix("Value error, ")
    message = message[0].lower() + message[1:]
    return f"in `{place}`, {message}" if place else message
