import asyncio

from remind_core.models.protocol import Message, Reply, Request
from remind_core.study.config import Budget, ModelConfig
from remind_core.study.gateway import Gateway, Spending
from remind_core.study.observer import Observer
from remind_core.study.storage.store import Store


class Held:
    """A model that answers once it is let go."""

    name = "m"

    def __init__(self):
        self.times = []
        self.asked, self.let_go = asyncio.Event(), asyncio.Event()

    async def complete(self, request):
        self.times.append(asyncio.get_running_loop().time())
        self.asked.set()
        await self.let_go.wait()
        return Reply("answer \ud800")


def gateway(model, store, **settings):
    return Gateway(model, ModelConfig(name="m", **settings), store, Spending(Budget()), Observer())


def request(text):
    return Request((Message("user", text),))


async def test_a_reply_is_stored_even_if_its_caller_has_gone(tmp_path):
    model = Held()
    with Store.open(tmp_path) as store:
        way = gateway(model, store)
        caller = asyncio.create_task(way.complete(request("a")))
        await model.asked.wait()
        caller.cancel()
        model.let_go.set()
        await way.drain()
        assert await way.complete(request("a")) == Reply("answer \ud800")
    assert len(model.times) == 1


async def test_no_request_starts_before_its_turn(tmp_path):
    model = Held()
    model.let_go.set()
    with Store.open(tmp_path) as store:
        way = gateway(model, store, requests_per_minute=1200)
        start = asyncio.get_running_loop().time()
        await asyncio.gather(*(way.complete(request(text)) for text in "abcde"))
    # A lower bound, which a slow machine cannot break. Timers may fire one clock tick early.
    assert max(model.times) - start > 4 * 0.05 - 0.02
