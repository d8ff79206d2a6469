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
