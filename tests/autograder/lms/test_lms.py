"""From each system's download to its upload. All of these people are simulated."""

import json
import re
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

from autograder.files import write_files, zipped
from autograder.lms import download
from tests.autograder.lms.lab import import_zip, tree
from tests.essays import SOURCE, submit
from tests.helpers import auto_scores, autograder, exported, hand_in, read_csv, work


def take_in(files, sheet=None, *options, status=0):
    return import_zip("nim", files, sheet, "--timezone=UTC", *options, status=status)


def week(course, files, sheet, system, status=0):
    """Import, grade and export. Return what was said, the upload, and the feedback's names."""
    before = tree(course.root)
    take_in(files, sheet, "--dry-run", status=status)
    assert tree(course.root) == before
    said = take_in(files, sheet, status=status)
    before = tree(course.root)
    take_in(files, sheet, status=status)
    assert tree(course.root) == before
    autograder("grade", "nim")
    said += autograder("export", "nim", "--to", system, "--output=up.csv")
    feedback = Path("up-feedback.zip")
    return (
        said,
        read_csv("up.csv"),
        zipfile.ZipFile(feedback).namelist() if feedback.exists() else None,
    )


CANVAS = """\
Student,ID,SIS User ID,Section,Essay (11),Nim (12),Final Score
,,,,,Manual Posting,
    Points Possible,,,,10.00,50.00,(read only)
"Simulée, Zoë",501,007,A,9.00,,90
"=Test_2, Sim",502,008,A,8.00,,80
"Absent, Sim",503,009,A,7.00,33.00,70
"Excused, Sim",504,010,A,7.00,EX,70
"""


def test_canvas(quick_course, books):
    files = {
        "simuléezoë_501_90001_nim.ipynb": books[1],
        "simuléezoë_501_90005_nim-1.ipynb": books[0],
        "test_2_LATE_502_90002_work_1_2_final.zip": zipped(
            {"nim/nim.ipynb": books[1], "__MACOSX/._x": b""}
        ),
        "excusedsim_504_90003_nim.ipynb": books[0],
        "strangersim_999_90004_nim.ipynb": books[0],
        "absentsim_503_text.html": b"sorry",
    }
    said, upload, feedback = week(quick_course, files, CANVAS, "canvas", status=1)
    assert upload == [
        ["Student", "ID", "SIS User ID", "Section", "Nim (12)"],
        ["Simulée, Zoë", "501", "007", "A", "50"],
        ["'=Test_2, Sim", "502", "008", "A", "30"],  # 60 of 100, in a column out of 50
    ]
    assert feedback == [
        "simuléezoë_501_90005_feedback-nim.html",
        "test_2_LATE_502_90002_feedback-nim.html",
    ]
    for words in [
        "Canvas",
        "Missing: 1. Sim Absent (503)",
        "marked late",
        "strangersim is not in",
        "text or link",
        "scaled",
        "says EX",
    ]:
        assert words in said
    assert [p.read_bytes() for p in Path("imports/nim/earlier/501").rglob("*.ipynb")] == [books[1]]


MOODLE = """\
Identifier,Full name,Email address,Status,Grade,Maximum Grade,Last modified (grade)
Participant 71,Zoë Simulée,zoe@example.org,Submitted for grading,,100.00,-
Participant 72,Sim Two,two@example.org,Submitted for grading - 2 hours late,,100.00,-
Participant 73,Sim Absent,absent@example.org,No submission,12.00,100.00,-
"""


def test_moodle(quick_course, books):
    files = {
        "Zoe\u0308 Simule\u0301e_71_assignsubmission_file/nim.ipynb": books[0],
        "Zoë Simulée_71_assignsubmission_file/.ipynb_checkpoints/nim-checkpoint.ipynb": books[1],
        "Sim Two_72_assignsubmission_file_nim.ipynb": books[1],
    }
    said, upload, feedback = week(quick_course, {"inner.zip": zipped(files)}, MOODLE, "moodle")
    assert [row[4:] for row in upload[1:]] == [[mark, "100.00", "-"] for mark in ("100", "60")]
    assert feedback[0] == "Participant_71_assignsubmission_file_/feedback-nim.html"
    assert "not penalised here: Sim Two (two@example.org)" in said
    Path("other.csv").write_text(MOODLE.replace("Participant 7", "Participant 8"))
    said = autograder("export", "nim", "--to=moodle", "--sheet=other.csv", status=1)
    assert "not the worksheet of nim" in said


