"""`pull` and `push` when things change on either side. `books` are worth 100 and 60."""

import shutil
from datetime import datetime
from pathlib import Path

import pytest

from autograder.course.groups import groups_of
from autograder.course.holds import holds_of
from autograder.course.timestamps import submission_time
from autograder.files import replace_folder, zipped
from tests.helpers import autograder, configure

from .test_canvas_api import ANN, BO, CY, DI, LATE, PER_DAY, canvas, pull_and_grade, push

__all__ = ["canvas"]


def collect(student, book, at="2020-03-05 12:00:00 UTC"):
    files = {"nim.ipynb": book, "timestamp.txt": at.encode()}
    replace_folder(Path(f"submitted/{student}/nim"), files)


def test_later_work_from_elsewhere_stays_with_its_own_time(quick_course, canvas, books):
    for user in (ANN, BO, CY):
        canvas.submit(user, {"nim.ipynb": books[1]})
    autograder("pull", "nim", canvas.url)
    canvas.submit(BO, {"nim.ipynb": books[1] + b" "}, "2020-03-04T13:00:00Z")
    collect(ANN, books[0])
    collect(BO, books[0])
    collect(CY, books[1])  # only its time was changed
    autograder("pull", "nim")
    for student in ("101", "102"):
        assert Path(f"submitted/{student}/nim/nim.ipynb").read_bytes() == books[0]
        assert submission_time(quick_course, "nim", student) == datetime(2020, 3, 5, 12)
    assert submission_time(quick_course, "nim", "103") == datetime(2020, 3, 4, 12)


def test_an_earlier_attempt_does_not_pass_for_the_current_one(quick_course, canvas, books):
    for user, files in {ANN: {}, BO: {".DS_Store": b""}}.items():
        canvas.submit(user, {"nim.ipynb": books[1]})
        canvas.submit(user, {"nim.zip": zipped(files)}, LATE)
    assert "holds no file" in autograder("pull", "nim", canvas.url, status=1)
    assert quick_course.students("nim") == []
    assert list(holds_of(quick_course, "nim")) == ["101", "102"]


def test_a_mover_does_not_give_a_new_group_the_old_ones_mark(quick_course, canvas, books):
    canvas.team("Otters", ANN, BO)
    canvas.submit(ANN, {"nim.ipynb": books[0]})
    canvas.groups.clear()
    canvas.team("Otters", ANN)
    canvas.team("Voles", BO, CY)
    autograder("pull", "nim", canvas.url)
    assert list(holds_of(quick_course, "nim")) == ["102", "103"]


@pytest.mark.slow
def test_groups_that_canvas_gave_end_when_it_drops_them(quick_course, canvas, books):
    canvas.team("Otters", ANN, BO)
    autograder("pull", "nim", canvas.url)
    canvas.groups.clear()
    canvas.assignment["group_category_id"] = None
    canvas.submit(ANN, {"nim.ipynb": books[0]})
    autograder("pull", "nim")
    assert quick_course.students("nim") == ["101"]
    Path("groups.csv").write_text("id,group\n103,Ours\n104,Ours\n")
    autograder("groups", "nim", "groups.csv")
    autograder("pull", "nim")
    assert groups_of(quick_course, "nim") == {"103": "Ours", "104": "Ours"}


def test_work_from_another_assignment_is_held(quick_course, canvas, books):
    canvas.submit(ANN, {"nim.ipynb": books[0]})
    autograder("pull", "nim", canvas.url)
    canvas.enrol(ANN, "Ann Ash")  # as in the assignment that was meant
    autograder("pull", "nim", canvas.url, "--force")
    assert "another assignment" in holds_of(quick_course, "nim")["101"][0]
    shutil.copytree("source/nim", "source/other")
    assert "nim is pulled from" in autograder("pull", "other", canvas.url, status=1)


@pytest.mark.slow
def test_nobody_is_charged_by_a_date_that_canvas_has_dropped(quick_course, canvas, books):
    configure(PER_DAY)
    canvas.submit(ANN, {"nim.ipynb": books[0]})
    canvas.submit(BO, {"nim.ipynb": books[0]}, LATE)
    autograder("pull", "nim", canvas.url)
    for work in canvas.work.values():
        work["cached_due_date"] = None
    for _ in range(2):
        autograder("pull", "nim")
        assert list(holds_of(quick_course, "nim")) == ["102"]
    autograder("due", "nim", "2020-03-04 18:00+00:00")
    autograder("pull", "nim")
    assert holds_of(quick_course, "nim") == {}


@pytest.mark.slow
def test_lateness_that_canvas_cannot_see_is_not_left_to_it(quick_course, canvas, books):
    canvas.percent_a_day = 20
    canvas.submit(ANN, {"nim.ipynb": books[1]})
    autograder("pull", "nim", canvas.url)
    collect(ANN, books[0])
    collect(BO, books[0])
    collect(CY, books[0], "2020-03-04 12:00:00 UTC")
    autograder("grade", "nim")
    autograder("export", "nim", "--late-by", "lms")
    said = push()
    assert canvas.scores() == {CY: 100}
    assert "set its status there): Ann Ash (101), Bo Birch (102)" in said


@pytest.mark.slow
def test_pushing_again(quick_course, canvas, books):
    for user in (ANN, BO):
        canvas.submit(user, {"nim.ipynb": books[1]})
    pull_and_grade(canvas)
    push()
    autograder("grade", "nim", "--force")
    assert "To send: 0" in push()
    canvas.work[ANN]["submission_comments"].append({"id": 10**6, "comment": "Feedback on nim?"})
    assert "To send: 0" in push()
    autograder("adjust", "nim", "101", "--points", 0.125, "--reason", "Appeal")
    autograder("adjust", "nim", "102", "--points", -60, "--reason", "Copied")
    canvas.fail("PUT", None, (500, b""))
    push(status=1)
    canvas.work[ANN]["entered_score"] = 60.0  # someone puts it back
    push()
    assert canvas.scores() == {ANN: 60, BO: 0}
    canvas.submit(BO, {"nim.ipynb": books[0]}, LATE)
    autograder("pull", "nim")
    assert "mark of an earlier push for: Bo Birch." in push()


@pytest.mark.slow
def test_a_student_whom_only_a_pull_could_name_gets_their_mark(quick_course, canvas, books):
    with quick_course.gradebook() as gradebook:
        gradebook.add_student("u7", first_name="Di", last_name="Dale")
    autograder("pull", "nim", canvas.url)
    collect("u7", books[0])
    autograder("grade", "nim")
    push()
    assert canvas.scores() == {DI: 100}
