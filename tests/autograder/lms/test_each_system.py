"""What Moodle, Canvas and Gradescope do of their own. All of these people are simulated."""

import zipfile
from pathlib import Path

import pytest

from autograder.checks.results import CheckResult, CheckStatus, QuestionResult
from autograder.files import replace_folder
from autograder.lms import gradescope
from autograder.lms.systems import canvas
from autograder.sheets.reading import read_sheet
from autograder.sheets.roster import student_view_rows
from tests.autograder.lms.lab import PER_DAY, book, take_in, tree, upload
from tests.helpers import autograder, cell, configure, exported, notebook, read_csv

pytestmark = pytest.mark.filterwarnings("error::sqlalchemy.exc.SAWarning")

SUBMITTED, DRAFT = "Submitted for grading - ", "Draft (not submitted) - "
EXTENDED = SUBMITTED + "Extension granted until: Sunday, 7 March 2027, 5:00 PM -  -"


def worksheet(**students):
    """From each one's status and day of March that they are due. All handed in on the 8th."""
    lines = [
        "Identifier,Full name,Username,Status,Due date,Marker 1,Grade,Maximum Grade,"
        "Last modified (submission),Last modified (grade),Feedback comments"
    ]
    for number, (who, (status, day)) in enumerate(students.items(), start=71):
        lines.append(
            f'Participant {number},{who} Sim,{who},"{status}","{day} March 2027, 5:00 PM",7.50,'
            '12.35,30.00,"Monday, 8 March 2027, 4:00 PM",-,See this link'
        )
    return "\n".join(lines)


def download(*students, code="x = 3"):
    return {
        f"{who} Sim_{number}_assignsubmission_file/lab.ipynb": book(code)
        for number, who in enumerate(students, start=71)
    }


def scores():
    return {student: score for student, (_, score) in exported("lab").items()}


@pytest.mark.usefixtures("lab")
def test_moodles_overrides_and_extensions():
    """The work earns 20, and each day late takes 2."""
    configure(PER_DAY)
    rows = {"al": (SUBMITTED, 4), "bo": (SUBMITTED, 11), "cy": (EXTENDED, 11), "di": (SUBMITTED, 3)}
    files = download(*rows)
    take_in(files, worksheet(**rows))
    autograder("due", "lab", "2027-03-04 17:00")  # which may come after the import
    autograder("grade", "lab")
    assert scores() == {"al": "12", "bo": "20", "cy": "18", "di": "10"}
    before = tree(Path())
    take_in(files, worksheet(**rows))
    assert tree(Path()) == before

    said = autograder("extend", "lab", "cy", "--days=1")
    assert "less time than they had" in said and "(cy) from 18 to 14" in said
    assert "(cy) from 14 to 18" in autograder("extend", "lab", "cy", "--days=0")
    autograder("extend", "lab", "di", "--days=3")
    take_in(files, worksheet(**rows))
    said = autograder("due", "lab", "2027-03-05 17:00")  # Moodle's dates stay where they are
    assert "export it again: al Sim (al) from 12 to 14, di Sim (di) from 18 to 20." in said
    assert scores() == {"al": "14", "bo": "20", "cy": "18", "di": "20"}

    said = take_in(files, worksheet(**rows | {"bo": (SUBMITTED, 4)}))
    assert "no longer have their own deadline in Moodle: bo" in said
    Path("../later.csv").write_text(
        worksheet(**rows | {"al": (EXTENDED, 4), "bo": (SUBMITTED, 4), "cy": (SUBMITTED, 4)})
    )
    _, sheet, _ = upload("moodle", "--sheet=../later.csv", "--late-by=kit")
    assert [row[3] for row in sheet[1:]] == ["18", "14", "18", "20"]


