"""Grading one submission, and mapping that over a class. Nothing here imports nbgrader."""

__all__: list[str] = []
