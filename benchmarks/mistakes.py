"""How often does the first message that a student reads point at their mistake? Not for Windows.

python benchmarks/mistakes.py [FILE.toml] [--all]
"""

import argparse
import multiprocessing
import os
import re
import tempfile
import tomllib
from collections import Counter
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path

from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from traitlets.config import Config

from autograder.authoring.courses import init_course
from autograder.authoring.known_mistakes import with_known_mistakes
from autograder.authoring.release import write_release
from autograder.cells import read_notebook
from autograder.checks.process.cell_log import keep_log
from autograder.course.answers import Answers
from autograder.course.folder import Course
from autograder.course.master import load_master
from autograder.course.own_submissions import submission
from autograder.engine.grader import grade
from autograder.model import Job
from gamelib.guard import Sink


def first_of(report: str) -> str:
    """The first failure in a report, without the calls that it lists."""
    found = re.search(r"(?m)^[✗⊘○].*(\n    .*)*", report)
    return re.sub(r"\n    > .*", "", found[0]) if found else ""


def in_the_notebook(folder: Path, data: bytes) -> str:
    """Run the cells from the top, as a student does, up to the first check that fails."""
    os.chdir(folder)
    shell = InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}))
    keep_log(shell)  # a real notebook's first import does this
    with redirect_stdout(Sink()), redirect_stderr(Sink()):
        shell.run_cell("import sys; sys.path.insert(0, '')")
        for cell in read_notebook("", data).cells:
            if cell.is_code and (cell.grade_id or cell.id == "setup"):
                with capture_output() as shown:
                    shell.run_cell(cell.source, store_history=True)
                for output in shown.outputs if cell.is_test else ():
                    if message := first_of(output.data["text/plain"]):
                        return message
    return ""


def in_the_feedback(master, files) -> str:
    result = grade(master, Job("simulated", files))
    cells = read_notebook("", result.notebooks[master.name].notebook).tests
    return first_of("\n".join(cell.outputs[0]["data"]["text/plain"] for cell in cells))


def first_messages(course: Course, name: str, mistakes: list[dict]):
    master = with_known_mistakes(load_master(course, name), course.source(name))
    write_release(course, master)
    model = Answers(course.source(name)).cells
    for mistake in mistakes:
        cell = f"{mistake['question']}-answer"
        assert model[cell].count(mistake["old"]) == 1, mistake["cause"]
        changed = model | {cell: model[cell].replace(mistake["old"], mistake["new"])}
        files = submission(master, changed)
        with multiprocessing.get_context("fork").Pool(1) as fresh:
            run = partial(in_the_notebook, course.folder("release", name))
            message = fresh.apply(run, [files[f"{name}.ipynb"]])
        yield mistake, message or in_the_feedback(master, files)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, nargs="?", default=Path(__file__).with_suffix(".toml"))
    parser.add_argument("--all", action="store_true", help="show every message, not only misses")
    options = parser.parse_args()
    mistakes = tomllib.loads(options.file.read_text())["mistake"]
    tried, hits = Counter(), Counter()
    with tempfile.TemporaryDirectory() as root:
        init_course(Path(root))
        for name in dict.fromkeys(mistake["assignment"] for mistake in mistakes):
            own = [mistake for mistake in mistakes if mistake["assignment"] == name]
            for mistake, message in first_messages(Course(Path(root)), name, own):
                if "says" not in mistake:  # it is for a reader to judge
                    print(f"{name}: {mistake['cause']}\n{message}\n")
                    continue
                hit = all(re.search(words, message, re.IGNORECASE) for words in mistake["says"])
                tried[mistake["kind"]] += 1
                hits[mistake["kind"]] += hit
                if options.all or not hit:
                    print(f"{'hit' if hit else 'MISS'}: {name}: {mistake['cause']}\n{message}\n")
    for kind in tried:
        print(f"{kind}: {hits[kind]} of {tried[kind]}")
    if tried:
        print(f"All: {hits.total()} of {tried.total()}, {hits.total() / tried.total():.1%}")


if __name__ == "__main__":
    main()
