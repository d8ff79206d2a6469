"""A widget dies with its kernel, so each is shown with a still picture that stands in for it."""

import os
from pathlib import Path
from typing import Any

from IPython.display import display

from gamelib.svg import as_image, tag

ADVICE = "This is a still picture. To play, run the cells from the top."
STYLE = tag("style", (Path(__file__).parent / "still.css").read_text(encoding="utf-8"))


def is_being_graded() -> bool:
    """Then nobody can play, and only the picture is kept."""
    return os.environ.get("NBGRADER_EXECUTION") == "autograde"


def show_with_still(widget: Any, picture: str, name: str) -> None:
    """Display both. While the board called `name` is there, it hides its still."""
    if is_being_graded():  # with no random id, which would make each run's output a new one
        display({"image/svg+xml": picture}, {"text/plain": repr(widget)}, raw=True)
        return
    still = tag("div", as_image(picture), tag("p", ADVICE), class_=f"gk-still {name}")
    # JupyterLab takes the Markdown, trusted or not. Feedback and the Formgrader take the SVG.
    display({"text/markdown": STYLE + still, "image/svg+xml": picture}, raw=True)
    view = {"version_major": 2, "version_minor": 0, "model_id": widget.model_id}
    display(
        {"application/vnd.jupyter.widget-view+json": view, "text/plain": repr(widget)}, raw=True
    )
