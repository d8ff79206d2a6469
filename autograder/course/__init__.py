"""A course's folder and settings, and its assignments as the rest of the kit needs them."""

__all__: list[str] = []
