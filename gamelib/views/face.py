"""The part of a board that is in the page. It holds nothing, so a new one can take its place."""

from pathlib import Path

import anywidget
import traitlets

from .still import ADVICE

HERE = Path(__file__).parent


class Face(anywidget.AnyWidget):
    _esm = (HERE / "face.js").read_text(encoding="utf-8")
    _css = (HERE / "face.css").read_text(encoding="utf-8")
    view = traitlets.Dict().tag(sync=True)
    still = traitlets.Unicode().tag(sync=True)  # the CSS class of its still picture
    advice = traitlets.Unicode(ADVICE).tag(sync=True)
