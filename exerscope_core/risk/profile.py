"""A risk profile: fitted weights, and what is needed to turn a score into a rank."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from exerscope_core.datasets.textfiles import read_json
from exerscope_core.errors import InputError
from exerscope_core.risk.features import FEATURES

Level = Literal["low", "medium", "high"]
LEVELS: tuple[Level, ...] = get_args(Level)

VERSION = 1
MAX_WEIGHT = 10
BUILT_IN = Path(__file__).with_name("profile.json")
_MAX_LENGTH = 1_000_000


def level_of(rank: int) -> Level:
    """Each level holds about a third of the programs that the profile was fitted on."""
    return "low" if rank < 34 else "medium" if rank < 67 else "high"


class Scale(BaseModel):
    """A score is the sum of weight * ln(1 + amount) over the features."""

    model_config = ConfigDict(allow_inf_nan=False)

    weights: dict[str, Annotated[float, Field(ge=-MAX_WEIGHT, le=MAX_WEIGHT)]]
    means: dict[str, float]
    """Each feature's mean of ln(1 + amount) over the programs that the profile was fitted on."""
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

    def terms(self, amounts: Mapping[str, float]) -> dict[str, float]:
        """What each feature adds to the log-odds of a mistake."""
        return {
            name: weight * math.log1p(amounts.get(name, 0)) for name, weight in self.weights.items()
        }

    def rank(self, score: float) -> int:
        """The share of the fitted programs, in percent, that score lower. Ties count half."""
        score = round(score, 4)
        below, through = bisect_left(self.percentiles, score), bisect_right(self.percentiles, score)
        return max(0, (below + through - 1) // 2)


class Profile(BaseModel):
    version: int = VERSION
    models: list[str]
    datasets: list[str]
    programs: int
    code: Scale
    with_input: Scale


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
