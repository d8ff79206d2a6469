"""Work out how the visible checks fail on each seeded bug, so that a notebook can name it."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from autograder.checks.assignment.outline import statements
from autograder.checks.assignment.settings import HIDDEN, Assignment
from autograder.checks.report import release_notes
from autograder.checks.report.release_notes import ReleaseNotes
from autograder.checks.suites.markers import worth_of
from autograder.checks.suites.suite import Suite
from autograder.course.answers import Answers
from autograder.course.own_submissions import bug_results, submission, ungraded
from autograder.engine.pools import LocalPool
from autograder.errors import KitError
from autograder.files import digest, save
from autograder.library import using_games
from autograder.model import Job, Master

from .helpers import functions_in


def with_known_mistakes(master: Master, folder: Path) -> Master:
    """The master with up-to-date release notes, which are saved in its source folder too."""
    notes = ReleaseNotes.load(folder)
    made_from = digest({master.source_digest: master.code_digest.encode()})
    if master.template or not notes or notes.made_from == made_from:
        return master
    answers, found = Answers(folder), defaultdict(list)
    with LocalPool(_quicker(master, folder) if answers.bugs else master) as pool:
        results = bug_results(master, answers, pool)
        emptied = list(pool.grade(_with_a_function_emptied(master, answers)))
    for problem in ungraded(results.values()):
        raise KitError(problem)
    for bug in answers.bugs:
        for key in filter(None, map(release_notes.signature, results[bug.name].checks.values())):
            found[key].append([bug.question, bug.name])
    # If a bug fails just as code that does nothing would, those failures do not single it out.
    for result in emptied:
        for checks in result.checks.values():
            found.pop(release_notes.signature(checks), None)
    mistakes = dict(release_notes.entry(key, bugs) for key, bugs in found.items())
    stored = notes._replace(mistakes=mistakes, made_from=made_from).to_bytes()
    save(folder / release_notes.FILE, stored)
    return replace(master, kit=master.kit | {release_notes.FILE: stored})


def _with_a_function_emptied(master: Master, answers: Answers) -> Iterator[Job]:
    """The model answer, once for each function that has a seeded bug."""
    for cell, source in answers.cells.items():
        body = statements(source)
        for function in functions_in(body):
            text = ast.get_source_segment(source, function) or ""
            if any(bug.old in text for bug in answers.bugs):
                function.body.insert(0, ast.Return())
                cells = answers.cells | {cell: ast.unparse(ast.Module(body, []))}
                del function.body[0]
                yield Job(f"{cell}-{function.lineno}", submission(master, cells), is_for_staff=True)


def _quicker(master: Master, folder: Path) -> Master:
    """Without its hidden checks, unless a question has no others that pay."""
    with using_games(master.games):
        questions = Suite(Assignment.load(folder)).checks.values()
    if not all(any(worth_of(check).weight for check in checks) for checks in questions):
        return master
    public = {n: data for n, data in master.source.items() if not n.startswith(f"{HIDDEN}/test_")}
    return replace(master, source=public)
