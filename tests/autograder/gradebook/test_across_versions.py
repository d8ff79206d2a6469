"""Feedback, the desk, the report and the search for copies, when each student has a version."""

import json
from contextlib import closing
from pathlib import Path

import pytest

from autograder.authoring.supplying import supply_kit
from autograder.course.master import load_master
from autograder.course.own_submissions import submission
from autograder.course.versions import Versions
from autograder.desk.desk import HELD, Desk
from autograder.desk.frames import answer_frame
from autograder.desk.view import view_of
from autograder.gradebook.class_marks import class_marks
from autograder.gradebook.reporting import report_on, report_on_student
from autograder.marks import Status
from autograder.similarity.comparison import compare
from tests.helpers import answer_of, autograder, edit, hand_in, release_shop

ASKED = """## Is version.price dear? (2 points)

| Points | Rubric |
|---|---|
| 1 | Mentions version.price pence |
| 1 | Compares it with version.bulk |"""
MODEL = "Costing version.price pence:\n### BEGIN SOLUTION\nYes, version.price is.\n### END SOLUTION"
CASES = '''

@pytest.mark.question("bill")
@pytest.mark.parametrize("count", [version.bulk, version.bulk + 1])
def test_cases(student, count):
    """One is free from version.bulk on."""
    assert student.bill(count) == (count - 1) * version.price
'''
LONG = """def bill(count):
    total, left = 0, [{price}] * count
    while left and total >= -{price}:
        total += left.pop() % ({price} + 1) or {price}
    extra = {{True: {price}, False: 0}}[count >= {bulk}]
    assert extra in [0, {price}] and {bulk} > 0 or not {price}
    for step in range({bulk}, {bulk} + 1):
        total = max(total - extra, -{price} * step, -{bulk})
    return total"""


def shop(course, students):
    autograder("new", "shop", "--template", "versions")
    source = course.source("shop")
    edit(source / "hidden/versions.py", "11, 99", "10**5, 10**6")
    edit(source / "hidden/versions.py", "4, 12", "10**4, 10**5")
    edit(source / "shop.ipynb", "## The bill", "## The bill at version.price")
    book = json.loads((source / "shop.ipynb").read_text())
    book["cells"][-1:-1] = [
        {"cell_type": "markdown", "id": name, "metadata": {}, "source": text}
        for name, text in [("asked", ASKED), ("dear", MODEL)]
    ]
    (source / "shop.ipynb").write_text(json.dumps(book))
    with (source / "test_shop.py").open("a") as suite:
        suite.write(CASES)
    supply_kit(source)
    Path("imports").mkdir(exist_ok=True)
    Path("imports/secret.json").write_text(json.dumps({"format": 1, "secret": "00"}))
    release_shop(course, students)
    master = load_master(course, "shop")
    return master, {s: Versions(course, master).master_of(s) for s in students}


def work(own, code, words=None):
    bill, _, dear = (cell.grade_id for cell in own.released["shop"].cells if cell.is_answer)
    return submission(own, {bill: code} | ({dear: words} if words else {}))


@pytest.mark.slow
def test_marking_and_reporting(quick_course):
    course = quick_course
    example, own = shop(course, ["ada", "bob", "cy", "di", "ed"])
    price = {student: it.version.values["price"] for student, it in own.items()}
    for student, words in [("ada", "Yes."), ("bob", "Yes."), ("cy", None), ("di", None)]:
        never_free = f"def bill(count):\n    return count * {price[student]}"
        hand_in(course, "shop", student, work(own[student], never_free, words))
    hand_in(course, "shop", "ed", answer_of(course, "ada"))
    autograder("grade", "shop")

    def has_only_their_own(student, page):
        others = {*price.values(), example.version.values["price"]} - {price[student]}
        return price[student] in page and not any(it in page for it in [*others, "version.price"])

    def feedback(student):
        return (course.folder("feedback", "shop", student) / "shop.html").read_text()

    assert has_only_their_own("ada", feedback("ada"))
    assert has_only_their_own("bob", report_on_student(course, "shop", "bob"))

    with closing(Desk(course, "shop", "marker")) as desk:
        dear = next(iter(desk.questions.values()))
        assert dear.title == "Is version.price dear?"
        desk.go_question(dear.name)
        piles = sorted(pile.students for pile in desk.piles())
        assert piles == [["ada"], ["bob"], ["cy", "di"], ["ed"]]
        assert has_only_their_own("bob", answer_frame(desk.index, "bob", dear))
        for student in ("ada", "bob", "cy"):
            desk.go_student(student)
            desk.go_alone(dear.name)
            desk.act("tick", desk.turn, "1")
        desk.go_question(HELD)
        assert "ada" not in str(view_of(desk)["reasons"])
        desk.go_names()
        assert "the version of ada" in str(view_of(desk)["reasons"])

    for student in ("ada", "bob"):
        assert has_only_their_own(student, feedback(student))
        assert feedback(student).count(f"Mentions {price[student]} pence") == 2
        assert "changed after its release" not in feedback(student)
    release_shop(course, ["flo"])
    autograder("grade", "shop", "--force")
    assert {m.status for m in class_marks(course, "shop") if m.student < "e"} == {Status.GRADED}

    report = report_on(course, "shop")
    assert "<h3>The bill at version.price</h3>" in report
    assert report.count("<tr><td>Each costs … pence.") == 1
    assert report.count("<tr><td>One is free from … on.") == 2
    assert report.count("<summary>Fails: ") == 2  # one for each question with checks
    assert example.version.values["price"] not in report


def test_a_copy_is_found_whichever_numbers_it_has(quick_course):
    course = quick_course
    _, own = shop(course, ["ada", "bob", "cy", "di"])
    values = {student: it.version.values for student, it in own.items()}
    plain = "def bill(count):\n    return (count - (count >= {bulk})) * {price}"
    hand_in(course, "shop", "ada", work(own["ada"], LONG.format(**values["ada"])))
    hand_in(course, "shop", "bob", work(own["bob"], LONG.format(**values["bob"])))
    hand_in(course, "shop", "cy", work(own["cy"], plain.format(**values["ada"])))
    hand_in(course, "shop", "di", submission(own["di"], {}))
    found = compare(course, "shop")
    assert [(p.first.name, p.second.name, p.share) for p in found.pairs] == [("ada", "bob", 1)]
    assert found.works[-1].size == 0
    (note,) = (note for note in found.notes if "parameters" in note)
    assert note.startswith("The answers of cy hold")
    assert note.endswith("the version of ada.")
