"""What a model's tokens cost: the user's prices, or else those that genai-prices comes with."""

import re
from datetime import UTC, datetime
from importlib.metadata import version

from pydantic import BaseModel

from remind_core.models.endpoint import DEFAULT_BASE_URL
from remind_core.study.config import ModelConfig

_MILLION = 1_000_000
_SHORT_REQUEST = 1000
"""In tokens. Some providers charge more for each token of a very long request."""
_DATED = re.compile(r"-(\d{4}-?\d\d-?\d\d|latest)$")


class Price(BaseModel):
    """In US dollars for a million tokens."""

    input: float
    output: float
    source: str

    def of(self, prompt_tokens: float, completion_tokens: float) -> float:
        return (prompt_tokens * self.input + completion_tokens * self.output) / _MILLION


def price_of(model: ModelConfig) -> Price | None:
    """`None` if the user gave none and the table does not know the model. It needs no network."""
    if model.price:
        return Price(input=model.price.input, output=model.price.output, source="your own price")
    from genai_prices import Usage
    from genai_prices.data_snapshot import get_snapshot

    table, name = get_snapshot(), (model.model or model.name).lower()
    try:
        host = table.find_provider(None, None, model.endpoint or DEFAULT_BASE_URL)
    except LookupError:
        host = None
    try:
        provider, entry = table.find_provider_model(name, host, None, None)
    except LookupError:
        return None
    # The table matches names loosely, and at a private server `gpt-4o-distilled` is another model.
    if host is None and _DATED.sub("", name) != _DATED.sub("", entry.id.lower()):
        return None
    # Some prices follow the clock, and the same replies should cost the same all day.
    morning = datetime.now(UTC).replace(hour=8, minute=0, second=0, microsecond=0)
    usage = Usage(input_tokens=_SHORT_REQUEST, output_tokens=_SHORT_REQUEST)
    cost = entry.calc_price(usage, provider, genai_request_timestamp=morning)
    if not cost.total_price:
        return None  # The table lists some models without a price.
    source = (
        f"{provider.name}'s list price for {entry.id}, in genai-prices {version('genai-prices')}"
    )
    return Price(
        input=float(cost.input_price * _MILLION / _SHORT_REQUEST),
        output=float(cost.output_price * _MILLION / _SHORT_REQUEST),
        source=source if host else f"{source}; your endpoint may charge otherwise",
    )


def dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 0.1 or not amount else f"${amount:.4f}"
