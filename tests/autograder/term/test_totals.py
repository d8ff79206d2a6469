"""The command, on a real gradebook. All of these people are simulated."""

import re
from pathlib import Path

from autograder.files import write_files
from tests.autograder.lms.lab import PER_DAY
from tests.essays import SOURCE, submit
from tests.helpers import (
    ROOT,
    asserts,
    autograder,
    configure,
    exported,
    hand_in,
    notebook,
    read_csv,
    solution,
)


def sheet(*options):
    said = autograder("totals", *options)
    header, *rows = read_csv("totals.csv")
    return {row[0]: dict(zip(header, row, strict=True)) for row in rows}, said


def test_a_term(lab):
    book = notebook(solution("a", "x = 5"), asserts("ta", "assert x == 5", 50))
    write_files(lab.root / "source/quiz", {"quiz.ipynb": book})
    autograder("release", "quiz", "--unproven")
    autograder("due", "quiz", "2020-03-01 12:00", "--timezone=UTC")
    autograder("due", "lab", "2999-03-08 12:00")
    for student, day in {"ann": 1, "bo": 4, "cy": 4, "di": 3}.items():
        stamp = f"2020-03-0{day} 12:00:00 UTC".encode()
        hand_in(lab, "quiz", student, {"quiz.ipynb": book, "timestamp.txt": stamp})
    configure(PER_DAY)
    configure("""c.Term.categories = {"Quiz": {"weight": 40, "assignments": ["quiz"]},
        "Lab": {"weight": 60, "assignments": ["lab"]}}""")
    configure("c.Term.slip_days = 2; c.Term.excused = {'di': ['lab']}")
    assert sheet()[0]["bo"]["why empty"] == "quiz: not graded; lab: no work has been imported"
    autograder("extend", "quiz", "cy", "--days=2")
    autograder("grade", "quiz")
    autograder("adjust", "quiz", "di", "--points=8", "--reason=Helped")
    submit(lab, "ann", "Because.")
    submit(lab, "ed", None)
    autograder("grade", "lab")

    rows, _ = sheet()
    assert {s: (row["total"], row["why empty"]) for s, row in rows.items()} == {
        "ann": ("", "lab: needs manual grading"),
        "bo": ("", "lab: not submitted, and they have until 2999-03-08 12:00 UTC"),
        "cy": ("", "lab: not submitted, and they have until 2999-03-09 12:00 UTC with slip days"),
        "di": ("100", ""),  # the 8 points do not take it past the maximum
        "ed": ("40", ""),
    }
    rows, _ = sheet("--so-far")
    assert [row["total so far"] for row in rows.values()] == ["100", "90", "100", "100", "0"]

    autograder("due", "lab", "2020-03-08 12:00")
    rows, said = sheet()
    columns = ["mark", "late penalty", "days late", "slip days", "counted", "out of", "weight"]
    assert [rows["bo"][f"quiz {c}"] for c in columns] == ["45", "5", "3", "2", "45", "50", "40"]
    assert [rows[s]["slip days left"] for s in ("bo", "cy", "ed")] == ["0", "1", "2"]
    assert "Missing, so 0 for lab: bo, cy." in said
    assert "45 / 50 × 40 + 0 / 30 × 60 = 36" in autograder("totals", "--student=bo")
    assert exported("quiz")["bo"] == ("graded", "45")

    unplaced = '{"format": 1, "students": {}, "unplaced": ["x.ipynb"]}'
    write_files(lab.root / "imports/lab", {"imported.json": unplaced.encode()})
    assert "could not be placed" in sheet()[0]["bo"]["why empty"]


def test_what_is_mistyped_is_refused(quick_course):
    hand_in(quick_course, "nim", "s1", {"nim.ipynb": b""})
    assert "c.Term.categories =" in autograder("totals", status=1)
    for name in "quiz", "exam":
        write_files(Path("source", name), {f"{name}.ipynb": SOURCE})
    good = "c.Term.categories = {'A': {'weight': 100, 'assignments': ['nim', 'quiz']}}\n"
    before = Path("nbgrader_config.py").read_text()
    for lines, words in [
        (good.replace("'nim'", "'Nim'"), "no such assignment (perhaps 'nim')"),
        (good.replace("'quiz'", "'nim'"), "'nim' more than once"),
        (good.replace("'weight'", "'wieght'"), "perhaps 'weight'"),
        (good.replace("100", "'100%'"), "a number above 0"),
        (good.replace("100", "100, 'drop': 2"), "leaves none"),
        (good + "c.Term.slipdays = 1", "perhaps 'slip_days'"),
        (good + "c.Term.slip_days = 1.5", "whole number"),
        (good + "c.Term.excused = {'s11': ['nim']}", "no such student (perhaps 's1')"),
        (good + "c.Term.excused = {'s1': ['exam']}", "no such assignment that counts"),
        (good + "c.Term.excused = {'s1': ['nim'], 's1': ['quiz']}", "'s1' more than once"),
        (good + "c.Term.extra_slip_days = {'s2': 1}", "no such student"),
    ]:
        Path("nbgrader_config.py").write_text(before + lines)
        assert words in autograder("totals", status=1)
    assert not Path("totals.csv").exists()


def test_the_commented_example_works(quick_course):
    for ours in ROOT.glob("notebooks/*/assignment.toml"):  # the example needs only their names
        write_files(Path("source", ours.parent.name), {"lab.ipynb": SOURCE})
    hand_in(quick_course, "nim", "s1234", {"nim.ipynb": b""})
    text = (ROOT / "autograder/authoring/nbgrader_config.txt").read_text()
    configure(re.sub(r"(?m)^# ", "", re.search(r"(?s)# c\.Term.*?\n\n", text)[0]))
    rows, said = sheet()
    assert rows["s1234"]["bounty note"] == "excused"
    assert "tsuro-board: not released" in rows["s1234"]["why empty"]
    assert "not counted: nim" in said
