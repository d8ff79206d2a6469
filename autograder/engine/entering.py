"""Put each notebook's marks, notes and doubts into a submission's result."""

from pathlib import Path

from autograder.cells import Cell
from autograder.files import Files
from autograder.marks import Status
from autograder.model import Graded, Master, Result
from autograder.pages.panels import panels
from autograder.pages.titles import titles
from autograder.submissions.blanks import their_own, unanswered_cells
from autograder.submissions.finding import Found
from autograder.submissions.misplaced import Misplaced, Unrun
from autograder.submissions.mistaken import meant_for
from autograder.submissions.rebuilding import as_notebook
from autograder.submissions.repairs import answered_again

from .doubts import Doubter, in_words, lacked_a_file, other_rules
from .runs import Run
from .showing import Shown


class Entering:
    def __init__(
        self,
        result: Result,
        master: Master,
        own_folder: Path,
        found: dict[str, Found],
        files: Files,
    ) -> None:
        self._result, self._master, self._own_folder = result, master, own_folder
        self._found, self._files = found, files

    def _prefixed(self, name: str, lines: list[str]) -> list[str]:
        prefix = f"{name}.ipynb: " if len(self._master.notebooks) > 1 else ""
        return [prefix + line for line in lines]

    def enter(self, name: str, marked: Run, shown: Shown, restored: list[str]) -> None:
        result, master, found = self._result, self._master, self._found[name]
        cells, released = [ran.cell for ran in shown.run.ran], master.released[name].cells
        own_files = their_own(self._files, master.data | master.kit)
        unanswered, elsewhere = unanswered_cells(cells, released, own_files)
        repairs = found.repairs + restored + marked.repairs
        late = answered_again(marked.given, released) if marked.suspects else []
        if (repairs or marked.forgiving) and not result.doubts:
            result.status = Status.REPAIRED
        self._doubt(name, marked)
        misplaced = Misplaced(master, name, marked.given, self._found, self._files)
        for cell, writings in self._unseen(misplaced, marked, unanswered):
            if cell.is_test:
                self._hold_for(name, cell, writings)
            else:
                where = writings[0].where
                elsewhere.append(
                    f"{cell.grade_id} is blank, but is left for the marker: see {where}"
                )
            place = cell.origin or 0
            answers = misplaced.answers_for(place) or [place]
            blank = [released[n].grade_id for n in answers]
            unanswered = [each for each in unanswered if each not in blank]
            cells = _with_below(cells, answers[-1], writings)
        notes = found.notes + repairs + shown.run.stops + late + elsewhere
        result.notes += self._prefixed(name, notes)
        scores = {
            test: marked.scores.get(test, 0.0 if test in unanswered else None)
            for cell in cells
            if cell.has_points and (test := cell.grade_id)
        }
        notebook = as_notebook(cells, master.notebooks[name])
        drawn = panels(notebook, name, master)
        result.notebooks[name] = Graded(notebook.to_bytes(), scores, unanswered, drawn)
        for question in (each for each in shown.results.values() if each.name in scores):
            result.checks[question.name] = [check.condensed() for check in question.checks]

    def enter_absent(self, name: str) -> None:
        cells = self._master.released[name].cells
        self._result.notes.append(f"{name}.ipynb was not submitted, and scores 0")
        scores = {cell.grade_id: 0.0 for cell in cells if cell.has_points}
        self._result.notebooks[name] = Graded(b"", dict(scores), [], [])
        misplaced = Misplaced(self._master, name, [], self._found, self._files)
        for place, cell in enumerate(cells):
            if cell.has_points and cell.points and (writings := misplaced.near(place, [])):
                self._hold_for(name, cell, writings)

    def _hold_for(self, name: str, cell: Cell, writings: list[Unrun]) -> None:
        """The question is called what feedback calls it."""
        question = self._master.questions.get(cell.grade_id)
        headings = titles(self._master.released[name].cells)
        title = question.title if question else headings.get(cell.grade_id, cell.grade_id)
        places = ", and in ".join(list(dict.fromkeys(writing.where for writing in writings))[:3])
        reason = f"the answer to {title} may be in {places}, which was not run"
        self._result.doubt(self._prefixed(name, [reason]))

    def _doubt(self, name: str, run: Run) -> None:
        result, found = self._result, self._found[name]
        saved, released = found.notebook.cells, self._master.released[name].cells
        doubter = Doubter(self._master, self._own_folder, saved)
        doubts = list(doubter.about(run))
        if run.suspects:
            doubts += other_rules(released, saved)
        if other := meant_for(found.notebook, self._master, name):
            doubts += [f"{found.path} looks like {other}'s notebook"] * self._may_have_lost(run)
        result.doubt(self._prefixed(name, doubts))
        if lacked_a_file(run):  # which an earlier notebook may have been kept from writing
            result.doubt(f"in an earlier notebook, {obstacle}" for obstacle in result.obstacles)
        obstacles = dict.fromkeys(obstacle for ran in run.ran for obstacle in ran.obstacles)
        result.obstacles += map(in_words, filter(doubter.is_ours, obstacles))

    @staticmethod
    def _may_have_lost(run: Run) -> bool:
        return bool(run.suspects) or not run.scores

    @staticmethod
    def _unseen(
        misplaced: Misplaced, run: Run, unanswered: list[str]
    ) -> list[tuple[Cell, list[Unrun]]]:
        """The cells that lose points or are blank, with what may answer each."""
        found = []
        for ran in (ran for ran in run.ran if ran.cell.has_points):
            cell, place = ran.cell, ran.cell.origin or 0
            if ran.lost_points or cell.grade_id in unanswered:
                found.append((cell, misplaced.near(place, ran.missing)))
        return [(cell, writings) for cell, writings in found if writings]


def _with_below(cells: list[Cell], answer: int, writings: list[Unrun]) -> list[Cell]:
    """Just below an answer is where the desk looks for more of it."""
    there = {cell.source for cell in cells}
    added = [it.as_cell() for it in writings if it.text and it.text not in there]
    place = next(n for n, cell in enumerate(cells) if cell.origin == answer) + 1
    return [*cells[:place], *(cell for cell in added if cell.source not in there), *cells[place:]]
