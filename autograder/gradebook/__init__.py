"""A class's marks: nbgrader's gradebook, our ledger and history, and grading into them."""

__all__: list[str] = []
