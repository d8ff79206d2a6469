"""A submission as written: the student's cells in their order, with our locked cells restored."""

from collections import defaultdict

from autograder.engine.job import Notebook

from .cells import (
    COPY_OF,
    Cell,
    attachments,
    grade_id,
    is_answer,
    is_locked,
    is_test,
    marking,
    new_cell,
    origin,
)
from .matching import match
from .mending import Mended, Sources, from_master, place_for

LOST = "This cell was not in the submission."


def rebuild(sources: Sources) -> Mended:
    cells, originals = sources.submitted["cells"], sources.released["cells"]
    matches, unlabelled = match(cells, originals)
    repairs = _metadata_repairs(sources.submitted, sources.master, len(unlabelled))
    copies = defaultdict(list)
    for i, j in sorted(matches.items()):
        copies[j].append(i)
    placed = {i: _own(cell) for i, cell in enumerate(cells) if i not in matches and _text(cell)}
    for j, group in copies.items():
        if len(group) > 1:
            repairs.append(f"cell {grade_id(originals[j])} was copied or split into {len(group)}")
        placed |= _settle(j, {i: cells[i] for i in group}, sources, repairs)
    rebuilt = [cell for _, cell in sorted(placed.items())]
    for j, original in enumerate(originals):
        if j not in copies and (grade_id(original) or original["cell_type"] != "code"):
            rebuilt.insert(place_for(j, rebuilt, original), _restored(j, sources, repairs))
    return Mended(rebuilt, repairs)


def as_notebook(cells: list[Cell], master: Notebook) -> Notebook:
    numbered = [cell | {"id": f"cell-{number}"} for number, cell in enumerate(cells)]
    return {**master, "nbformat_minor": 5, "cells": numbered}


def as_students_see_it(cells: list[Cell], released: Notebook) -> Notebook:
    """The same cells without their hidden tests, for a notebook that opens or runs another."""

    def public(cell: Cell) -> Cell:
        place = origin(cell)
        return released["cells"][place] if place is not None and is_locked(cell) else cell

    return as_notebook(list(map(public, cells)), released)


def _text(cell: Cell) -> str:
    return str(cell["source"]).strip()


def _own(cell: Cell) -> Cell:
    metadata = {"tags": ["skip-execution"]} if _is_skipped(cell) else {}
    return new_cell(cell["cell_type"], cell["source"], metadata=metadata, **attachments(cell))


def _metadata_repairs(submitted: Notebook, master: Notebook, unlabelled: int) -> list[str]:
    repairs = []
    if unlabelled:
        repairs.append(f"{unlabelled} cell(s) without nbgrader metadata were matched another way")
    kernel = submitted["metadata"].get("kernelspec")
    ours = master["metadata"].get("kernelspec", {}).get("name")
    if isinstance(kernel, dict) and ours and kernel.get("name") != ours:
        repairs.append(f"the kernel {str(kernel.get('name'))[:40]!r} was replaced by {ours!r}")
    if any(marking(cell).get("schema_version", 3) != 3 for cell in submitted["cells"]):
        repairs.append("nbgrader metadata of another schema version was replaced")
    if any(is_test(cell) and _is_skipped(cell) for cell in submitted["cells"]):
        repairs.append("a skip-execution tag was ignored")
    return repairs


def _is_skipped(cell: Cell) -> bool:
    return "skip-execution" in str(cell["metadata"].get("tags"))


def _settle(
    j: int, group: dict[int, Cell], sources: Sources, repairs: list[str]
) -> dict[int, Cell]:
    """Of the cells that claim to be one released cell, one is. The rest stay, as the student's."""
    original = sources.released["cells"][j]
    changed = [i for i, cell in group.items() if _text(cell) not in (_text(original), "")]
    if is_locked(original):
        main = max([i for i in group if i not in changed] or group)
        others = [i for i in changed if i != main]
    else:
        main = min(changed or group)
        others = [i for i, cell in group.items() if i != main and _text(cell)]
    theirs = group[main]
    if is_answer(original) and original["cell_type"] != "code":  # a marker sees it all as one
        texts = dict.fromkeys(group[i]["source"] for i in changed or [main])
        theirs, others = theirs | {"source": "\n".join(texts)}, []
    copies = {i: _own(group[i]) | {"metadata": {"autograder": {COPY_OF: j}}} for i in others}
    return copies | {main: _filled(j, theirs, sources, repairs)}


def _filled(j: int, theirs: Cell, sources: Sources, repairs: list[str]) -> Cell:
    cell = from_master(j, sources)
    name, kind = grade_id(cell), cell["cell_type"]
    if not name:
        own = _own(theirs)
        return own | {"metadata": cell["metadata"] | own["metadata"]}
    if theirs["cell_type"] != kind:
        repairs.append(f"cell {name} was changed back from {theirs['cell_type']} to {kind}")
    if not is_locked(cell):
        return cell | {"source": theirs["source"], **attachments(theirs | {"cell_type": kind})}
    if _text(theirs) != _text(sources.released["cells"][j]):
        repairs.append(f"locked cell {name} differs from the master, and was restored")
    return cell


def _restored(j: int, sources: Sources, repairs: list[str]) -> Cell:
    cell = from_master(j, sources)
    code = cell["cell_type"] == "code"
    if is_answer(cell):  # the blank would undo an answer written in another cell
        repairs.append(f"answer cell {grade_id(cell)} is missing")
        return cell | {"source": f"# {LOST}" if code else LOST}
    if code or marking(cell).get("points"):
        repairs.append(f"cell {grade_id(cell)} was missing, and was restored")
    return cell
