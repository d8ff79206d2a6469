"""An assignment's checks, collected once, and run on any number of students."""

import inspect
import os
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from copy import copy
from functools import cache, cached_property, lru_cache
from itertools import filterfalse
from pathlib import Path
from unittest.mock import patch

import pytest

from autograder.checks.assignment.outline import BEGIN, names_defined
from autograder.checks.assignment.settings import HIDDEN, Assignment, notebooks_in
from autograder.checks.calls import chance
from autograder.checks.calls.checkpoint import Checkpoint, Readings, SharingCheckpoint
from autograder.checks.calls.origins import is_a_suite
from autograder.checks.calls.patches import noticing_patches
from autograder.checks.calls.protocol import MODULE, Failure, Namespace
from autograder.checks.calls.surroundings import ChecksSurroundings
from autograder.checks.fixture import model_values
from autograder.checks.fixture.link import Link, local_link
from autograder.checks.fixture.model_values import ModelOfACheck, ModelValues
from autograder.checks.fixture.student import HELPERS, Student
from autograder.checks.fixture.trial import Trial
from autograder.checks.fixture.watchers import refusing_watchers
from autograder.checks.report.release_notes import ReleaseNotes
from autograder.checks.report.text import shown_failures
from autograder.checks.results import CheckResult, CheckStatus, QuestionResult
from autograder.errors import KitError
from gamelib.guard import Sink

from .collecting import collect
from .diagnosis import Diagnosis, asked_for
from .facts import Evidence, state_the_facts
from .markers import parameters_of, worth_of
from .model_run import questions_reached
from .verdict import CheckRunner, Verdict

__all__ = ["Suite", "local_link"]


