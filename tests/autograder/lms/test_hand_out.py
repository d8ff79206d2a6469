"""From a roster to each student's hands, and back."""

import csv
import shutil
import zipfile
from pathlib import Path

import pytest

from autograder.authoring.personal import zip_of
from autograder.authoring.release import write_release
from autograder.authoring.upgrade import is_released
from autograder.course.master import load_master
from autograder.files import write_files
from autograder.lms.hand_out import moodle_participants, take_roster
from tests.helpers import answer_of, autograder, edit

OUT = Path("release/shop-versions/hand-out")
WORKSHEET = (
    "Identifier,Full name,Email address,Status,Grade,Maximum Grade,"
    "Last modified (submission),Last modified (grade)\n"
    "Participant 71,Ada Ash,ada@example.edu,No submission,,8.00,-,-\n"
)
BOB = "Participant 72,Bob Birch,bob@example.edu,No submission,,8.00,-,-\n"
CANVAS = (
    "Student,ID,SIS User ID,SIS Login ID,Section,shop (55)\n"
    "    Points Possible,,,,,8.00\n"
    '"Ash, Ada",48213,1001,ada,A,\n'
    f'"Student, Test",48999,,{"a" * 40},A,\n'
)


def release(roster):
    Path("class.csv").write_text(roster)
    return autograder("release", "shop", "--unproven", "--roster", "class.csv")


def rows(path):
    return list(csv.DictReader(Path(path).read_text("utf-8-sig").splitlines()))


def bundled(batch):
    with zipfile.ZipFile(OUT / f"{batch}-moodle.zip") as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def standing():
    return " ".join(autograder("status", "shop").split())


@pytest.mark.slow
def test_moodle_gets_a_bundle_and_a_late_joiner_one_of_their_own(quick_course):
    autograder("new", "shop", "--template", "versions")
    assert "everyone-moodle.zip" in release(WORKSHEET)
    assert "released, with no submissions" in standing()
    Path("class.csv").write_text(WORKSHEET + BOB)
    take_roster(quick_course, "shop", Path("class.csv"))
    assert "no version yet for Bob Birch" in standing()

    output = autograder("release", "shop", "--unproven")
    assert "New since the last release: Bob Birch" in output
    assert "new-moodle.zip" in output
    ada, bob = rows(OUT / "everyone.csv")
    assert rows(OUT / "new.csv") == [bob]
    assert bob["email"] == "bob@example.edu"
    adas = {"Participant_71_assignsubmission_file_/shop.zip": Path(ada["file"]).read_bytes()}
    bobs = {"Participant_72_assignsubmission_file_/shop.zip": Path(bob["file"]).read_bytes()}
    assert (bundled("everyone"), bundled("new")) == (adas | bobs, bobs)
    assert Path(bob["file"]) == zip_of(quick_course, "shop", bob["id"])

    write_files(Path("in/Bob Birch_72_assignsubmission_file"), answer_of(quick_course, bob["id"]))
    autograder("import", "shop", "in")
    autograder("grade", "shop")
    autograder("export", "shop", "--to", "moodle", "--output", "marks.csv")
    assert [(r["Identifier"], r["Grade"]) for r in rows("marks.csv")] == [("Participant 72", "8")]


def test_canvas_gets_a_list_and_no_stale_zip_is_left(quick_course):
    autograder("new", "shop", "--template", "versions")
    refusal = autograder("release", "shop", status=1)
    assert "--roster FILE" in refusal
    assert "model answer" not in refusal
    record = Path("imports/shop/versions.json")  # as an earlier release would have left
    write_files(record.parent, {record.name: b'{"format": 1}'})
    write_files(OUT.parent, {"shop-left.zip": b"", "hand-out/new-moodle.zip": b""})
    assert "mail merge" in release(CANVAS)
    (ada,) = rows(OUT / "everyone.csv")
    assert list(OUT.parent.rglob("*.zip")) == [OUT.parent / f"shop-{ada['id']}.zip"]
    assert is_released(quick_course, "shop")

    edit(Path("source/shop/shop.ipynb"), "A shop sells", "A stall sells")
    assert "changed since its release" in standing()
    shutil.rmtree("source/shop")
    autograder("new", "shop")
    assert "changed since its release" in standing()
    write_release(quick_course, load_master(quick_course, "shop"))
    assert not OUT.parent.exists()
    assert "released, with no submissions" in standing()


def test_only_moodles_worksheet_gives_participants_and_a_plain_list_leaves_it(quick_course):
    def participants_after(roster):
        Path("class.csv").write_text(roster)
        take_roster(quick_course, "nim", Path("class.csv"))
        return list(moodle_participants(quick_course, "nim").values())

    assert participants_after("Identifier,Email\n5,ada@example.edu\n") == []
    assert participants_after(WORKSHEET) == ["71"]
    assert participants_after("Email\ncy@example.edu\n") == ["71"]
