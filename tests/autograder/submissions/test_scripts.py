"""Answers that are scripts: a program's cell, a file that a cell writes, and `.py` submissions."""

import json
import shutil
import sys
from contextlib import chdir
from dataclasses import replace

import nbformat
import pytest
from jupyter_client.manager import start_new_kernel
from nbconvert import PythonExporter

from autograder.authoring.courses import init_course
from autograder.authoring.release import released_files, write_release
from autograder.authoring.supplying import supply_kit
from autograder.course.answers import Answers
from autograder.course.folder import Course
from autograder.course.master import load_master
from autograder.course.own_submissions import submission
from autograder.engine.grader import grade
from autograder.files import write_files
from autograder.marks import Status
from autograder.model import Engine, Job
from tests.helpers import auto_scores, autograder, cell, hand_in, named, notebook, run

SELL = 'item = input("Item: ")\nstock[item] -= 1\nprint(stock[item], "left")'
DOUBLE = "def double(n):\n    return n + n"
GREET = 'name = input("Name: ")\nprint("Hello,", name)'
SUITE = r"""
import pytest
from autograder.checks import conversation

@pytest.mark.question("sell")
def test_sells(student):
    for _ in range(2):
        assert conversation(student, "sell", "fig") == "Item: fig\n2 left\n"

@pytest.mark.question("double")
def test_doubles(student):
    assert [student.double(2), student.double(5)] == [4, 10]

@pytest.mark.question("greet")
def test_greets(student):
    assert conversation(student, "greet", "Ada") == "Name: Ada\nHello, Ada\n"
"""
ALL = {"sell": 1, "double": 2, "greet": 4}


def question(name, points, first_line, answer):
    return [
        cell(f"## {name} ({points} points)", kind="markdown"),
        cell(f"{first_line}### BEGIN SOLUTION\n{answer}\n### END SOLUTION"),
        cell(f'check("{name}")'),
    ]


CELLS = [
    cell('from autograder.checks import check\n\nstock = {"fig": 3}'),
    *question("sell", 1, "### PROGRAM sell\n", SELL),
    *question("double", 2, "", DOUBLE),
    *question("greet", 4, "### PROGRAM greet\n", GREET),
]
WHOLE = f"{DOUBLE}\n\n### PROGRAM sell\n{SELL}\n\n### PROGRAM greet\n{GREET}\n"


def new_course(root, cells, suite):
    init_course(root, [])
    course = Course(root)
    files = {"lab.ipynb": notebook(*cells), "test_lab.py": suite.encode()}
    write_files(course.folder("source", "lab"), files)
    supply_kit(course.source("lab"))
    return course


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = new_course(tmp_path_factory.mktemp("scripts") / "course", CELLS, SUITE)
    write_release(course, load_master(course, "lab"))
    return course


@pytest.fixture(scope="module")
def master(course):
    return load_master(course, "lab")


def answered(master, **changes):
    answers = {"sell": f"### PROGRAM sell\n{SELL}", "greet": f"### PROGRAM greet\n{GREET}"}
    answers |= {"double": DOUBLE} | changes
    return submission(master, {f"{name}-answer": text for name, text in answers.items()})


def graded(master, files):
    files = {name: it.encode() if isinstance(it, str) else it for name, it in files.items()}
    return grade(master, Job("ada", files))


def told(result, name):
    (check,) = result.checks[name]
    return f"{check.status}: {check.message} {check.lines}"


STUBBORN = """### PROGRAM greet
while True:
    try:
        name = input("Name: ")
        break
    except:
        pass
print("Hello,", name)
"""


def test_right_programs_earn_everything_with_no_remark(master):
    result = graded(master, answered(master, greet=STUBBORN))
    assert (result.status, result.scores, result.notes) == (Status.GRADED, ALL, [])


def test_an_untouched_program_is_not_attempted(master):
    result = graded(master, submission(master, {}))
    assert (result.status, sum(result.scores.values())) == (Status.GRADED, 0)
    assert "not attempted: The program greet is not written yet." in told(result, "greet")


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ('who = input("Name: ")\nprint("Hi,", who)', "failed"),
        ('input("Name: ")\nprint("Hello,", item)', 'line 3: print("Hello,", item)'),
        (f"{GREET}\nraise NotImplementedError()", "Delete the raise on line 4"),
        ("print(", "SyntaxError"),
        (f"go()\ndef go():\n    {GREET.replace(chr(10), ';')}", "NameError"),
    ],
)
def test_a_wrong_program_loses_only_its_own_points(master, code, words):
    result = graded(master, answered(master, greet=f"### PROGRAM greet\n{code}"))
    assert (result.status, result.scores) == (Status.GRADED, ALL | {"greet": 0})
    assert words in told(result, "greet")


@pytest.mark.parametrize("first_line", ["", "### PROGRAM sell\n"])
def test_a_programs_line_is_restored(master, first_line):
    result = graded(master, answered(master, greet=first_line + GREET))
    assert (result.status, result.scores) == (Status.REPAIRED, ALL)


