"""A decision is stored once, and every output reads it."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from nbgrader.coursedir import CourseDirectory
from nbgrader.exchange import default as exchange
from traitlets.config import Config

from autograder.course.holds import ABSENT, Hold, set_holds
from autograder.files import write_files
from autograder.gradebook.book import Book
from autograder.gradebook.class_marks import class_marks
from autograder.marks import Status
from autograder.model import Result
from tests.helpers import autograder, configure, edit, exported, read_csv, run

from .cheap_grading import GradingOnce
from .two_weeks import (
    DOUBTFUL,
    by_nbgraders_export,
    collect,
    every_byte,
    in_feedback,
    in_the_formgrader,
    page,
    set_check,
    the_marks,
    work,
)


def execute(*statements):
    with closing(sqlite3.connect("gradebook.db")) as database, database:
        return [database.execute(statement).fetchall() for statement in statements][-1]


def keep_a_mark():
    collect("hw1", "101")
    autograder("grade", "hw1")
    set_check("hw1", 4)
    autograder("grade", "hw1", "--never-lower")


def test_slip_days_go_to_the_earlier_assignment_and_the_later_ones_feedback_follows(two_weeks):
    collect("hw2", "101", days_late=2)
    autograder("grade", "hw2")
    assert in_feedback("hw2", "101") == "10"
    assert "2 days late, 2 slip days used" in page("hw2", "101")
    assert "Feedback for Ann Ames (101)" in page("hw2", "101")
    collect("hw1", "101", days_late=2)
    said = " ".join(autograder("grade", "hw1").split())
    assert "in hw2, so export it again: Ann Ames (101) now has 9 / 20" in said
    assert in_feedback("hw2", "101") == "9"  # one slip day was left, so one day costs 10%
    said = autograder("extend", "hw1", "Ann Ames", "--days=1")
    assert "in hw2, so export it again: Ann Ames (101) from 9 to 10" in " ".join(said.split())
    assert in_feedback("hw2", "101") == "10"


def test_a_hold_on_earlier_work_holds_the_slip_days_until_it_is_accepted(two_weeks):
    for name in ("hw1", "hw2"):
        collect(name, "101", days_late=1)
        autograder("grade", name)
    set_holds(two_weeks, "hw1", "draft", {"101": Hold("it is a draft")})
    assert exported("hw1")["101"] == ("needs review", "")
    assert exported("hw2")["101"] == ("waits for an earlier assignment", "")
    assert in_feedback("hw1", "101") == in_feedback("hw2", "101") == ""
    autograder("accept", "hw1", "101")
    assert in_feedback("hw1", "101") == in_feedback("hw2", "101") == "10"


def test_a_kept_mark_outlasts_regrades_and_a_new_time_until_it_is_taken_back(two_weeks):
    keep_a_mark()
    execute("update grade set auto_score = 0")  # as `nbgrader autograde --force` leaves it
    assert exported("hw1")["101"] == ("graded", "10")
    edit(Path("source/hw1/hw.ipynb"), "Because.", "Because!")
    collect("hw1", "101", days_late=-1)
    autograder("grade", "hw1")
    assert in_feedback("hw1", "101") == "10"
    autograder("grade", "hw1", "--allow-lower", "--student=Ann Ames")
    assert in_feedback("hw1", "101") == "0"


def test_a_kept_mark_comes_back_with_its_work(two_weeks):
    keep_a_mark()
    for x, mark in (DOUBTFUL, ""), (3, "10"):
        collect("hw1", "101", x=x)
        autograder("grade", "hw1")
        assert in_feedback("hw1", "101") == mark


def test_an_older_course_is_migrated_once_and_not_by_a_dry_run(two_weeks):
    keep_a_mark()
    dropped = [f"alter table autograder_ledger drop column {name}" for name in ("kept", "work")]
    execute(*dropped, "update autograder_ledger set format = 2")
    config = Path("nbgrader_config.py")
    lines = config.read_text().splitlines(keepends=True)
    config.write_text("".join(line for line in lines if "export" not in line))
    Path(".autograder.lock").unlink()
    before = every_byte()
    assert "it now scores 0" in autograder("grade", "hw1", "--force", "--dry-run")
    assert every_byte() == before
    autograder("grade", "hw1", "--force")
    assert the_marks()["hw1", "101"] == "10"
    assert config.read_text().count("ExportApp") == 1
    with closing(sqlite3.connect("gradebook.db.before-format-3")) as backup:
        assert backup.execute("select format from autograder_ledger").fetchall() == [(2,)]
    execute("update autograder_ledger set format = 4")
    assert "A newer kit" in autograder("status", "hw1", status=1)


def test_a_changed_setting_or_shared_data_holds_the_mark_and_every_output_says_so(two_weeks):
    Path("data").mkdir()
    configure("c.Autograder.readable_folders = ['data']")
    collect("hw1", "101")
    autograder("grade", "hw1")
    for change in [
        lambda: Path("data/rain.csv").write_text("1"),
        lambda: configure("c.Autograde.exclude_overwriting = {'hw1': ['a.txt']}"),
    ]:
        change()
        assert exported("hw1")["101"] == ("changed since grading", "")
        assert "Unchanged: 0" in autograder("grade", "hw1")
    configure("c.Autograde.exclude_overwriting = {'hw1': ['a.txt'], 'other': ['b.txt']}")
    assert exported("hw1")["101"] == ("graded", "10")
    configure("c.Execute.timeout = 90")
    assert the_marks()["hw1", "101"] == ""
    assert "changed since grading" in autograder("totals")
    assert "autograder grade hw1" in autograder("status", "hw1")
    autograder("grade", "hw1")
    assert in_feedback("hw1", "101") == "10"


def test_an_option_that_can_move_a_mark_is_not_forgotten(two_weeks):
    collect("hw1", "101")
    autograder("grade", "hw1", "--memory=4096")
    autograder("grade", "hw1", "--memory=3000", "--dry-run")
    assert "Unchanged: 1" in autograder("grade", "hw1")
    assert "Unchanged: 0" in autograder("grade", "hw1", "--memory=2048")


def test_a_grader_error_does_not_lose_the_mark_that_was_to_be_kept(two_weeks, monkeypatch):
    collect("hw1", "101")
    autograder("grade", "hw1")
    set_check("hw1", 4)
    real = GradingOnce.grade

    def failing(pool, jobs):
        for result in real(pool, jobs):
            yield Result("101", Status.ERROR, ["lost"]) if result.student == "101" else result

    with monkeypatch.context() as patch:
        patch.setattr(GradingOnce, "grade", failing)
        autograder("grade", "hw1", "--never-lower", status=1)
    autograder("grade", "hw1")
    assert in_feedback("hw1", "101") == "10"


def test_a_book_that_stays_open_charges_by_todays_rules(two_weeks):
    collect("hw1", "101", days_late=2)
    autograder("grade", "hw1")
    with two_weeks.gradebook() as gradebook:  # as a desk has it
        book = Book(two_weeks, gradebook, "hw1")
        configure("c.Term.slip_days = 0; c.PerDay.percent = 20")
        autograder("due", "hw1", "2020-03-03 12:00")
        book.reload()
        assert book.marks("101")["hw"].penalty == 2  # a day, at 20% of 10


def test_settling_a_tests_score_settles_the_comment_on_its_answer(two_weeks):
    collect("hw1", "101")
    autograder("grade", "hw1")
    in_the_formgrader("hw1", "101", "ta", 8)
    execute("update comment set manual_comment = 'Why three?' where auto_comment is null")
    collect("hw1", "101", x=5, memo="Second.")
    autograder("grade", "hw1")
    in_the_formgrader("hw1", "101", "memo", 7)
    assert exported("hw1")["101"] == ("answer changed since it was marked", "")
    in_the_formgrader("hw1", "101", "ta", 9)
    assert exported("hw1")["101"] == ("graded", "16")  # 9 + 7


def test_status_works_while_another_command_has_the_course(two_weeks):
    collect("hw1", "101")
    autograder("grade", "hw1")
    with two_weeks.lock():
        assert "10 / 20" in autograder("status", "hw1", "--student=ann ames")
        assert "1 graded" in autograder("status")


def by_nbgraders_command():
    run("nbgrader", "export", "--assignment=hw1")


@pytest.mark.parametrize(
    "export", [by_nbgraders_export, pytest.param(by_nbgraders_command, marks=pytest.mark.slow)]
)
def test_stock_nbgrader_exports_the_final_mark(two_weeks, export):
    collect("hw1", "101", days_late=4)
    collect("hw1", "102", memo="First.")
    autograder("grade", "hw1")
    autograder("adjust", "hw1", "101", "--points=3", "--reason=Agreed")
    export()
    assert [row[7:] for row in read_csv("grades.csv") if row[0] == "hw1"] == [
        ["13.0", "1.0", "12.0", "20.0", "graded"],  # 10 + 3, less 10% of 10 for the fourth day
        ["", "", "", "20.0", "needs manual grading"],
    ]


def test_the_exchange_returns_feedback_however_the_work_arrived(two_weeks, tmp_path):
    def through(step, student="*"):
        config = Config()
        config.Exchange.root = str(tmp_path / "exchange")
        config.Exchange.cache = str(tmp_path / "cache")
        config.Exchange.assignment_dir = str(tmp_path / "home")
        folders = CourseDirectory(
            root=str(two_weeks.root), course_id="c", assignment_id="hw1", student_id=student
        )
        step(coursedir=folders, config=config).start()

    (tmp_path / "exchange").mkdir()
    sent = work("hw1") | {"submission_secret.txt": b"abc123"}
    sent["hw-Copy1.ipynb"] = sent.pop("hw.ipynb")
    for folder in (Path("submitted/101/hw1"), tmp_path / "cache/c/101+hw1+then"):
        write_files(folder, sent)  # as `submit` and `collect` leave it
    write_files(Path("submitted/102/hw1"), {"hw.ipynb": work("hw1")["hw.ipynb"]})
    autograder("grade", "hw1")
    through(exchange.ExchangeReleaseFeedback)
    through(exchange.ExchangeFetchFeedback, "101")
    assert (tmp_path / "home/hw1/feedback/then/hw-Copy1.html").read_text() == page("hw1", "101")
    published = {path.read_text() for path in (tmp_path / "exchange/c/feedback").iterdir()}
    assert published == {page("hw1", "101"), page("hw1", "102")}


def test_one_students_mark_is_read_without_the_rest_of_the_class(two_weeks):
    collect("hw1", "101", days_late=3)
    collect("hw1", "102")
    autograder("grade", "hw1")
    set_holds(two_weeks, "hw1", ABSENT, {"103": Hold("it is missing"), "101": Hold("it is here")})
    everyone = {mark.student: [mark] for mark in class_marks(two_weeks, "hw1")}
    assert {student: class_marks(two_weeks, "hw1", student) for student in everyone} == everyone
    for nobody in "nobody", "", ".", "101/", "../submitted/101", "*":
        assert class_marks(two_weeks, "hw1", nobody) == []
    execute("update autograder_ledger set notes = 'not JSON' where student = '102'")
    assert class_marks(two_weeks, "hw1", "101") == everyone["101"]


def test_an_import_that_spends_slip_days_says_which_other_marks_moved(two_weeks, tmp_path):
    collect("hw2", "101", days_late=2)
    autograder("grade", "hw2")
    write_files(tmp_path / "download" / "101", work("hw1", days_late=3))
    said = autograder("import", "hw1", tmp_path / "download")
    assert "This changed marks in hw2" in said
