"""Refuse a marker line that nbgrader would pass over, or would not read as its author meant."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from nbgrader import preprocessors as steps
from nbgrader.converters import GenerateAssignment

from autograder.cells import Cell, read_notebook
from autograder.checks.assignment.outline import checked_in
from autograder.checks.assignment.settings import is_outlined
from autograder.checks.report.cell_names import by_number
from autograder.course.folder import Course
from autograder.errors import KitError, Unreadable

from .near_markers import (
    comment_in,
    heads_hidden_tests,
    is_like_hashed,
    looks_like_a_delimiter,
    looks_like_an_autotest,
    looks_like_otters_tag,
    opens_a_secret,
)
from .otter.reading import is_otters


class Region(NamedTuple):
    begin: str
    end: str
    home: str  # the kind of cell that it belongs in
    is_at_home: Callable[[Cell], bool]


class Markers:
    """As one course spells them. Headings give an `outlined` notebook's cells their kinds."""

    def __init__(self, converter: GenerateAssignment, outlined: bool) -> None:
        solutions = steps.ClearSolutions(parent=converter)
        tests = steps.ClearHiddenTests(parent=converter)
        scheme = steps.ClearMarkScheme(parent=converter)
        self._autotests = steps.InstantiateTests(parent=converter)
        self._outlined = outlined
        self._solution = Region(
            solutions.begin_solution_delimeter,
            solutions.end_solution_delimeter,
            "an answer cell",
            lambda cell: outlined or cell.is_answer or not solutions.enforce_metadata,
        )
        self._tests = Region(
            tests.begin_test_delimeter,
            tests.end_test_delimeter,
            "a test cell",
            lambda cell: self._is_graded(cell) or not tests.enforce_metadata,
        )
        self._scheme = Region(
            scheme.begin_mark_scheme_delimeter,
            scheme.end_mark_scheme_delimeter,
            "a task cell",
            lambda cell: (cell.is_task and not outlined) or not scheme.enforce_metadata,
        )
        self._regions = [self._solution, self._tests, self._scheme]

    def _is_graded(self, cell: Cell) -> bool:
        graded = checked_in(cell) if self._outlined else cell.marking.get("grade")
        return bool(graded) and cell.is_code

    def fault_in(self, cell: Cell) -> str | None:
        """The first, since those after it may only follow from it."""
        if cell.marking.get("remove"):
            return "CoCalc's “instructor only” setting would not keep it from students. Delete it"
        opened: list[tuple[Region, str]] = []
        given = []  # the lines that students get
        for number, line in enumerate(cell.source.split("\n"), start=1):
            place = f"line {number}, “{line.strip()[:80]}”,"
            inside = [region for region, _ in opened]
            if region := next((r for r in self._regions if r.begin in line), None):
                if region in inside:
                    return f"{place} comes before the {region.end} of the one above it"
                goes_anyway = region == self._scheme and self._is_cleared(cell, inside)
                if not (region.is_at_home(cell) or goes_anyway):
                    return f"{place} belongs in {region.home}, and this is not one"
                opened.append((region, place))
            elif region := next((r for r in self._regions if r.end in line), None):
                if region not in inside:
                    return f"{place} has no {region.begin} above it in its cell"
                if (last := opened.pop()[0]) != region:
                    return f"{place} comes before the {last.end} of the region inside it"
            elif problem := self._misspelling(cell, line, inside) or self._autotest(cell, line):
                return f"{place} {problem}"
            elif not (inside or self._is_cleared(cell, inside)):
                given.append(line)
        for region, place in opened:
            return f"{place} has no {region.end} below it in its cell"
        return self._home_made(cell, "\n".join(given))

    def _home_made(self, cell: Cell, given: str) -> str | None:
        line = opens_a_secret(given)
        if not line and cell.is_code and self._tests.begin not in cell.source:
            line = heads_hidden_tests(given)
        return line and (
            f"“{line[:80]}” hides nothing, so students would get what follows it. Reword it, or "
            f"use {self._solution.begin} in an answer cell or {self._tests.begin} in a test cell"
        )

    def _is_cleared(self, cell: Cell, inside: list[Region]) -> bool:
        """Whether a line goes with the solution. An answer with no markers goes whole."""
        whole = cell.is_answer and self._solution.begin not in cell.source
        return whole or self._solution in inside

    def _misspelling(self, cell: Cell, line: str, inside: list[Region]) -> str | None:
        comment = comment_in(line, cell.is_code)
        delimiters = [word for region in self._regions for word in (region.begin, region.end)]
        if looks_like_a_delimiter(comment, delimiters) or (
            not inside and self._is_otters(cell, line, comment)
        ):
            return (
                "looks like a marker, and nbgrader would not know it. "
                f"Reword it, or write exactly one of: {', '.join(delimiters)}"
            )
        return None

    def _is_otters(self, cell: Cell, line: str, comment: str) -> bool:
        if cell.kind == "raw" and comment.strip("# ") in ("BEGIN QUESTION", "END QUESTION"):
            return True
        marked = any(region.begin in cell.source for region in self._regions)
        only_a_title = comment == line.strip() and (marked or self._is_cleared(cell, []))
        return cell.is_code and not only_a_title and looks_like_otters_tag(comment)

    def _autotest(self, cell: Cell, line: str) -> str | None:
        word, hashed = self._autotests.autotest_delimiter, self._autotests.hashed_delimiter
        comment = comment_in(line, cell.is_code)
        before, found, after = comment.partition(word)
        spelling = f"is not quite a marker. Write a line such as: ### {word} f(1)"
        if not (found and cell.is_code and comment == line.strip()):
            nearly = not comment[:1].isalnum() and looks_like_an_autotest(comment, word, hashed)
            if nearly and not cell.is_code:
                return "belongs in a test cell, and this is not one"
            return spelling if nearly else None
        if not self._is_graded(cell) and self._autotests.enforce_metadata:
            return "belongs in a test cell, and this is not one"
        if hashed not in before and any(is_like_hashed(each, hashed) for each in before.split()):
            return f"would show its answer. Write exactly: {hashed} {word}"
        return None if after[:1].isspace() else spelling


def require_sound_markers(course: Course, name: str) -> None:
    converter = GenerateAssignment(coursedir=course.folders, parent=course.app)
    around, folder = steps.IncludeHeaderFooter(parent=converter), course.source(name)
    shared = [course.root / path for path in (around.header, around.footer) if path]
    faults = [
        *_faults(Markers(converter, is_outlined(folder)), sorted(folder.glob("*.ipynb"))),
        *_faults(Markers(converter, False), [path for path in shared if path.is_file()]),
    ]
    if faults:
        raise KitError("\n".join([*faults, f"{name} is not ready, and nothing was released."]))


def _faults(markers: Markers, paths: list[Path]) -> Iterator[str]:
    for path in paths:
        try:
            cells = read_notebook(path.name, path.read_bytes()).cells
        except Unreadable as error:
            raise KitError(f"{error}. Correct it, in {path.parent}.") from None
        if is_otters(cells):
            yield (
                f"{path.name} is an otter-grader master notebook. Move its folder out of the "
                f"course's source, and convert it: autograder new NAME --from FOLDER/{path.name}"
            )
            continue
        for number, cell in enumerate(cells, start=1):
            if fault := markers.fault_in(cell):
                yield f"In {by_number(number, cell)} of {path.name}, {fault}."
