"""What a student reads first, after real grading."""

import json
from dataclasses import replace

import pytest

from autograder.cells import Cell
from autograder.checks.report.html import question_html, summary_html
from autograder.checks.results import CheckResult, CheckStatus, QuestionResult
from autograder.course.answers import Answers
from autograder.course.master import load_master
from autograder.engine.grader import grade
from autograder.model import Job
from autograder.pages.titles import titles
from tests.helpers import asserts, cell, named, work

TRY_IT = "def main():\n    print(input('How many? '))\nmain()  # try it"


@pytest.fixture(scope="module")
def master(nim):
    return load_master(nim, "nim").with_settings(cell_seconds=0.3)


@pytest.fixture
def book(nim):
    return json.loads(work(nim, "nim")["nim.ipynb"])


def graded(master, book):
    result = grade(master, Job("s", {"nim.ipynb": json.dumps(book).encode()}))
    return result, "".join(panel.html for panel in result.notebooks["nim"].panels)


def add_above(book, grade_id, source):
    book["cells"].insert(book["cells"].index(named(book, grade_id)), cell(source))


def test_a_call_for_input_that_costs_nothing_is_no_error_and_no_repair(master, book):
    add_above(book, "take", TRY_IT)
    result, page = graded(master, book)
    assert (result.status, result.notes, sum(result.scores.values())) == ("graded", [], 100)
    assert "It asks for input here" in page and 'class="error"' not in page


def test_nor_is_it_a_repair_where_points_were_lost_for_another_reason(master, book):
    add_above(book, "take", TRY_IT)
    named(book, "best_move-answer")["source"] = "def best_move(pile): return 9"
    result, _ = graded(master, book)
    assert result.status == "graded"
    assert result.notes[0].startswith("in the cell “def main():” under “")


@pytest.mark.parametrize("statement", ["take = slow()", "take, other = slow()"])
def test_a_statement_that_ran_out_of_time_is_not_called_unattempted(master, book, statement):
    named(book, "take-answer")["source"] = f"def slow():\n    while True: pass\n{statement}"
    result, page = graded(master, book)
    told = result.checks["take"][0]
    assert told.status is CheckStatus.FAILED, told
    assert "take was stopped" in told.message and "time" in told.advice
    assert told.lines == [f"line 3: {statement}"] and "not attempted" not in page


def test_a_question_that_lost_only_hidden_checks_is_not_green(nim):
    assignment = replace(Answers(nim.source("nim")).assignment, show_hidden=False)
    passed = CheckResult("a", "A", False, CheckStatus.PASSED, notes=["one\ntwo"])
    failed = CheckResult("b", "B", True, CheckStatus.FAILED, rule="The rule")
    half = QuestionResult("take", "Take", 2, [passed, failed])
    html = question_html(half, assignment)
    assert "1 passed, 1 failed" in html and '<details class="passed"' not in html
    assert 'class="gk-note failed"' in html and "one<br>two" in html
    assert 'class="gk-bar partly"' in summary_html([half], assignment)
    assert '<details class="passed"' in question_html(replace(half, checks=[passed]), assignment)


def test_an_id_that_nbgrader_made_up_is_no_title():
    first, second, third = (asserts(f"cell-4e3d29f{n}", "", 1) for n in range(3))
    cells = [first, cell("## Sums", kind="markdown"), second, third]
    found = titles(list(map(Cell.from_json, cells)))
    assert list(found.values()) == ["Cell 1", "Sums (part 1)", "Sums (part 2)"]
