"""What does a lookup table of the visible calls earn? It fails if that is half, or more.

python benchmarks/lookup.py [NAME ...]

The table knows every call that the visible checks make, with all that it returns and changes. To
any other it gives that function's commonest answer. A method's call includes its object's state.
"""

import sys
import weakref
from collections import Counter, defaultdict
from collections.abc import Iterator
from copy import copy, deepcopy
from dataclasses import replace
from pathlib import Path
from types import FunctionType

from autograder.checks.suites.checker import Checker
from autograder.checks.suites.collecting import importing_from
from autograder.checks.suites.suite import Suite, local_link
from autograder.course.answers import Answers

NOTEBOOKS = Path(__file__).parents[1] / "notebooks"
NAMES = ["bounty", "tsuro-board", "tsuro-rules", "tsuro-referee"]


def spelled(value):
    """A key that is the same for equal arguments, even scripted players and decks."""
    if isinstance(value, FunctionType):
        return value.__name__, spelled([cell.cell_contents for cell in value.__closure__ or ()])
    if isinstance(value, list | tuple | Iterator):
        return tuple(map(spelled, copy(value) if isinstance(value, Iterator) else value))
    if isinstance(value, dict):
        return frozenset(map(spelled, value.items()))
    return spelled(vars(value)) if type(value).__module__ == "model" else repr(value)


class Table:
    """It learns from the model answer, which then stands in for each row that was learnt."""

    def __init__(self):
        self.learning, self._inside = True, False
        self._known, self._counts, self._answers = set(), defaultdict(Counter), {}

    def wrap(self, name, function):
        table = weakref.ref(self)  # or what it learns would be put back after each check

        def call(*args, **keywords):
            self = table()
            if self._inside:
                return function(*args, **keywords)
            key = name, spelled([args, keywords])
            constructs = name.endswith("__init__")
            if not self.learning and key not in self._known:
                answer = deepcopy(self._answers[self._counts[name].most_common(1)[0][0]])
                return vars(args[0]).update(answer) if constructs else answer
            self._known.add(key)
            self._inside = True
            try:
                result = function(*args, **keywords)
            finally:
                self._inside = False
            if self.learning:
                answer = deepcopy(vars(args[0]) if constructs else result)
                self._counts[name][spelled(answer)] += 1
                self._answers[spelled(answer)] = answer
            return result

        return call

    def take_over(self, names, provided):
        for name in provided:
            owner, _, member = name.rpartition(".")
            if owner:
                setattr(names[owner], member, self.wrap(name, getattr(names[owner], member)))
            elif isinstance(names[name], FunctionType):
                names[name] = self.wrap(name, names[name])


def earnings(name):
    answers = Answers(NOTEBOOKS / name)
    assignment = replace(answers.assignment, view=None)
    visible, whole = Suite(assignment), Suite(assignment, hidden=True)
    with importing_from(assignment):
        names, table = answers.model()._names, Table()
        table.take_over(names, assignment.provided())
        for learning in True, False:
            table.learning = learning
            assert Checker(visible, local_link(assignment, names)).summary().complete
        checker = Checker(whole, local_link(assignment, names))
        return [checker.run(question) for question in assignment.questions]


def main():
    shares = []
    for name in sys.argv[1:] or NAMES:
        results = [result for result in earnings(name) if result.points]
        earned, points = sum(r.score for r in results), sum(r.points for r in results)
        shares.append(earned / points)
        print(f"{name}: {earned:.1f} of {points:g}, {earned / points:.0%}")
        print("   ", ", ".join(f"{r.name} {r.score / r.points:.0%}" for r in results))
    sys.exit(max(shares) >= 0.5)


if __name__ == "__main__":
    main()