class Suite:
    def __init__(
        self, assignment: Assignment, hidden: bool = False, shared_folder: Path | None = None
    ) -> None:
        self.assignment, self.hidden = assignment, hidden
        self._runner, self.expected = CheckRunner(shared_folder), ModelValues({})
        self._shared_folder = str(shared_folder or tempfile.gettempdir())
        self._unrecorded = any(
            b"same_as_model" in p.read_bytes() for p in assignment.modules_of_suites()
        )
        self.checks, self._modules = collect(assignment, hidden, self._runner)
        self._checkpoints: dict[pytest.Function, Checkpoint] = {}
        self._readings: dict[int, Readings] = {}
        for name in self._unpaid():
            if not hidden and self._notes.hidden.get(name):
                continue  # it is paid at marking
            if self.checks[name]:
                raise KitError(
                    f"No check of {name!r} has a weight above 0, so nothing earns its points."
                )
            raise KitError(
                f"Question {name!r} has no check in a test_*.py of {assignment.folder}. "
                + ("Add one." if hidden else "Unpack the whole assignment.")
            )

    def _unpaid(self) -> list[str]:
        return [name for name, items in self.checks.items() if not _weight(items)]

    @cached_property
    def names_asked_for(self) -> list[str]:
        """The assignment's own names, of those that the `student` fixture has a method for."""
        books = notebooks_in(self.assignment.folder).values()
        source = [b for b in books if self.hidden or any(BEGIN in c.source for c in b.cells)]
        names = {name for book in source for cell in book.cells for name in names_defined(cell)}
        recorded = () if source else self._notes.names
        return sorted(HELPERS & {*names, *recorded, *self.assignment.provided()})

    @cached_property
    def _notes(self) -> ReleaseNotes:
        notes = ReleaseNotes.load(self.assignment.folder)
        if (
            (notes is None or not all(map(notes.hidden.get, self._unpaid())))
            and not self.hidden
            and self.assignment.suites(True) != self.assignment.suites(False)
        ):
            whole = Suite(self.assignment, hidden=True)  # an author's
            return ReleaseNotes(whole.hidden_weights(), {})
        return notes or ReleaseNotes({}, {})

    @contextmanager
    def recording(self) -> Iterator[bool]:
        """Whether the model's values are still wanted. If so, the runs inside give them."""
        wanted, self._unrecorded = self._unrecorded, False
        if wanted:
            self.expected = ModelValues()
        try:
            yield wanted
        finally:
            self.expected.recording = False

    def expect(self, values: ModelValues) -> None:
        self.expected, self._unrecorded = values, False

    def _find_expected(self) -> None:
        """A student has them from the release. Beside the model answer, they are made afresh."""
        folder = self.assignment.folder
        if (folder / model_values.FILE).exists() and not (
            self.hidden or (folder / HIDDEN).exists()
        ):
            self.expect(ModelValues.load(folder))
        namespace: Namespace = {}
        with self.recording() as wanted:
            for name in questions_reached(self.assignment, namespace) if wanted else ():
                self.run(name, local_link(self.assignment, namespace), {})

    def in_public(self) -> "Suite":
        """This suite as students have it, without collecting it again."""
        public, gated = copy(self), self.with_a_hidden_gate()
        public.hidden = False
        public.checks = {q: list(filterfalse(_is_hidden, its)) for q, its in self.checks.items()}
        public._notes = self._notes._replace(hidden=self.hidden_weights(), gated=gated)
        public.names_asked_for = self.names_asked_for
        return public

    def public_ids(self) -> set[str]:
        return {i.nodeid for items in self.checks.values() for i in items if not _is_hidden(i)}

    def hidden_weights(self) -> dict[str, float]:
        return {name: _weight(filter(_is_hidden, items)) for name, items in self.checks.items()}

    def with_a_hidden_gate(self) -> list[str]:
        hidden = (item for items in self.checks.values() for item in items if _is_hidden(item))
        return sorted({worth.question for worth in map(worth_of, hidden) if worth.gate})

    @contextmanager
    def _running(self, link: Link) -> Iterator[None]:
        """As if pytest had been started in the assignment's folder."""
        names = [*self._modules, MODULE]
        link.folder, link.modules = os.getcwd(), {name: sys.modules.get(name) for name in names}
        suites = [it for name, it in self._modules.items() if is_a_suite(name)]
        put_chance_back = chance.put_aside()
        sys.modules.update(self._modules)
        try:
            with (
                chdir(self.assignment.folder),
                patch.object(sys, "path", [*sys.path, str(self.assignment.folder)]),
                patch.object(tempfile, "tempdir", self._shared_folder),
                redirect_stdout(Sink()),
                redirect_stderr(Sink()),
                noticing_patches(),
                refusing_watchers(suites),
                link.question(),
            ):
                yield
        finally:
            link.exchange_modules()
            put_chance_back()

    def run(
        self,
        name: str,
        link: Link,
        earlier: Mapping[str, QuestionResult],
        settled: Mapping[str, CheckResult] | None = None,
    ) -> QuestionResult:
        """Run one question's checks, but for those that are `settled`, by id.

        `earlier` results tell a blocked check from a failed one.
        """
        if name not in self.checks:
            unsaved = (
                " If it is new, save the notebook." * (self.assignment.folder / HIDDEN).exists()
            )
            names = ", ".join(self.checks)
            raise KitError(f"There is no question {name!r}. Try one of: {names}.{unsaved}")
        if self._unrecorded:
            self._find_expected()
        notes = self._notes
        question = self.assignment.questions[name]

        @cache
        def failures_of(other: str) -> list[CheckResult]:
            if other in earlier or self.hidden:  # an extra run must not be able to move a mark
                checks = earlier[other].checks if other in earlier else []
            else:
                checks = [self._check(item, link)[0] for item in self.checks[other]]
            return [check for check in checks if not check.passed]

        with self._running(link):
            items, known = self.checks[name], settled or {}
            outcomes = {item: self._check(item, link) for item in items if item.nodeid not in known}
            checks = [known.get(item.nodeid) or outcomes[item][0] for item in items]
            failed = {item: evidence for item, (_, _, evidence) in outcomes.items() if evidence}
            if failed:
                findings = link.examine(asked_for(self.assignment, notes))
                diagnosis = Diagnosis(self.assignment, notes, question, findings, failures_of)
                for item, evidence in failed.items():
                    is_shown = evidence.result.shows_its_case or not evidence.result.hidden
                    if is_shown and diagnosis.may_have_swallowed_an_error(evidence):
                        evidence.swallowed = self._swallowed_in(item, outcomes[item][1])
                diagnosis.explain(list(failed.values()), checks)
                for group in shown_failures(checks, self.assignment) + self._for_markers(checks):
                    for item in (item for item in outcomes if item.nodeid == group[0].id):
                        self._photograph(item, *outcomes[item][:2])
        untested = 0 if self.hidden else notes.hidden.get(name, 0)
        is_gated = not self.hidden and name in notes.gated
        return QuestionResult(name, question.title, question.points, checks, untested, is_gated)

    @staticmethod
    def _for_markers(checks: list[CheckResult]) -> list[list[CheckResult]]:
        """The class report has one picture for a question, even if only hidden checks fail."""
        failed = [check for check in checks if check.status is CheckStatus.FAILED]
        return [failed[:1]] if failed and failed[0].hidden and not failed[0].shows_its_case else []

    @contextmanager
    def _trial(
        self, item: pytest.Function, link: Link, first_run: Trial | None = None
    ) -> Iterator[tuple[Trial, Verdict]]:
        """Run a check. Inside the block, its stand-ins can still show themselves."""
        checkpoint = self._checkpoint(item)
        chance.seed_everything()
        trial = Trial(link, ChecksSurroundings(checkpoint.modules, self._shared_folder), first_run)
        trial.model = ModelOfACheck(self.expected, item.nodeid)
        student = sys.modules[MODULE] = Student(trial, self.names_asked_for)
        try:
            verdict = self._runner.run(item, student)
            if isinstance(verdict.error, KitError) and not trial.failure_of(verdict.error):
                trial.fault = trial.fault or verdict.error
            if trial.fault:
                raise KitError(f"The check {item.nodeid} could not run. {trial.fault}")
            yield trial, Verdict(False, trial.halt) if trial.halt else verdict
        finally:
            trial.close()
            checkpoint.restore()

    def _checkpoint(self, item: pytest.Function) -> Checkpoint:
        """Whatever of the suite's own this check can change."""
        if item not in self._checkpoints:
            fixtures = item._fixtureinfo.name2fixturedefs.values()
            own = [each.func for chain in fixtures for each in chain if each.baseid]
            # Once a function's own import has run, that function leads to more.
            readings = self._readings.setdefault(len(sys.modules), {})
            self._checkpoints[item] = checkpoint = SharingCheckpoint(readings)
            checkpoint.follow(item.function, item.cls, *parameters_of(item).values(), *own)
        return self._checkpoints[item]

    def _check(
        self, item: pytest.Function, link: Link
    ) -> tuple[CheckResult, Trial, Evidence | None]:
        title, rule, hint = _wording(item)
        result = CheckResult(item.nodeid, title, _is_hidden(item), CheckStatus.PASSED)
        result.rule = rule * result.hidden
        _, result.weight, result.gate = worth_of(item)
        with self._trial(item, link) as (trial, verdict):
            result.notes = trial.record.notes
            if verdict.passed:
                result.on_its_word = trial.record.took_its_word
                return result, trial, None
            evidence = state_the_facts(result, hint, verdict, trial)
            result.shows_its_case = trial.record.shows_its_case
            shown = not result.hidden or self.assignment.show_hidden  # a picture takes time
            result.exhibits = [*trial.record.inputs(), *evidence.exhibits]
            result.exhibits += trial.record.plot() if shown else ()
            result.steps = trial.record.steps()
            return result, trial, evidence

    def _swallowed_in(self, item: pytest.Function, first_run: Trial) -> Failure | None:
        def run_again() -> None:
            with self._trial(item, first_run.link, first_run):
                pass

        return first_run.link.swallowed_in(run_again)

    def _photograph(self, item: pytest.Function, result: CheckResult, first_run: Trial) -> None:
        """Run a failed check again, for its pictures."""
        if self.assignment.view:
            with self._trial(item, first_run.link, first_run) as (again, verdict):
                steps = again.record.steps()
            alike = [step.raised for step in steps[-1:]] == [s.raised for s in result.steps[-1:]]
            as_long = len(again.record.calls) == len(first_run.record.calls)
            if not verdict.passed and alike and as_long:
                result.steps = steps


def _weight(items: Iterable[pytest.Function]) -> float:
    return sum(worth_of(item).weight for item in items)


@lru_cache(maxsize=1024)
def _is_hidden(item: pytest.Function) -> bool:
    return item.path.parent.name == HIDDEN


@lru_cache(maxsize=1024)
def _wording(item: pytest.Function) -> tuple[str, str, str]:
    """From the docstring: the title, the same without its {parameters}, and the hint."""
    text = inspect.getdoc(item.function) or item.name.removeprefix("test_").replace("_", " ")
    title, _, hint = (" ".join(part.split()) for part in text.partition("\n\n"))
    rule = title if item.function.__doc__ else title.partition("[")[0]
    for name, value in parameters_of(item).items():
        if (blank := "{" + name + "}") in text:
            title, hint = title.replace(blank, str(value)), hint.replace(blank, str(value))
            rule = rule.replace(blank, "…")
    return title, rule, hint
