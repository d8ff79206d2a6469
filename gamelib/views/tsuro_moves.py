"""Ask somebody's Tsuro board what a tile would do, and keep the answer as plain data."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from gamelib.tsuro import picture
from gamelib.tsuro.numbering import SIZE
from gamelib.tsuro.picture import Scene, State, Trails

from .panel import Problem, call

MakeBoard = Callable[[State], Any]


def reference_board(state: State) -> Any:
    from gamelib.tsuro.board import Board

    return Board.from_state(state)


class Position(NamedTuple):
    state: State
    trails: Trails

    @property
    def avatars(self) -> dict[str, tuple[int, int, str]]:
        return picture.contents(self.state)[1]

    def scene(self) -> Scene:
        return {"state": self.state, "trails": self.trails}

    def pending(self, colour: str, tile: Sequence[int]) -> list[Any]:
        """The place that the tile would take."""
        if colour not in self.avatars:
            raise Problem(f"{colour} is not on the board.")
        x, y, port = self.avatars[colour]
        x, y = x + picture.OUT[port][0], y + picture.OUT[port][1]
        if not (0 <= x < SIZE and 0 <= y < SIZE):
            raise Problem(f"{colour} faces off the board.")
        return [list(tile), x, y]

    def routes(self, make_board: MakeBoard, colour: str, tile: Sequence[int]) -> Trails:
        """Where each avatar would go, starting from where it stands."""
        tiles = [[list(t), x, y] for (x, y), t in picture.contents(self.state)[0].items()]
        tiles.append(self.pending(colour, tile))
        board = call("Board", lambda: make_board(tiles))
        spots = self.avatars.items()
        return call("route", lambda: {c: [spot, *board.route(spot)] for c, spot in spots})  # type: ignore[no-any-return]

    def after(self, make_board: MakeBoard, colour: str, tile: Sequence[int]) -> "Position":
        routes = self.routes(make_board, colour, tile)
        board = call("Board", lambda: make_board(self.state))
        after = call("place", lambda: board.place(colour, list(tile)))
        state = call("state", lambda: list(after.state()))
        longer = {c: [*self.trails.get(c, [])[:-1], *route] for c, route in routes.items()}
        return Position(state, self.trails | longer)
