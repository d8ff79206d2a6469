"""No mark changes unseen, and a marker's work belongs to the answer that it was given for."""

import json
import shutil
import subprocess
from contextlib import chdir
from pathlib import Path
from unittest.mock import Mock

import pytest
from nbgrader.converters import Autograde, GenerateFeedback

from autograder.course.folder import Course
from autograder.files import write_files
from autograder.migration.opening import open_for_a_dry_run
from tests.helpers import (
    NOT_ACTIVATED,
    ROOT,
    asserts,
    auto_scores,
    autograder,
    cell,
    edit,
    exported,
    hand_in,
    named,
    notebook,
    read_csv,
    run,
    solution,
    work,
)

from .cheap_grading import POOL, GradingOnce, stock

CHANGED = ("answer changed since it was marked", "")
SOURCE = notebook(
    solution("a", "x = 5"),
    asserts("ta", "assert x >= 2", 20),
    solution("b", "y = 1"),
    asserts("tb", "assert y", 10),
    solution("memo", "Because.", kind="markdown", grade=True, points=20),
)


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    with chdir(root := tmp_path_factory.mktemp("lab")):
        autograder("init", root, "--empty")
        write_files(Path("source/lab"), {"lab.ipynb": SOURCE})
        autograder("release", "lab", "--unproven")
        submit(Course(root))
    return root


@pytest.fixture
def lab(released, tmp_path, monkeypatch):
    """s1 has handed in work whose tests earn 20 and 10. Its memo is out of 20."""
    monkeypatch.setattr(POOL, GradingOnce)
    monkeypatch.chdir(shutil.copytree(released, tmp_path / "course"))
    return Course(Path())


def submit(course, student="s1", **answers):
    book = json.loads(Path("release/lab/lab.ipynb").read_text())
    for name, text in ({"a": "x = 3", "b": "y = 1", "memo": "First thoughts."} | answers).items():
        named(book, name)["source"] = text or named(book, name)["source"]
    hand_in(course, "lab", student, {"lab.ipynb": json.dumps(book).encode()})


def in_the_formgrader(course, name, manual=None, extra=None, assignment="lab"):
    """What its handler does when a score is saved, or Resolve is pressed."""
    with course.gradebook() as gradebook:
        grade = gradebook.find_grade(name, assignment, assignment, "s1")
        grade.manual_score, grade.extra_credit = manual, extra
        grade.needs_manual_grade = manual is None and grade.auto_score is None
        gradebook.db.commit()


def rows(output):
    return [line.split() for line in output.splitlines()]


def test_a_regrade_lists_what_changes_and_can_be_tried_or_limited(lab):
    submit(lab, "s2")
    assert "No earlier mark changed." in autograder("grade", "lab")
    edit(Path("source/lab/lab.ipynb"), "x >= 2", "x >= 4")
    submit(lab, "s2", b="y = 2")
    autograder("status", "lab")
    before = {p: p.read_bytes() for p in Path().rglob("*") if p.is_file()}
    assert ["s1", "ta", "20", "0"] in rows(autograder("grade", "lab", "--dry-run"))
    assert {p: p.read_bytes() for p in Path().rglob("*") if p.is_file()} == before
    said = autograder("grade", "lab", "--never-lower")
    assert ["s2", "ta", "20", "0"] in rows(said) and "repairs" not in said
    assert [auto_scores(lab)[student, "lab", "ta"] for student in ("s1", "s2")] == [20, 0]
    assert "ta keeps 20, though it now scores 0" in Path("feedback/s1/lab/lab.html").read_text()
    assert "your work keeps 20, though" in Path("feedback/s1/lab/lab.html").read_text()
    assert "Unchanged: 2" in autograder("grade", "lab")
    in_the_formgrader(lab, "memo", 17)
    assert "s1 ta 20 0 no longer kept" in " ".join(
        autograder("grade", "lab", "--allow-lower").split()
    )
    history = [" ".join(row[2:]) for row in rows(autograder("status", "lab", "--student=s1"))[3:]]
    assert history == [
        "ta - 20 graded",
        "tb - 10 graded",
        "ta 20 20 kept by --never-lower, though it now scores 0",
        "memo - 17 changed by a marker",
        "ta 20 0 graded again",
    ]
    assert "no student 'nobody'" in autograder("status", "lab", "--student=nobody", status=1)


