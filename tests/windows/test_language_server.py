"""The language server, with the URIs and line ends that editors have on Windows."""

from urllib.parse import unquote

from tests.support.editor import at, editor, until
from tests.support.model_server import ScriptedServer
from tests.support.repositories import commit
from tests.support.study import doubler, doubling_rows, write_rows

RATES = "def rate():\r\n    return 3\r\n"
SHOP = "from rates import rate\r\n\r\ndef price(n: int):\r\n    y = n * rate()\r\n    return y\r\n"
LIVE = {"liveResults": True, "liveDelay": 0}


def started(project, **settings):
    return editor(project, settings=settings, command=project.wine.remind)


def saved(project):
    project.write({"rates.py": RATES.replace("\r", ""), "Shop.py": SHOP.replace("\r", "")})
    return project.as_uri("Shop.py")


async def test_a_result_follows_edits_and_outlasts_the_server(project):
    uri = saved(project)
    other_spelling = unquote(uri).replace("///c:", "///C:")
    async with started(project, **LIVE) as ide:
        ide.open(SHOP, uri)
        assert await ide.lens_lines(uri) == [2]
        assert (await ide.predict(other_spelling, "price(2)"))["output"] == "6"
        ide.edit(uri, (3, 18), "\r\n    y += 1")
        await ide.lens(uri, "price(2) → 7 · evaluated")
        hints = [(h.position.line, h.position.character) for h in await ide.hints(uri)]
        assert {(3, 18), (4, 10)} <= set(hints)
        # Windows takes a path in any case for the same file.
        rates = ide.open(
            RATES, project.as_uri("rates.py").replace("My%20Projects", "MY%20projects")
        )
        ide.edit(rates, (1, 12), "0")
        await ide.lens(uri, "price(2) → 61")
    async with started(project, **LIVE) as ide:
        ide.open(SHOP, other_spelling)
        await ide.lens(other_spelling, "price(2) → 6 ")


async def test_a_result_is_saved_into_the_open_test_file_and_run(project):
    uri = saved(project)
    async with started(project) as ide:
        ide.open(SHOP, uri)
        tests = ide.open("import os\r\n", project.as_uri("test_Shop.py"))
        result = await ide.predict(uri, "price(2)")
        added = await ide.command("remind.saveAsTest", id=result["id"])
        assert added["uri"] == tests
        assert "assert result == 6" in added["code"]
        ran = await ide.command("remind.runAndCompare", id=result["id"])
        assert (ran["agrees"], ran["output"]) == (True, "6")


async def test_a_difference_from_the_commit_is_placed_under_the_editors_uri(project):
    uri = saved(project)
    commit(project.path, {})
    async with started(project) as ide:
        ide.open(SHOP.replace("return y", "return y + 1"), uri)
        await ide.command("remind.compareWithCommit", uri=uri, position=at(2), seconds=120)
        await until(lambda: any(ide.published.values()))
        assert [one for one, found in ide.published.items() if found] == [uri]


async def test_guarded_evaluates_an_unsaved_module_with_the_projects_packages(project, environment):
    uri = saved(project)
    async with started(project, engine="guarded", **LIVE) as ide:
        ide.open(SHOP, uri)
        escaping = "import markupsafe\r\ndef rate():\r\n    return str(markupsafe.escape('<'))\r\n"
        rates = ide.open(escaping, project.as_uri("rates.py"))
        assert (await ide.predict(uri, "price(2)"))["output"] == "'&lt;&lt;'"
        ide.edit(rates, (2, 34), ">", (2, 35))
        await ide.lens(uri, "price(2) → '&gt;&gt;'")


async def test_a_study_runs_in_a_process_of_its_own(project):
    write_rows(project.path / "rows.jsonl", doubling_rows(2))
    with ScriptedServer(doubler) as server:
        async with started(project, model="m:7b", baseUrl=server.url) as ide:
            done = await ide.command("remind.runStudy", benchmark="rows.jsonl", methods=["cot"])
    assert done["summary"]["cells"][0]["accuracy"] == 0.5
    assert project.wine.linux_path(done["report"]).is_file()
