"""What a course's configuration can ask for."""

import shutil
from pathlib import Path

import pytest

from tests.helpers import autograder, configure, edit, exported, hand_in, work


def test_a_late_policy_and_an_extension(quick_course):
    config = Path("nbgrader_config.py")
    config.write_text(config.read_text().replace("# c.", "c.", 2))
    hand_in(
        quick_course,
        "nim",
        "s1",
        work(quick_course, "nim") | {"timestamp.txt": b"2027-07-02 16:30:00 UTC"},
    )
    assert "has no due date" in autograder("extend", "nim", "s1", "--days=1", status=1)
    assert "16:00:00 UTC" in autograder(
        "due", "nim", "2027-07-01 17:00", "--timezone=Europe/London"
    )
    autograder("extend", "nim", "s1", "--hours=1")
    assert exported("nim") == {"s1": ("not graded", "")}
    autograder("grade", "nim")
    assert exported("nim") == {"s1": ("graded", "90")}  # 23½ hours after the extension, so 10%
    assert "taken from: s1 (−10)" in autograder("export", "nim")
    assert "--days or --hours" in autograder("extend", "nim", "s1", status=2)
    for days, mark in [(0, "80"), (2, "100")]:
        autograder("extend", "nim", "s1", f"--days={days}")
        assert exported("nim") == {"s1": ("graded", mark)}


@pytest.mark.parametrize(
    "folder", [".", "..", "source/nim/hidden", "autograded", "gradebook.db", "../link", "../copy"]
)
def test_a_folder_with_solutions_or_marks_cannot_be_made_readable(quick_course, folder):
    Path("autograded").mkdir()
    Path("../link").symlink_to(quick_course.root / "source")
    shutil.copytree("source/nim", "../copy/last-year")
    configure(f"c.Autograder.readable_folders = ['{folder}']")
    assert "solutions or marks" in autograder("grade", "nim", status=1)


def test_feedback_names_a_seeded_bug_as_the_last_release_does(quick_course):
    bugs = quick_course.source("nim") / "hidden/bugs.toml"
    edit(bugs, "new = 'pile % 4'", "new = '0'")  # which a visible check catches
    hand_in(quick_course, "nim", "s1", work(quick_course, "nim", "A losing pile"))
    for command in "grade", "release", "grade":
        autograder(command, "nim")
    assert "common mistake: A losing pile" in Path("feedback/s1/nim/nim.html").read_text()
