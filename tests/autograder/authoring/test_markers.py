"""A marker that is not quite right is refused by its cell. Prose and comments are left alone."""

from pathlib import Path

import pytest
from nbgrader.converters import GenerateAssignment
from nbgrader.coursedir import CourseDirectory
from traitlets.config import Config

from autograder.authoring.markers import Markers
from autograder.cells import Cell, read_notebook
from autograder.checks.assignment.settings import is_outlined
from autograder.files import write_files
from autograder.kit import shipped_notebooks
from tests.helpers import asserts, autograder, cell, notebook, solution

KINDS = {
    "test": lambda text: asserts("t", text, 1),
    "answer": lambda text: cell(text, "a", solution=True),
    "task": lambda text: cell(text, "k", "markdown", task=True, points=1),
    "essay": lambda text: cell(text, "e", "markdown", solution=True, grade=True, points=1),
    "code": cell,
    "markdown": lambda text: cell(text, kind="markdown"),
    "raw": lambda text: cell(text, kind="raw"),
}
OWN = {
    "ClearSolutions": {"begin_solution_delimeter": "<key>", "end_solution_delimeter": "</key>"},
    "ClearHiddenTests": {
        "begin_test_delimeter": "DEBUT SECRET",
        "end_test_delimeter": "FIN SECRET",
    },
}


def markers(config=None, outlined=False):
    converter = GenerateAssignment(coursedir=CourseDirectory(), config=Config(config or {}))
    return Markers(converter, outlined)


def faulty(table, config=None):
    """Each line is a kind of cell and its text, with | for a new line."""
    course, rows = markers(config), [line.strip().partition(" ") for line in table.split("\n")]
    cells = {row: KINDS[row[0]](row[2].replace("|", "\n")) for row in rows if row[0]}
    return {"".join(row): bool(course.fault_in(Cell.from_json(it))) for row, it in cells.items()}


REFUSED = """
    test ### START HIDDEN TESTS|assert f|### END HIDDEN TESTS
    test ### START HIDDEN TESTS|assert f|### STOP HIDDEN TESTS
    test ### begin hidden tests|assert f|### end hidden tests
    test # Begin Hidden Test|assert f
    test ### BEGIN HIDDEN TEST|assert f|### END HIDDEN TEST
    test ### BEGIN HIDEN TESTS|assert f
    test ### BEIGN HIDDEN TESTS|assert f
    test ### BEGIN  HIDDEN TESTS|assert f
    test ### BEGIN\u00a0HIDDEN TESTS|assert f
    test ### BEGIN_HIDDEN_TESTS|assert f
    test ### BEGINHIDDENTESTS|assert f
    test ### HIDDEN TESTS BEGIN|assert f
    test ### BEGIN HIDDEN|assert f
    test # Start of hidden tests|assert f
    test ### START HIDDEN TESTS (2 points)|assert f
    test assert f|### END HIDDEN TESTS
    test ### BEGIN HIDDEN TESTS|assert f
    test ### BEGIN HIDDEN TESTS|### BEGIN HIDDEN TESTS|### END HIDDEN TESTS
    test ### BEGIN HIDDEN TESTS|assert f|### END SOLUTION
    test # HIDDEN|assert f
    test ## Hidden Test ##|assert f
    test ### BEGIN SOLUTION|x|### END SOLUTION
    test ### AUTO TEST f(1)
    test ### autotest f(1)
    test ### AUTOTSET f(1)
    test ### AUTOTESTS f(1)
    test ### AUTOTEST
    test ### HASH AUTOTEST f(1)
    test ### hashed AUTOTEST f(1)
    test x = 1  ### AUTOTEST x
    code ### AUTOTEST f(1)
    markdown ### AUTOTEST f(1)
    code ### BEGIN HIDDEN TESTS|assert f|### END HIDDEN TESTS
    code ### BEGIN SOLUTON|x = 1|### END SOLUTON
    code x = 1  # SOLUTION
    code // start solution
    answer ### BEGIN HIDDEN TESTS|assert f|### END HIDDEN TESTS
    answer def f():|    ### START SOLUTION HERE|    return 1
    answer x = 1 # SOLUTION NO PROMPT
    answer ### BEGIN SOLUTION|x|### END SOLUTION|y|### END SOLUTION
    answer \"\"\" # BEGIN PROMPT
    raw # BEGIN QUESTION
    raw # BEGIN TESTS
    raw # BEGIN SOLUTION
    task === BEGIN MARKING SCHEME ===|two|=== END MARKING SCHEME ===
    task === Begin markscheme ===|two
    task two|=== END MARK SCHEME ===
    markdown === BEGIN MARK SCHEME ===|two|=== END MARK SCHEME ===
    markdown <!-- begin solution -->
    essay **Begin Solution**
    test ### BEGIN SECRET TESTS|assert f|### END SECRET TESTS
    test # begin private checks|assert f|# end private checks
    test assert f|# --- hidden tests below ---|assert g
    test # Secret test cases:|assert g
    markdown Why?|<!-- BEGIN ANSWER -->|It commutes.|<!-- END ANSWER -->
    markdown Why? <!-- begin model answer --> It commutes. <!-- end model answer -->
    code ### BEGIN ANSWER|x = 1|### END ANSWER
"""
ACCEPTED = """
    test assert f|### BEGIN HIDDEN TESTS|assert g|### END HIDDEN TESTS
    test # HIDDEN TESTS|### BEGIN HIDDEN TESTS|assert g|### END HIDDEN TESTS
    test ### AUTOTEST f(1); f(2)|### HASHED AUTOTEST f(3)
    test # There are hidden tests too|# hidden tests|# Begin tests|# autotest is not used here
    answer # SOLUTION|x = 1
    answer def f():|    ### BEGIN SOLUTION|    return 1  # end of solution|    ### END SOLUTION
    code # Begin hidden layer|# BEGIN HIDDEN LAYER|# end hidden|# Solution|# 2nd solution
    code # Begin solution of the ODE|# Find solution|# send solution
    code # end evolution|# end resolution
    code start_solution = 1|end_solution|# start_solution()|x = "a # SOLUTION"
    code # smart solution|# top solution|# ONE SOLUTION|### BEGIN ANSWER|# begin|# END
    markdown ## Solution|# Hidden tests|Begin your solution with a sketch.|## Mark scheme
    markdown At the end, hidden tests are run.|Problem|and solution|We use AUTOTEST lines.
    code ### BEGIN ANSWER|# YOUR CODE HERE|x = ...|### END ANSWER
    answer # BEGIN ANSWER|### BEGIN SOLUTION|x = 1|### END SOLUTION|# END ANSWER
    essay <!-- BEGIN ANSWER -->|It commutes.|<!-- END ANSWER -->
    test # Hidden tests will try larger numbers|assert f
    markdown ## Hidden tests|Some are hidden.|Begin answer two on a new line, and end answer one.
    task Do it.|=== BEGIN MARK SCHEME ===|two|=== END MARK SCHEME ===
    essay === BEGIN MARK SCHEME ===|two|=== END MARK SCHEME ===
"""


