"""Making an assignment, proving that it can be trusted, and releasing it."""

__all__: list[str] = []
