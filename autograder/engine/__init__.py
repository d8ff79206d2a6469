"""From one submission to its result, and pools that do many. It never imports nbgrader."""

__all__: list[str] = []
