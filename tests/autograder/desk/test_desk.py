"""The desk, driven by the messages that its page sends."""

import json
import shutil
from contextlib import chdir
from pathlib import Path
from unittest.mock import patch

import pytest
from bs4 import BeautifulSoup

from autograder.course.folder import Course
from autograder.course.holds import Hold, set_holds
from autograder.desk import open_desk
from autograder.groups.sharing import set_groups
from tests.autograder.gradebook.cheap_grading import POOL, GradingOnce
from tests.essays import essay_course, stored, submit
from tests.helpers import autograder, cell, edit, exported, named, run

pytestmark = pytest.mark.xdist_group("desk")


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    """Each test earns 20 but twin2's, which earns 0. The rubric of `why` gives 6 and 4."""
    with chdir(root := tmp_path_factory.mktemp("essays")), patch(POOL, GradingOnce):
        course = essay_course(root)
        submit(course, "twin1", "They cancel.")
        submit(course, "twin2", "They cancel.\n", a="x = 1")
        submit(course, "other", "See notes.txt", **{"notes.txt": b"From a file"})
        submit(course, "other2", "See notes.txt", **{"notes.txt": b"From another file"})
        submit(course, "blank", "")
        submit(course, "astray", "", more=[cell("Written below", kind="markdown")])
        autograder("grade", "lab")
    return root


@pytest.fixture
def lab(graded, tmp_path):
    with chdir(shutil.copytree(graded, tmp_path / "course")), patch(POOL, GradingOnce):
        yield Course(Path())


class Marker:
    def __init__(self, name, assignment="lab"):
        self.widget = open_desk(assignment, name, ".")

    def __call__(self, action, *words, problem=""):
        self.widget.receive(action, self.view["turn"], list(words))
        assert problem in self.view["problem"] and bool(problem) == bool(self.view["problem"])
        if problem:
            turn = self.view["turn"]
            self.widget.receive("next", turn, [])
            assert self.view["turn"] == turn and self.view["problem"]
            self("heard")
        return self.view

    @property
    def view(self):
        return self.widget.view

    def find(self, text):
        for _ in range(10):
            if text in self.widget.frame.partition("<main>")[2]:
                return self
            self("step")
        raise AssertionError(f"No answer says {text}")

    def change(self, place, points, words, **options):
        item = self.view["items"][place]
        was = f"{item['points']:g} {item['words']}"
        return self("item", str(item["number"]), points, words, was, **options)


def test_identical_answers_are_marked_once_and_everything_agrees(lab):
    ada = Marker("ada").find("They cancel")
    assert ada.view["who"] == "2 identical answers, marked together"
    assert "twin1" not in json.dumps(ada.view) + ada.widget.frame
    assert ada("names")["who"].endswith("twin1, twin2")
    ada("tick", "1")
    assert ada("comment", "Nearly.")["progress"] == "3 of 6 marked"
    assert stored(lab, "twin1") == stored(lab, "twin2") == (6, "- (+6) Both signs\n\nNearly.")
    assert "why - 6 marked by ada" in " ".join(
        autograder("status", "lab", "--student", "twin1").split()
    )
    assert "+6</b> <div><p>Both signs" in Path("feedback/twin2/lab/lab.html").read_text()
    marks = exported("lab")
    assert [marks[s][1] for s in ("twin1", "twin2", "other", "blank")] == ["26", "6", "", "20"]
    ada("tick", "1")
    assert exported("lab")["twin1"] == ("needs manual grading", "")
    ada("zero")
    assert exported("lab")["twin1"] == ("graded", "20")


def test_an_answer_is_shown_wherever_it_is_and_files_tell_answers_apart(lab):
    ada = Marker("ada")
    for text in "Written below", "From a file", "From another file":
        assert ada.find(text).view["who"] == ""


def test_a_changed_item_changes_everyone_who_has_it(lab):
    ada = Marker("ada")
    ada.find("They cancel")("tick", "1")
    ada("tick", "2")
    ada.find("From a file")("tick", "2")
    assert "of 3 student(s)" in ada.change(1, "5", "Zero  too")["notices"][0]
    assert stored(lab, "other") == (5, "- (+5) Zero too")
    assert stored(lab, "twin2")[0] == 10 and "(−1) To stay within" in stored(lab, "twin2")[1]
    new = ada("item", "", "-1,5", "Unclear")["items"][2]
    assert ada("tick", str(new["number"]))["score"] == "3.5 / 10"
    ada("tick", str(new["number"]))
    ada("comment", "Thin.")
    ada.change(1, "", "")
    assert stored(lab, "twin1") == (6, "- (+6) Both signs")
    assert exported("lab")["other"] == ("needs manual grading", "")
    assert "rubric changed by ada" in autograder("status", "lab", "--student", "twin1")
    ada("item", "", "1", "Both signs", problem="in use already")
    ada("other", "11", problem="from 0 to 10")


