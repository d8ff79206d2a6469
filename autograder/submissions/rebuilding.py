"""A submission as written: the student's cells in their order, with our locked cells restored."""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

from autograder.cells import Cell, Notebook, checksum
from autograder.checks.assignment.programs import LABEL, label, program_in
from autograder.checks.report.cell_names import cell_name
from autograder.files import Json
from autograder.model import Master

from .first_cell import is_first_cell
from .matching import match

LOST = "This cell was not in the submission."


class Sources(NamedTuple):
    """The versions of one notebook."""

    name: str
    submitted: Notebook
    master: Notebook
    released: Notebook
    model: list[Cell]

    @staticmethod
    def of(submitted: Notebook, master: Master, name: str) -> "Sources":
        ours = master.notebooks[name], master.released[name], master.model[name]
        return Sources(name, submitted, *ours)

    def name_of(self, cell: Cell) -> str:
        """A cell as it is graded may hold hidden tests, so it is named as its student saw it."""
        is_theirs = any(cell.source == each.source for each in self.submitted.cells)
        if cell.origin is None or (is_theirs and not cell.is_locked):
            return cell_name(cell, self.submitted.cells)
        return self.name_at(cell.origin)

    def name_at(self, place: int) -> str:
        """Of a released cell."""
        return cell_name(self.released.cells[place], self.released.cells)


class Repaired(NamedTuple):
    cells: list[Cell]
    repairs: list[str]


def rebuild(sources: Sources) -> Repaired:
    cells = [cell for cell in sources.submitted.cells if not is_first_cell(cell)]
    originals = sources.released.cells
    matches, unlabelled = match(cells, originals)
    repairs = _metadata_repairs(sources.submitted, sources.master, len(unlabelled))
    copies = defaultdict(list)
    for i, j in sorted(matches.items()):
        copies[j].append(i)
    placed = {i: _own(cell) for i, cell in enumerate(cells) if i not in matches and cell.text}
    for j, group in copies.items():
        if len(group) > 1:
            repairs.append(f"{sources.name_at(j)} was copied or split into {len(group)}")
        placed |= _settle(j, {i: cells[i] for i in group}, sources, repairs)
    rebuilt = [cell for _, cell in sorted(placed.items())]
    for j, original in enumerate(originals):
        if j not in copies and (original.grade_id or not original.is_code):
            rebuilt.insert(place_for(j, rebuilt, original), _restored(j, sources, repairs))
    return Repaired([_labelled(cell, rebuilt, sources, repairs) for cell in rebuilt], repairs)


def _labelled(cell: Cell, cells: list[Cell], sources: Sources, repairs: list[str]) -> Cell:
    """A program's line may have been deleted, or pasted over with another program's."""
    name = cell.is_answer and program_in(sources.released.cells[cell.origin or 0].source)
    if not name or any(each.is_code and program_in(each.source) == name for each in cells):
        return cell
    repairs.append(f"the line {label(name)} was missing, and was restored")
    return replace(cell, source=f"{label(name)}\n{LABEL.sub('', cell.source)}")


def as_notebook(cells: list[Cell], master: Notebook) -> Notebook:
    return Notebook([replace(c, id=f"cell-{n}") for n, c in enumerate(cells)], master.metadata)


def as_students_see_it(cells: list[Cell], released: Notebook) -> Notebook:
    """The same cells without their hidden tests, for a notebook that opens or runs another."""
    public = [
        released.cells[c.origin] if c.origin is not None and c.is_locked else c for c in cells
    ]
    return as_notebook(public, released)


def _pictures(cell: Cell) -> Json:
    """A text cell's pasted pictures, where they are well formed."""
    return {
        name: {kind: data for kind, data in bundle.items() if isinstance(data, str)}
        for name, bundle in cell.attachments.items()
        if isinstance(bundle, dict) and cell.kind == "markdown"
    }


