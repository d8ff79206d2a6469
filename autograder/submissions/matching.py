"""Which released cell is each submitted cell? By grade id, else cell id, else content."""

from collections.abc import Callable, Sequence
from difflib import SequenceMatcher

from autograder.cells import Cell, defined_names

Matches = dict[int, int]  # from the position of a submitted cell to that of a released one


def match(submitted: Sequence[Cell], released: Sequence[Cell]) -> tuple[Matches, set[int]]:
    """The matches, and which submitted cells had lost their nbgrader metadata."""
    by_grade_id = {cell.grade_id: j for j, cell in enumerate(released) if cell.grade_id}
    matches = {
        i: by_grade_id[cell.grade_id]
        for i, cell in enumerate(submitted)
        if cell.grade_id in by_grade_id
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
    return matches, {i for i, j in matches.items() if i not in labelled and released[j].grade_id}


def _same_id(cell: Cell, original: Cell) -> float:
    return bool(original.id) and original.id == (cell.id or cell.metadata.get("id"))  # Colab's


def _same_text(cell: Cell, original: Cell) -> float:
    """Not for answers: many have the same blank text, so it says nothing of which is which."""
    return not original.is_answer and cell.text == original.text


def _same_definitions(cell: Cell, original: Cell) -> float:
    return original.is_answer and len(defined_names(cell.source) & defined_names(original.source))


def _similar_text(cell: Cell, original: Cell) -> float:
    if original.is_answer or cell.marking or cell.kind != original.kind:
        return 0
    words = cell.source.split()[:400], original.source.split()[:400]
    ratio = SequenceMatcher(None, *words).ratio()
    return ratio if ratio > 0.8 else 0


def _match_by_place(matches: Matches, submitted: Sequence[Cell], released: Sequence[Cell]) -> None:
    """An answer still unmatched is the first stranger of its kind after the cell before it."""
    for j, original in enumerate(released):
        if not original.is_answer or j in matches.values():
            continue
        before = [i for i, other in matches.items() if other == j - 1]
        strangers = []
        for i in range(max(before) + 1, len(submitted)) if before else ():
            if i in matches:
                break
            if submitted[i].kind == original.kind and submitted[i].text:
                strangers.append(i)
        for i in strangers if original.has_points else strangers[:1]:  # a marker sees them all
            matches[i] = j
