"""Ours and stock nbgrader's, side by side on the same course."""

import copy
import json
import shutil
import sys
from contextlib import chdir
from pathlib import Path

import nbgrader
import pytest
from nbgrader.plugins import CsvExportPlugin

from autograder.course.folder import Course
from autograder.files import write_files
from tests.helpers import (
    NOT_ACTIVATED,
    add_assignment,
    asserts,
    auto_scores,
    autograder,
    cell,
    exported,
    hand_in,
    named,
    notebook,
    read_csv,
    run,
    solution,
    work,
)


@pytest.fixture
def course(quick_course):
    return quick_course


def both_ways(course, name, *options):
    """Grade a copy with stock nbgrader and the course with ours. Return the copy."""
    stock = course.root.with_name("stock")
    shutil.copytree(course.root, stock)
    run("nbgrader", "autograde", name, cwd=stock)
    autograder("grade", name, *options)
    assert auto_scores(course) == auto_scores(Course(stock))
    return stock


def stock_export(root):
    with Course(root).gradebook() as gradebook:
        CsvExportPlugin(to=str(root / "grades.csv")).export(gradebook)
    return sorted(read_csv(root / "grades.csv"))


def everything_shown(root):
    paths = [*root.glob("feedback/**/*.*"), *root.glob("autograded/**/*.*")]
    return b"".join(path.read_bytes() for path in paths)


NOISY_AND_WRONG = """\
import logging, os
logging.basicConfig()
def take(pile, stones):
    logging.error('hm')
    os.write(2, b'hm')
    while stones == 0: pass
    if stones == 4: raise ValueError
    return pile - stones
"""


def test_a_suite_gives_the_same_marks_and_no_hidden_check_leaks(course):
    hand_in(course, "nim", "s1", work(course, "nim", take=NOISY_AND_WRONG, best_move=""))
    stock = both_ways(course, "nim")
    # `take` has four checks of 10 points. It hangs on 0 stones, and takes more than the pile.
    assert exported("nim") == {"s1": ("graded", "20")}
    run("nbgrader", "generate_feedback", "nim", cwd=stock)
    title = "<b>✗ Taking more than the pile"
    for root in (stock, course.root):
        assert "Hidden checks: 0 of 1 passed." in (root / "feedback/s1/nim/nim.html").read_text()
        assert title.encode() not in everything_shown(root)
        assert b"test_more_than_the_pile" not in everything_shown(root)
    with chdir(stock):
        assert exported("nim")["s1"][1] == "20"
        hand_in(Course(stock), "nim", "s1", work(course, "nim"))
        assert exported("nim") == {"s1": ("changed since grading", "")}
    autograder("grade", "nim", "--show-hidden", "--student=s1")
    assert title in Path("feedback/s1/nim/nim.html").read_text()


@pytest.mark.slow
def test_bounty_gets_the_same_marks_and_pictures(course):
    add_assignment(course, "bounty")
    blank = Path("release/bounty/bounty.ipynb").read_bytes()
    hand_in(course, "bounty", "blank", {"bounty.ipynb": blank})
    hand_in(course, "bounty", "bug", work(course, "bounty", bug="Up goes down"))
    stock = both_ways(course, "bounty")
    assert exported("bounty")["blank"] == ("graded", "0")
    assert 0 < float(exported("bounty")["bug"][1]) < 100
    run("nbgrader", "generate_feedback", "bounty", cwd=stock)
    for root in (stock, course.root):
        page = (root / "feedback/bug/bounty/bounty.html").read_text()
        assert 'aria-label="Player at (4, 7)' in page
        assert "<b>✗ A wall stops".encode() not in everything_shown(root)
        assert b"test_wall_ahead" not in everything_shown(root)


def test_stock_grading_fails_loudly_without_the_hidden_suite(course):
    hand_in(course, "nim", "s1", work(course, "nim"))
    (course.source("nim") / "hidden/test_nim_hidden.py").write_text("import missing_module")
    assert "error processing assignment" in run("nbgrader", "autograde", "nim", status=1)


@pytest.mark.slow
def test_the_exchange_and_validate(course, tmp_path):
    (tmp_path / "exchange").mkdir()
    (home := tmp_path / "student").mkdir()
    exchange = f"c.Exchange.root = {str(tmp_path / 'exchange')!r}\n"
    exchange += f"c.Exchange.cache = {str(tmp_path / 'cache')!r}\n"
    with open("nbgrader_config.py", "a") as config:
        config.write(exchange)
    (home / "nbgrader_config.py").write_text(f"{exchange}c.CourseDirectory.course_id = 'course'")
    ours = {path.name for path in Path("release/nim").rglob("*")}
    run("nbgrader", "generate_assignment", "nim", "--force")
    for_stock = {"outline.toml", "judge.py"}  # which our own release has no use for
    assert {path.name for path in Path("release/nim").rglob("*")} == ours | for_stock
    run("nbgrader", "release_assignment", "nim")
    run("nbgrader", "fetch_assignment", "nim", cwd=home)
    write_files(home / "nim", work(course, "nim", best_move="def best_move(pile): return 2"))
    report = run("nbgrader", "validate", "nim/nim.ipynb", cwd=home)
    assert "1 CELL(S)" in report
    assert "best_move leaves a multiple of 4" in report
    run("nbgrader", "submit", "nim", cwd=home)
    run("nbgrader", "collect", "nim")
    assert "1 graded." in autograder("grade", "nim")
    run("nbgrader", "release_feedback", "nim")
    run("nbgrader", "fetch_feedback", "nim", cwd=home)
    (page,) = home.glob("nim/feedback/*/nim.html")
    assert "nim: 40 / 100" in page.read_text()


