"""What a source notebook asks for besides the names that its checks use."""

import ast
from collections.abc import Iterator

from autograder.cells import Cell
from autograder.checks.assignment.outline import BEGIN, END, sections, statements, written_in
from autograder.checks.assignment.settings import Assignment, is_outlined, notebooks_in


def helpers_of(assignment: Assignment) -> dict[str, list[str]]:
    """By question, the functions whose `def` line is given, and that no check names."""
    notebooks = notebooks_in(assignment.folder) if is_outlined(assignment.folder) else {}
    helpers = {}
    for file, notebook in notebooks.items():
        for section in sections(file, notebook):
            question = assignment.questions.get(section.question or "")
            if question:
                stubs = [name for n in section.answers for name in _stubs_in(notebook.cells[n])]
                helpers[question.name] = [name for name in stubs if name not in question.provides]
    return helpers


def called_by_the_model(assignment: Assignment, names: list[str]) -> list[str]:
    """Those of these functions that another of the model answer's calls."""
    books = notebooks_in(assignment.folder).values()
    code = (cell.source for book in books for cell in book.cells if cell.is_code)
    called = set()
    for function in functions_in([node for source in code for node in statements(source)]):
        for node in ast.walk(function):
            match node:
                case ast.Call(ast.Name(name) | ast.Attribute(attr=name)) if name != function.name:
                    called.add(name)
    return [name for name in names if name.rpartition(".")[2] in called]


def functions_in(body: list[ast.stmt]) -> Iterator[ast.FunctionDef]:
    for node in body:
        if isinstance(node, ast.FunctionDef):
            yield node
        elif isinstance(node, ast.ClassDef):
            yield from functions_in(node.body)


def _stubs_in(cell: Cell) -> list[str]:
    given = set()
    for function in functions_in(statements(cell.source)):
        above = "\n".join(cell.source.split("\n")[: function.lineno])
        if BEGIN in cell.source and above.count(BEGIN) == above.count(END):
            given.add(function.name)
    return [name for name in written_in(cell) if name.rpartition(".")[2] in given]
