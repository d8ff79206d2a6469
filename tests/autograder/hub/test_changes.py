"""An office through kills, and through changes to its course. Each test starts its own workers."""

import os
import signal
import subprocess
import sys
import zipfile
from io import BytesIO

import pytest

from autograder.authoring.personal import zip_of
from autograder.authoring.release import write_release
from autograder.course.groups import store_groups
from autograder.course.master import load_master
from autograder.engine.protections import Unconfined
from autograder.files import write_files
from autograder.gradebook import dispatch
from autograder.gradebook.class_marks import class_marks
from autograder.hub.office import Office, Refused
from tests.helpers import (
    ROOT,
    add_shop,
    answer_of,
    asserts,
    autograder,
    edit,
    hand_in,
    notebook,
    release_shop,
    run,
    solution,
)

from .serving import graded, settle, until

slow = pytest.mark.slow


@slow
@pytest.mark.parametrize(
    "point",
    [
        ["autograder.hub.office", "keep_hand_in", ""],
        ["autograder.files", "move", ".nim.old"],
        ["autograder.hub.storing", "place", ""],
        ["autograder.groups.sharing", "_write", "bo/nim"],
        ["autograder.course.hand_ins", "HandIn.write", "PUBLIC"],
        ["autograder.gradebook.grading", "store_marks", ""],
        ["autograder.hub.storing", "store_results", ""],
        ["autograder.course.hand_ins", "HandIn.write", "EARLY"],
    ],
    ids=lambda point: " ".join(point[1:]),
)
def test_a_kill_loses_nothing_and_counts_nothing_twice(nim_course, books, point, tmp_path):
    course = nim_course
    hand_in(course, "nim", "ada", {"nim.ipynb": books[1], "timestamp.txt": b"2020-01-01 10:00 UTC"})
    store_groups(course, "nim", {"ada": "one", "bo": "one"})
    (course.root / "new.ipynb").write_bytes(books[0])
    autograder("publish", "nim", "--attempts", "3")
    command = [sys.executable, "-m", "tests.autograder.hub.serving", *point]
    env = os.environ | {"PYTHONPATH": str(ROOT), "TMPDIR": str(tmp_path)}
    killed = subprocess.run(command, env=env, stdout=subprocess.PIPE, text=True)
    assert killed.returncode == -signal.SIGKILL

    with Office(course, workers=1) as office:
        settle(office)
        standing = office.standing("ada", "nim")
        (receipt,) = standing.receipts
        assert killed.stdout.strip() in ("", receipt.id)
        assert office.hand_in("ada", "nim", {"nim.ipynb": books[0]}) == receipt
    assert (standing.mark, standing.attempts_left) == ("100 / 100 so far", 2)
    assert standing.result.passed == standing.result.total > 0
    assert [mark.score for mark in class_marks(course, "nim")] == [100, 100]
    assert books[1] in [path.read_bytes() for path in course.root.glob("imports/**/nim.ipynb")]
    assert "Unchanged: 2" in autograder("grade", "nim")


@slow
def test_hand_ins_wait_while_the_assignment_is_broken(nim_course, books):
    suite = nim_course.source("nim") / "hidden/test_nim_hidden.py"
    autograder("publish", "nim")
    with Office(nim_course, workers=1) as office:
        edit(suite, "== [1, 2]", "== [7, 7]")
        office.hand_in("ada", "nim", {"nim.ipynb": books[0]})
        assert "Nobody was graded" in until(lambda: office.overviews()[0].fault)
        assert office.standing("ada", "nim").place == 1
        assert class_marks(nim_course, "nim")[0].score is None
        edit(suite, "== [7, 7]", "== [1, 2]")
        settle(office)
        assert office.overviews()[0].fault == ""
    assert class_marks(nim_course, "nim")[0].score == 100


def test_it_does_not_start_where_it_cannot_confine(quick_course, monkeypatch):
    def refuse(*arguments):
        raise Unconfined("Students' code was not run.")

    monkeypatch.setattr(dispatch.LocalPool, "grade", refuse)
    with pytest.raises(Unconfined), Office(quick_course):
        pass


