"""Work that we did not run is seen by a person. An untouched or merely wrong answer is final."""

import json

import pytest

from autograder.cells import Cell
from autograder.course.folder import Course
from autograder.course.master import load_master
from autograder.engine.grader import grade
from autograder.files import write_files, zipped
from autograder.lms.download import Download
from autograder.model import Job
from autograder.pages.mistakes import stopped_by
from autograder.runtime.outputs import result as ending
from autograder.submissions.blanks import their_own
from tests.helpers import asserts, cell, named, notebook, solution

RIGHT, WRONG = "def square(x): return x * x", "def square(x): return x + 1"
HIDDEN = "### BEGIN HIDDEN TESTS\nassert square(3) == 9\n### END HIDDEN TESTS"


def text(source, grade_id=None, **marking):
    return cell(source, grade_id, kind="markdown", **marking)


def homework(title, test=HIDDEN):
    return notebook(
        text(f"# {title}"),
        text("Write square."),
        solution("a", RIGHT),
        asserts("t", test, 2),
        text("Set total."),
        solution("b", "total = 6"),
        cell("limit = 6", "given", locked=True),
        asserts("u", "total == limit", 1),
        asserts("v", "limit < 0", 1),  # False for the model answer too
        text("Why?", "why", locked=True),
        text("Because.", "essay", solution=True, grade=True, points=3),
    )


@pytest.fixture(scope="module")
def masters(tmp_path_factory):
    root = tmp_path_factory.mktemp("unseen")
    write_files(root / "source/ps1", {"hw.ipynb": homework("Week 1", "assert square(2) == 3")})
    write_files(root / "source/ps2", {"hw.ipynb": homework("Week 2")})
    old = load_master(Course(root), "ps1")
    write_files(root / "release/ps1", {"hw.ipynb": old.released["hw"].to_bytes()})
    return old, load_master(Course(root), "ps2")


def filled(master, own=(), **sources):
    """`own` are cells that the student added, each with the id of the cell above it."""
    book = json.loads(master.released["hw"].to_bytes())
    for name, source in ({"b": "total = 6"} | sources).items():
        named(book, name)["source"] = source
    for above, added in own:
        book["cells"].insert(book["cells"].index(named(book, above)) + 1 if above else 0, added)
    return json.dumps(book).encode()


@pytest.fixture
def graded(masters):
    def graded(files=None, **changes):
        handed_in = {"hw.ipynb": filled(masters[1], **changes)} | (files or {})
        return grade(masters[1], Job("s", handed_in))

    return graded


SKIPPED = cell(RIGHT) | {"metadata": {"tags": ["skip-execution"]}}
HELD = {
    "in the test cell": {"t": RIGHT},
    "in the test cell, after a wrong one": {"a": WRONG, "t": RIGHT},
    "in a read-only cell": {"given": f"limit = 6\n{RIGHT}"},
    "in Markdown": {"own": [("a", text(f"Mine:\n```python\n{RIGHT}\n```"))]},
    "in a raw cell, far off": {"a": WRONG, "own": [(None, cell(RIGHT, kind="raw"))]},
    "in words": {"own": [("t", text("It is x * x"))]},
    "in a skipped cell": {"own": [("a", SKIPPED)]},
    "in another notebook": {"files": {"Untitled.ipynb": notebook(cell(RIGHT))}},
    "in a script": {"files": {"hw.py": RIGHT.encode()}},
    "in a script, with a pointer": {"a": "# see my file", "files": {"mine.py": RIGHT.encode()}},
    "below the raise": {"a": "def square(x):\n    raise NotImplementedError()\n    return x * x"},
    "under a magic": {"a": f"%%writefile mine.py\n{RIGHT}"},
    "in a text file": {"files": {"answers.txt": RIGHT.encode()}},
}
FINAL = {
    "untouched": {},
    "wrong": {"a": WRONG},
    "named": {"own": [(None, text("Name: A. Student"))]},
    "with a remark": {"a": WRONG, "own": [("a", text("I am not sure of square."))]},
    "with a print": {"a": WRONG, "t": "print(square(3))"},
    "with a value": {"a": WRONG, "own": [("a", text("I get square = 4 since it adds."))]},
    "repeated with a print": {"a": WRONG, "t": f"{WRONG}\nprint(square(3))"},
    "repeated in Markdown": {"a": WRONG, "own": [("a", text(f"```\n{WRONG}\n```"))]},
    "with a scratch notebook": {"files": {"Untitled.ipynb": notebook(cell("y = 1"))}},
    "with our list of packages": {"files": {"requirements.txt": b"numpy"}},
}


@pytest.mark.parametrize("case", HELD)
def test_an_answer_that_was_not_run_is_held_back_and_shown(graded, case):
    result = graded(**HELD[case])
    assert result.status == "needs review"
    assert [doubt[:25] for doubt in result.doubts] == ["the answer to t may be in"]
    assert b"x * x" in result.notebooks["hw"].notebook


@pytest.mark.parametrize("case", FINAL)
def test_an_untouched_or_wrong_answer_is_final(graded, case):
    result = graded(**FINAL[case])
    assert result.status.is_final, result.doubts
    assert result.scores["t"] == 0
    assert result.scores.get("essay") == 0 or "own" in FINAL[case]


