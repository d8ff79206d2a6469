"""A whole course's totals."""

__all__: list[str] = []
