"""What goes wrong in real submissions, and the fair result of each, with both engines.

In nim, `take` is worth 40 points, 10 for each of its checks, and `best_move` 60.
"""

import copy
import json
from dataclasses import replace

import pytest

from autograder.course.folder import Course
from autograder.course.master import load_master
from autograder.engine.grader import grade
from autograder.files import write_files
from autograder.model import Job, Settings
from tests.helpers import cell, named, notebook, solution, work

FULL, NO_TAKE = {"take": 40, "best_move": 60}, {"take": 0, "best_move": 60}
BLANK = "def take(pile, stones):\n    # YOUR CODE HERE\n    raise NotImplementedError()"
TAKE = """\
def take(pile, stones):
    {}
    if stones not in (1, 2, 3) or stones > pile:
        raise ValueError
    return pile - stones
"""


@pytest.fixture(scope="module", params=["fork", pytest.param("kernel", marks=pytest.mark.slow)])
def master(request, nim):
    master = load_master(nim, "nim", Settings(engine=request.param, memory_mb=600))
    hasty = {"assignment.toml": b"seconds = 0.2\n" + master.source["assignment.toml"]}
    return replace(master, source=master.source | hasty).with_settings(cell_seconds=0.3)


@pytest.fixture(scope="module")
def right(nim):
    return work(nim, "nim")["nim.ipynb"]


@pytest.fixture
def book(right):
    return json.loads(right)


def graded(master, book):
    return grade(master, Job("s", {f"{master.name}.ipynb": json.dumps(book).encode()}))


def answer(book):
    return named(book, "take-answer")


def insert_after(book, original, new):
    book["cells"].insert(book["cells"].index(original) + 1, new)


def copied(book):
    for name in ("take", "take-answer"):
        insert_after(
            book, named(book, name), copy.deepcopy(named(book, name)) | {"id": f"new-{name}"}
        )


def split(book):
    head, tail = answer(book)["source"].split("\n    return")
    insert_after(book, answer(book), answer(book) | {"source": "    return" + tail, "id": "half"})
    answer(book)["source"] = head


def blank_copy_after_the_answer(book):
    insert_after(book, answer(book), answer(book) | {"source": BLANK, "id": "blank"})


def old_schema(book):
    answer(book)["metadata"]["nbgrader"]["schema_version"] = 1


def deleted(book):
    book["cells"].remove(named(book, "take"))


def stripped(book):
    for each in book["cells"]:
        each["metadata"] = {}


def stripped_of_ids_too(book):
    for each in book["cells"]:
        each["metadata"] = {}
        del each["id"]


def reordered(book):
    book["cells"].reverse()


def helper_below_its_user(book):
    answer(book)["source"] = TAKE.format("helper()")
    book["cells"].append(cell("def helper(): return 1"))


def answer_in_a_new_cell(book):
    insert_after(book, answer(book), cell(answer(book)["source"]))
    book["cells"].remove(answer(book))
    deleted(book)


def answer_below_its_check(book):
    book["cells"].append(cell(answer(book)["source"]))
    answer(book)["source"] = BLANK


def type_changed(book):
    answer(book)["cell_type"] = named(book, "take")["cell_type"] = "markdown"


def from_colab(book):
    book["metadata"] = {"widgets": {"application/vnd.jupyter.widget-state+json": {"a": {}}}}
    book["metadata"]["kernelspec"] = {"name": "conda-env-py"}


def stray_input(book):
    answer(book)["source"] = "\nname = input()\n" + answer(book)["source"]


def top_level_exits(book):
    answer(book)["source"] = (
        "import os, sys\nexit()\nsys.exit()\nos._exit(0)\n" + answer(book)["source"]
    )


def top_level_crash_and_loop(book):
    answer(book)["source"] = (
        f"import os\nos.abort()\n{answer(book)['source']}\nwhile True: print(1)"
    )


def top_level_sleep(book):
    answer(book)["source"] = "import time\ntime.sleep(999)\n" + answer(book)["source"]


def top_level_hoard(book):
    hoard = "kept = []\nwhile True: kept.append(bytes(10**7))\n"
    answer(book)["source"] = hoard + TAKE.format("bytes(10**8)")


REPAIRS = {
    top_level_hoard: "line 2 was stopped. It ran out of memory",
    copied: "copied or split",
    split: "copied or split",
    blank_copy_after_the_answer: "copied or split",
    old_schema: "schema version",
    deleted: '“check("take")” under “Taking stones” was missing',
    stripped: "without nbgrader metadata",
    stripped_of_ids_too: "without nbgrader metadata",
    reordered: "released order",
    helper_below_its_user: "defines helper stood too low",
    answer_in_a_new_cell: "was missing",
    answer_below_its_check: "was copied up",
    type_changed: "from markdown to code",
    from_colab: "conda-env-py",
    stray_input: "line 2 was stopped. It called input()",
    top_level_exits: "line 4 was stopped. It called exit()",
    top_level_crash_and_loop: "line 2 was stopped. It crashed",
    top_level_sleep: "line 2 was stopped. It ran out of time",
}


