"""A course folder: releasing, grading, the gradebook and reports."""

__all__: list[str] = []
