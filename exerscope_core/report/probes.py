"""REval's figures for predictions of coverage, state and path, and its consistency score."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from exerscope_core.datasets.grading.grades import Grades
from exerscope_core.datasets.records import PROBE_TASKS, ProbeTask, ProbeVerdict
from exerscope_core.report.breakdowns import grouped
from exerscope_core.report.statistics import Share

CONSISTENCY = {
    (True, True, True, True): 1.0,
    (True, True, True, False): 0.5,
    (True, True, False, False): 0.25,
    (True, False, False, False): 0.125,
}
"""By the verdicts on coverage, state, path and output. Any other pattern is worth nothing."""


@dataclass(frozen=True)
class ProbeAccuracy:
    model: str
    right: dict[ProbeTask, Share]
    coverage_f1: float | None
    """In percent, as `consistency` is."""
    consistency: float | None
    """Over the probes that have all four verdicts."""


def probe_accuracies(grades: Grades) -> Iterator[ProbeAccuracy]:
    outputs = {(o.model, o.case.key): o.right for o in grades.outcomes}
    by_model = grouped((model, (key, own)) for (model, key), own in grades.probes.items())
    for model, cases in by_model.items():
        by_task = grouped((probe.task, probe) for _, probes in cases for probe in probes)
        scores = [
            CONSISTENCY.get((coverage, state, path, outputs[model, key]), 0.0)
            for key, probes in cases
            if (model, key) in outputs
            for coverage, state, path in _by_probe(probes)
        ]
        yield ProbeAccuracy(
            model,
            {t: Share.of(probe.right for probe in by_task[t]) for t in PROBE_TASKS if t in by_task},
            _f1(by_task.get("coverage", [])),
            100 * fmean(scores) if scores else None,
        )


def _by_probe(probes: Sequence[ProbeVerdict]) -> Iterator[tuple[bool, ...]]:
    """The verdicts of the three tasks on each probe, or nothing if one task is absent."""
    return zip(*([p.right for p in probes if p.task == task] for task in PROBE_TASKS), strict=False)


def _f1(coverage: Sequence[ProbeVerdict]) -> float | None:
    found = 2 * sum(bool(probe.right and probe.runs) for probe in coverage)
    total = found + sum(not probe.right for probe in coverage)
    return 100 * found / total if total else None
