"""A confined process that runs a notebook's cells and answers calls."""

__all__: list[str] = []
