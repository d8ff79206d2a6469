"""The right mark, on the right scale, for the right student. All of these people are simulated."""

import csv
import io
from pathlib import Path

import pytest

from autograder.errors import KitError
from autograder.files import zipped
from autograder.lms import download
from autograder.lms.placing import choose_column, maximum
from autograder.sheets.reading import read_sheet
from tests.autograder.lms.lab import PER_DAY
from tests.autograder.lms.test_lms import BRIGHTSPACE, MOODLE, take_in
from tests.helpers import autograder, configure, exported, hand_in, read_csv, work

SHEETS = {
    "canvas": 'Student,ID,Section,Nim (12)\n    Points Possible,,,"{}"\n"Sim, A",501,A,\n',
    "moodle": "Identifier,Full name,Grade,Maximum Grade,Last modified (grade)\n"
    'Participant 501,A Sim,,"{}",-\n',
    "blackboard": 'Last Name,First Name,Username,"Nim [Total Pts: {} Score] |7"\nSim,A,501,\n',
    "brightspace": 'OrgDefinedId,Username,"Nim Points Grade <Numeric MaxPoints:{} Weight:5>"\n'
    "#9,#501,\n",
}


def upload(system, text, *options, status=0):
    Path("sheet.csv").write_text(text)
    Path("up.csv").unlink(missing_ok=True)
    command = ["export", "nim", "--to", system, "--sheet=sheet.csv", "--output=up.csv"]
    said = autograder(*command, *options, status=status)
    assert Path("up.csv").exists() != status
    return said if status else read_csv("up.csv")


@pytest.mark.parametrize("system", SHEETS)
def test_any_spelling_of_a_maximum(tmp_path, system):
    def most(spelling, stated=None):
        (tmp_path / "sheet.csv").write_text(SHEETS[system].format(spelling))
        sheet = read_sheet(tmp_path / "sheet.csv")
        return maximum(sheet, choose_column(sheet, system, ["nim"], None), stated)

    for spelling in "1,000.00", "1.000,00", "1 000,00", "1'000.00", "1000":
        assert most(spelling) == 1000
    assert most("", stated=50) == 50
    for spelling, stated, words in [
        ("1,000", None, "could mean 1 or 1000"),
        ("", None, "--out-of"),
        ("0", None, "--out-of"),
        ("50", 20, "not 20"),
    ]:
        with pytest.raises(KitError, match=words):
            most(spelling, stated)


def test_marks_are_scaled_whatever_the_order_of_the_columns(quick_course):
    """The work earns 60 of 100, which is 30 of 50."""
    hand_in(quick_course, "nim", "501", work(quick_course, "nim", take=""))
    autograder("grade", "nim")
    for system, sheet in SHEETS.items():
        rows = upload(system, sheet.format(50))
        assert "30" in rows[-1]
        saved = io.StringIO()
        table = csv.reader(sheet.format(50).splitlines())
        csv.writer(saved, delimiter=";").writerows([["Marks"], [], *(row[::-1] for row in table)])
        assert upload(system, saved.getvalue()) == rows
    no_maximum = SHEETS["canvas"].format("")
    assert "--out-of" in upload("canvas", no_maximum, status=1)
    assert "30" in upload("canvas", no_maximum, "--out-of=50")[-1]
    assert "above 0" in upload("canvas", no_maximum, "--out-of=nan", status=1)
    on_a_scale = SHEETS["moodle"].replace("Maximum Grade", "Scale")
    assert "on a scale" in upload("moodle", on_a_scale, status=1)


def test_a_locked_row_or_another_persons_gets_no_mark(quick_course, books):
    take_in({"501/nim.ipynb": books[0]}, "ID,Name\n501,A Sim\n")
    autograder("grade", "nim")
    assert (
        len(upload("blackboard", SHEETS["blackboard"].format(50).replace("Sim,A", "Zed,Zoe"))) == 1
    )
    locked = SHEETS["moodle"].format(50).replace("(grade)", "(grade),Grade can be changed")
    assert len(upload("moodle", locked.replace(",-", ",-,No"))) == 1


def test_brightspace_with_an_apostrophe_and_the_day_first(quick_course, books):
    sheet = (
        BRIGHTSPACE
        + "#004,#sean.o'brien,O'Brien,Sim,,#\n#005,#d'sim,One,Sim,,#\n#006,#d_sim,Two,Sim,,#\n"
    )
    names = {"Sim O'Brien": 0, "Sim One": 1, "Sim Two": 0}
    files = {
        f"3{n}-64 - {who} - 4 March 2026 2115/nim.ipynb": books[b]
        for n, (who, b) in enumerate(names.items())
    }
    assert "2026-03-04 21:15:00" in take_in(files, sheet)
    autograder("grade", "nim")
    marks = [row[1:3] for row in upload("brightspace", sheet)[1:]]
    assert marks == [["#sean.o'brien", "100"], ["#d'sim", "60"], ["#d_sim", "100"]]


