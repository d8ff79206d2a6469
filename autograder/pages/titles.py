"""What people call the cells that have points."""

from collections import Counter

from autograder.cells import Cell
from autograder.checks.assignment.outline import Heading, headings


def titles(cells: list[Cell]) -> dict[str, str]:
    """By grade id: the heading above each, with the id if that does not tell it from another."""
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
    for name, title in found.items():
        if not title:
            found[name] = name
        elif uses[title] > 1:
            found[name] = f"{title} ({name})"
    return found
