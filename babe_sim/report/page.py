"""Templates filled in as single HTML files that open offline."""

from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from babe_sim.data.check.finding import counted


def render(template: str, **context: Any) -> Markup:
    """Fill in a file of `templates/`. All text is escaped, in HTML and in embedded figures alike."""
    return Markup(_environment().get_template(template).render(context))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("babe_sim.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.globals["plotly_js"] = _plotly_js
    environment.filters["day"] = lambda date: f"{date.day} {date:%B %Y}"
    environment.filters["counted"] = counted
    return environment


@cache
def _plotly_js() -> Markup:
    return Markup(files("plotly").joinpath("package_data/plotly.min.js").read_text(encoding="utf-8"))
