"""Ask somebody's Tsuro board what a tile would do, and keep the answer as plain data."""

from collections.abc import Callable, Sequence
from importlib.util import find_spec
from typing import Any, NamedTuple

from gamelib.svg import short
from gamelib.tsuro import picture
from gamelib.tsuro.numbering import SIZE
from gamelib.tsuro.picture import Scene, State, Trails

from .calling import Problem, call, gave
from .current import follow

MakeBoard = Callable[[State], Any]


class Loop(Problem):
    """The board refused a tile by raising its `InfiniteLoop`. That is an answer, not a fault."""


def reference_board(state: State) -> Any:
    from gamelib.tsuro.board import Board

    return Board.from_state(state)


def follow_board(board: MakeBoard | None) -> MakeBoard:
    """Makes boards by the latest version of this code, or else by the reference."""
    if board is None and not find_spec("gamelib.tsuro.board"):
        raise TypeError("this folder has no ready-made board: pass yours, as in board=Board")
    if board is not None and not callable(board):
        raise TypeError("board= is what makes a board from a state, so pass it without calling it")
    latest = follow(board or reference_board)
    return lambda state: latest()(state)


def made(make_board: MakeBoard, state: State) -> Any:
    """The board is given a copy of the state, which it may change."""
    board = call("Board", lambda: make_board(_copied(state)))
    if board is None:
        raise Problem(gave("The function given as board=", board, "a board."))
    return board


def _listed(name: str, action: Callable[[], Any], item: str, fits: Callable[[Any], bool]) -> Any:
    """Call a method that must give a list of these items. The picture would pass over others."""
    answer = call(name, action)
    if not isinstance(answer, list | tuple):
        raise Problem(gave(name, answer, f"a list of {item}s."))
    for each in answer:
        if not fits(each):
            raise Problem(f"{name} gave a list in which {short(repr(each), 60)} is not a {item}.")
    return list(answer)


def _copied(value: Any) -> Any:
    return [_copied(item) for item in value] if isinstance(value, list) else value


class Position(NamedTuple):
    state: State
    trails: Trails

    @property
    def avatars(self) -> dict[str, tuple[int, int, str]]:
        return picture.contents(self.state)[1]

    def scene(self) -> Scene:
        return {"state": self.state, "trails": self.trails}

    def without(self, colour: str) -> "Position":
        places = [[p[0], *p[-2:]] if colour in p else p for p in self.state]
        return self._replace(state=places)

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
        board = made(make_board, tiles)

        def route(spot: object) -> Any:
            return _listed("route", lambda: board.route(spot), "spot", picture.is_spot)

        return {name: [spot, *route(spot)] for name, spot in self.avatars.items()}

    def after(self, make_board: MakeBoard, colour: str, tile: Sequence[int]) -> "Position":
        routes = self.routes(make_board, colour, tile)
        board = made(make_board, self.state)
        try:
            after = call("place", lambda: board.place(colour, list(tile)))
        except Problem as problem:
            if type(problem.__cause__).__name__ == "InfiniteLoop":  # a student has their own
                raise Loop(
                    f"{list(tile)} makes a loop (InfiniteLoop), so it is not laid."
                ) from None
            raise
        if type(after) is not type(board) and not hasattr(after, "state"):
            raise Problem(gave("place", after, "a board."))
        state = _listed("state", lambda: after.state(), "place", picture.is_place)
        longer = {c: [*self.trails.get(c, [])[:-1], *route] for c, route in routes.items()}
        return Position(state, self.trails | longer)