@pytest.mark.usefixtures("lab")
def test_moodles_drafts_and_what_is_sent_back():
    rows = {"al": (DRAFT, 4), "bo": (DRAFT, 4), "cy": (SUBMITTED, 4)}
    rows["di"] = (SUBMITTED + "Extension granted until: mardi prochain", 4)
    files = download(*rows) | download("al", "bo", "cy", code="x = 0") | download("al", "bo")
    assert "held back: al Sim (al), bo Sim (bo)" in take_in(files, worksheet(**rows))
    autograder("grade", "lab")
    said, sheet, _ = upload("moodle")
    assert sheet == [
        ["Identifier", "Full name", "Status", "Grade", "Maximum Grade", *sheet[0][5:]],
        ["Participant 73", "cy Sim", SUBMITTED.strip(), "0", "30.00", sheet[1][5], "-"],
    ]
    assert sheet[0][5:] == ["Last modified (submission)", "Last modified (grade)"]
    assert "enter 0 there if it is missing for: cy" in said
    assert "Upload up.csv first, and up-feedback.zip after it" in said
    autograder("accept", "lab", "al")
    assert "drafts" not in take_in(files, worksheet(**rows | {"bo": (SUBMITTED, 4)}))
    assert scores() == {"al": "20", "bo": "20", "cy": "0", "di": ""}
    autograder("export", "lab", "-o", "up.csv")
    assert not Path("up-feedback.zip").exists()


CANVAS = f"""\
Student,ID,SIS User ID,SIS Login ID,Section,Lab (12),Submitted at
    Points Possible,,,,,30.00,
"Sim, Al",501,9001,al,A,,2027-03-05 12:00
"Student, Test",599,,{"0f" * 20},A,,
"""


@pytest.mark.usefixtures("lab")
def test_one_late_penalty_and_no_test_student():
    configure(PER_DAY)
    autograder("due", "lab", "2027-03-04 17:00", "--timezone=UTC")
    files = {"simal_LATE_501_90001_lab.ipynb": book(), "studenttest_599_90002_lab.ipynb": book()}
    assert "Test Student was left out" in take_in(files, CANVAS)
    autograder("grade", "lab")
    assert scores() == {"501": "18"}
    assert "--late-by" in autograder("export", "lab", "--to=canvas", "-o", "up.csv", status=1)
    assert not Path("up.csv").exists()
    for charger, mark in ("lms", "20"), ("kit", "18"):
        upload("canvas", f"--late-by={charger}")
        upload("canvas")
        assert read_csv("up.csv")[1:] == [["Sim, Al", "501", "9001", "al", "A", mark]]
        assert scores() == {"501": mark}
        with zipfile.ZipFile("up-feedback.zip") as pages:
            assert f"{mark} / 30" in pages.read(pages.namelist()[0]).decode()


@pytest.mark.parametrize(
    ("row", "is_left_out"),
    [
        ('"Student, Test",599,,,A', True),
        (f'"prueba, Estudiante de",599,,{"0f" * 20},A', True),
        ('"Student, Test",599,9002,,A', False),
        ('"Student, Test",599,,tstudent,A', False),
        ('"Sim, Bo",599,,,A', False),
    ],
)
def test_who_canvass_test_student_is(tmp_path, row, is_left_out):
    (tmp_path / "s.csv").write_text(f"Student,ID,SIS User ID,SIS Login ID,Section\n{row}\n")
    assert bool(student_view_rows(read_sheet(tmp_path / "s.csv"))) == is_left_out