@slow
def test_a_plain_notebook_shows_no_hidden_test_and_no_withheld_file(nim_course):
    hidden = "### BEGIN HIDDEN TESTS\nassert double(4321) == 8642\n### END HIDDEN TESTS"
    tests = [asserts("both", f"assert double(1) == 2\n{hidden}", 2), asserts("only", hidden, 3)]
    book = notebook(solution("answer", "def double(x):\n    return 2 * x"), *tests)
    write_files(nim_course.folder("source", "plain"), {"plain.ipynb": book, "key.dat": b"8642"})
    with open("nbgrader_config.py", "a") as config:
        config.write('c.CourseDirectory.include = ["*.ipynb"]\n')
    nim_course.reload()
    write_release(nim_course, load_master(nim_course, "plain"))
    code = "import os\ndef double(x):\n    raise ValueError(x, os.listdir())"
    with Office(nim_course, workers=1) as office:
        office.publish("plain")
        files = {"plain.ipynb": notebook(solution("answer", code), *tests[:1])}
        result = graded(office, "ada", "plain", files).result
        assert office.overviews()[1].failing
    assert (result.passed, result.total) == (0, 1)
    assert "plain.ipynb" in result.html
    assert not any(secret in result.html for secret in ("4321", "8642", "key.dat"))


@slow
def test_a_late_joiner_gets_a_version_and_nobody_elses_changes(nim_course):
    course = add_shop(nim_course, ["ada"])
    before = zip_of(course, "shop", "ada").read_bytes()
    with Office(course, workers=1) as office:
        office.publish("shop")
        theirs = office.handout(office.student_for("bo"), "shop")
        assert office.handout("ada", "shop") == before != theirs
        assert "shop/shop.ipynb" in zipfile.ZipFile(BytesIO(theirs)).namelist()
        own = graded(office, "bo", "shop", answer_of(course, "bo")).result
        copied = graded(office, "ada", "shop", answer_of(course, "ada", "bo")).result
        assert copied.passed < own.passed == own.total
        assert [mark.status for mark in class_marks(course, "shop")] == ["graded", "graded"]

        release_shop(course)
        assert office.handout("bo", "shop") == theirs
        (course.source("shop") / "draft.txt").write_text("not released")
        with pytest.raises(Refused):
            office.handout("cy", "shop")
        assert "changed since its release" in office.overviews()[1].fault


@slow
def test_grading_goes_to_dask(nim_course, books):
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 1, "threads_per_worker": 1, "dashboard_address": None}
    with (
        distributed.LocalCluster(host="127.0.0.1", **options) as cluster,
        Office(nim_course, scheduler=cluster.scheduler_address) as office,
    ):
        office.publish("nim")
        assert graded(office, "ada", "nim", {"nim.ipynb": books[1]}).result.total
    assert class_marks(nim_course, "nim")[0].score == 60


@slow
def test_the_public_result_is_the_same_for_a_right_and_a_wrong_choice(nim_course):
    autograder("new", "first", "--template", "first-year")
    write_release(nim_course, master := load_master(nim_course, "first"))
    right = master.model_job().files
    wrong = {n: it.replace(rb"division = \"b\"", rb"division = \"c\"") for n, it in right.items()}
    with Office(nim_course, workers=1) as office:
        office.publish("first")
        ada, bo = graded(office, "ada", "first", right), graded(office, "bo", "first", wrong)
    assert ada._replace(receipts=[]) == bo._replace(receipts=[])
    marks = class_marks(nim_course, "first")
    assert marks[0].score_so_far > marks[1].score_so_far


@slow
def test_commands_work_while_hand_ins_arrive(nim_course, books):
    commands = [
        "status", "grade nim", "adjust nim s0 --points -1 --reason absent",
        "due nim 2099-01-01 --timezone UTC",
        "extend nim s0 --days 1", "release nim --unproven", "accept nim --all", "report nim",
        "similar nim", "grade nim --force", "export nim",
    ]  # fmt: skip
    with Office(nim_course, workers=1) as office:
        office.publish("nim")
        office.hand_in("s0", "nim", {"nim.ipynb": books[0]})
        settle(office)
        for number, command in enumerate(commands, start=1):
            office.hand_in(f"s{number}", "nim", {"nim.ipynb": books[1]})
            office.hand_in(f"s{number}", "nim", {"nim.ipynb": books[0]})
            if command.startswith("export"):
                settle(office)
            run("autograder", *command.split())
    autograder("grade", "nim")
    first, *others = class_marks(nim_course, "nim")
    assert [mark.score for mark in others] == [first.max_score] * len(commands)
    assert first.score == first.max_score - 1
