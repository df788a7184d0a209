"""The `samples_*.jsonl` files that lm-evaluation-harness writes with `--log_samples`."""

import json
import re
from contextlib import suppress
from pathlib import Path

from exerscope_core.datasets.frameworks.exchanges import Exchange, Log, text_in, verdict_of
from exerscope_core.datasets.records import Dataset, Results
from exerscope_core.datasets.rows import Row, RowError, first_row, parse_rows, row_of, value_text
from exerscope_core.datasets.textfiles import BadRow, read_json
from exerscope_core.errors import InputError

FORMAT = "a file of lm-evaluation-harness"
_FILE_NAME = re.compile(r"samples_(.+)_(\d{4}-\d\d-\d\dT[\d-]+(?:\.\d+)?)")
_WAY_OF_ASKING = re.compile(r"_(?:input|output)(?:_\w+)?$")
"""The tasks `cruxeval_input` and `cruxeval_output_cot` are about one data set."""


def recognises(row: Row) -> bool:
    return row.has_all("doc_id", "resps") or row.has_all("results", "n_shot")


def files_under(folder: Path) -> list[Path]:
    return sorted(folder.rglob("samples_*.jsonl*"))


def read_cases(path: Path, name: str) -> Dataset:
    return _log(path, name).cases()


def read_results(path: Path, model: str) -> Results:
    return _log(path, model).results()


def _log(path: Path, name: str) -> Log:
    first = first_row(path)
    if "resps" not in first.fields:
        raise InputError(
            f"{path} is {FORMAT} with totals, but no replies. Run it with --log_samples, and "
            "give the samples_*.jsonl files."
        )
    match first.get("resps"):
        case [[[_, _], *_], *_]:
            raise InputError(
                f"{path} is {FORMAT} with likelihoods of given choices, but no replies. "
                "Those come from a task whose output_type is generate_until."
            )
    named = _FILE_NAME.match(path.name)
    model = (named and _model(path.with_name(f"results_{named[2]}.json"))) or name
    bad_rows: list[BadRow] = []

    def read(row: Row) -> Exchange | None:
        """Each of a task's filters repeats all the rows, with the same replies."""
        return _exchange(row, model) if row.get("filter") == first.get("filter") else None

    exchanges = [*filter(None, parse_rows(path, read, bad_rows))]
    return Log(
        path, FORMAT, _WAY_OF_ASKING.sub("", named[1]) if named else name, exchanges, bad_rows
    )


def _model(totals: Path) -> str | None:
    """Only the file of totals beside the samples names the model."""
    with suppress(InputError, RowError):
        return row_of(read_json(totals)).name("model_name")
    return None


def _exchange(row: Row, model: str) -> Exchange:
    document = row_of(row.get("doc"), row.line)
    if not (name := document.name("id", "task_id") or row.name("doc_id")):
        raise RowError("there is no `doc_id`")
    match row.items("resps"):
        case [list(replies), *_] | list(replies):
            pass
        case _:
            raise RowError("there is no `resps`")
    target = row.get("target")
    metrics = row_of(dict.fromkeys(map(str, row.items("metrics") or ()))).fields
    return Exchange(
        id=name,
        line=row.line,
        model=model,
        prompt=_prompt(row.get("arguments")),
        target=None if target is None else value_text(target),
        replies=tuple(map(text_in, replies)),
        source_row=document,
        own_verdict=verdict_of(map(row.get, metrics)),
    )


def _prompt(arguments: object) -> str:
    """With a chat template, the prompt is a list that holds the messages as JSON text."""
    match arguments:
        case {"gen_args_0": {"arg_0": prompt}} | [[prompt, *_], *_]:
            with suppress(ValueError, RecursionError):
                return text_in(json.loads(text_in(prompt))) or text_in(prompt)
            return text_in(prompt)
    return ""
