"""The tables of the tasks other than the output, of their consistency, and of samples."""

from remind_core.study.reporting.pages import transcript_page
from remind_core.study.reporting.summary import Summary, TaskCell
from remind_core.study.reporting.table import Entry, Table, accuracy, count, percent

_PLACE = ("Benchmark", "Reasoner", "Source", "Method")


def task_tables(summary: Summary) -> list[Table]:
    tables = _tasks(summary), _coverage(summary), _consistency(summary), _samples(summary)
    return [table for table in tables if table.rows]


def _tasks(summary: Summary) -> Table:
    def row(cell: TaskCell) -> list[Entry]:
        score = accuracy(cell.accuracy, cell.complete, transcript_page(cell.place))
        counts = map(count, (cell.unanswered, cell.cut_off, cell.blank))
        return [*cell.place, count(cell.problems), count(cell.questions), score, *counts]

    return Table(
        "tasks",
        "Inputs, coverage, states and paths",
        "Accuracy is the percent of questions that are answered right. No answer counts as wrong, "
        "but for coverage as NO, which is REval's rule.",
        [*_PLACE, "Task", "Problems", "Questions", "Accuracy", "No answer", "Cut off", "Blank"],
        [*map(row, summary.task_cells)],
    )


def _coverage(summary: Summary) -> Table:
    return Table(
        "coverage",
        "Coverage prediction",
        "In percent. An executed line is the positive class.",
        [*_PLACE, "Accuracy", "Precision", "Recall", "F1"],
        [
            [
                *c.place[:4],
                *(percent(x, c.complete) for x in (c.accuracy, c.precision, c.recall, c.f1)),
            ]
            for c in summary.task_cells
            if c.task == "coverage"
        ],
    )


def _consistency(summary: Summary) -> Table:
    return Table(
        "consistency",
        "Incremental consistency",
        "REval's score, from 0 to 100, over probes. A probe gets 100 if its coverage, state, path "
        "and output are right, and 50, 25 or 12.5 if just the first three, two or one are. Any "
        "other pattern gets 0.",
        [*_PLACE, "Probes", "Score"],
        [
            [
                c.dataset,
                c.reasoner,
                c.source,
                c.method,
                count(c.probes),
                percent(c.score, c.complete),
            ]
            for c in summary.consistency
        ],
    )


def _samples(summary: Summary) -> Table:
    cells = [cell for cell in summary.all_cells if cell.pass_at]
    ks = list(cells[0].pass_at) if cells else []
    return Table(
        "pass-at-k",
        "pass@k",
        f"The percent of questions with a right answer among k samples, estimated without bias "
        f"from {summary.samples} samples of each. The other tables use the first sample.",
        [*_PLACE, "Task", *(f"pass@{k}" for k in ks)],
        [[*cell.place, *(percent(cell.pass_at[k], cell.complete) for k in ks)] for cell in cells],
    )
