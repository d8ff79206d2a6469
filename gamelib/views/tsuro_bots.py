"""Join a refereed game of Tsuro."""

from collections.abc import Sequence
from typing import Any, ClassVar

from gamelib.tsuro import Action, FirstTile, Strategy, Tile, Turn, Variant, picture
from gamelib.tsuro.fouls import explain_fouls
from gamelib.tsuro.geometry import faces_board
from gamelib.tsuro.numbering import PORTS
from gamelib.tsuro.players import look_ahead, second_s
from gamelib.tsuro.referee import Table, ask, deck

from .calling import show_printed
from .current import follow
from .panel import arrow_keys, button, menu, nudged, row
from .tsuro_film import Film, result_line
from .tsuro_hand import CHOOSING_KEYS, HandPanel, Verdict, reference_verdict
from .tsuro_moves import Position, reference_board


class PlayTheBots(HandPanel):
    """Play white against two to four strategies. When no option is safe, any is allowed."""

    TITLE = "Tsuro against the bots"
    HELP = (
        "Start on the edge: click a square, or use Shift and the arrows, and P for the port. "
        "Choose a tile with the arrow keys, or R to rotate. Enter places it. N starts a new game."
    )
    KEYS: ClassVar = CHOOSING_KEYS | arrow_keys("aim", "Shift+") | {"p": "next_port", "n": "new"}

    def __init__(self, bots: Sequence[Strategy] = (second_s, look_ahead), seed: int = 0) -> None:
        if not 2 <= len(bots) <= 4:
            raise ValueError(f"play against 2 to 4 bots, not {len(bots)}")
        for number, bot in enumerate(bots, start=1):
            if not (hasattr(bot, "first_tile") and hasattr(bot, "turn")):
                cure = "For a function that takes a turn, pass make_strategy(function)."
                raise TypeError(f"bot {number} needs both a first_tile and a turn. {cure}")
        self._latest_bots = [follow(bot) for bot in bots]
        self._seed = seed - 1
        self._square, self._port = (4, 0), "E"  # of the first tile
        super().__init__("new")

    def do_new(self) -> None:
        self._bots = {f"Bot {n}": latest() for n, latest in enumerate(self._latest_bots, start=1)}
        self._seed += 1
        names = ["You", *self._bots]
        self._table, self._film = Table(names, deck(self._seed), Variant.MERCIFUL), Film(names)
        self._offer_hand()

    def do_square(self, x: str, y: str) -> None:
        self._square = int(x), int(y)
        if faces_board(*self._square, self._port):
            self._judge()
        else:
            self.do_next_port()

    def do_aim(self, dx: str, dy: str) -> None:
        self.do_square(*map(str, nudged(self._square, dx, dy)))

    def do_port(self, number: str) -> None:
        self._port = PORTS[int(number)]
        self._judge()

    def do_next_port(self) -> None:
        before, _, after = PORTS.partition(self._port)
        self._port = next(port for port in after + before if faces_board(*self._square, port))
        self._judge()

    def do_place(self) -> None:
        table = self._table
        if table.over:
            return
        self.require_legal()
        table.play(self._action(self.options[self.chosen]))
        self._film(table.events[-1], table.board)
        while not table.over and table.colour != "white":
            show_printed(ask(table, self._bots[table.names[table.colour]], deadline=1))
            self._film(table.events[-1], table.board)
        self._offer_hand()

    def _action(self, tile: list[int]) -> Action:
        if self._table.starting:
            return FirstTile("white", Tile(*tile), *self._square, self._port)
        return Turn("white", Tile(*tile))

    def _offer_hand(self) -> None:
        self.hand, self.chosen = self._table.hand, 0
        self._judge()

    def _judge(self) -> None:
        def legal(board: Any, colour: str, tile: list[int], hand: list[int]) -> Verdict:
            return reference_verdict(board, self._action(tile), hand)

        if not self._table.over:
            self.judge(legal, lambda: self._table.board, "white")

    def picture(self) -> str:
        scene, tile = self._film.scenes[-1], self.options[self.chosen]
        if self._table.over:
            return picture.draw(scene)
        if self._table.starting:
            return picture.draw(scene | {"pending": self._action(tile).to_json()}, clickable=True)
        position = Position(scene["state"], {})
        previews = position.routes(reference_board, "white", tile)
        return picture.draw(
            scene | {"pending": position.pending("white", tile), "previews": previews}
        )

    def standing_problem(self) -> str:
        return explain_fouls([self._table.record()])

    def status(self) -> str:
        if self._table.over:
            return result_line(self._table.record())
        if self._table.starting:
            return f"Your first tile, at {self._square} with you on {self._port}: {self.choice()}."
        return f"Your move: {self.choice()}. {picture.summary(self._table.board.state())}"

    def controls(self) -> str:
        players, new = self._film.players(), button("New game", "new")
        if self._table.over:
            return players + row(new)
        port = menu("Port", "port", PORTS, self._port) if self._table.starting else ""
        buttons = row(button("Place", "place"), button("Rotate", "rotate"), port, new)
        return players + buttons + self.option_buttons()
