"""Simulated classes. No two submissions share the text of an answer cell that they filled in."""

import re
from functools import partial
from pathlib import Path
from random import Random

from autograder.authoring.courses import init_course
from autograder.authoring.release import write_release
from autograder.course.answers import Answers
from autograder.course.folder import Course
from autograder.course.master import load_master
from autograder.course.own_submissions import submission
from autograder.demo.simulated_class import simulated_answers
from autograder.files import write_files
from tests.helpers import asserts, cell, notebook, solution

PLAIN = "plain"  # an ordinary nbgrader assignment, with no suites

_QUESTIONS = {
    "scores": (
        "def standardise(v):\n    return (v - v.mean()) / v.std()",
        "assert np.allclose(standardise(np.array([1, 2, 6])), [-0.93, -0.46, 1.39], atol=0.01)",
        (" / v.std()", ""),
    ),
    "means": (
        "means = rain.groupby('station').mm.mean().to_frame()\ndisplay(means)",
        "assert np.isclose(means.mm['b'], rain.mm[rain.station == 'b'].mean())",
        (".mean()", ".median()"),
    ),
    "wettest": (
        "wettest = rain.nlargest(5, 'mm')\ndisplay(wettest)",
        "assert list(wettest.mm) == sorted(rain.mm)[::-1][:5]",
        ("nlargest", "nsmallest"),
    ),
    "fit": (
        "slope, offset = np.polyfit(rain.day, rain.mm, 1)",
        "assert abs(slope) < 0.1 < offset",
        ("slope, offset", "offset, slope"),
    ),
    "chart": (
        "figure, axes = plt.subplots()\naxes.hist(rain.mm, bins=20)\n"
        "axes.set_xlabel('mm')\nplt.show()",
        "assert len(axes.patches) == 20 and axes.get_xlabel() == 'mm'",
        ("bins=20", "bins=10"),
    ),
}
_SETUP = """\
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

rain = pd.read_csv("rain.csv")
rain.head()"""


def _plain_source() -> dict[str, bytes]:
    chance, cells = Random(0), [cell(_SETUP)]
    rows = (f"{day},{chance.choice('abc')},{chance.expovariate(0.3):.2f}\n" for day in range(1000))
    for name, (answer, test, _) in _QUESTIONS.items():
        cells += [solution(f"{name}-answer", answer), asserts(name, test, 20)]
    return {
        f"{PLAIN}.ipynb": notebook(*cells),
        "rain.csv": f"day,station,mm\n{''.join(rows)}".encode(),
    }


def _plain_answers(number: int) -> dict[str, str]:
    chance = Random(number)
    texts = {
        name: answer.replace(*slip) if chance.random() < 0.15 else answer
        for name, (answer, _, slip) in _QUESTIONS.items()
    }
    return {f"{name}-answer": f"{text}\n# {number}" for name, text in texts.items()}


def _looping(cells: dict[str, str], number: int) -> dict[str, str]:
    """One function, chosen by chance, never returns."""
    heads = [(n, m) for n, text in cells.items() for m in re.finditer(r"(?m)^( *)def .*:\n", text)]
    name, head = Random(number).choice(heads)
    before, after = cells[name][: head.end()], cells[name][head.end() :]
    return cells | {name: f"{before}{head[1]}    while True: pass\n{after}"}


def make_class(folder: Path, name: str, size: int, looping: bool = False) -> Course:
    init_course(folder, [] if name == PLAIN else [name])
    course = Course(folder)
    if name == PLAIN:
        write_files(course.folder("source", name), _plain_source())
    answers = (
        _plain_answers
        if name == PLAIN
        else partial(simulated_answers, Answers(course.source(name)))
    )
    write_release(course, master := load_master(course, name))
    for number in range(size):
        cells = answers(number)
        files = submission(
            master, _looping(cells, number) if looping and number % 10 == 9 else cells
        )
        write_files(course.folder("submitted", name, f"simulated-{number:04}"), files)
    return course
