"""Tsuro, as played in Northeastern's CS4500: lay tiles, follow paths, stay on the board."""

from .actions import Action, FirstTile, Turn
from .board import COLOURS, Board, InfiniteLoop, InvalidState, Spot
from .notation import Malformed
from .players import (
    Player,
    Strategy,
    first_s,
    look_ahead,
    make_strategy,
    random_player,
    second_s,
    third_s,
)
from .record import Event, Record, Result
from .referee import Observer, play_game, replay
from .rules import Outcome, Refusal, Rule, Variant, legal_turns, outcome, refusal
from .tiles import TILES, Tile, derive_tiles
from .tournament import play_tournament, win_rate

__all__ = [  # noqa: RUF022  (by topic)
    "TILES", "Tile", "derive_tiles",
    "COLOURS", "Board", "Spot", "InfiniteLoop", "InvalidState", "Malformed",
    "Action", "FirstTile", "Turn",
    "Outcome", "Refusal", "Rule", "Variant", "legal_turns", "outcome", "refusal",
    "Player", "Strategy", "make_strategy",
    "first_s", "second_s", "third_s", "look_ahead", "random_player",
    "Event", "Observer", "Record", "Result", "play_game", "replay",
    "play_tournament", "win_rate",
]  # fmt: skip
