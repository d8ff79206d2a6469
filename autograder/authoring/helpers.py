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


def needs_of(assignment: Assignment, asked: list[str]) -> dict[str, list[str]]:
    """For each function that is asked for, the others that the model answer's own leads to."""
    books = notebooks_in(assignment.folder).values()
    code = (cell.source for book in books for cell in book.cells if cell.is_code)
    calls: dict[str, set[str]] = {}
    for function in functions_in([node for source in code for node in statements(source)]):
        for node in ast.walk(function):
            match node:
                case ast.Call(ast.Name(name) | ast.Attribute(attr=name)):
                    calls.setdefault(function.name, set()).add(name)
    names, needs = [name.rpartition(".")[2] for name in asked], {}
    for name in names:
        reached = [name]
        for each in reached:  # which grows as we go
            reached += sorted(calls.get(each, set()).difference(reached))
        needs[name] = [other for other in reached[1:] if other in names]
    return needs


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
