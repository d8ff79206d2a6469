"""HTML for people to read: feedback, the class report, and the templates of every page."""

__all__: list[str] = []
