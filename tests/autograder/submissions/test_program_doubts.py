"""A program that loses points is held back if we may not have run all of it."""

import json

from autograder.authoring.supplying import supply_kit
from autograder.course.master import load_master
from autograder.engine.grader import grade
from autograder.files import write_files
from autograder.model import Job
from tests.helpers import cell, notebook

RIGHT = "print(int(input()) + 1)"
SUITE = b"""import pytest
from autograder.checks import conversation
@pytest.mark.question("add")
def test(student): assert conversation(student, "add.py", 1) == "1\\n2\\n"
"""
FIRST_LINE = "%%writefile add.py\n"


def test_each_way_to_misplace_a_file(quick_course):
    book = notebook(
        cell("from autograder.checks import check"),
        cell("## Add (4 points)", kind="markdown"),
        cell(f"{FIRST_LINE}FEE = 3\n### BEGIN SOLUTION\n{RIGHT}\n### END SOLUTION"),
        cell("check('add')"),
    )
    write_files(quick_course.folder("source", "a"), {"a.ipynb": book, "test_a.py": SUITE})
    supply_kit(quick_course.source("a"))
    master = load_master(quick_course, "a")
    blank = master.released["a"].cells[2].source

    def with_cells(answer, *below):
        book = json.loads(master.released["a"].to_bytes())
        book["cells"][2]["source"] = answer
        book["cells"][3:3] = map(cell, below)
        return {"a.ipynb": json.dumps(book).encode()}

    def outcome(files):
        result = grade(master, Job("s", files))
        return "held" if result.doubts else result.scores["add"]

    assert outcome(with_cells(FIRST_LINE + RIGHT)) == 4
    assert outcome(with_cells(FIRST_LINE + RIGHT, blank)) == 4
    assert outcome(with_cells(FIRST_LINE + "print(1)", "%run add.py")) == 0
    assert outcome(with_cells(f"# mine\n{FIRST_LINE}{RIGHT}")) == "held"
    assert outcome(with_cells(f"%%writefile Add.py\n{RIGHT}")) == "held"
    assert outcome(with_cells(FIRST_LINE + "n = int(input())", "print(n + 1)")) == "held"
    assert outcome({"add.py": b"pass", "add (1).py": RIGHT.encode()}) == "held"
    assert outcome(with_cells(blank)) == 0
    assert outcome(with_cells(blank) | {"add.py": blank.removeprefix(FIRST_LINE).encode()}) == 0
    assert outcome(with_cells(blank) | {"Add.py": RIGHT.encode()}) == "held"
    assert outcome(with_cells(FIRST_LINE + "print(1)") | {"add.py": RIGHT.encode()}) == "held"
