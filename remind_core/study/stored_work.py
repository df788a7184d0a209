"""What a study's folder already holds, found with no request and without running any code."""

import asyncio

from exerscope_core.datasets.records import Case
from remind_core.models.protocol import ModelError, Reply, Request
from remind_core.study.config import StudyConfig
from remind_core.study.gateway import Gateway, Spending
from remind_core.study.observer import Observer
from remind_core.study.plan import Plan
from remind_core.study.storage.outcomes import Reasoner
from remind_core.study.storage.store import Store
from remind_core.study.validating.validation import Validation


class _Unreachable:
    name = "no model"

    async def complete(self, request: Request) -> Reply:
        raise ModelError("An estimate sends no request.")


class StoredWork:
    def __init__(self, config: StudyConfig, store: Store) -> None:
        self._config, self._store = config, store
        self.gateways = {
            model.name: Gateway(
                _Unreachable(),
                model,
                store,
                Spending(config.budget),
                Observer(),
                sample_temperature=config.sample_temperature,
            )
            for model in config.models
        }
        askers: list[Gateway | None] = [*self.gateways.values()] or [None]
        self.reasoners = [Reasoner(model, store, config) for model in askers]

    def validated(self, plan: Plan) -> dict[tuple[str, str], list[Case]]:
        """The cases of each problem with a verdict, by data set and id. A dropped one has none."""
        validation = Validation(plan, self._config, self._store, self.gateways, may_run=False)
        found: dict[tuple[str, str], list[Case]] = {}
        for benchmark in asyncio.run(validation.run(lambda: None)):
            found |= {(benchmark.name, each.problem): [] for each in benchmark.dropped}
            for problem, by_source in benchmark.kept.items():
                found[benchmark.name, problem] = [c for some in by_source.values() for c in some]
        return found
