"""The tile gallery, and a playable Tsuro board."""

from collections.abc import Sequence
from functools import partial
from importlib.util import find_spec
from typing import Any, ClassVar, NamedTuple

from gamelib.tsuro import picture
from gamelib.tsuro.numbering import COLOURS, PATHS
from gamelib.tsuro.picture import Scene, State

from .calling import Problem
from .current import follow
from .panel import Panel, button, menu, row
from .tsuro_hand import CHOOSING_KEYS, HandPanel, Legal, Verdict, reference_verdict
from .tsuro_moves import Loop, MakeBoard, Position, follow_board, made

OPENING = [[[12, 0], "white", "E", 2, 0], [[7, 0], "red", "D", 0, 2], [[19, 0], "blue", "F", 4, 0]]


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
        return picture.draw_tiles([(index, self._degrees) for index in range(len(PATHS))], 7)

    def status(self) -> str:
        return f"35 tiles, turned {self._degrees} degrees clockwise. The letters stay in place."

    def controls(self) -> str:
        return row(button("↺ Turn left", "turn 270"), button("↻ Turn right", "turn 90"))


def reference_legal(board: Any, colour: str, tile: list[int], hand: list[int]) -> Verdict:
    from gamelib.tsuro.actions import Turn
    from gamelib.tsuro.tiles import Tile

    return reference_verdict(board, Turn(colour, Tile(*tile)), hand)


class Moment(NamedTuple):
    position: Position
    colour: str  # to play, or "" once the game is over
    contenders: Sequence[str]  # who began this round. At the end, who won
    news: str = ""


class TsuroBoard(HandPanel):
    """Play from `state`. With no `board`, the reference moves the avatars and judges each option.

    `board` makes a board from a state array, and `legal(board, colour, tile, hand)` judges.
    In `free_play`, or with nothing to judge by, anyone may lay anything, and nobody wins.
    """

    TITLE = "Tsuro board"
    HELP = (
        "Click the board, then choose with the arrow keys, or R to rotate. Dashed rings show "
        "where avatars would end. Enter places the tile, and U undoes. "
        "In free play any tile may be laid, and N deals a new hand."
    )
    KEYS: ClassVar = CHOOSING_KEYS | {"u": "undo", "n": "deal"}

    def __init__(
        self,
        state: State = OPENING,
        hand: Sequence[int] = (3, 17),
        board: MakeBoard | None = None,
        legal: Legal | None = None,
        colour: str | None = None,
        free_play: bool = False,
    ) -> None:
        if len(hand) != 2 or not all(picture.is_tile([index, 0]) for index in hand):
            raise ValueError(f"a hand is two tile indexes from 0 to 34, not {hand!r}")
        self._make_board = follow_board(board)
        has_rules = not board and find_spec("gamelib.tsuro.rules")
        rule = legal or (reference_legal if has_rules else None)
        self._legal = follow(rule) if rule else None
        self._free = free_play or not self._legal
        position = Position(state, {})
        colours = _in_turn_order(position)
        self._now = Moment(position, colour or next(iter(position.avatars), ""), colours)
        self._start = self._now, hand
        self._history: list[tuple[Moment, Sequence[int]]] = []
        self._problem = ""
        self.hand = hand
        super().__init__()

    @property
    def state(self) -> State:
        """The state array of the board as it now stands."""
        return self._now.position.state

    def do_place(self) -> None:
        position, colour = self._now.position, self._now.colour
        if not colour:
            raise Problem("The game is over. Undo, or Reset.")
        if not self._free:
            self._judge()
            self.require_legal(" Choose another, or turn on Free play.")
        try:
            after = position.after(self._make_board, colour, self.options[self.chosen])
            gone = [name for name in position.avatars if name not in after.avatars]
            news = f"Out: {', '.join(gone)}." if gone else ""
        except Loop:
            if self._free:
                raise
            after = position.without(colour)
            news = f"{colour.title()} is forced into a loop, and is out."
        self._history.append((self._now, self.hand))
        self._now = self._next_turn(after)._replace(news=news)
        self._deal()

    def do_deal(self) -> None:
        if not self._free:
            raise Problem("By the rules you play the hand that you are dealt. Try Free play.")
        self._deal()

    def do_free(self) -> None:
        if self._legal:  # with no rule to ask, there is only free play
            self._free = not self._free
        if self._free and not self._now.colour:
            self._now = self._now._replace(colour=next(iter(self._now.position.avatars), ""))

    def do_colour(self, number: str) -> None:
        self._now = self._now._replace(colour=list(self._now.position.avatars)[int(number)])

    def do_undo(self) -> None:
        if self._history:
            self._now, self.hand = self._history.pop()

    def do_reset(self) -> None:
        self._now, self.hand = self._start
        self._history, self.chosen = [], 0

    def _deal(self) -> None:
        self.hand, self.chosen = [(index + 11) % len(PATHS) for index in self.hand], 0

    def _next_turn(self, after: Position) -> Moment:
        left, contenders = _in_turn_order(after), self._now.contenders
        waiting = [c for c in left if COLOURS.index(c) > COLOURS.index(self._now.colour)]
        if waiting:
            return Moment(after, waiting[0], contenders)
        if len(left) > 1 or (left and self._free):
            return Moment(after, left[0], left)
        return Moment(after, "", left or contenders)

    def _judge(self) -> None:
        if self._legal:
            board = partial(made, self._make_board, self.state)
            self.judge(self._legal(), board, self._now.colour)

    def picture(self) -> str:
        """Nothing is remembered from the last time, since the code may have changed."""
        position, colour = self._now.position, self._now.colour
        tile = self.options[self.chosen]
        scene: Scene = position.scene()
        self._problem, self.verdicts = "", ()
        try:
            if colour:
                scene["pending"] = position.pending(colour, tile)
                scene["previews"] = position.routes(self._make_board, colour, tile)
                self._judge()
        except Problem as problem:
            self._problem = str(problem)
        return picture.draw(scene)

    def standing_problem(self) -> str:
        return self._problem

    def status(self) -> str:
        _, colour, contenders, news = self._now
        if colour:
            turn = f"{colour.title()} to play {self.choice()}."
        elif self._free or not contenders:
            turn = "Nobody is left to play."
        else:
            verb = "wins" if len(contenders) == 1 else "share the win"
            turn = f"Game over: {' and '.join(contenders)} {verb}."
        return f"{news} {turn} {picture.summary(self.state)}".strip()

    def controls(self) -> str:
        position, colour = self._now.position, self._now.colour
        mode = [button("Free play", "free", self._free)] if self._legal else []
        parts = [row(button("Undo", "undo"), button("Reset", "reset"), *mode)]
        if colour and self._free:
            to_play = menu("To play", "colour", position.avatars, colour)
            parts.append(row(to_play, button("New hand", "deal")))
        if colour:
            parts.append(row(button("Place", "place"), button("Rotate", "rotate")))
            parts.append(self.option_buttons())
        return "".join(parts)


def _in_turn_order(position: Position) -> list[str]:
    return sorted(position.avatars, key=COLOURS.index)
