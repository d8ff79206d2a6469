"""The referee deals, asks each player in turn, and expels those who misbehave."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle, islice
from typing import Protocol

from .actions import Action, FirstTile, Turn, read_action
from .board import Board, InfiniteLoop
from .fouls import Foul, report_fouls
from .notation import Malformed
from .numbering import COLOURS, PATHS
from .players import Choices, Player, Strategy
from .record import Event, Record, Result
from .rules import Variant, legal_turns, refusal

FEWEST, MOST = 3, 5


class Observer(Protocol):
    """Is told of each event, with the board after it."""

    def __call__(self, event: Event, board: Board, /) -> object: ...


def deck(seed: int | None = None) -> Iterator[int]:
    """Tiles without end: in the course's order, or in a new shuffle each time round."""
    indexes = range(len(PATHS))
    if seed is None:
        yield from cycle(indexes)
    from random import Random

    chance = Random(seed)
    while True:  # of Random's methods, only random() is the same in every version of Python
        yield from sorted(indexes, key=lambda _: chance.random())


class Table:
    """One game in progress. `colour` is to play with `hand`, until the game is `over`."""

    def __init__(self, names: Sequence[str], tiles: Iterator[int], variant: Variant) -> None:
        if not FEWEST <= len(names) <= MOST:
            raise Malformed(f"a game has {FEWEST} to {MOST} players, not {len(names)}")
        require_distinct(names)
        self.names = dict(zip(COLOURS, names, strict=False))
        self.variant = variant
        self.board = Board()
        self.events: list[Event] = []
        self.starting, self.over = True, False
        self._tiles = tiles
        self._cheaters: list[str] = []
        self._ranks: list[list[str]] = []  # worst first
        self._order = self._turn_order()
        self._call_next()

    def play(self, action: Action) -> None:
        """Carry out the action, or expel the player if it is not legal."""
        if action.colour != self.colour or isinstance(action, Turn) == self.starting:
            wanted = "first tile" if self.starting else "turn"
            self.expel(f"it was asked for {self.colour}'s {wanted}", action)
        elif isinstance(action, Turn):
            self._take_turn(action)
        else:
            self._start(action)

    def _start(self, first: FirstTile) -> None:
        if refused := refusal(self.board, first, self.hand, self.variant):
            self.expel(str(refused), first)
        else:
            self._accept(first, self.board.start(*first))

    def _take_turn(self, turn: Turn) -> None:
        try:
            after = self.board.place(turn.colour, turn.tile)
        except InfiniteLoop:
            after = self.board.without(turn.colour)  # and no tile is laid
        if after.avatar(turn.colour) and turn.tile.index in self.hand:
            self._accept(turn, after)  # most turns are safe, and need no second look
        elif refused := refusal(self.board, turn, self.hand, self.variant):
            self.expel(str(refused), turn)
        else:
            self._accept(turn, after)

    def _accept(self, action: Action, after: Board) -> None:
        self.board = after
        self.events.append(Event(self.colour, self.hand, action))
        self._call_next()

    def expel(self, foul: str, action: Action | None = None) -> None:
        self._cheaters.append(self.colour)
        self.board = self.board.without(self.colour)
        self.events.append(Event(self.colour, self.hand, action, foul))
        self._call_next()

    def record(self) -> Record:
        winners = [[self.names[c] for c in rank] for rank in reversed(self._ranks) if rank]
        result = Result(winners, [self.names[colour] for colour in self._cheaters])
        return Record(list(self.names.values()), self.variant, list(self.events), result)

    def _turn_order(self) -> Iterator[str]:
        yield from self.names
        self.starting = False
        playing = self.board.colours
        while len(playing) > 1:  # asked between rounds only
            for colour in playing:
                if self.board.avatar(colour):
                    yield colour
            if len(self.board.avatars) < len(playing):
                before, playing = playing, self.board.colours
                self._ranks.append([c for c in before if c not in playing + self._cheaters])
        self._ranks.append(playing)

    def _call_next(self) -> None:
        self.colour = next(self._order, "")
        self.over = not self.colour
        self.hand = tuple(islice(self._tiles, 3 if self.starting else 2))


def require_distinct(names: Iterable[str]) -> None:
    seen = set()
    for name in names:
        if name in seen:
            raise Malformed(f"two players are called {name!r}")
        seen.add(name)


def ask(table: Table, strategy: Strategy, deadline: float) -> str:
    """Have the strategy make the next move, and give what it printed. All it sees is immutable."""
    view = table.board, table.colour, table.hand
    question = "first_tile" if table.starting else "turn"
    if type(strategy) is Choices and strategy.built_in:
        table.play(getattr(strategy, question)(*view))
        return ""
    from gamelib.guard import attempt, describe, explained  # the harnesses start quicker without

    action, error, printed = attempt(lambda: _checked(getattr(strategy, question)(*view)), deadline)
    if error:
        table.expel(describe(error))
    else:
        table.play(action)
    event = table.events[-1]
    if not event.foul:
        return printed
    # With a hand that has no legal turn, there is nothing for the strategy's author to mend.
    if error or question == "first_tile" or legal_turns(*view, table.variant):
        lines = explained(error)[1:] if error else []
        table.events[-1] = event._replace(foul=Foul(event.foul, lines, printed))
    return printed


def _checked(answer: object) -> Action:
    """A copy of the answer made from plain values, so that it can hold no surprise."""
    if not isinstance(answer, FirstTile | Turn):
        raise Malformed(f"a {type(answer).__name__} is not an action")
    return read_action(answer.to_json())


def play_game(
    players: Sequence[Player],
    *,
    seed: int | None = None,
    variant: Variant = Variant.COURSE,
    deadline: float = 1.0,
    observers: Sequence[Observer] = (),
) -> Record:
    """Referee 3 to 5 players, oldest first. `deadline` is the processor seconds for one move."""
    record = play_quietly(players, seed, variant, deadline, observers)
    report_fouls([record])
    return record


def play_quietly(
    players: Sequence[Player],
    seed: int | None,
    variant: Variant = Variant.COURSE,
    deadline: float = 1.0,
    observers: Sequence[Observer] = (),
) -> Record:
    """`play_game` without its report, for those who play many games and report once."""
    table = Table([player.name for player in players], deck(seed), variant)
    strategies = {colour: player.strategy for colour, player in zip(COLOURS, players, strict=False)}
    while not table.over:
        ask(table, strategies[table.colour], deadline)
        for observer in observers:
            observer(table.events[-1], table.board)
    return table.record()


def replay(record: Record) -> list[Board]:
    """The board after each event. Raises `Malformed` unless the rules give this very game."""
    dealt = (index for event in record.events for index in event.hand)
    table = Table(record.names, dealt, record.variant)
    boards = []
    for number, event in enumerate(record.events, start=1):
        if table.over:
            raise Malformed(f"event {number} comes after the end of the game")
        if event.action is None:
            table.expel(event.foul or "no answer")
        else:
            table.play(event.action)
        again = table.events[-1]
        same_request = again.colour == event.colour and again.hand == event.hand
        if not same_request or bool(again.foul) != bool(event.foul):
            raise Malformed(f"event {number} is not what the rules give")
        boards.append(table.board)
    if not table.over or table.record().result != record.result:
        raise Malformed("the result is not what the events give")
    return boards