def test_markers_get_different_answers_and_never_overwrite_unknowingly(lab):
    ada, bob = Marker("ada"), Marker("bob")
    assert ada.widget.frame != bob.widget.frame and bob.view["others"] == ["ada"]
    ada.find("They cancel")
    assert bob.find("They cancel").view["notices"] == ["ada has this open too."]
    ada("tick", "1")
    view = bob("tick", "2", problem="Not saved")
    assert (view["score"], view["aside"]) == ("6 / 10", "marked by ada")
    assert bob("tick", "2")["score"] == "10 / 10"
    seen = ada.view["turn"]
    ada("nowhere")  # it learns of the change, but a key may have been on its way
    ada.widget.receive("comment", seen, ["Late"])
    assert "Not saved" in ada.view["problem"] and "Late" not in stored(lab, "twin1")[1]
    ada("heard")
    bob.change(0, "5", "Both signs")
    ada.change(0, "3", "Both signs", problem="just changed that item")
    assert Marker("ada").view["score"] == "9 / 10"  # a new kernel goes back to the same answer


def test_a_score_from_the_formgrader_stands(lab):
    ada = Marker("ada").find("From a file")
    ada("tick", "1")
    with lab.gradebook() as gradebook:
        gradebook.find_grade("why", "lab", "lab", "other").manual_score = 5
        gradebook.db.commit()
    autograder("grade", "lab")
    assert "items below come to 6" in Path("feedback/other/lab/lab.html").read_text()
    assert ada("tick", "2", problem="Not saved")["other"] == "-1"
    ada("comment", "Thin.")
    assert stored(lab, "other") == (5, "- (+6) Both signs\n- (−1) Other points\n\nThin.")
    assert "changed by a marker" in autograder("status", "lab", "--student", "other")


def test_a_changed_answer_stays_held_until_somebody_looks(lab):
    ada = Marker("ada").find("They cancel")
    ada("tick", "1")
    submit(lab, "twin2", "Second thoughts.")
    submit(lab, "late", "They cancel.")
    autograder("grade", "lab")
    assert ada("tick", "2", problem="Not saved")["who"] == ""
    ada.change(0, "5", "Both signs")
    assert exported("lab")["twin2"] == ("answer changed since it was marked", "")
    assert ada("question", "(held back)")["reasons"] == ["why: answer changed since it was marked"]
    assert ada("alone", "why")["stale"] and "Second thoughts" in ada.widget.frame
    ada("keep")
    assert exported("lab")["twin2"] == ("graded", "25")
    while not ada("step")["twin"]:
        assert ada.view["turn"] < 20
    ada("same")
    assert stored(lab, "late") == stored(lab, "twin1")


def test_a_mark_that_needs_review_is_changed_and_accepted(lab):
    submit(lab, "stuck", "", a="import sympy2\nx = sympy2.two")
    autograder("grade", "lab")
    ada = Marker("ada")
    assert "sympy2" in ada("question", "(held back)")["reasons"][0]
    ada("alone", "ta")
    ada("other", "15")
    ada("comment", "Our fault.")
    assert exported("lab")["stuck"] == ("needs review", "")
    assert ["ta", "15 / 20"] in [[name, score] for name, _, score in ada("back")["marks"]]
    assert ada("accept")["progress"] == "0 held back"
    assert exported("lab")["stuck"] == ("graded", "15")
    assert stored(lab, "stuck", "ta") == (15, "Our fault.")
    assert "accepted by ada" in autograder("status", "lab", "--student", "stuck")


def test_a_mark_is_held_back_when_its_points_change(lab):
    ada = Marker("ada").find("From a file")
    ada("other", "10")
    edit(Path("source/lab/lab.ipynb"), '"points": 10', '"points": 8')
    assert "points changed since it was marked" in autograder("grade", "lab")
    ada("comment", "Good.", problem="Not saved")
    assert ada("comment", "Good.")["score"] == "10 / 8"
    assert exported("lab")["other"] == ("points changed since it was marked", "")
    ada("other", "8")
    assert exported("lab")["other"] == ("graded", "28")


