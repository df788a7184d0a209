"""The analysis as flat records, which are the CSV tables and most of `report.json`."""

from collections.abc import Callable, Iterator
from dataclasses import asdict

from exerscope_core.metrics.value_types import category_of
from exerscope_core.report.analysis import Analysis
from exerscope_core.report.breakdowns import Accuracy, Trend
from exerscope_core.report.properties import METRICS, PROGRAM_SCORES, Properties
from exerscope_core.report.statistics import Share

VERSION = 1

Record = dict[str, object]


def report_json(analysis: Analysis) -> Record:
    accuracy: dict[str, dict[str, Record]] = {}
    for row in analysis.accuracy:
        fields = {name: value for name, value in _accuracy(row).items() if value is not None}
        accuracy.setdefault(row.model, {})[row.dataset] = fields
    return {
        "version": VERSION,
        "compare": analysis.grades.compare,
        "merged": analysis.merged,
        "dynamic": analysis.dynamic,
        "risk_fitted_on": analysis.profile and analysis.profile.models,
        "notes": analysis.grades.notes,
        "accuracy": accuracy,
        "changed_verdicts": sum(outcome.changed for outcome in analysis.grades.outcomes),
        "lenient_verdicts": dict(analysis.grades.lenient),
        **{name: [*TABLES[name](analysis)] for name in _LISTS_IN_JSON},
        "programs": [
            _program(p)
            | {
                "tags": [*map(asdict, p.tags)],
                "loop_iterations": p.loop_iterations,
                "risk_with_answer": p.answer_risks,
            }
            for p in analysis.programs
        ],
    }


def _share(share: Share, counted: str = "correct") -> Record:
    low, high = share.interval
    numbers = {"percent": share.percent, "low": low, "high": high}
    return {counted: share.count, "total": share.total} | {
        name: round(number, 4) for name, number in numbers.items()
    }


def _accuracy(row: Accuracy) -> Record:
    return _share(row.right) | {
        "missing": row.missing,
        "unanswered": row.unanswered,
        "right_only_here": row.right_only_here,
        "wrong_only_here": row.wrong_only_here,
        "samples": row.samples,
        **{f"pass_at_{k}": round(row.pass_at[k], 4) if k in row.pass_at else None for k in (1, 5)},
        "lenient": row.lenient,
        "lenient_samples": row.lenient_samples,
        "task": row.task,
    }


def _program(properties: Properties) -> Record:
    case = properties.case
    return {
        "id": case.id,
        "dataset": case.dataset,
        "problem": case.problem,
        "language": case.language,
        "constructs": sorted({tag.construct for tag in properties.tags}),
        "output_type": category_of(case.expected, printed=case.printed or case.call is None),
        **{name: properties.metrics.get(name) for name in (*METRICS, *PROGRAM_SCORES)},
        "run": properties.run and properties.run.verdict,
        "unmeasured": properties.unmeasured,
    }


def _accuracies(analysis: Analysis) -> Iterator[Record]:
    for row in analysis.accuracy:
        yield {"model": row.model, "dataset": row.dataset} | _accuracy(row)


def _constructs(analysis: Analysis) -> Iterator[Record]:
    for row in analysis.constructs:
        names: Record = {"model": row.model, "dataset": row.dataset, "construct": row.construct}
        yield names | _share(row.right)


def _trend(trend: Trend) -> Record:
    return {"model": trend.model, "dataset": trend.dataset, "metric": trend.metric}


def _bins(analysis: Analysis) -> Iterator[Record]:
    for trend in analysis.trends:
        for value, share in trend.bins.items():
            yield _trend(trend) | {"value": value} | _share(share)


def _correlations(analysis: Analysis) -> Iterator[Record]:
    for trend in analysis.trends:
        for over, found in (("bins", trend.over_bins), ("programs", trend.over_programs)):
            yield _trend(trend) | {"over": over} | asdict(found)


def _types(analysis: Analysis) -> Iterator[Record]:
    for row in analysis.types:
        yield {
            "model": row.model,
            "subject": row.subject,
            "category": row.category,
            "total": row.type_match.total,
            "type_match": row.type_match.count,
            "value_match": row.value_match.count,
        }


def _calibration(analysis: Analysis) -> Iterator[Record]:
    for row in analysis.calibration:
        for level, share in row.levels.items():
            names = {"model": row.model, "score": row.score, "auc": row.auc, "level": level}
            yield {**names, **_share(share, "wrong")}


def _programs(analysis: Analysis) -> Iterator[Record]:
    for properties in analysis.programs:
        constructs = sorted({tag.construct for tag in properties.tags})
        yield _program(properties) | {"constructs": " ".join(constructs)}


def _predictions(analysis: Analysis) -> Iterator[Record]:
    for outcome in analysis.grades.outcomes:
        yield {
            "model": outcome.model,
            "dataset": outcome.case.dataset,
            "id": outcome.case.id,
            "right": int(outcome.right),
            "changed": int(outcome.changed),
            "samples": outcome.samples,
            "right_samples": outcome.right_samples,
            "expected": outcome.case.expected,
            "prediction": outcome.prediction,
            "lenient": outcome.reading and outcome.reading.spelling,
            "task": outcome.task,
        }


def _variables(analysis: Analysis) -> Iterator[Record]:
    for outcome in analysis.grades.variables:
        names = {"model": outcome.model, "dataset": outcome.case.dataset, "id": outcome.case.id}
        lenient = outcome.reading and outcome.reading.spelling
        yield {**names, **asdict(outcome.variable), "right": int(outcome.right), "lenient": lenient}


def _probes(analysis: Analysis) -> Iterator[Record]:
    for row in analysis.probes:
        for task, share in row.right.items():
            f1 = row.coverage_f1 if task == "coverage" else None
            scores = {"f1": f1, "consistency": row.consistency}
            yield {"model": row.model, "task": task, **_share(share), **scores}


def _missing(analysis: Analysis) -> Iterator[Record]:
    for model, cases in analysis.grades.missing.items():
        for case in cases:
            yield {"model": model, "dataset": case.dataset, "id": case.id}


def _contradictions(analysis: Analysis) -> Iterator[Record]:
    for properties in analysis.runs("contradicts"):
        case, actual = properties.case, properties.run and properties.run.actual
        yield {"dataset": case.dataset, "id": case.id, "recorded": case.expected, "actual": actual}


TABLES: dict[str, Callable[[Analysis], Iterator[Record]]] = {
    "accuracy": _accuracies,
    "constructs": _constructs,
    "bins": _bins,
    "correlations": _correlations,
    "types": _types,
    "calibration": _calibration,
    "programs": _programs,
    "predictions": _predictions,
    "variables": _variables,
    "probes": _probes,
    "missing": _missing,
    "contradictions": _contradictions,
    "bad_rows": lambda analysis: map(asdict, analysis.bad_rows),
    "unmatched": lambda analysis: map(asdict, analysis.grades.unmatched),
}
_LISTS_IN_JSON = [
    name
    for name in TABLES
    if name not in ("accuracy", "bins", "programs", "predictions", "variables")
]
