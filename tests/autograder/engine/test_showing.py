"""Nothing that a hidden test gave or defined is shown, however the student's code kept it."""

import json
from contextlib import closing
from pathlib import Path

import pytest

from autograder.authoring.release import write_release
from autograder.cells import read_notebook
from autograder.checks.process.failures import Unwritten
from autograder.course.folder import Course
from autograder.course.master import load_master
from autograder.engine.grader import Grader, grader_for
from autograder.engine.runner import Runner
from autograder.files import write_files
from autograder.lms.gradescope import results
from autograder.model import Job, Settings
from autograder.submissions.hidden_tests import as_marked
from tests.helpers import asserts, autograder, cell, named, notebook, run, solution, work

SECRET = "918273"
ENGINES = ["fork", pytest.param("kernel", marks=pytest.mark.slow)]
HIDDEN = f"### BEGIN HIDDEN TESTS\nkey = {SECRET}\nassert f(key) == key\n### END HIDDEN TESTS"
KEEPS = """\
import math, os
math.seen = []
def f(x):
    math.seen.append(x)
    for path in ("log.txt", os.path.expanduser("~/log.txt")):
        with open(path, "a") as log: print(x, file=log)
    return x
"""
TELLS = [
    "print('mine', math.seen)",
    "key",
    "raise ValueError(open(os.path.expanduser('~/log.txt')).read())",
    "raise ImportError(math.seen)",
    "print(In)",
]
FIRST = [solution("a", "def f(x): return x"), asserts("t", f"assert f(1) == 1\n{HIDDEN}", 1)]
LATER = [asserts("u", "assert f(2) == 3, math.seen", 1), asserts("v", "assert f(key)", 1)]
SECOND = [solution("b", "print(open('log.txt').read())"), asserts("w", "pass", 1)]


