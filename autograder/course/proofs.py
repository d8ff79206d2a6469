"""The evidence that an assignment's marks can be trusted."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from autograder.engine.job import Files, Job, Master, Result
from autograder.engine.pools import LocalPool
from autograder.engine.stubs import paying_constants
from autograder.submissions.cells import grade_id, is_test, marking

from .answers import Answers
from .leaks import leaks
from .readable import SETTING
from .submitting import model_job, submission


class Proof(NamedTuple):
    claim: str
    problems: list[str]
    warnings: Sequence[str] = ()


def troubles_of(model: Result) -> str:
    return (
        f"When the model answer ran, {'; '.join(model.troubles[:5])}. Install a missing package, "
        f"name a folder in {SETTING}, or grade with --confinement off."
    )


def shortfall(master: Master, result: Result) -> str | None:
    """Why a right answer did not earn everything, if it did not."""
    who = result.student[0].upper() + result.student[1:]
    if not result.status.has_marks:
        return f"{who} could not be graded: {' '.join(result.notes).rstrip('.')}."
    lost = [
        f"{grade_id(cell)} ({score:g} of {marking(cell)['points']:g})"
        for name, notebook in master.notebooks.items()
        for cell in notebook["cells"]
        if is_test(cell)
        and (score := result.notebooks[name].scores[grade_id(cell) or ""] or 0)
        < marking(cell)["points"]
    ]
    failed = [c for checks in result.checks.values() for c in checks if c["status"] != "passed"]
    if failed:
        values = (
            failed[0]["expected"]
            and f"Expected {failed[0]['expected']}, got {failed[0]['actual']}."
        )
        words = [f"{who} fails {failed[0]['id']}.", failed[0]["message"], values, *result.doubts]
        return " ".join(filter(None, words))
    return f"{who} loses marks in {', '.join(lost)}." if lost else None


def basic_proofs(master: Master, source: Files, pool: LocalPool) -> Iterator[Proof]:
    """What must hold of the marks before a release."""
    model, blank = model_job(master, source), Job("blank", submission(master, {}))
    results = {result.student: result for result in pool.grade([model, blank])}
    problem = shortfall(master, results[model.student])
    warnings = [troubles_of(results[model.student])] if results[model.student].troubles else []
    yield Proof("The model answer earns everything", [problem] if problem else [], warnings)
    empty = results[blank.student]
    earned = [
        f"The blank notebook earns {score:g} in {name}."
        for graded in empty.notebooks.values()
        for name, score in graded.scores.items()
        if score
    ]
    yield Proof(
        "The blank notebook earns nothing", earned if empty.status.has_marks else empty.notes
    )


def leak_proof(master: Master, source: Files) -> Proof:
    return Proof("The release leaks nothing", list(leaks(master, source)))


def bug_results(master: Master, answers: Answers, pool: LocalPool) -> dict[str, Result]:
    jobs = [Job(bug.name, submission(master, answers.with_bug(bug))) for bug in answers.bugs]
    return {result.student: result for result in pool.grade(jobs)}


def suite_proofs(master: Master, answers: Answers, pool: LocalPool) -> Iterator[Proof]:
    """That the suites accept every right answer, and no wrong one."""
    if cells := answers.alternative():
        (result,) = pool.grade([Job("hidden/alternative.py", submission(master, cells))])
        problem = shortfall(master, result)
        yield Proof("A second right answer earns everything", [problem] if problem else [])
    results, missed = bug_results(master, answers, pool), []
    for bug in answers.bugs:
        statuses = {check["status"] for check in results[bug.name].checks.get(bug.question, [])}
        if "failed" not in statuses:  # a bug that does not even load would be "not attempted"
            missed.append(f"No check of {bug.question} fails on “{bug.name}”.")
    yield Proof(f"All {len(answers.bugs)} seeded bugs are caught", missed)
    model = submission(master, answers.cells)
    futures = {q: pool.submit(paying_constants, (q, model)) for q in answers.assignment.questions}
    paying = [
        f"Returning {constant[:60]} passes a check of {question}. Have each check ask twice."
        for question, future in futures.items()
        for constant in future.result()
    ]
    yield Proof("A stub that returns a constant earns nothing", paying)
