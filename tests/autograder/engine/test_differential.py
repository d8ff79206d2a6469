"""The same notebooks, graded by stock nbgrader and by us."""

import copy
import json
import re
import shutil
from pathlib import Path
from random import Random

import pytest

from autograder.authoring.release import write_release
from autograder.cells import read_notebook
from autograder.course.folder import Course
from autograder.course.master import load_master
from autograder.engine.fresh_start import needs_a_real_kernel
from autograder.engine.grader import grade
from autograder.files import write_files
from autograder.model import Engine, Job, Settings
from tests.helpers import (
    NOT_ACTIVATED,
    asserts,
    auto_scores,
    autograder,
    cell,
    exported,
    hand_in,
    named,
    notebook,
    run,
    solution,
)

SUPPLIED = {
    "stations.csv": b"town,rain\nAyr,1\nAyr,4.5\n",
    "course_tools.py": b"def triple(n): return 3 * n",
    "autograder.py": b'def mark(): return "the course\'s own"',
    "given.sh": b"#!/bin/sh\necho given",
}


@pytest.fixture
def course(quick_course):
    return quick_course


def small_notebooks():
    """The files, and for each test cell, our mark and stock nbgrader's."""
    text = Path(__file__).with_name("small_notebooks.txt").read_text()
    parts = re.split(r"(?m)^=== (\w+)\n", text)[1:]
    names = {name: f"{number:02}-{name}" for number, name in enumerate(parts[::2])}
    files, marks = {}, {}
    for name, body in zip(names.values(), parts[1::2], strict=True):
        body = re.sub(r"(\w+)\.ipynb", lambda m, n=name: f"{names.get(m[1], n)}.ipynb", body)
        pieces, cells = ["answer", *re.split(r"(?m)^--- (.+)\n", body)], []
        for number, (kind, source) in enumerate(zip(pieces[::2], pieces[1::2], strict=True)):
            if kind == "answer":
                cells.append(cell(source.strip(), f"c{number}", solution=True))
            else:
                cells.append(asserts(f"c{number}", source.strip(), 2))
                marks["s1", name, f"c{number}"] = [float(n) for n in kind.split()]
        files[f"{name}.ipynb"] = notebook(*cells)
    return files, marks


def in_assignments(files):
    """Apart, since these two kinds would make each of the other notebooks dearer."""
    assignments = {"false": {}, "packages": {}, "plain": {}}
    for name, data in files.items():
        if "partial_credit" in name:  # it ends on False, so the whole model answer is run too
            assignments["false"][name] = data
        elif re.search(rb"numpy|pandas|matplotlib|scipy", data):  # every fork would hold them
            assignments["packages"][name] = data
        else:
            assignments["plain"][name] = data
    return assignments


def stock_scores(course, name):
    stock = course.root.with_name("stock")
    shutil.copytree(course.root, stock)
    environment = {k: v for k, v in NOT_ACTIVATED.items() if k != "PYTEST_CURRENT_TEST"}
    run("nbgrader", "autograde", name, cwd=stock, env=environment)
    return auto_scores(Course(stock))


@pytest.mark.parametrize(
    "grader",
    ["fork", *(pytest.param(grader, marks=pytest.mark.slow) for grader in ("stock", "kernel"))],
)
def test_small_notebooks_get_the_marks_listed(course, grader):
    files, marks = small_notebooks()
    if grader == "fork":  # one such notebook would send the whole submission to real kernels
        for name, data in list(files.items()):
            if needs_a_real_kernel(SUPPLIED, read_notebook(name, data).cells):
                del files[name]
        marks = {key: both for key, both in marks.items() if f"{key[1]}.ipynb" in files}
    assert len(files) >= 90
    if grader == "stock":
        write_files(Path("source/small"), files | SUPPLIED, ["given.sh"])
        write_release(course, load_master(course, "small"))  # `release` would want other imports
        hand_in(course, "small", "s1", files)
        assert stock_scores(course, "small") == {key: both[-1] for key, both in marks.items()}
        return
    notebooks, written = {}, {}
    for name, part in in_assignments(files).items():
        write_files(Path("source", name), part | SUPPLIED, ["given.sh"])
        result = grade(load_master(course, name, Settings(Engine(grader))), Job("s1", part))
        notebooks |= result.notebooks
        written |= result.written
    scores = {
        ("s1", name, test): score
        for name, graded in notebooks.items()
        for test, score in graded.scores.items()
    }
    assert scores == {key: both[0] for key, both in marks.items()}
    assert written["results/part1.txt"] == b"17"
    assert written["plot.png"].startswith(b"\x89PNG")
    (plots,) = (graded for name, graded in notebooks.items() if name.endswith("-plots"))
    assert b"image/png" in plots.notebook


LAB = [
    cell("import math\nrate = 2", "setup", locked=True),
    solution("a1", "def scale(x): return rate * x"),
    asserts("t1", "assert scale(2) == 4", 1),
    cell("data = [3, 1, 2]"),
    solution("a2", "total = sum(map(scale, data))"),
    asserts("t2", "assert total == 12\ndata.append(4)", 2),
    solution("a3", "class Box:\n    def size(self): return helper(data)"),
    asserts("t3", "assert Box().size() == 4", 4),
    solution("a4", "total = len(data)"),
    asserts("t4", "assert total == 4", 8),
]
SKIPPED = {"tags": ["skip-execution"]}
ADDED = [
    "def helper(items): return len(items)",
    "def helper(items): return 0",
    "Box.size = lambda self: 4",
    "def scale(x): return 2 * x",
    "rate = 3",
    "rate = 2\ndata = [3, 1, 2]",
    "total = 12",
    "name = input()\nrate = 5",
    "import no_such_package\ndata = []",
    "import sys\nsys.exit()\ndel scale",
    "    return 0",
    "# helper scale Box\nprint(total)",
]


def rearranged(released, chance):
    """Copies lose their labels, since stock nbgrader gives up on the whole class at one."""
    book = copy.deepcopy(released)
    for original in LAB:
        marks = original["metadata"].get("nbgrader", {})
        if marks.get("solution") and chance.random() < 0.85:
            named(book, marks["grade_id"])["source"] = original["source"]
    cells = book["cells"]
    for _ in range(chance.randint(1, 6)):
        moved = chance.choice(
            [
                lambda: cell(chance.choice(ADDED)),
                lambda: cell(chance.choice(ADDED)) | {"metadata": chance.choice([{}, SKIPPED])},
                lambda: cell(chance.choice(cells)["source"]),
                lambda: cells.pop(chance.randrange(len(cells))),
            ]
        )()
        cells.insert(chance.randint(0, len(cells)), moved)
    return {"lab.ipynb": json.dumps(book).encode()}


@pytest.mark.parametrize("seeds", [range(5), pytest.param(range(5, 80), marks=pytest.mark.slow)])
def test_however_cells_are_added_copied_or_moved_we_never_give_less(course, seeds):
    model = [*LAB[:6], solution("a3", "class Box:\n    def size(self): return 4"), *LAB[7:]]
    write_files(Path("source/lab"), {"lab.ipynb": notebook(*model)})
    autograder("release", "lab", "--unproven")
    released = json.loads(Path("release/lab/lab.ipynb").read_text())
    for seed in seeds:
        hand_in(course, "lab", f"s{seed}", rearranged(released, Random(seed)))
    theirs = stock_scores(course, "lab")
    autograder("grade", "lab")
    ours = auto_scores(course)
    assert {key: score for key, score in theirs.items() if ours[key] < score} == {}
    assert ours != theirs  # some were repaired
    assert len({score for _, score in exported("lab").values()}) > 2