def feedback(student):
    page = BeautifulSoup(Path(f"feedback/{student}/lab/lab.html").read_text(), "html.parser")
    return " ".join(page.body.get_text(" ").split())


@pytest.mark.parametrize("override, action", [("15", "keep"), ("15", "zero"), ("", "keep")])
def test_one_action_settles_a_tested_answer_that_has_a_comment(lab, override, action):
    ada = Marker("ada")
    ada("student", "blank")
    ada("alone", "ta")
    ada("other", override and "-5")
    ada("comment", "Clumsy.")
    submit(lab, "blank", "", a="x = 4")
    autograder("grade", "lab")
    assert ada("nowhere")["stale"] and "Not final" in ada.view["overall"]["headline"]
    score = "0" if action == "zero" else override or "20"
    assert ada(action)["overall"]["headline"] == f"Final mark: {score} / 30"
    assert f"lab: {score} / 30 Feedback" in feedback("blank")
    assert exported("lab")["blank"] == ("graded", score)


def test_the_desk_goes_to_a_student_and_keeps_a_penalty_that_was_set_meanwhile(lab):
    ada = Marker("ada")
    with lab.gradebook() as gradebook:
        gradebook.update_or_create_student("twin1", first_name="Gus", last_name="Gray")
        gradebook.update_or_create_assignment("lab", duedate="2027-03-01 12:00:00")
    Path("submitted/twin1/lab/timestamp.txt").write_text("2027-03-01 13:00:00 UTC")
    with Path("nbgrader_config.py").open("a") as config:
        config.write('\nc.LateSubmissionPlugin.penalty_method = "zero"\n')
    autograder("grade", "lab")
    said = autograder("mark", "lab", "--no-browser", "--marker=ada", "--student", "gray, gus")
    assert "opens at Gus Gray (twin1)" in said
    assert ada("nowhere")["who"] == "Gus Gray (twin1)"
    ada("alone", "why")
    overall = {"headline": "Final mark: 0 / 30", "parts": ["1 day late: −26"]}
    assert ada("tick", "1")["overall"] == overall
    with lab.gradebook() as gradebook:
        assert gradebook.find_submission("lab", "twin1").notebooks[0].late_submission_penalty == 26
    assert stored(lab, "twin2") == (None, None)
    ada.widget.receive("student", ada.view["turn"], ["Gus"])
    assert "Do you mean Gus Gray" in ada.view["problem"]
    assert ada("student", "twin2")["who"] == "twin2"
    assert ada("question", "why")["who"] == "twin2"  # the menu does not leave them


def test_a_hold_from_an_import_is_listed_and_settled(lab):
    ada = Marker("ada")
    set_holds(lab, "lab", "draft", {"blank": Hold("it is a draft")})
    assert ada("question", "(held back)")["reasons"] == ["it is a draft"]
    assert ada("accept")["overall"]["headline"] == "Final mark: 20 / 30"
    assert ada.view["progress"] == "0 held back"


def test_feedback_follows_the_rubric_and_shows_what_was_missed(lab):
    ada = Marker("ada").find("They cancel")
    ada("tick", "1")
    assert "+6 Both signs 0 of 4 Not earned: Zero" in feedback("twin1")
    ada.change(1, "3", "Zero")
    ada("item", "", "-1", "Like a friend's")
    assert "0 of 3 Not earned: Zero" in feedback("twin1")
    assert "Points Rubric 6 Both signs 3 Zero This rubric was changed" in feedback("other")
    assert "Not earned" not in feedback("other") and "<table>" not in ada.widget.frame


def test_a_rubric_in_the_model_answer_keeps_its_missed_items_to_itself(lab):
    table = r"\n\n| Points | Rubric |\n|-|-|\n| 2 | Says squares of reals |\n"
    edit(Path("source/lab/lab.ipynb"), "Signs cancel.", f"Signs cancel.{table}")
    edit(Path("source/lab/lab.ipynb"), "| 6 | Both", "| 5 | Both")
    autograder("grade", "lab")
    assert "Rubric 5 Both signs 4 Zero This rubric was changed" in feedback("twin1")
    ada = Marker("ada").find("They cancel")
    ada("tick", "1")
    ada.change(2, "1", "Says that it is real")
    assert "Not earned: Zero 0 of 1 Not earned: An item that only" in feedback("twin1")
    assert "Says" not in feedback("twin1")


