"""An autograded notebook's cells as HTML. Only our own reports are trusted to be markup."""

import re
from dataclasses import replace
from functools import cache, lru_cache
from html import escape
from urllib.parse import quote

from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from autograder.cells import Cell, Notebook, Output, is_failure, uncoloured
from autograder.checks.report.html import STYLE
from autograder.files import Files
from autograder.model import Master, Panel
from autograder.submissions.hidden_tests import FAILED, failed_in_public
from autograder.submissions.prose import as_prose
from gamelib.svg import tag

from .markup import markdown
from .outputs import outputs_html
from .pictures import with_attachments, with_linked_pictures

_OF_A_SUMMARY = (
    "These are the checks’ own points, with the hidden checks counted. They leave out whatever a "
    "marker gave or changed, and any late penalty. Your marks are at the top of the page."
)
_ASKED = "It asks for input here. Nobody types during marking, so this statement went no further."
_NO_FAULTS = {
    "NoKeyboard": _ASKED,
    "StdinNotImplementedError": _ASKED,
    "SystemExit": "It exits here.",
}
_LINES = re.compile(r"""(?s)(?=.)(?:"{3}.*?"{3}|'{3}.*?'{3}|[^\n])*\n?""")


def panels(notebook: Notebook, name: str, master: Master) -> list[Panel]:
    """A panel for each cell. Linked pictures are put in later, by the page."""
    released, shown = master.released[name].cells, master.settings.show_hidden
    theirs = [cell for cell in notebook.cells if not cell.is_locked]
    hidden = set() if shown else _lines(notebook.cells) - _lines([*released, *theirs])
    found = []
    for cell in notebook.cells:
        place = cell.origin
        original = released[place] if place is not None and place < len(released) else None
        cell = cell if shown else _public(cell, original, hidden)
        html = _html(as_prose(cell), original)
        if cell.is_report and not cell.is_test:
            html += tag("p", _OF_A_SUMMARY, class_="notice")
        found.append(Panel(cell.grade_id, html))
    return found


def _lines(cells: list[Cell]) -> set[str]:
    code = (cell.source for cell in cells if cell.is_code)
    lines = {line.strip() for source in code for line in source.split("\n")}
    return {line for line in lines if len(line) > 5}


def _public(cell: Cell, original: Cell | None, hidden: set[str]) -> Cell:
    """The cell with only what students were given, and the outputs that only that can have made.

    Text cells keep their mark schemes for markers, and a stored notebook may hold hidden tests.
    """
    if cell.is_report:
        return cell
    outputs = cell.outputs
    source = original.source if original else ""
    if cell.is_locked and cell.source != source:
        if not failed_in_public(cell, source):
            words = FAILED if any(map(is_failure, outputs)) else ""
            outputs = [{"output_type": "stream", "text": words}] if words else []
        cell = replace(cell, source=source)
    return replace(cell, outputs=[_without(hidden, output) for output in outputs])


def _without(hidden: set[str], output: Output) -> Output:
    """A traceback or a warning in any cell may quote a function from a hidden test."""

    def censored(text: str) -> str:
        lines = uncoloured(text).split("\n") if hidden else [text]
        return "\n".join("(hidden)" if any(h in line for h in hidden) else line for line in lines)

    if "traceback" in output:
        return output | {"traceback": list(map(censored, output["traceback"]))}
    return output | {"text": censored(output["text"])} if "text" in output else output


def cell_html(cell: Cell, original: Cell | None, files: Files) -> str:
    """`original` is the cell as it was released, and `files` are those beside its notebook."""
    return with_linked_pictures(_html(cell, original), lambda: files)


def _html(cell: Cell, original: Cell | None) -> str:
    if cell.is_report:
        return str(cell.outputs[0]["data"]["text/html"]).removeprefix(STYLE)
    if cell.is_code:
        outputs = cell.outputs if cell.is_test else list(map(_calmed, cell.outputs))
        return tag("pre", _code(cell.source), class_="code") + outputs_html(outputs)
    given = bool(original and (cell.is_locked or cell.source == original.source))
    source = cell.source
    for name in cell.attachments:  # a space or a bracket would end the link
        link = quote(name, errors="replace")
        source = source.replace(f"(attachment:{name})", f"(attachment:{link})")
    html = with_attachments(markdown(source, given), cell.attachments)
    return tag("div", html, class_="given" if given else "written")


def _calmed(output: Output) -> Output:
    """To ask for input, or to exit, is no error in a notebook that somebody sits at."""
    if words := _NO_FAULTS.get(str(output.get("ename"))):
        return {"output_type": "stream", "text": words}
    return output


def _code(source: str) -> str:
    """Colour it a line at a time, so that the lines which a class shares are coloured once."""
    lines = _LINES.findall(source) if len(source) < 20_000 else ()
    return "".join(map(_coloured, lines)) or escape(source)


@cache
def _colouring() -> tuple[PythonLexer, "HtmlFormatter[str]"]:
    return PythonLexer(stripnl=False), HtmlFormatter(nowrap=True)


@lru_cache(maxsize=4096)
def _coloured(line: str) -> str:
    return highlight(line, *_colouring())
