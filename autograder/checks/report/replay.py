"""A failed check's calls, with a picture of each. It is plain markup, so it needs no kernel."""

import pkgutil
import runpy
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from html import escape
from pathlib import Path

from autograder.checks.assignment.settings import Assignment
from autograder.checks.results import Scene, Step
from gamelib.svg import as_image, tag

OWN_KEYS = {"onkeydown": (Path(__file__).parent / "own_keys.js").read_text(encoding="utf-8")}

# An untrusted notebook drops the style sheet, and keeps these. It shows only the last frame.
_CALL = "display:flex;gap:6px;align-items:baseline"
_FRAME = "flex-wrap:wrap;gap:10px;align-items:flex-start"
_PICTURE = "flex:1 1 220px;max-width:330px;font-weight:600"

Draw = Callable[[Scene, Scene | None], str]


def replay_html(steps: Sequence[Step], assignment: Assignment) -> str:
    lines = [
        tag("span", tag("code", escape(step.call or "Start")), " ", tag("i", escape(step.outcome)))
        for step in steps
    ]
    if not (assignment.view and any(step.actual for step in steps)):
        return tag("ul", *(tag("li", line) for line in lines))
    draw = _view(assignment.view, assignment.folder)
    parts, scene = [], None
    for step, line in zip(steps, lines, strict=True):
        # A call with no picture of its own shows the last that was taken.
        frame = _frame(step if step.actual else step._replace(actual=scene, is_before=True), draw)
        scene = step.actual or scene
        checked, display = ("", "flex") if step is steps[-1] else (None, "none")
        button = tag("input", type="radio", checked=checked, name_="step")
        parts.append(tag("label", button, line, style=_CALL))
        parts.append(tag("div", frame, class_="gk-frame", style=f"display:{display};{_FRAME}"))
    parts.append(tag("p", "Run this cell to choose another call.", class_="gk-untrusted"))
    rows = f"grid-template-rows:repeat({len(steps)},min-content) 1fr"
    label = "Replay: choose a call"
    return tag("form", *parts, class_="gk-replay", style=rows, aria_label=label, **OWN_KEYS)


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
            expected = _titled("Expected", draw(step.expected, step.actual))
            return expected + _titled("Actual", draw(step.actual, step.expected))
        heading = "Before this call" if step.is_before else "After this call"
        return _titled(heading if step.call else "Start", draw(step.actual, None))
    except (TypeError, ValueError, LookupError, AttributeError):
        return tag("div", "This result is too odd to draw.")


@lru_cache(maxsize=256)  # a class shares its mistakes, and so its pictures
def _titled(heading: str, picture: str) -> str:
    return tag("div", tag("div", heading), as_image(picture), style=_PICTURE)
