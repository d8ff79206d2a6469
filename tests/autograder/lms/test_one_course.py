"""One roster and one zone, and the marks that an import holds back. The people are simulated."""

import csv
import io
import json
import shutil
from datetime import datetime
from pathlib import Path

import pytest

from autograder.course.folder import Course
from autograder.course.groups import groups_of
from autograder.course.holds import holds_of, settle_holds
from autograder.course.people import People
from autograder.errors import KitError
from autograder.files import write_files, zipped
from autograder.lms import download
from autograder.sheets.writing import as_csv
from tests.autograder.lms.lab import PER_DAY, book, give, import_zip
from tests.helpers import autograder, configure, exported, hand_in, run

pytestmark = pytest.mark.usefixtures("lab")

CLASS = "ID,Username,Name\n101,asim,Ann Sim\n102,bobf,Bob Fake\n105.0,ggray,Gus Gray\n"


def take_in(files, sheet=None, *options, name="lab", status=0):
    """With no time zone, unless the options give one."""
    return import_zip(name, files, sheet, *options, status=status)


def here():
    return Course(Path())


def held():
    return holds_of(here(), "lab")


def stamp(student):
    return Path(f"submitted/{student}/lab/timestamp.txt").read_text()


def deadline(student):
    with here().gradebook() as gradebook:
        return gradebook.find_submission("lab", student).duedate


def test_a_later_sheet_adds_to_the_roster_which_serves_every_assignment():
    grades = "Student,ID,Section,Lab (7)\nAnn Sim,101,A,\nBob Fake,102,A,\nGus Gray,105,A,\n"
    files = {"simann_101_1_lab.ipynb": b"A", "graygus_105_2_lab.ipynb": b"G"}
    take_in(files, grades, "--timezone=UTC")
    said = take_in(files, "ID,Login,Submitted at\n105,ggray,4 March 2027 4.30 pm\n")
    assert "Matched: 2." in said and "Missing: 1. Bob Fake (102)" in said
    assert stamp("105") == "2027-03-04 16:30:00 UTC"
    assert Path("imports/lab/roster").read_text() == grades
    shutil.copytree("source/lab", "source/next")
    take_in({"ggray/lab.ipynb": b"G", "Fake, Bob/lab.ipynb": b"B"}, name="next")
    assert here().students("next") == ["102", "105"]


def test_moodles_numbers_belong_to_one_assignment():
    sheet = "Identifier,Full name,Email address\n"
    sheet += "Participant 71,Ann Sim,a@example.org\nParticipant 72,Bob Fake,b@example.org\n"
    take_in({"Ann Sim_71_assignsubmission_file/lab.ipynb": b"A"}, sheet)
    shutil.copytree("source/lab", "source/next")
    take_in({"Bob Fake_71_assignsubmission_file/lab.ipynb": b"B"}, name="next")
    assert here().students("next") == ["b@example.org"]


def test_a_roster_that_comes_after_the_work_makes_nobody_twice():
    files = {"graygus_9105_2_lab.ipynb": b"G"}
    take_in(files)
    take_in(files, CLASS)
    assert {s.id: s.name for s in People(here()).everyone.values()} == {
        "101": "Ann Sim",
        "102": "Bob Fake",
        "9105": "Gus Gray",
    }


def test_people_are_found_by_name_or_any_id():
    take_in({"101/lab.ipynb": b"A"}, CLASS + "106,asim2,Ann Sim\n")
    people = People(here())
    assert {people.find(text) for text in ("105", "GGray", "gus gray", "Gray, Gus")} == {"105"}
    for text, why in [("Ann Sim", "101.*106"), ("Gus", r"mean Gus Gray \(105\)")]:
        with pytest.raises(KitError, match=why):
            people.find(text)
    give("Name,Team\nGus Gray,Otters\nbob fake,Otters\n")
    assert groups_of(here(), "lab") == {"102": "Otters", "105": "Otters"}
    assert "fits 101 and 106" in give("Name,Team\nAnn Sim,Otters\n", status=1)
    assert "not the name of" in give("Name,Team\nNo Body,Otters\n", status=1)
    give("Username,Group Number\nggray,1.0\nasim,1\n")
    assert groups_of(here(), "lab") == {"101": "1", "105": "1"}


def test_a_file_that_was_not_placed_waits():
    files = {"101/lab.ipynb": b"A", "Bob.ipynb": b"B"}
    take_in(files, CLASS, status=1)
    assert "Bob.ipynb" in take_in({"105/lab.ipynb": b"B"})  # the same bytes, but not Bob's
    assert list(held()) == ["102"]
    take_in({"102.ipynb": b"B"})
    take_in(files)
    assert held() == {}


def test_part_of_a_known_name_makes_no_new_student():
    give("ID,Name,Team\n102,Bob Fake,Otters\n")
    assert "work of Bob Fake (102)" in take_in({"Bob.ipynb": b"B", "cy.ipynb": b"C"}, status=1)
    assert (here().students("lab"), list(held())) == (["cy"], ["102"])


