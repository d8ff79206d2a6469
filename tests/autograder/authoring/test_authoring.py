"""An instructor's own assignment, and proof that `verify` can fail."""

import json
import re
import shlex
import shutil
import sys
import zipfile
from html import unescape

import nbformat
import pytest
from nbclient import NotebookClient

from autograder.authoring.leaks import leaks
from autograder.authoring.oversights import checks_that_never_run
from autograder.authoring.release import release_zip, write_release
from autograder.course.answers import Answers
from autograder.course.folder import Course
from autograder.course.master import load_master
from autograder.files import read_folder, write_files
from tests.helpers import (
    ROOT,
    auto_scores,
    autograder,
    cell,
    edit,
    exported,
    hand_in,
    notebook,
    run,
    work,
)

GUIDE = [(ROOT / f"docs/authors/{page}.md").read_text() for page in ("write", "stronger-checks")]
RIGHT_IN_ANOTHER_WAY = {
    "stations": """
def by_station(readings):
    readings.dropna(inplace=True)
    rows = {s: (sum(g.mm) / len(g), max(g.mm)) for s, g in readings.groupby("station")}
    return pd.DataFrame.from_dict(rows, orient="index", columns=["mean", "max"])""",
    "scores": "def standardise(v):\n    return ((v - v.mean()) / v.std()).round(3)",
    "total": "total_mm = sum(x for x in rain.mm[::-1] if x == x)",
    "chart": """
def plot_totals(readings):
    readings.groupby("station").mm.sum().plot.bar(ylabel="mm")
    plt.show()
    plt.close()""",
}
WRONG = {
    "stations": "by_station = lambda r: r.fillna(0).groupby('station').mm.agg(['mean', 'max'])",
    "scores": "def standardise(v):\n    return ((v - v.mean()) / v.std())[:, None]",
    "total": "total_mm = rain.mm.sum() + 0.1",
    "chart": "def plot_totals(r):\n    r.groupby('station').mm.mean().plot.bar(ylabel='mm')",
}


@pytest.fixture
def course(quick_course):
    return quick_course


def follow(part, folder):
    """Do what this part of the guide says, and return what its commands print."""
    cells, printed = [], ""
    for label, language, text in re.findall(r"(?:\*\*(.+?)\*\*\n)?```(\w+)\n((?s:.*?))```", part):
        if language == "sh":
            printed += "".join(autograder(*shlex.split(line)[1:]) for line in text.splitlines())
        elif label.endswith(" cell"):
            cells.append(cell(text.strip(), kind=label.split()[0].lower()))
            (folder / "words.ipynb").write_bytes(notebook(*cells))
        elif label:
            (folder / label).write_text(text)
    return printed


def outputs_of(data, folder, save_as=None):
    """What each code cell shows, as text, in a real kernel."""
    book = nbformat.reads(data, 4)
    NotebookClient(book, allow_errors=True, resources={"metadata": {"path": folder}}).execute()
    if save_as:
        nbformat.write(book, save_as)
    return [
        "\n".join(o.get("data", {}).get("text/plain") or o.get("evalue", "") for o in c.outputs)
        for c in book.cells
        if c.cell_type == "code"
    ]


@pytest.mark.slow
def test_following_the_guide_makes_an_assignment(course):
    tutorial, reference = GUIDE
    folder = course.folder("source", "words")
    assert "Wrote release/words" in follow(tutorial, folder)
    follow(reference, folder)
    autograder("release", "words")
    hand_in(course, "words", "s1", work(course, "words", bug="Capitals"))
    autograder("grade", "words")
    assert auto_scores(course) == {("s1", "words", "counts"): 35, ("s1", "words", "speed"): 0}
    feedback = (course.root / "feedback/s1/words/words.html").read_text()
    assert "this common mistake: Capitals count as other letters" in feedback
    assert "random texts. The smallest case" in feedback
    assert 'alt="{' in feedback


def test_a_new_assignment_is_two_files_and_runs_as_it_stands(course, monkeypatch):
    autograder("new", "my-game")
    folder = course.source("my-game")
    source = (folder / "my-game.ipynb").read_text()
    assert "So far: 100 / 100 points" in outputs_of(source, folder, folder / "my-game.ipynb")[-1]
    monkeypatch.setitem(sys.modules, "cosmic_ray", None)  # as in a plain install
    (warning,) = re.findall("Warning.*", autograder("verify", "my-game"))
    assert "the extra `mutants`" in warning
    assert {path.name for path in folder.iterdir()} == {
        "hidden",
        "my-game.ipynb",
        "test_my_game.py",
    }
    unsaved = outputs_of(source.replace("pile % 4 or 1", "pile % 4"), folder)[-2]
    assert "The result is 0. It should be 1." in unsaved
    assert "as it was last saved" in unsaved