def test_commands_say_what_still_keeps_a_mark_from_being_final(lab):
    by_hand = "Not final until marked by hand: 1. Run: autograder mark lab"
    assert by_hand in autograder("grade", "lab")
    assert by_hand in autograder("grade", "lab")
    in_the_formgrader(lab, "memo", 17)
    assert "by hand" not in autograder("grade", "lab")
    submit(lab, a="from lacking_package import x", memo="Second thoughts.")
    autograder("grade", "lab")
    autograder("accept", "lab", "s1")  # once, for the doubt and for the changed answer
    assert exported("lab") == {"s1": ("graded", "27")}  # 0 + 10 + 17


def by_us():
    return autograder("grade", "lab")


def by_stock():
    stock(Autograde, "lab")


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (by_us, by_us),
        (by_stock, by_us),
        *(pytest.param(first, by_stock, marks=pytest.mark.slow) for first in (by_us, by_stock)),
    ],
)
def test_a_mark_for_another_answer_is_held_back_whoever_graded(lab, first, second):
    first()
    in_the_formgrader(lab, "memo", 19)
    submit(lab, memo="Second thoughts.")
    second()
    for command in ("grade", "status", "export"):
        said = autograder(command, "lab")
        assert CHANGED[0] in said
        assert "autograder mark lab" in said
    assert exported("lab") == {"s1": CHANGED}
    assert "19 / 20" not in Path("feedback/s1/lab/lab.html").read_text()
    in_the_formgrader(lab, "memo", 19)
    assert exported("lab") == {"s1": ("graded", "49")}  # 20 + 10 + 19


@pytest.mark.parametrize("regrade", [by_us, by_stock])
def test_a_mark_stays_final_when_only_other_things_change(lab, regrade):
    by_us()
    in_the_formgrader(lab, "memo", 19)
    in_the_formgrader(lab, "ta", 15)
    assert exported("lab") == {"s1": ("graded", "44")}  # 15 + 10 + 19
    submit(lab, b="y = 0")
    hand_in(lab, "lab", "s1", {"timestamp.txt": b"2027-01-01 10:00:00 UTC"})
    regrade()
    by_us()
    assert exported("lab") == {"s1": ("graded", "34")}  # 15 + 0 + 19


def test_extra_credit_and_comments_belong_to_their_answers_too(lab):
    by_us()
    in_the_formgrader(lab, "memo", extra=4)
    submit(lab, memo="")
    by_us()
    assert exported("lab") == {"s1": CHANGED}
    by_stock()
    by_us()
    assert exported("lab") == {"s1": CHANGED}
    in_the_formgrader(lab, "memo")
    with lab.gradebook() as gradebook:
        gradebook.find_comment("a", "lab", "lab", "s1").manual_comment = "Why three?"
        gradebook.db.commit()
    assert exported("lab") == {"s1": ("graded", "30")}
    submit(lab, memo="", a="x = 4")
    by_us()
    assert "Why three?" not in Path("feedback/s1/lab/lab.html").read_text()
    assert "autograder mark lab" in Path(autograder("report", "lab").split()[1][:-1]).read_text()
    autograder("accept", "lab", "s1")
    assert exported("lab") == {"s1": ("graded", "30")}
    assert "Why three?" in Path("feedback/s1/lab/lab.html").read_text()


def test_a_run_cut_short_does_not_move_a_mark_to_the_new_answer(lab, monkeypatch):
    by_us()
    in_the_formgrader(lab, "memo", 19)
    submit(lab, memo="Second thoughts.")
    with monkeypatch.context() as patch:
        patch.setattr(
            "autograder.gradebook.feedback.FeedbackWriter.after_grading", Mock(side_effect=OSError)
        )
        autograder("grade", "lab", status=1)
    by_us()
    assert exported("lab") == {"s1": CHANGED}


def test_a_file_that_an_answer_names_is_part_of_it(lab):
    submit(lab, memo="See report.pdf")
    hand_in(lab, "lab", "s1", {"report.pdf": b"first", "other.pdf": b"first"})
    by_us()
    in_the_formgrader(lab, "memo", 8)
    for file, mark in [("other.pdf", ("graded", "38")), ("report.pdf", CHANGED)]:
        hand_in(lab, "lab", "s1", {file: b"second"})
        by_us()
        assert exported("lab") == {"s1": mark}


