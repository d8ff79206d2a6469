"""Only a real leak is refused, and the checks of whatever is released run."""

import re
from pathlib import Path

import pytest

from autograder.authoring.leaks import leaks
from autograder.authoring.lost_names import lost_in
from autograder.authoring.release import release_zip
from autograder.authoring.unpacking import text_of
from autograder.cells import Cell
from autograder.course.master import load_master
from autograder.files import read_folder, write_files, zipped
from tests.helpers import asserts, autograder, cell, exported, hand_in, notebook, run, work

GRID = "def grid(n):\n    ### BEGIN SOLUTION\n    return [0] * n\n    ### END SOLUTION"
CHECK = """\
import pytest
@pytest.mark.question({!r})
def test_it(student):
    {}
"""
RIGHT = "assert student.grid(2) == [0, 0] and student.grid(0) == []"


@pytest.fixture(autouse=True)
def course(quick_course):
    return quick_course


def write(files, *questions, answer=GRID):
    cells = [cell("from autograder.checks import check, summary")]
    for name in questions:
        cells += [cell(f"## {name.title()} (5 points)", kind="markdown"), cell(answer)]
        cells += [cell(f"check({name!r})")]
    files = {name: text.encode() for name, text in files.items()}
    write_files(Path("source/hw"), files | {"hw.ipynb": notebook(*cells)})


def test_a_shared_name_is_no_leak_and_a_question_may_have_only_hidden_checks(course):
    files = {"test_a.py": CHECK.format("seen", RIGHT), "hidden_layers.py": "def grid(): return 1"}
    write(files | {"hidden/test_b.py": CHECK.format("unseen", RIGHT + " # so")}, "seen", "unseen")
    assert "Warning" not in autograder("release", "hw", "--unproven")
    hand_in(course, "hw", "s1", work(course, "hw"))
    said = run(
        "python", "-m", "autograder.checks", "../../submitted/s1/hw/hw.ipynb", cwd="release/hw"
    )
    assert "Unseen: checked at marking; worth 5 points" in said
    assert "So far: 5 / 5 points; 5 more are decided at marking" in said
    autograder("grade", "hw")
    assert exported("hw") == {"s1": ("graded", "10")}


def test_a_given_answer_and_a_check_that_lacks_a_file_are_refused():
    reading = CHECK.format("q", f"open('hidden/n.txt').close(); {RIGHT}")
    given = "def grid(size): return [0 for _ in range(size)]"
    write({"test_a.py": reading, "hidden/n.txt": "", "helper.py": given}, "q")
    said = autograder("release", "hw", "--unproven", status=1)
    assert "helper.py defines the answer to q" in said
    assert "FAILED The zip's checks run" in said and "hidden/n.txt" in said
    assert not Path("release/hw").exists()


def test_a_question_with_no_check_at_all_is_refused():
    write({"test_a.py": CHECK.format("q", RIGHT)}, "q", "forgotten")
    assert "'forgotten' has no check" in autograder("release", "hw", "--unproven", status=1)


def test_a_copy_of_a_data_file_is_no_worse_than_the_file_and_cocalc_is_understood():
    rows = "station,rainfall\nAberdeen,814.9\nBirmingham,660.4\nCardiff,1151.9\n"
    shown = cell("print(open('rain.csv').read())", "a", solution=True, remove=False)
    shown["outputs"] = [{"output_type": "stream", "name": "stdout", "text": rows}]
    cells = [cell("DATA = 'rain.csv'"), shown, asserts("t", "pass", 1)]
    files = {"rain.csv": rows.encode(), "all.zip": zipped({"copy.csv": rows.encode()})}
    write_files(Path("source/hw"), files | {"hw.ipynb": notebook(*cells)})
    assert "Warning: all.zip/copy.csv holds" in autograder("release", "hw", "--unproven")
    shown["metadata"]["nbgrader"]["points"] = "many"
    write_files(Path("source/hw"), {"hw.ipynb": notebook(*cells)})
    said = autograder("release", "hw", "--unproven", status=1)
    assert "Cell 2 of" in said and len(said.splitlines()) == 1


def test_a_damaged_pdf_is_read_in_silence(caplog):
    assert text_of(b"%PDF-1.4\nno more") == "" and not caplog.records


def test_check_brings_the_data_and_the_work_together_and_changes_neither():
    answer = "from mine import SIZE\nopen('log.txt', 'w').close()\nn = int(open('n.txt').read())"
    check = CHECK.format("q", "open('out.txt', 'w').close(); assert student.n * student.SIZE == 14")
    write({"test_a.py": check, "n.txt": "7"}, "q", answer="### BEGIN SOLUTION\n### END SOLUTION")
    write_files(Path("s1"), {"hw.ipynb": notebook(cell(answer)), "mine.py": b"SIZE = 2"})
    write_files(Path("s1"), {"n.txt": b"0"})
    before = sorted(Path().rglob("*")), read_folder(Path(), [])
    assert "5 / 5" in run("autograder", "check", "s1/hw.ipynb", "--assignment", "source/hw")
    assert (sorted(Path().rglob("*")), read_folder(Path(), [])) == before


