"""An installation without the reports' libraries, as the extension and the demo make."""

import re
import sys
import tomllib

import psutil
import pytest
from pygls.exceptions import JsonRpcException

from exerscope_core.runs.confinement import self_test
from tests.packaging.installing import Environment, run
from tests.support import fig5
from tests.support.editor import at, editor, until
from tests.support.model_server import ScriptedServer
from tests.support.repositories import edited_repository
from tests.support.shared import ROOT

pytestmark = pytest.mark.xdist_group("wheel")

ENGINE = "guarded" if self_test() else "auto"
FEE = '''\
import time


def fee(amount: int) -> int:
    """
    >>> fee(1)
    5
    """
    if amount >= 100:
        return 0
    return 5


def is_late():
    return time.time() > 5
'''
SLIP = FEE.replace(">= 100", "> 100")


@pytest.fixture(scope="module")
def light(wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("light")
    run(sys.executable, "-I", "-S", ROOT / "scripts/light_requirements.py", folder / "light.txt")
    environment = Environment(folder / "environment")
    environment.install("-r", folder / "light.txt")
    environment.install("--no-deps", wheel)
    return environment


@pytest.fixture
def project(tmp_path):
    return edited_repository(tmp_path, {"fee.py": FEE}, {"fee.py": SLIP})


def test_the_commands_on_code_work(light, project):
    def remind(*words, status=0):
        done = run(light.remind, *words, "--engine", ENGINE, cwd=project, status=status)
        assert "Traceback" not in done.stderr
        return done.stdout

    assert "→ 5" in remind("predict", "fee.py", "fee(1)")
    assert "fee" in remind("risk", "fee.py")
    assert "→ 0" in remind("explore", "fee.py", "fee", "--seconds", "120")
    assert "fee(100)" in remind("diff", "--seconds", "120", status=1)
    wrong = ROOT / "examples" / "wrong_trace.json"
    assert "num > 10" in remind("inspect", fig5.PATH, fig5.CALL, "--trace", wrong, status=1)
    with ScriptedServer(fig5.respond) as model:
        asking = ("--model", "scripted", "--base-url", model.url)
        assert "confirmed" in remind("predict", fig5.PATH, fig5.CALL, *asking)


@pytest.mark.parametrize("command", ["analyze", "refit", "study", "compare"])
def test_a_command_for_reports_says_what_to_install(light, command):
    [sentence] = run(light.remind, command, status=2).stderr.splitlines()
    assert f"`remind {command}` needs" in sentence and "pip install" in sentence
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    left_out = set(settings["tool"]["light-requirements"]["reports-only"])
    assert set(re.findall(r'"([\w.-]+)', sentence)) == left_out


async def test_every_command_of_the_editor_works_but_for_benchmarks(light, project):
    settings = {"uiCommands": True, "engine": ENGINE, "liveResults": False, "cache": False}
    async with editor(project, settings=settings, command=[str(light.remind)]) as ide:
        unused = set(ide.capabilities.execute_command_provider.commands)

        async def ask(name, **argument):
            unused.discard(f"remind.{name}")
            return await ide.command(f"remind.{name}", **argument)

        uri = ide.open(SLIP, "fee.py")
        fee = {"uri": uri, "position": at(3)}
        assert await ide.titles(uri, "Risk")
        for name in ("offerCalls", "explainRisk", "predictDoctests"):
            assert await ask(name, **fee)
        assert await ask("describeEngine", uri=uri)
        assert await ask("validateCall", uri=uri, call="fee(1)")
        assert (await ask("suggestInputs", **fee, seconds=120))["calls"]
        assert (await ask("reachLine", uri=uri, position=at(9), seconds=120))["id"]

        [difference] = (await ask("compareWithCommit", **fee, seconds=120))["differences"]
        assert await ask("showDifference", id=difference["id"])
        assert await ask("keepDifference", id=difference["id"])
        assert await ask("saveDifference", id=difference["id"], expecting="before")

        result = await ask("predict", uri=uri, call="fee(1)")
        for name in ("describeCall", "showTrace", "callTree", "showValues", "saveAsTest"):
            assert await ask(name, id=result["id"])
        assert (await ask("runAndCompare", id=result["id"], interpreter=sys.executable))["agrees"]
        assert await ide.hints(uri) and await ide.hover(uri, 8, 8) and await ide.actions(uri, 8)
        await ask("forgetCall", **fee, call="fee(1)")

        late = await ask("predict", uri=uri, call="is_late()")
        given = {"id": late["id"], "expression": "time.time()", "value": "9.0"}
        assert (await ask("validateValue", **given))["error"] is None
        assumed = await ask("assume", **given)
        assert assumed["output"] == "True"
        assert await ask("keepInProject", id=assumed["id"])
        assert await ask("clear")

        with ScriptedServer(fig5.respond) as model:
            ide.configure(model="scripted", baseUrl=model.url)
            call = {"uri": ide.open(fig5.CODE), "call": fig5.CALL}
            assert await ask("previewContext", **call)
            assert (await ask("predict", **call))["status"] == "confirmed"

            assert await ask("studyChoices") and await ask("listStudies")
            for name in ("estimateStudy", "runStudy"):
                with pytest.raises(JsonRpcException, match=r"A benchmark needs .*pip install"):
                    await ask(name, benchmark="builtin", methods=["cot"], size=1)
        assert not unused


def compilers(ide):
    children = psutil.Process(ide.process.pid).children()
    return [child for child in children if "prepare(" in " ".join(child.cmdline())]


async def test_webassembly_is_compiled_unasked_and_only_once_it_is_the_engine(
    light, project, own_sandbox
):
    def started(engine):
        # A live result would be evaluated again on the new engine, and so compile it itself.
        settings = {"engine": engine, "liveResults": False}
        return editor(project, settings=settings, command=[str(light.remind)])

    async with started(ENGINE) as ide:
        assert (await ide.predict(ide.open(FEE), "fee(1)"))["output"] == "5"
        assert not compilers(ide) and not any(own_sandbox.glob("guest-*"))
        ide.configure(trusted=False)
        await until(lambda: any(own_sandbox.glob("guest-*.lock")))
        [compiler] = compilers(ide)
    assert not compiler.is_running()

    async with started("wasm") as ide:
        await until(lambda: any(own_sandbox.glob("guest-*.seal")))
        prediction = await ide.predict(ide.open(FEE), "fee(2)")
        assert (prediction["engine"], prediction["output"]) == ("wasm", "5")
        assert not any("Compiling" in str(report) for report in ide.progress)