BLACKBOARD = '"Last Name"\t"First Name"\t"Username"\t"Nim [Total Pts: 100 Score] |731"\n'
BLACKBOARD += '"Simulée"\t"Zoë"\t"z_sim"\t""\n"Two"\t"Sim"\t"sim"\t"Needs Grading"\n'


def test_blackboard(quick_course, books):
    files = {
        "Week_1_z_sim_attempt_2027-03-04-21-15-09.txt": "Name: Zoë Simulée (z_sim)\r\n".encode(),
        "Week_1_z_sim_attempt_2027-03-04-21-15-09_nim.ipynb": books[1],
        "Week_1_z_sim_attempt_2027-03-05-08-00-00_my work.ipynb": books[0],
        "Week_1_sim_attempt_2027-03-04-10-00-00_nim.ipynb": books[1],
        "Week_1_sim_attempt_2027-03-04-10-00-00_timestamp.txt": b"2001-01-01",
    }
    _, upload, feedback = week(quick_course, files, BLACKBOARD, "blackboard")
    assert [row[2:] for row in upload[1:]] == [["z_sim", "100"], ["sim", "60"]]
    assert feedback is None
    assert Path("submitted/sim/nim/timestamp.txt").read_text() == "2027-03-04 10:00:00 UTC"
    older = {name: data for name, data in files.items() if "z_sim" in name and "03-04" in name}
    assert "older than the one that counts" in take_in(older)
    assert exported("nim")["z_sim"][1] == "100"


BRIGHTSPACE = """\
OrgDefinedId,Username,Last Name,First Name,\
Nim Points Grade <Numeric MaxPoints:100>,End-of-Line Indicator
#001,#zsim,Simulée,Zoë,,#
#002,#twin1,Twin,Sim,,#
#003,#twin2,Twin,Sim,,#
"""


def test_brightspace(quick_course, books):
    files = {
        "index.html": b"",
        "31-64 - Zoë Simulée - Mar 4, 2027 115 PM/nim.ipynb": books[1],
        "31-64 - Zoë Simulée - Mar 4, 2027 1002 PM/nim.ipynb": books[0],
        "32-64 - Sim Twin - Mar 4, 2027 1247 AM - nim.ipynb": books[1],
    }
    said, upload, feedback = week(quick_course, files, BRIGHTSPACE, "brightspace", status=1)
    assert upload[1:] == [["#001", "#zsim", "100", "#"]]
    assert feedback == ["31-64 - Zoë Simulée - Mar 4, 2027 1002 PM/feedback-nim.html"]
    assert "it fits twin1 and twin2" in said
    for output in said, autograder("status", "nim"):
        assert "could not place 1 notebook" in output
    settled = BRIGHTSPACE.replace("Indicator", "Indicator,LMS ID").replace(
        "2,Twin,Sim,,#", "2,Twin,Sim,,#,32"
    )
    assert "2027-03-04 00:47:00" in take_in(files, settled)
    assert quick_course.students("nim") == ["twin2", "zsim"]
    assert "could not place" not in autograder("status", "nim")


def test_two_accounts_with_one_name_are_not_merged(quick_course, books):
    files = {
        f"{user}-64 - Zoë Simulée - Mar 4, 2027 115 PM/nim.ipynb": books[0] for user in (31, 35)
    }
    assert "31 and 35 both fit zsim" in take_in(files, BRIGHTSPACE, status=1)
    assert quick_course.students("nim") == []


def test_a_plain_folder_and_a_resubmission(quick_course, books):
    files = {
        "a/nim/nim.ipynb": books[0],
        "b_two_nim.ipynb": books[1],
        "c.zip": zipped({"nim.ipynb": books[0]}),
    }
    write_files(Path("../in/class"), files | {"notes.txt": b""})
    assert "notes.txt: it is not a notebook" in autograder("import", "nim", "../in", status=1)
    assert quick_course.students("nim") == ["a", "b_two", "c"]
    assert "resubmitted" in take_in({"b_two/nim.ipynb": books[0]})
    assert [p.read_bytes() for p in Path("imports/nim/earlier").rglob("*.ipynb")] == [books[1]]
    Path("d_nim.ipynb").write_bytes(books[0])
    autograder("import", "nim", "d_nim.ipynb")
    assert quick_course.students("nim") == ["a", "b_two", "c", "d"]
    assert "holds the course itself" in autograder("import", "nim", ".", status=1)