ROOT = "<import math\ndef root(x): return math.sqrt(x)>"


@pytest.mark.parametrize(
    "text, answer, test, lost",
    [
        ("", ROOT, "assert math.isclose(root(4), 2)", "math, which only the model"),
        ("You may import math.", ROOT, "<assert math.pi>", "math, which only the model"),
        ("", "<r = 3>", "<import math>\ndef f(): math.pi", "math, which only a hidden test"),
        ("", "<r = 3>", "<N = 3>\nassert r == N", "N, which only a hidden test"),
        ("", ROOT, "import math\nassert math.isclose(root(4), 2)", None),
        ("", ROOT, "<import math\nassert math.pi>\nassert [math for math in [root]]", None),
        ("", "import math\nr = (<3>", "assert math.pi", None),
        ("Import `math`, then write root.", ROOT, "assert math.pi", None),
        ("Define `root`.", "<from math import sqrt as root\nx = 1>", "assert root(4)", None),
        ("", "<import numpy as np>", "assert np", None),
    ],
)
def test_a_name_that_clearing_takes_from_a_test_is_found(text, answer, test, lost):
    def cells(cleared):  # <this> is cleared
        code, check = (re.sub(cleared, "", source) for source in (answer, test))
        made = cell(text, kind="markdown"), cell(code, "a", solution=True), asserts("t", check, 1)
        return list(map(Cell.from_json, made))

    found = list(lost_in("hw.ipynb", cells("[<>]"), cells("<[^>]*>")))
    assert len(found) == bool(lost)
    assert all(re.match(rf"In hw.ipynb, cell 3\b.* uses {lost}", words) for words in found)


def test_an_ordinary_assignment_is_told_all_that_is_wrong_with_it():
    hidden = "### BEGIN HIDDEN TESTS\nimport cases, tools\nassert grid(1)\n### END HIDDEN TESTS"
    cells = [cell("import tools  # for edge cases"), cell(GRID, "a", solution=True)]
    cells += [asserts("t", hidden, 1), asserts("u", "assert cases.N == 8, 'not eight'", 1)]
    files = {"cases.py": b"N = 7", "tools.py": b"def grid(n): pass"}
    files["solutions.py"] = b"def grid(size): return [0 for _ in range(size)]"
    write_files(Path("source/hw"), files | {"hw.ipynb": notebook(*cells)})
    said = autograder("release", "hw", status=1)
    assert "'not eight'”) uses cases, which only a hidden test" in said
    assert "'not eight'”) of hw.ipynb: AssertionError: not eight" in said
    assert "cases.py would be released" in said and "tools.py" not in said
    assert "solutions.py defines the answer to grid" in said
    assert not Path("release/hw").exists()


def test_lost_names_are_looked_for_in_an_unproven_release():
    hidden = "### BEGIN HIDDEN TESTS\nimport math\n### END HIDDEN TESTS\nassert math.pi"
    cells = [cell(GRID, "a", solution=True), asserts("t", hidden, 1)]
    write_files(Path("source/hw"), {"hw.ipynb": notebook(*cells)})
    said = autograder("release", "hw", "--unproven", status=1)
    assert "uses math, which only a hidden test" in said


def test_data_that_only_a_hidden_test_opens_is_refused():
    names = ["expected.csv", "keys/grid.json", "named.csv", "folder/a.csv", "stem.csv", "b.dat"]
    opens = "\n".join(f"open({name!r})" for name in names)
    cells = [
        cell("Read named.csv, each *.dat, and all that is in folder/.", kind="markdown"),
        cell("table = 'stem'"),
        cell(GRID, "a", solution=True),
        asserts("t", f"### BEGIN HIDDEN TESTS\n{opens}\n### END HIDDEN TESTS", 1),
    ]
    write_files(Path("source/hw"), dict.fromkeys(names, b"7") | {"hw.ipynb": notebook(*cells)})
    said = autograder("release", "hw", "--unproven", status=1)
    assert re.findall(r"(\S+) would be released, and only hidden tests open", said) == names[:2]
    autograder("release", "hw", "--unproven", *(f"--allow={name}" for name in names[:2]))


def test_so_is_data_that_only_a_hidden_suite_opens(course):
    hidden = CHECK.format("q", "assert student.grid(9) == eval(open('nine.txt').read())")
    write({"test_a.py": CHECK.format("q", RIGHT), "hidden/test_b.py": hidden, "nine.txt": "0"}, "q")
    master = load_master(course, "hw")
    (finding,) = leaks(master, release_zip(master))
    assert finding.refused and finding.words.startswith("nine.txt would be released")
