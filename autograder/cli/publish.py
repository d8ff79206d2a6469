"""Choose what students can do with an assignment on JupyterHub."""

import click

from .common import group, here
from .console import say


@group.command()
@click.argument("name")
@click.option(
    "--marks/--no-marks", default=None, help="Release final marks and feedback, or take them back."
)
@click.option(
    "--attempts",
    type=click.IntRange(0),
    metavar="N",
    help="Until then, show each student the hidden results of N hand-ins.",
)
@click.option("--withdraw", is_flag=True, help="Hide the assignment again. Hand-ins are kept.")
def publish(name: str, marks: bool | None, attempts: int | None, withdraw: bool) -> None:
    """Let students fetch a released assignment and hand it in, through `autograder serve`.

    An option that is not given stays as it was.

    Example: autograder publish bounty --attempts 3
    """
    from autograder.hub import publication

    if withdraw and (marks is not None or attempts is not None):
        raise click.UsageError("Give --withdraw alone.")
    now = publication.publish(here(), name, marks, attempts, withdraw)
    if now is None:
        say(f"Students no longer see {name}. What they handed in is kept.")
    elif now.marks:
        say(
            f"The marks of {name} are released. A student sees theirs once it is final and their "
            "due date has passed, and can hand in only before that date."
        )
    else:
        early = f", and the hidden results of {now.attempts} hand-in(s)" if now.attempts else ""
        say(f"Students can fetch {name} and hand it in. They see the public results{early}.")
        say(f"To release the marks: autograder publish {name} --marks")
