"""Rebuild a submission on the master notebook: our cells, with the student's answers in them."""

import ast
import re
from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

from autograder.engine.job import Notebook

from .cells import (
    Cell,
    defined_names,
    grade_id,
    has_points,
    is_answer,
    is_locked,
    is_test,
    marking,
    new_cell,
    parse,
)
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
    before = _place_extras(extras, chosen, originals, repairs)
    rebuilt: list[Cell] = []
    for j, cell in enumerate(master["cells"]):
        rebuilt += before[j]
        rebuilt.append(_fill(j, cell, originals[j], chosen[j][1] if j in chosen else None, repairs))
    rebuilt += before[len(originals)]
    for number, cell in enumerate(rebuilt):
        cell["id"] = f"cell-{number}"
    return Rebuilt({**master, "nbformat_minor": 5, "cells": rebuilt}, repairs)


def unanswered_cells(rebuilt: Notebook, originals: list[Cell]) -> list[Cell]:
    """The answer cells left as released, but for any whose answer may be in a cell of its own."""
    cells = rebuilt["cells"]
    elsewhere = {name for c in cells if origin(c) is None for name in defined_names(c["source"])}
    return [
        cell
        for cell, following in zip(cells, [*cells[1:], None], strict=True)
        if is_answer(cell)
        and cell["source"].strip() == originals[origin(cell) or 0]["source"].strip()
        and (following is None or origin(following) is not None)
        and not defined_names(cell["source"]) & elsewhere
    ]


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


def _place_extras(
    extras: dict[int, Cell],
    chosen: dict[int, tuple[int, Cell]],
    originals: list[Cell],
    repairs: list[str],
) -> dict[int, list[Cell]]:
    """The student's own cells, by the released cell that they go in front of."""
    before = defaultdict(list)
    for i, cell in sorted(extras.items()):
        place = min((j for j, (at, _) in chosen.items() if at > i), default=len(originals))
        for j in reversed(range(place)):  # stay ahead of a test that is being restored here
            if j in chosen:
                break
            place = j if is_test(originals[j]) else place
        if cell["cell_type"] == "code" and (names := _only_defines(cell["source"])):
            earlier = [other["source"] for at, other in extras.items() if at < i]
            user = _first_to_need(names, earlier, chosen, originals)
            if user is not None and user < place:
                repairs.append(f"a helper cell was moved above {grade_id(originals[user])}")
                place = user
        before[place].append(new_cell(cell["cell_type"], cell["source"], **_attachments(cell)))
    return before


@lru_cache(maxsize=4096)
def _bound_names(source: str) -> set[str]:
    names = set()
    for node in ast.walk(parse(source) or ast.Pass()):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            names.add(node.name)
        elif isinstance(node, ast.alias):
            names.add((node.asname or node.name).partition(".")[0])
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, ast.arg):
            names.add(node.arg)
    return names


def _only_defines(source: str) -> set[str]:
    """The names that a cell defines, if that is all it does, so that it is safe to run sooner."""
    names = set()
    for node in getattr(parse(source), "body", ()):
        match node:
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                names.add(name)
            case ast.Import() | ast.ImportFrom():
                names |= _bound_names(ast.unparse(node))
            case ast.Assign(targets=[ast.Name(id=name)], value=value) if not any(
                isinstance(part, ast.Call | ast.Name) for part in ast.walk(value)
            ):
                names.add(name)
            case _:
                return set()
    return names


def _first_to_need(
    names: set[str], earlier: list[str], chosen: dict[int, tuple[int, Cell]], originals: list[Cell]
) -> int | None:
    """The first answer that uses one of `names` when nothing before it defines any."""
    if any(names & _bound_names(source) for source in earlier):
        return None
    for j, (_, cell) in sorted(chosen.items()):
        if originals[j]["cell_type"] != "code":
            continue
        if names & _bound_names(cell["source"]):
            return None
        if is_answer(originals[j]) and names & set(re.findall(r"\w+", cell["source"])):
            return j
    return None


def _attachments(cell: Cell) -> dict[str, object]:
    """A text cell's pasted pictures, where they are well formed."""
    pictures = {
        name: {kind: data for kind, data in bundle.items() if isinstance(data, str)}
        for name, bundle in cell.get("attachments", {}).items()
        if isinstance(bundle, dict)
    }
    return {"attachments": pictures} if pictures and cell["cell_type"] == "markdown" else {}


def _fill(j: int, master: Cell, original: Cell, theirs: Cell | None, repairs: list[str]) -> Cell:
    name, kind = grade_id(master) or f"number {j + 1}", master["cell_type"]
    cell = new_cell(kind, master["source"], **_attachments(master))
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
        cell |= {"source": theirs["source"], **_attachments(theirs | {"cell_type": kind})}
    elif theirs["source"].strip() != original["source"].strip():
        repairs.append(f"locked cell {name} differs from the master, and was restored")
    return cell
