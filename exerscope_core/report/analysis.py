"""The whole analysis: grade, measure, and count."""

from contextlib import nullcontext
from dataclasses import dataclass

from exerscope_core.datasets.grading.grades import Grades, grade
from exerscope_core.datasets.grading.verdicts import Comparison
from exerscope_core.datasets.records import Dataset, Results, bad_rows_of
from exerscope_core.datasets.textfiles import BadRow
from exerscope_core.report import breakdowns
from exerscope_core.report.probes import ProbeAccuracy, probe_accuracies
from exerscope_core.report.properties import Progress, Properties, measure
from exerscope_core.risk.profile import Profile, load_profile
from exerscope_core.risk.samples import answers_of


@dataclass(frozen=True)
class Analysis:
    grades: Grades
    programs: list[Properties]
    bad_rows: list[BadRow]
    profile: Profile | None
    dynamic: bool
    merged: bool
    accuracy: list[breakdowns.Accuracy]
    constructs: list[breakdowns.ConstructAccuracy]
    trends: list[breakdowns.Trend]
    types: list[breakdowns.TypeAccuracy]
    calibration: list[breakdowns.Calibration]
    probes: list[ProbeAccuracy]

    def runs(self, verdict: str) -> list[Properties]:
        """The programs whose real run ended with this verdict on the recorded output."""
        return [p for p in self.programs if p.run and p.run.verdict == verdict]

    @property
    def unmeasured(self) -> list[Properties]:
        return [properties for properties in self.programs if properties.unmeasured]


def analyze(
    dataset: Dataset,
    results: Results,
    *,
    compare: Comparison = "value",
    merge: bool = False,
    dynamic: bool = False,
    allow_unconfined: bool = False,
    risk: Profile | bool = True,
    progress: Progress | None = None,
) -> Analysis:
    """`risk` evaluates each call in the sandbox. `dynamic` runs it, as `profile_many` does."""
    with progress("Grading") if progress else nullcontext() as report:
        grades = grade(dataset, results, compare, merge=merge, progress=report)
    profile = risk if isinstance(risk, Profile) else load_profile() if risk else None
    programs = measure(
        dataset.cases, profile, dynamic, progress, allow_unconfined, answers_of(grades)
    )
    by_key = {properties.case.key: properties for properties in programs}
    return Analysis(
        grades,
        programs,
        bad_rows=bad_rows_of(dataset, results),
        profile=profile,
        dynamic=dynamic,
        merged=merge,
        accuracy=[*breakdowns.accuracies(grades)],
        constructs=[*breakdowns.by_construct(grades, by_key)],
        trends=[*breakdowns.trends(grades, by_key)],
        types=[*breakdowns.by_type(grades)],
        calibration=[*breakdowns.calibrations(grades, by_key, profile)] if profile else [],
        probes=[*probe_accuracies(grades)],
    )
