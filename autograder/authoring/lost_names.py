"""Find a name that a test needs, and that clearing takes away with the line that binds it."""

import ast
import builtins
import re
from collections.abc import Iterator
from contextlib import suppress
from symtable import SymbolTable, symtable
from typing import NamedTuple

from autograder.cells import Cell, parse
from autograder.checks.assignment.outline import statements
from autograder.checks.report.cell_names import cell_name
from autograder.model import Master

_TO_IMPORT = r"(?<!may )(?<!can )(?<!could )(?<!not )\b(?i:import)\b[^.\n]*?"
_TO_DEFINE = r"\b(?i:define|write|implement)( (an?|the|function|class|called|named))* `?"


class Globals(NamedTuple):
    """The notebook's names that one cell has to do with."""

    used: set[str]
    defined: set[str]
    imported: set[str]


def globals_of(source: str) -> Globals:
    found = Globals(set(), set(), set())
    # A blank may not parse, and yet the lines that students are given in it count.
    trees = [parse(source)] if parse(source) else map(parse, source.split("\n"))
    for tree in filter(None, trees):
        with suppress(SyntaxError):
            top = symtable(ast.unparse(tree), "cell", "exec")
            for scope in _scopes(top):
                symbols = [s for s in scope.get_symbols() if scope is top or s.is_global()]
                found.used.update(s.get_name() for s in symbols if s.is_referenced())
                found.defined.update(s.get_name() for s in symbols if s.is_assigned())
                found.imported.update(s.get_name() for s in symbols if s.is_imported())
    return found


def _scopes(scope: SymbolTable) -> Iterator[SymbolTable]:
    yield scope
    for child in scope.get_children():
        yield from _scopes(child)


def lost_names(master: Master) -> Iterator[str]:
    for name, notebook in master.released.items():
        if notebook.kernelspec.get("language", "python") == "python":
            yield from lost_in(f"{name}.ipynb", master.model[name], notebook.cells)


def lost_in(notebook: str, model: list[Cell], released: list[Cell]) -> Iterator[str]:
    wording = "\n".join(map(_prose, released))
    students_have = set(dir(builtins))
    of_tests: set[str] = set()
    of_answers: set[str] = set()
    for whole, cell in zip(model, released, strict=True):
        if not cell.is_code:
            continue
        if re.search(r"(?m)^from \S+ import \*", cell.source):  # which may bind any name
            return
        before, after = globals_of(whole.source), globals_of(cell.source)
        students_have |= after.imported | after.defined
        if cell.is_answer:
            students_have |= before.defined | _asked_for(whole, wording)
            of_answers |= before.imported
            continue
        of_tests |= before.imported | before.defined
        place = f"In {notebook}, {cell_name(cell, released)}"
        for name in sorted(after.used & of_tests - students_have):
            yield (
                f"{place} uses {name}, which only a hidden test imports or defines. "
                "Move that line out of the hidden tests."
            )
        for name in sorted(before.used & of_answers - of_tests - students_have):
            yield (
                f"{place} uses {name}, which only the model answer imports, so a right answer "
                f"could fail. Import it in that cell, or tell students to import {name}."
            )


def _prose(cell: Cell) -> str:
    return "\n".join(re.findall(r"#.*", cell.source)) if cell.is_code else cell.source


def _asked_for(answer: Cell, wording: str) -> set[str]:
    """Those of an answer's imports that are the exercise, and not just the model's way to do it."""
    imported = globals_of(answer.source).imported
    if all(isinstance(node, ast.Import | ast.ImportFrom) for node in statements(answer.source)):
        return imported
    wording = re.sub(r"\.(?=\w)", " ", wording)  # the dot in a module's name ends no sentence
    return {n for n in imported if re.search(rf"({_TO_IMPORT}|{_TO_DEFINE})\b{n}\b", wording)}
