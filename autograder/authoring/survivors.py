"""Grade mutants of the model answer, and offer those that no check catches as seeded bugs."""

import random
import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

import tomlkit

from autograder.cells import Cell
from autograder.course.own_submissions import shortfall, submission
from autograder.engine.pools import LocalPool
from autograder.files import digest
from autograder.model import Job, Master, Progress

from .mutants import Mutant, in_library_calls, in_the_language, mutants


class Candidate(NamedTuple):
    question: str
    cell: Cell  # of the model answer
    mutant: Mutant


class Probe(NamedTuple):
    made: int
    caught: int
    survivors: list[Candidate]
    undecided: list[tuple[Candidate, str]]  # each with why it got no final mark

    @property
    def tried(self) -> int:
        return self.caught + len(self.survivors) + len(self.undecided)


def try_mutants(master: Master, most: int, progress: Progress) -> Probe:
    """The model answer must be known to earn everything, or each mutant would seem caught."""
    every = list(candidates(master))
    order = random.Random(0).sample(range(len(every)), len(every))  # so more only adds to a sample
    sample = {f"mutant {number}": every[number] for number in sorted(order[:most])}
    progress.begin(len(sample))
    survived, why_undecided = set(), {}
    with LocalPool(master) as pool:
        for result in pool.grade(_job(master, *pair) for pair in sample.items()):
            if not result.status.is_final:
                why_undecided[result.student] = " ".join(result.doubts or result.notes)
            elif not shortfall(master, result):
                survived.add(result.student)
            progress.advance()
    survivors = [sample[name] for name in sample if name in survived]
    undecided = [(sample[name], why_undecided[name]) for name in sample if name in why_undecided]
    return Probe(len(every), len(sample) - len(survivors) - len(undecided), survivors, undecided)


def candidates(master: Master) -> Iterator[Candidate]:
    """From each answer that a test follows, unless a person marks it."""
    for cells in master.model.values():
        for place, cell in enumerate(cells):
            tests = [later.grade_id for later in cells[place:] if later.is_test]
            if cell.is_answer and cell.is_code and not cell.has_points and tests:
                for mutant in mutants(cell.source, in_the_language, in_library_calls):
                    if not mutant.is_idle:
                        yield Candidate(_question(master, tests, cell, mutant.line), cell, mutant)


def _question(master: Master, tests: list[str], cell: Cell, line: int) -> str:
    """The one that asks for the function above the line, or else the next."""
    above = re.findall(r"\bdef (\w+)", "\n".join(cell.source.split("\n")[: line + 1]))[-1:]
    questions = [master.questions[test] for test in tests if test in master.questions]
    asking = [q for q in questions if any(name.split(".")[-1] in above for name in q.provides)]
    return (asking or questions)[0].name if questions else tests[0]


def _job(master: Master, name: str, candidate: Candidate) -> Job:
    def answer(model: Cell, blank: Cell) -> str:
        return candidate.mutant.source if model is candidate.cell else model.source

    return Job(name, submission(master, answer), is_for_staff=True)


def bug_entry(master: Master, survivor: Candidate) -> str:
    """For hidden/bugs.toml. It is empty if no seeded bug can say this."""
    if survivor.question not in master.questions:
        return ""
    cells = (cell for cells in master.model.values() for cell in cells)
    answers = [cell.source for cell in cells if cell.is_answer and cell.is_code]
    model, mutant = survivor.cell.source, survivor.mutant.source
    for old, new in _ever_wider(model.split("\n"), mutant.split("\n")):
        if sum(answer.count(old) for answer in answers) == 1 and model.replace(old, new) == mutant:
            # Students may be told a name, so it quotes no code. Each must be unique.
            name = f"Slip {digest({old: new.encode()})[:6]} in {survivor.question}"
            entry = {"name": name, "question": survivor.question, "old": old, "new": new}
            return tomlkit.dumps({"bug": [entry]})
    return ""


def _ever_wider(old: list[str], new: list[str]) -> Iterator[tuple[str, str]]:
    """The lines that differ, with more and more of those around them."""
    head = _alike(old, new)
    tail = _alike(old[head:][::-1], new[head:][::-1])
    for more in range(2 * len(old)):
        start, spare = max(0, head - (more + 1) // 2), max(0, tail - more // 2)
        before, after = ("\n".join(lines[start : len(lines) - spare]) for lines in (old, new))
        yield before.lstrip(), after.lstrip()
        yield before, after


def _alike(old: list[str], new: list[str]) -> int:
    """How many lines they start with in common."""
    return sum(takewhile(bool, map(str.__eq__, old, new)))
