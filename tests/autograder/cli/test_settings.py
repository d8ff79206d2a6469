"""Commands follow nbgrader's own settings, however a course writes them."""

import pytest
from nbgrader.plugins import LateSubmissionPlugin

from tests.helpers import autograder, cell, configure, hand_in, notebook, read_csv, work


@pytest.mark.parametrize(
    "setting",
    [
        "c.LateSubmissionPlugin.penalty_method = 'zero'",
        "c.AssignLatePenalties.LateSubmissionPlugin.penalty_method = 'zero'",
        "from nbgrader.preprocessors.latesubmissions import LateSubmissionPlugin as Policy\n"
        "Policy.late_submission_penalty = lambda self, student, score, seconds: score",
    ],
    ids=["plain", "nested", "by code"],
)
def test_a_late_policy_counts_however_it_is_set(quick_course, monkeypatch, setting):
    # The last setting replaces this method, and monkeypatch puts it back.
    method = LateSubmissionPlugin.late_submission_penalty
    monkeypatch.setattr(LateSubmissionPlugin, "late_submission_penalty", method)
    hand_in(
        quick_course,
        "nim",
        "s1",
        work(quick_course, "nim") | {"timestamp.txt": b"2030-01-02 00:00:00"},
    )
    autograder("grade", "nim")
    autograder("due", "nim", "2030-01-01 00:00", "--timezone", "UTC")
    configure(setting)
    autograder("export", "nim")
    header, row = read_csv("nim-marks.csv")
    assert float(row[header.index("score")]) == 0


def test_a_changed_header_makes_marks_out_of_date(quick_course):
    (quick_course.root / "top.ipynb").write_bytes(notebook(cell("x = 1")))
    configure("c.GenerateAssignment.IncludeHeaderFooter.header = 'top.ipynb'")
    hand_in(quick_course, "nim", "s1", work(quick_course, "nim"))
    autograder("grade", "nim")
    assert "changed since grading" not in autograder("status", "nim")
    (quick_course.root / "top.ipynb").write_bytes(notebook(cell("x = 2")))
    assert "changed since grading" in autograder("status", "nim")
