"""Grading a class: only what changed, never a silent 0, and nothing lost."""

import json
import os
import shutil
import signal
import sqlite3
import subprocess
import time
from contextlib import closing, suppress
from pathlib import Path

import psutil
import pytest
from distributed import LocalCluster

from tests.helpers import SCRIPTS, auto_scores, autograder, cell, exported, hand_in, work


def slow_class(course, size):
    """Even students earn 100 and odd ones 60. Each is slow, so a run can be caught midway."""
    right, wrong = work(course, "nim"), work(course, "nim", take="")
    for number in range(size):
        book = json.loads((wrong if number % 2 else right)["nim.ipynb"])
        book["cells"].append(cell("import time\ntime.sleep(0.3)"))
        hand_in(course, "nim", f"s{number}", {"nim.ipynb": json.dumps(book).encode()})
    return {f"s{number}": ("graded", "60" if number % 2 else "100") for number in range(size)}


def query(sql):
    with closing(sqlite3.connect("gradebook.db", timeout=30)) as database:
        return database.execute(sql).fetchall()


def submissions():
    return query("select count(*) from submitted_assignment")[0][0]


def start_and_wait_for_a_mark(*options):
    enough = submissions() + 1
    process = psutil.Popen(
        [SCRIPTS / "autograder", "grade", "nim", *options],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    )
    while submissions() < enough:
        assert process.poll() is None, process.stdout.read()
        time.sleep(0.02)
    return process


def test_only_what_changed_is_graded_again(quick_course):
    for student in ("a", "b"):
        hand_in(quick_course, "nim", student, work(quick_course, "nim"))
    assert "Unchanged: 0" in autograder("grade", "nim")
    assert "Unchanged: 2" in autograder("grade", "nim")
    hand_in(quick_course, "nim", "a", work(quick_course, "nim", take=""))
    assert exported("nim")["a"] == ("changed since grading", "")
    assert "autograder grade nim" in autograder("status")
    assert "Unchanged: 1" in autograder("grade", "nim")
    assert "1 graded. Unchanged: 0" in autograder("grade", "nim", "--force", "--student=b")
    assert exported("nim") == {"a": ("graded", "60"), "b": ("graded", "100")}
    assert "no student 'c'" in autograder("grade", "nim", "--student=c", status=1)


def test_the_unreadable_and_the_absent_never_get_a_zero(quick_course):
    right = work(quick_course, "nim")
    for student in ("fine", "cut", "stamp"):
        hand_in(quick_course, "nim", student, right)
    autograder("grade", "nim")
    hand_in(quick_course, "nim", "cut", {"nim.ipynb": right["nim.ipynb"][:500]})
    hand_in(quick_course, "nim", "stamp", {"timestamp.txt": b"teatime"})
    with quick_course.gradebook() as gradebook:
        gradebook.add_student("absent", first_name="=1+1")
    assert "1 unreadable" in autograder("grade", "nim", status=1)
    assert exported("nim") == {
        "fine": ("graded", "100"),
        "cut": ("unreadable", ""),
        "stamp": ("needs review", ""),
        "absent": ("not submitted", ""),
    }
    assert ",'=1+1," in Path("nim-marks.csv").read_text()
    assert not Path("feedback/cut/nim").exists()


def test_runs_that_are_cut_short_resume_and_lose_nobody(nim_course):
    expected = slow_class(nim_course, 8)

    process = start_and_wait_for_a_mark("--workers=1")
    family = process.children(recursive=True)
    os.killpg(process.pid, signal.SIGINT)
    assert_ends_cleanly(process, family, 130, expected)

    process = start_and_wait_for_a_mark("--workers=1")
    family = process.children(recursive=True)
    process.kill()
    done = assert_ends_cleanly(process, family, -9, expected)

    process = start_and_wait_for_a_mark("--workers=1")
    process.suspend()  # or it might finish while the second waits for its turn
    assert "Another autograder command" in autograder("grade", "nim", status=1)
    next(child for child in process.children() if "spawn_main" in " ".join(child.cmdline())).kill()
    process.resume()
    assert f"nim: 8 graded. Unchanged: {done}." in process.communicate()[0]
    assert exported("nim") == expected


def ends(process):
    """A zombie has ended too. The system may take seconds to clear away one that has no parent."""
    deadline = time.monotonic() + 20
    with suppress(psutil.NoSuchProcess):
        while process.status() != psutil.STATUS_ZOMBIE:
            if time.monotonic() > deadline:
                return False
            time.sleep(0.02)
    return True


def assert_ends_cleanly(process, family, status, expected):
    """Return how many have marks."""
    assert "Traceback" not in process.communicate()[0]
    assert process.returncode == status
    assert all(map(ends, family))
    assert query("pragma integrity_check") == [("ok",)]
    done = {student: mark for student, mark in exported("nim").items() if mark[1]}
    assert 0 < len(done) < len(expected)
    assert done.items() <= expected.items()
    return len(done)


@pytest.mark.slow
def test_a_full_disk_loses_nothing(nim_course, tmp_path):
    if not shutil.which("unshare") or subprocess.run(["unshare", "-rm", "true"]).returncode:
        pytest.skip("a small private disk needs user namespaces")
    expected = slow_class(nim_course, 4)
    (tmp_path / "disk").mkdir()
    script = f"""
        mount -t tmpfs -o size=12m tmpfs ../disk && cp -r . ../disk/course && cd ../disk/course
        cat /dev/zero > ../filler
        for room in 0 48K 48K; do
            truncate -s -$room ../filler
            {SCRIPTS}/autograder grade nim; echo "status $?"
        done
        rm ../filler
        {SCRIPTS}/autograder grade nim; echo "status $?"
        cp gradebook.db {nim_course.root}
    """
    done = subprocess.run(["unshare", "-rm", "sh", "-c", script], capture_output=True, text=True)
    statuses = [line for line in done.stdout.splitlines() if line.startswith("status")]
    assert statuses == ["status 1"] * 3 + ["status 0"], done.stdout + done.stderr
    assert done.stderr.count("What was stored before is kept") == 3
    assert query("pragma integrity_check") == [("ok",)]
    assert exported("nim") == expected


@pytest.mark.slow
def test_a_dask_cluster_that_loses_a_worker(nim_course):
    expected = slow_class(nim_course, 16)
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(host="127.0.0.1", **options) as cluster:
        process = start_and_wait_for_a_mark("--scheduler", cluster.scheduler_address)
        os.kill(cluster.workers[0].pid, signal.SIGKILL)
        output = process.communicate()[0]
    assert "nim: 16 graded." in output
    assert exported("nim") == expected
    assert len(auto_scores(nim_course)) == query("select count(*) from grade")[0][0] == 32