@pytest.mark.slow
def test_the_data_template_marks_by_value_and_shows_what_differs(course, tmp_path):
    autograder("new", "rain", "--template", "data")
    assert "Warning" not in autograder("release", "rain")
    hand_in(course, "rain", "right", work(course, "rain", **RIGHT_IN_ANOTHER_WAY))
    hand_in(course, "rain", "wrong", wrong := work(course, "rain", **WRONG))
    autograder("grade", "rain")
    # The written answer's 15 points are not marked yet. The wrong one passes one of stations'
    # three checks, one of total's two and one of chart's three: 30 / 3 + 15 / 2 + 20 / 3.
    assert exported("rain") == {"right": ("graded", "85"), "wrong": ("graded", "24.17")}
    feedback = (course.root / "feedback/wrong/rain/rain.html").read_text()
    assert "differs in 2 of 6 cells, in column &#x27;mean&#x27;" in feedback
    assert all(part in feedback for part in ["<mark>2.1</mark>", "<mark>2.8</mark>", ">Input<"])
    assert "has shape (3, 1). It should have shape (3,)" in feedback
    assert 'alt="Your plot"' in feedback
    assert "37.4" not in feedback  # the hidden total

    zipfile.ZipFile("release/rain.zip").extractall(tmp_path)
    recorded = json.loads((tmp_path / "rain/autograder/expected.json").read_text())
    assert not any("hidden" in check for check in recorded["checks"])
    shown = outputs_of(wrong["rain.ipynb"], tmp_path / "rain")
    assert re.search(r"Harbour +\*2.1\* +6.1", shown[2])
    # The public checks are worth 30 × 2/3 + 20 × 1/2 + 15 × 1/2 + 20 × 2/3.
    assert "So far: 24.17 / 50.83 points" in shown[-1]


@pytest.mark.slow
def test_the_data_template_verifies_and_grades_alike_under_stock_nbgrader(course):
    autograder("new", "rain", "--template", "data")
    autograder("verify", "rain", "--mutants", 0)
    autograder("release", "rain")
    hand_in(course, "rain", "right", work(course, "rain", **RIGHT_IN_ANOTHER_WAY))
    hand_in(course, "rain", "wrong", work(course, "rain", **WRONG))
    before = read_folder(course.source("rain"), [])
    run("nbgrader", "autograde", "rain")
    stock = auto_scores(course)
    autograder("grade", "rain", "--force")
    assert auto_scores(Course(course.root)) == stock
    assert stock["right", "rain", "stations"] == 30
    assert read_folder(course.source("rain"), []) == before


def test_a_variable_is_compared_at_its_own_cell_and_a_public_one_is_refused(course):
    autograder("new", "a")
    cells = [
        cell("## Total (5 points)", kind="markdown"),
        cell("### BEGIN SOLUTION\ntotal = 6 * 7\nhalf = lambda: 6 * 7 / 2\n### END SOLUTION"),
        cell("from autograder.checks import check\ncheck('total')"),
        cell("total = 0"),
    ]
    (course.source("a") / "a.ipynb").write_bytes(notebook(*cells))
    suite = (
        "import pytest\nfrom autograder.checks import same_as_model\n"
        "@pytest.mark.question('total')\n"
        "def test_total(student):\n    same_as_model(student, lambda code: code.total)\n"
        "@pytest.mark.question('total')\n"
        "def test_two(student):\n"
        "    same_as_model(student, lambda code: (code.half(), code.total))"
    )
    (course.source("a") / "test_a.py").write_text(suite)
    assert autograder("release", "a", status=1).count("a variable, which they could copy") == 2
    assert not course.folder("release", "a").exists()
    (course.source("a") / "hidden/test_b.py").write_text(suite)
    edit(course.source("a") / "test_a.py", "code.total", "code.half()")
    autograder("release", "a")
    hand_in(course, "a", "s1", work(course, "a", total="total = 42; half = lambda: 21"))
    hand_in(course, "a", "s2", work(course, "a", total="total = 0; half = lambda: 0"))
    autograder("grade", "a")
    assert exported("a") == {"s1": ("graded", "5"), "s2": ("graded", "0")}
    shutil.rmtree("submitted/s1")
    edit(course.source("a") / "a.ipynb", "6 * 7", "0")
    assert "now expect other values than in the release" in autograder("grade", "a")
    assert exported("a") == {"s1": ("changed since grading", ""), "s2": ("graded", "5")}


CAREFUL = """
import pytest
from autograder.checks import plot_of, same_as_model
question = pytest.mark.question("f")

@question
def test_unchanged(student):
    same_as_model(student, lambda code: code.f([2, 1]))
    same_as_model(student, lambda code: code.f(table := [4, 3]) and table)

@question
def test_unchanged_after(student):
    table = [2, 1]
    same_as_model(student, lambda code: code.f(table))
    assert table.__eq__([2, 1])

@question
def test_variable(student):
    assert 5 < student.speed < 40

@question
def test_points(student):
    same_as_model(student, lambda code: plot_of(code.draw)["points"])

@question
def check_nothing(student): ...
"""
ASKED_AFTER = """
import pytest
from autograder.checks import same_as_model

@pytest.mark.question("f")
def test_asked_after(student):
    table = [2, 1]
    same_as_model(student, lambda code: code.f(table))
    same_as_model(student, lambda code: table)
"""


