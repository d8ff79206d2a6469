"""The command that adds up a course."""

from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from autograder.errors import KitError
from autograder.files import save

from .common import group, here, output_option, require_csv
from .console import one_line, say, show_table, some, warn

if TYPE_CHECKING:
    from autograder.term.gathering import TermResult


@group.command()
@output_option("totals.csv")
@click.option("--so-far", is_flag=True, help="Leave out assignments that are not due yet.")
@click.option(
    "--student", metavar="WHO", help="Show the working for one student, and write nothing."
)
def totals(output: Path | None, so_far: bool, student: str | None) -> None:
    """Write one sheet for the course, by the weights and rules in nbgrader_config.py.

    A total that rests on a mark that is not final is empty, with the reason.

    Example: autograder totals
    """
    from autograder.course.people import People
    from autograder.term.gathering import term_totals
    from autograder.term.sheet import totals_csv

    if student and output:
        raise click.UsageError("Give --student or --output, not both.")
    output = output or Path("totals.csv")
    require_csv(output, "Totals")
    course = here()
    people = People(course)
    student = student and people.find(student)
    term = term_totals(course, so_far)
    for note in term.notes:
        warn(note)
    if student:
        say(one_line(people.label(student)))
        return _show_working(term, student)
    save(output, totals_csv(term, so_far))
    whose = defaultdict(list)
    for account in term.accounts:
        who = people.label(account.person[0])
        for why in account.total.why_empty:
            whose[f"No total ({why})"].append(who)
        for name, line in account.total.lines.items():
            if line.note.startswith("missing"):
                whose[f"Missing, so 0 for {name}"].append(who)
    for what, students in sorted(whose.items()):
        warn(f"{what}: {some(students)}.")
    given = sum(account.total.percent is not None for account in term.accounts)
    say(f"Wrote {given} totals, of {len(term.accounts)} students, to {output}.")


def _show_working(term: "TermResult", student: str) -> None:
    from autograder.term.sheet import WORKING, rounded, working

    account = next((account for account in term.accounts if account.person[0] == student), None)
    if account is None:
        raise KitError(f"There is no student {student!r}. The ids are in the sheet of totals.")
    rows = [
        [category.name, name, *working(account, name)]
        for category in term.scheme.categories
        for name in category.shares
    ]
    show_table(["Category", "Assignment", *map(str.capitalize, WORKING)], rows)
    if account.total.percent is None:
        return say(one_line(f"No total: {'; '.join(account.total.why_empty)}."))
    terms = [
        f"{rounded(line.counted)} / {account.tasks[name].out_of:g} × {rounded(line.weight, 4)}"
        for name in term.scheme.assignments
        if (line := account.total.lines[name]).weight
    ]
    say(f"Total: {' + '.join(terms)} = {rounded(account.total.percent)}")
