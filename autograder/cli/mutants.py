"""What `verify` prints about mutants of the model answer."""

from importlib.util import find_spec
from typing import TYPE_CHECKING

from autograder.model import Master

from .console import progress_bar, say, warn

if TYPE_CHECKING:
    from autograder.authoring.survivors import Probe


def offer_mutants(master: Master, most: int) -> None:
    if not find_spec("cosmic_ray"):
        warn(
            "No mutants were tried, since that needs the extra `mutants`. "
            'Run, in the kit\'s folder: python -m pip install ".[mutants]"'
        )
        return
    from autograder.authoring.survivors import bug_entry, try_mutants
    from autograder.checks.report.cell_names import cell_name

    with progress_bar("Grading mutants") as progress:
        probe = try_mutants(master, most, progress)
    say(_tally(probe))
    for candidate, why in probe.undecided:
        warn(f"No mark for this mutant in {candidate.question}: {candidate.mutant.words} ({why})")
    if not probe.survivors:
        return
    say("These earn everything. Some may be right answers; for a wrong one, add a check.")
    if master.has_suites:
        say("Then copy its entry to hidden/bugs.toml, and give it a name that students may read.")
    for survivor in probe.survivors:
        cells = next(each for each in master.model.values() if survivor.cell in each)
        mutant = survivor.mutant
        place = f"line {mutant.line + 1} of {cell_name(survivor.cell, cells)}"
        say(f"\n# {survivor.question}, {place}: {mutant.words}", "bold")
        if entry := bug_entry(master, survivor):
            say(entry.strip())
    say()


def _tally(probe: "Probe") -> str:
    if not probe.made:
        return "No mutants could be made of the model answer."
    outcome = f"{probe.caught} caught, {len(probe.survivors)} not caught"
    if probe.undecided:
        outcome += f", {len(probe.undecided)} with no mark"
    if probe.tried == probe.made:
        return f"Graded all {probe.made} mutants of the model answer: {outcome}."
    return (
        f"Graded a fixed sample of {probe.tried} of the {probe.made} mutants of the model answer: "
        f"{outcome}. For the rest, add: --mutants {probe.made}"
    )
