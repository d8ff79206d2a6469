"""The tile gallery, and a playable Tsuro board."""

from collections.abc import Callable, Sequence
from functools import partial
from html import escape
from typing import Any, ClassVar

from gamelib.svg import tag
from gamelib.tsuro import picture
from gamelib.tsuro.numbering import COLOURS, DEGREES, PATHS
from gamelib.tsuro.picture import Scene, State

from .panel import Panel, Problem, button, call, menu, row
from .tsuro_moves import MakeBoard, Position, reference_board

# Given a board, a colour, a tile-pat and the hand: True, False, or the reason it is not legal.
Legal = Callable[[Any, str, list[int], list[int]], bool | str]
Verdict = tuple[str, str]  # a short mark, and the reason

OPENING = [[[12, 0], "white", "E", 2, 0], [[7, 0], "red", "D", 0, 2], [[19, 0], "blue", "F", 4, 0]]

CHOOSING_KEYS = {"ArrowLeft": "shift -1", "ArrowRight": "shift 1", "ArrowUp": "shift -4"}
CHOOSING_KEYS |= {"ArrowDown": "shift 4", "r": "rotate", "Enter": "place", " ": "place"}


class TileGallery(Panel):
    """All 35 tiles, with their port letters."""

    TITLE = "Tile gallery"
    HELP = "R, or the left and right arrows, turn every tile."
    KEYS: ClassVar = {"r": "turn 90", "ArrowRight": "turn 90", "ArrowLeft": "turn 270"}

    def __init__(self) -> None:
        self._degrees = 0
        super().__init__()

    def do_turn(self, degrees: str) -> None:
        self._degrees = (self._degrees + int(degrees)) % 360

    def picture(self) -> str:
        tiles = (picture.draw_tile((i, self._degrees), width=88) for i in range(len(PATHS)))
        return tag("div", *tiles, style="display:grid;grid-template-columns:repeat(7,auto);gap:4px")

    def status(self) -> str:
        return f"35 tiles, turned {self._degrees} degrees clockwise. The letters stay in place."

    def controls(self) -> str:
        return row(button("↺ Turn left", "turn 270"), button("↻ Turn right", "turn 90"))


def reference_legal(board: Any, colour: str, tile: list[int], hand: list[int]) -> bool | str:
    from gamelib.tsuro import Tile, Turn, Variant, refusal

    refused = refusal(board, Turn(colour, Tile(*tile)), hand, Variant.MERCIFUL)
    return refused.reason if refused else True


class HandPanel(Panel):
    """A board with a hand of two tiles, one of whose eight options is being previewed."""

    hand: Sequence[int]
    chosen = 0
    verdicts: Sequence[Verdict] = ()

    @property
    def options(self) -> list[list[int]]:
        return [[index, degrees] for index in self.hand for degrees in DEGREES]

    def do_choose(self, option: str) -> None:
        self.chosen = int(option)

    def do_shift(self, by: str) -> None:
        self.chosen = (self.chosen + int(by)) % 8

    def do_rotate(self) -> None:
        self.chosen = self.chosen // 4 * 4 + (self.chosen + 1) % 4

    def judge(self, legal: Legal, board: Callable[[], Any], colour: str) -> None:
        self.verdicts = ()
        answers = [
            call("The rule", partial(legal, call("Board", board), colour, tile, list(self.hand)))
            for tile in self.options
        ]
        self.verdicts = [_verdict(answer) for answer in answers]

    def choice(self) -> str:
        verdict = ": ".join(filter(None, self.verdicts[self.chosen])) if self.verdicts else ""
        return f"{self.options[self.chosen]} {verdict}".strip()

    def option_buttons(self) -> str:
        verdicts = self.verdicts or [("", "")] * 8
        buttons = [
            tag("button", picture.draw_tile(tile, width=84), mark, data_action=f"choose {i}",
                title=reason or None, aria_pressed=str(i == self.chosen).lower())
            for i, (tile, (mark, reason)) in enumerate(zip(self.options, verdicts, strict=True))
        ]  # fmt: skip
        reasons = [
            tag("div", escape(f"✗ {tile}: {reason}"))
            for tile, (_, reason) in zip(self.options, verdicts, strict=True)
            if reason
        ]
        return tag("div", *buttons, class_="gk-options") + tag("p", *reasons)


