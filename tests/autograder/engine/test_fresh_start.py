"""Importing packages before a submission starts must not move its mark."""

import json
from pathlib import Path

from autograder.course.folder import Course
from autograder.engine.fresh_start import needs_a_real_kernel
from autograder.files import write_files
from tests.helpers import asserts, autograder, exported, hand_in, named, notebook, solution

RC = "import matplotlib\nx = matplotlib.rcParams['lines.linewidth']"
ANSWERS = {
    "ordinary": ("x = 7", {}, "1"),
    "own-module": ("from cycler import x", {"cycler.py": b"x = 7"}, "1"),
    "broken-module": ("import matplotlib\nx = 7", {"matplotlib.py": b"1 / 0"}, "0"),
    "settings-file": (RC, {"matplotlibrc": b"lines.linewidth: 7"}, "1"),
    "variable": (
        "import os\nopen('rc', 'w').write('lines.linewidth: 7')\n"
        f"os.environ['MATPLOTLIBRC'] = 'rc'\n{RC}",
        {},
        "1",
    ),
}


def test_work_that_changes_what_an_import_does(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    autograder("init", tmp_path, "--empty")
    source = notebook(solution("a", "import matplotlib\nx = 7"), asserts("t", "assert x == 7", 1))
    write_files(tmp_path / "source/lab", {"lab.ipynb": source})
    autograder("release", "lab", "--unproven")
    for student, (answer, files, _) in ANSWERS.items():
        book = json.loads(Path("release/lab/lab.ipynb").read_text())
        named(book, "a")["source"] = answer
        hand_in(Course(tmp_path), "lab", student, files | {"lab.ipynb": json.dumps(book).encode()})
    autograder("grade", "lab")
    assert exported("lab") == {s: ("graded", mark) for s, (_, _, mark) in ANSWERS.items()}


def test_ordinary_work_keeps_its_fork():
    reads = b"import os\nif os.environ['HOME'] == '/': print(os.environ.get('USER'))"
    assert not needs_a_real_kernel({"my_own.py": reads, "gamelib/svg.py": b"", "a.b.py": b""}, [])