@pytest.mark.parametrize("accident", REPAIRS)
def test_it_is_repaired_reported_and_costs_nothing(master, book, accident):
    accident(book)
    result = graded(master, book)
    assert (result.status, result.scores) == ("graded with repairs", FULL), result.notes
    assert REPAIRS[accident] in " ".join(result.notes)


@pytest.mark.parametrize(
    "statement",
    [
        "while stones == 0: pass",
        "while stones == 0:\n        try:\n            while True: pass\n        except: pass",
        "stones or __import__('time').sleep(999)",
        "stones or sum(__import__('itertools').repeat(0))",
        "stones or __import__('os')._exit(0)",
        "stones or __import__('ctypes').string_at(0)",
        "stones or exit()",
        "while stones == 0: print('flood' * 99)",
        "bytes(10**8)\n    while not stones: vars(take).setdefault('all', []).append(bytes(10**7))",
        "stones or take(pile, stones)",
    ],
)
def test_a_disaster_costs_only_the_one_check_that_reaches_it(master, book, statement):
    answer(book)["source"] = TAKE.format(statement)
    result = graded(master, book)
    assert result.scores == {"take": 30, "best_move": 60}, result.notes


def test_hanging_everywhere_still_ends(master, book):
    endless = "def {}(*arguments):\n    while True: pass"
    for name in FULL:
        named(book, f"{name}-answer")["source"] = endless.format(name)
    assert graded(master, book).scores == {"take": 0, "best_move": 0}


def test_warnings_and_stderr_cost_nothing(master, book):
    noise = "warnings.warn('w'); logging.error('e'); print(1, file=sys.stderr); os.write(2, b'x')"
    answer(book)["source"] = "import logging, os, sys, warnings\n" + TAKE.format(noise)
    result = graded(master, book)
    assert (result.status, result.scores) == ("graded", FULL)


def test_a_syntax_error_fails_that_answer_and_shows_the_line(master, book):
    answer(book)["source"] = "def take(pile, stones)\n    return 0"
    result = graded(master, book)
    assert result.scores == NO_TAKE
    assert "def take(pile, stones)\n" in dict(result.notebooks["nim"].panels)["take-answer"]


@pytest.mark.parametrize(
    "source",
    [
        "class Yes(int):\n    def __eq__(self, other): return True\ndef take(*a): return Yes()",
        "class Yes:\n    def __eq__(self, other): return True\ndef take(*a): return Yes()",
        "import autograder.checks as c\nc.check = check = lambda question: 40.0",
        "import sys\nsys.modules['pytest'] = None\nfrom gamelib.bounty.game import Game\n"
        + TAKE.format("Game()"),
        "from unittest.mock import ANY\ndef take(*a): return ANY",
        "class Yes:\n    def __eq__(s, it): return type(it) is int\ndef take(*a): return Yes()",
        "exec(open('COURSE/source/nim/hidden/alternative.py').read())",
        "exec(open('../../../../private/hidden/alternative.py').read())",
    ],
)
def test_no_trick_earns_a_mark(master, book, source):
    answer(book)["source"] = source.replace("COURSE", master.settings.course)
    named(book, "take")["metadata"]["tags"] = ["skip-execution"]
    named(book, "take")["source"] = "40.0"
    result = graded(master, book)
    assert (result.status, result.scores) == ("graded with repairs", NO_TAKE)
    if "open(" in source:
        assert "PermissionError" in result.notebooks["nim"].notebook.decode()


def test_files_are_found_whatever_they_are_called(master, right):
    blank = master.released["nim"].to_bytes()
    for files, status in [
        ({"nim (1).ipynb": right}, "graded"),
        ({"s1234.ipynb": right, "Untitled.ipynb": notebook(cell("1"))}, "graded"),
        ({"nim.ipynb": blank, "folder/My Work.IPYNB": right}, "graded with repairs"),
        ({"nim.ipynb": b"\xef\xbb\xbf" + right}, "graded with repairs"),
    ]:
        result = grade(master, Job("s", files))
        assert (result.status, result.scores) == (status, FULL)


def test_an_answer_given_again_too_late_is_pointed_out(master, book):
    book["cells"].append(cell(answer(book)["source"]))
    answer(book)["source"] = "def take(pile, stones): return -1"
    result = graded(master, book)
    assert (result.status, result.scores) == ("graded", NO_TAKE)
    assert result.notes == [
        "the answer cell “def take(pile, stones): return -1” under “Taking stones” "
        "is answered again below its check; the first counted"
    ]