def test_a_file_that_is_nobodys_can_be_dismissed_for_good():
    files = {"example.ipynb": b"?"}
    take_in(files, CLASS, status=1)
    assert list(held()) == ["101", "102", "105"]
    assert "These are: example.ipynb" in autograder("dismiss", "lab", "other.ipynb", status=1)
    autograder("dismiss", "lab", "example.ipynb")
    take_in(files)
    assert held() == {}


def test_work_that_is_no_notebook_holds_only_whom_it_names():
    take_in({"101/lab.ipynb": b"A", "Bob Fake.pdf": b"B", "notes.txt": b""}, CLASS, status=1)
    assert list(held()) == ["102"]


def test_late_with_no_time_is_held_under_a_late_policy_for_the_whole_group():
    files = {"simann_LATE_101_1_lab.ipynb": b"A"}
    take_in(files, CLASS)
    assert held() == {}
    configure(PER_DAY)
    give("ID,Team\n101,Otters\n102,Otters\n")
    assert list(held()) == ["101", "102"]
    settle_holds(here(), "lab", "101")
    take_in(files)
    assert list(held()) == ["102"]
    take_in(files, "ID,Submitted at\n101,2027-03-04 18:00\n")
    assert held() == {}


def test_an_unclear_time_holds_only_its_own_mark():
    files = {"101/lab.ipynb": b"A", "102/lab.ipynb": b"B"}
    take_in(files, "ID,Submitted at\n101,2027-03-04 18:00\n102,last night\n", status=1)
    take_in(files)
    assert list(held()) == ["102"]


def test_a_plain_folders_times_say_which_work_is_the_later():
    for day in 20, 30, 25:
        time = f"2020-10-{day} 12:00:00 UTC"
        said = take_in({"101/lab/lab.ipynb": b"%d" % day, "101/lab/timestamp.txt": time.encode()})
        assert "no times" not in said
    assert Path("submitted/101/lab/lab.ipynb").read_bytes() == b"30"


def test_work_with_no_time_is_held_if_it_came_after_their_deadline():
    configure(PER_DAY)
    autograder("due", "lab", "2020-10-30 17:00", "--timezone=UTC")
    take_in({"101.ipynb": b"A"}, "ID,Submitted at\n101,2020-11-01 12:00\n")
    assert held() == {}
    files = {"101.ipynb": b"A2", "102.ipynb": b"B"}
    assert "may be late" in take_in(files, "ID,Status\n101,Active\n102,Active\n105,Active\n")
    take_in({"graygus_105_2_lab.ipynb": b"G"})  # Canvas would have flagged it
    assert list(held()) == ["101", "102"]
    take_in(files, "ID,Submitted at\n101,2020-11-02 12:00\n")
    assert list(held()) == ["102"]
    autograder("due", "lab", "2999-01-01 17:00")
    assert held() == {}


def test_work_that_moodle_has_and_we_lack_holds_the_mark():
    sheet = "Identifier,Full name,Username,Status,Last modified (submission)\n"
    sheet += "Participant 71,Ann Sim,ann,Submitted for grading,{} May 2020 9:00\n"
    sheet += "Participant 72,Bob Fake,bob,Submitted for grading,1 May 2020 9:00\n"
    ann, bob = (f"{who}_assignsubmission_file/lab.ipynb" for who in ("Ann Sim_71", "Bob Fake_72"))
    assert "totals are empty: Bob Fake" in take_in({ann: b"A"}, sheet.format(1))
    assert list(held()) == ["bob"]
    for day in 2, 1:  # nor does the older worksheet end the hold
        assert "later work in Moodle" in take_in({ann: b"A", bob: b"B"}, sheet.format(day))
        assert list(held()) == ["ann"]
    take_in({ann: b"A2"}, sheet.format(2))
    assert held() == {}


def test_a_file_with_a_word_of_a_name_holds_their_older_work():
    take_in({"101.ipynb": b"A", "102.ipynb": b"B", "105.ipynb": b"G"}, CLASS)
    take_in({"gus's final (2).ipynb": b"G2", "Bobby.ipynb": b"B2"}, status=1)
    assert list(held()) == ["102", "105"]
    take_in({"105.ipynb": b"G2"})
    assert list(held()) == ["102"]


def test_times_that_named_no_zone_follow_the_courses():
    files = {"W_ann_attempt_2026-10-23-16-30-00_lab.ipynb": b"A"}
    autograder("due", "lab", "2026-10-23 17:00")
    assert "now due at 2026-10-23 17:00 EDT" in take_in(files, None, "--timezone=America/New_York")
    autograder("extend", "lab", "ann", "--days=3")
    assert (stamp("ann"), deadline("ann")) == (
        "2026-10-23 20:30:00 UTC",
        datetime(2026, 10, 26, 21),
    )
    autograder("timezone", "Europe/London")  # where the clocks go back on the 25th
    assert (stamp("ann"), deadline("ann")) == (
        "2026-10-23 15:30:00 UTC",
        datetime(2026, 10, 26, 17),
    )
    autograder("due", "lab", "2026-10-16 17:00+01:00")
    autograder("timezone", "Asia/Tokyo")
    assert deadline("ann") == datetime(2026, 10, 19, 16)