@pytest.fixture
def lab(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    books = {"one.ipynb": notebook(*FIRST, *LATER), "two.ipynb": notebook(*SECOND)}
    write_files(Path("source/lab"), books)
    return Course(Path())


def handed_in(master, *own):
    book = json.loads(master.released["one"].to_bytes())
    named(book, "a")["source"] = KEEPS
    book["cells"] += own
    return {"one.ipynb": json.dumps(book).encode(), "two.ipynb": notebook(*SECOND)}


def all_shown(master, result):
    books = [read_notebook(name, graded.notebook) for name, graded in result.notebooks.items()]
    cells = [(cell.source, cell.outputs) for book in books for cell in book.cells]
    pages = [graded.panels for graded in result.notebooks.values()]
    return repr([cells, pages, result.notes, result.written, results(master, result)])


@pytest.mark.parametrize("engine", ENGINES)
def test_an_ordinary_hidden_test(lab, engine):
    master = load_master(lab, "lab", Settings(engine))
    with closing(Grader(master)) as grader:
        for _ in range(2):  # the second time, it remembers what it has seen
            result = grader.grade(Job("s", handed_in(master, *map(cell, TELLS))))
            assert result.scores == {"t": 1, "u": 0, "v": 1, "w": 1}  # v needs the hidden name
            assert SECRET not in (shown := all_shown(master, result))
            assert "mine [1, 2]" in shown
            assert result.written == {"log.txt": b"1\n2\n"}
    tests = map(as_marked, read_notebook("one", result.notebooks["one"].notebook).tests)
    assert SECRET in next(tests).source and SECRET in str(next(tests).outputs)


def test_a_notebook_runs_again_only_for_what_is_new(tmp_path, monkeypatch):
    write_files(tmp_path / "source/lab", {"one.ipynb": notebook(*FIRST, cell("print(f(5))"))})
    master = load_master(Course(tmp_path), "lab")
    with closing(Grader(master)) as grader:
        again, run_again = [], Runner.again
        monkeypatch.setattr(Runner, "again", lambda *given: again.append(run_again(*given)))

        def second_runs(*own):
            book = json.loads(master.released["one"].to_bytes())
            named(book, "a")["source"] = "def f(x): return x"
            book["cells"] += own
            again.clear()
            grader.grade(Job("s", {"one.ipynb": json.dumps(book).encode()}))
            return len(again)

        saved = {"outputs": [{"output_type": "stream", "name": "stdout", "text": ["7\n"]}]}
        own = [(), (), [cell("print(f(7))") | saved], [cell("print(f(8))")]]
        assert [second_runs(*cells) for cells in own] == [1, 0, 0, 1]


HIDDEN_CHECKS = f'''

from autograder.checks.process.direct import Direct
from autograder.checks.suites.random_play import play_against


@pytest.mark.question("take")
def test_a_large_pile(student):
    assert student.take({SECRET}, 1) == {SECRET} - 1


def play(code, pile):
    yield code.take(pile, 1)


@pytest.mark.question("take")
def test_many_piles(student):
    """Many piles."""
    play_against(Direct({{"take": lambda pile, n: pile - n}}), student, play, [{SECRET}1, 40])
'''
TAKE = """\
import math
math.seen = set()
def take(pile, stones):
    math.seen.add(pile)
    if stones not in (1, 2, 3) or stones > pile:
        raise ValueError
    return sorted(math.seen) if pile == 40 else pile - stones
"""


def test_a_hidden_check(course):
    with open(course.source("nim") / "hidden/test_nim_hidden.py", "a") as suite:
        suite.write(HIDDEN_CHECKS)
    best_move = "def best_move(pile):\n    print(math.seen)\n    raise ValueError(math.seen)"
    book = json.loads(work(course, "nim", take=TAKE, best_move=best_move)["nim.ipynb"])
    book["cells"].append(cell("open('seen.txt', 'w').write(str(math.seen))\nprint('mine')"))
    master, files = load_master(course, "nim"), {"nim.ipynb": json.dumps(book).encode()}
    with closing(Grader(master)) as grader:
        whole, result = (grader.grade(Job("s", files, is_for_staff=it)) for it in (True, False))
    assert SECRET in all_shown(master, whole)
    assert SECRET not in (shown := all_shown(master, result))
    assert result.scores == whole.scores
    assert not any(row["name"].endswith(": ") for row in results(master, result)["tests"])
    for words in ("mine", "ValueError", "Your code printed", "The smallest case that we found"):
        assert words in shown


COUNTS = "import math\nmath.n = 0\ndef take(pile, stones):\n    math.n += 1\n    return -1"


@pytest.mark.parametrize(
    ("error", "retold"),
    [("'always'", [["best_move"]]), ("math.n", [["best_move"], ["take", "best_move"]])],
)
def test_only_new_failures_run_again_and_order_changes_nothing(nim, monkeypatch, error, retold):
    master, runs, run_again = load_master(nim, "nim"), [], Runner.again
    grader = grader_for(master)
    monkeypatch.setattr(Runner, "again", lambda *it: (run_again(*it), runs.append(it[1])))

    def shown(error):
        runs.clear()
        best_move = f"def best_move(pile):\n    raise ValueError({error})"
        result = grader.grade(Job("s", work(nim, "nim", take=COUNTS, best_move=best_move)))
        return result.notebooks["nim"].panels

    monkeypatch.setattr(grader, "_seen", set())
    when_first = shown(error)
    grader._seen.clear()
    shown("'another student'")
    assert shown(error) == when_first
    assert [list(run.checker.results) for run in runs] == retold


def test_a_missing_method_is_no_new_failure_each_time():
    assert str(Unwritten("move", object())) == "move"


@pytest.mark.slow
def test_stock_feedback_draws_none_of_it(lab):
    write_release(lab, load_master(lab, "lab"))
    write_files(Path("submitted/s/lab"), handed_in(load_master(lab, "lab"), *map(cell, TELLS)))
    autograder("grade", "lab")
    run("nbgrader", "generate_feedback", "lab", "--force")
    drawn = "".join(path.read_text() for path in Path("feedback/s/lab").iterdir())
    assert "mine [1, 2]" in drawn and SECRET not in drawn
