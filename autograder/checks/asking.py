"""The functions that put a form under its answer cell. They only draw: the cell holds the answer.

A widget of ipywidgets cannot change a cell. The kernel's `set_next_input` reaches a page only in
the reply to a cell that is being run, and a click has no reply. So `asking.js` does it in the page.
"""

import os
import sys
from html import escape
from pathlib import Path

from gamelib.svg import tag

from .assignment.forms import MANY, NUMBER, ONE, TEXT, Form
from .process.cell_log import CHECKED_ELSEWHERE
from .report.replay import OWN_KEYS


def choose_one(name: str, /, **choices: object) -> None:
    """Ask for the label of one choice, in the variable `name`."""
    _show(Form(ONE, name, choices), "Choose one.")


def choose_many(name: str, /, **choices: object) -> None:
    """Ask for a list of the labels of all the right choices."""
    _show(Form(MANY, name, choices), "Choose all that are right.")


def give_number(name: str, /, *, tolerance: float = 0) -> None:
    """Ask for a number, which may differ from the key by `tolerance`."""
    _show(Form(NUMBER, name), f"Give a number{f', to within {tolerance}' if tolerance else ''}.")


def give_text(name: str, /) -> None:
    """Ask for a word or a few."""
    _show(Form(TEXT, name), "Give a short answer. Capitals and spaces make no difference.")


def _show(form: Form, request: str) -> None:
    is_grading = os.environ.get(CHECKED_ELSEWHERE) or os.environ.get("NBGRADER_EXECUTION")
    shell = "IPython" in sys.modules and sys.modules["IPython"].get_ipython()
    if is_grading or not shell:
        return
    from IPython.display import display

    typing = f"Type your answer in the cell above, in this way: {form.example}"
    bundle = {"text/html": _html(form, request, typing), "text/plain": f"{request} {typing}"}
    display(bundle, raw=True)


def _html(form: Form, request: str, typing: str) -> str:
    """The controls are off until the script has found a cell that it can write in."""
    kind = "radio" if form.kind == ONE else "checkbox"
    rows = [
        tag(
            "label",
            tag("input", type=kind, name_="choice", value=label, disabled=""),
            " " + tag("b", escape(f"({label})")) + " " + escape(str(text)),
            style="display: block; padding: 3px 0; white-space: pre-wrap",
        )
        for label, text in form.choices.items()
    ]
    box = tag("input", type="text", aria_label=form.name, autocomplete="off", disabled="")
    fields = tag("fieldset", tag("legend", escape(request)), *(rows or [box]), style="border: 0")
    status = tag("p", escape(typing), role="status")
    script = tag("script", Path(__file__).with_suffix(".js").read_text(encoding="utf-8"))
    body = tag("form", fields, status, onsubmit="return false", **OWN_KEYS)
    return tag("gk-form", body, data_kind=form.kind, data_name=form.name) + script
