"""A widget dies with its kernel, so each is shown with a still picture that stands in for it."""

from pathlib import Path
from typing import Any

from IPython.display import display

from gamelib.svg import as_image, tag

ADVICE = "This is a still picture. To play, run the cells from the top."
STYLE = tag("style", (Path(__file__).parent / "still.css").read_text(encoding="utf-8"))


def show_with_still(widget: Any, picture: str, name: str) -> None:
    """Display both. While the board called `name` is there, it hides its still."""
    still = tag("div", as_image(picture), tag("p", ADVICE), class_=f"gk-still {name}")
    # JupyterLab takes the Markdown, trusted or not. Feedback and the Formgrader take the SVG.
    display({"text/markdown": STYLE + still, "image/svg+xml": picture}, raw=True)
    view = {"version_major": 2, "version_minor": 0, "model_id": widget.model_id}
    display(
        {"application/vnd.jupyter.widget-view+json": view, "text/plain": repr(widget)}, raw=True
    )
