"""Tells the data sets that record what `print` shows of a value from those that record `repr`."""

import ast
from collections import Counter
from dataclasses import replace

from exerscope_core.datasets.records import Case
from exerscope_core.datasets.syntax import expression


def with_printed_values(cases: list[Case]) -> list[Case]:
    """Marks a data set as recording `print(value)` if most of its strings have no quotes."""
    bare = Counter(case.dataset for case in cases if case.call and _is_bare_text(case.expected))
    quoted = {case.key for case in cases if case.call and _is_quoted(case.expected)}
    bare.subtract(dataset for dataset, _ in quoted)
    return [
        replace(case, printed=True)
        if case.call and bare[case.dataset] > 0 and case.key not in quoted
        else case
        for case in cases
    ]


def _is_quoted(text: str) -> bool:
    return text.startswith(("'", '"')) and isinstance(expression(text), ast.Constant)


def _is_bare_text(text: str) -> bool:
    if text.lstrip().startswith(("<", "[", "(", "{")) or text.strip() in ("", "inf", "nan"):
        return False
    return not isinstance(expression(text), ast.Constant | ast.Call | ast.UnaryOp)