@pytest.mark.slow
def test_the_example_course_that_ships_in_nbgrader(course):
    guide = Path(nbgrader.__file__).parent / "docs/source/user_guide"
    shutil.copytree(guide / "source/ps1", "source/ps1")
    shutil.copytree(guide / "submitted", "submitted")
    with open("nbgrader_config.py", "a") as config:
        config.write("c.LateSubmissionPlugin.penalty_method = 'zero'\n")
    run("nbgrader", "generate_assignment", "ps1")
    autograder("due", "ps1", "2015-02-02 20:00", "--timezone=UTC")
    stock = both_ways(course, "ps1")
    assert len(set(auto_scores(course).values())) > 2
    assert stock_export(course.root) == stock_export(stock)


HIDDEN = """\
for _ in range(2):
    assert f(1) == 2
    ### BEGIN HIDDEN TESTS
    print('SECRET')
    assert f(7) == 14, 'SECRET'
    ### END HIDDEN TESTS"""
MAGICS = """\
import asyncio
await asyncio.sleep(0)
listing = !cat data.txt
%time n = int(open('data.txt').read())"""
ORDINARY = {
    "one.ipynb": notebook(
        cell(MAGICS),
        solution("f", "def f(x): return n * x"),
        asserts("hidden", HIDDEN, 2),
        asserts("partial", "assert listing == ['2']\n(f(1) == 2) + (f(2) == 4) * 1.5", 2.5),
        solution("essay", "Because.", kind="markdown", grade=True, points=3),
        cell("Be tidy.", "task", kind="markdown", task=True, locked=True, points=1),
    ),
    "two.ipynb": notebook(solution("g", "g = 1"), asserts("plain", "assert g == 1\n'text'", 4)),
    "data.txt": b"2",
}


@pytest.mark.parametrize("engine", ["fork", pytest.param("nbgrader", marks=pytest.mark.slow)])
def test_an_ordinary_assignment(course, engine):
    write_files(Path("source/lab"), ORDINARY)
    with open("nbgrader_config.py", "a") as config:
        config.write("c.AssignLatePenalties.plugin_class = 'autograder.course.late.PerDay'\n")
    autograder("release", "lab", "--unproven")
    autograder("due", "lab", "2027-03-01 12:00+00:00")
    one = copy.deepcopy(json.loads(Path("release/lab/one.ipynb").read_text()))
    named(one, "f")["source"] = "def f(x): return n"
    stamp = {"timestamp.txt": b"2027-03-02 13:00:00 UTC"}
    hand_in(course, "lab", "partly", {"one.ipynb": json.dumps(one).encode(), "data.txt": b"9"})
    hand_in(course, "lab", "late", ORDINARY | stamp)
    stock = both_ways(course, "lab", f"--engine={engine}")
    scores = auto_scores(course)
    assert [scores["partly", "one", name] for name in ("hidden", "partial", "essay")] == [0, 1, 0]
    assert [scores["late", "one", name] for name in ("hidden", "partial", "essay")] == [
        2,
        2.5,
        None,
    ]
    assert stock_export(course.root) == stock_export(stock)
    assert "Late penalty" in Path("feedback/late/lab/two.html").read_text()
    assert all("SECRET" not in page.read_text() for page in Path("feedback").rglob("*.html"))
    assert "A hidden test did not pass" in Path("feedback/partly/lab/one.html").read_text()
    assert "hidden" in Path(autograder("report", "lab").split()[1][:-1]).read_text()


@pytest.mark.slow
def test_another_language_gets_real_kernels_with_a_notice(course, tmp_path):
    argv = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    spec = json.dumps({"argv": argv, "language": "Pretend", "display_name": "Pretend"})
    write_files(tmp_path, {"kernels/pretend/kernel.json": spec.encode()})
    files = {
        "a.ipynb": notebook(solution("g", "g = 1"), asserts("t", "assert g", 4), kernel="pretend")
    }
    write_files(Path("source/other"), files)
    hand_in(course, "other", "s1", files)
    environment = NOT_ACTIVATED | {"JUPYTER_PATH": str(tmp_path)}
    with chdir(course.root):
        run("autograder", "release", "other", env=environment)
        output = run("autograder", "grade", "other", env=environment)
    assert "Using real kernels, because the kernel's language is Pretend." in output
    assert exported("other") == {"s1": ("graded", "4")}
