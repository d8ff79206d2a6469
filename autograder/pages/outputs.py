"""What a cell printed and displayed. It is all in one labelled box, whatever it looks like."""

import re
from html import escape, unescape

from autograder.cells import Output, uncoloured
from gamelib.svg import tag

from .markup import markdown, sanitised
from .maths import maths
from .pictures import address

MOST_TAGS = 10_000  # deep nesting is slow to parse

_FRAMED = re.compile(r'<iframe sandbox="" srcdoc="([^"]*)"[^>]*></iframe>')  # by the grader
_FORMULA = re.compile(r"(?s)\$\$?([^$]+)\$?\$|\\[\[(](.+)\\[\])]|(\\begin.+)")


def outputs_html(outputs: list[Output]) -> str:
    shown = "".join(map(_output, outputs))
    return shown and tag("div", shown, class_="output")


def _output(output: Output) -> str:
    if output["output_type"] == "error":
        return tag("pre", escape(uncoloured("\n".join(output["traceback"]))), class_="error")
    data = output.get("data", {})
    for kind in ("image/svg+xml", "image/png", "image/jpeg"):
        if kind in data:
            return tag("img", alt="A picture from this cell", src=address(kind, _text(data[kind])))
    for kind, draw in [("text/html", _html), ("text/markdown", _markdown), ("text/latex", _latex)]:
        if kind in data and (html := draw(_text(data[kind]))):
            return tag("div", html)
    return tag("pre", escape(uncoloured(_text(output.get("text") or data.get("text/plain", "")))))


def _text(stored: str | list[str]) -> str:
    """nbformat saves text as a list of lines."""
    return stored if isinstance(stored, str) else "".join(stored)


def _html(html: str) -> str:
    """Gives "" for HTML that needs a script or our own styles, so that its plain text is shown."""
    if framed := _FRAMED.fullmatch(html):
        html = unescape(framed[1])
    if html.count("<") > MOST_TAGS or 'class="gk-' in html:
        return ""
    html = sanitised(html)
    return html if "<img " in html or re.sub("<[^>]*>", "", html).strip() else ""


def _markdown(text: str) -> str:
    return markdown(text.replace("&lt;", "<"))  # which the grader escaped, for the Formgrader


def _latex(text: str) -> str:
    if formula := _FORMULA.fullmatch(text.strip()):
        return sanitised(maths(next(filter(None, formula.groups())).strip(), True))
    return markdown(text) if "$" in text else tag("pre", escape(text))