STUB = "def square(x):\n    raise NotImplementedError()"
MOVED = {
    "above the stub": {"a": STUB, "own": [(None, cell(RIGHT))]},
    "both in the later cell": {"a": STUB, "b": f"{RIGHT}\ntotal = 6"},
    "both in the earlier cell": {"a": f"{RIGHT}\ntotal = 6", "b": "total = ..."},
    "swapped": {"a": "total = 6", "b": RIGHT},
}


@pytest.mark.parametrize("case", MOVED)
def test_an_answer_in_another_cell_earns_its_marks(graded, case):
    result = graded(**MOVED[case])
    assert (result.status, result.scores["t"], result.scores["u"]) == ("graded with repairs", 2, 1)


def test_a_right_draft_does_not_replace_a_wrong_answer(graded):
    assert graded(a=WRONG, own=[(None, cell(RIGHT))]).scores["t"] == 0


def test_a_partly_right_answer_with_a_correction_is_held_under_its_title(tmp_path):
    cells = [text("## Q1"), solution("a", RIGHT), asserts("t", "1 + (square(3) == 9)", 2)]
    write_files(tmp_path / "source/ps", {"hw.ipynb": notebook(*cells)})
    master = load_master(Course(tmp_path), "ps")
    book = json.loads(master.released["hw"].to_bytes())
    named(book, "a")["source"], named(book, "t")["source"] = WRONG, RIGHT
    result = grade(master, Job("s", {"hw.ipynb": json.dumps(book).encode()}))
    assert result.scores == {"t": 1}
    assert result.doubts == [
        "the answer to Q1 may be in the read-only cell “1 + (square(3) == 9)” under “Q1”, "
        "which was not run"
    ]


def test_only_a_checkpoint_with_the_only_answer_is_reported(masters, tmp_path):
    saved, right = ".ipynb_checkpoints/hw-checkpoint.ipynb", filled(masters[1], a=RIGHT)
    books = {"blank/hw.ipynb": filled(masters[1]), "wrong/hw.ipynb": filled(masters[1], a=WRONG)}
    files = books | {f"blank/{saved}": right, f"wrong/{saved}": right}
    write_files(tmp_path / "all", files)
    write_files(tmp_path, {"all.zip": zipped(files)})
    for download in (Download(tmp_path / "all"), Download(tmp_path / "all.zip")):
        assert download.files == books
        assert [name for name, _ in download.refused] == [f"blank/{saved}"]


def test_the_report_tells_false_from_part_marks():
    tests = [Cell("code", "", outputs=[ending({"text/plain": end})]) for end in ("False", "0.5")]
    assert list(map(stopped_by, tests)) == ["Ended on False", "Earned part of the points"]


def test_an_answer_in_the_copy_that_was_dropped(graded, masters):
    other = {"hw (1).ipynb": filled(masters[1], a=RIGHT)}
    assert "hw (1).ipynb" in graded(other, a=WRONG).doubts[0]
    assert graded({"hw (1).ipynb": filled(masters[1])}, a=WRONG).status.is_final
    assert graded({"hw (1).ipynb": filled(masters[1], a=WRONG)}, a=RIGHT).status.is_final


def test_an_essay_typed_into_its_question_reaches_the_marker(graded):
    essay = graded(a=RIGHT, why="Why?\nSince it grows.").notebooks["hw"]
    assert essay.scores["essay"] is None
    assert b"Since it grows." in essay.notebook


def test_a_test_that_ends_on_false_fails_unless_the_model_answer_does_so(graded):
    result = graded(a=RIGHT, b="total = 5")
    assert (result.status, result.scores) == ("graded", {"t": 2, "u": 0, "v": 1, "essay": 0})
    assert graded(b="import numpy\ntotal = numpy.array([6, 5])").scores["u"] == 0


def test_last_weeks_notebook_gets_no_final_mark(masters):
    old, new = masters
    result = grade(new, Job("s", {"hw.ipynb": filled(old, a=WRONG)}))
    assert result.doubts == ["hw.ipynb looks like ps1's notebook"]
    result = grade(new, Job("s", {"hw.ipynb": filled(old, a=WRONG, b="total = 0")}))
    assert result.status == "unreadable"
    assert result.notes == ["hw.ipynb is the notebook of ps1, not of ps2"]


def test_it_is_known_by_what_it_asks_for_where_the_course_no_longer_has_it(masters, tmp_path):
    cells = [solution("a", "def cube(x): return x**3"), asserts("t", "assert cube(2) == 8", 2)]
    write_files(tmp_path / "source/ps0", {"hw.ipynb": notebook(*cells)})
    old = load_master(Course(tmp_path), "ps0").released["hw"].to_bytes()
    assert grade(masters[1], Job("s", {"hw.ipynb": old})).status == "unreadable"


def test_only_a_document_of_ours_in_which_the_student_wrote_is_theirs():
    given = dict.fromkeys(["same.md", "written.md", "data.txt"], b"Answer here\n1")
    files = {"same.md": b"Answer here\r\n1", "written.md": b"It must grow", "data.txt": b"9"}
    assert their_own(files | {"new.md": b""}, given) == ["new.md", "written.md"]
