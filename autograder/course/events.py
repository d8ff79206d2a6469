"""Class events. They read the submissions, and never touch the gradebook."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from random import Random
from typing import Any

from autograder.checks.assignment import HIDDEN, KitError
from autograder.engine import events
from autograder.engine.job import Files
from autograder.engine.pools import LocalPool

from .course import Course
from .grading import Progress
from .pages import page

MOST_REPLAYS, MOST_TESTS_SHOWN = 60, 100


def host(course: Course, event: str, name: str | None) -> str:
    """The assignment that has this event."""
    hosts = [
        n for n in course.assignments() if (course.source(n) / HIDDEN / f"{event}.py").exists()
    ]
    if name in hosts or (name is None and len(hosts) == 1):
        return name or hosts[0]
    raise KitError(
        f"Name an assignment that has {HIDDEN}/{event}.py: {', '.join(hosts) or 'none do'}."
    )


class Field:
    """An assignment's submitters, under the names by which a page shows them."""

    def __init__(self, course: Course, name: str, anonymous: bool) -> None:
        self._course, self.assignment = course, name
        students = course.students(name)
        if not students:
            raise KitError(f"Nobody has submitted {name}. Run: autograder import {name} PATH")
        numbers = Random().sample(range(1, len(students) + 1), len(students))
        labels = [f"Student {number}" for number in numbers] if anonymous else students
        self._students = dict(zip(labels, students, strict=True))
        self.names, self._anonymous = list(labels), anonymous

    def files(self, name: str) -> Files:
        return self._course.submission(self.assignment, self._students[name])[0]

    def reasons(self, absent: dict[str, str]) -> list[tuple[str, str]]:
        """A reason can quote a file name, which can be the student's own."""
        return sorted(
            (name, "left out" if self._anonymous else why) for name, why in absent.items()
        )


@dataclass
class Standing:
    name: str
    games: int = 0
    wins: int = 0
    shared: int = 0
    expelled: int = 0
    replay: dict[str, Any] | None = None


def tournament(
    field: Field, pool: LocalPool, seats: int, rounds: int, seed: int, progress: Progress
) -> str:
    excuses = pool.map(events.try_out, map(field.files, field.names))
    absent = {name: why for name, why in zip(field.names, excuses, strict=True) if why}
    standings = {name: Standing(name) for name in field.names if name not in absent}
    if not standings:
        raise KitError("No submission has a working strategy. Import some, and try again.")
    chance, tables = Random(seed), []
    house = [f"House player {number}" for number in range(1, -len(standings) % seats + 1)]
    for _ in range(rounds):
        order = chance.sample([*standings, *house], len(standings) + len(house))
        deal = chance.randrange(10**9)  # all tables of a round get the same tiles
        tables += [(order[i : i + seats], deal) for i in range(0, len(order), seats)]
    progress.begin(len(tables))
    seated = (({n: None if n in house else field.files(n) for n in t}, deal) for t, deal in tables)
    for games in pool.map(events.play_table, seated):
        for game in games:
            for name in standings.keys() & set(game["players"]):
                _credit(standings[name], game)
        progress.advance()
    ranking = sorted(standings.values(), key=lambda s: (-s.wins, -s.shared, s.expelled))
    return page(
        "tournament", name=field.assignment, ranking=ranking, most_replays=MOST_REPLAYS,
        rounds=rounds, seed=seed, seats=seats, absent=field.reasons(absent),
    )  # fmt: skip


def _credit(standing: Standing, game: dict[str, Any]) -> None:
    first = game["ranks"][0] if game["ranks"] else []
    won = first == [standing.name]
    if standing.replay is None or (won and not standing.wins):
        standing.replay = game
    standing.games += 1
    standing.wins += won
    standing.shared += standing.name in first and not won
    standing.expelled += standing.name in game["expelled"]


def testfest(field: Field, pool: LocalPool, progress: Progress) -> str:
    progress.begin(2 * len(field.names))
    tests, authors, absent = {}, defaultdict(list), {}
    collected = pool.map(events.collect_tests, map(field.files, field.names))
    for name, (valid, problem) in zip(field.names, collected, strict=True):
        for description, test in dict(valid).items():
            tests[description] = test
            authors[description].append(name)
        if problem:
            absent[name] = f"tests: {problem}"
        progress.advance()
    if not tests:
        raise KitError("No submission has a valid test. Import some, and try again.")
    cases, faults = list(tests.values()), {}
    outcomes = pool.map(events.run_tests, ((field.files(name), cases) for name in field.names))
    for name, outcome in zip(field.names, outcomes, strict=True):
        if isinstance(outcome, str):
            absent[name] = "; ".join(filter(None, [absent.get(name), f"code: {outcome}"]))
        else:
            faults[name] = outcome
        progress.advance()
    found = Counter(number for failed in faults.values() for number in failed)
    best = sorted(range(len(cases)), key=lambda number: -found[number])[:MOST_TESTS_SHOWN]
    pictures, descriptions = pool.map(events.picture, [cases[n] for n in best]), list(tests)
    rows = [
        {"number": n, "text": descriptions[n], "authors": authors[descriptions[n]], "picture": svg}
        for n, svg in zip(best, pictures, strict=True)
    ]
    columns = sorted(
        ((name, failed) for name, failed in faults.items() if failed), key=lambda c: -len(c[1])
    )
    return page(
        "testfest", name=field.assignment, rows=rows, columns=columns, found=found,
        tests=len(cases), harnesses=len(faults), absent=field.reasons(absent),
    )  # fmt: skip
