"""Which system a download is from, and whether it is this assignment's."""

import re
from collections import Counter

from autograder.cells import is_notebook
from autograder.course.folder import Course
from autograder.course.imports import PLAIN
from autograder.errors import KitError
from autograder.files import Files

from .download import Download
from .systems import SYSTEMS, plain
from .systems.common import Pieces


def recognise(course: Course, name: str, files: Files) -> tuple[str, Pieces]:
    """The system that can read the most names, and what it reads in them."""
    readings = {key: system.read(files) for key, system in SYSTEMS.items()}
    best = max(readings, key=lambda key: len(readings[key]))
    # The others' names cannot arise by chance. Canvas's can, as in alice/plot_1_2_final.png.
    by_chance = best == "canvas" and 2 * len(readings[best]) <= len(files)
    if readings[best] and not by_chance:
        return best, readings[best]
    return PLAIN, plain.read(files, name, _notebooks(course, name))


def refuse_wrong_download(course: Course, name: str, download: Download, force: bool) -> None:
    if not download.files and not download.refused:
        raise KitError(f"{download.path} holds no files. Check that it is the right download.")
    if not force and (other := _meant_for(course, name, download.files)) != name:
        raise KitError(
            f"The notebooks in {download.path} are named for {other}, so nothing was written. "
            f"Run: autograder import {other} PATH. If they really are for {name}, add --force."
        )


def _meant_for(course: Course, name: str, files: Files) -> str:
    """The assignment whose notebooks most of these are named after. In a tie, it is `name`."""
    stems = [(stem.lower(), n) for n in course.assignments() for stem in _notebooks(course, n)]
    votes = Counter({name: 0})
    for file in filter(is_notebook, files):
        own = file.rpartition("/")[2].lower()
        named = [(s, n) for s, n in stems if re.search(rf"(?<![a-z]){re.escape(s)}(?![a-z])", own)]
        votes.update({n for s, n in named if not any(s != t and s in t for t, _ in named)})
    return max(votes, key=votes.__getitem__)


def _notebooks(course: Course, name: str) -> list[str]:
    return [notebook.stem for notebook in course.source(name).glob("*.ipynb")]
