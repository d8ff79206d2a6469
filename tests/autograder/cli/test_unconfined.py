"""`check` and `harness` run students' work only in a course that lets it run unconfined."""

import os
from pathlib import Path

import pytest

from autograder.files import write_files
from tests.helpers import autograder, configure

WORK = "submitted/ann/nim/work.sh"


@pytest.fixture(autouse=True)
def ran(quick_course, tmp_path):
    """A file that each program makes if it is run."""
    ran = tmp_path / "ran"
    programs = {
        "work.py": f"open({str(ran)!r}, 'w').close()".encode(),
        "work.sh": f"#!/bin/sh\n: > '{ran}'\necho 1".encode(),
    }
    for folder in "submitted/ann/nim", "autograded/ann/nim", "imports/nim", "inbox/ann/nim", "mine":
        write_files(Path(folder), programs, ["work.sh"])
    write_files(Path("pairs"), {"1-in.json": b"1", "1-out.json": b"1"})
    return ran


@pytest.fixture
def refused(ran):
    def refused(*command):
        return "autograder grade" in autograder(*command, status=1) and not ran.exists()

    return refused


@pytest.mark.parametrize("folder", ["submitted/ann/nim", "autograded/ann/nim", "imports/nim"])
def test_students_work_is_refused_from_anywhere(refused, folder, tmp_path):
    root = Path.cwd()
    for working_folder in root, tmp_path:
        os.chdir(working_folder)
        assert refused("check", root / folder / "work.py", "--assignment", root / "release/nim")
        assert refused("harness", root / "pairs", "--", root / folder / "work.sh")
    assert refused("check", root / "mine/work.py", "--assignment", root / folder)
    assert refused("harness", root / folder, "--", root / "mine/work.sh")
    os.chdir(root / folder)
    assert refused("check", root / "mine/work.py", "--assignment", root / "release/nim")
    assert refused("harness", root / "pairs", "--", root / "mine/work.sh")


def test_a_path_counts_wherever_it_stands_in_the_command(refused, monkeypatch):
    for argument in WORK, f"--file={WORK}", f"-I{WORK}", f"lib:{WORK}", f"mine/../{WORK}":
        assert refused("harness", "pairs", "--", "mine/work.sh", argument), argument
    assert refused("harness", "pairs", "--", "sh", "-c", f"cd mine; cd ..; sh '{WORK}'")
    monkeypatch.setenv("PATH", str(Path(WORK).parent.resolve()))
    assert refused("harness", "pairs", "--", "work.sh")


def test_links_lead_neither_in_nor_out(refused, monkeypatch, tmp_path):
    root = Path.cwd()
    Path("link.sh").symlink_to(WORK)
    assert refused("harness", "pairs", "--", "./link.sh")
    Path("submitted").rename(tmp_path / "elsewhere")
    Path("submitted").symlink_to(tmp_path / "elsewhere")
    assert refused("harness", "pairs", "--", tmp_path / "elsewhere/ann/nim/work.sh")
    write_files(tmp_path / "pairs", {"1-in.json": b"1", "1-out.json": b"1"})
    monkeypatch.setenv("PWD", str(root / "submitted/ann/nim"))
    os.chdir("submitted/ann/nim")
    assert refused("harness", tmp_path / "pairs", "--", "./work.sh")


def test_the_folder_is_the_one_that_the_course_names(refused):
    configure("c.CourseDirectory.submitted_directory = 'inbox'")
    assert refused("harness", "pairs", "--", "inbox/ann/nim/work.sh")


def test_a_course_that_was_handed_in_is_not_opened_and_has_no_say(refused):
    pairs = Path("pairs").resolve()
    os.chdir("submitted/ann/nim")
    Path("nbgrader_config.py").write_text(Path("work.py").read_text())
    Path("confinement.json").write_text('{"format": 1, "confinement": "off"}')
    assert refused("harness", pairs, "--", "./work.sh")


def test_a_configuration_in_a_folder_that_is_everybodys_is_not_run(ran, tmp_path):
    (tmp_path / "nbgrader_config.py").write_text(Path("mine/work.py").read_text())
    tmp_path.chmod(0o1777)
    autograder("harness", "pairs", "--", "sh", "-c", "echo 1", tmp_path)
    assert not ran.exists()


def test_the_stored_choice_decides(refused, ran):
    autograder("confinement", "require")
    assert refused("harness", "pairs", "--", WORK)
    Path("confinement.json").write_text("{")
    assert "is damaged" in autograder("harness", "pairs", "--", WORK, status=1)
    assert not ran.exists()
    for choice in "optional", "off":
        autograder("confinement", choice)
        assert "1 passed" in autograder("harness", "pairs", "--", WORK)


def test_the_instructors_own_work_runs():
    assert "1 passed" in autograder("harness", "pairs", "--", "mine/work.sh", "x" * 5000)
