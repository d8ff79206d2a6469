"""What was stored with a release opens whole. Each test has its own copy of that one's course."""

import csv
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import zipfile
from contextlib import chdir
from pathlib import Path

import pytest
from nbgrader.api import Gradebook

from gamelib.tsuro import Record, replay
from tests.helpers import QUICK_START, autograder

from .snapshot import COMMENT, HANDED_IN

HERE = Path(__file__).parent
NAMES = ["bounty", "tsuro-board", "tsuro-referee", "tsuro-rules"]
FAULTY = "simulated-02"  # whose work passes some checks and fails others, and is late
RELEASES = sorted(HERE.glob("releases/*"))


def each_assignment(**quick):
    """Run a test on each release's four assignments. All are slow but those named, by release."""
    cases = [
        pytest.param(
            release,
            name,
            marks=() if quick.get(release.name) == name else pytest.mark.slow,
            id=f"{release.name}-{name}",
        )
        for release in RELEASES
        for name in NAMES
    ]
    return pytest.mark.parametrize(("release", "name"), cases)


each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


@pytest.fixture(autouse=True)
def in_old_course(release, tmp_path):
    with tarfile.open(release / "course.tar.xz") as archive:
        archive.extractall(tmp_path / "course", filter="data")
    with chdir(tmp_path / "course"):
        yield


def python(*words, path=QUICK_START, cwd=None, status=0):
    """With the kit on PYTHONPATH, a notebook would import that in place of its own copy."""
    env = os.environ | {"PYTHONPATH": str(path)}
    done = subprocess.run(
        [sys.executable, *words], cwd=cwd, env=env, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def without_the_kit(*words, **options):
    """-S skips the .pth file that installs the kit, and leaves the libraries to PYTHONPATH."""
    return python("-S", *words, path=sysconfig.get_path("purelib"), **options)


def rows(path):
    return list(csv.DictReader(Path(path).read_text(encoding="utf-8-sig").splitlines()))


def assert_exports_the_stored_marks(release, name):
    autograder("export", name, "--output", "now.csv")
    for then, now in zip(rows(release / f"{name}-marks.csv"), rows("now.csv"), strict=True):
        assert then.items() <= now.items()  # a later release may add columns


def gradebook():
    return Gradebook("sqlite:///gradebook.db", "course")


def recorded(name):
    """All that the gradebook says of each student's work."""
    found = {}
    with gradebook() as book:
        for student in HANDED_IN:
            work = book.find_submission_notebook(name, name, student)
            found[student] = {
                "marks": {g.name: (g.auto_score, g.manual_score) for g in work.grades},
                "comments": {c.name: c.manual_comment for c in work.comments},
                "lateness": (work.assignment.total_seconds_late, work.late_submission_penalty),
            }
    return found


def forget_automatic_marks(name, students=HANDED_IN):
    """Otherwise a grader that did nothing would seem to agree."""
    with gradebook() as book:
        for student in students:
            for grade in book.find_submission_notebook(name, name, student).grades:
                grade.auto_score = None
        book.db.commit()


def assert_the_zip_runs_its_checks(name):
    with zipfile.ZipFile(f"release/{name}.zip") as archive:
        archive.extractall("../student")
    assert "No module named" in without_the_kit("-c", "import autograder", status=1)
    folder, checks = Path("../student", name), ["-m", "autograder.checks", f"{name}.ipynb"]
    assert "Traceback" not in without_the_kit(*checks, cwd=folder, status=1)  # still blank
    shutil.copy(f"submitted/simulated-01/{name}/{name}.ipynb", folder)
    without_the_kit(*checks, "--assignment", ".", cwd=folder)


@each_release
def test_a_game_record_replays(release):
    stored = json.loads((release / "game.json").read_bytes())
    record = Record.from_json(stored)
    assert len(replay(record)) == len(stored["events"])
    assert record.names == stored["players"]
    assert record.result.winners == stored["result"]["winners"]


@each_assignment(d3bc7bb="tsuro-rules", e3ee948="bounty")
def test_the_course_opens(release, name, monkeypatch):
    # Grading every seeded bug is most of a report's time, and reads nothing that was stored.
    monkeypatch.setattr("autograder.gradebook.reporting._seeded_bugs", lambda *_: [])
    before, status = recorded(name), autograder("status", name)
    autograder("report", name, "--output", "report.html")
    for row in rows(release / f"{name}-marks.csv"):
        assert any(row["student"] in s and f" {row['score']} / " in s for s in status.splitlines())
    assert FAULTY in Path("report.html").read_text(encoding="utf-8")
    autograder("report", name, "--student", FAULTY, "--output", "one.html")
    assert 'class="gk-replay"' in Path("one.html").read_text(encoding="utf-8")
    assert_exports_the_stored_marks(release, name)
    assert recorded(name) == before


@each_assignment(d3bc7bb="tsuro-rules", e3ee948="bounty")
def test_grading_again_gives_the_same_marks(release, name):
    before = recorded(name)
    forget_automatic_marks(name)
    autograder("grade", name, "--force")
    assert recorded(name) == before
    assert_exports_the_stored_marks(release, name)
    assert COMMENT in Path(f"feedback/simulated-02/{name}/{name}.html").read_text(encoding="utf-8")


@each_assignment(d3bc7bb="bounty", e3ee948="bounty")
def test_the_same_download_is_unchanged(name):
    def submitted():
        return {path: path.read_bytes() for path in Path("submitted").glob("*/*/*")}

    before, said = submitted(), autograder("import", name, f"downloads/{name}")
    assert said.count("unchanged") == len(HANDED_IN), said
    assert "16:00:00 EST" in said  # only autograder.json remembers the zone
    assert submitted() == before


@each_assignment(d3bc7bb="tsuro-rules")
def test_the_old_source_is_released_again(release, name):
    before = recorded(name)
    Path(f"release/{name}.zip").unlink()
    autograder("release", name, "--unproven")
    assert_the_zip_runs_its_checks(name)
    autograder("grade", name)  # work that was done in the old release
    assert recorded(name) == before
    assert_exports_the_stored_marks(release, name)


@each_assignment(d3bc7bb="tsuro-board", e3ee948="tsuro-rules")
def test_stock_nbgrader_gives_the_same_marks(name):
    """In a course that this kit has not opened. The notebook imports its old copy of the kit."""
    before = recorded(name)
    forget_automatic_marks(name, [FAULTY])
    python("-m", "nbgrader", "autograde", name, "--force", "--student", FAULTY)
    assert recorded(name) == before


@pytest.mark.parametrize("release", RELEASES[:1])
def test_a_suite_can_ask_what_kind_of_error_was_raised():
    Path("source/bounty/hidden/reference.py").write_text(
        "class Stuck(ValueError): pass\ndef go(): raise Stuck\n"
    )
    Path("source/bounty/test_kinds.py").write_text(
        "import pytest\n"
        "from autograder.checks import StudentError\n"
        "def test_kinds(student):\n"
        "    with pytest.raises(StudentError) as caught:\n"
        "        student.go()\n"
        "    assert caught.value.details['kinds'][:2] == ['Stuck', 'ValueError']\n"
    )
    python("-m", "pytest", "-p", "autograder.checks.plugin", "source/bounty/test_kinds.py")