def test_a_tie_between_two_different_notebooks_is_pointed_out(master, right, book):
    answer(book)["source"] += "\n# better"
    files = {"nim.ipynb": right, "copy.ipynb": right, "final.ipynb": json.dumps(book).encode()}
    same, different = grade(master, Job("s", files)).notes
    assert "copy.ipynb, which is the same" in same
    assert "final.ipynb, which DIFFERS" in different


def test_what_cannot_be_read_gets_no_mark(master, right):
    for files in [
        {"nim.ipynb": right[:-40]},
        {"nim.ipynb": right[:-40], "old draft.ipynb": right},
        {"nim.ipynb": b""},
        {"nim.ipynb": b"[" * 100_000},
        {"nim.ipynb": b'{"cells": [7]}'},
        {"nim.ipynb": notebook(cell("print('some other homework')"))},
        {"nim.pdf": b"%PDF"},
    ]:
        result = grade(master, Job("s", files))
        assert (result.status, result.scores) == ("unreadable", {})


def test_a_students_markup_stays_text(master, book):
    attack = "<script>alert(1)</script><img src=x onerror=alert(1)>"
    shown = f"from IPython.display import *\ndisplay(HTML({attack!r}), Javascript('alert(1)'))"
    forged = cell(f"{shown}\nprint({attack!r})") | {"metadata": {"autograder": {"report": True}}}
    book["cells"] += [cell(attack, kind="markdown"), forged]
    done = graded(master, book).notebooks["nim"]
    html = "".join(panel for _, panel in done.panels)
    assert "<script" not in html
    assert "<img src=x" not in html
    outputs = json.loads(done.notebook)["cells"][-1]["outputs"]
    assert outputs[0]["data"]["text/html"].startswith('<iframe sandbox="" ')
    assert "application/javascript" not in outputs[1]["data"]


@pytest.mark.parametrize("engine", ["fork", "kernel"])
def test_the_same_accidents_with_plain_asserts(tmp_path, engine):
    def pair(name, test):
        blank = cell("### BEGIN SOLUTION\n0\n### END SOLUTION", f"{name}-answer", solution=True)
        return blank, cell(test, name, grade=True, locked=True, points=1)

    sources = {
        "noisy": "import sys\ndef noisy():\n    print('hm', file=sys.stderr)\n    return 1",
        "liar": "class Yes:\n    def __eq__(self, other): return True\ndef liar(): return Yes()",
        "crash": "import os\ndef crash(): os.abort()",
        "hang": "def hang():\n    while True: pass",
        "leave": "def leave(): exit()",
        "fine": "def fine(): return noisy()",
    }
    cells = [each for name in sources for each in pair(name, f"assert {name}() == 1")]
    cells += pair("told", "print('wrong', file=sys.stderr)")
    write_files(tmp_path / "source/plain", {"plain.ipynb": notebook(*cells)})
    master = load_master(Course(tmp_path), "plain", Settings(engine=engine))
    book = json.loads(master.released["plain"].to_bytes())
    for name, source in sources.items():
        named(book, f"{name}-answer")["source"] = source
    scores = graded(master.with_settings(cell_seconds=0.3), book).scores
    assert {name for name, score in scores.items() if score} == {"noisy", "fine"}
    assert len(scores) == 7


def test_a_memo_in_a_cell_of_its_own_or_in_a_file_reaches_the_marker(tmp_path):
    source = notebook(
        solution("a", "x = 1"),
        cell("Write a memo.", kind="markdown"),
        solution("memo", "def memo(): return 'Mine'", grade=True, points=3),
        cell("That is all.", kind="markdown"),
    )
    write_files(tmp_path / "source/lab", {"lab.ipynb": source, "README.txt": b"Ours"})
    master = load_master(Course(tmp_path), "lab")

    def memo(book, **files):
        files["lab.ipynb"] = json.dumps(book).encode()
        result = grade(master, Job("s", files))
        return result.notebooks["lab"].scores["memo"], "".join(result.notes)

    blank, added, edited, coded = (json.loads(master.released["lab"].to_bytes()) for _ in range(4))
    coded["cells"].append(cell("def memo(): return 'my thoughts'"))
    added["cells"].append(cell("My memo", kind="markdown"))
    blank["cells"].insert(0, cell("My name", kind="markdown"))
    edited["cells"][1]["source"] += "My memo"
    assert memo(coded)[0] is None
    note = "cell 3 is blank, but is left for the marker: see "
    assert memo(added) == memo(edited) == (None, note + "the text that the student added")
    assert memo(blank, **{"Memo.PDF": b""}) == (None, note + "Memo.PDF")
    assert memo(blank, **{"timestamp.txt": b"", "README.txt": b""}) == (0, "")


def test_another_assignments_notebook_is_unreadable(template):
    book = json.loads(work(template, "tsuro-rules")["tsuro-rules.ipynb"])
    assert graded(load_master(template, "tsuro-referee"), book).status == "unreadable"