def _verdict(answer: object) -> Verdict:
    if answer is True:
        return "✓ legal", ""
    if answer is False or isinstance(answer, str):
        return "✗ illegal", answer or ""
    return "? unclear", f"the rule gave a {type(answer).__name__}, not True or False"


class TsuroBoard(HandPanel):
    """Play from `state`. With no `board`, the reference moves the avatars and judges each option.

    `board` makes a board from a state array, and `legal(board, colour, tile, hand)` judges.
    """

    TITLE = "Tsuro board"
    HELP = (
        "Click the board, then choose with the arrow keys, or R to rotate. Dashed rings show "
        "where avatars would end. Enter places the tile, N deals a new hand, U undoes."
    )
    KEYS: ClassVar = CHOOSING_KEYS | {"u": "undo", "n": "deal"}

    def __init__(
        self,
        state: State = OPENING,
        hand: Sequence[int] = (3, 17),
        board: MakeBoard | None = None,
        legal: Legal | None = None,
        colour: str | None = None,
    ) -> None:
        if len(hand) != 2 or not all(picture.is_tile([index, 0]) for index in hand):
            raise ValueError(f"a hand is two tile indexes from 0 to 34, not {hand!r}")
        self._make_board = board or reference_board
        self._legal = legal or (None if board else reference_legal)
        self._position = Position(state, {})
        self._colour = colour or next(iter(self._position.avatars), "")
        self._history: list[tuple[Position, str, Sequence[int]]] = []
        self._judged: object = None
        self._problem = ""
        self.hand = hand
        super().__init__()

    @property
    def state(self) -> State:
        """The state array of the board as it now stands."""
        return self._position.state

    def do_place(self) -> None:
        after = self._position.after(self._make_board, self._colour, self.options[self.chosen])
        self._history.append((self._position, self._colour, self.hand))
        turn = COLOURS.index(self._colour) + 1
        waiting = (c for c in COLOURS[turn:] + COLOURS[:turn] if c in after.avatars)
        self._position, self._colour = after, next(waiting, "")
        self.do_deal()

    def do_deal(self) -> None:
        self.hand, self.chosen = [(index + 11) % len(PATHS) for index in self.hand], 0

    def do_colour(self, number: str) -> None:
        self._colour = list(self._position.avatars)[int(number)]

    def do_undo(self) -> None:
        if self._history:
            self._position, self._colour, self.hand = self._history.pop()

    def do_reset(self) -> None:
        del self._history[1:]
        self.do_undo()

    def picture(self) -> str:
        scene: Scene = self._position.scene()
        tile = self.options[self.chosen]
        if (question := (self._position, self._colour, self.hand)) != self._judged:
            self._judged, self._problem, self.verdicts = question, "", ()
        try:
            if self._colour:
                scene["pending"] = self._position.pending(self._colour, tile)
            if self._colour and not self._problem:  # code that hung once is not asked again
                scene["previews"] = self._position.routes(self._make_board, self._colour, tile)
                if self._legal and not self.verdicts:
                    self.judge(self._legal, lambda: self._make_board(self.state), self._colour)
        except Problem as problem:
            self._problem = str(problem)
        return picture.draw(scene)

    def standing_problem(self) -> str:
        return self._problem

    def status(self) -> str:
        turn = f"{self._colour.title()} to play {self.choice()}. " if self._colour else ""
        return turn + picture.summary(self.state)

    def controls(self) -> str:
        return (
            row(menu("To play", "colour", self._position.avatars, self._colour))
            + row(*(button(words, action) for words, action in _BUTTONS.items()))
            + self.option_buttons()
        )


_BUTTONS = {"Place": "place", "Rotate": "rotate", "New hand": "deal", "Undo": "undo",
            "Reset": "reset"}  # fmt: skip
