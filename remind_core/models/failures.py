"""What a server's error means: ask again, ask differently, skip this request, or stop."""

import re

from remind_core.models.endpoint import Endpoint
from remind_core.models.protocol import (
    ContextOverflowError,
    ModelError,
    RefusalError,
    UnavailableError,
)

_BAD_KEY = re.compile(
    r"(invalid|incorrect|valid|missing)[ _]api[ _-]?key"
    r"|api[ _-]?key[ _](is )?(invalid|not valid|expired|not found)",
    re.I,
)
_NO_SUCH_MODEL = re.compile(
    r"model_(not_found|decommissioned)|not a valid model|(invalid|unknown) model"
    r"|model (\S+ )?(not exist|does not exist|not found|has been (deprecated|retired))",
    re.I,
)
_OVERFLOW = re.compile(
    r"context[ _](length|size|window)|maximum model length|prompt is too long|too many tokens"
    r"|exceeds (the )?(token limit|maximum number of tokens)",
    re.I,
)
_CONTEXT_LIMIT = re.compile(
    r"(?:context (?:length|size|window)|model length|tokens allowed|n_ctx)"
    r"(?: is| of| only|[ (=:])*(\d{3,9})\b|(\d{3,9}) maximum",
    re.I,
)
_FILTERED = re.compile(r"invalid_prompt|content_(filter|policy)|flagged|got filtered", re.I)
_ABOUT_FORMAT = re.compile(r"response_format|json_schema|grammar", re.I)


class RejectedError(ModelError):
    """The server did not accept the form of the request. Another dialect may do."""

    def __init__(self, message: str, complaint: str) -> None:
        super().__init__(message)
        self.complaint = complaint


class RetryableError(ModelError):
    """A passing failure that is worth another try at once, or when the server says."""

    def __init__(self, message: str) -> None:
        super().__init__(message, transient=True)
        self.retry_after: float | None = None


def failure(endpoint: Endpoint, model: str, status: int, complaint: str) -> ModelError:
    """`status` is 200 for an error in the body that has no status of its own."""
    address = endpoint.address
    detail = f"HTTP {status}: {endpoint.quote(complaint)}".removesuffix(": ")
    is_passing = status in (200, 408, 409) or status >= 500
    if status == 401 or (status in (400, 403) and _BAD_KEY.search(complaint)):
        return key_failure(endpoint, f" (HTTP {status})")
    if status == 402 or "insufficient_quota" in complaint:
        return UnavailableError(f"The credit or quota for {address} is used up ({detail}).")
    if status == 429:
        return RetryableError(f"{address} is over its rate limit ({detail}).")
    if status in (404, 410) or (not is_passing and _NO_SUCH_MODEL.search(complaint)):
        return UnavailableError(
            f"{address} does not know the model {model}, or is the wrong address ({detail})."
        )
    if status == 413 or is_overflow(complaint):
        return ContextOverflowError(
            f"The request is too long for the context of {model} ({detail}).",
            limit=_context_limit(complaint),
        )
    if is_filtered(complaint):
        return RefusalError(f"{model} refused to answer ({detail}).")
    if status in (400, 422) or _ABOUT_FORMAT.search(complaint):
        return RejectedError(f"{address} refused the request ({detail}).", complaint)
    return (RetryableError if is_passing else ModelError)(f"{address} failed ({detail}).")


def key_failure(endpoint: Endpoint, detail: str = "") -> UnavailableError:
    problem = "refused the API key" if endpoint.key else "needs an API key"
    advice = f": {endpoint.key_advice}" if endpoint.key_advice else ""
    return UnavailableError(f"{endpoint.address} {problem}{detail}{advice}.")


def is_overflow(complaint: str) -> bool:
    return bool(_OVERFLOW.search(complaint))


def is_filtered(complaint: str) -> bool:
    return bool(_FILTERED.search(complaint))


def _context_limit(complaint: str) -> int | None:
    found = _CONTEXT_LIMIT.search(complaint)
    return int(found[1] or found[2]) if found else None


def complaint_in(body: object) -> str:
    """The words and codes of an error, in any of the envelopes that servers put around it."""
    match body:
        case [first, *_]:
            return complaint_in(first)
        case {"error": dict() | list() as inner}:
            return complaint_in(inner)
        case {"message": str(message), **rest} | {"error": str(message), **rest}:
            fields = (rest.get(name) for name in ("code", "type", "param"))
            codes = [code for code in fields if isinstance(code, str)]
            codes += [f"n_ctx={rest['n_ctx']}"] if "n_ctx" in rest else []
            # Nearly every error of OpenAI's has this type, so it says nothing.
            said = ", ".join(dict.fromkeys(c for c in codes if c != "invalid_request_error"))
            return f"{message.rstrip('.')} [{said}]" if said else message
    return "" if body is None or str(body).lstrip().startswith("<") else str(body)


def status_in(error: object) -> int:
    """The HTTP status in an error's body, where gateways put it once they have sent 200."""
    code = str(error.get("code")) if isinstance(error, dict) else ""
    return int(code) if re.fullmatch(r"[45][0-9][0-9]", code) else 200
