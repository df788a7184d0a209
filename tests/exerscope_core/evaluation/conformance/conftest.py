"""Every test here runs on each engine, and on each of the real Pythons that are given."""

from dataclasses import dataclass, replace

import pytest

from exerscope_core.context import load_program
from exerscope_core.evaluation import evaluator
from exerscope_core.program import EngineSettings
from exerscope_core.runs import single
from exerscope_core.runs.confinement import self_test
from tests.support.evaluating import ON_REAL_PYTHONS, PATIENT, function_of


@dataclass
class Engine:
    settings: EngineSettings

    @property
    def is_wasm(self):
        return self.settings.engine == "wasm"

    def evaluate(self, program, **options):
        settings = replace(self.settings, setup=program.settings.setup, env=program.settings.env)
        execution = evaluator.evaluate(
            replace(program, settings=settings), **{"limits": PATIENT, **options}
        )
        assert execution.engine == self.settings.engine
        return execution

    def __call__(self, body, *, limits=PATIENT, **options):
        return self.evaluate(function_of(body, **options), limits=limits)

    def in_project(self, root, files, call="f()", **settings):
        """The entry is `app.py`."""
        for name, text in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)
        chosen = replace(self.settings, **settings)
        return self.evaluate(load_program(root / "app.py", call, workspace=root, settings=chosen))

    def real_run(self, program):
        return single.run(program, limits=PATIENT, python=self.settings.python)


ENGINES = ("native", "wasm", "guarded")
GUARDED = pytest.param("guarded", marks=pytest.mark.exhaustive)


@pytest.fixture(params=["native", "wasm", GUARDED, *ON_REAL_PYTHONS], scope="package")
def evaluated(request):
    given = request.param
    settings = EngineSettings(given) if given in ENGINES else EngineSettings("native", given)
    if settings.engine == "native" and (obstacle := self_test()):
        pytest.skip(obstacle)
    return Engine(settings)
