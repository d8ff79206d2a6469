"""Put each notebook's marks, notes and doubts into a submission's result."""

from dataclasses import dataclass
from pathlib import Path

from autograder.cells import Cell, is_notebook
from autograder.files import Files
from autograder.marks import Status
from autograder.model import Graded, Master, Result
from autograder.pages.panels import panels
from autograder.pages.titles import titles
from autograder.runtime.folders import MOST_KEPT_BYTES, MOST_KEPT_FILES, Written
from autograder.submissions.blanks import left_for_the_marker, their_own, unanswered_cells
from autograder.submissions.finding import Found
from autograder.submissions.misplaced import Misplaced
from autograder.submissions.mistaken import meant_for
from autograder.submissions.rebuilding import Sources, as_notebook
from autograder.submissions.repairs import answered_again
from autograder.submissions.unrun import Unrun

from .doubts import (
    Doubter,
    errors_of_a_script,
    in_words,
    lacked_a_file,
    other_rules,
    programs_elsewhere,
)
from .runs import Run
from .showing import Shown


@dataclass
class Entering:
    result: Result
    master: Master
    own_folder: Path  # the grader's
    found: dict[str, Found]
    files: Files  # as they were handed in

    def enter(self, name: str, marked: Run, shown: Shown, restored: list[str]) -> None:
        result, master, found = self.result, self.master, self.found[name]
        repairs = found.repairs + restored + marked.repairs
        sources = Sources.of(found.notebook, master, name)
        if (repairs or marked.gained) and not result.doubts:
            result.status = Status.REPAIRED
        self._doubt(name, marked, sources)

        cells, unanswered, elsewhere = self._look_for_answers(name, marked, shown)
        late = answered_again(marked.given, sources) if marked.suspects else []
        # A stop that cost nothing is shown only in its own cell.
        stops = shown.run.stops(sources) if marked.suspects or marked.gained else []
        notes = found.notes + repairs + stops + late + elsewhere
        result.notes += self._prefixed(name, notes)

        scores: dict[str, float | None] = {}
        for grade_id in (cell.grade_id for cell in cells if cell.has_points and cell.grade_id):
            scores[grade_id] = marked.scores.get(grade_id, 0.0 if grade_id in unanswered else None)
        notebook = as_notebook(cells, master.notebooks[name])
        drawn = panels(notebook, name, master)
        result.notebooks[name] = Graded(notebook.to_bytes(), scores, unanswered, drawn)
        for question in shown.results.values():
            if question.name in scores:
                result.checks[question.name] = [check.condensed() for check in question.checks]

    def enter_absent(self, name: str) -> None:
        cells = self.master.released[name].cells
        self.result.notes.append(f"{name}.ipynb was not submitted, and scores 0")
        scores = {cell.grade_id: 0.0 for cell in cells if cell.has_points}
        self.result.notebooks[name] = Graded(b"", dict(scores), [], [])
        misplaced = Misplaced(self.master, name, [], self.found, self.files)
        for place, cell in enumerate(cells):
            if cell.has_points and cell.points and (writings := misplaced.near(place, [])):
                self._hold_for(name, cell, writings)

    def enter_files(self, written: Written) -> None:
        self.result.written, too_much = written
        if too_much:
            self.result.notes.append(
                f"{len(too_much)} file(s) that it wrote, such as {too_much[0]}, were not kept: "
                f"the limit is {MOST_KEPT_FILES:,} files and {MOST_KEPT_BYTES // 2**20} MB"
            )

    def _doubt(self, name: str, run: Run, sources: Sources) -> None:
        result, found = self.result, self.found[name]
        saved, released = found.notebook.cells, self.master.released[name].cells
        doubter = Doubter(self.master, self.own_folder, sources)
        doubts = [*found.doubts, *doubter.about(run)]
        if run.suspects:
            doubts += other_rules(released, saved)
            doubts += found.doubts_if_it_loses
            doubts += programs_elsewhere(run, sources)
            if not is_notebook(found.path):
                doubts += errors_of_a_script(found.path, run)
        may_have_lost = run.suspects or not run.scores
        if may_have_lost and (other := meant_for(found.notebook, self.master, name)):
            doubts.append(f"{found.path} looks like {other}'s notebook")
        result.doubt(self._prefixed(name, doubts))
        if lacked_a_file(run):  # which an earlier notebook may have been kept from writing
            result.doubt(f"in an earlier notebook, {obstacle}" for obstacle in result.obstacles)
        obstacles = dict.fromkeys(obstacle for ran in run.ran for obstacle in ran.obstacles)
        result.obstacles += map(in_words, filter(doubter.is_ours, obstacles))

    def _look_for_answers(
        self, name: str, marked: Run, shown: Shown
    ) -> tuple[list[Cell], list[str], list[str]]:
        """Where a cell lost points or is blank, its answer may be in something that was not run.

        Gives the cells with any such writing added, the ids of the answers that are truly blank,
        and notes for the marker.
        """
        cells, released = [ran.cell for ran in shown.run.ran], self.master.released[name].cells
        own_files = their_own(self.files, self.master.data | self.master.kit)
        blank, notes = unanswered_cells(cells, released, own_files)
        misplaced = Misplaced(self.master, name, marked.given, self.found, self.files)
        answered_elsewhere: set[str] = set()
        for ran in marked.ran:
            cell, place = ran.cell, ran.cell.origin or 0
            if not cell.has_points or not (ran.lost_points or cell.grade_id in blank):
                continue
            writings = misplaced.near(place, ran.missing)
            if not writings:
                continue
            if cell.is_test:
                self._hold_for(name, cell, writings)
            else:
                notes.append(left_for_the_marker(cell, released, writings[0].where))
            answers = misplaced.answers_for(place) or [place]
            answered_elsewhere.update(released[n].grade_id for n in answers)
            cells = _with_below(cells, answers[-1], writings)
        return cells, [each for each in blank if each not in answered_elsewhere], notes

    def _hold_for(self, name: str, cell: Cell, writings: list[Unrun]) -> None:
        """The question is called what feedback calls it."""
        question = self.master.questions.get(cell.grade_id)
        headings = titles(self.master.released[name].cells)
        title = question.title if question else headings.get(cell.grade_id, cell.grade_id)
        places = ", and in ".join(list(dict.fromkeys(writing.where for writing in writings))[:3])
        reason = f"the answer to {title} may be in {places}, which was not run"
        self.result.doubt(self._prefixed(name, [reason]))

    def _prefixed(self, name: str, lines: list[str]) -> list[str]:
        prefix = f"{name}.ipynb: " if len(self.master.notebooks) > 1 else ""
        return [prefix + line for line in lines]


def _with_below(cells: list[Cell], answer: int, writings: list[Unrun]) -> list[Cell]:
    """Just below an answer is where the desk looks for more of it."""
    there = {cell.source for cell in cells}
    added = [it.as_cell() for it in writings if it.text and it.text not in there]
    place = next(n for n, cell in enumerate(cells) if cell.origin == answer) + 1
    return [*cells[:place], *(cell for cell in added if cell.source not in there), *cells[place:]]