def test_the_latest_attempt_counts_when_imports_overlap(quick_course, books, monkeypatch):
    Path("new.zip").write_bytes(zipped({"W_s1_attempt_2027-03-05-10-00-00_nim.ipynb": books[0]}))
    read = download.Download

    def slowly(path):
        monkeypatch.setattr(download, "Download", read)
        autograder("import", "nim", "new.zip")
        return read(path)

    monkeypatch.setattr(download, "Download", slowly)
    said = take_in({"W_s1_attempt_2027-03-04-10-00-00_nim.ipynb": books[1]})
    assert "older than the one that counts" in said
    assert Path("submitted/s1/nim/nim.ipynb").read_bytes() == books[0]


@pytest.mark.parametrize(
    ("path", "sheet"),
    [
        ("Team 1_71_assignsubmission_file/nim.ipynb", MOODLE),
        ("Team 1_71_assignsubmission_file/nim.ipynb", None),
        ("The Otters_71_assignsubmission_file/nim.ipynb", MOODLE),
        ("Default group__assignsubmission_file/nim.ipynb", None),
        ("projectgroup3_501_90001_nim.ipynb", SHEETS["canvas"]),
        ("31-64 - Group 2 - Zoë Simulée - Mar 4, 2027 115 PM/nim.ipynb", BRIGHTSPACE),
    ],
)
def test_a_groups_work_goes_to_nobody(quick_course, books, path, sheet):
    assert "group" in take_in({path: books[0]}, sheet, status=1)
    assert quick_course.students("nim") == []


def test_moodles_times_drafts_and_stale_worksheets(quick_course, books):
    configure(PER_DAY)
    autograder("due", "nim", "2027-03-04 17:00", "--timezone=UTC")
    lines = MOODLE.replace("Submitted for grading,", "Draft (not submitted),").splitlines()
    times = [
        "Last modified (submission)",
        '"Thursday, 4 March 2027, 4:59 PM"',
        '"Thursday, 4 March 2027, 7:00 PM"',
        "-",
    ]
    sheet = "".join(f"{line},{time}\n" for line, time in zip(lines, times, strict=True))
    files = {
        f"{who}_assignsubmission_file/nim.ipynb": books[0]
        for who in ("Zoë Simulée_71", "Sim Two_72")
    }
    assert "drafts" in take_in(files, sheet)
    take_in(files)
    autograder("grade", "nim")
    assert exported("nim")["zoe@example.org"][1] == ""
    autograder("accept", "nim", "zoe@example.org")
    first, second = (
        autograder("export", "nim", "--to=moodle", "-o", "up.csv", "--late-by=kit") for _ in "12"
    )
    assert [row[4] for row in read_csv("up.csv")[1:3]] == ["100", "90"]
    assert "Download a new worksheet" in second.replace(first, "")
    assert "new worksheet" not in first


@pytest.mark.parametrize(
    ("a", "b", "outcome"),
    [
        ("2027-03-04 21:15", "", "2027-03-04 21:15:00"),
        ("2027-03-04T21:15:00+01:00", "-", "2027-03-04 20:15:00"),
        ("Thu Mar 04 2027 21:15:00 GMT+0100 (CET)", "", "2027-03-04 20:15:00"),
        ("4/3/2027 21:15", "13/3/2027 9:00", "2027-03-04 21:15:00"),
        ("3/4/27 9:15 PM", "3/13/27 9:00 AM", "2027-03-04 21:15:00"),
        ("4/3/2027 21:15", "5/3/2027 9:00", "'4/3/2027 21:15', under Submitted at, could have"),
        ("2027-03-04", "", "is not a date with a time"),
        ("4 March 21:15", "", "is not a date with a time"),
    ],
)
def test_a_rosters_column_of_times(quick_course, books, a, b, outcome):
    sheet = f"Username,Submitted at\na,{a}\nb,{b}\n"
    said = take_in({"a/nim.ipynb": books[0]}, sheet, status=int(not outcome.startswith("2027")))
    assert outcome in said


def test_a_students_text_forges_no_line_and_spoils_no_anonymity(quick_course, books):
    said = take_in({"s1/nim.ipynb": books[0], "x\nMatched: 99.txt": b""}, status=1)
    assert "\nMatched: 99" not in said
    for student, take in {
        "quillon": "raise KeyError('by Q. Zebedee')",
        "vantrosk": "return 'Vantrosk'",
    }.items():
        hand_in(
            quick_course, "nim", student, work(quick_course, "nim", take=f"def take(a, b): {take}")
        )
    autograder("grade", "nim")
    autograder("report", "nim", "--anonymous")
    page = Path("reports/nim-anonymous.html").read_text().lower()
    assert "raised keyerror" in page
    assert "zebedee" not in page
    assert "vantrosk" not in page
    assert exported("nim")["s1"] == ("graded", "100")
