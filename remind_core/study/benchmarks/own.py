"""A user's own problems: `{id, prompt, code, tests}`, where either `prompt` or `code` will do."""

from exerscope_core.datasets.rows import Row, RowError, row_of, value_text
from exerscope_core.source import normalize
from remind_core.study.problems import Example, Problem


def read(row: Row, dataset: str) -> Problem:
    prompt, code = row.name("prompt"), row.text("code")
    tests = tuple(map(_example, row.items("tests") or ()))
    if not prompt and not code:
        raise RowError("there is no `prompt` and no `code`")
    if not tests:
        raise RowError("there are no `tests`")
    if not code and any(test.expected is None for test in tests):
        raise RowError("with no `code`, each test needs its `expected` output")
    return Problem(
        row.name("dataset") or dataset,
        row.id(),
        tests=lambda: tests,
        prompt=normalize(prompt) if prompt else None,
        reference=normalize(code) if code else None,
        prefers_reference=bool(code),
    )


def _example(item: object) -> Example:
    test = row_of(item if item and isinstance(item, dict) else {"call": item})
    call, stdin, expected = test.name("call"), test.text("stdin"), test.get("expected", "output")
    if call is None and stdin is None:
        raise RowError("each test needs a `call`, or the `stdin` of a script")
    return Example(call, normalize(stdin or ""), None if expected is None else value_text(expected))
