"""The paper's Figs. 2 to 5, and the calibration of the risk score."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

from exerscope_core.metrics.constructs import CONSTRUCTS
from exerscope_core.metrics.value_types import CATEGORIES
from exerscope_core.report.analysis import Analysis
from exerscope_core.report.breakdowns import (
    BINS,
    Calibration,
    ConstructAccuracy,
    Trend,
    TypeAccuracy,
    grouped,
)
from exerscope_core.report.drawing import COLOURS, canvas, label, save_figure
from exerscope_core.report.properties import METRICS, SCORES, STATIC_METRICS
from exerscope_core.report.statistics import Correlation, Share
from exerscope_core.risk.profile import LEVELS, MEDIUM_FROM

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MAX_SERIES = 18
"""Models, and data sets, that a figure shows. The tables hold them all."""

_DRAWN_METRICS = (*STATIC_METRICS, "loop_length")
NAMES = ("constructs", *_DRAWN_METRICS, "types_outputs", "types_variables", "calibration")

_WIDTH = 10.5
_MARKERS = "osD^v"
_RIGHT, _WRONG, _DOTS, _PALE = "#8fd0b8", "#f0a57a", "#0b3d91", "#a9d3ee"
_PERCENT_AXIS = (-3, 103)


def draw_all(analysis: Analysis, folder: Path) -> dict[str, str]:
    """Saves each figure that there is data for, and gives its SVG text by its name."""
    models = analysis.grades.models[:MAX_SERIES]
    pooled = [t for t in analysis.trends if t.model in models and t.dataset is None]
    drawn = {}
    if tagged := [row for row in analysis.constructs if row.model in models]:
        drawn["constructs"] = _constructs(tagged, models, folder / "constructs")
    for metric, trends in grouped((t.metric, t) for t in pooled).items():
        if metric in _DRAWN_METRICS:
            drawn[metric] = _trends(trends, folder / metric)
    for subject, rows in grouped(
        (t.subject, t) for t in analysis.types if t.model in models
    ).items():
        drawn[f"types_{subject}"] = _types(rows, folder / f"types_{subject}")
    scored = [row for row in analysis.calibration if row.model in models]
    if scored and analysis.profile:
        drawn["calibration"] = _calibration(
            scored, models, analysis.profile.high_from, folder / "calibration"
        )
    return drawn


def _size(panels: int, columns: int, height: float, legend_rows: int = 1) -> tuple[float, float]:
    width = _WIDTH if panels > 1 else 0.62 * _WIDTH
    return width, height * math.ceil(panels / columns) + 0.25 * legend_rows + 0.1


def _panels(figure: "Figure", count: int, columns: int) -> list["Axes"]:
    columns = min(columns, count)
    return [figure.add_subplot(math.ceil(count / columns), columns, n + 1) for n in range(count)]


def _columns(panels: int) -> int:
    return 2 if panels in (2, 4) else 3


def _legend(figure: "Figure", handles: Mapping[str, Any]) -> None:
    names = [label(name, 34) for name in handles]
    figure.legend([*handles.values()], names, loc="outside upper center", ncols=min(3, len(names)))


def _dots(
    axes: "Axes", xs: Sequence[float], shares: Sequence[Share], series: int, line: str
) -> Any:
    """Shares with their intervals, in the colour and shape of one model."""
    below = [share.percent - share.interval[0] for share in shares]
    above = [share.interval[1] - share.percent for share in shares]
    colour = COLOURS[series % len(COLOURS)]
    percents = [share.percent for share in shares]
    axes.errorbar(xs, percents, [below, above], fmt="none", color=colour, alpha=0.5, linewidth=1)
    marker = _MARKERS[series % len(_MARKERS)]
    return axes.plot(xs, percents, color=colour, marker=marker, markersize=4.5, linestyle=line)[0]


def _percent_axis(axes: "Axes", title: str) -> None:
    axes.set(ylim=_PERCENT_AXIS, ylabel=title)
    axes.grid(axis="y")


def _counted_names(names: Iterable[str], totals: Iterable[Iterable[int]]) -> list[str]:
    """Models may have results for different numbers of programs, and then n is a range."""
    ranges = (sorted({min(counts), max(counts)}) for counts in map(list, totals))
    return [f"{name}\n{'–'.join(map(str, n))}" for name, n in zip(names, ranges, strict=True)]


def _constructs(rows: Sequence[ConstructAccuracy], models: Sequence[str], path: Path) -> str:
    datasets = [*grouped((row.dataset, row) for row in rows).items()][:MAX_SERIES]
    present = [name for name in CONSTRUCTS if any(row.construct == name for row in rows)]
    step = min(0.16, 0.75 / len(models))
    handles = {}
    with canvas(_WIDTH, _size(len(datasets), 1, 2.2, math.ceil(len(models) / 3))[1]) as figure:
        for axes, (dataset, own) in zip(_panels(figure, len(datasets), 1), datasets, strict=True):
            for model, points in grouped((row.model, row) for row in own).items():
                series = models.index(model)
                shift = (series - (len(models) - 1) / 2) * step
                xs = [present.index(row.construct) + shift for row in points]
                handles[model] = _dots(axes, xs, [row.right for row in points], series, "none")
            totals = [
                [r.right.total for r in own if r.construct == name] or [0] for name in present
            ]
            axes.set_xticks(range(len(present)), _counted_names(present, totals))
            axes.set_xlim(-0.5, len(present) - 0.5)
            axes.set_title(label(dataset, 80), loc="left", fontweight="bold")
            _percent_axis(axes, "Right (%)")
        _legend(figure, handles)
        return save_figure(figure, path)


def _trends(trends: Sequence[Trend], path: Path) -> str:
    columns = _columns(len(trends))
    with canvas(*_size(len(trends), columns, 3)) as figure:
        for axes, trend in zip(_panels(figure, len(trends), columns), trends, strict=True):
            handles = _trend(axes, trend)
        _legend(figure, handles)
        return save_figure(figure, path)


def _trend(axes: "Axes", trend: Trend) -> dict[str, Any]:
    values, shares = [*map(str, trend.bins)][:BINS], [*trend.bins.values()][:BINS]
    if rest := [*trend.bins.values()][BINS:]:
        values.append("more")
        shares.append(Share(sum(share.count for share in rest), sum(share.total for share in rest)))
    xs = [x + 0.4 * (x == BINS) for x in range(len(values))]
    right = [share.count for share in shares]
    wrong = [share.total - share.count for share in shares]
    rates = axes.twinx()
    handles = {
        "Right": axes.bar(xs, right, color=_RIGHT),
        "Wrong": axes.bar(xs, wrong, bottom=right, color=_WRONG),
        "Right (%)": rates.plot(xs, [s.percent for s in shares], "o", color=_DOTS, markersize=4)[0],
    }
    axes.set_xticks(xs, values, fontsize=8, rotation=90 if len("".join(values)) > 26 else 0)
    axes.set(xlabel=METRICS[trend.metric], ylabel="Programs")
    axes.set_ylim(0, 1.04 * max(share.total for share in shares))
    axes.locator_params(axis="y", integer=True, nbins=5)
    axes.set_title(
        f"{label(trend.model, 34)}\n"
        f"ρ {_rho(trend.over_bins)} over bins, {_rho(trend.over_programs)} over programs",
        fontsize=9,
    )
    rates.set_ylim(0, 104)
    rates.set_yticks([0, 50, 100], ["0%", "50%", "100%"], color=_DOTS)
    rates.lines[0].set_clip_on(False)
    rates.spines["right"].set_visible(True)
    return handles


def _rho(correlation: Correlation) -> str:
    return "n/a" if correlation.rho is None else f"{correlation.rho:z.2f}".replace("-", "−")


def _types(rows: Sequence[TypeAccuracy], path: Path) -> str:
    models = grouped((row.model, row) for row in rows)
    columns = _columns(len(models))
    present = [name for name in CATEGORIES if any(row.category == name for row in rows)]
    with canvas(*_size(len(models), columns, 0.9 + 0.29 * len(present))) as figure:
        panels = _panels(figure, len(models), columns)
        for axes, (model, own) in zip(panels, models.items(), strict=True):
            ys = [present.index(row.category) for row in own]
            types = [row.type_match.percent for row in own]
            values = [row.value_match.percent for row in own]
            handles = {
                "Type Match": axes.barh([y - 0.19 for y in ys], types, 0.38, color=_PALE),
                "Value Match": axes.barh([y + 0.19 for y in ys], values, 0.38, color=COLOURS[0]),
            }
            for bars in handles.values():
                axes.bar_label(bars, fmt="%.0f", fontsize=7.5, padding=2)
            axes.set_yticks(ys, [f"{row.category} ({row.type_match.total})" for row in own])
            axes.set(
                xlim=(0, 112), xticks=[0, 50, 100], xlabel="Matches (%)", title=label(model, 30)
            )
            axes.set_ylim(len(present) - 0.4, -0.6)
        _legend(figure, handles)
        return save_figure(figure, path)


def _calibration(
    rows: Sequence[Calibration], models: Sequence[str], high_from: int, path: Path
) -> str:
    scores = grouped((row.score, row) for row in rows)
    handles = {}
    with canvas(*_size(len(scores), 2, 3.4, math.ceil(len(models) / 3))) as figure:
        for axes, (score, own) in zip(_panels(figure, len(scores), 2), scores.items(), strict=True):
            for row in own:
                series = models.index(row.model)
                handles[row.model] = _dots(axes, [*row.bands], [*row.bands.values()], series, "-")
            axes.axvspan(MEDIUM_FROM - 0.5, high_from - 0.5, color="#f3f3f3", zorder=0)
            edges = pairwise((0, MEDIUM_FROM, high_from, 100))
            for level, (start, stop) in zip(LEVELS, edges, strict=True):
                axes.text((start + stop) / 2, 111, level, ha="center", va="top", color="#666666")
            axes.set(xlim=(-2, 102), xlabel="Risk rank", title=SCORES[score])
            _percent_axis(axes, "Wrong (%)")
            axes.set_ylim(top=113)  # Room for the names of the levels.
        _legend(figure, handles)
        return save_figure(figure, path)
