"""Self-contained HTML pages, from the templates beside this file."""

from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from pygments.formatters import HtmlFormatter

from autograder.checks.report.html import STYLE
from autograder.marks import figure

from .markup import markdown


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
    light = _colours("default", "print, (prefers-color-scheme: light)")
    dark = _colours("github-dark", "screen and (prefers-color-scheme: dark)")
    environment.globals.update(report_style=STYLE, code_style=light + dark)
    return environment


def _colours(style: str, media: str) -> str:
    rules = HtmlFormatter(style=style).get_token_style_defs(".code")  # type: ignore[no-untyped-call]
    return f"@media {media} {{{''.join(rule.partition('/*')[0] for rule in rules)}}}"


def page(template: str, **values: Any) -> str:
    return _templates().get_template(f"{template}.html").render(**values)
