"""No wrong mark is given silently. What is in doubt is held back, and nothing else is."""

import json
import os
import shutil
import site
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from autograder.course.answers import Answers
from autograder.course.master import load_master
from autograder.engine.grader import grade
from autograder.files import write_files
from autograder.model import Job, Settings
from tests.helpers import (
    NOT_ACTIVATED,
    SCRIPTS,
    asserts,
    autograder,
    cell,
    configure,
    edit,
    exported,
    hand_in,
    limit_calls,
    named,
    notebook,
    run,
    solution,
    work,
)

ENGINES = ["fork", pytest.param("kernel", marks=pytest.mark.slow)]
RIGHT, WRONG = "def f(): return 1", "def f(): return 2"


@pytest.fixture
def course(quick_course):
    return quick_course


def graded(course, name, book, **files):
    files = {f"{name}.ipynb": json.dumps(book).encode(), **files}
    return grade(load_master(course, name), Job("s", files))


def test_a_helper_method_runs_where_the_student_put_it(course):
    box = "class Box:\n    def size(self): return {}"
    helper = "def one(self): return 1\nBox.one = one"
    cells = [solution("a", box.format(1)), asserts("t", "assert Box().size() == 1", 1)]
    write_files(Path("source/lab"), {"lab.ipynb": notebook(*cells)})

    def ending(size, helper_at):
        own = [cell(box.format(size), "a", solution=True), cells[1]]
        own.insert(helper_at, cell(helper))
        result = graded(course, "lab", json.loads(notebook(*own)))
        return result.status, result.scores

    assert ending("self.one()", helper_at=1) == ("graded", {"t": 1})
    assert ending("1  # one", helper_at=2) == ("graded", {"t": 1})
    assert ending("self.one()", helper_at=2) == ("graded with repairs", {"t": 1})


def lab(course, answers, model=RIGHT, test="assert f() == 1"):
    """Release a notebook with one answer, and hand in each of these, or each list of cells."""
    source = notebook(solution("a", model), asserts("t", test, 3))
    write_files(Path("source/lab"), {"lab.ipynb": source})
    autograder("release", "lab", "--unproven")
    for student, cells in answers.items():
        book = json.loads(Path("release/lab/lab.ipynb").read_text())
        *own, named(book, "a")["source"] = [cells] if isinstance(cells, str) else cells
        book["cells"][:0] = [cell(each) if isinstance(each, str) else each for each in own]
        hand_in(course, "lab", student, {"lab.ipynb": json.dumps(book).encode()})


def test_a_repair_that_lowers_any_mark_is_not_kept(course):
    cells = [solution("a", "x = y = 1"), asserts("t1", "assert x", 1), asserts("t2", "assert y", 9)]
    write_files(Path("source/lab"), {"lab.ipynb": notebook(*cells)})
    cells[0] = cell("x, y = 1, 0\ninput()\nx, y = 0, 1", "a", solution=True)
    result = graded(course, "lab", json.loads(notebook(*cells)))
    assert (result.status, result.scores) == ("graded", {"t1": 1, "t2": 0})
    assert result.notes == [
        "in cell 1 (“x, y = 1, 0”), line 2 was stopped. It called input(), "
        "but nobody is there to type. The cell ended there."
    ]


