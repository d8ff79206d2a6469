"""What `verify` prints about mutants of the model answer."""

from autograder.model import Master

from .console import progress_bar, say, warn


def offer_mutants(master: Master, most: int) -> None:
    from autograder.authoring.survivors import bug_entry, try_mutants

    with progress_bar("Grading mutants") as progress:
        trial = try_mutants(master, most, progress)
    if not trial.made:
        return say("No mutants could be made of the model answer.")
    sampled = trial.tried < trial.made
    tried = f"a fixed sample of {trial.tried} of the" if sampled else "all"
    say(
        f"Graded {tried} {trial.made} mutants of the model answer: {trial.caught} caught, "
        f"{len(trial.survivors)} not caught"
        + f", {len(trial.undecided)} with no mark" * bool(trial.undecided)
        + "."
        + f" For the rest, add: --mutants {trial.made}" * sampled
    )
    for candidate, why in trial.undecided:
        warn(f"No mark for this mutant in {candidate.question}: {candidate.mutant.words} ({why})")
    if trial.survivors:
        say("These earn everything. Some may be right answers; for a wrong one, add a check.")
    if trial.survivors and master.has_suites:
        say("Then copy its entry to hidden/bugs.toml, and give it a name that students may read.")
    for survivor in trial.survivors:
        mutant = survivor.mutant
        place = f"line {mutant.line + 1} of {survivor.cell.grade_id}"
        say(f"\n# {survivor.question}, {place}: {mutant.words}", "bold")
        if entry := bug_entry(master, survivor):
            say(entry.strip())
    if trial.survivors:
        say()
