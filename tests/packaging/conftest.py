"""`make test-packaging` runs these tests, which need a package index."""

import shutil

import pytest

from tests.packaging.installing import build
from tests.support.repositories import commit, write
from tests.support.shared import ROOT

# What a checkout holds after some work. The copy gets a small one of each, in place of the real.
LITTER = [
    ".venv/pyvenv.cfg",
    ".env",
    "notes.txt",
    "build/sandbox/guest.cwasm",
    "dist/remind.vsix",
    "client/bundled/light.txt",
    "client/node_modules/esbuild/README.md",
    "examples/.hypothesis/constants",
    "examples/service/.venv/pyvenv.cfg",
    "remind_core/__pycache__/predict.cpython-311.pyc",
    "server/.mypy_cache/cache.db",
]


@pytest.fixture(scope="session")
def checkout(tmp_path_factory):
    """A git repository with the project's files as they are now, committed or not."""
    copy = tmp_path_factory.mktemp("source") / "a checkout"
    heavy = (".git", ".venv*", ".tools", ".*_cache", "build", "dist", "node_modules", "__pycache__")
    shutil.copytree(ROOT, copy, symlinks=True, ignore=shutil.ignore_patterns(*heavy))
    commit(copy, {})
    write(copy, dict.fromkeys(LITTER, "litter"))
    return copy


@pytest.fixture(scope="session")
def wheel(checkout, tmp_path_factory):
    return build(checkout, "wheel", tmp_path_factory.mktemp("wheel"))


@pytest.fixture(scope="session")
def sdist(checkout, tmp_path_factory):
    return build(checkout, "sdist", tmp_path_factory.mktemp("sdist"))


@pytest.fixture(autouse=True)
def own_sandbox(tmp_path_factory, monkeypatch):
    """An installed ReMind must bring its engines, and take none that the checkout compiled."""
    folder = tmp_path_factory.mktemp("sandbox")
    monkeypatch.setenv("REMIND_SANDBOX_DIR", str(folder))
    return folder
