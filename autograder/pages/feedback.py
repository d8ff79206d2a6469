"""One student's page for one notebook."""

import re
from collections.abc import Callable
from html import escape

from autograder.files import Files
from autograder.marks import Mark, NotebookMarks, Status, figure
from autograder.model import Master, Panel

from .pictures import with_linked_pictures
from .render import page
from .rubrics import Published, Remarks, missed_items, with_current_tables, with_items
from .titles import titles

_TOP = re.compile(rb'(<body[^>]*>\s*)(<h1>.*?</h1>|<div class="notice" id="outdated">.*?</div>)?')
# Each doubt about a version, and what its student is told. The doubt may name a classmate.
_OF_A_VERSION = {
    "it is the version of .*, and not their own|it is version .*, of which the course has no": (
        "The notebook that you handed in is not of your own version. It was graded on yours."
    ),
    "it does not say which version it is": (
        "Your work does not say which version it is of. It was graded on yours."
    ),
    "it holds more than one of their versions": (
        "Your work holds more than one of your versions. It was graded on one of them."
    ),
    "no version was released to them": (
        "No version was released to you, so your work was graded on one that you have not seen."
    ),
}


class FeedbackPages:
    def __init__(
        self, master: Master, rubrics: dict[str, dict[str, Published]], worded: Callable[[str], str]
    ) -> None:
        """`worded` puts a rubric's item as it reads in the master's version."""
        self._worded = worded
        self._name, self._rubrics, self._has_suites = master.name, rubrics, master.has_suites
        known = {name: question.title for name, question in master.questions.items()}
        self._titles = {name: titles(book.cells) | known for name, book in master.released.items()}

    def page(
        self,
        notebook: str,
        panels: list[Panel],
        mark: Mark,
        notes: list[str],
        files: Callable[[], Files],
    ) -> str:
        """`files` gives the files beside the notebook that its student may see."""
        graded, rubrics = mark.notebooks[notebook], self._rubrics[notebook]
        comments = {
            n: with_items(self._worded, text) for n, text in graded.comments.items() if text
        }
        graded = graded._replace(comments=graded.comments | comments)
        panels = with_current_tables(panels, rubrics)
        fractions = any((it.automatic or 0) % 1 for it in graded.cells.values())
        known = self._titles[notebook]
        html = page(
            "feedback", notebook=notebook, panels=panels, graded=graded, titles=known,
            notes=[*_about_its_version(mark), *(_with_title(note, known) for note in notes)],
            reasons={name: _reasons(name, graded, notes) for name in graded.cells},
            remarks={name: Remarks.of(text) for name, text in graded.comments.items() if text},
            missed=missed_items(rubrics, graded), fractions=fractions and self._has_suites,
            whole=mark, assignment=self._name, unsettled=_why_not_final(mark),
        )  # fmt: skip
        return with_linked_pictures(html, files)


def _with_title(note: str, titles: dict[str, str]) -> str:
    """A note of --never-lower is stored under its question's id."""
    name, keeps, rest = note.partition(" keeps ")
    return f"{titles.get(name, name)}{keeps}{rest}"


def as_outdated(html: bytes, name: str, mark: Mark) -> bytes:
    """Put today's mark in place of an old page's headline. Only grading can rewrite the rest."""
    if mark.score is None:
        now = f"<b>This mark is not final.</b> {_why_not_final(mark)}"
    else:
        now = f"<b>Your mark for {escape(name)} is {figure(mark.score)} / {mark.max_score:g}.</b>"
    notice = f'<div class="notice" id="outdated">{now} The figures below may be out of date.</div>'
    return _TOP.sub(lambda found: found[1] + notice.encode(), html, count=1)


def _about_its_version(mark: Mark) -> list[str]:
    """It is still said once the instructor has accepted the mark, since it explains the mark."""
    notes = "\n".join(mark.notes)
    return [words for doubt, words in _OF_A_VERSION.items() if re.search(doubt, notes)]


def _why_not_final(mark: Mark) -> str:
    if mark.status.is_final:
        return ""
    if not mark.status.has_marks:
        return "The work has to be graded again."
    if mark.holds:
        return "Your instructor has to check how or when the work was handed in."
    if mark.status is Status.REVIEW and _about_its_version(mark):
        return "Your instructor has to check which version the work is of."
    if mark.status is Status.REVIEW:
        return (
            "The cause of a lost point may be the grader and not your work, so your instructor "
            "will review it."
        )
    if mark.status is Status.WAITING:
        return "Your slip days depend on an earlier assignment, which is not settled yet."
    return "A marker has yet to look at part of it."


def _reasons(name: str, graded: NotebookMarks, notes: list[str]) -> list[str]:
    """Why a mark is not the figure that its tests show, or is more than its points."""
    mark, comment = graded.cells[name], graded.comments.get(name, "")
    automatic, manual = figure(mark.automatic), figure(mark.manual)
    reasons = []
    for note in notes:
        if note.startswith(f"{name} keeps "):  # by --never-lower
            reasons.append(f"The tests have changed, and your work{note.removeprefix(name)}.")
    if mark.automatic is not None and mark.manual not in (None, mark.automatic):
        reasons.append(f"A marker changed this mark to {manual}. The tests gave {automatic}.")
    items = [float(points.replace("−", "-")) for points, _ in Remarks.of(comment).lines]
    listed = figure(sum(items, mark.automatic or 0))
    if items and mark.manual is not None and listed != manual:
        reasons.append(f"The items below come to {listed}. A marker then set the mark to {manual}.")
    if mark.extra and mark.score is not None:
        before = figure(mark.score - mark.extra)
        reasons.append(
            f"This is {before}, plus {figure(mark.extra)} of extra credit from a marker."
        )
    return reasons
