"""The tournament: students' strategies play seeded games against one another."""

from dataclasses import dataclass
from random import Random

from autograder.engine.pools import Pool
from autograder.errors import KitError
from autograder.model import Progress
from autograder.pages.render import page

from . import workers
from .entrants import Entrants
from .workers import Game

MOST_REPLAYS = 60


@dataclass
class Placing:
    name: str
    games: int = 0
    wins: int = 0
    shared: int = 0
    expelled: int = 0
    replay: Game | None = None


def tournament_page(
    entrants: Entrants, pool: Pool, seats: int, rounds: int, seed: int, progress: Progress
) -> str:
    excuses = pool.map(workers.try_out, map(entrants.files, entrants.names))
    absent = {name: why for name, why in zip(entrants.names, excuses, strict=True) if why}
    standings = {name: Placing(name) for name in entrants.names if name not in absent}
    if not standings:
        raise KitError("No submission has a working strategy. Import some, and try again.")
    chance, tables = Random(seed), []
    house = [f"House player {number}" for number in range(1, -len(standings) % seats + 1)]
    for _ in range(rounds):
        order = chance.sample([*standings, *house], len(standings) + len(house))
        deal = chance.randrange(10**9)  # all tables of a round get the same tiles
        tables += [(order[i : i + seats], deal) for i in range(0, len(order), seats)]
    progress.begin(len(tables))
    seated = (
        ({n: None if n in house else entrants.files(n) for n in t}, deal) for t, deal in tables
    )
    for games in pool.map(workers.play_table, seated):
        for game in games:
            for name in standings.keys() & set(game.players):
                _credit(standings[name], game)
        progress.advance()
    ranking = sorted(standings.values(), key=lambda s: (-s.wins, -s.shared, s.expelled, s.name))
    for standing in ranking[:MOST_REPLAYS]:
        standing.replay = standing.replay and _as_shown(standing.replay, entrants)
    return page(
        "tournament", name=entrants.assignment, ranking=ranking, most_replays=MOST_REPLAYS,
        rounds=rounds, seed=seed, seats=seats, absent=entrants.reasons(absent),
    )  # fmt: skip


def _as_shown(game: Game, entrants: Entrants) -> Game:
    """A foul's caption quotes the student's error."""
    captions = list(map(entrants.shown, game.captions))
    return game._replace(picture=entrants.drawn(game.picture), captions=captions)


def _credit(standing: Placing, game: Game) -> None:
    first = game.ranks[0] if game.ranks else []
    won = first == [standing.name]
    if standing.replay is None or (won and not standing.wins):
        standing.replay = game
    standing.games += 1
    standing.wins += won
    standing.shared += standing.name in first and not won
    standing.expelled += standing.name in game.expelled