@pytest.mark.parametrize(
    ("code", "given", "own"),
    [
        ("import os, helpers as h", "helpers-1.py", "helpers.py"),
        ("read_csv('./results.csv')", "results-2.csv", "results.csv"),
        ("![A plot](my%20plot.png)", "my plot-1.png", "my plot.png"),
        ("load('results' + '.csv')", "results-1.csv", "results.csv"),
        ("open('data.tar.gz')", "data-1.tar.gz", "data.tar.gz"),
        ("open('data.tar.gz')", "data.tar-1.gz", "data.tar.gz"),
        ("open('a.txt')", f"a-{'0' * 8}-0000-0000-0000-{'0' * 12}.txt", "a.txt"),
        ("open('week-1.csv')", "week-1-1.csv", "week-1.csv"),
        ("open('week-1.csv'), open('week.csv')", "week-1.csv", "week-1.csv"),
        ("open(f'week-{n}.csv'), open('week.csv')", "week-1.csv", "week-1.csv"),
        ("glob('week-*.csv')", "week-1.csv", "week-1.csv"),
        ("%run step-1.py", "step-1.py", "step-1.py"),
        ("open('old_results.csv')", "results-1.csv", "results-1.csv"),
        ("open('a.csv')", "a.csv|a-1.csv", "a.csv|a-1.csv"),
        ("open('a.csv')", "work-1.zip/a-1.csv", "work-1.zip/a-1.csv"),
    ],
)
def test_canvas_names_are_those_that_the_notebook_uses(code, given, own):
    files = {f"sim_501_9000{n}_{name}": b"" for n, name in enumerate(given.split("|"))}
    pieces = canvas.read(files | {"sim_501_90009_lab.ipynb": notebook(cell(code))})
    assert [pieces[path].file for path in files] == own.split("|")


def test_a_resubmitted_file_replaces_the_one_of_an_earlier_download():
    names = ["lab.ipynb", "a.csv", "lab-1.ipynb", "a-1.csv"]
    files = {f"sim_501_9000{n}_{f}": notebook(cell("open('a.csv')")) for n, f in enumerate(names)}
    latest = {p.file: p.path for p in canvas.read(files).values() if p.order == 90003}
    assert latest == {"lab-1.ipynb": "sim_501_90002_lab-1.ipynb", "a.csv": "sim_501_90003_a-1.csv"}


def test_gradescope_publishes_a_hidden_checks_rule_and_not_its_case():
    check = CheckResult("c", "f(4711) is odd", True, CheckStatus.FAILED, "4711", rule="f(…) is odd")
    result = QuestionResult("q", "Q", 1, [check])
    row = gradescope._check_row(result, check, show_hidden=False)
    assert (row["name"], row["visibility"]) == ("q: f(…) is odd", "after_published")
    assert "4711" not in str(row)
    passed = CheckResult("c", "f(4711) is odd", True, CheckStatus.PASSED)
    assert gradescope._check_row(result, passed, False)["name"] == "q: a hidden check"


@pytest.mark.parametrize(("gate", "scores"), [("PASSED", [6, 2, 0]), ("FAILED", [0, 0, 0])])
def test_gradescope_shares_eight_points_by_weight_behind_a_gate(gate, scores):
    checks = [CheckResult("c", "C", False, CheckStatus.PASSED, weight=w) for w in (3, 1)]
    checks.append(CheckResult("g", "G", False, CheckStatus[gate], weight=0, gate=True))
    result = QuestionResult("q", "Q", 8, checks)
    assert [gradescope._check_row(result, it, False)["score"] for it in checks] == scores


def test_work_collected_since_a_download_keeps_its_own_time(lab):
    sheet, files = worksheet(ann=(SUBMITTED, 4), bo=(SUBMITTED, 4)), download("ann", "bo")
    take_in(files, sheet)
    collected = {"lab.ipynb": book("x = 4"), "timestamp.txt": b"2027-03-10 12:00:00 UTC"}
    replace_folder(Path("submitted/ann/lab"), collected)
    Path("submitted/bo/lab/lab.ipynb").write_bytes(book("x = 3  # mended"))
    before = tree(Path("submitted"))
    take_in(files, sheet)
    assert tree(Path("submitted")) == before

    take_in(files, sheet.replace("Monday, 8 March", "Sunday, 7 March"))  # a corrected sheet
    assert Path("submitted/bo/lab/timestamp.txt").read_text().startswith("2027-03-07")
