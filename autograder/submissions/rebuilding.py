"""Rebuild a submission on the master notebook: our cells, with the student's answers in them."""

from collections import defaultdict
from typing import NamedTuple

from autograder.engine.job import Notebook

from .cells import (
    Cell,
    attachments,
    grade_id,
    has_points,
    is_answer,
    is_locked,
    marking,
    new_cell,
    parse,
)
from .extras import place_extras
from .matching import Matches, match

LOST = "This cell was not in the submission."
FROM_MASTER = "master_cell"  # in a rebuilt cell's "autograder" metadata: its place in the master


class Rebuilt(NamedTuple):
    notebook: Notebook
    repairs: list[str]


def origin(cell: Cell) -> int | None:
    place: int | None = cell["metadata"].get("autograder", {}).get(FROM_MASTER)
    return place


def rebuild(submitted: Notebook, master: Notebook, released: Notebook) -> Rebuilt:
    cells, originals = submitted["cells"], released["cells"]
    matches, unlabelled = match(cells, originals)
    repairs = _metadata_repairs(submitted, master, len(unlabelled))
    chosen, extras = _settle_copies(cells, originals, matches, repairs)
    order = [j for _, j in sorted((i, j) for j, (i, _) in chosen.items() if grade_id(originals[j]))]
    if order != sorted(order):
        repairs.append("cells were put back in their released order")
    before = place_extras(extras, chosen, originals, repairs)
    rebuilt: list[Cell] = []
    for j, cell in enumerate(master["cells"]):
        rebuilt += before[j]
        rebuilt.append(_fill(j, cell, originals[j], chosen[j][1] if j in chosen else None, repairs))
    rebuilt += before[len(originals)]
    for number, cell in enumerate(rebuilt):
        cell["id"] = f"cell-{number}"
    return Rebuilt({**master, "nbformat_minor": 5, "cells": rebuilt}, repairs)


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
    if any("skip-execution" in str(cell["metadata"].get("tags")) for cell in submitted["cells"]):
        repairs.append("a skip-execution tag was ignored")
    return repairs


def _settle_copies(
    cells: list[Cell], originals: list[Cell], matches: Matches, repairs: list[str]
) -> tuple[dict[int, tuple[int, Cell]], dict[int, Cell]]:
    """One submitted cell for each released one, and the cells left over, with their positions."""
    groups = defaultdict(list)
    for i, j in sorted(matches.items()):
        groups[j].append(i)
    extras = {
        i: cell for i, cell in enumerate(cells) if i not in matches and cell["source"].strip()
    }
    chosen = {}
    for j, group in groups.items():
        original, blank = originals[j], originals[j]["source"].strip()
        if len(group) > 1:
            repairs.append(f"cell {grade_id(original)} was copied or split into {len(group)}")
        changed = [i for i in group if cells[i]["source"].strip() not in (blank, "")]
        if not changed or (is_locked(original) and len(group) > 1):
            first = next((i for i in group if i not in changed), group[0])
            chosen[j] = first, cells[first]
            extras |= {i: cells[i] for i in changed if i != first}
            continue
        parts = [(changed[0], cells[changed[0]])]
        for i in changed[1:]:
            place, last = parts[-1]
            joined = last["source"] + "\n" + cells[i]["source"]
            apart = parse(last["source"]) and parse(cells[i]["source"])
            halves = not apart and (parse(joined) or cells[i]["source"].lstrip("\n")[:1].isspace())
            if cells[i]["source"] == last["source"]:
                continue
            if halves or has_points(original) or original["cell_type"] != "code":
                parts[-1] = place, last | {"source": joined}
            else:
                parts.append((i, cells[i]))
        chosen[j] = parts[0]
        extras |= dict(parts[1:])
    return chosen, extras


def _fill(j: int, master: Cell, original: Cell, theirs: Cell | None, repairs: list[str]) -> Cell:
    name, kind = grade_id(master) or f"number {j + 1}", master["cell_type"]
    cell = new_cell(kind, master["source"], **attachments(master))
    cell["metadata"] = master["metadata"] | {"autograder": {FROM_MASTER: j}}
    if theirs is None:
        if is_answer(master):  # the blank would undo an answer written in another cell
            cell["source"] = f"# {LOST}" if kind == "code" else LOST
            repairs.append(f"answer cell {name} is missing")
        elif kind == "code" or has_points(master):
            repairs.append(f"cell {name} was missing, and was restored")
        return cell
    if theirs["cell_type"] != kind:
        repairs.append(f"cell {name} was changed back from {theirs['cell_type']} to {kind}")
    if not is_locked(master):
        cell |= {"source": theirs["source"], **attachments(theirs | {"cell_type": kind})}
    elif theirs["source"].strip() != original["source"].strip():
        repairs.append(f"locked cell {name} differs from the master, and was restored")
    return cell
