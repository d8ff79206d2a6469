"""The evidence that an assignment's marks can be trusted."""

import ast
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from autograder.cells import parse
from autograder.checks.results import CheckStatus
from autograder.course.answers import Answers
from autograder.course.own_submissions import (
    bug_results,
    obstacles_of,
    shortfall,
    submission,
    ungraded,
)
from autograder.course.seeded_bugs import keep_bugs
from autograder.engine.pools import LocalPool, Pool
from autograder.errors import KitError
from autograder.model import Job, Master

from .given_answers import answers_given
from .leaks import files_in, leaks
from .lost_names import lost_names
from .oversights import checks_that_never_run
from .rehearsal import errors_in, rehearse
from .release import release_zip, released_files
from .stubs import PLAIN, described, paying_stubs, stubbed
from .trying_the_zip import why_checks_do_not_run

_STUBS = "A stub that prints, or returns a constant, earns nothing"


class Proof(NamedTuple):
    claim: str
    problems: list[str]
    warnings: Sequence[str] = ()


def proofs(
    master: Master, source: Path, thorough: bool, unproven: bool, allowed: Sequence[str]
) -> Iterator[Proof]:
    """Those that `release` needs, and if `thorough`, the rest of `verify`'s."""
    _require_plain_checks(master)
    with LocalPool(master) as pool:
        if not unproven:
            yield from basic_proofs(master, pool)
        yield leak_proof(master, allowed, pool)
        if thorough:
            yield student_proof(master)
        elif master.has_suites:
            yield Proof("The zip's checks run", why_checks_do_not_run(master, release_zip(master)))
        if thorough and master.has_suites:
            yield from suite_proofs(master, Answers(source), pool)
        elif thorough:
            yield stub_proof(master, pool)


def basic_proofs(master: Master, pool: Pool) -> Iterator[Proof]:
    """What must hold of the marks before a release."""
    if lost := list(lost_names(master)):
        yield Proof("The tests have every name that they use", lost)
    model, blank = master.model_job(), Job("blank", submission(master, {}))
    results = {result.student: result for result in pool.grade([model, blank])}
    problems = shortfall(master, results[model.student])
    if problems and not master.has_suites:
        problems += errors_in(results[model.student], "The model answer")
    warnings = [obstacles_of(results[model.student])] if results[model.student].obstacles else []
    warnings += checks_that_never_run(master)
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


def leak_proof(master: Master, allowed: Sequence[str], pool: Pool) -> Proof:
    for name in set(allowed) - released_files(master).keys():
        raise KitError(f"--allow names {name}, which is not a file of the release.")
    archive = release_zip(master)
    findings = leaks(master, archive, allowed)
    findings += answers_given(master, files_in(master, archive, allowed), pool)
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
    answers = submission(master, lambda model, blank: model.source)
    model = rehearse(master, archive, "The model answer", answers, right=True)
    return Proof("The zip works on a student's machine", [*blank, *model])


def stub_proof(master: Master, pool: Pool) -> Proof:
    """For a notebook of plain tests. A suite's checks are tried one by one, in `suite_proofs`."""
    jobs = [
        Job(stub, submission(master, partial(stubbed, body=f"return {stub}"))) for stub in PLAIN
    ]
    blank = Job("", submission(master, {}))
    results = {result.student: result for result in pool.grade([blank, *jobs])}
    if untried := ungraded(results.values()):
        return Proof(_STUBS, untried)
    paying = [
        f"{described(stub)} earns {score:g} in {cell}. Have its test ask twice."
        for stub in PLAIN
        for cell, score in results[stub].scores.items()
        if score > results[""].scores.get(cell, 0)
    ]
    return Proof(_STUBS, paying)


def suite_proofs(master: Master, answers: Answers, pool: Pool) -> Iterator[Proof]:
    """That the suites accept every right answer, and no wrong one."""
    if cells := answers.alternative():
        (result,) = pool.grade([Job("hidden/alternative.py", submission(master, cells))])
        yield Proof("A second right answer earns everything", shortfall(master, result))
    if answers.bugs:
        yield bug_proof(master, answers, pool)
    model = submission(master, answers.cells)
    found = pool.map(paying_stubs, [(question, model) for question in master.questions])
    paying = [
        f"{described(constant)} passes a check of {question}. Have each check ask twice."
        for question, constants in zip(master.questions, found, strict=True)
        for constant in constants
    ]
    yield Proof(_STUBS, paying)


def bug_proof(master: Master, answers: Answers, pool: Pool) -> Proof:
    results, names = bug_results(master, answers, pool), Counter(bug.name for bug in answers.bugs)
    keep_bugs(master, answers, results)
    problems = [f"{n} bugs are called “{name}”. Rename them." for name, n in names.items() if n > 1]
    problems += ungraded(results.values())
    for bug in (bug for bug in answers.bugs if results[bug.name].status.has_marks):
        checks = results[bug.name].checks.get(bug.question, [])
        # Not just any that does not pass: a bug that does not even load is "not attempted".
        if not any(check.status is CheckStatus.FAILED for check in checks):
            problems.append(f"No check of {bug.question} fails on “{bug.name}”.")
    return Proof(f"All {len(answers.bugs)} seeded bugs are caught", problems)


def _require_plain_checks(master: Master) -> None:
    """To stock nbgrader, a test cell's last value is its mark."""
    for cell in (cell for notebook in master.notebooks.values() for cell in notebook.tests):
        if (name := cell.grade_id) in master.questions:
            tree = parse(cell.source)
            last = ast.unparse(tree.body[-1]) if tree and tree.body else ""
            if not re.fullmatch(rf"([\w.]+\.)?check\((question=)?{re.escape(repr(name))}\)", last):
                raise KitError(
                    f"The test cell {name} must end with check({name!r}), which gives its mark. "
                    "Put any other statement above that."
                )