def test_checks_that_authors_write_mean_what_they_say(course):
    autograder("new", "a")
    folder, plt = course.source("a"), "import matplotlib.pyplot as plt\n"
    model = "f, speed = sorted, 9\ndef draw(): plt.scatter([1, 2, 3], [4, 5, float('nan')])"
    cells = [
        cell("## F (5 points)", kind="markdown"),
        cell(f"{plt}### BEGIN SOLUTION\n{model}\n### END SOLUTION"),
        cell("from autograder.checks import check\ncheck('f')"),
        cell("open('out.txt', 'w').close()"),
    ]
    files = {"a.ipynb": notebook(*cells), "test_a.py": CAREFUL.encode(), "out.txt": b"9"}
    files["hidden/test_after.py"] = ASKED_AFTER.encode()
    write_files(
        folder, files | {"Hidden/test_more.py": b"", "hidden/more.py": CAREFUL.encode() * 2}
    )
    master = load_master(course, "a")
    findings = [finding.words for finding in leaks(master, release_zip(master))]
    said = "\n".join([*findings, *checks_that_never_run(master)])
    assert "Hidden/test_more.py would be released" in said and "the notebook writes it" in said
    assert "checks in hidden/more.py never run" in said and "2 checks called test_points" in said
    assert "check_nothing, in test_a.py, never runs" in said
    shutil.rmtree(folder / "Hidden")
    (folder / "hidden/more.py").unlink()
    write_release(course, load_master(course, "a"))
    theirs = "def f(x): x.sort(); return x\nspeed = 1\ndef draw(): plt.plot([2, 1], [5, 4], 'o')"
    hand_in(course, "a", "s1", work(course, "a", f=plt + theirs))
    autograder("grade", "a")
    assert exported("a") == {"s1": ("graded", "1")}  # of five checks, only test_points passes
    feedback = unescape((course.root / "feedback/s1/a/a.html").read_text())
    assert "`speed` is 1. It should be more than 5." in feedback
    assert "This should be true, and is not: table.__eq__([2, 1])" in feedback


def test_verify_reports_every_kind_of_weakness(course):
    folder = course.source("nim")
    edit(folder / "test_nim.py", "    assert student.best_move(7) == 3\n", "")
    edit(folder / "hidden/test_nim_hidden.py", "student.take(2, 3)", "student.take(2, 5)")
    edit(folder / "hidden/alternative.py", "return pile - stones", "return pile")
    (folder / "notes.py").write_bytes((folder / "hidden/test_nim_hidden.py").read_bytes())
    (folder / "helper.py").write_text(re.sub("###.*", "", Answers(folder).cells["take-answer"]))
    with open(folder / "test_nim.py", "a") as suite:
        suite.write("\n@pytest.mark.question('take')\ndef test_runs(student): student.take(5, 1)\n")
        suite.write("\n@pytest.mark.question('take')\ndef check_it(): ...\n")
    output = autograder("verify", "nim", status=1)
    assert "Warning: check_it, in test_nim.py, never runs" in output
    assert "Only printing earns 8 of 40 in take" in output  # one check of its five
    assert re.search(r"Returning 1 earns \d+ of 60 in best_move", output)
    assert "No check of take fails on “The size of the pile is ignored”" in output
    assert "alternative.py fails test_nim.py::test_take" in output
    assert "notes.py holds this from hidden/test_nim_hidden.py" in output
    assert "helper.py defines the answer to take" in output


def test_a_wrong_model_stops_release_and_grading_and_keeps_the_old_release(course):
    hand_in(course, "nim", "s1", work(course, "nim"))
    before = (course.root / "release/nim.zip").read_bytes()
    edit(course.source("nim") / "nim.ipynb", "pile % 4 or 1", "0")
    said = autograder("release", "nim", status=1)
    assert "FAILED The model answer earns everything" in said
    assert said.count("The model answer fails") == 2  # best_move's public check and its hidden one
    assert (course.root / "release/nim.zip").read_bytes() == before
    assert "Nobody was graded" in autograder("grade", "nim", status=1)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("format = 1", "format = 2", "has format 2"),
        ("format = 1", "format = 1\nsecnods = 2", "`secnods` is not a setting"),
        ("format = 1", "format = 1\nmodules = ['os']", "not a module of gamelib"),
        ("format = 1", "format = ", "line 1"),
    ],
)
def test_bad_settings_are_explained(course, old, new, words):
    edit(course.source("nim") / "assignment.toml", old, new)
    assert words in autograder("verify", "nim", status=1)
