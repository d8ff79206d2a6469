"""The evidence that an assignment's marks can be trusted."""

import ast
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from statistics import mean
from typing import NamedTuple

from autograder.checks.assignment.outline import statements
from autograder.checks.results import CheckStatus
from autograder.course.answers import Answers
from autograder.course.folder import Course
from autograder.course.own_submissions import (
    bug_results,
    obstacles_of,
    shortfall,
    submission,
    ungraded,
)
from autograder.course.seeded_bugs import keep_bugs
from autograder.course.versions import Versions
from autograder.engine.pools import LocalPool, Pool
from autograder.errors import KitError
from autograder.model import Job, Master

from .given_answers import answers_given
from .leaks import files_in, leaks
from .lost_names import lost_names
from .oversights import checks_that_never_run
from .personal import SAMPLE, earnings_across, ready_to_release, troubles, try_version
from .rehearsal import (
    checks_that_cannot_run,
    errors_in,
    troubles_of_the_blank,
    troubles_of_the_model,
)
from .release import release_zip, released_files
from .stubs import PLAIN, described, paying_stubs, stubbed
from .supplying import with_release_notes

_STUBS = "A stub that prints, or returns a constant, earns little"
_LARGE_PART = 0.5  # of a question
_MEND_A_LEAK = "Remove each from the source. If students should have a file, add --allow FILE."


class Proof(NamedTuple):
    claim: str
    problems: list[str]
    warnings: Sequence[str] = ()


def proofs(
    course: Course, master: Master, thorough: bool, unproven: bool, allowed: Sequence[str]
) -> Iterator[Proof]:
    """Those that `release` needs, and if `thorough`, the rest of `verify`'s."""
    _require_plain_checks(master)
    source = course.source(master.name)
    master = with_release_notes(master, source)
    with LocalPool(master) as pool:
        if lost := list(lost_names(master)):
            yield Proof("The tests have every name that they use", lost)
        if not unproven:
            yield from basic_proofs(master, pool)
        yield leak_proof(master, allowed, pool)
        if thorough:
            yield student_proof(master)
            if master.has_suites:
                yield from suite_proofs(master, Answers(source), pool)
            else:
                yield stub_proof(master, pool)
        elif master.has_suites:
            yield zip_proof(master)
        if thorough and master.template:
            yield from version_proofs(master, Versions(course, master), allowed, pool)


def basic_proofs(master: Master, pool: Pool) -> Iterator[Proof]:
    """What must hold of the marks before a release."""
    jobs = [master.model_job(), Job("blank", submission(master, {}))]
    results = {result.student: result for result in pool.grade(jobs)}
    model, blank = (results[job.student] for job in jobs)

    problems = shortfall(master, model)
    if problems and not master.has_suites:
        problems += errors_in(model, "The model answer")
    warnings = [obstacles_of(model)] if model.obstacles else []
    warnings += checks_that_never_run(master)
    yield Proof("The model answer earns everything", problems, warnings)

    earned = [
        f"The blank notebook earns {score:g} in {name}."
        for graded in blank.notebooks.values()
        for name, score in graded.scores.items()
        if score
    ]
    problems = earned if blank.status.has_marks else blank.notes
    yield Proof("The blank notebook earns nothing", problems)


def leak_proof(master: Master, allowed: Sequence[str], pool: Pool) -> Proof:
    for name in set(allowed) - released_files(master).keys():
        raise KitError(f"--allow names {name}, which is not a file of the release.")
    archive = release_zip(master)
    findings = leaks(master, archive, allowed)
    findings += answers_given(master, files_in(master, archive, allowed), pool)
    problems = [finding.words for finding in findings if finding.refused]
    warnings = [finding.words for finding in findings if not finding.refused]
    claim = "The release leaks nothing"
    if problems:
        problems.append(_MEND_A_LEAK)
    elif warnings:
        claim += ", apart from what follows"
    if allowed:
        claim += f" (not searched: {', '.join(allowed)})"
    return Proof(claim, problems, warnings)


def zip_proof(master: Master) -> Proof:
    problems = list(checks_that_cannot_run(master))
    if problems:
        problems += ["A public check can use only what is released, and so nothing in hidden/."]
    return Proof("The zip's checks run", problems)


def student_proof(master: Master) -> Proof:
    problems = [*troubles_of_the_blank(master), *troubles_of_the_model(master)]
    return Proof("The zip works on a student's machine", problems)


