import asyncio

import pytest

from remind_core.study.config import make_config
from remind_core.study.plan import make_plans
from remind_core.study.storage.store import Store
from remind_core.study.validating.validation import Validation
from tests.support.study import NO_TIME_LIMIT, write_rows


@pytest.fixture
def validate(tmp_path):
    def run(dataset, solutions=None, run_seconds=NO_TIME_LIMIT, **benchmark):
        if isinstance(dataset, list):
            dataset = write_rows(tmp_path / "set.jsonl", dataset)
        files = {
            name: write_rows(
                tmp_path / name, [{"task_id": k, "solution": v} for k, v in by.items()]
            )
            if isinstance(by, dict)
            else by
            for name, by in (solutions or {}).items()
        }
        benchmarks = [{"dataset": str(dataset), "solutions": files, **benchmark}]
        settings = {"benchmarks": benchmarks, "methods": ["evaluate"], "run_seconds": run_seconds}
        config = make_config(settings)
        (plan,) = make_plans(config, print)
        with Store.open(tmp_path / "out") as store:
            (result,) = asyncio.run(Validation(plan, config, store, {}).run(lambda: None))
        return result

    return run
