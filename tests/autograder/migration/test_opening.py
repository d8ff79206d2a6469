"""Opening the courses that the two releases made. `tests/promises` grades them."""

import shutil
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

from autograder.checks.assignment.settings import Assignment
from autograder.course.folder import Course
from autograder.course.master import load_master
from autograder.files import read_folder, write_files
from autograder.kit import kit_files, require_whole_modules
from autograder.library import KEPT, games_of
from autograder.migration import imports, ledger, opening, sources
from tests.helpers import ROOT, autograder, exported

BACKUP = "gradebook.db.before-format-3"


@pytest.fixture(scope="module", params=["d3bc7bb", "e3ee948"])
def unpacked(request, tmp_path_factory):
    root = tmp_path_factory.mktemp(request.param)
    with tarfile.open(ROOT / "tests/promises/releases" / request.param / "course.tar.xz") as tar:
        tar.extractall(root, filter="data")
    return root


@pytest.fixture
def old(unpacked, tmp_path, monkeypatch):
    """Just its bounty. The other assignments' rows stay in the gradebook."""
    root = tmp_path / "course"
    monkeypatch.chdir(shutil.copytree(unpacked, root, ignore=shutil.ignore_patterns("tsuro-*")))


def every_byte():
    return read_folder(Path(), [".autograder.lock"])


def dump(file):
    with closing(sqlite3.connect(file)) as database:
        return list(database.iterdump())


def statuses(name="bounty"):
    return [status for status, _ in exported(name).values()]


def test_it_is_migrated_once_with_a_backup_and_no_file_is_lost(old):
    before, gradebook = every_byte(), dump("gradebook.db")
    opening.open_course(Course(Path()))
    after = every_byte()
    changed = {name for name in before if after[name] != before[name]}
    assert changed == {"gradebook.db", "nbgrader_config.py", "imports/bounty/imported.json"}
    assert after["nbgrader_config.py"].startswith(before["nbgrader_config.py"])
    assert after["imports/bounty/imported.1.json"] == before["imports/bounty/imported.json"]
    assert dump(BACKUP) == gradebook
    assert opening.FILE in after
    opening.open_course(Course(Path()))
    assert every_byte() == after
    assert statuses() == ["graded", "graded"]


@pytest.mark.parametrize(
    ("module", "step"),
    [(sources, "migrate"), (ledger, "_kept"), (imports, "set_holds"), (opening, "record_format")],
)
def test_a_migration_that_was_stopped_goes_on(old, monkeypatch, module, step):
    def stop(*_):
        write_files(Path(), {f"source/bounty/hidden/.{KEPT}.new/half.py": b""} if half else {})
        raise KeyboardInterrupt

    half, gradebook = module is sources, dump("gradebook.db")
    with monkeypatch.context() as patch:
        patch.setattr(module, step, stop)
        autograder("status", "bounty", status=130)
    assert statuses() == ["graded", "graded"]
    assert dump(BACKUP) == gradebook


def test_a_dry_run_has_the_old_games_and_writes_nothing(old):
    before = every_byte()
    with opening.open_for_a_dry_run(Course(Path())) as course:
        games = load_master(course, "bounty").games
        assert not ledger.is_old(course)
    assert "would" in autograder("upgrade", "bounty", "--diff")
    assert every_byte() == before
    opening.open_course(Course(Path()))
    assert games == games_of(Path("source/bounty"))


def test_what_comes_back_later_is_migrated_then(old, unpacked):
    opening.open_course(Course(Path()))
    for folder in ("source", "submitted/*", "autograded/*"):
        for path in unpacked.glob(f"{folder}/tsuro-rules"):
            shutil.copytree(path, path.relative_to(unpacked))
    assert statuses("tsuro-rules") == ["graded", "graded"]
    assert "views/tsuro.py" in games_of(Path("source/tsuro-rules"))
    shutil.copy(BACKUP, "gradebook.db")
    assert statuses() == ["graded", "graded"]


def test_students_code_can_import_just_the_games_that_it_could(unpacked):
    for folder in unpacked.glob("source/*"):
        with sources.migrated(folder) as source:
            modules, games = Assignment.load(source).modules, games_of(source)
        require_whole_modules(modules, games)
        kit = kit_files(modules, games)
        given = {name for name in games if f"gamelib/{name}" in kit}
        assert given == games.keys() & read_folder(folder / "gamelib", []).keys()


def test_a_source_with_no_copy_of_the_kit_is_known_by_the_modules_that_it_names(old):
    for package in ("autograder", "gamelib"):
        shutil.rmtree(f"source/bounty/{package}")
    opening.open_course(Course(Path()))
    assert "gamelib/views/bounty.py" in load_master(Course(Path()), "bounty").kit


def test_a_newer_course_is_refused_and_left_alone(old):
    Path(opening.FILE).write_text('{"format": 4}')
    before = every_byte()
    assert "written by a newer kit" in autograder("status", "bounty", status=1)
    assert every_byte() == before
