"""Our time limit is never charged to a student in silence, and an endless loop is never held."""

import json
from functools import cache
from pathlib import Path

import pytest

from autograder.course.answers import Answers
from autograder.course.master import load_master
from autograder.engine.grader import grade
from autograder.files import write_files
from autograder.model import Job, Settings
from tests.helpers import asserts, limit_calls, named, notebook, solution, work

ENGINES = ["fork", pytest.param("kernel", marks=pytest.mark.slow)]
RIGHT = "def f(): return 1"
SPIN = "import time\ndef spin(seconds):\n    end = time.process_time() + seconds\n"
SPIN += "    while time.process_time() < end: pass\n    return 1\n"
HELD = "needs review"


@pytest.fixture
def course(quick_course):
    return quick_course


@pytest.fixture(params=ENGINES)
def marked(request, course):
    """Grades one answer against one test cell, with a short limit on a statement."""

    @cache
    def master_with(test):
        source = notebook(solution("a", RIGHT), asserts("t", test, 1))
        write_files(Path("source/lab"), {"lab.ipynb": source})
        return load_master(course, "lab", Settings(engine=request.param))

    def marked(answer, test="assert f() == 1"):
        master = master_with(test)
        book = json.loads(master.released["lab"].to_bytes())
        named(book, "a")["source"] = answer
        job = Job("s", {"lab.ipynb": json.dumps(book).encode()})
        return grade(master.with_settings(cell_seconds=0.1), job)

    return marked


def ending(result):
    return result.status, sum(result.scores.values())


def test_a_slow_statement_gets_room_and_is_then_held(marked):
    assert ending(marked(f"{SPIN}n = spin(0.15)\ndef f(): return n")) == ("graded", 1)
    for slow in "spin(99)", "time.sleep(99) or 1", "min(1, sum(range(10**12)))":
        result = marked(f"{SPIN}n = {slow}\ndef f(): return n")
        assert ending(result) == (HELD, 0)
        assert "a statement had not finished after 0.4 s" in " ".join(result.doubts)
        assert "never ends" not in " ".join(result.notes)
    assert ending(marked(f"{SPIN}def f(): return spin(99)")) == (HELD, 0)
    assert ending(marked(f"{SPIN}spin(99)\n{RIGHT}")) == ("graded with repairs", 1)


def test_an_endless_loop_is_an_ordinary_failure(marked):
    for answer in [
        "def f():\n    x = 7\n    while x != 0: x -= 2",
        "%%time\ndef f():\n    while True: print('again')",
        "import time\ndef f():\n    while True: time.sleep(0.05)",
        "def f():\n    while True:\n        try: return int(input())\n        except: pass",
    ]:
        assert ending(marked(answer)) == ("graded", 0), answer


def test_a_statements_limit_does_not_depend_on_earlier_hangs(marked):
    answer = SPIN + "while True: pass\n" * 3 + "n = spin(0.07)\ndef f(): return n"
    assert ending(marked(answer)) == ("graded with repairs", 1)


def test_a_cell_magic_does_not_hide_a_repair(marked):
    for magic in "%%time", "\n%%capture\n%%time", "%%prun -q", "%%capture out":
        result = marked(f"{magic}\nname = input()\n{RIGHT}")
        assert ending(result) == ("graded with repairs", 1), magic
    for magic in "%%time", "%%capture":
        result = marked(f"{magic}\nwhile True: pass\n{RIGHT}")
        assert ending(result) == ("graded with repairs", 1), magic
        assert "line 2 was stopped" in result.notes[0]
    assert b"Wall time" in marked(f"%%time\n{RIGHT}").notebooks["lab"].notebook


def test_the_last_error_is_kept_as_a_kernel_keeps_it(marked):
    test = "import sys\nassert sys.last_type is type(sys.last_value) is ValueError\n"
    assert ending(marked("raise ValueError", f"{test}assert sys.last_traceback")) == ("graded", 1)


def test_a_slow_call_gets_room_and_is_then_held(course):
    limit_calls(course, "nim", 0.1)
    master = load_master(course, "nim")

    def marked(statement):
        take = Answers(course.source("nim")).cells["take-answer"]
        take = SPIN + take.replace("### BEGIN SOLUTION", statement)
        return grade(master, Job("s", work(course, "nim", take=take)))

    assert ending(marked("stones or spin(0.15)")) == ("graded", 100)
    # One of the four checks of `take`, which is worth 40, takes 0 stones.
    assert ending(marked("while stones == 0: pass")) == ("graded", 90)
    for slow in "spin(99)", "time.sleep(99)":
        result = marked(f"stones or {slow}")
        assert ending(result) == (HELD, 90)
        assert "a call from a check had not finished after 0.4 s" in " ".join(result.doubts)
