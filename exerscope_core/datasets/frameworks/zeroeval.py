"""ZeroEval's result files for CRUXEval: a JSON list of questions, answers and replies."""

import re
from functools import partial
from pathlib import Path

from exerscope_core.datasets.frameworks.exchanges import Exchange, Log, text_in
from exerscope_core.datasets.records import Dataset, Results
from exerscope_core.datasets.rows import Row, RowError, first_row, parse_rows, value_text
from exerscope_core.datasets.textfiles import BadRow
from exerscope_core.errors import InputError

FORMAT = "a result file of ZeroEval"
_CRUXEVAL_ID = re.compile(r"^crux-test-#(?=\d+$)")


def recognises(row: Row) -> bool:
    return "generator" in row.fields and row.has_any("session_id", "chat_history", "question")


def read_cases(path: Path, name: str) -> Dataset:
    return _log(path, name).cases()


def read_results(path: Path, model: str) -> Results:
    return _log(path, model).results()


def _log(path: Path, model: str) -> Log:
    if (task := first_row(path).get("dataset") or "crux") != "crux":
        raise InputError(
            f"{path} is {FORMAT} for `{task}`, which has no programs. Those for `crux` have."
        )
    bad_rows: list[BadRow] = []
    exchanges = [*parse_rows(path, partial(_exchange, model=model), bad_rows)]
    return Log(path, FORMAT, "cruxeval", exchanges, bad_rows)


def _exchange(row: Row, model: str) -> Exchange:
    if not (name := row.name("id", "session_id")):
        raise RowError("there is no `id`")
    output, answer = row.get("output"), row.get("answer")
    replies = output if isinstance(output, list) else [] if output is None else [output]
    return Exchange(
        id=_CRUXEVAL_ID.sub("sample_", name),
        line=row.line,
        model=row.name("generator") or model,
        prompt=row.text("question") or text_in(row.get("chat_history")),
        target=None if answer is None else value_text(answer),
        replies=tuple(map(text_in, replies)),
    )
