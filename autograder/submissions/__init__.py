"""Find, read and repair what students hand in."""

__all__: list[str] = []
