"""Why a strategy was expelled, in enough detail for its author to mend it."""

import builtins
import sys
from collections.abc import Iterable, Sequence
from typing import Self

from .numbering import COLOURS
from .record import Record

MOST_REPORTED = 3


class Foul(str):
    """The reason, as a record stores it. The lines to blame and what was printed are not stored."""

    lines: Sequence[str]
    printed: str

    def __new__(cls, reason: str, lines: Sequence[str] = (), printed: str = "") -> Self:
        foul = super().__new__(cls, reason)
        foul.lines, foul.printed = lines, printed
        return foul

    def in_full(self) -> str:
        printed = ["It printed:", self.printed.rstrip()] if self.printed else []
        return "\n".join([self, *self.lines, *printed])


def explain_fouls(records: Iterable[Record]) -> str:
    """Each kind of foul once, with who made it. The built-in strategies are left out."""
    kinds: dict[tuple[str, ...], list[tuple[str, Foul]]] = {}
    for record in records:
        for colour, _, _, foul in record.events:
            if isinstance(foul, Foul):
                kind = foul.partition(":")[0], *foul.lines[-1:]
                kinds.setdefault(kind, []).append((record.names[COLOURS.index(colour)], foul))
    commonest = sorted(kinds.values(), key=len, reverse=True)
    paragraphs = [_paragraph(cases) for cases in commonest[:MOST_REPORTED]]
    if len(commonest) > MOST_REPORTED:
        paragraphs.append(f"Other kinds of foul, not shown: {len(commonest) - MOST_REPORTED}.")
    return "\n\n".join(paragraphs)


def _paragraph(cases: list[tuple[str, Foul]]) -> str:
    names = ", ".join(dict.fromkeys(name for name, _ in cases))
    often = f" {len(cases)} times" if len(cases) > 1 else ""
    return f"Expelled{often}: {names}.\n{cases[0][1].in_full()}"


def report_fouls(records: Iterable[Record]) -> None:
    """Tell whoever is at a notebook. Elsewhere, as in a harness, nothing is printed."""
    if not hasattr(builtins, "__IPYTHON__"):
        return
    if explanation := explain_fouls(records):
        print(explanation, file=sys.stderr)
