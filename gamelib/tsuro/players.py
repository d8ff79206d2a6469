"""Players, and the strategies that choose for them."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, Protocol

from .actions import FirstTile, Turn
from .board import Board
from .geometry import Spot, neighbours, on_board
from .numbering import PORTS, SIZE
from .rules import Hand, Outcome, legal_turns, options, outcome, refusal
from .tiles import ROTATIONS, TILES


class Strategy(Protocol):
    """Anything with these two functions: an object, a module, or `make_strategy(...)`."""

    def first_tile(self, board: Board, colour: str, hand: Hand, /) -> FirstTile: ...

    def turn(self, board: Board, colour: str, hand: Hand, /) -> Turn: ...


class Player(NamedTuple):
    name: str
    strategy: Strategy


class Choices(NamedTuple):
    """A strategy made of two functions. The referee trusts our own to keep to the time limit."""

    first_tile: Callable[[Board, str, Hand], FirstTile]
    turn: Callable[[Board, str, Hand], Turn]
    built_in: bool = False


_LAST = SIZE - 1
CLOCKWISE = (  # the edge squares, from (1, 0) round to (0, 0)
    [(x, 0) for x in range(1, SIZE)]
    + [(_LAST, y) for y in range(1, SIZE)]
    + [(x, _LAST) for x in reversed(range(_LAST))]
    + [(0, y) for y in reversed(range(_LAST))]
)
ANTICLOCKWISE = [(y, x) for x, y in CLOCKWISE]


def _first_legal_start(
    board: Board, colour: str, hand: Hand, squares: Iterable[tuple[int, int]], ports: str
) -> FirstTile:
    for x, y in squares:
        if any(board.tile_at(*near) for near in [(x, y), *neighbours(x, y)]):
            continue  # quicker than being refused at each port
        for port in ports:
            start = FirstTile(colour, TILES[hand[2]], x, y, port)
            if not refusal(board, start, hand):
                return start
    raise ValueError(f"there is nowhere for {colour} to start")


def start_clockwise(board: Board, colour: str, hand: Hand) -> FirstTile:
    return _first_legal_start(board, colour, hand, CLOCKWISE, PORTS)


def start_anticlockwise(board: Board, colour: str, hand: Hand) -> FirstTile:
    return _first_legal_start(board, colour, hand, ANTICLOCKWISE, "AHGFEDCB")


def first_offered(board: Board, colour: str, hand: Hand) -> Turn:
    return Turn(colour, TILES[hand[0]])


def first_legal(board: Board, colour: str, hand: Hand) -> Turn:
    """The first safe option. If there is none, the very first is as legal as any other."""
    for index in hand:
        for tile in ROTATIONS[index]:
            if outcome(board, colour, tile) is Outcome.SAFE:
                return Turn(colour, tile)
    return first_offered(board, colour, hand)


def first_legal_swapped(board: Board, colour: str, hand: Hand) -> Turn:
    return first_legal(board, colour, hand[::-1])


def _room(board: Board, ahead: Spot) -> int:
    """How many empty squares can be reached from the one ahead."""
    seen, frontier = {ahead[:2]}, [ahead[:2]]
    while frontier:
        for near in neighbours(*frontier.pop()):
            if near not in seen and on_board(*near) and not board.tile_at(*near):
                seen.add(near)
                frontier.append(near)
    return len(seen)


def _ways_on(board: Board, ahead: Spot) -> int:
    """How many ports of the square ahead lead to another empty square."""
    ways = 0
    for port in PORTS.replace(ahead.port, ""):
        way_out = Spot(ahead.x, ahead.y, port)
        x, y, _ = [way_out, *board.route(way_out)][-1].across()
        if on_board(x, y) and (x, y) != (ahead.x, ahead.y):
            ways += 1
    return ways


def best_prospects(board: Board, colour: str, hand: Hand) -> Turn:
    """Try each legal turn, and prefer ways on, room, fewer rivals, and none on our square."""

    def worth(turn: Turn) -> float:
        if outcome(board, colour, turn.tile) is not Outcome.SAFE:
            return 0  # it is legal, so every option is as bad
        after = board.place(colour, turn.tile)
        facing = {name: spot.across() for name, spot in after.avatars}
        ahead = facing.pop(colour)
        sharing = sum(spot[:2] == ahead[:2] for spot in facing.values())
        return _ways_on(after, ahead) + _room(after, ahead) / 5 - 4 * len(facing) - 3 * sharing

    fallback = first_offered(board, colour, hand)
    return max(legal_turns(board, colour, hand), key=worth, default=fallback)


def start_far_away(board: Board, colour: str, hand: Hand) -> FirstTile:
    return _first_legal_start(board, colour, hand, CLOCKWISE[22:] + CLOCKWISE[:22], PORTS)


first_s: Strategy = Choices(start_clockwise, first_offered, built_in=True)
second_s: Strategy = Choices(start_clockwise, first_legal, built_in=True)
third_s: Strategy = Choices(start_anticlockwise, first_legal_swapped, built_in=True)
look_ahead: Strategy = Choices(start_far_away, best_prospects, built_in=True)


def random_player(seed: int = 0) -> Strategy:
    """A strategy that picks among the legal moves. The same seed and position give the same one."""
    from random import Random

    def first_tile(board: Board, colour: str, hand: Hand) -> FirstTile:
        chance = Random(f"{seed} {board.avatars} {hand}")
        squares, ports = chance.sample(CLOCKWISE, len(CLOCKWISE)), chance.sample(PORTS, len(PORTS))
        start = _first_legal_start(board, colour, hand, squares, "".join(ports))
        return start._replace(tile=chance.choice(options(hand)))

    def turn(board: Board, colour: str, hand: Hand) -> Turn:
        turns = legal_turns(board, colour, hand) or [first_offered(board, colour, hand)]
        return Random(f"{seed} {board.avatars} {hand}").choice(turns)

    return Choices(first_tile, turn, built_in=True)


def make_strategy(
    turn: Callable[[Board, str, Hand], Turn],
    first_tile: Callable[[Board, str, Hand], FirstTile] = start_clockwise,
) -> Strategy:
    """A strategy from a function that takes a turn. Unless told otherwise it starts as first-s."""
    return Choices(first_tile, turn)
