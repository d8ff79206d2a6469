"""The reference games, `gamelib.bounty` and `gamelib.tsuro`, and their `gamelib.views`."""

__all__: list[str] = []
