"""The tables beyond the paper's: uncertainty, cost, assisted methods and what was dropped."""

from collections import Counter
from collections.abc import Sequence

from exerscope_core.report.breakdowns import grouped
from remind_core.study.methods import SELF_CONSISTENCY, needs_model
from remind_core.study.reporting.pages import transcript_page
from remind_core.study.reporting.summary import BASELINE, Cell, Summary
from remind_core.study.reporting.table import Entry, Number, Table, accuracy, count, percent
from remind_core.study.storage.outcomes import SANDBOX

_PLACE = ("Benchmark", "Reasoner", "Source", "Method")
_ABOUT_SHORTFALLS = "Cut off and Blank count the inputs that had such a reply."


def further_tables(summary: Summary) -> list[Table]:
    cells = _distinct_cells(summary)
    unaided = [cell for cell in cells if not cell.assisted]
    tables = [
        _cells(unaided),
        _against(unaided, BASELINE, "CoT"),
        _against(unaided, SELF_CONSISTENCY, "self-consistency"),
        _assisted([cell for cell in cells if cell.assisted]),
        _costs(cells),
        *([money(summary)] if any(cost.price for cost in summary.costs) else []),
        _drop_reasons(summary),
        _dropped(summary),
    ]
    return [table for table in tables if table.rows]


def _distinct_cells(summary: Summary) -> list[Cell]:
    """A method with no model has the same cell for each reasoner. Tables show it once."""
    return [
        cell if needs_model(cell.method) else _shown_as(cell, reasoner=SANDBOX)
        for cell in summary.cells
        if needs_model(cell.method) or cell.reasoner == summary.reasoners[0]
    ]


def _shown_as(cell: Cell, **names: str) -> Cell:
    return cell.model_copy(update={"shown_as": cell.shown_as | names})


def _entries(cell: Cell) -> dict[str, Entry]:
    """A cell's entries, by the title of each column that can show one."""
    low, high = _bounds(cell.interval, cell.complete)
    return {
        **dict(zip(_PLACE, _place(cell), strict=True)),
        "Problems": count(cell.problems),
        "Accuracy": accuracy(cell.accuracy, cell.complete, transcript_page(cell.place)),
        "Low": low,
        "High": high,
        "Inputs": count(cell.inputs),
        "Per input": accuracy(cell.per_input_accuracy, cell.complete),
        "No answer": count(cell.unanswered),
        "First try": percent(cell.first_try_accuracy, cell.complete),
        "Final": percent(cell.accuracy, cell.complete),
        "First try per input": percent(cell.first_try_per_input_accuracy, cell.complete),
        "Final per input": percent(cell.per_input_accuracy, cell.complete),
        "Calls": Number(cell.mean_calls, complete=cell.complete),
        "Cut off": count(cell.cut_off),
        "Blank": count(cell.blank),
    }


def _grid(cells: Sequence[Cell], *titles: str) -> tuple[list[str], list[list[Entry]]]:
    """The header and the rows of a table that has a row for each cell."""
    header = [*_PLACE, *titles, "Cut off", "Blank"]
    return header, [[entries[title] for title in header] for entries in map(_entries, cells)]


def _place(cell: Cell) -> tuple[str, ...]:
    return cell.place._replace(**cell.shown_as)[:4]


def _bounds(interval: tuple[float, float] | None, complete: bool) -> list[Entry]:
    return [percent(bound, complete) for bound in interval or (None, None)]


def _cells(cells: Sequence[Cell]) -> Table:
    return Table(
        "cells",
        "Accuracy with intervals",
        "In percent. Accuracy needs every test of a problem right. Low and high bound its 95% "
        "Wilson interval over problems. An input with no answer counts as wrong. "
        f"{_ABOUT_SHORTFALLS}",
        *_grid(cells, "Problems", "Accuracy", "Low", "High", "Inputs", "Per input", "No answer"),
    )


def _against(cells: Sequence[Cell], baseline: str, title: str) -> Table:
    complete = {cell.place[:3]: cell.complete for cell in cells if cell.method == baseline}
    rows: list[list[Entry]] = []
    for cell in cells:
        if pair := cell.against_cot if baseline == BASELINE else cell.against_self_consistency:
            whole = cell.complete and complete[cell.place[:3]]
            gain = percent(pair.difference, whole), *_bounds(pair.interval, whole)
            test = count(pair.wins), count(pair.losses), Number(pair.p_value, ".3g", whole)
            rows.append([*_place(cell), *gain, *test])
    return Table(
        f"against-{baseline}",
        f"Each method against {title}",
        "The gain in accuracy, in points, with Tango's paired 95% interval. Wins and losses "
        "are problems that just one of the two gets right. p is from McNemar's exact two-sided "
        "test, and is not corrected for the number of rows.",
        [*_PLACE, "Gain", "Low", "High", "Wins", "Losses", "p"],
        rows,
    )


