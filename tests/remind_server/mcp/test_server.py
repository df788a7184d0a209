"""`remind mcp` as a real process, through the SDK's own client."""

import asyncio
import json
import os
import subprocess
import sys
from contextlib import asynccontextmanager

import psutil
import pytest
from mcp import Client, StdioServerParameters

from tests.support.command import COMMAND, remind
from tests.support.repositories import commit, write

SECRET = "wq83-kd71-zp55"
FEE = """\
import os


def fee(amount: int) -> int:
    if amount < 0:
        raise ValueError("negative")
    if amount >= 100:
        return 0
    return 5


def tidy(path):
    os.remove(path)
    return "ok"


def rate():
    return int(os.environ["RATE"])
"""


@asynccontextmanager
async def agent(folder, *options, **how):
    words = [*COMMAND[1:], "mcp", *options]
    process = StdioServerParameters(command=COMMAND[0], args=words, cwd=folder, env={**os.environ})
    async with Client(process, **how) as client:
        yield client


async def ask(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    assert json.loads(result.content[0].text) == result.structured_content
    assert SECRET[:6] not in result.content[0].text
    return result.structured_content


async def refusal(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error, result.content
    assert SECRET[:6] not in result.content[0].text
    return result.content[0].text


@pytest.mark.parametrize(("mode", "engine"), [("auto", "auto"), ("legacy", "wasm")])
async def test_an_agent_checks_its_claims_and_its_edit(tmp_path, mode, engine):
    commit(tmp_path, {"fee.py": FEE, "kept.txt": ""})
    async with agent(tmp_path, "--engine", engine, mode=mode) as client:
        tools = (await client.list_tools()).tools
        assert [tool.name for tool in tools] == ["predict", "inspect", "explore", "diff"]

        found = await ask(client, "predict", file="fee.py", call="fee(100)", trace=True)
        assert (found["status"], found["output"]) == ("evaluated", "0")
        assert [step["line"] for step in found["trace"]["steps"]] == [5, 7, 8]
        found = await ask(client, "predict", file="fee.py", call="tidy('kept.txt')")
        assert found["status"] == "conditional" and "trace" not in found
        assert (tmp_path / "kept.txt").exists()
        found = await ask(client, "predict", file="fee.py", call="rate()")
        assume = [f"{found['unknowns'][0]['expression']}='7'"]
        found = await ask(client, "predict", file="fee.py", call="rate()", assume=assume)
        assert found["output"] == "7"
        found = await ask(client, "predict", file="fee.py", call="'a' * 10**5")
        assert len(found["output"]) <= 4000
        found = await ask(
            client, "predict", file="fee.py", call="exec('raise OSError(chr(55296))')"
        )
        assert found["message"] == "\\ud800"

        claim = {"file": "fee.py", "call": "fee(100)"}
        assert (await ask(client, "inspect", **claim, trace={"output": "0"}))["confirmed"]
        steps = [{"line": 5, "branch": False}, {"line": 7, "branch": False}, {"line": 9}]
        found = await ask(client, "inspect", **claim, trace={"steps": steps, "output": "5"})
        assert found["wrong"] and found["evaluated_output"] == "0"
        assert (found["findings"][0]["kind"], found["findings"][0]["line"]) == ("wrong-branch", 7)

        found = await ask(client, "explore", file="fee.py", function="fee")
        assert found["uncovered_lines"] == []
        assert {one.get("raises") for one in found["calls"]} == {None, "ValueError"}
        found = await ask(client, "explore", file="fee.py", function="fee", reach=8)
        assert found["calls"][0]["output"] == "0"

        write(tmp_path, {"fee.py": FEE.replace(">=", ">")})
        [one] = (await ask(client, "diff"))["functions"]
        assert (one["file"], one["verdict"], one["call"]) == ("fee.py", "differs", "fee(100)")
        assert (one["before"]["output"], one["after"]["output"]) == ("0", "5")
        assert "no revision" in await refusal(client, "diff", base="--output=kept.txt")
        assert "fe" in await refusal(client, "explore", file="fee.py", function="fe")


async def test_it_stays_inside_its_workspace(tmp_path):
    outer = f"def hidden():\n    return {SECRET!r}\n"
    inner = "def own(n: int):\n    return n\n"
    commit(tmp_path, {"outer.py": outer, "app/own.py": inner, "app/broken.py": ""})
    (tmp_path / "app/link.py").symlink_to(tmp_path / "outer.py")
    (tmp_path / "app/up").symlink_to(tmp_path)
    async with agent(tmp_path / "app") as client:
        for file in ("../outer.py", str(tmp_path / "outer.py"), "link.py", "up/outer.py"):
            trace = {"steps": [{"file": file, "line": 2}], "output": "1"}
            for said in (
                await refusal(client, "predict", file=file, call="hidden()"),
                await refusal(client, "explore", file=file, function="hidden"),
                await refusal(client, "inspect", file="own.py", call="own(1)", trace=trace),
                await refusal(client, "diff", paths=[file]),
            ):
                assert "outside the workspace" in said
        found = await ask(client, "predict", file="own.py", call="open('../outer.py').read()")
        assert found["status"] == "undecided"
        assert "no revision" in await refusal(client, "diff", base="HEAD:outer.py")
        for name in ("engine", "python", "model", "workspace"):
            assert f"not '{name}'" in await refusal(client, "predict", file="own.py", **{name: "a"})

        moved = inner.replace("return n", "return -n") + "def hidden():\n    return 1\n"
        write(tmp_path, {"outer.py": "", "app/own.py": moved, "app/broken.py": "def ("})
        found = await ask(client, "diff", seconds=1)
        verdicts = [(one["file"], one["verdict"]) for one in found["functions"]]
        assert verdicts == [("broken.py", "undecided"), ("own.py", "differs")]
        assert found["added"] == [{"file": "own.py", "function": "hidden"}]
        assert "outer" not in str(found)


async def test_what_may_not_be_sent_stays_here(tmp_path):
    reads = "def key(n: int):\n    return open('.env').read()[::-1] if n else ''\n"
    uses = "from local import WORD\ndef same(text: str):\n    return 1 if text == WORD else 0\n"
    holds = f"API_KEY = {SECRET!r}\ndef key():\n    return API_KEY\ndef two():\n    return 2\n"
    plain = "def size(text: str):\n    return 1 if len(text) > 9 else 0\n"
    files = {"reads.py": reads, "uses.py": uses, "holds.py": holds, "plain.py": plain}
    commit(tmp_path, {".gitignore": "local.py\n", ".env": f"KEY={SECRET!r}\n"} | files)
    write(tmp_path, {"local.py": f"from plain import size\nWORD = {SECRET!r}\nsize({SECRET!r})\n"})
    (tmp_path / "alias.py").symlink_to(tmp_path / ".env")
    async with agent(tmp_path) as client:
        assert "Git ignores" in await refusal(client, "predict", file="local.py", call="WORD")
        for file in (".env", "alias.py"):
            assert "not a Python file" in await refusal(client, "predict", file=file, trace=True)
        calls = {"reads.py": "key(1)", "uses.py": "WORD", "holds.py": "key()[::-1]"}
        for file, call in [*calls.items(), ("holds.py", "globals()['API_KEY']")]:
            found = await ask(client, "predict", file=file, call=call, trace=True)
            assert found.keys() <= {"status", "engine", "python", "withheld"}
            found = await ask(client, "inspect", file=file, call=call, trace={"output": "''"})
            assert found["wrong"] and found["withheld"] and SECRET[::-1] not in str(found)
        assert (await ask(client, "predict", file="holds.py", call="two()"))["output"] == "2"
        own = "size(text=dict(password='my-own-1')['password'])"
        assert (await ask(client, "predict", file="plain.py", call=own))["output"] == "0"

        found = await ask(client, "explore", file="uses.py", function="same", seconds=1)
        assert found["withheld"] and "calls" not in found
        assert (await ask(client, "explore", file="plain.py", function="size"))["calls"]

        edited = {"holds.py": holds.replace(repr(SECRET), "''"), "plain.py": plain + "    \n"}
        write(tmp_path, edited | {"reads.py": reads.replace("[::-1]", "")})
        found = (await ask(client, "diff", seconds=1))["functions"]
        assert [(one["verdict"], "withheld" in one) for one in found] == [("differs", True)] * 2


async def test_a_search_shows_progress_and_stops_when_it_is_cancelled(tmp_path):
    never = "def f(n: int, s: str):\n    if sum(range(10**5)) < 0:\n        n = 0\n    return n"
    write(tmp_path, {"a.py": never})
    reports, started = [], asyncio.Event()

    async def progress(done, total, message):
        reports.append((done, message))
        if len(reports) > 2:
            started.set()

    async with agent(tmp_path) as client:
        asked = {"file": "a.py", "function": "f", "seconds": 120}
        search = asyncio.create_task(client.call_tool("explore", asked, progress_callback=progress))
        await started.wait()
        search.cancel()
        assert (await ask(client, "predict", file="a.py", call="f(1, '')"))["output"] == "1"
        [server] = [one for one in psutil.Process().children() if "mcp" in one.cmdline()]
        async with asyncio.timeout(60):
            while await asyncio.to_thread(server.cpu_percent, 1):
                pass
    assert reports == sorted(reports) and reports[-1][1].startswith("f, ")


def test_what_it_refuses_to_start_with(tmp_path):
    assert "invalid choice" in remind("mcp", "--engine", "guarded", cwd=tmp_path).stderr
    assert "--workspace" in remind("mcp", cwd=tmp_path, env={"HOME": str(tmp_path)}).stderr
    without = "import sys; sys.modules['mcp'] = None; from remind_server.cli.main import main; "
    words = [sys.executable, "-c", without + "sys.exit(main(['mcp']))"]
    done = subprocess.run(words, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr == "remind: remind mcp needs an extra: pip install 'remind-lsp[mcp]'.\n"


async def test_newer_syntax(tmp_path):
    write(tmp_path, {"a.py": "def f[T](x: T):\n    return t'{x}'.values\n"})
    async with agent(tmp_path) as client:
        assert (await ask(client, "predict", file="a.py", call="f(1)"))["output"] == "(1,)"
