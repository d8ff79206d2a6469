"""Whatever is done, in whatever order, every output shows the mark that a plain model gives."""

import os
import shutil
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from autograder.files import write_files
from tests.helpers import autograder

from . import two_weeks as weeks
from .two_weeks import DOUBTFUL, DUE, NAMES, SLIP_DAYS

ASSIGNMENTS, STUDENTS = st.sampled_from(list(DUE)), st.sampled_from(list(NAMES))
WORK = st.sampled_from([(3, ""), (3, "First."), (5, "Second."), (DOUBTFUL, "First.")])
DAYS = st.sampled_from([2, 0, 4])
FLAGS = st.sampled_from(["", "--force", "--never-lower", "--allow-lower"])


@dataclass
class Expected:
    """All that has happened to one student in one assignment."""

    work: tuple | None = None  # x, and the memo
    days_late: int = 0
    graded: tuple | None = None  # the work, days late and check at that time
    automatic: int = 0
    kept: dict = field(default_factory=dict)  # by work
    marked: tuple | None = None  # the memo that the marker saw, and its score
    accepted: bool = False
    extension: int = 0
    adjustment: int = 0

    @property
    def late(self):
        return max(0, self.days_late - self.extension)

    def is_held(self):
        x, memo = self.work
        return (x == DOUBTFUL and not self.accepted) or (self.marked and self.marked[0] != memo)


class Term(RuleBasedStateMachine):
    def __init__(self, template):
        super().__init__()
        os.chdir(shutil.copytree(template, Path(tempfile.mkdtemp(dir=template.parent), "course")))
        self.least = dict.fromkeys(DUE, 2)
        self.of = {(name, student): Expected() for name in DUE for student in NAMES}

    def is_graded(self, name, student):
        it = self.of[name, student]
        return it.graded == (it.work, it.days_late, self.least[name])

    def mark(self, name, student):
        it = self.of[name, student]
        if not self.is_graded(name, student) or it.is_held() or (it.work[1] and not it.marked):
            return ""
        spent = sum(self.of[other, student].late for other in DUE if DUE[other] < DUE[name])
        charged = max(0, it.late - max(0, SLIP_DAYS - spent))
        score = (it.automatic + (it.marked[1] if it.marked else 0)) * (1 - charged / 10)
        return f"{round(min(20, max(0, score + it.adjustment)), 2):g}"

    @initialize()
    def start_with_a_kept_mark(self):
        """So that a short sequence has decisions to lose."""
        for name in DUE:
            self.hand_in(name, "101", (3, ""), 2)
            self.grade(name, "")
        self.change_a_check("hw2", "--never-lower")

    @rule(name=ASSIGNMENTS, student=STUDENTS, work=WORK, days=DAYS, then_grade=st.booleans())
    def import_or_resubmit(self, name, student, work, days, then_grade):
        self.hand_in(name, student, work, days)
        if then_grade:
            self.grade(name, "")

    def hand_in(self, name, student, work, days):
        it, files = self.of[name, student], weeks.work(name, *work, days)
        if it.work:
            write_files(Path("submitted", student, name), files)
        else:
            write_files(Path("..", name + student, student), files)
            autograder("import", name, Path("..", name + student))
        it.work, it.days_late = work, days

    @rule(name=ASSIGNMENTS, flag=FLAGS)
    def try_grading(self, name, flag):
        before = weeks.every_byte()
        autograder("grade", name, "--dry-run", *flag.split())
        assert weeks.every_byte() == before

    @rule(name=ASSIGNMENTS, flag=FLAGS)
    def grade(self, name, flag):
        autograder("grade", name, *flag.split())
        for it in (self.of[name, student] for student in NAMES if self.of[name, student].work):
            score = 10 if it.work[0] != DOUBTFUL and it.work[0] >= self.least[name] else 0
            if flag == "--allow-lower":
                it.kept = {}
            if not it.graded or it.graded[0] != it.work:
                it.accepted = False
            elif flag == "--never-lower" and score < it.automatic:
                it.kept[it.work] = it.automatic
            it.automatic = max(score, it.kept.get(it.work, 0))
            it.graded = it.work, it.days_late, self.least[name]

    @rule(name=ASSIGNMENTS, flag=st.sampled_from(["", "--never-lower", None]))
    def change_a_check(self, name, flag):
        self.least[name] = {2: 4, 4: 2}[self.least[name]]
        weeks.set_check(name, self.least[name])
        if flag is not None:
            self.grade(name, flag)

    @rule(name=ASSIGNMENTS, student=STUDENTS, score=st.sampled_from([7, 10]))
    def mark_the_memo(self, name, student, score):
        if (it := self.of[name, student]).graded:
            weeks.in_the_formgrader(name, student, "memo", score)
            it.marked = it.graded[0][1], score

    @rule(name=ASSIGNMENTS, student=STUDENTS)
    def accept(self, name, student):
        it = self.of[name, student]
        held = self.is_graded(name, student) and it.is_held()
        autograder("accept", name, NAMES[student], status=0 if held else 1)
        if held:
            it.accepted, it.marked = True, it.marked and (it.work[1], it.marked[1])

    @rule(name=ASSIGNMENTS, student=STUDENTS, days=DAYS)
    def extend(self, name, student, days):
        autograder("extend", name, NAMES[student], f"--days={days}")
        self.of[name, student].extension = days

    @rule(name=ASSIGNMENTS, student=STUDENTS, points=st.sampled_from([-2, 3, 0]))
    def adjust(self, name, student, points):
        graded = self.is_graded(name, student)
        words = f"--points={points}", "--reason=Agreed"
        autograder("adjust", name, student, *words, status=0 if graded else 1)
        if graded:
            self.of[name, student].adjustment = points

    @invariant()
    def every_output_shows_the_mark(self):
        assert weeks.the_marks() == {key: self.mark(*key) for key in self.of}


def test_one_sequence_with_every_command(two_weeks):
    term = Term(two_weeks.root)
    term.start_with_a_kept_mark()
    term.import_or_resubmit("hw1", "101", (3, "First."), 4, then_grade=True)
    term.mark_the_memo("hw1", "101", 7)
    term.extend("hw1", "101", 2)
    term.adjust("hw2", "101", 3)
    term.try_grading("hw2", "--allow-lower")
    term.import_or_resubmit("hw1", "101", (5, "Second."), 4, then_grade=True)
    term.every_output_shows_the_mark()
    term.accept("hw1", "101")
    term.every_output_shows_the_mark()
    # hw1 takes two slip days and leaves one, so hw2 loses a day's 10% of its kept 10, and gains 3.
    assert [term.mark(name, "101") for name in DUE] == ["17", "12"]


@pytest.mark.slow
def test_any_sequence_of_commands(two_weeks):
    limits = settings(
        max_examples=3,
        stateful_step_count=8,
        phases=[Phase.generate],  # shrinking would take minutes
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(lambda: Term(two_weeks.root), settings=limits)