def test_what_is_stray_unpaired_or_nearly_right_is_refused():
    assert [row for row, refused in faulty(REFUSED).items() if not refused] == []


def test_prose_comments_and_sound_markers_are_not():
    assert [row for row, refused in faulty(ACCEPTED).items() if refused] == []


def test_a_course_has_delimiters_of_its_own():
    refused = """
        answer # <KEY>|x|# </KEY>
        answer x|# </key>
        answer ### BEGIN SOLUTION|x|### END SOLUTION
        test ### Debut secret|x|### Fin secret
        test ### DEBUT SECERT|x
        code ### DEBUT SECRET|x|### FIN SECRET
    """
    accepted = "answer # key|# <key>|x|# </key>\ntest # secret|# DEBUT SECRET|x|# FIN SECRET"
    assert [row for row, found in faulty(refused, OWN).items() if not found] == []
    assert not any(faulty(accepted, OWN).values())


@pytest.mark.parametrize("outlined", [False, True])
def test_our_own_notebooks_are_sound(outlined):
    course, paths = markers(outlined=outlined), shipped_notebooks().rglob("*.ipynb")
    for path in (path for path in paths if is_outlined(path.parent) == outlined):
        assert not any(map(course.fault_in, read_notebook("", path.read_bytes()).cells)), path


def test_release_names_each_cell_and_writes_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    hidden = asserts(
        "t", "assert x\n### START HIDDEN TESTS\nassert x == 1\n### END HIDDEN TESTS", 1
    )
    cells = [solution("a", "x = 1"), hidden, cell("x", "notes", remove=True)]
    write_files(Path("source/hw"), {"hw.ipynb": notebook(*cells)})
    said = autograder("release", "hw", "--unproven", status=1)
    assert "In cell 2 (“assert x”) of hw.ipynb, line 2, “### START HIDDEN TESTS”, looks" in said
    assert "In cell 3 (“x”) of hw.ipynb, CoCalc's" in said
    assert not Path("release").exists()
