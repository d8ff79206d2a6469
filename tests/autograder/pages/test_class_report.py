import re
from pathlib import Path

from tests.helpers import autograder, hand_in, work


def test_the_report_groups_students_under_the_bug_that_they_share(course):
    for student in ("first-one", "second-one"):
        hand_in(course, "bounty", student, work(course, "bounty", bug="Up goes down"))
    hand_in(course, "bounty", "<b>third", {"third.ipynb": b"{"})
    autograder("grade", "bounty", status=1)
    autograder("report", "bounty")
    page = Path("reports/bounty.html").read_text()
    assert re.findall(r"<b>(\d+) students?</b>, (.*):\s*<b>(.*?)</b>", page) == [
        ("2", "Moving", "Up goes down")
    ]
    for words in [
        "first-one, second-one",
        "&lt;b&gt;third",
        "Unreadable",
        "Player at (4, 7)",
        "(hidden)",
    ]:
        assert words in page
    autograder("report", "bounty", "--anonymous")
    assert not re.search("first-one|third", Path("reports/bounty-anonymous.html").read_text())
    assert Path("reports/bounty.html").read_text() == page


def test_a_marker_sees_the_hidden_cases_that_feedback_leaves_out(course):
    hand_in(course, "bounty", "one", work(course, "bounty", bug="All ten columns"))
    autograder("grade", "bounty")
    autograder("report", "bounty", "--student", "one")
    feedback = Path("feedback/one/bounty/bounty.html").read_text()
    assert "Game([(9, 9)]" in Path("reports/bounty-student-one.html").read_text()
    assert "Each game has grids of its own." in feedback
    assert "Game([(9, 9)]" not in feedback
    assert "No checks are stored for two" in autograder(
        "report", "bounty", "--student", "two", status=1
    )
