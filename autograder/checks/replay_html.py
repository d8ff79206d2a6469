"""A failed check's calls, with a picture of each. It is plain markup, so it needs no kernel."""

import pkgutil
import runpy
from collections.abc import Callable, Sequence
from functools import cache
from html import escape
from pathlib import Path

from gamelib.svg import tag

from .assignment import Assignment
from .results import Scene, Step

OWN_KEYS = {"data_lm_suppress_shortcuts": ""}  # or JupyterLab takes the arrow keys and Enter


Draw = Callable[[Scene, Scene | None], str]


def replay_html(steps: Sequence[Step], assignment: Assignment) -> str:
    lines = [
        tag("span", tag("code", escape(step.call or "Start")), " ", tag("i", escape(step.outcome)))
        for step in steps
    ]
    if not (assignment.view and any(step.actual for step in steps)):
        return tag("ul", *(tag("li", line) for line in lines))
    draw = _view(assignment.view, assignment.folder)
    parts, frame = [], ""
    for step, line in zip(steps, lines, strict=True):
        frame = _frame(step, draw) or frame
        checked = "" if step is steps[-1] else None
        button = tag("input", type="radio", checked=checked, name_="step", **OWN_KEYS)
        parts += [tag("label", button, line), tag("div", frame, class_="gk-frame")]
    rows = f"grid-template-rows:repeat({len(steps)},min-content) 1fr"
    return tag("form", *parts, class_="gk-replay", style=rows, aria_label="Replay: choose a call")


@cache
def _view(name: str, folder: Path) -> Draw:
    """The function that draws scenes: from a file of the assignment's own, or from a library."""
    module, _, function = name.partition(":")
    own = folder / f"{module}.py"
    draw: Draw = runpy.run_path(str(own))[function] if own.exists() else pkgutil.resolve_name(name)
    return draw


def _frame(step: Step, draw: Draw) -> str:
    if not step.actual:
        return ""
    try:
        if step.expected and step.expected != step.actual:
            expected = tag("div", "Expected", draw(step.expected, step.actual))
            return expected + tag("div", "Actual", draw(step.actual, step.expected))
        heading = "After this call" if step.call else "Start"
        return tag("div", heading, draw(step.actual, None))
    except (TypeError, ValueError, LookupError, AttributeError):
        return tag("div", "This result is too odd to draw.")
