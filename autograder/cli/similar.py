"""The command that looks for copying."""

from pathlib import Path

import click

from autograder.files import save

from .common import group, here, output_option
from .console import progress_bar, say, show_table, shown, some, warn

MOST_PRINTED = 10


@group.command()
@click.argument("name")
@click.option(
    "--past",
    metavar="DIR",
    multiple=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="An earlier year's course, or any folder of its notebooks. Repeat it for more years.",
)
@click.option(
    "--top",
    type=click.IntRange(min=1),
    default=30,
    show_default=True,
    help="How many pairs to show side by side.",
)
@output_option("reports/NAME-similar.html")
def similar(name: str, past: tuple[Path, ...], top: int, output: Path | None) -> None:
    """Write a page of the most alike submissions, side by side. It changes no mark.

    Example: autograder similar bounty --past ../last-year
    """
    from autograder.similarity.comparison import compare
    from autograder.similarity.page import similarity_page

    with progress_bar("Reading submissions") as progress:
        found = compare(here(), name, past, progress)
    save(output := output or Path("reports", f"{name}-similar.html"), similarity_page(found, top))
    pairs = [pair for pair in found.pairs if pair.stands_out]
    say(f"Submissions compared: {len(found.works)}. Pairs that stand out: {len(pairs) or 'none'}.")
    if pairs:
        rows = [(p.first.name, p.second.name, round(p.points)) for p in pairs[:MOST_PRINTED]]
        show_table(["Work", "Is like", "Points"], rows)
    elif found.pairs:
        say("The page shows the most alike pairs all the same.")
    for line in found.cautions + found.notes:
        say(line)
    if found.too_short:
        say(f"Too short to tell: {some([work.name for work in found.too_short])}")
    for whose, why in found.left_out:
        warn(f"Not compared: {whose}: {why}")
    say(f"Likeness is not proof, and no mark was changed. Read the work in {shown(output)}")
