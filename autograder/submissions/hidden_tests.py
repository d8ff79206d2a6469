"""An ordinary test cell has two forms: as it was marked, and as its student may see it."""

from dataclasses import replace

from autograder.cells import Cell, parse

FAILED = "A hidden test did not pass."
_AS_MARKED = "as_marked"  # in the metadata, which neither our feedback nor nbgrader's draws


def failed_in_public(cell: Cell, released: str) -> bool:
    """Whether the cell stopped before any of its hidden code had run."""
    source, line = cell.source, cell.failed_at
    tree = None if source.lstrip().startswith("%%") or not line else parse(source)
    ends = [node.end_lineno for node in getattr(tree, "body", ()) if node.end_lineno >= line]
    ran = source.split("\n")[: ends[0]] if ends else None
    return ran is not None and released.split("\n")[: len(ran)] == ran


def keeping_for_staff(shown: Cell, marked: Cell) -> Cell:
    if not marked.is_test or marked.is_report or shown == marked:
        return shown
    kept = {"source": marked.source, "outputs": marked.outputs}
    return replace(shown, metadata=shown.metadata | {_AS_MARKED: kept})


def as_marked(cell: Cell) -> Cell:
    """A cell of an autograded notebook, with its hidden tests and what they gave."""
    match cell.metadata.get(_AS_MARKED):
        case {"source": str(source), "outputs": list(outputs)} if cell.is_test:
            return replace(cell, source=source, outputs=outputs)
    return cell
