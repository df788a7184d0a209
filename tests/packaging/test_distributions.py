"""What the wheel and the source distribution hold, and that each way of installing works."""

import json
import sys
import tarfile
import zipfile

import pytest

from exerscope_core.evaluation.engines.wasm.component import component_name
from exerscope_core.runs.confinement import self_test
from tests.packaging.installing import Environment, run
from tests.support.repositories import edited_repository

PACKAGES = ("exerscope_core", "remind_core", "server/remind_server")
ENGINE = "guarded" if self_test() else "auto"
SHOP = """\
import tariffs


def shipping(total: int) -> int:
    return 0 if total >= 50 else tariffs.PARCEL
"""

# Each group has one of the two test processes, so that each distribution is built once.
from_wheel = pytest.mark.xdist_group("wheel")
from_source = pytest.mark.xdist_group("source")


def tracked(checkout, *folders):
    return set(run("git", "ls-files", "-z", *folders, cwd=checkout).stdout.split("\0")) - {""}


@from_wheel
def test_the_wheel_holds_the_packages_the_engine_and_the_licence(checkout, wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = set(archive.namelist())
    about = {name for name in names if ".dist-info/" in name}
    sources = {name.removeprefix("server/") for name in tracked(checkout, *PACKAGES)}
    assert names - about == {*sources, f"exerscope_core/evaluation/engines/wasm/{component_name()}"}
    assert any(name.endswith("/licenses/LICENSE") for name in about)
    run(sys.executable, "-m", "twine", "check", "--strict", wheel)


@from_source
def test_the_source_distribution_holds_the_sources_and_the_manual_alone(checkout, sdist):
    with tarfile.open(sdist) as archive:
        names = {name.partition("/")[2] for name in archive.getnames()}
    assert names - tracked(checkout, *PACKAGES, "docs", "examples") == {
        *(".gitignore", "CHANGELOG.md", "LICENSE", "PKG-INFO", "README.md"),
        *("hatch_build.py", "pyproject.toml"),
    }
    assert names > tracked(checkout, *PACKAGES)
    run(sys.executable, "-m", "twine", "check", "--strict", sdist)


@pytest.mark.parametrize(
    "origin",
    [
        pytest.param("wheel", marks=from_wheel),
        pytest.param("sdist", marks=from_source),
        pytest.param("checkout", marks=from_source),
    ],
)
def test_predict_and_diff_work_on_a_project_with_its_own_environment(origin, request, tmp_path):
    source = request.getfixturevalue(origin)
    tool = Environment(tmp_path / "tool")
    tool.install(f"git+{source.as_uri()}" if origin == "checkout" else source)
    assert any(tool.packages.rglob(component_name()))
    assert (tool.packages / "matplotlib").is_dir()

    project = tmp_path / "shop"
    edited_repository(project, {"shop.py": SHOP}, {"shop.py": SHOP.replace(">=", ">")})
    (Environment(project / ".venv").packages / "tariffs.py").write_text("PARCEL = 7\n")

    def remind(*words, status=0):
        done = run(tool.remind, *words, "--engine", ENGINE, "--json", cwd=project, status=status)
        return json.loads(done.stdout)

    prediction = remind("predict", "shop.py", "shipping(10)")
    assert (prediction["status"], prediction["output"]) == ("evaluated", "7")

    # The search ends at the first difference, so only a very slow machine uses this time.
    [function] = remind("diff", "--seconds", "120", status=1)["functions"]
    assert (function["call"], function["before"]["output"], function["after"]["output"]) == (
        "shipping(50)",
        "0",
        "7",
    )
