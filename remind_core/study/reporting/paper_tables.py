"""The paper's Tables 1 to 7, from a summary."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from statistics import fmean, stdev

from remind_core.study.reporting.pages import transcript_page
from remind_core.study.reporting.summary import Cell, DatasetSummary, Summary
from remind_core.study.reporting.table import Entry, Number, Table, accuracy, count

_COMPARED = ("cot", "coc", "rhda", "remind")
_STABILITY = ("cot", "mutation", "coc", "rhda", "remind")
_ABLATIONS = {
    "remind": "remind",
    "remind-no-mutator": "without the Mutator",
    "remind-no-inspector": "without the Inspector",
    "cot": "without both (cot)",
}


class Grid:
    """Looks up the cells of a summary."""

    def __init__(self, summary: Summary) -> None:
        self.summary = summary
        self._cells = {(c.dataset, c.reasoner, c.source, c.method): c for c in summary.cells}

    def cell(self, dataset: DatasetSummary, reasoner: str, source: str, method: str) -> Cell:
        return self._cells[dataset.name, reasoner, source, method]

    def accuracies(self, dataset: DatasetSummary, reasoner: str, method: str) -> list[Number]:
        """By source. As in the paper, a reasoner's `mutation` of its own code is left out."""
        return [
            Number(None)
            if method == "mutation" and source == reasoner
            else _accuracy(self.cell(dataset, reasoner, source, method))
            for source in dataset.sources
        ]

    def among(self, methods: Iterable[str]) -> list[str]:
        return [method for method in methods if method in self.summary.methods]


def paper_tables(summary: Summary) -> list[Table]:
    """The paper's tables, without those for which the study's methods and sources give no rows."""
    grid = Grid(summary)
    numbered = list(enumerate(summary.datasets))
    tables = [
        _benchmarks(summary),
        *(_mutation(grid, d, _label(index, 2, 3)) for index, d in numbered),
        *(_methods(grid, d, _label(index, 4, 6)) for index, d in numbered),
        _stability(grid),
        _ablation(grid),
    ]
    return sorted((table for table in tables if table.rows), key=lambda table: table.name)


def _label(index: int, first: int, second: int) -> str:
    """The paper has one table for each of its two benchmarks. Further ones get 3.2, 3.3, ..."""
    return str((first, second)[index]) if index < 2 else f"{second}.{index}"


def _accuracy(cell: Cell) -> Number:
    return accuracy(cell.accuracy, cell.complete, transcript_page(cell.place))


def _over(numbers: Sequence[Number], combine: Callable[[list[float]], float], least: int) -> Number:
    values = [number.value for number in numbers if number.value is not None]
    complete = all(number.complete for number in numbers)
    return Number(combine(values) if len(values) >= least else None, complete=complete)


def _mean(numbers: Sequence[Number]) -> Number:
    return replace(_over(numbers, fmean, 1), is_accuracy=any(n.is_accuracy for n in numbers))


def _benchmarks(summary: Summary) -> Table:
    rows: list[list[Entry]] = [
        [
            d.name,
            Number(d.kept, "d", complete=not d.pending),
            Number(d.mean_tests, complete=not d.pending),
            count(d.problems - d.kept - d.pending),
            count(d.problems),
        ]
        for d in summary.datasets
    ]
    header = ["Benchmark", "Questions", "Avg. tests", "Dropped", "Read"]
    note = "The problems that every source solves, and the tests kept for each."
    return Table("table1", "Table 1. Benchmarks", note, header, rows)


def _by_source(grid: Grid, dataset: DatasetSummary, methods: Sequence[str]) -> list[list[Entry]]:
    rows: list[list[Entry]] = []
    for reasoner in grid.summary.reasoners:
        for method in grid.among(methods):
            numbers = grid.accuracies(dataset, reasoner, method)
            rows.append([reasoner, method, *numbers, _mean(numbers)])
    return rows


def _mutation(grid: Grid, dataset: DatasetSummary, label: str) -> Table:
    return Table(
        f"table{label}",
        f"Table {label}. CoT and mutation by code source on {dataset.name}",
        "Percent of problems with every test right. Mutation leaves out a reasoner's own code.",
        ["Reasoner", "Method", *dataset.sources, "Avg."],
        _by_source(grid, dataset, ("cot", "mutation")),
    )


def _methods(grid: Grid, dataset: DatasetSummary, label: str) -> Table:
    return Table(
        f"table{label}",
        f"Table {label}. Methods by code source on {dataset.name}",
        "Percent of problems with every test right.",
        ["Reasoner", "Method", *dataset.sources, "Avg."],
        _by_source(grid, dataset, _COMPARED) if grid.among(_COMPARED[1:]) else [],
    )


def _stability(grid: Grid) -> Table:
    def spread(dataset: DatasetSummary, method: str) -> Number:
        rows = (grid.accuracies(dataset, name, method) for name in grid.summary.reasoners)
        return _mean([_over(numbers, stdev, 2) for numbers in rows])

    datasets = [dataset for dataset in grid.summary.datasets if len(dataset.sources) > 1]
    methods = grid.among(_STABILITY) if datasets else []
    return Table(
        "table5",
        "Table 5. Stability across code sources",
        "The sample standard deviation of accuracy over sources, in points, averaged over "
        "reasoners. Lower is more stable.",
        ["Method", *(dataset.name for dataset in datasets)],
        [[method, *(spread(dataset, method) for dataset in datasets)] for method in methods],
    )


def _ablation(grid: Grid) -> Table:
    def score(dataset: DatasetSummary, reasoner: str, method: str) -> Number:
        if reasoner in dataset.sources:
            return _accuracy(grid.cell(dataset, reasoner, reasoner, method))
        return _mean(grid.accuracies(dataset, reasoner, method))

    summary = grid.summary
    columns = [(dataset, name) for dataset in summary.datasets for name in summary.reasoners]
    has_ablation = grid.among(("remind-no-mutator", "remind-no-inspector"))
    methods = grid.among(_ABLATIONS) if has_ablation else []
    note = "Percent of problems with every test right, on the reasoner's own code."
    if any(name not in dataset.sources for dataset, name in columns):
        note += " A column marked † has no such code, and shows the mean over sources."
    return Table(
        "table7",
        "Table 7. Ablation in self-execution",
        note,
        ["Method", *(f"{d.name}: {r}{'' if r in d.sources else ' †'}" for d, r in columns)],
        [[_ABLATIONS[m], *(score(d, r, m) for d, r in columns)] for m in methods],
    )
