import compileall
import gc
import os
import sys
import tempfile

import pytest
from hypothesis import HealthCheck, settings

from tests.support.shared import ROOT

# These need more than Python, and run only when they are named. Each has a target of `make`.
collect_ignore = ["editor", "packaging", "windows"]

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# The compiled sandbox is shared by all tests, and kept between runs.
os.environ.setdefault("REMIND_SANDBOX_DIR", str(ROOT / "build" / "sandbox"))
for name in ("REMIND_MODEL", "REMIND_RISK_PROFILE", *(n for n in os.environ if "OPENAI_" in n)):
    os.environ.pop(name, None)

# Hundreds of child processes would each compile ReMind again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
# A new `__pycache__` among the guest's files would end the warm workers of a test under way.
compileall.compile_dir(ROOT / "exerscope_core" / "evaluation" / "guest", quiet=1)
# With so many modules and tests in memory, each collection is slow.
gc.set_threshold(20_000)


@pytest.fixture(autouse=True, scope="session")
def own_state(tmp_path_factory):
    """For a server that several tests share, which starts before `own_cache` applies."""
    os.environ["REMIND_STATE_DIR"] = str(tmp_path_factory.mktemp("state"))


@pytest.fixture(scope="session")
def caches(tmp_path_factory):
    return tmp_path_factory.mktemp("caches")


@pytest.fixture(autouse=True)
def own_cache(caches, monkeypatch):
    """No test sees the user's cache or kept calls, or another test's."""
    # `tmp_path_factory.mktemp` would list thousands of folders each time, to number the new one.
    for name in ("REMIND_STATE_DIR", "REMIND_CACHE_DIR"):
        monkeypatch.setenv(name, tempfile.mkdtemp(dir=caches))
