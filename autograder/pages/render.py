"""Self-contained HTML pages, from the templates beside this file."""

from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from pygments.formatters import HtmlFormatter

from autograder.checks.report_html import STYLE
from autograder.marks import figure

from .panels import markdown


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["number"] = figure
    environment.filters["markdown"] = markdown
    colours = HtmlFormatter().get_token_style_defs(".code")  # type: ignore[no-untyped-call]
    environment.globals.update(report_style=STYLE, code_style="".join(colours))
    return environment


def page(template: str, **values: Any) -> str:
    return _templates().get_template(f"{template}.html").render(**values)