def _assisted(cells: Sequence[Cell]) -> Table:
    return Table(
        "assisted",
        "Methods that an interpreter helps",
        "In percent. Feedback in remind-checked carries evaluated values, so only its first try "
        f"is the model's own reasoning. evaluate uses no model at all. {_ABOUT_SHORTFALLS}",
        *_grid(cells, "Problems", "First try", "Final", "First try per input", "Final per input"),
    )


def _costs(cells: Sequence[Cell]) -> Table:
    groups = grouped(((*_place(cell)[:2], cell.method), cell) for cell in cells)
    is_priced = any(cell.mean_cost is not None for cell in cells)
    return Table(
        "costs",
        "Calls, tokens and flawed traces",
        "Means for one input, over all sources, as if no request were shared. Trace has an error: "
        "the percent of right answers with a trace in which the sandbox finds an error.",
        [
            *("Benchmark", "Reasoner", "Method", "Calls", "Prompt tokens", "Completion tokens"),
            *("Right with a trace", "Trace has an error"),
            *(["US dollars for 1,000 inputs"] if is_priced else []),
        ],
        [[*names, *_cost(group, is_priced)] for names, group in groups.items()],
    )


def money(summary: Summary) -> Table:
    return Table(
        "money",
        "Cost in money",
        "The replies that this study uses, with solutions and samples, and each counted once. "
        "Prices are for a million tokens, with no discount for cached prompts. A model with no "
        "price, or whose server did not count tokens, has no cost here.",
        [
            *("Model", "Replies", "Prompt tokens", "Completion tokens"),
            *("Input price", "Output price", "US dollars", "Source of the price"),
        ],
        [
            [
                each.model,
                *map(count, (each.replies, each.prompt_tokens, each.completion_tokens)),
                Number(each.price.input if each.price else None, "g"),
                Number(each.price.output if each.price else None, "g"),
                Number(each.cost, ".4f"),
                each.price.source if each.price else "none is known: give one with --price",
            ]
            for each in summary.costs
        ],
    )


def _cost(cells: Sequence[Cell], is_priced: bool) -> list[Entry]:
    complete = all(cell.complete for cell in cells)
    inputs = sum(cell.inputs for cell in cells)
    traced = sum(cell.right_with_trace for cell in cells)
    flawed = sum(cell.right_with_trace_error for cell in cells)

    def mean(name: str, format: str, times: int = 1) -> Number:
        means = [(getattr(cell, name), cell.inputs) for cell in cells if cell.inputs]
        if not means or any(value is None for value, _ in means):
            return Number(None, format, complete)
        return Number(times * sum(value * n for value, n in means) / inputs, format, complete)

    return [
        mean("mean_calls", ".2f"),
        mean("mean_prompt_tokens", ".0f"),
        mean("mean_completion_tokens", ".0f"),
        count(traced),
        percent(flawed / traced if traced else None, complete),
        *([mean("mean_cost", ".2f", 1000)] if is_priced else []),
    ]


def _drop_reasons(summary: Summary) -> Table:
    reasons = Counter(
        (entry.dataset, entry.source or "the problem", entry.reason)
        for dataset in summary.datasets
        for entry in dataset.dropped
    )
    return Table(
        "drop-reasons",
        "Why problems were dropped",
        "A problem that several sources fail is counted for each.",
        ["Benchmark", "Source", "Reason", "Problems"],
        [[*names, count(number)] for names, number in sorted(reasons.items())],
    )


def _dropped(summary: Summary) -> Table:
    return Table(
        "dropped",
        "Each dropped problem",
        "The detail is the input that failed, or the exception.",
        ["Benchmark", "Problem", "Source", "Reason", "Detail"],
        [
            [e.dataset, e.problem, e.source or "the problem", e.reason, e.detail]
            for dataset in summary.datasets
            for e in dataset.dropped
        ],
    )


def overview(summary: Summary) -> Table:
    """The few figures that head the report, and that a terminal has room for."""
    cells = [
        _shown_as(cell, method=f"{cell.method} ‡") if cell.assisted else cell
        for cell in sorted(_distinct_cells(summary), key=lambda cell: cell.assisted)
    ]
    helped = " ‡ An interpreter helps it." if any(c.assisted for c in summary.cells) else ""
    return Table(
        "overview",
        "Overview",
        f"Accuracy is the percent of problems with every test right. {_ABOUT_SHORTFALLS}{helped}",
        *_grid(cells, "Problems", "Accuracy", "Per input", "Calls"),
    )
