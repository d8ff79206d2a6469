"""Playable boards. They hold no rules, so they can show a student's own game."""

from importlib import import_module
from typing import Any

_HOMES = {
    "BountyBoard": "bounty_board",
    "CaseBuilder": "case_builder",
    "LevelEditor": "level_editor",
    "TileGallery": "tsuro_board",
    "TsuroBoard": "tsuro_board",
    "GameViewer": "tsuro_games",
    "PlayTheBots": "tsuro_bots",
    "plot_win_rates": "win_rates",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    """Load a board when it is asked for, since an assignment is given only those that it uses."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
