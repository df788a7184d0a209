"""The paper's Figures 1 and 2: accuracy over code sources, and relative to self-execution."""

from collections.abc import Iterator
from math import nan
from pathlib import Path
from typing import Any

from markupsafe import Markup

from exerscope_core.report import page
from exerscope_core.report.drawing import COLOURS, canvas, label, save_figure
from remind_core.study.reporting.paper_tables import Grid
from remind_core.study.reporting.summary import DatasetSummary, Summary

_DRAWN = ("cot", "remind")
_MARKERS = "osD^vP*X"
_SLANTED: dict[str, Any] = {"rotation": 20, "ha": "right", "rotation_mode": "anchor"}


def draw_figures(summary: Summary, folder: Path) -> Iterator[Markup]:
    """Saves figures for `cot` and `remind`, or else the first unaided method. Yields HTML."""
    grid = Grid(summary)
    methods = grid.among(_DRAWN) or [c.method for c in summary.cells if not c.assisted][:1]
    for number, dataset in enumerate(summary.datasets, 1):
        for method in methods:
            scores = _accuracies(grid, dataset, method)
            if len(dataset.sources) < 2 or not any(scores.values()):
                continue
            about = f"{dataset.name}, {method}"
            if not all(c.complete for c in summary.cells if c.dataset == dataset.name):
                about += " (incomplete)"
            yield page.figure(
                _box_plot(scores, dataset.sources, folder / f"boxplot-{number}-{method}"),
                f"{about}: each reasoner's accuracy, with a point for each code source.",
            )
            if ratios := _relative_to_own_code(scores):
                yield page.figure(
                    _heat_map(ratios, dataset.sources, folder / f"heatmap-{number}-{method}"),
                    f"{about}: accuracy relative to that on the reasoner's own code.",
                )


def _accuracies(grid: Grid, dataset: DatasetSummary, method: str) -> dict[str, dict[str, float]]:
    return {
        reasoner: {
            source: 100 * share
            for source in dataset.sources
            if (share := grid.cell(dataset, reasoner, source, method).accuracy) is not None
        }
        for reasoner in grid.summary.reasoners
    }


def _relative_to_own_code(scores: dict[str, dict[str, float]]) -> dict[str, dict[str, float]]:
    """Only for the reasoners that are a source too, and got some of their own code right."""
    return {
        reasoner: {source: score / row[reasoner] for source, score in row.items()}
        for reasoner, row in scores.items()
        if row.get(reasoner)
    }


def _box_plot(scores: dict[str, dict[str, float]], sources: list[str], path: Path) -> str:
    with canvas(max(5.5, 2.5 + len(scores)), 3.4) as figure:
        axes = figure.subplots()
        boxes = [list(row.values()) for row in scores.values()]
        axes.boxplot(boxes, widths=0.6, whis=(0, 100), medianprops={"color": "black"})
        points = []
        for index, source in enumerate(sources):
            shift = 0.4 * ((index + 0.5) / len(sources) - 0.5)
            points.append(
                axes.scatter(
                    [place + shift for place in range(1, len(scores) + 1)],
                    [row.get(source, nan) for row in scores.values()],
                    color=COLOURS[index % len(COLOURS)],
                    marker=_MARKERS[index % len(_MARKERS)],
                    zorder=3,
                )
            )
        axes.axhline(100, color="red", linestyle="--", linewidth=1)
        axes.set(xlabel="Reasoner", ylabel="Accuracy (%)", ylim=(-4, 104))
        axes.set_xticklabels([*map(label, scores)], **_SLANTED)
        figure.legend(
            points, [*map(label, sources)], title="Code source", loc="outside right upper"
        )
        return save_figure(figure, path)


def _heat_map(ratios: dict[str, dict[str, float]], sources: list[str], path: Path) -> str:
    rows = [[row.get(source, nan) for source in sources] for row in ratios.values()]
    with canvas(max(5.5, 2.5 + 0.8 * len(sources)), 2 + 0.45 * len(rows)) as figure:
        axes = figure.subplots()
        image = axes.imshow(rows, cmap="RdBu", vmin=0.5, vmax=1.5, aspect="auto")
        for y, row in enumerate(ratios.values()):
            for source, ratio in row.items():
                ink = "white" if abs(ratio - 1) > 0.3 else "black"
                axes.text(sources.index(source), y, f"{ratio:.2f}", ha="center", va="center", c=ink)
        axes.set_xticks(range(len(sources)), [*map(label, sources)], **_SLANTED)
        axes.set_yticks(range(len(rows)), [*map(label, ratios)])
        axes.set(xlabel="Code source", ylabel="Reasoner")
        axes.grid(False)
        figure.colorbar(image, extend="both")
        return save_figure(figure, path)
