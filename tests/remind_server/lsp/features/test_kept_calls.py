"""Calls come back after a closed tab, a restart and a rename, and can move into the project."""

import pytest
import pytest_asyncio
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from tests.support.editor import at, editor

pytestmark = pytest.mark.asyncio(loop_scope="module")

CODE = "from bank import rate\ndef price(amount):\n    return amount * rate()\n"


@pytest_asyncio.fixture(loop_scope="module")
async def ide(ide):
    ide.configure(liveResults=True, liveDelay=0)
    return ide


async def earlier(ide, uri):
    offer = await ide.command("remind.offerCalls", uri=uri, position=at(1))
    return [(each["call"], each["assume"]) for each in offer["calls"] if "assume" in each]


async def predicted(ide, name="shop.py"):
    (ide.folder / name).write_text(CODE)
    uri = ide.open(CODE, name)
    await ide.predict(uri, "price(1)", assume=["rate()=5"])
    return uri, await ide.predict(uri, "price(2)", assume=["rate()=3"])


KEPT = [("price(2)", {"rate()": "3"}), ("price(1)", {"rate()": "5"})]


async def test_a_new_server_shows_the_latest_call_and_offers_all(tmp_path):
    async with editor(tmp_path) as ide:
        await predicted(ide)
    async with editor(tmp_path) as ide:
        uri = ide.open(CODE, "shop.py")
        await ide.lens(uri, "price(2) → 6")
        assert await earlier(ide, uri) == KEPT
        assert (await ide.predict(uri, "price(1)"))["output"] == "5"
    assert [path.name for path in tmp_path.iterdir()] == ["shop.py"]


@pytest.mark.parametrize("how", ["closed", "reported", "unreported"])
async def test_calls_outlast_a_closed_tab_and_a_rename(ide, how):
    old, _ = await predicted(ide)
    ide.close(old)
    name = "shop.py" if how == "closed" else "store.py"
    if how == "unreported":
        (ide.folder / "shop.py").rename(ide.folder / name)
    uri = ide.open(CODE, name)
    if how == "reported":
        renamed = types.RenameFilesParams([types.FileRename(old, uri)])
        ide.client.workspace_did_rename_files(renamed)
    await ide.lens(uri, "price(2) → 6")
    assert await earlier(ide, uri) == KEPT


async def test_clearing_keeps_only_the_calls_text_and_forgetting_not_that(ide):
    uri, _ = await predicted(ide)
    await ide.command("remind.clear")
    ide.close(uri)
    ide.open(CODE, "shop.py")
    assert await earlier(ide, uri) == [("price(2)", {}), ("price(1)", {})]
    assert not [title for _, title in await ide.titles(uri) if "price(2)" in title]
    await ide.command("remind.forgetCall", uri=uri, position=at(1), call="price(2)")
    assert await earlier(ide, uri) == [("price(1)", {})]


async def test_keep_in_the_project_hands_values_and_set_up_to_pyproject(ide):
    (path := ide.folder / "pyproject.toml").write_text(old := "# Ours.\n[project]\nname  = 'a'\n")
    uri = ide.open(CODE, "shop.py")
    await ide.predict(uri, "price(TWO)", assume=["rate()=3"], setup=["TWO = 2"])
    keep = (await ide.actions(uri, 2))["Keep in the project"]
    assert (await ide.execute(keep))["uri"] == path.as_uri()
    assert path.read_text().startswith(old)
    assert await earlier(ide, uri) == [("price(TWO)", {})]
    with pytest.raises(JsonRpcException, match="no set-up and no value"):
        await ide.execute(keep)
    path.write_text(path.read_text().replace('"3"', '"21"'))
    event = types.FileEvent(path.as_uri(), types.FileChangeType.Changed)
    ide.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([event]))
    await ide.lens(uri, "price(TWO) → 42")
