"""An autograded notebook's cells as HTML. Only our own reports are trusted to be markup."""

import re
from base64 import b64encode
from functools import lru_cache
from html import escape
from typing import Any

from markdown_it import MarkdownIt
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from autograder.checks.report import STYLE
from autograder.submissions.cells import Cell, grade_id, is_locked
from autograder.submissions.rebuilding import origin
from gamelib.views.svg import tag

from .job import Master, Notebook

_TEACHERS, _STUDENTS = (
    MarkdownIt("commonmark", {"html": on}).enable("table") for on in (True, False)
)
_LEXER, _FORMATTER = PythonLexer(), HtmlFormatter(nowrap=True)
_COLOURS = re.compile(r"\x1b\[[0-9;]*m")


def panels(notebook: Notebook, name: str, master: Master) -> list[tuple[str | None, str]]:
    released = master.released[name]["cells"]
    found = []
    for cell in notebook["cells"]:
        place = origin(cell)
        original = released[place] if place is not None and place < len(released) else None
        found.append((grade_id(cell), _panel(cell, original, master.settings.show_hidden)))
    return found


def _panel(cell: Cell, original: Cell | None, show_hidden: bool) -> str:
    source, outputs = cell["source"], cell.get("outputs", [])
    ours = cell["metadata"].get("autograder", {})
    if ours.get("report"):
        return str(outputs[0]["data"]["text/html"]).removeprefix(STYLE)
    if original and is_locked(cell) and source != original["source"] and not show_hidden:
        outputs = outputs if ours.get("last_line", 10**9) <= _shared_lines(cell, original) else [
            {"output_type": "stream", "text": "A hidden test did not pass."}
            for output in outputs
            if output["output_type"] == "error"
        ]  # fmt: skip
        source = original["source"]
    if cell["cell_type"] != "code":
        html = markdown(source, trusted=bool(original and source == original["source"]))
        for name, bundle in cell.get("attachments", {}).items():
            for kind, data in bundle.items():
                html = html.replace(
                    f'"attachment:{name}"', f'"{escape(f"data:{kind};base64,{data}")}"'
                )
        return html
    return tag("pre", _code(source), class_="code") + "".join(map(_output, outputs))


def _shared_lines(cell: Cell, original: Cell) -> int:
    """How many lines come before the first hidden one."""
    pairs = zip(cell["source"].split("\n"), [*original["source"].split("\n"), None], strict=False)
    return next((number for number, (ours, theirs) in enumerate(pairs) if ours != theirs), 0)


@lru_cache(maxsize=256)
def markdown(source: str, trusted: bool = False) -> str:
    return str((_TEACHERS if trusted else _STUDENTS).render(source))


@lru_cache(maxsize=256)
def _code(source: str) -> str:
    return highlight(source, _LEXER, _FORMATTER) if len(source) < 20_000 else escape(source)


def _output(output: dict[str, Any]) -> str:
    if output["output_type"] == "error":
        return tag("pre", escape(_COLOURS.sub("", "\n".join(output["traceback"]))), class_="error")
    data = output.get("data", {})
    for kind in ("image/svg+xml", "image/png", "image/jpeg"):
        if kind in data:
            svg = kind == "image/svg+xml"
            content = b64encode(data[kind].encode(errors="replace")).decode() if svg else data[kind]
            return (
                f'<img alt="A picture from this cell" src="data:{kind};base64,{escape(content)}">'
            )
    return tag("pre", escape(_COLOURS.sub("", output.get("text") or data.get("text/plain", ""))))