def test_downloads_with_no_times_can_be_put_in_order(quick_course, books):
    final, draft = ({"Sim Two_72_assignsubmission_file/nim.ipynb": book} for book in books)
    counting = Path("submitted/72/nim/nim.ipynb")
    take_in(final)
    assert "taken as the later for: 72" in take_in(draft)
    assert "add --force" in take_in(final, status=1)
    assert counting.read_bytes() == books[1]
    take_in(final, None, "--force")
    assert counting.read_bytes() == books[0]
    assert "unchanged" in take_in(final)
    assert books[1] in [p.read_bytes() for p in Path("imports/nim/earlier").rglob("*.ipynb")]


def test_another_assignments_download_is_refused(quick_course, books):
    write_files(Path("source/lab"), {"lab.ipynb": SOURCE})
    wrong = {"sim_501_90009_lab-1.ipynb": books[1], "two_502_90008_work.ipynb": books[1]}
    before = tree(quick_course.root)
    assert "are named for lab" in take_in(wrong, status=1)
    assert tree(quick_course.root) == before
    take_in(wrong, None, "--force")
    shutil.rmtree("submitted/501")
    take_in({"sim_501_90001_nim.ipynb": books[0]})
    assert Path("submitted/501/nim/nim.ipynb").read_bytes() == books[0]


def test_a_notebook_behind_a_later_attempt_is_pointed_out(quick_course, books):
    stem = "W_s1_attempt_2027-03-04-10-"
    said = take_in({f"{stem}00-00_nim.ipynb": books[0], f"{stem}05-00_notes.pdf": b""})
    assert Path(re.search(r"folder from (.+)", said)[1], "nim.ipynb").read_bytes() == books[0]


def test_a_module_that_canvas_renamed_can_be_imported(quick_course, books):
    names = ["nim-1.ipynb", "helpers-1.py", "part-1.py", "part-2.py"]
    take_in({f"sim_501_9000{n}_{name}": books[0] for n, name in enumerate(names)})
    assert {p.name for p in Path("submitted/501/nim").glob("*.py")} == {"helpers.py", *names[2:]}


def test_no_path_escapes_and_limits_write_nothing(quick_course, books, monkeypatch, tmp_path):
    hostile = {
        "../../out.ipynb": books[0],
        f"{tmp_path}/abs.ipynb": books[0],
        "a\\..\\..\\b.ipynb": b"",
    }
    assert take_in(hostile | {"s1/nim.ipynb": books[0]}, status=1).count("leads out") == 3
    assert {path.name for path in Path("..").iterdir()} == {"course", "download.zip"}
    assert not (tmp_path / "abs.ipynb").exists()
    take_in({"W_.._attempt_2027-03-04-10-00-00_..": books[0]})
    assert quick_course.students("nim") == ["_", "s1"]
    before = tree(quick_course.root)
    monkeypatch.setattr(download, "MOST_BYTES", 10**6)
    assert "past a limit" in take_in(
        {"s2/nim.ipynb": books[0], "s3.zip": zipped({"x": bytes(10**7)})}, status=1
    )
    Path("../download.zip").write_bytes(b"not a zip")
    assert "not a whole zip" in autograder("import", "nim", "../download.zip", status=1)
    assert tree(quick_course.root) == before


def test_export_never_guesses_a_column_or_gives_an_unfinished_mark(lab):
    submit(lab, "501", "An answer that nobody has marked.")
    autograder("grade", "lab")
    Path("sheet.csv").write_text(CANVAS.replace("Nim (", "Lab quiz ("))
    command = ["export", "lab", "--to=canvas", "--sheet=sheet.csv", "--output=up.csv"]
    assert "It has: Essay; Lab quiz" in autograder(*command, status=1)
    assert "No mark for 1 (needs manual grading): 501" in autograder(*command, "--column=essay")
    assert len(read_csv("up.csv")) == 1
    Path("sheet.csv").write_text("Student,ID,Section,Midterm (11)\nSim,501,A,\n")
    assert "It has: Midterm" in autograder(*command, status=1)
    assert "as CSV" in autograder("export", "lab", "--output=marks.xlsx", status=1)


