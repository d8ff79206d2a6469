"""Many games: a knock-out tournament, and a strategy's win rate."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from .fouls import report_fouls
from .players import Player, Strategy, second_s
from .record import Record, Result
from .referee import FEWEST, MOST, play_quietly, require_distinct

T = TypeVar("T")


def seatings(players: Sequence[T]) -> list[Sequence[T]]:
    """Games of five in age order, with the last two evened out if too few are left over."""
    sizes = [MOST] * (len(players) // MOST)
    if left_over := len(players) % MOST:
        sizes.append(left_over)
        if left_over < FEWEST:
            sizes[-2:] = [MOST + left_over - FEWEST, FEWEST]
    games, start = [], 0
    for size in sizes:
        games.append(players[start : start + size])
        start += size
    return games


def play_tournament(
    players: Sequence[Player], *, seed: int | None = None, deadline: float = 1.0
) -> Result:
    """Play rounds, oldest first, in which the top two ranks of each game go on."""
    require_distinct(player.name for player in players)
    records: list[Record] = []
    winners = _knock_out(players, seed, deadline, records)
    report_fouls(records)
    return Result(winners, [name for record in records for name in record.result.cheaters])


def _knock_out(
    players: Sequence[Player], seed: int | None, deadline: float, records: list[Record]
) -> list[list[str]]:
    """The ranks of the final, or all who are left if there is none. Games go into `records`."""
    while len(players) >= FEWEST:
        games = [play_quietly(table, seed, deadline=deadline) for table in seatings(players)]
        records.extend(games)
        if len(games) == 1:
            return games[0].result.winners
        through = {name for game in games for rank in game.result.winners[:2] for name in rank}
        if len(through) == len(players):
            break
        players = [player for player in players if player.name in through]
    return [[player.name for player in players]] if players else []


class WinRate(NamedTuple):
    wins: int
    games: int

    @property
    def rate(self) -> float:
        return self.wins / self.games

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% confidence interval."""
        z = 1.96
        centre = self.wins + z**2 / 2
        spread = z * (self.wins * (1 - self.rate) + z**2 / 4) ** 0.5
        total = self.games + z**2
        return max(0, (centre - spread) / total), min(1, (centre + spread) / total)


def win_rate(
    strategy: Strategy, opponents: Sequence[Strategy] = (second_s, second_s), games: int = 300
) -> WinRate:
    """Outright wins on the deals with seeds 0, 1, 2 and so on, moving one seat along each game."""
    if games < 1:
        raise ValueError(f"a win rate needs at least one game, not {games}")
    wins, with_fouls = 0, []
    for seed in range(games):
        players = [Player(f"opponent {i}", opponent) for i, opponent in enumerate(opponents)]
        players.insert(seed % (len(opponents) + 1), Player("you", strategy))
        record = play_quietly(players, seed)
        if record.result.winners[:1] == [["you"]]:
            wins += 1
        if record.result.cheaters:
            with_fouls.append(record)
    report_fouls(with_fouls)
    return WinRate(wins, games)