def from_master(j: int, sources: Sources) -> Cell:
    cell = sources.master.cells[j]
    return Cell(cell.kind, cell.source, cell.metadata, _pictures(cell), origin=j)


def place_for(j: int, cells: list[Cell], original: Cell) -> int:
    """Where a missing cell goes: after the one before it. A test follows the student's own."""
    earlier = [(c.origin, n) for n, c in enumerate(cells) if c.origin is not None and c.origin < j]
    place = max(earlier)[1] + 1 if earlier else 0
    while original.is_test and place < len(cells) and cells[place].origin is None:
        place += 1
    return place


def _own(cell: Cell) -> Cell:
    metadata = {"tags": ["skip-execution"]} if cell.is_skipped else {}
    kind = cell.kind if cell.kind in ("code", "markdown") else "raw"
    return Cell(kind, cell.source, metadata, _pictures(cell))


def _metadata_repairs(submitted: Notebook, master: Notebook, unlabelled: int) -> list[str]:
    repairs = []
    if unlabelled:
        repairs.append(f"{unlabelled} cell(s) without nbgrader metadata were matched another way")
    kernel, ours = submitted.kernelspec, master.kernelspec.get("name")
    if kernel and ours and kernel.get("name") != ours:
        repairs.append(f"the kernel {str(kernel.get('name'))[:40]!r} was replaced by {ours!r}")
    if any(cell.marking.get("schema_version", 3) != 3 for cell in submitted.cells):
        repairs.append("nbgrader metadata of another schema version was replaced")
    if any(cell.is_test and cell.is_skipped for cell in submitted.cells):
        repairs.append("a skip-execution tag was ignored")
    return repairs


def _settle(
    j: int, group: dict[int, Cell], sources: Sources, repairs: list[str]
) -> dict[int, Cell]:
    """Of the cells that claim to be one released cell, one is. The rest stay, as the student's."""
    original = sources.released.cells[j]
    changed = [i for i, cell in group.items() if cell.text not in (original.text, "")]
    if original.is_locked:
        main = max([i for i in group if i not in changed] or group)
        others = [i for i in changed if i != main]
    else:
        main = min(changed or group)
        others = [i for i, cell in group.items() if i != main and cell.text]
    theirs = group[main]
    if original.is_answer and not original.is_code:  # a marker sees it all as one
        texts = dict.fromkeys(group[i].source for i in changed or [main])
        theirs, others = replace(theirs, source="\n".join(texts)), []
    copies = {i: replace(_own(group[i]), metadata={}, copy_of=j) for i in others}
    return copies | {main: _filled(j, theirs, sources, repairs)}


def _filled(j: int, theirs: Cell, sources: Sources, repairs: list[str]) -> Cell:
    cell = from_master(j, sources)
    kind = cell.kind
    if not cell.grade_id:
        own = _own(theirs)
        return replace(own, metadata=cell.metadata | own.metadata, origin=j)
    if theirs.kind != kind:
        repairs.append(f"{sources.name_at(j)} was changed back from {theirs.kind} to {kind}")
    if not cell.is_locked:
        return replace(
            cell,
            source=theirs.source,
            attachments=_pictures(replace(theirs, kind=kind)) or cell.attachments,
        )
    if theirs.text != sources.released.cells[j].text and not is_as_released(theirs):
        repairs.append(f"{sources.name_at(j)} is read-only but was changed, and was restored")
    return cell


def is_as_released(cell: Cell) -> bool:
    """By nbgrader's checksum. If so, it is the instructor who has changed the cell since."""
    return checksum(cell) == cell.marking.get("checksum")


def _restored(j: int, sources: Sources, repairs: list[str]) -> Cell:
    cell = from_master(j, sources)
    if cell.is_answer:  # the blank would undo an answer written in another cell
        repairs.append(f"{sources.name_at(j)} is missing")
        return replace(cell, source=f"# {LOST}" if cell.is_code else LOST)
    if cell.is_code or cell.points:
        repairs.append(f"{sources.name_at(j)} was missing, and was restored")
    return cell