def test_a_program_in_an_added_cell_holds_the_mark(master):
    book = json.loads(answered(master, greet="### PROGRAM greet")["lab.ipynb"])
    book["cells"].insert(-1, cell(GREET))
    assert "the program greet may be" in graded(master, {"lab.ipynb": json.dumps(book)}).doubts[0]


def test_a_second_right_answer_may_hold_programs(course, master):
    (file := course.source("lab") / "hidden/alternative.py").write_text(WHOLE)
    answers = Answers(course.source("lab"))
    second = submission(master, answers.alternative())
    file.unlink()
    assert graded(master, second).scores == ALL
    assert answers.load({})["double"](4) == 8


def exported(master, **changes):
    book = json.loads(released_files(master)["lab.ipynb"])
    theirs = json.loads(answered(master, **changes)["lab.ipynb"])
    for name in ALL:
        named(book, f"{name}-answer")["source"] = named(theirs, f"{name}-answer")["source"]
    return PythonExporter().from_notebook_node(nbformat.reads(json.dumps(book), 4))[0]


@pytest.mark.parametrize("file", ["lab.py", "ada.py", "work/Lab (1).py"])
def test_a_plain_file_is_graded(master, file):
    result = graded(master, {file: WHOLE.replace("\n", "\r\n"), "notes.py": "x = 1"})
    assert (result.status, result.scores) == (Status.GRADED, ALL)


def test_an_exported_script_gets_its_notebooks_marks_and_words(master):
    wrong = {"double": "def double(n):\n    return n * n"}
    script = graded(master, {"lab.py": exported(master, **wrong)})
    book = graded(master, answered(master, **wrong))
    assert (script.status, script.scores) == (Status.GRADED, ALL | {"double": 0})
    assert told(script, "double") == told(book, "double")


@pytest.mark.parametrize(
    ("files", "status", "words"),
    [
        ({"lab.py": WHOLE, "lab-1.py": DOUBLE}, Status.UNREADABLE, "not clear which file"),
        ({"notes.py": "x = 1"}, Status.UNREADABLE, "not clear which file"),
        ({"lab.ipynb": "{", "lab.py": WHOLE}, Status.UNREADABLE, "not whole JSON"),
        ({"lab.py": f"{DOUBLE}\n{GREET}"}, Status.REVIEW, "lacks ### PROGRAM greet"),
        ({"lab.py": f"1 / 0\n{WHOLE}"}, Status.REVIEW, "stopped with ZeroDivisionError"),
        ({"lab.py": f"def f(:\n{WHOLE}"}, Status.REVIEW, "stopped with SyntaxError"),
        (
            {"lab.py": WHOLE.replace(DOUBLE, "") + "double = abs"},
            Status.REVIEW,
            "double inside a program",
        ),
        ({"part.py": WHOLE.replace(DOUBLE, "")}, Status.REVIEW, "lacks double"),
    ],
)
def test_what_is_unclear_is_held_back(master, files, status, words):
    result = graded(master, files)
    assert result.status is status
    assert words in " ".join(result.doubts + result.notes)


def test_a_file_that_went_on_is_not_said_to_have_stopped(master):
    wrong = WHOLE.replace("n + n", "n")
    result = graded(master, {"lab.py": f"who = input()\nprint(who)\n{wrong}"})
    assert (result.scores, result.doubts) == (ALL | {"double": 0}, [])
    result = graded(master, {"lab.py": f"input()\n1 / 0\n{wrong}"})
    assert result.doubts == ["lab.py did not run to its end: it stopped with ZeroDivisionError"]


def test_a_notebook_comes_first(master):
    files = answered(master, double="def double(n): return 0") | {"lab.py": WHOLE}
    assert graded(master, files).scores == ALL | {"double": 0}


@pytest.mark.slow
def test_a_lone_program_needs_no_line(tmp_path):
    suite = "\n\n".join(SUITE.split("\n\n")[::3])  # its imports, and the check of greet
    master = load_master(new_course(tmp_path / "course", [CELLS[0], *CELLS[-3:]], suite), "lab")
    result = graded(master, {"mine.py": GREET})
    assert (result.status, result.scores) == (Status.GRADED, {"greet": 4})
    assert "line 2: 1 / 0" in told(graded(master, {"mine.py": "input()\n1 / 0"}), "greet")
    assert "may not be the program" in graded(master, {"notes.py": "x = 1"}).doubts[0]


@pytest.fixture(scope="module")
def file_course(tmp_path_factory):
    cells = [
        CELLS[0],
        *question("greet", 4, "%%writefile greet.py\n", GREET),
        cell("## Why (1 point)", kind="markdown"),
        cell("### BEGIN SOLUTION\nBecause.\n### END SOLUTION", kind="markdown"),
    ]
    head, *_, check = SUITE.split("\n\n")
    suite = f"{head}\n{check}".replace('student, "greet"', 'student, "greet.py"')
    return new_course(tmp_path_factory.mktemp("file") / "course", cells, suite)