@pytest.mark.parametrize("engine", ENGINES)
def test_only_what_may_be_our_fault_needs_review(course, tmp_path, engine):
    (shared := tmp_path / "shared").mkdir()
    (shared / "n.txt").write_text("1")
    read = f"int(open('{shared}/n.txt').read())"
    source = course.root / "source/lab/lab.ipynb"
    ran = {"execution_count": 1}
    held = {
        "denied": f"def f(): return {read}",
        "swallowed": f"def f():\n    try: return {read}\n    except OSError: return 0",
        "listed": f"import glob\ndef f(): return len(glob.glob('{shared}/*'))",
        "shell": f"said = !cat {shared}/n.txt\ndef f(): return int(said[0])",
        "writes": f"open('{shared}/new', 'w')\n{RIGHT}",
        "network": "import socket\ndef f(): return len(socket.getaddrinfo('data.invalid', 80))",
        "package": "import lacking_package\ndef f(): return lacking_package.one()",
        "inside": "def f():\n    from lacking_package import one\n    return one()",
        "guarded": "try: from lacking_package import f\nexcept ImportError: f = int",
        "indirect": ["import lacking_package as p\nn = p.one()", "def f(): return n"],
        "worked-at-home": [cell("import maths") | ran, "def f(): return maths.one"],
        "real-name": "import pint, pathlib2\ndef f(): return pint.one",
        "no-space": "import errno\ndef f(): raise OSError(errno.ENOSPC, 'No space left')",
    }
    final = {
        "right-anyway": (f"import lacking_package\n%load_ext lacking\n{RIGHT}", "3"),
        "denied-but-right": ([read, RIGHT], "3"),
        "colab": (f"from google.colab import drive\ndrive.mount('x')\n{WRONG}", "0"),
        "unused": (f"import lacking_package as p\n{WRONG}", "0"),
        "scratch": (["import lacking_package as p\np.plot()", WRONG], "0"),
        "misspelt": ("import maths\ndef f(): return maths.floor(1)", "0"),
        "no-module": ("import np\nimport sklean\ndef f(): return np.one(sklean)", "0"),
        "optional": (
            f"try: import lacking_package as p\nexcept ImportError: p = None\n{WRONG}",
            "0",
        ),
        "our-name": (f"_honest = 1\n{RIGHT}", "3"),
        "wrong-name": ("from math import one\ndef f(): return one", "0"),
        "own-path": ("def f(): return open('/home/somebody/n.txt').read()", "0"),
        "own-error": ("def f(): raise PermissionError('Permission denied')", "0"),
        "not-runnable": (f"!echo ls > a.sh; ./a.sh\n{WRONG}", "0"),
        "libraries": (f"import getpass, mimetypes, uuid\nmimetypes.init()\n!ls\n{WRONG}", "0"),
        "peeks": (f"exec(open('{source}').read())", "0"),
        "peeks-by-shell": (f"!cat {course.root}/gradebook.db\n{WRONG}", "0"),
    }
    lab(course, held | {student: answer for student, (answer, _) in final.items()})
    assert f"{len(held)} needs review" in autograder("grade", "lab", f"--engine={engine}")
    marks = exported("lab")
    assert {student for student, mark in marks.items() if mark == ("needs review", "")} == set(held)
    assert {student: marks[student][1] for student in final} == {
        s: m for s, (_, m) in final.items()
    }


def test_a_held_mark_is_explained_tried_again_and_accepted(course, tmp_path):
    (shared := tmp_path / "shared").mkdir()
    (shared / "n.txt").write_text("1")
    reads = f"def f(): return int(open('{shared}/n.txt').read())"
    lab(course, {"reads": reads, "lacks": "from lacking_package import f", "fine": RIGHT})
    reason = f"confinement denied it {shared}/n.txt"
    assert reason in autograder("grade", "lab")
    assert reason in autograder("status", "lab")
    assert "autograder mark lab" in autograder("status")
    assert reason in Path(autograder("report", "lab").split()[1][:-1]).read_text()
    assert "not final" in Path("feedback/lacks/lab/lab.html").read_text()
    assert "Unchanged: 1." in autograder("grade", "lab")
    assert "has no mark that is held back" in autograder("accept", "lab", "lacks", "fine", status=1)
    assert "--all" in autograder("accept", "lab", status=2)
    assert "Accepted: lacks." in autograder("accept", "lab", "lacks")
    assert "not final" not in Path("feedback/lacks/lab/lab.html").read_text()
    configure(f"c.Autograder.readable_folders = ['{shared}']")
    autograder("grade", "lab")
    assert exported("lab") == {s: ("graded", "0" if s == "lacks" else "3") for s in exported("lab")}
    (shared / "n.txt").write_text("22")
    hand_in(course, "lab", "lacks", {"notes.py": b"a resubmission"})
    autograder("grade", "lab")
    assert exported("lab")["reads"] == ("graded", "0")
    assert exported("lab")["lacks"] == ("needs review", "")


def test_a_test_that_the_model_fails_holds_back_whoever_fails_it(course):
    lab(course, {"same": WRONG, "passes": RIGHT}, model=WRONG)
    assert "as the model answer does" in autograder("grade", "lab")
    assert exported("lab") == {"same": ("needs review", ""), "passes": ("graded", "3")}
    autograder("accept", "lab", "--all")
    assert exported("lab")["same"] == ("graded", "0")


def test_a_readable_folder_works_by_any_path_and_is_read_only(course):
    write_files(Path("data"), {"n.txt": b"1"})
    configure("c.Autograder.readable_folders = ['data']")
    paths = {"relative": "../../../data", "absolute": course.root / "data"}
    answers = {s: f"def f(): return int(open('{p}/n.txt').read())" for s, p in paths.items()}
    lab(course, answers | {"writes": f"open('../../../data/n.txt', 'w')\n{RIGHT}"})
    autograder("grade", "lab")
    assert [mark for _, mark in exported("lab").values()] == ["3", "3", ""]
    assert Path("data/n.txt").read_text() == "1"


