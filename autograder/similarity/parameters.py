"""Find answers that were written for a classmate's version."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from autograder.model import Master

FEWEST_FOREIGN = 2  # one may be a slip of the finger


class Use(NamedTuple):
    """Of parameters, by one student."""

    needed: frozenset[str]  # those that their version's model answer holds
    written: set[str]
    foreign: set[str]  # written, and nowhere in their version

    @staticmethod
    def of(own: Master, texts: Iterable[str]) -> "Use":
        cells = [cell for cells in own.model.values() for cell in cells]
        values = _words(own.version.values.values() if own.version else ())
        needed = values & _words(cell.source for cell in cells if cell.is_answer)
        written = _words(texts)
        return Use(frozenset(needed), written, written - values - _words(c.source for c in cells))


def with_anothers_parameters(uses: dict[str, Use]) -> Iterator[str]:
    """Such answers lack a parameter of their own, and hold all that the other's would need."""
    owners = defaultdict(list)
    for student, use in uses.items():
        owners[use.needed].append(student)
    for student, use in uses.items():
        for needed, others in owners.items() if not use.needed <= use.written else ():
            if needed <= use.written and len(foreign := needed & use.foreign) >= FEWEST_FOREIGN:
                yield (
                    f"The answers of {student} hold {', '.join(sorted(foreign))}. Those are not "
                    f"their own parameters, but are in the version of {' and '.join(others)}."
                )


def _words(texts: Iterable[str]) -> set[str]:
    return {word for text in texts for word in re.findall(r"\d+\.\d+|\w+", text)}