def test_an_answer_may_be_a_file(file_course):
    master = load_master(file_course, "lab")
    assert graded(master, master.model_job().files).scores == {"greet": 4}
    blank = submission(master, {})
    assert "not attempted" in told(graded(master, blank), "greet")
    beside = graded(master, blank | {"greet.py": GREET})
    assert (beside.scores["greet"], beside.doubts) == (4, [])

    alone = graded(master, {"greet.py": GREET})
    assert alone.notebooks["lab"].scores == {"greet": 4, "why": None}
    assert "is a written answer" in alone.doubts[0]

    with_ours = {"greet.py": GREET.encode()}
    master = replace(master, source=master.source | with_ours, data=master.data | with_ours)
    result = graded(master, blank)
    assert result.status is Status.ERROR
    assert "students would be given it" in result.notes[0]


def test_no_students_file_is_written_over(file_course, tmp_path):
    master = load_master(file_course, "lab")
    write_files(tmp_path, released_files(master) | {"greet.py": GREET.encode()})
    command = (sys.executable, "-m", "autograder.checks", "lab.ipynb")
    run(*command, cwd=tmp_path)
    run_all = "from autograder.checks import check\nget_ipython().run_cell({!r})"
    blank = next(c.source for c in master.released["lab"].cells if "%%writefile" in c.source)
    assert "was kept" in run(
        sys.executable, "-m", "IPython", "-c", run_all.format(blank), cwd=tmp_path
    )
    write_files(tmp_path, submission(master, {"greet-answer": "%%writefile greet.py\nprint()"}))
    run(*command, cwd=tmp_path, status=1)  # the cell is checked, as at marking
    assert (tmp_path / "greet.py").read_text() == GREET


@pytest.mark.slow
def test_a_students_kernel_is_not_swayed_by_what_they_typed(course, tmp_path):
    folder = shutil.copytree(course.folder("release", "lab"), tmp_path / "lab")
    manager, client = start_new_kernel(cwd=str(folder))

    def execute(source, typed=""):
        shown = []
        client.execute_interactive(
            source,
            allow_stdin=True,
            stdin_hook=lambda _: client.input(typed),
            output_hook=lambda message: shown.append(message["content"].get("data", {})),
            timeout=60,
        )
        return "\n".join(data.get("text/plain", "") for data in shown).strip()

    try:
        execute(f"### PROGRAM greet\n{GREET}", "Bo")  # before the checks are imported
        execute(CELLS[0]["source"])
        assert "not written yet" in execute("check('sell')")
        execute(f"### PROGRAM sell\n{SELL}", "fig")
        execute("scratch = input()", "x")
        assert execute("stock") == "{'fig': 3}"
        assert execute("check('sell')").endswith("1.0")
        assert execute("check('greet')").endswith("4.0")
        execute('### PROGRAM sell\ninput("Item: ")\nprint(stock[item] - 1, "left")', "fig")
        assert "NameError" in execute("check('sell')")
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


@pytest.mark.slow
def test_every_grader_gives_the_same_marks(course, master, tmp_path):
    files = answered(master, greet=STUBBORN, sell=f"### PROGRAM sell\n{SELL}\nprint()")
    marks = ALL | {"sell": 0}
    assert graded(master.with_settings(engine=Engine.KERNEL), files).scores == marks

    stock = Course(shutil.copytree(course.root, tmp_path / "stock"))
    hand_in(stock, "lab", "ada", files)
    hand_in(stock, "lab", "lost", answered(master, greet=GREET))
    assert "lost" in run("nbgrader", "autograde", "lab", cwd=stock.root, status=1)
    scores = {key[2]: score for key, score in auto_scores(stock).items() if key[0] == "ada"}
    assert scores == marks

    folder = shutil.copytree(course.folder("release", "lab"), tmp_path / "lab")
    write_files(folder, answered(master, greet=STUBBORN) | {"lab.py": exported(master).encode()})
    for file in ("lab.ipynb", "lab.py"):
        assert "raised" not in run(sys.executable, "-m", "autograder.checks", file, cwd=folder)


@pytest.mark.slow
@pytest.mark.parametrize("fixture", ["course", "file_course"])
def test_from_verify_to_marks(request, fixture, tmp_path):
    course = Course(shutil.copytree(request.getfixturevalue(fixture).root, tmp_path / "course"))
    work = {"ada.py": WHOLE} if fixture == "course" else {"ada/greet.py": GREET}
    write_files(tmp_path / "download", {name: text.encode() for name, text in work.items()})
    write_files(tmp_path / "download", {"bo/a.py": b"x = 1", "bo/b.py": b"x = 2"})
    with chdir(course.root):
        autograder("verify", "lab")
        autograder("release", "lab")
        autograder("import", "lab", tmp_path / "download")
        autograder("grade", "lab", status=1)  # bo's files are not the work
    assert auto_scores(course)["ada", "lab", "greet"] == 4
    assert not (course.folder("release", "lab") / "greet.py").exists()
