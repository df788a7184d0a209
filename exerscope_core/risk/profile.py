"""A risk profile: fitted weights, and what is needed to turn a score into a rank."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Annotated, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from exerscope_core.datasets.textfiles import read_json
from exerscope_core.errors import InputError
from exerscope_core.risk.features import FEATURES

Level = Literal["low", "medium", "high"]
LEVELS: tuple[Level, ...] = get_args(Level)

VERSION = 2
MEDIUM_FROM = 34
HIGH_FROM = 80
MAX_WEIGHT = 10
BUILT_IN = Path(__file__).with_name("profile.json")
_MAX_LENGTH = 1_000_000


def level_of(rank: int, high_from: int) -> Level:
    return "low" if rank < MEDIUM_FROM else "medium" if rank < high_from else "high"


def rank_of(score: float, percentiles: Sequence[float]) -> int:
    """The share of programs, in percent, that score lower. Ties count half."""
    score = round(score, 4)
    return max(0, (bisect_left(percentiles, score) + bisect_right(percentiles, score) - 1) // 2)


class Scale(BaseModel):
    """A score is the sum of weight * ln(1 + amount) over the features."""

    model_config = ConfigDict(allow_inf_nan=False)

    weights: dict[str, Annotated[float, Field(ge=-MAX_WEIGHT, le=MAX_WEIGHT)]]
    means: dict[str, float]
    """Each feature's mean of ln(1 + amount) over the programs that ranks are among."""
    percentiles: list[float] = Field(min_length=101, max_length=101)
    error_rates: dict[Level, dict[str, float]]
    """Each model's share of wrong answers at each level, on programs held out of the fit."""
    auc: dict[str, float]
    """Each model's area under the ROC curve, on programs held out of the fit."""

    @field_validator("weights")
    @classmethod
    def _known_features(cls, weights: dict[str, float]) -> dict[str, float]:
        if unknown := weights.keys() - FEATURES.keys():
            raise ValueError(f"there is no feature named {min(unknown)!r}")
        return weights


class Profile(BaseModel):
    version: int = VERSION
    models: list[str]
    datasets: list[str]
    programs: int
    real_world: int = 0
    """How many of the programs are functions of real projects. If any are, then the scales' means,
    percentiles and figures are of those alone."""
    code: Scale
    with_input: Scale
    with_answer: Scale | None = None
    """Version 1 has none."""

    @property
    def high_from(self) -> int:
        """The lowest rank that is called high."""
        return 67 if self.version < 2 else HIGH_FROM

    @property
    def follows_calls(self) -> bool:
        """Whether a function's score takes in the functions of its file that it calls."""
        return self.version >= 2

    @property
    def peers(self) -> str:
        """What ranks are among, in words."""
        if self.real_world:
            return f"{self.real_world:,} functions of real projects"
        return f"the {self.programs:,} programs that the score was fitted on"


def load_profile(path: Path | str | None = None) -> Profile:
    """The profile in a file, or the one that comes with the package."""
    return _read(Path(path)) if path else _built_in()


@cache
def _built_in() -> Profile:
    return _read(BUILT_IN)


def _read(path: Path) -> Profile:
    data = read_json(path, _MAX_LENGTH)
    version = data.get("version") if isinstance(data, dict) else None
    if not isinstance(version, int):
        raise InputError(f"{path} is not a risk profile: `remind refit` writes one.")
    if version > VERSION:
        raise InputError(f"{path} is a risk profile of version {version}: upgrade ReMind for it.")
    try:
        return Profile.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise InputError(f"{path} is not a risk profile: at {place}, {first['msg']}.") from None
