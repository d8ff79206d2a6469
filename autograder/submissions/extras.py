"""Where the cells that a student has added go, among the released ones."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

from .cells import Cell, attachments, defined_names, grade_id, is_answer, is_test, new_cell, parse


def place_extras(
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
            for j, blank in _answers_redefined(cell["source"], place, chosen, originals):
                name = grade_id(originals[j])
                if blank:
                    before[j + 1].append(new_cell("code", cell["source"]))
                    repairs.append(f"the answer to {name} stood below its check, and was copied up")
                else:
                    repairs.append(f"{name} is answered again below its check; the first counted")
        before[place].append(new_cell(cell["cell_type"], cell["source"], **attachments(cell)))
    return before


def _answers_redefined(
    source: str, place: int, chosen: dict[int, tuple[int, Cell]], originals: list[Cell]
) -> Iterator[tuple[int, bool]]:
    """The answers that a cell at `place` gives too late to be tested, and whether each is blank."""
    for j, original in enumerate(originals[:place]):
        if (
            is_answer(original)
            and defined_names(source) & defined_names(original["source"])
            and any(map(is_test, originals[j:place]))
        ):
            yield j, j not in chosen or chosen[j][1]["source"].strip() == original["source"].strip()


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
