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

__all__ = [
    "COLOURS",
    "TILES",
    "Action",
    "Board",
    "Event",
    "FirstTile",
    "InfiniteLoop",
    "InvalidState",
    "Malformed",
    "Observer",
    "Outcome",
    "Player",
    "Record",
    "Refusal",
    "Result",
    "Rule",
    "Spot",
    "Strategy",
    "Tile",
    "Turn",
    "Variant",
    "derive_tiles",
    "first_s",
    "legal_turns",
    "look_ahead",
    "make_strategy",
    "outcome",
    "play_game",
    "play_tournament",
    "random_player",
    "refusal",
    "replay",
    "second_s",
    "third_s",
    "win_rate",
]
