"""Group work: who is in which group, and giving each member the group's latest work."""

__all__: list[str] = []
