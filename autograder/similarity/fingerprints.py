"""A fingerprint for each run of tokens that a student wrote, as against was given."""

import re
from bisect import bisect
from collections.abc import Collection, Iterable, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from copydetect.utils import hashed_kgrams
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

from autograder.cells import Cell
from autograder.course.requirements import needed_to_start
from autograder.errors import KitError
from autograder.model import Master
from autograder.submissions.first_cell import first_cell

from .tokens import Token, code_tokens, own_names, prose_tokens, without_values

CODE_RUN, PROSE_RUN = 10, 6  # the tokens in a fingerprint
GIVEN_CODE_RUN = 24  # a shorter run is like some part of a given library by chance
WORD = 2  # in tokens of code, which has fewer ways to say a thing
LONG_ENOUGH = 60  # tokens; independent answers that are shorter are often the same


def fingerprints(tokens: Sequence[Token], run: int) -> list[int]:
    """Of every run. Winnowing keeps a common run in only some works, where it then looks rare."""
    prints: list[int] = hashed_kgrams(tuple(token.form for token in tokens), run).tolist()
    return prints


def covered(prints: Sequence[int], wanted: Collection[int], run: int) -> set[int]:
    """The places of the tokens that are in a wanted run."""
    return {at + step for at, it in enumerate(prints) if it in wanted for step in range(run)}


@dataclass(eq=False)
class Part:
    """One cell or file."""

    question: str  # empty unless it is an answer cell
    title: str
    text: str
    is_code: bool
    tokens: list[Token]  # without the given ones

    @property
    def run(self) -> int:
        return CODE_RUN if self.is_code else PROSE_RUN

    @property
    def worth(self) -> int:
        return 1 if self.is_code else WORD

    @property
    def size(self) -> int:
        return len(self.tokens) * self.worth

    @cached_property
    def prints(self) -> list[int]:
        return fingerprints(self.tokens, self.run)

    def places_of(self, wanted: Collection[int]) -> set[int]:
        return covered(self.prints, wanted, self.run)


class Fingerprinter:
    """Knows an assignment's language, and what it gives to every student."""

    def __init__(self, master: Master, varying: Collection[str] = ()) -> None:
        """`varying` are the words and numbers in the class's parameters, if it has versions."""
        self._varying = varying
        language = next(iter(master.released.values())).kernelspec.get("language", "python")
        try:
            self._lexer = get_lexer_by_name(re.sub(r"(?<=\+\+)\d+", "", language))
        except ClassNotFound:
            raise KitError(
                f"Pygments cannot read this assignment's language, {language}."
            ) from None
        cells, modules = _given_by(master)
        self._required = set(re.findall(r"\w+", "\n".join(c.source for c in cells if c.is_code)))
        self._required |= {
            name for model in master.model.values() for c in model for name in own_names(c.source)
        }
        self._known = {cell.source for cell in cells + modules}
        self._lines: set[tuple[str, ...]] = set()
        self._given: set[int] = set()
        self._take_as_given(cells + modules)
        if master.has_suites:  # a release adds this cell, and a student may have typed in it
            self._take_as_given([first_cell(master.name, needed_to_start(master))])

    def for_version(self, master: Master) -> "Fingerprinter":
        """One that also knows what this version gives."""
        if not master.version:
            return self
        own, (cells, modules) = copy(self), _given_by(master)
        own._take_as_given([cell for cell in cells + modules if cell.source not in self._known])
        return own

    def _take_as_given(self, cells: list[Cell]) -> None:
        self._lines = self._lines | {
            _signature(cell, line)
            for cell in cells
            if cell.is_answer
            for line in _by_line(cell, self._tokens(cell, ()))
        }
        self._given = self._given | {
            it
            for cell in cells
            for renamable in {frozenset(), frozenset(own_names(cell.source) - self._required)}
            for it in fingerprints(self._tokens(cell, renamable), _given_run(cell))
        }

    def parts(self, cells: Iterable[tuple[str, str, Cell]]) -> list[Part]:
        """From the question, title and cell of each piece of one student's work."""
        cells = list(cells)
        code = "\n".join(cell.source for *_, cell in cells if cell.is_code)
        renamable = own_names(code) - self._required
        parts = (
            Part(question, title, cell.source, cell.is_code, self._written(cell, renamable))
            for question, title, cell in cells
        )
        return [part for part in parts if part.tokens]

    def _tokens(self, cell: Cell, renamable: Collection[str]) -> list[Token]:
        if cell.is_code:
            tokens = code_tokens(cell.source, self._lexer, renamable)
            return without_values(tokens, ()) if self._varying else tokens
        tokens = prose_tokens(cell.source)
        return without_values(tokens, self._varying) if self._varying else tokens

    def _written(self, cell: Cell, renamable: Collection[str]) -> list[Token]:
        tokens, run = self._tokens(cell, renamable), _given_run(cell)
        given = covered(fingerprints(tokens, run), self._given, run)
        dropped = {tokens[at] for at in given}.union(
            *(line for line in _by_line(cell, tokens) if _signature(cell, line) in self._lines)
        )
        return [token for token in tokens if token not in dropped]


def _given_by(master: Master) -> tuple[list[Cell], list[Cell]]:
    """The released cells, and each module as a cell."""
    files = master.data | {p: d for p, d in master.kit.items() if p.startswith("gamelib/")}
    modules = [
        Cell("code", data.decode(errors="replace"))
        for path, data in files.items()
        if path.endswith(".py") or path in master.editable
    ]
    return [cell for book in master.released.values() for cell in book.cells], modules


def _given_run(cell: Cell) -> int:
    return GIVEN_CODE_RUN if cell.is_code else PROSE_RUN


def _by_line(cell: Cell, tokens: list[Token]) -> list[list[Token]]:
    ends = [newline.start() for newline in re.finditer("\n", cell.source)]
    return [list(line) for _, line in groupby(tokens, lambda token: bisect(ends, token.start))]


def _signature(cell: Cell, line: list[Token]) -> tuple[str, ...]:
    """A given line is known by its text. A heading is, even with its parameters renamed."""
    if line[0].form == "def":
        return tuple(token.form for token in line)
    return tuple(cell.source[token.start : token.end] for token in line)
