"""A page that needs no other file, runs no script, and shows text from data as text."""

import base64
import re
from functools import cache
from typing import TYPE_CHECKING

from markupsafe import Markup

if TYPE_CHECKING:
    from jinja2 import Environment

_INVISIBLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def page(title: str, body: Markup) -> str:
    return str(render("page.html", title=title, body=body))


def figure(svg: str, caption: str) -> Markup:
    data = base64.b64encode(svg.encode()).decode()
    return render("figure.html", data=data, caption=caption)


def render(template: str, /, package: str = __name__, **values: object) -> Markup:
    """Fills a template from the `templates` folder of `package`, or else from this package's."""
    return Markup(_environment(package).get_template(template).render(values))


@cache
def _environment(package: str) -> "Environment":
    from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

    return Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader(__name__)]),
        autoescape=True,
        finalize=_visible,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def _visible(value: object) -> object:
    if not isinstance(value, str) or not _INVISIBLE.search(value):
        return value
    text = _INVISIBLE.sub(lambda match: ascii(match[0])[1:-1], value)
    return Markup(text) if isinstance(value, Markup) else text
