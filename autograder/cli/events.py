"""Commands for class events, which never affect marks."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from autograder.files import save
from autograder.model import Progress, Settings

from .common import group, here, output_option, page_path
from .confinement import confinement_option, confining
from .console import progress_bar, say

if TYPE_CHECKING:
    from autograder.engine.pools import Pool
    from autograder.events.entrants import Entrants

_anonymous_option = click.option(
    "--anonymous", is_flag=True, help="Number students, not name them."
)


@contextmanager
def _event(
    event: str, name: str | None, confinement: str | None, anonymous: bool
) -> Iterator[tuple["Entrants", "Pool", Any, Progress]]:
    from autograder.course.master import load_master
    from autograder.engine.pools import LocalPool
    from autograder.events.entrants import Entrants, host
    from autograder.events.workers import setting
    from autograder.gradebook.dispatch import announce_protections

    course = here()
    entrants = Entrants(course, host(course, event, name), anonymous)
    settings = Settings(confinement=confining(course, confinement))
    master = load_master(course, entrants.assignment, settings)
    with LocalPool(master) as pool, progress_bar("Running") as progress:
        ((seats, protections),) = pool.map(setting, [(event, "SEATS")])
        announce_protections(protections, progress)
        yield entrants, pool, seats, progress


def _publish(html: str, output: Path) -> None:
    save(output, html)
    say(f"Open {output}. No mark has changed.")


@group.command()
@click.argument("name", required=False)
@click.option("--rounds", type=click.IntRange(1), default=6, show_default=True)
@click.option("--seed", type=int, default=0, show_default=True)
@_anonymous_option
@confinement_option
@output_option("reports/tournament.html, or tournament-anonymous.html")
def tournament(
    name: str | None, rounds: int, seed: int, output: Path | None, **options: Any
) -> None:
    """Let the submitted strategies play seeded games, for a leaderboard with replays.

    Example: autograder tournament tsuro-referee --rounds 10
    """
    from autograder.events.tournament import tournament_page

    with _event("tournament", name, **options) as (entrants, pool, seats, progress):
        html = tournament_page(entrants, pool, seats, rounds, seed, progress)
    _publish(html, output or page_path("tournament", options["anonymous"]))


@group.command()
@click.argument("name", required=False)
@_anonymous_option
@confinement_option
@output_option("reports/testfest.html, or testfest-anonymous.html")
def testfest(name: str | None, output: Path | None, **options: Any) -> None:
    """Run every valid student-written test on every student's harness.

    Example: autograder testfest tsuro-board
    """
    from autograder.events.testfest import testfest_page

    with _event("testfest", name, **options) as (entrants, pool, _, progress):
        html = testfest_page(entrants, pool, progress)
    _publish(html, output or page_path("testfest", options["anonymous"]))
