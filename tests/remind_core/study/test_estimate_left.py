"""The estimate of a resumed study is the number of requests that it then makes."""

from remind_core.study.config import make_config
from remind_core.study.estimate import estimate_study
from remind_core.study.runner import run_study
from tests.support.model_server import ScriptedServer, agent_of
from tests.support.study import NO_TIME_LIMIT, doubler, write_rows

CHECK = "def check(candidate):\n    assert candidate(1) == 2\n    assert candidate(2) == 4\n"


def solve_or_predict(body):
    if agent_of(body):
        return doubler(body)
    factor = 3 if "Task 1" in body["messages"][-1]["content"] else 2  # That problem is dropped.
    return f"```python\ndef f(x):\n    return {factor} * x\n```"


def test_stored_solutions_dropped_problems_and_finished_predictions_cost_nothing(tmp_path):
    rows = [
        {"task_id": f"t{n}", "prompt": f'def f(x):\n    """Task {n}"""\n'}
        | {"entry_point": "f", "test": CHECK, "canonical_solution": "    return 2 * x\n"}
        for n in range(2)
    ]
    dataset, out = write_rows(tmp_path / "tasks.jsonl", rows), tmp_path / "out"
    with ScriptedServer(solve_or_predict) as server:

        def config(*methods):
            settings = {"methods": list(methods), "report": False, "run_seconds": NO_TIME_LIMIT}
            models = [{"name": "m", "base_url": server.url}]
            return make_config(
                {"models": models, "benchmarks": [{"dataset": str(dataset)}], **settings}
            )

        assert estimate_study(config("cot"), out=out).calls >= 4
        assert not out.exists()
        run_study(config("cot"), out)
        assert estimate_study(config("cot"), out=out).calls == 0
        left, before = estimate_study(config("cot", "coc"), out=out), len(server.requests)
        run_study(config("cot", "coc"), out)
    assert (left.stored_predictions, left.predictions) == (2, 2)
    assert left.calls == len(server.requests) - before == 2
