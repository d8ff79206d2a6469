"""What an assignment's checks may use to draw the bounty game."""

from gamelib.bounty.picture import ARROWS, draw, snapshot

__all__ = ["ARROWS", "draw", "snapshot"]