def test_the_number_that_a_test_cell_ends_on(course):
    cells = [solution("a", "x, y = 3, 0"), asserts("t", "x", 3), asserts("worth-nothing", "y", 0)]
    write_files(Path("source/lab"), {"lab.ipynb": notebook(*cells)})
    master = load_master(course, "lab")

    def ending(x, y="0"):
        answer = f"import numpy as np\nfrom fractions import Fraction\nx, y = {x}, {y}"
        book = notebook(cell(answer, "a", solution=True), *cells[1:])
        result = grade(master, Job("s", {"lab.ipynb": book}))
        return result.status, sum(result.scores.values())

    assert ending("np.int64(0)") == ("graded", 0)
    assert ending("np.array(1.5)") == ("graded", 1.5)
    assert ending("Fraction(1, 2)") == ("graded", 0.5)
    assert ending("0", y="9") == ("graded", 0)
    assert ending("9") == ("needs review", 0)


def test_other_statements_in_a_question_s_cell_count(course):
    path = course.source("nim") / "nim.ipynb"
    book = json.loads(path.read_text())
    named(book, "take")["source"] = (
        'from autograder.checks import check\nassert take.__name__ == "take"\ncheck("take")'
    )
    path.write_text(json.dumps(book))
    autograder("release", "nim")
    renamed = Answers(course.source("nim")).cells["take-answer"] + "\ntake.__name__ = 'other'"
    hand_in(course, "nim", "s1", work(course, "nim", take=renamed))
    autograder("grade", "nim")
    assert exported("nim") == {"s1": ("graded", "60")}
    assert "Total from the checks</b> <b>60 / 100" in Path("feedback/s1/nim/nim.html").read_text()
    named(book, "take")["source"] += " / 2"
    path.write_text(json.dumps(book))
    assert "must end with check('take')" in autograder("release", "nim", status=1)


def test_a_changed_header_or_autotests_file_means_a_regrade(course):
    Path("header.ipynb").write_bytes(notebook(cell("n = 1", "n", locked=True)))
    Path("autotests.yml").write_text(
        "python3:\n  dispatch: type({{snippet}})\n  normalize: str({{snippet}})\n"
        '  check: \'assert {{snippet}} == "{{value}}", "{{message}}"\'\n  success: print(1)\n'
        "  templates:\n    default:\n      - {test: 'type({{snippet}})', fail: wrong}\n"
    )
    configure("c.IncludeHeaderFooter.header = 'header.ipynb'")
    lab(course, {"s1": "def f(): return n"}, test="### AUTOTEST f()\nassert f() == 1")
    autograder("grade", "lab")
    assert "Unchanged: 1" in autograder("grade", "lab")
    for path, old, new, mark in [
        ("autotests.yml", "wrong", "other", "3"),
        ("header.ipynb", "n = 1", "n = 2", "0"),
    ]:
        edit(Path(path), old, new)
        assert exported("lab") == {"s1": ("changed since grading", "")}
        autograder("grade", "lab")
        assert exported("lab")["s1"][1] == mark


def test_a_stray_notebook_does_not_stand_in_for_a_missing_one(course):
    books = {
        f"{n}.ipynb": notebook(solution(n, "x = 1"), asserts(f"t{n}", "assert x", 1)) for n in "ab"
    }
    write_files(Path("source/lab"), books)
    master = load_master(course, "lab")
    for stray in (notebook(cell("print(1)")), notebook(), b""):
        result = grade(master, Job("s", {"a.ipynb": books["a.ipynb"], "Untitled.ipynb": stray}))
        assert (result.status, result.scores) == ("graded", {"ta": 1, "tb": 0})
        assert "b.ipynb was not submitted, and scores 0" in result.notes


def test_a_file_that_an_earlier_notebook_could_not_write_is_a_doubt(course):
    writes = [solution("w", "import lacking_package\nopen('made', 'w')")]
    reads = [solution("r", "x = open('made')"), asserts("t", "assert x", 1)]
    books = {"a.ipynb": notebook(*writes), "b.ipynb": notebook(*reads)}
    write_files(Path("source/lab"), books)
    result = grade(load_master(course, "lab"), Job("s", books))
    assert result.status == "needs review"
    assert "in an earlier notebook, it imports lacking_package" in result.doubts[0]


def test_written_files_are_kept_within_a_limit(course):
    writes = "open('small', 'w').write('x')\nopen('big', 'w').truncate(60 * 2**20)\n"
    lab(course, {"s1": f"{writes}import os\nos.symlink('{course.root}/gradebook.db', 'link')"})
    assert "such as big, were not kept" in autograder("grade", "lab")
    assert sorted(os.listdir("autograded/s1/lab")) == ["lab.ipynb", "small"]


