"""What people call the cells that have points."""

import re
from collections import Counter

from autograder.cells import Cell
from autograder.checks.assignment.outline import Heading, headings

_MADE_UP = re.compile(r"cell-[0-9a-f-]{6,}")  # by nbgrader's toolbar, where nobody chose a name


def titles(cells: list[Cell]) -> dict[str, str]:
    """By grade id: the heading above each, and its name if that does not tell it from another."""
    found = {}
    above: list[Heading] = []
    for cell in cells:
        if not cell.is_answer:
            for heading in headings(cell):
                above = [outer for outer in above if outer.level < heading.level] + [heading]
        if cell.has_points:
            asking = [h for h in above if h.points is not None] or [h for h in above if h.level > 1]
            found[cell.grade_id] = asking[-1].title if asking else ""
    uses = Counter(found.values())
    parts: Counter[str] = Counter()
    for place, cell in enumerate(cells, start=1):
        if not cell.has_points:
            continue
        name, title = cell.grade_id, found[cell.grade_id]
        parts[title] += 1
        is_chosen = not _MADE_UP.fullmatch(name)
        if not title:
            found[name] = name if is_chosen else f"Cell {place}"
        elif uses[title] > 1:
            found[name] = f"{title} ({name if is_chosen else f'part {parts[title]}'})"
    return found