def test_a_task_and_an_attached_report_are_never_marked_unseen(lab):
    source = json.loads(Path("source/lab/lab.ipynb").read_text())
    source["cells"].append(
        cell("Your style", "style", "markdown", task=True, locked=True, points=5)
    )
    Path("source/lab/lab.ipynb").write_text(json.dumps(source))
    autograder("release", "lab", "--unproven")
    for student in "other", "other2":
        shutil.rmtree(f"submitted/{student}")
        submit(lab, student, "See my report.", **{"r.pdf": student.encode()})
    autograder("grade", "lab")
    ada = Marker("ada").find("See my report")
    assert ada.view["who"] == "" and "Also read r.pdf" in ada.widget.frame
    ada("other", "5")
    (marked,) = ada.widget.desk.students
    ada("question", "style")
    assert ada.find('mi">1<').view["who"] == ""
    ada("other", "5")
    submit(lab, marked, "See my report.", **{"r.pdf": b"another"})
    submit(lab, "twin2", "They cancel.", a="x = 0")
    said = autograder("grade", "lab")
    assert f"{marked} is held back: why:" in said and "twin2 is held back: style:" in said
    assert "lab: 2 answer changed since it was marked, " in said


def test_an_items_line_in_a_comment_gives_or_takes_no_points(lab):
    ada = Marker("ada").find("From a file")
    ada("comment", "- (+4) Zero")
    assert [ada("tick", item)["score"] for item in "12"] == ["6 / 10", "10 / 10"]
    with lab.gradebook() as gradebook:
        gradebook.find_grade("why", "lab", "lab", "other").manual_score = None
        comment = gradebook.find_comment("why", "lab", "lab", "other")
        comment.manual_comment = f"Nice. {comment.manual_comment}"
        gradebook.db.commit()
    ada("nowhere")
    ada.change(0, "5", "Both signs")
    assert stored(lab, "other")[0] is None
    assert ada("tick", "2")["score"] == "5 / 10"


def test_a_group_whose_marks_differ_is_settled(lab):
    ada = Marker("ada").find("From a file")
    ada("tick", "1")
    shutil.rmtree("submitted/other2")
    set_groups(lab, "lab", {"other": "g", "other2": "g"})
    autograder("grade", "lab")
    with lab.gradebook() as gradebook:
        gradebook.find_grade("why", "lab", "lab", "other2").manual_score = 2
        gradebook.db.commit()
    assert exported("lab")["other"][1] == ""
    assert "for another member" in ada("question", "(held back)")["reasons"][0]
    if ada("names")["who"] != "other":
        ada("step")
    assert ada("accept")["progress"] == "0 held back"
    assert [exported("lab")[member][1] for member in ("other", "other2")] == ["26", "26"]


def test_the_command_makes_a_notebook_for_each_marker(lab):
    said = autograder("mark", "lab", "--no-browser", "--marker", "ada", "--marker", "Zoë O'Neil")
    assert "Zoë O'Neil: marking/lab-Zoë O'Neil.ipynb" in said
    assert "cannot name a marker" in autograder("mark", "lab", "--marker", "../x", status=1)
    shutil.rmtree("autograded")
    assert "Run: autograder grade lab" in autograder("mark", "lab", status=1)


@pytest.mark.slow
def test_work_that_stock_nbgrader_graded_is_marked(lab):
    run("nbgrader", "autograde", "lab", "--force")
    Marker("ada").find("They cancel")("tick", "1")
    run("nbgrader", "generate_feedback", "lab", "--force", "--student=twin1")
    assert "Both signs" in Path("feedback/twin1/lab/lab.html").read_text()
    assert exported("lab")["twin1"] == ("graded", "26")


def test_an_answer_that_is_a_function_is_shown_as_its_text(lab):
    path = Path("submitted/blank/lab/lab.ipynb")
    book = json.loads(path.read_text())
    text = "The **signs** cancel, whichever they are. " * 4
    code = f'def why():\n    return """\n    {text}\n    """'
    named(book, "why").update(cell(code, "why", solution=True, grade=True))
    path.write_text(json.dumps(book))
    autograder("grade", "lab")
    Marker("ada").find("<p>The <strong>signs</strong> cancel")("tick", "1")
    assert exported("lab")["blank"][1] == "26"
