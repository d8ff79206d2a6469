"""A command imports little of nbgrader, and yet a course's settings may use any of it."""

import pytest

from tests.helpers import ROOT, cell, configure, hand_in, notebook, read_csv, run, work


@pytest.fixture
def graded(course):
    hand_in(course, "nim", "s1", work(course, "nim") | {"timestamp.txt": b"2030-01-02 00:00:00"})
    run("autograder", "grade", "nim")
    return course


def test_a_worker_loads_our_hidden_suites_without_nbgrader():
    script = (
        "import sys, pathlib, autograder.engine.pools\n"
        "from autograder.checks.suites.suite import Assignment, Suite\n"
        "for path in sys.argv[1:]: Suite(Assignment.load(pathlib.Path(path)), hidden=True)\n"
        "print(len(sys.argv[1:]), sys.modules.keys() & {'nbgrader', 'nbformat', 'sqlalchemy'})"
    )
    ours = [str(path.parent) for path in ROOT.glob("notebooks/*/assignment.toml")]
    assert run("python", "-c", script, *ours).strip() == "4 set()"


@pytest.mark.parametrize(
    "setting",
    [
        "c.LateSubmissionPlugin.penalty_method = 'zero'",
        "c.AssignLatePenalties.LateSubmissionPlugin.penalty_method = 'zero'",
        "from nbgrader.preprocessors.latesubmissions import LateSubmissionPlugin as Policy\n"
        "import nbformat.v4, nbgrader, requests\n"
        "assert nbgrader.__version__ and nbgrader.apps.NbGraderAPI and nbformat.read\n"
        "assert requests.exceptions.HTTPError\n"
        "Policy.late_submission_penalty = lambda self, student, score, seconds: score",
    ],
    ids=["plain", "nested", "by code"],
)
def test_a_late_policy_counts_however_it_is_set(graded, setting):
    run("autograder", "due", "nim", "2030-01-01 00:00", "--timezone", "UTC")
    configure(setting)
    run("autograder", "export", "nim")
    header, row = read_csv(graded.root / "nim-marks.csv")
    assert float(row[header.index("score")]) == 0


def test_a_changed_header_makes_marks_out_of_date(course):
    (course.root / "top.ipynb").write_bytes(notebook(cell("x = 1")))
    configure("c.GenerateAssignment.IncludeHeaderFooter.header = 'top.ipynb'")
    hand_in(course, "nim", "s1", work(course, "nim"))
    run("autograder", "grade", "nim")
    assert "changed since grading" not in run("autograder", "status", "nim")
    (course.root / "top.ipynb").write_bytes(notebook(cell("x = 2")))
    assert "changed since grading" in run("autograder", "status", "nim")
