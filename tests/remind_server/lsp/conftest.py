"""One server for each test file, and a new workspace in it for each test."""

import pytest_asyncio
from pydantic.alias_generators import to_camel

from remind_server.lsp.state.settings import Settings
from tests.support.editor import editor

DEFAULTS = {
    **{field.alias or to_camel(name): None for name, field in Settings.model_fields.items()},
    "cache": False,
    "liveResults": False,  # Off, so that no test races the pause. Its own tests turn it on.
}


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def shared_editor(tmp_path_factory):
    env = {"REMIND_CACHE_DIR": str(tmp_path_factory.mktemp("cache"))}
    async with editor(tmp_path_factory.mktemp("start"), env=env) as session:
        yield session


@pytest_asyncio.fixture(loop_scope="module")
async def ide(shared_editor, tmp_path):
    await shared_editor.move_to(tmp_path, DEFAULTS)
    return shared_editor
