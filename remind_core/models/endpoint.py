"""A server's address, and the credentials that may go there.

The command, the language server and a study share one rule: a key goes to the endpoint that it
was given for. The `OPENAI_` variables were given for `OPENAI_BASE_URL`, or else for OpenAI.
"""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from urllib.parse import parse_qsl, urlsplit

from exerscope_core.errors import InputError
from remind_core.models.dialect import encodable

DEFAULT_BASE_URL = "https://api.openai.com/v1"
KEY_VARIABLE = re.compile(r"[A-Z_][A-Z0-9_]*")

_PLACEHOLDER_KEY = "no-key"  # Some local servers want a token, and accept any.
_DEFAULT_PORTS = {"http": ":80", "https": ":443"}
_HEADER_VARIABLES = {"openai-organization": "OPENAI_ORG_ID", "openai-project": "OPENAI_PROJECT_ID"}
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.A)
_KEY_LIKE = re.compile(r"\bsk-[\w*.-]+|\S*\*{4,}\S*")
_SHORTEST_SECRET = 8
_MAX_QUOTE = 200
_LOGGED_END = 4000


@dataclass(frozen=True)
class Endpoint:
    url: str = field(repr=False)
    """It may hold a password or a query, so messages show `address`."""
    key: str = field(default="", repr=False)
    extra_headers: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    key_advice: str = ""
    """What to do if the server does not accept the key, as the end of a sentence."""

    def __post_init__(self) -> None:
        try:
            parts = urlsplit(self.url)
            valid = parts.scheme in _DEFAULT_PORTS and parts.hostname and parts.port != 0
        except ValueError:
            valid = False
        if not valid:
            raise InputError(
                "The endpoint must be an http or https URL, like http://localhost:8080/v1."
            )
        if not _is_header_value(self.key):
            raise InputError("The API key holds a character that no key has: copy it again.")

    @property
    def address(self) -> str:
        """The URL without its password and query, which is safe to show."""
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"

    @property
    def headers(self) -> dict[str, str]:
        bearer = f"Bearer {self.key or _PLACEHOLDER_KEY}"
        return {"authorization": bearer, **dict(self.extra_headers)}

    def masked(self, text: str) -> str:
        """A server's or a model's words for a log. Of a long text, the two ends are kept."""
        parts = urlsplit(self.url)
        own = [self.key, parts.password or ""]
        sent = [value for _, value in (*parse_qsl(parts.query), *self.extra_headers)]
        for secret in (*own, *" ".join(sent).split()):
            if len(secret) >= _SHORTEST_SECRET:
                text = text.replace(secret, "[key]")
            elif secret and secret in own:  # A short one also stands inside ordinary words.
                text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "[key]", text)
        if len(text) > 2 * _LOGGED_END:
            text = f"{text[:_LOGGED_END]} […] {text[-_LOGGED_END:]}"
        return _KEY_LIKE.sub("[key]", text)

    def url_of(self, resource: str) -> str:
        """The resource's name goes before any query, such as Azure's `?api-version=`."""
        parts = urlsplit(self.url)
        return parts._replace(path=f"{parts.path.rstrip('/')}/{resource}", fragment="").geturl()

    @cached_property
    def secrets(self) -> tuple[str, ...]:
        """The credentials that are too long to stand in an ordinary text by chance."""
        parts = urlsplit(self.url)
        found = [self.key, parts.password or ""]
        found += [value for name, value in parse_qsl(parts.query) if name != "api-version"]
        found += [word for _, value in self.extra_headers for word in value.split()]
        return tuple(secret for secret in found if len(secret) >= _SHORTEST_SECRET)

    def quote(self, text: str) -> str:
        """A server's words as part of one sentence. Keys, which servers echo, are masked."""
        short = filter(None, [self.key, urlsplit(self.url).password])
        text = without_secrets(text, [*self.secrets, *short])
        text = " ".join(_KEY_LIKE.sub("[key]", encodable(text[:10_000])).split()).rstrip(".")
        return text if len(text) <= _MAX_QUOTE else text[:_MAX_QUOTE] + "…"


def without_secrets(text: str, secrets: Iterable[str]) -> str:
    for secret in secrets:
        text = text.replace(secret, "[key]")
    return text


def environment_url() -> str:
    return os.environ.get("OPENAI_BASE_URL", "").strip() or DEFAULT_BASE_URL


def origin(url: str) -> str:
    """The scheme, host and port of a URL, without any password in it."""
    try:
        parts = urlsplit(url.strip())
    except ValueError:
        return ""
    place = parts.netloc.rpartition("@")[2].removesuffix(_DEFAULT_PORTS.get(parts.scheme, ""))
    return f"{parts.scheme}://{place}".lower()


def find_endpoint(
    base_url: str | None = None, *, key: str | None = None, key_variable: str | None = None
) -> Endpoint:
    """`key`, or the one in `key_variable`, is given for `base_url`. An empty `key` means none."""
    url = (base_url or "").strip() or environment_url()
    is_environments = origin(url) == origin(environment_url())
    headers = _environment_headers() if is_environments else {}
    if key is not None or key_variable is not None:
        headers.pop("authorization", None)
    if key is not None:
        advice = ""
    elif key_variable is not None:
        key = _read_key(key_variable)
        advice = f"check {key_variable}, which --api-key-env or `api_key_env` names"
    elif is_environments:
        key = os.environ.get("OPENAI_API_KEY", "")
        advice = "set OPENAI_API_KEY to a valid key, or name another variable with --api-key-env"
    else:
        key = ""
        advice = (
            f"OPENAI_API_KEY goes only to {origin(environment_url())}, so name the variable that "
            "holds this endpoint's key with --api-key-env NAME"
        )
    return Endpoint(url, key.strip(), tuple(headers.items()), advice)


def _read_key(variable: str) -> str:
    if key := os.environ.get(variable, "").strip():
        return key
    if KEY_VARIABLE.fullmatch(variable):
        raise InputError(f"The key is to come from {variable}, which is not set.")
    # What was given may be the key itself, so it is not repeated.
    raise InputError("--api-key-env takes the name of an environment variable that is set.")


def _environment_headers() -> dict[str, str]:
    """What OpenAI's own clients add to a request. `OPENAI_CUSTOM_HEADERS` has one a line."""
    headers = {name: os.environ.get(each, "").strip() for name, each in _HEADER_VARIABLES.items()}
    for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines():
        name, _, value = line.partition(":")
        headers[name.strip().lower()] = value.strip()
    headers = {name: value for name, value in headers.items() if value}
    for name, value in headers.items():
        if not (_HEADER_NAME.fullmatch(name) and _is_header_value(value)):
            variable = _HEADER_VARIABLES.get(name, "OPENAI_CUSTOM_HEADERS")
            raise InputError(f"{variable} holds a character that an HTTP header cannot have.")
    return headers


def _is_header_value(text: str) -> bool:
    return text.isascii() and text.isprintable()
