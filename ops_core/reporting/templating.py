"""The Jinja2 environment: HTML templates escape every value, and a missing name is an error."""

import base64
from functools import cache

import css_inline
import jinja2


@cache
def _environment() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader("templates", ""),
        autoescape=jinja2.select_autoescape(["html"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )


def render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


def render_email(template: str, **values: object) -> str:
    """With its styles inline, since mail clients drop style sheets. Dark-mode and print rules stay in the head."""
    return css_inline.inline(render(template, **values), minify_css=True)


def data_uri(png: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"
