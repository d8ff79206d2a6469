"""Recognise another assignment's notebook. One that was copied to make this has the same ids."""

from hashlib import sha256

from autograder.cells import Notebook
from autograder.model import Master

from .first_cell import is_first_cell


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
    return min(others)[1] if others else None


def _is_nearer(theirs: frozenset[str], other: frozenset[str], own: frozenset[str]) -> bool:
    """Having lost cells is not enough: it must have some that only the other has."""
    return len(theirs & other - own) > len(theirs & own - other)
