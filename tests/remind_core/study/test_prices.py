import pytest
from genai_prices import Usage, calc_price

from remind_core.study.config import ModelConfig, make_config
from remind_core.study.estimate import estimate_study
from remind_core.study.prices import price_of
from tests.support.model_server import ScriptedServer, completion
from tests.support.study import doubler, doubling_rows, study, write_rows

LOCAL = "http://127.0.0.1:8000/v1"


@pytest.fixture
def data(tmp_path):
    return write_rows(tmp_path / "doubling.jsonl", doubling_rows(4))


@pytest.mark.parametrize("name", ["gpt-4o-mini", "gpt-4o-mini-2024-07-18"])
def test_a_listed_model_has_its_providers_price(name):
    listed = calc_price(Usage(input_tokens=300, output_tokens=70), name, provider_id="openai")
    price = price_of(ModelConfig(name=name, base_url=LOCAL))
    assert price.of(300, 70) == pytest.approx(float(listed.total_price))
    assert "your endpoint may charge otherwise" in price.source


@pytest.mark.parametrize("name", ["m", "gpt-4o-distilled", "claude-3-5-sonnet-tuned", "llama3:8b"])
def test_an_unknown_model_has_no_price(name):
    assert price_of(ModelConfig(name=name, base_url=LOCAL)) is None


def test_each_reply_is_paid_for_once_and_an_unknown_price_is_no_cost(data, tmp_path):
    with ScriptedServer(doubler) as server:
        models = [
            {"name": "paid", "base_url": server.url, "price": {"input": 1000, "output": 5000}},
            {"name": "other", "base_url": server.url},
        ]
        settings = {"models": models, "methods": ["remind", "remind-no-inspector"]}
        first = study(tmp_path / "out", server, data, **settings | {"models": models[:1]})
        result = study(tmp_path / "out", server, data, **settings)
    replies = len(server.requests) // 2
    paid, other = result.summary.costs
    assert (paid.replies, paid.cost, first.cost) == (replies, *[pytest.approx(0.2 * replies)] * 2)
    assert (other.replies, other.cost, result.cost) == (replies, None, None)
    assert [c.mean_cost for c in result.summary.cells] == pytest.approx([1, 0.8, None, None])

    estimate = estimate_study(make_config(settings | {"benchmarks": [{"dataset": str(data)}]}))
    share = estimate.models["paid"]
    assert share.cost == pytest.approx(share.prompt_tokens / 1000 + share.completion_tokens / 200)
    assert (estimate.cost, 2 * share.calls) == (None, estimate.calls)
    assert estimate.describe().endswith("(your own price). No price is known for other.")


def test_tokens_that_were_not_counted_are_not_free(data, tmp_path):
    with ScriptedServer(lambda body: completion(doubler(body), prompt_tokens=0)) as server:
        result = study(tmp_path / "out", server, data, model={"price": {"input": 1, "output": 1}})
    assert (result.cost, result.summary.costs[0].cost) == (None, None)
