"""One student's page for one notebook."""

from collections.abc import Callable
from typing import Any

from autograder.files import Files
from autograder.marks import NotebookMarks, figure
from autograder.model import Master, Panel

from .comments import Remarks
from .pictures import with_linked_pictures
from .render import page
from .titles import titles


class FeedbackPages:
    def __init__(self, master: Master) -> None:
        known = {name: question.title for name, question in master.questions.items()}
        self._titles = {name: titles(book.cells) | known for name, book in master.released.items()}

    def page(
        self,
        notebook: str,
        panels: list[Panel],
        graded: NotebookMarks,
        notes: list[str],
        files: Callable[[], Files],
        **values: Any,
    ) -> str:
        """`files` gives those beside the notebook that its student may see."""
        html = page(
            "feedback", notebook=notebook, panels=panels, graded=graded, notes=notes,
            titles=self._titles[notebook],
            reasons={name: _reasons(name, graded, notes) for name in graded.cells},
            remarks={name: Remarks.of(text) for name, text in graded.comments.items() if text},
            **values,
        )  # fmt: skip
        return with_linked_pictures(html, files)


def _reasons(name: str, graded: NotebookMarks, notes: list[str]) -> list[str]:
    """Why a mark is not the figure that its tests show, or is more than its points."""
    mark, comment = graded.cells[name], graded.comments.get(name, "")
    automatic, manual = figure(mark.automatic), figure(mark.manual)
    reasons = []
    for note in (note for note in notes if note.startswith(f"{name} keeps ")):  # by --never-lower
        reasons.append(f"The tests have changed, and your work{note.removeprefix(name)}.")
    if mark.automatic is not None and mark.manual not in (None, mark.automatic):
        reasons.append(f"A marker changed this mark to {manual}. The tests gave {automatic}.")
    items = [float(points.replace("−", "-")) for points, _ in Remarks.of(comment).lines]
    if (
        items
        and mark.manual is not None
        and (listed := figure(sum(items, mark.automatic or 0))) != manual
    ):
        reasons.append(f"The items below come to {listed}. A marker then set the mark to {manual}.")
    if mark.extra and mark.score is not None:
        before = figure(mark.score - mark.extra)
        reasons.append(
            f"This is {before}, plus {figure(mark.extra)} of extra credit from a marker."
        )
    return reasons
