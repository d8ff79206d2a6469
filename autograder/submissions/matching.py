"""Which released cell is each submitted cell? By grade id, else cell id, else content."""

from collections.abc import Callable, Sequence
from difflib import SequenceMatcher

from .cells import Cell, defined_names, grade_id, has_points, is_answer, marking

Matches = dict[int, int]  # from the position of a submitted cell to that of a released one


def match(submitted: Sequence[Cell], released: Sequence[Cell]) -> tuple[Matches, set[int]]:
    """The matches, and which submitted cells had lost their nbgrader metadata."""
    by_grade_id = {grade_id(cell): j for j, cell in enumerate(released) if grade_id(cell)}
    matches = {
        i: by_grade_id[grade_id(cell)]
        for i, cell in enumerate(submitted)
        if grade_id(cell) in by_grade_id
    }
    labelled = set(matches)

    def match_by(likeness: Callable[[Cell, Cell], float]) -> None:
        taken = set(matches.values())
        for j in (j for j in range(len(released)) if j not in taken):
            free = (i for i in range(len(submitted)) if i not in matches)
            score, i = max(
                ((likeness(submitted[i], released[j]), -i) for i in free), default=(0, 0)
            )
            if score:
                matches[-i] = j

    for likeness in (_same_id, _same_text, _same_definitions, _similar_text):
        match_by(likeness)
    _match_by_place(matches, submitted, released)
    return matches, {i for i, j in matches.items() if i not in labelled and grade_id(released[j])}


def _same_id(cell: Cell, original: Cell) -> float:
    return bool(cell.get("id")) and cell["id"] == original.get("id")


def _same_text(cell: Cell, original: Cell) -> float:
    """Not for answers: many have the same blank text, so it says nothing of which is which."""
    return not is_answer(original) and cell["source"].strip() == original["source"].strip()


def _same_definitions(cell: Cell, original: Cell) -> float:
    return is_answer(original) and len(
        defined_names(cell["source"]) & defined_names(original["source"])
    )


def _similar_text(cell: Cell, original: Cell) -> float:
    if is_answer(original) or marking(cell) or cell["cell_type"] != original["cell_type"]:
        return 0
    words = cell["source"].split()[:400], original["source"].split()[:400]
    ratio = SequenceMatcher(None, *words).ratio()
    return ratio if ratio > 0.8 else 0


def _match_by_place(matches: Matches, submitted: Sequence[Cell], released: Sequence[Cell]) -> None:
    """An answer still unmatched is the first stranger of its kind after the cell before it."""
    for j, original in enumerate(released):
        if not is_answer(original) or j in matches.values():
            continue
        before = [i for i, other in matches.items() if other == j - 1]
        strangers = []
        for i in range(max(before) + 1, len(submitted)) if before else ():
            if i in matches:
                break
            if (
                submitted[i]["cell_type"] == original["cell_type"]
                and submitted[i]["source"].strip()
            ):
                strangers.append(i)
        for i in strangers if has_points(original) else strangers[:1]:  # a marker sees them all
            matches[i] = j