@pytest.mark.slow
def test_gradescope_gives_the_same_marks(course, tmp_path):
    files = work(course, "bounty", bug="Up goes down")
    hand_in(course, "bounty", "s1", files)
    autograder("grade", "bounty")
    autograder("gradescope", "bounty")
    root = tmp_path / "autograder"
    zipfile.ZipFile("gradescope/bounty.zip").extractall(root / "source")
    (root / "run_autograder").write_bytes((root / "source/run_autograder").read_bytes())
    subprocess.run(["bash", "source/setup.sh"], cwd=root, check=True)

    def results(content):
        write_files(root / "submission", {"bounty.ipynb": content})
        subprocess.run(["bash", "run_autograder"], cwd=root)
        path = root / "results/results.json"
        return json.loads(path.read_text()) if path.exists() else None

    found = results(files["bounty.ipynb"])
    assert found["score"] == pytest.approx(sum(auto_scores(course).values()))
    assert sum(row["score"] for row in found["tests"]) == pytest.approx(found["score"], abs=0.05)
    visibility = {row["name"]: row["visibility"] for row in found["tests"]}
    assert visibility["moving: up() takes one step."] == "visible"
    assert visibility["moving: A wall stops the player, in each direction."] == "after_published"
    assert visibility["moving: at marking"] == "after_published"
    assert results(b"{") is None


def test_part_of_a_name_is_not_somebody_elses_id(quick_course, books):
    roster = "Username,Name\nlee,Bo Lee\n1234,Ann Example\n"
    files = {"maria-lee.ipynb": books[0], "1234_Ann_Example.ipynb": books[0]}
    assert "maria-lee is not in" in take_in(files, roster, status=1)
    assert quick_course.students("nim") == ["1234"]


def test_an_id_and_a_name_that_disagree_are_not_placed(quick_course, books):
    said = take_in({"absentsim_501_90001_nim.ipynb": books[0]}, CANVAS, status=1)
    assert "its id is Zoë Simulée's in the roster" in said


def test_numbers_in_file_names_are_not_taken_for_canvas_ids_or_attempts(quick_course, books):
    assert "a plain folder" in take_in({f"{n}_2027_11_14.ipynb": books[0] for n in ("al", "bo")})
    take_in({f"sim_501_9000{n}_part-{n}.ipynb": books[0] for n in (1, 2)})
    assert len(list(Path("submitted/501/nim").iterdir())) == 2


def test_due_dates_and_imports_share_a_time_zone(quick_course, books):
    Path("in.zip").write_bytes(zipped({"W_s1_attempt_2027-03-04-10-00-00_nim.ipynb": books[0]}))
    write_files(Path("source/lab"), {"lab.ipynb": SOURCE})
    autograder("due", "lab", "2027-03-04", "--timezone=America/New_York")
    autograder("import", "nim", "in.zip")
    assert Path("submitted/s1/nim/timestamp.txt").read_text() == "2027-03-04 15:00:00 UTC"
    assert "only this once" in autograder("import", "nim", "in.zip", "--timezone=Asia/Tokyo")
    assert Path("submitted/s1/nim/timestamp.txt").read_text() == "2027-03-04 01:00:00 UTC"
    assert "New_York (2027-03-04 15:00:00 UTC)" in autograder("due", "nim", "2027-03-04 10:00")


def test_export_does_not_choose_between_two_kinds_of_id(quick_course):
    hand_in(quick_course, "nim", "501", work(quick_course, "nim"))
    autograder("grade", "nim")
    Path("sheet.csv").write_text(CANVAS.replace("502,008", "502,501"))
    said = autograder("export", "nim", "--to=canvas", "--sheet=sheet.csv")
    assert "No mark for 1 (no one row of the sheet is theirs): 501" in said
    assert "in the column “Nim (12)”" in said
