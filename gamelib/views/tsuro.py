"""What an assignment's checks may use to draw Tsuro."""

from gamelib.tsuro.picture import draw, is_place

__all__ = ["draw", "is_place"]
