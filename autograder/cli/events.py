"""Commands for class events, which never affect marks."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .common import confinement_option, group, here, output_option, page_path, progress_bar, say

if TYPE_CHECKING:
    from autograder.course.events import Field
    from autograder.course.grading import Progress
    from autograder.engine.pools import LocalPool

_anonymous_option = click.option(
    "--anonymous", is_flag=True, help="Number students, not name them."
)


@contextmanager
def _event(
    event: str, name: str | None, confinement: str, anonymous: bool
) -> Iterator[tuple["Field", "LocalPool", Any, "Progress"]]:
    from autograder.course.events import Field, host
    from autograder.course.grading import announce_protections
    from autograder.course.master import load_master, with_engine
    from autograder.engine.events import setting
    from autograder.engine.job import Settings
    from autograder.engine.pools import LocalPool

    course = here()
    field = Field(course, host(course, event, name), anonymous)
    settings = Settings(confine=confinement != "off", require_confinement=confinement == "require")
    master = load_master(course, field.assignment, settings)
    with LocalPool(with_engine(master, None)[0]) as pool, progress_bar("Running") as progress:
        ((seats, protections),) = pool.map(setting, [(event, "SEATS")])
        announce_protections(protections, progress)
        yield field, pool, seats, progress


def _publish(html: str, output: Path) -> None:
    from autograder.course.course import save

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
    from autograder.course import events

    with _event("tournament", name, **options) as (field, pool, seats, progress):
        html = events.tournament(field, pool, seats, rounds, seed, progress)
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
    from autograder.course import events

    with _event("testfest", name, **options) as (field, pool, _, progress):
        html = events.testfest(field, pool, progress)
    _publish(html, output or page_path("testfest", options["anonymous"]))
