"""An assignment's questions, read from the headings and cells of its notebook."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from symtable import symtable
from typing import NamedTuple

from autograder.cells import Cell, Notebook, parse
from autograder.errors import KitError

from .programs import file_written_by, program_in

BEGIN, END = "BEGIN SOLUTION", "END SOLUTION"
_UNSEEN = re.compile(rf"(?ms)^(```|~~~).*?^\1|^[^\n]*{BEGIN}.*?{END}")  # these hold no headings
_HEADING = re.compile(r"(?m)^ {0,3}(#{1,6})[ \t]+(.*\S)")
_EMPHASIS = re.compile(r"[*`]|\s#+$")
_NUMBERING = re.compile(r"^\d+(\.\d+)*[.)]\s+")
_POINTS = re.compile(r"(?i)[\s:,–—-]*[(\[]?(\d+(?:[.,]\d+)?)\s*(?:points?|pts?|marks?)\.?[)\]]?$")
_EXAMPLE = "a heading that ends in its points, such as: ## The mean (10 points)"


class Heading(NamedTuple):
    level: int
    title: str
    points: float | None


@dataclass
class Section:
    """A heading that gives points, and the places of the cells under it."""

    title: str
    points: float
    question: str | None = None  # that its check names. With none, a person marks it
    answers: list[int] = field(default_factory=list)
    checks: list[int] = field(default_factory=list)
    parts: list["Section"] = field(default_factory=list)  # if it is only their total


def headings(cell: Cell) -> Iterator[Heading]:
    text = _UNSEEN.sub("", cell.source) if cell.kind == "markdown" else ""
    for hashes, words in _HEADING.findall(text):
        title, points = _EMPHASIS.sub("", words).strip("_ "), None
        if found := _POINTS.search(title):
            title, points = title[: found.start()], float(found[1].replace(",", "."))
        yield Heading(len(hashes), _NUMBERING.sub("", title), points)


def checked_in(cell: Cell) -> str | None:
    """The question for which this cell calls `check`."""
    found = cell.is_code and re.search(r"""(?m)^check\((question=)?["'](.+)["']\)""", cell.source)
    return found[2] if found else None


def sections(name: str, notebook: Notebook) -> list[Section]:
    """Those that are marked. Whatever could be read in two ways is refused."""
    found: list[Section] = []
    above: list[tuple[int, Section]] = []
    for place, cell in enumerate(notebook.cells):
        for level, title, points in headings(cell):
            above = [pair for pair in above if pair[0] < level]
            if points is not None:
                found.append(Section(title, points))
                if above:
                    above[-1][1].parts.append(found[-1])
                above.append((level, found[-1]))
        is_answer, question = BEGIN in cell.source or cell.is_answer, checked_in(cell)
        if (is_answer or question) and not above:
            kind = "an answer" if is_answer else "a check"
            raise KitError(f"Cell {place + 1} of {name} is {kind}, so put it under {_EXAMPLE}")
        if is_answer:
            above[-1][1].answers.append(place)
        if question:
            above[-1][1].question = question
            above[-1][1].checks.append(place)
    for section in found:
        if problem := _problem_with(section, notebook.cells):
            raise KitError(f"In {name}, “{section.title}” {problem}.")
    return [section for section in found if not section.parts]


def _problem_with(section: Section, cells: list[Cell]) -> str | None:
    answers, checks = section.answers, section.checks
    if section.parts and (answers or checks):
        return "has parts with points, and cells of its own. Make those cells a part too"
    if section.parts:
        total = round(sum(part.points for part in section.parts), 6)
        wrong = f"gives {section.points:g} points, and its parts add up to {total:g}"
        return wrong if total != section.points else None
    if not answers:
        return f"has no answer. Put the model answer between the lines ### {BEGIN} and ### {END}"
    if len(checks) > 1 or (not checks and len(answers) > 1):
        kind = "checks" if checks else "answers and no check"
        return f"has {len(checks or answers)} {kind}. Give each {_EXAMPLE}"
    if checks and not all(cells[place].is_code for place in answers):
        return f"has a check and a written answer. Give the written one {_EXAMPLE}"
    if checks and answers[-1] >= checks[0]:
        return "must have its check in a cell of its own, below its answer"
    return None


def statements(source: str) -> list[ast.stmt]:
    """Those at the top level. Text that is not Python has none."""
    tree = parse(source)
    return tree.body if tree else []


def written_in(cell: Cell) -> Iterator[str]:
    """The functions, methods and variables that an answer cell leaves to the student."""
    if program_in(cell.source) or file_written_by(cell.source):
        return  # a script's names are its own affair
    lines, left = cell.source.split("\n"), set()
    inside = BEGIN not in cell.source
    for number, line in enumerate(lines, start=1):
        inside = BEGIN in line or (inside and END not in line)
        if inside:
            left.add(number)

    def is_left(node: ast.stmt) -> bool:
        return not left.isdisjoint(range(node.lineno, (node.end_lineno or 0) + 1))

    for node in filter(is_left, statements(cell.source)):
        if isinstance(node, ast.ClassDef):
            methods = [m.name for m in node.body if isinstance(m, ast.FunctionDef) and is_left(m)]
            yield from [f"{node.name}.{method}" for method in methods] or [node.name]
        elif isinstance(node, ast.FunctionDef):
            decorators = " ".join(map(ast.unparse, node.decorator_list))
            yield ".".join([*re.findall(r"method_of\((\w+)\)", decorators), node.name])
        else:
            names = (part for part in ast.walk(node) if isinstance(part, ast.Name))
            yield from (part.id for part in names if isinstance(part.ctx, ast.Store))


def names_defined(cell: Cell) -> set[str]:
    """All that a cell binds outside its functions and classes."""
    tree = parse(cell.source) if cell.is_code else None
    with suppress(SyntaxError):
        symbols = symtable(ast.unparse(tree) if tree else "", "cell", "exec").get_symbols()
        return {it.get_name() for it in symbols if it.is_assigned() or it.is_imported()}
    return set()
