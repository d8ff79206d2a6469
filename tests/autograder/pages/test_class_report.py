import json
import re
from base64 import b64decode
from pathlib import Path

from bs4 import BeautifulSoup

from autograder.checks.assignment.settings import Question
from autograder.checks.results import CheckResult, CheckStatus
from autograder.course.master import load_master
from autograder.course.readable_folders import secrets_of
from autograder.course.seeded_bugs import kept_bugs
from autograder.files import write_files
from autograder.marks import CellMark, Mark, Status
from autograder.pages.class_report import Asked, class_report
from autograder.pages.mistakes import CheckTally, SeededBug
from tests.essays import SOURCE, submit
from tests.helpers import autograder, edit, hand_in, work

NO_PILE = """def take(pile, stones):
    if stones not in (1, 2, 3):
        raise ValueError
    return pile - stones"""


def figures(html):
    """Each figure's title and its students, in the order of the page."""
    soup = BeautifulSoup(html, "html.parser")
    roster = [line[0] for line in json.loads(soup.select_one("#roster").text)]
    found = {}
    for button in soup.select("[data-who]"):
        bits = int.from_bytes(b64decode(button["data-who"]), "little")
        found[button["title"]] = [who for n, who in enumerate(roster) if bits >> n & 1]
    return found


def costs(html):
    """Each question's mean loss, and its points."""
    found = re.findall(r"<b>([\d.]+)</b> of (\d+) points lost", html)
    return [(float(lost), int(points)) for lost, points in found]


def test_costs_mistakes_and_students_with_the_bugs_graded_once(quick_course):
    course = quick_course
    for student in ("first-one", "second-one"):
        hand_in(course, "nim", student, work(course, "nim", take=NO_PILE))
    hand_in(course, "nim", "blank", work(course, "nim", take="", best_move=""))
    hand_in(course, "nim", "<b>third", {"third.ipynb": b"{"})
    autograder("grade", "nim", status=1)
    assert "Grading the seeded bugs" in autograder("report", "nim")
    page = Path("reports/nim.html").read_text()
    found = {title.rpartition(": ")[2]: who for title, who in figures(page).items()}
    assert found["The size of the pile is ignored"] == ["first-one", "second-one"]
    assert found["Not attempted"] == found["Struggling"] == found["Marks from 0 to under 10"]
    assert (found["Struggling"], found["Unreadable"]) == (["blank"], ["<b>third"])
    # Of three students, one loses all of both questions, and two lose a quarter of take's 40.
    assert costs(page) == [((40 + 10 + 10) / 3, 40), (60 / 3, 60)]
    assert "<b>third" not in page

    assert "Grading" not in autograder("report", "nim", "--anonymous")
    anonymous = Path("reports/nim-anonymous.html").read_text()
    assert "The size of the pile is ignored" in anonymous
    assert not re.search("first-one|third|blank|<script|data-who", anonymous)
    assert Path("reports/nim.html").read_text() == page
    assert set(Path("logs/nim/seeded-bugs.json").resolve().parents) & set(secrets_of(course))

    autograder("report", "nim", "--student", "first-one")
    assert "take(2, 3)" in Path("reports/nim-student-first-one.html").read_text()
    feedback = Path("feedback/first-one/nim/nim.html").read_text()
    assert "Taking more than the pile holds" in feedback
    assert "take(2, 3)" not in feedback
    assert "with the hidden checks counted" in feedback
    assert "no student 'two'" in autograder("report", "nim", "--student=two", status=1)

    source = load_master(course, "nim").source_digest
    assert kept_bugs(course.root, "nim", source)
    assert kept_bugs(course.root, "nim", source, ("reports",)) is None  # with other data to read

    edit(course.source("nim") / "hidden/bugs.toml", "is ignored", "is forgotten")
    assert kept_bugs(course.root, "nim", load_master(course, "nim").source_digest) is None


def test_plain_tests_rubrics_and_overrides(quick_course):
    course = quick_course
    write_files(course.folder("source", "lab"), {"lab.ipynb": SOURCE})
    autograder("release", "lab", "--unproven")
    for student, a in {"ann": "x = 3", "bob": "x = 1", "cat": "x = 0", "dan": "y = 1"}.items():
        submit(course, student, "" if student == "dan" else "Because.", a)
    submit(course, "eve", "Not marked yet.")
    autograder("grade", "lab")
    with course.gradebook() as gradebook:
        for student, cell, score, comment in [
            ("ann", "why", 10, "- (+6) Both signs\n- (+4) Zero"),
            ("bob", "why", 5, "- (+6) Both signs\n- (−1) Copied from Ann"),
            ("cat", "why", 7, None),
            ("cat", "ta", 20, None),
            ("ann", "ta", 15, None),
        ]:
            gradebook.find_grade(cell, "lab", "lab", student).manual_score = score
            if comment:
                gradebook.find_comment(cell, "lab", "lab", student).manual_comment = comment
        gradebook.db.commit()
    autograder("report", "lab")
    page = Path("reports/lab.html").read_text()
    # On ta, five students lose 5, 20, 0, 20 and 0. On why, four marked ones lose 0, 5, 3 and 10.
    assert costs(page) == [(45 / 5, 20), (18 / 4, 10)]
    expected = {
        "ta: Fails: assert x >= 2": ["bob"],
        "ta: NameError: assert x >= 2": ["dan"],
        "ta: A marker lowered the mark": ["ann"],
        "ta: changed by a marker": ["ann", "cat"],
        "Why: Did not earn: Zero (+4)": ["bob"],
        "Why: Copied from Ann (−1)": ["bob"],
        "Why: Given 7 of 10": ["cat"],
        "Why: Not attempted": ["dan"],
        "Why: not marked yet": ["eve"],
        "Struggling": ["bob", "dan"],
    }
    assert {title: figures(page).get(title) for title in expected} == expected
    autograder("report", "lab", "--anonymous")
    assert "Copied from … (−1)" in Path("reports/lab-anonymous.html").read_text()


def failing(*ids, of=4):
    status = {True: CheckStatus.FAILED, False: CheckStatus.PASSED}
    return [CheckResult(str(n), f"Check {n}", False, status[n in ids]) for n in range(of)]


def test_unknown_mistakes_gather_under_the_check_that_they_share():
    questions = {name: Question(name, name.upper(), 4, ()) for name in "pq"}
    bug = SeededBug("Off by one", "p", {"p": frozenset("0"), "q": frozenset("3")})
    tally = CheckTally(questions, [bug])
    for student, ids in {"a": (0, 2), "b": (1, 2), "c": (2, 3), "d": (1,)}.items():
        tally.add(student, {"q": failing(*ids)})
    tally.add("e", {"p": failing(0), "q": failing(3)})
    assert {m.title: m.students for m in tally.mistakes("q", list("abcde"))} == {
        "Fails: Check 2": ["a", "b", "c"],
        "Fails: Check 1": ["d"],
        "Follows from a mistake in “P”": ["e"],
    }


def test_the_page_is_small_for_two_thousand_students():
    tally, asked, marks = CheckTally({}, []), Asked("q", "Q", 60), []
    for number in range(2000):
        who, score = f"student-{number:04}", number % 60
        tally.add(who, {"q": failing(*range(score, 60), of=60)})
        asked.marks[who] = CellMark(60, score)
        marks.append(
            Mark(who, "Simulated", "Student", "", Status.GRADED, score, score, 60, 0, [], {})
        )
    page = class_report("big", marks, [asked], tally, None, None)
    assert len(page) < 250_000
    assert figures(page)["Struggling"] == [m.student for m in marks if m.score < 30]
