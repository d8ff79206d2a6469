"""What every command has: help, a place in the manual, a log, and errors that say what to do."""

import pytest

from autograder.cli import group
from tests.helpers import ROOT, autograder, hand_in, run, work


@pytest.mark.parametrize("name", group.commands)
def test_every_command_has_an_example_and_is_in_the_manual(name):
    assert f"Example: autograder {name}" in autograder(name, "--help")
    manual = "".join(path.read_text() for path in ROOT.glob("docs/**/*.md"))
    assert f"autograder {name}" in manual


def test_outside_a_course_the_error_says_what_to_do(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "autograder init DIR" in autograder("grade", "bounty", status=1)
    autograder("init", "my course", "--empty")
    (inside := tmp_path / "my course/source/bounty").mkdir(parents=True)
    monkeypatch.chdir(inside)
    assert f'cd "{tmp_path / "my course"}"' in autograder("verify", "bounty", status=1)


def test_verbose_shows_the_log_of_the_command_and_its_workers(nim_course):
    hand_in(nim_course, "nim", "s1", work(nim_course, "nim"))
    said = run("autograder", "grade", "nim", "--verbose")
    assert "autograder.engine.grader: Grading 's1'" in said
    assert "Storing 's1' as graded" in said
    assert "Traceback" in autograder("--verbose", "grade", "absent", status=1)
    assert "Traceback" not in autograder("grade", "absent", status=1)


def test_a_worker_loads_our_hidden_suites_without_nbgrader():
    script = (
        "import sys, pathlib, autograder.engine.pools\n"
        "from autograder.checks.suites.suite import Assignment, Suite\n"
        "for path in sys.argv[1:]: Suite(Assignment.load(pathlib.Path(path)), hidden=True)\n"
        "print(len(sys.argv[1:]), sys.modules.keys() & {'nbgrader', 'nbformat', 'sqlalchemy'})"
    )
    ours = [str(path.parent) for path in ROOT.glob("notebooks/*/assignment.toml")]
    assert run("python", "-c", script, *ours).strip() == "4 set()"