@pytest.mark.parametrize("engine", ENGINES)
def test_packages_behind_a_pth_file_load_and_their_time_is_not_the_students(
    course, tmp_path, engine
):
    limit_calls(course, "nim", 0.1)  # a call is ended after 0.65 s of work, or 0.4 s asleep
    slow = b"import time\ntime.sleep(0.8)\nwhile time.process_time() < 1: pass"
    write_files(tmp_path / "packages", {"slow_package.py": slow})
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    (packages,) = (tmp_path / "venv").glob("lib/*/site-packages")
    ours = f"import site; site.addsitedir({site.getsitepackages()[0]!r})"
    (packages / "extra.pth").write_text(f"{tmp_path / 'packages'}\n{ours}")
    take = (
        Answers(course.source("nim"))
        .cells["take-answer"]
        .replace("    ### BEGIN SOLUTION", "    import NAME")
    )
    hand_in(course, "nim", "slow", work(course, "nim", take=take.replace("NAME", "slow_package")))
    hand_in(course, "nim", "scipy", work(course, "nim", take=take.replace("NAME", "scipy.stats")))
    hand_in(course, "nim", "own", work(course, "nim", take=take.replace("NAME", "mine")))
    hand_in(course, "nim", "own", {"mine.py": b"while True: pass"})
    options = "--workers=1", f"--engine={engine}"
    run(tmp_path / "venv/bin/python", "-m", "autograder", "grade", "nim", *options)
    own, *others = (float(mark) for _, mark in exported("nim").values())
    assert own < 100
    assert others == [100, 100]


def test_kernels_start_without_a_zygote_as_on_other_systems(nim, monkeypatch):
    monkeypatch.setattr("autograder.runtime.sandbox.sys", SimpleNamespace(platform="darwin"))
    master = load_master(nim, "nim", Settings(engine="kernel", memory_mb=999))
    result = grade(master, Job("s", work(nim, "nim", take="input()\nimport os\nos.abort()")))
    assert (result.scores, result.protections) == ({"take": 0, "best_move": 60}, {})


def test_a_sleeper_fails_its_check_where_every_process_is_called_running(course, monkeypatch):
    limit_calls(course, "nim", 0.2)
    monkeypatch.setattr("autograder.checks.assignment.limits.LEAST_IDLE", 0.8)
    monkeypatch.setattr(psutil.Process, "status", lambda self: psutil.STATUS_RUNNING)
    take = Answers(course.source("nim")).cells["take-answer"]
    take = take.replace("### BEGIN SOLUTION", "stones or __import__('time').sleep(999)")
    result = grade(load_master(course, "nim"), Job("s", work(course, "nim", take=take)))
    assert result.scores == {"take": 30, "best_move": 60}  # one of its four checks takes 0 stones


def test_a_full_temporary_disk_is_no_mark_and_is_not_remembered(course, tmp_path):
    if not shutil.which("unshare") or subprocess.run(["unshare", "-rm", "true"]).returncode:
        pytest.skip("a small private disk needs user namespaces")
    lab(course, {"s1": "def f():\n    open('log', 'a').write('x' * 10**7)\n    return 1"})
    disk = Path(subprocess.check_output(["mktemp", "-d"], text=True).strip())
    script = f"mount -t tmpfs -o size=6m tmpfs {disk} && {SCRIPTS}/autograder grade lab"
    environment = NOT_ACTIVATED | {"TMPDIR": str(disk)}
    done = subprocess.run(
        ["unshare", "-rm", "sh", "-c", script], env=environment, capture_output=True
    )
    disk.rmdir()
    assert b"is full" in done.stdout, done
    assert exported("lab") == {"s1": ("grader error", "")}
    assert "autograder grade lab" in autograder("status")
    assert "Unchanged: 0" in autograder("grade", "lab")
    assert exported("lab") == {"s1": ("graded", "3")}


def test_a_pass_on_the_word_of_the_students_own_object_is_held(course):
    sly = """
class Sly:
    def __eq__(self, other): return type(other) is int and abs(other) < 100
def best_move(pile): return Sly()
"""
    hand_in(course, "nim", "s1", work(course, "nim", best_move=sly))
    assert "on the word of its own object" in autograder("grade", "nim")
    assert exported("nim") == {"s1": ("needs review", "")}


@pytest.mark.slow
def test_an_audit_lists_the_cells_that_differ_and_stores_nothing(course):
    threads = "import threading\ndef f(): return threading.active_count()"
    lab(course, {"plain": RIGHT, "wrong": WRONG})
    assert "No cell differs." in autograder("grade", "lab", "--audit=5")
    lab(course, {"counts": threads})
    output = autograder("grade", "lab", "--audit=3", status=1)
    assert ["counts", "t", "3", "0"] in [line.split() for line in output.splitlines()]
    assert exported("lab")["counts"] == ("graded", "3")
