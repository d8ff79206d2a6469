"""What a student's matplotlib plot shows, as plain data and as a picture."""

import base64
import io
import math
from contextlib import suppress
from typing import Any
from unittest.mock import patch

from .protocol import Operation
from .results import Exhibit
from .showing import brief
from .standins import facts_of, is_opaque
from .trial import Halt

_last: list[Any] = []  # in the student's process: the figure, in case its check fails


def plot_of(subject: Any, *args: Any, **keywords: Any) -> dict[str, Any]:
    """Call a function that draws, or take a figure or its axes, and describe the plot."""
    assert is_opaque(subject), f"It is {brief(subject, 80)}, and should be a plot."
    trial: Any = getattr(facts_of(subject).peer, "trial", None)
    name = trial.record.name_of(subject)

    def picture() -> list[Exhibit]:
        with suppress(Exception, Halt):
            return [Exhibit("Your plot", [], [], str(trial.ask(Operation.RUN, "", _picture)))]
        return []

    trial.plot = list
    if callable(subject):
        trial.record.add(trial.record.entry(Operation.CALL, "", (subject, *args), keywords))
    panels = trial.ask(Operation.RUN, "", _panels, subject, *args, **keywords)
    assert panels, f"{name} has drawn no plot."
    trial.plot = picture
    return {**panels[0], "panels": panels}


def _panels(subject: Any, /, *args: Any, **keywords: Any) -> list[dict[str, Any]]:
    drawn = _drawn_by(subject, args, keywords) if callable(subject) else [subject]
    figures = [it.figure for it in drawn if hasattr(it, "figure")]
    for figure in reversed(figures):
        used = [axes for axes in figure.axes if axes.has_data() and not hasattr(axes, "_colorbar")]
        if used:
            _last[:] = [figure]
            return list(map(_facts, [subject] if subject in used else used))
    return []


def _drawn_by(function: Any, args: Any, keywords: Any) -> list[Any]:
    """The figures that it makes, even if it shows or closes them, and then what it returns."""
    from matplotlib import pyplot
    from matplotlib.figure import Figure

    made, start = [], Figure.__init__

    def note(figure: Any, *args: Any, **keywords: Any) -> None:
        start(figure, *args, **keywords)
        made.append(figure)

    with patch.object(Figure, "__init__", note), patch.object(pyplot, "show"):
        try:
            pyplot.figure()  # or it would draw over whatever came before
            result = function(*args, **keywords)
        finally:
            for figure in made:
                pyplot.close(figure)
    return [*made, result]


def _facts(axes: Any) -> dict[str, Any]:
    titles = [axes.get_title(side) for side in ("center", "left", "right")]
    bars = [bars for bars in axes.containers if hasattr(bars, "datavalues")]
    dots = [dots for dots in axes.collections if type(dots).__name__ == "PathCollection"]
    joined = [line for line in axes.lines if line.get_linestyle() != "None"]
    marked = [line.get_xydata() for line in axes.lines if line not in joined]  # plot(x, y, "o")
    points = (p for group in [*marked, *(d.get_offsets() for d in dots)] for p in group.tolist())
    drawn = [(x, y) for x, y in points if None not in (x, y) and math.isfinite(x + y)]
    legend = axes.get_legend()
    return {
        "title": "".join(titles) or axes.figure.get_suptitle(),
        "x label": axes.get_xlabel(),
        "y label": axes.get_ylabel(),
        "x ticks": [label.get_text() for label in axes.get_xticklabels()],
        "legend": [label.get_text() for label in legend.get_texts()] if legend else [],
        "lines": [dict(zip("xy", line.get_xydata().T.tolist(), strict=True)) for line in joined],
        "bars": [float(size) for group in bars for size in group.datavalues],
        "points": sorted(drawn, key=lambda point: [float(f"{n:.9g}") for n in point]),
    }


def _picture() -> str:
    png = io.BytesIO()
    _last[0].savefig(png, format="png", dpi=min(72, 640 / max(_last[0].get_size_inches())))
    return base64.b64encode(png.getvalue()).decode()
