"""Choosing among the options of a hand, each marked by somebody's rule."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from gamelib.svg import tag
from gamelib.tsuro import picture
from gamelib.tsuro.numbering import DEGREES

from .current import current
from .panel import Panel, Problem, call

# Given a board, a colour, a tile-pat and the hand: True, False, or the reason it is not legal.
Legal = Callable[[Any, str, list[int], list[int]], bool | str]
Verdict = tuple[str, str]  # a short mark, and the reason

LEGAL, ILLEGAL, UNCLEAR = "✓ legal", "✗ illegal", "? unclear"

CHOOSING_KEYS = {
    "ArrowLeft": "shift -1",
    "ArrowRight": "shift 1",
    "ArrowUp": "shift -4",
    "ArrowDown": "shift 4",
    "r": "rotate",
    "Enter": "place",
    " ": "place",
}


class HandPanel(Panel):
    """A board with a hand of tiles, one of whose options is being previewed."""

    hand: Sequence[int]
    chosen = 0
    verdicts: Sequence[Verdict] = ()

    @property
    def options(self) -> list[list[int]]:
        return [[index, degrees] for index in self.hand for degrees in DEGREES]

    def do_choose(self, option: str) -> None:
        self.chosen = int(option)

    def do_shift(self, by: str) -> None:
        self.chosen = (self.chosen + int(by)) % len(self.options)

    def do_rotate(self) -> None:
        tile, rotation = divmod(self.chosen, 4)
        self.chosen = 4 * tile + (rotation + 1) % 4

    def judge(self, legal: Legal, board: Callable[[], Any], colour: str) -> None:
        self.verdicts = ()
        answers = [
            call("The rule", partial(current(legal), board(), colour, tile, list(self.hand)))
            for tile in self.options
        ]
        self.verdicts = [_verdict(answer) for answer in answers]

    def require_legal(self, advice: str = "") -> None:
        mark, reason = self.verdicts[self.chosen]
        if mark != LEGAL:
            raise Problem(f"Not placed: {reason or 'the rule says that it is illegal'}.{advice}")

    def choice(self) -> str:
        verdict = ": ".join(filter(None, self.verdicts[self.chosen])) if self.verdicts else ""
        return f"{self.options[self.chosen]} {verdict}".strip()

    def option_buttons(self) -> str:
        verdicts = self.verdicts or [("", "")] * len(self.options)
        buttons = [
            tag("button", picture.tile_icon(tile), tag("span", str(tile)), tag("span", mark),
                data_action=f"choose {i}", title=reason or None,
                aria_pressed=str(i == self.chosen).lower())
            for i, (tile, (mark, reason)) in enumerate(zip(self.options, verdicts, strict=True))
        ]  # fmt: skip
        return tag("div", *buttons, class_="gk-options")


def _verdict(answer: object) -> Verdict:
    if answer is True:
        return LEGAL, ""
    if answer is False or isinstance(answer, str):
        return ILLEGAL, answer or ""
    return UNCLEAR, f"the rule gave a {type(answer).__name__}, not True or False"