def stub_proof(master: Master, pool: Pool) -> Proof:
    """For a notebook of plain tests. A suite's checks are tried one by one, in `suite_proofs`."""
    jobs = [
        Job(stub, submission(master, partial(stubbed, body=f"return {stub}"))) for stub in PLAIN
    ]
    blank = Job("", submission(master, {}))
    results = {result.student: result for result in pool.grade([blank, *jobs])}
    if untried := ungraded(results.values()):
        return Proof(_STUBS, untried)
    earned: dict[str, dict[str, float]] = {}
    for stub in PLAIN:
        for cell, score in results[stub].scores.items():
            if score > results[""].scores.get(cell, 0):
                earned.setdefault(cell, {})[stub] = score
    points = {
        cell.grade_id: cell.points for book in master.notebooks.values() for cell in book.tests
    }
    return _what_stubs_earn(earned, points)


def _what_stubs_earn(earned: dict[str, dict[str, float]], points: dict[str, float]) -> Proof:
    """With one case to a check, some constant is bound to pass one."""
    problems, warnings = [], []
    for name, scores in earned.items():
        for stub, score in scores.items():
            words = f"{described(stub)} earns {score:g} of {points[name]:g} in {name}."
            if score >= _LARGE_PART * points[name]:
                problems.append(f"{words} Have a check ask twice, or add other cases.")
            elif stub == max(scores, key=scores.__getitem__):
                warnings.append(words)
    return Proof(_STUBS, problems, warnings)


def suite_proofs(master: Master, answers: Answers, pool: Pool) -> Iterator[Proof]:
    """That the suites accept every right answer, and no wrong one."""
    if cells := answers.alternative():
        (result,) = pool.grade([Job("hidden/alternative.py", submission(master, cells))])
        yield Proof("A second right answer earns everything", shortfall(master, result))
    if answers.bugs:
        yield bug_proof(master, answers, pool)
    model = submission(master, answers.cells)
    found = pool.map(paying_stubs, [(question, model) for question in master.questions])
    points = {name: question.points for name, question in master.questions.items()}
    yield _what_stubs_earn(dict(zip(master.questions, found, strict=True)), points)


def bug_proof(master: Master, answers: Answers, pool: Pool) -> Proof:
    results = bug_results(master, answers, pool)
    keep_bugs(master, answers, results)
    names = Counter(bug.name for bug in answers.bugs)
    problems = [f"{n} bugs are called “{name}”. Rename them." for name, n in names.items() if n > 1]
    problems += ungraded(results.values())
    for bug in (bug for bug in answers.bugs if results[bug.name].status.has_marks):
        checks = results[bug.name].checks.get(bug.question, [])
        # Not just any that does not pass: a bug that does not even load is "not attempted".
        if not any(check.status is CheckStatus.FAILED for check in checks):
            problems.append(f"No check of {bug.question} fails on “{bug.name}”.")
    return Proof(f"All {len(answers.bugs)} seeded bugs are caught", problems)


def version_proofs(
    master: Master, versions: Versions, allowed: Sequence[str], pool: Pool
) -> Iterator[Proof]:
    """On a sample. `release` tries every version that it gives out."""
    sample = [versions.sample(f"sample {number}") for number in range(SAMPLE)]
    outcomes = list(zip(sample, pool.map(try_version, sample), strict=True))
    problems = [problem for outcome in outcomes for problem in troubles(*outcome)]
    if not problems:
        own = ready_to_release(master, *outcomes[0])
        findings = leaks(own, release_zip(own), allowed)
        problems = [*(it.words for it in findings if it.refused), *troubles_of_the_model(own)]
    claim = f"In {SAMPLE} versions, the model answer earns everything and the blank nothing"
    yield Proof(claim, problems[:6])
    if not problems:
        sample = [replace(version, model_run=tried.run) for version, tried in outcomes]
        yield _what_a_copy_earns(master, earnings_across(master, sample, pool))


def _what_a_copy_earns(master: Master, earned: list[dict[str, float]]) -> Proof:
    points = {name: question.points for name, question in master.questions.items()}
    totals = [sum(scores.get(name, 0) for name in points) for scores in earned]
    claim = (
        f"One version's answer earns {mean(totals):.3g} of {sum(points.values()):g} checked points "
        f"on another, on average (from {min(totals):.3g} to {max(totals):.3g})"
    )
    same = [name for name in points if all(it.get(name) == points[name] for it in earned)]
    warnings = [f"A copied answer earns everything in {', '.join(same)}."] if same else []
    return Proof(claim, [], warnings)


def _require_plain_checks(master: Master) -> None:
    """To stock nbgrader, a test cell's last value is its mark."""
    for cell in (cell for notebook in master.notebooks.values() for cell in notebook.tests):
        name = cell.grade_id
        last = "".join(map(ast.unparse, statements(cell.source)[-1:]))
        call = rf"([\w.]+\.)?check\((question=)?{re.escape(repr(name))}\)"
        if name in master.questions and not re.fullmatch(call, last):
            raise KitError(
                f"The test cell {name} must end with check({name!r}), which gives its mark. "
                "Put any other statement above that."
            )
