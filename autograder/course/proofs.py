"""The evidence that an assignment's marks can be trusted."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from autograder.checks.assignment import KitError
from autograder.engine.job import Files, Job, Master, Result
from autograder.engine.pools import LocalPool
from autograder.engine.stubs import PLAIN, described, paying_constants
from autograder.submissions.cells import grade_id, is_test, marking

from .answers import Answers
from .leaks import leaks
from .readable import SETTING
from .rehearsal import rehearse
from .release import release_zip, released_files
from .submitting import model_job, stubbed, submission, with_answers

_STUBS = "A stub that prints, or returns a constant, earns nothing"


class Proof(NamedTuple):
    claim: str
    problems: list[str]
    warnings: Sequence[str] = ()


def troubles_of(model: Result) -> str:
    return (
        f"When the model answer ran, {'; '.join(model.troubles[:5])}. Install a missing package, "
        f"name a folder in {SETTING}, or grade with --confinement off."
    )


def shortfall(master: Master, result: Result) -> list[str]:
    """Each way in which a right answer did not earn everything."""
    who = result.student[0].upper() + result.student[1:]
    if not result.status.has_marks:
        return [f"{who} could not be graded: {' '.join(result.notes).rstrip('.')}."]
    lost = [
        f"{grade_id(cell)} ({score:g} of {marking(cell)['points']:g})"
        for name, notebook in master.notebooks.items()
        for cell in notebook["cells"]
        if is_test(cell)
        and (score := result.notebooks[name].scores[grade_id(cell) or ""] or 0)
        < marking(cell)["points"]
    ]
    failed = [c for checks in result.checks.values() for c in checks if c["status"] != "passed"]
    fails = [
        " ".join(filter(None, [f"{who} fails {c['id']}.", c["message"], _values_in(c)]))
        for c in failed
    ]
    unexplained = [f"{who} loses marks in {', '.join(lost)}."] if lost and not fails else []
    return [*fails, *unexplained]


def _values_in(check: dict[str, Any]) -> str:
    return f"Expected {check['expected']}, got {check['actual']}." if check["expected"] else ""


def basic_proofs(master: Master, source: Files, pool: LocalPool) -> Iterator[Proof]:
    """What must hold of the marks before a release."""
    model, blank = model_job(master, source), Job("blank", submission(master, {}))
    results = {result.student: result for result in pool.grade([model, blank])}
    problems = shortfall(master, results[model.student])
    warnings = [troubles_of(results[model.student])] if results[model.student].troubles else []
    yield Proof("The model answer earns everything", problems, warnings)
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


def leak_proof(master: Master, allowed: Sequence[str]) -> Proof:
    for name in set(allowed) - released_files(master).keys():
        raise KitError(f"--allow names {name}, which is not a file of the release.")
    findings = leaks(master, release_zip(master), allowed)
    problems = [finding.words for finding in findings if finding.refused]
    advice = "Remove each from the source. If students should have a file, add --allow FILE."
    warnings = [finding.words for finding in findings if not finding.refused]
    claim = "The release leaks nothing" + ", apart from what follows" * bool(
        warnings and not problems
    )
    claim += f" (not searched: {', '.join(allowed)})" * bool(allowed)
    return Proof(claim, [*problems, advice] if problems else [], warnings)


def student_proof(master: Master) -> Proof:
    archive = release_zip(master)
    blank = rehearse(master, archive, "The blank", submission(master, {}), right=False)
    answers = with_answers(master, lambda model, blank: model)
    model = rehearse(master, archive, "The model answer", answers, right=True)
    return Proof("The zip works on a student's machine", [*blank, *model])


def stub_proof(master: Master, pool: LocalPool) -> Proof:
    """For a notebook of plain tests. A suite's checks are tried one by one, in `suite_proofs`."""
    jobs = [
        Job(stub, with_answers(master, partial(stubbed, body=f"return {stub}"))) for stub in PLAIN
    ]
    blank = Job("", submission(master, {}))
    results = {result.student: result for result in pool.grade([blank, *jobs])}
    paying = [
        f"{described(stub)} earns {score:g} in {cell}. Have its test ask twice."
        for stub in PLAIN
        for cell, score in results[stub].scores.items()
        if score > results[""].scores.get(cell, 0)
    ]
    return Proof(_STUBS, paying)


def bug_results(master: Master, answers: Answers, pool: LocalPool) -> dict[str, Result]:
    jobs = [Job(bug.name, submission(master, answers.with_bug(bug))) for bug in answers.bugs]
    return {result.student: result for result in pool.grade(jobs)}


def suite_proofs(master: Master, answers: Answers, pool: LocalPool) -> Iterator[Proof]:
    """That the suites accept every right answer, and no wrong one."""
    if cells := answers.alternative():
        (result,) = pool.grade([Job("hidden/alternative.py", submission(master, cells))])
        yield Proof("A second right answer earns everything", shortfall(master, result))
    results, missed = bug_results(master, answers, pool), []
    for bug in answers.bugs:
        statuses = {check["status"] for check in results[bug.name].checks.get(bug.question, [])}
        if "failed" not in statuses:  # a bug that does not even load would be "not attempted"
            missed.append(f"No check of {bug.question} fails on “{bug.name}”.")
    yield Proof(f"All {len(answers.bugs)} seeded bugs are caught", missed)
    model = submission(master, answers.cells)
    futures = {q: pool.submit(paying_constants, (q, model)) for q in answers.assignment.questions}
    paying = [
        f"{described(constant)} passes a check of {question}. Have each check ask twice."
        for question, future in futures.items()
        for constant in future.result()
    ]
    yield Proof(_STUBS, paying)