def test_a_due_date_of_unknown_zone_holds_the_marks_that_it_decides():
    configure(PER_DAY + "\nc.NbGraderAPI.timezone = 'Europe/London'")
    with here().gradebook() as gradebook:  # as the Formgrader does
        gradebook.update_or_create_assignment("lab", duedate="2027-01-08 17:00 UTC")
    files = {f"W_s{hour}_attempt_2027-01-08-{hour}-30-00_lab.ipynb": b"A" for hour in (10, 16, 18)}
    assert "due at 2027-01-08 12:00 EST" in take_in(files, None, "--timezone=America/New_York")
    assert list(held()) == ["s16"]
    autograder("due", "lab", "2027-01-08 12:00")
    assert held() == {}


def test_the_marks_of_late_work():
    configure(PER_DAY)
    autograder("due", "lab", "2026-10-23 17:00", "--timezone=Europe/London")
    times = {"a": "23 16:30:00.0 BST", "b": "26 16:30:00.0 GMT", "c": "26 16:30:00.0 GMT"}
    for student, time in (times | {"d": "23 21:00:00.0 IST"}).items():
        files = {"lab.ipynb": book(), "timestamp.txt": f"2026-10-{time}".encode()}
        hand_in(here(), "lab", student, files)
    autograder("extend", "lab", "b", "--days=3")
    autograder("grade", "lab")
    marks = exported("lab")
    assert [marks[student][1] for student in "abcd"] == ["20", "20", "14", ""]
    assert marks["d"][0] != "unreadable"


@pytest.mark.slow
def test_stock_nbgrader_counts_calendar_days_too():
    configure(PER_DAY)
    autograder("due", "lab", "2026-10-23 17:00", "--timezone=Europe/London")
    for student, time in {"a": "23 16:30:00.0 BST", "c": "26 16:30:00.0 GMT"}.items():
        files = {"lab.ipynb": book(), "timestamp.txt": f"2026-10-{time}".encode()}
        hand_in(here(), "lab", student, files)
    run("nbgrader", "autograde", "lab")
    with here().gradebook() as gradebook:
        graded = [gradebook.find_submission_notebook("lab", "lab", student) for student in "ac"]
        assert [notebook.late_submission_penalty for notebook in graded] == [0, 6]


def test_an_older_course_keeps_its_people_and_its_doubts():
    record = {"system": "canvas", "key": "101", "name": "simann", "handle": "", "order": 1}
    students = {"101": record | {"late_flag": True, "digest": "d"}}
    old = json.dumps({"format": 1, "students": students, "unplaced": ["Bob.ipynb"]}).encode()
    write_files(Path("imports/lab"), {"imported.json": old, "roster": CLASS.encode()})
    hand_in(here(), "lab", "101", {"lab.ipynb": b"A"})
    configure(PER_DAY)
    take_in({"101/lab.ipynb": b"A"}, None, "--dry-run")
    assert Path("imports/lab/imported.json").read_bytes() == old
    autograder("timezone")
    assert People(here()).find("ggray") == "105"
    assert list(held()) == ["101", "102", "105"]
    assert Path("imports/lab/imported.1.json").read_bytes() == old
    take_in({"102.ipynb": b"B"})
    assert list(held()) == ["101"]


def test_an_interrupted_copy_is_not_kept_as_an_attempt(monkeypatch):
    work = {"lab.ipynb": b"A", "more.txt": b"a", "timestamp.txt": b"2027-03-01 12:00"}
    hand_in(here(), "lab", "101", work)
    give("ID,Team\n101,Otters\n102,Otters\n")
    hand_in(here(), "lab", "101", work | {"lab.ipynb": b"B", "timestamp.txt": b"2027-03-02 12:00"})

    def interrupt(*paths, **options):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(shutil, "copystat", interrupt)  # after the first file
        autograder("groups", "lab", status=130)
    autograder("groups", "lab")
    (kept,) = Path("imports/lab/earlier/101").iterdir()
    assert {path.name: path.read_bytes() for path in kept.iterdir()} == work


def test_a_file_that_is_too_large_is_named(monkeypatch):
    monkeypatch.setattr(download, "MOST_FILE_BYTES", 2**20)
    said = take_in({"a/lab.ipynb": b"A", "b.zip": zipped({"big.csv": bytes(2**21)})}, status=1)
    assert "b.zip/big.csv has 2 MB, and one file may have" in said


@pytest.mark.parametrize("cell", ["x;=1+1", "x\t@A1", "x; +A1", "x\n-A1"])
@pytest.mark.parametrize("delimiter", ",;\t")
def test_no_way_of_splitting_finds_a_formula(cell, delimiter):
    text = io.StringIO(as_csv([[cell, cell, "end"]]).decode(), newline="")
    cells = [cell for row in csv.reader(text, delimiter=delimiter) for cell in row]
    assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=@+-"))]
