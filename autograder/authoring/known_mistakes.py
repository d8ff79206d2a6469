"""Work out how the visible checks fail on each seeded bug, so that a notebook can name it."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from autograder.checks.assignment.settings import HIDDEN, Assignment
from autograder.checks.report import release_notes
from autograder.checks.report.release_notes import ReleaseNotes
from autograder.checks.suites.suite import Suite
from autograder.course.answers import Answers
from autograder.course.own_submissions import bug_results, ungraded
from autograder.engine.pools import LocalPool
from autograder.errors import KitError
from autograder.files import digest, save
from autograder.library import using_games
from autograder.model import Master


def with_known_mistakes(master: Master, folder: Path) -> Master:
    """The master with up-to-date release notes, which are saved in its source folder too."""
    notes = ReleaseNotes.load(folder)
    made_from = digest({master.source_digest: master.code_digest.encode()})
    if not notes or notes.made_from == made_from:
        return master
    answers, found = Answers(folder), defaultdict(list)
    with LocalPool(_quicker(master, folder) if answers.bugs else master) as pool:
        results = bug_results(master, answers, pool)
    for problem in ungraded(results.values()):
        raise KitError(problem)
    for bug in answers.bugs:
        for key in filter(None, map(release_notes.signature, results[bug.name].checks.values())):
            found[key].append([bug.question, bug.name])
    mistakes = dict(release_notes.entry(key, bugs) for key, bugs in found.items())
    stored = notes._replace(mistakes=mistakes, made_from=made_from).to_bytes()
    save(folder / release_notes.FILE, stored)
    return replace(master, kit=master.kit | {release_notes.FILE: stored})


def _quicker(master: Master, folder: Path) -> Master:
    """Without its hidden checks, unless a question has no others."""
    with using_games(master.games):
        if not all(Suite(Assignment.load(folder)).checks.values()):
            return master
    public = {n: data for n, data in master.source.items() if not n.startswith(f"{HIDDEN}/test_")}
    return replace(master, source=public)
