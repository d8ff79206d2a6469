"""Recognise another assignment's notebook. One that was copied to make this has the same ids."""

import re
from hashlib import sha256

from autograder.cells import Notebook, defined_names
from autograder.model import Master

from .first_cell import is_first_cell
from .rebuilding import is_as_released


def wording(notebook: Notebook) -> frozenset[str]:
    """A digest of each cell that is not for an answer."""
    given = (c for c in notebook.cells if c.text and not c.is_answer and not is_first_cell(c))
    return frozenset(sha256(cell.text.encode()).hexdigest()[:16] for cell in given)


def meant_for(notebook: Notebook, master: Master, name: str) -> str | None:
    """The course's other assignment that this notebook is more like, if there is one."""
    theirs = wording(notebook)
    ours = [wording(master.released[name]), *master.wordings.get(master.name, ())]
    others = [
        (len(theirs ^ each), other)
        for other, wordings in master.wordings.items()
        for each in wordings
        if other != master.name and all(_is_nearer(theirs, each, own) for own in ours)
    ]
    if others:
        return min(others)[1]
    return "another assignment" if _asks_for_other_things(notebook, master, name) else None


def _asks_for_other_things(notebook: Notebook, master: Master, name: str) -> bool:
    """It came with other tests, and never names a function that this one asks for."""
    answers = (cell for cell in master.model[name] if cell.is_answer)
    asked = {each for cell in answers for each in defined_names(cell.source)}
    words = {word for cell in notebook.cells for word in re.findall(r"\w+", cell.source)}
    came_with = {cell.text for cell in notebook.tests if is_as_released(cell)}
    has_others = came_with - {cell.text for cell in master.released[name].tests}
    return bool(asked and has_others and not asked & words)


def _is_nearer(theirs: frozenset[str], other: frozenset[str], own: frozenset[str]) -> bool:
    """Having lost cells is not enough: it must have some that only the other has."""
    return len(theirs & other - own) > len(theirs & own - other)
