"""Choosing among the options of a hand, each marked by somebody's rule."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from gamelib.svg import tag
from gamelib.tsuro import picture
from gamelib.tsuro.numbering import DEGREES

from .calling import Problem, call, gave
from .panel import Panel

LEGAL, LOOP, ILLEGAL, UNCLEAR = "✓ legal", "✓ loop", "✗ illegal", "? unclear"


class Verdict(NamedTuple):
    mark: str
    reason: str = ""


Legal = Callable[[Any, str, list[int], list[int]], bool | Verdict]  # board, colour, tile-pat, hand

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
            call("The rule", partial(legal, board(), colour, tile, list(self.hand)))
            for tile in self.options
        ]
        self.verdicts = [_verdict(answer) for answer in answers]

    def require_legal(self, advice: str = "") -> None:
        mark, reason = self.verdicts[self.chosen]
        if mark not in (LEGAL, LOOP):
            raise Problem(f"Not placed: {reason or 'the rule says that it is illegal'}.{advice}")

    def choice(self) -> str:
        verdict = ": ".join(filter(None, self.verdicts[self.chosen])) if self.verdicts else ""
        return f"{self.options[self.chosen]} {verdict}".strip()

    def option_buttons(self) -> str:
        verdicts = self.verdicts or [Verdict("")] * len(self.options)
        buttons = [
            tag("button", picture.tile_icon(tile), tag("span", str(tile)), tag("span", mark),
                data_action=f"choose {i}", title=reason or None,
                aria_pressed=str(i == self.chosen).lower())
            for i, (tile, (mark, reason)) in enumerate(zip(self.options, verdicts, strict=True))
        ]  # fmt: skip
        return tag("div", *buttons, class_="gk-options")


def reference_verdict(board: Any, action: Any, hand: list[int]) -> Verdict:
    """By the merciful rules. An option that is legal only for want of a safe one says so."""
    from gamelib.tsuro.actions import Turn
    from gamelib.tsuro.rules import Outcome, Variant, outcome, refusal

    if refused := refusal(board, action, hand, Variant.MERCIFUL):
        return Verdict(ILLEGAL, refused.reason)
    result = outcome(board, *action) if isinstance(action, Turn) else Outcome.SAFE
    if result is Outcome.LOOP:
        return Verdict(LOOP, "nothing is safe, so this is legal, but no tile is laid")
    if result is Outcome.SUICIDE:
        return Verdict(LEGAL, "nothing is safe, so this suicide is allowed")
    return Verdict(LEGAL)


def _verdict(answer: object) -> Verdict:
    if isinstance(answer, Verdict):
        return answer
    if isinstance(answer, bool):
        return Verdict(LEGAL if answer else ILLEGAL)
    return Verdict(UNCLEAR, gave("the rule", answer, "True or False"))