def test_an_override_is_flagged_when_its_automatic_score_moves(lab):
    submit(lab, a="x = 1")
    by_us()
    in_the_formgrader(lab, "memo", 0)
    in_the_formgrader(lab, "ta", 5)
    edit(Path("source/lab/lab.ipynb"), "x >= 2", "x >= 1")
    assert "ta: automatic score changed since it was marked" in by_us()
    assert exported("lab")["s1"][1] == ""
    autograder("accept", "lab", "s1")
    autograder("export", "lab", "--by-question")
    header, row = read_csv("lab-marks.csv")
    assert (
        dict(zip(header, row, strict=True)).items()
        >= {"score": "15", "ta": "5", "tb": "10"}.items()
    )


def test_manual_work_survives_a_new_check_and_a_new_cell(lab):
    by_us()
    assert exported("lab") == {"s1": ("needs manual grading", "")}
    with lab.gradebook() as gradebook:
        gradebook.find_grade("memo", "lab", "lab", "s1").manual_score = 17
        gradebook.find_comment("memo", "lab", "lab", "s1").manual_comment = "Clear <b>enough</b>"
        gradebook.db.commit()
    page, source = Path("feedback/s1/lab/lab.html"), Path("source/lab/lab.ipynb")
    assert "Unchanged: 1" in by_us()
    assert "47 / 50" in page.read_text()  # 20 + 10 + 17
    edit(source, "assert y", "assert y == 1")
    book = json.loads(source.read_text())
    book["cells"].append(asserts("new", "assert x", 1))
    source.write_text(json.dumps(book))
    assert "Unchanged: 0" in by_us()
    assert exported("lab") == {"s1": ("graded with repairs", "48")}
    assert "Clear &lt;b&gt;enough" in page.read_text()
    edit(source, '"memo"', '"renamed"')
    assert "it has manual marks" in autograder("grade", "lab", status=1)
    with lab.gradebook() as gradebook:
        assert gradebook.find_grade("memo", "lab", "lab", "s1").manual_score == 17


def test_our_page_comes_back_after_stock_feedback(lab):
    by_us()
    page = Path("feedback/s1/lab/lab.html")
    ours = page.read_bytes()
    stock(GenerateFeedback, "lab")
    assert page.read_bytes() != ours
    by_us()
    assert page.read_bytes() == ours


@pytest.mark.slow
def test_a_course_made_with_the_first_release_opens_and_grades_alike(tmp_path, monkeypatch):
    kit = subprocess.run(["git", "archive", "d3bc7bb"], cwd=ROOT, capture_output=True)
    if kit.returncode:
        pytest.skip("this needs the project's git history")
    (tmp_path / "kit").mkdir()
    subprocess.run(["tar", "x"], input=kit.stdout, cwd=tmp_path / "kit", check=True)

    def first_release(*arguments):
        run("autograder", *arguments, env=NOT_ACTIVATED | {"PYTHONPATH": str(tmp_path / "kit")})

    first_release("init", tmp_path / "course")
    monkeypatch.chdir(tmp_path / "course")
    course, name = Course(Path()), "tsuro-rules"
    assert (course.source(name) / "autograder/checks/channel.py").exists()
    first_release("release", name, "--unproven")
    with open_for_a_dry_run(course) as migrated:  # the course itself must stay as it is
        right = work(migrated, name)
    for student in ("s1", "s2"):
        hand_in(course, name, student, right)
    first_release("grade", name)
    in_the_formgrader(course, "memo", 17, assignment=name)
    with course.gradebook() as gradebook:
        gradebook.find_grade("memo", name, name, "s2").manual_score = 3
        gradebook.db.commit()
    book = json.loads(right[f"{name}.ipynb"])
    named(book, "memo")["source"] += "\n# more"
    book["cells"].append(cell("1") | {"id": "own"})
    hand_in(course, name, "s2", {f"{name}.ipynb": json.dumps(book).encode()})
    first_release("grade", name)
    marks, scores = {"s1": ("graded", "97"), "s2": CHANGED}, auto_scores(course)
    assert exported(name) == marks
    assert "No earlier mark changed." in autograder("grade", name)
    assert exported(name) == marks
    run("nbgrader", "autograde", name, "--force", "--student=s1")
    assert auto_scores(course) == scores
