"""Read forms and their keys from a source notebook. Whatever could mislead is refused."""

import ast
import math
import re
from dataclasses import replace
from typing import Any

from autograder.cells import Cell, Notebook
from autograder.errors import KitError

from .forms import KINDS, MANY, ONE, TEXT, Form
from .outline import BEGIN, END, sections, statements

_SOLUTION = re.compile(rf"(?s)[^\n]*{BEGIN}.*?{END}[^\n]*")


def forms_in(notebooks: dict[str, Notebook]) -> dict[str, Form]:
    """By question."""
    forms: dict[str, Form] = {}
    for file, notebook in notebooks.items():
        for place, call in _calls(notebook.cells):
            try:
                question = _question_at(place, file, notebook)
                form = _with_its_key(_form(call), call, notebook.cells[place])
                if question in forms:
                    raise ValueError("it asks twice. Give each a heading and a check of its own")
                if any(form.name == other.name for other in forms.values()):
                    raise ValueError(f"another question is called {form.name} too. Rename one")
            except ValueError as error:
                raise KitError(f"In cell {place + 1} of {file}, {error}.") from None
            forms[question] = form
    return forms


def blanks_of(cells: list[Cell]) -> dict[int, str]:
    """What students get of each form's cell, by its place. nbgrader's own blank would raise."""
    blanks = {}
    for place, call in _calls(cells):
        before, *_, after = _SOLUTION.split(cells[place].source)
        blanks[place] = f"{before}{_plain(call.args[0])} = None  # YOUR ANSWER HERE{after}"
    return blanks


def _calls(cells: list[Cell]) -> list[tuple[int, ast.Call]]:
    """Only of functions that are imported from us, since an author's own may share a name."""
    code = {n: cell.source for n, cell in enumerate(cells) if cell.is_code}
    nodes = [
        (place, node)
        for place, source in code.items()
        if "autograder.checks" in source or any(kind in source for kind in KINDS)
        for node in statements(source)
    ]
    imported = set()
    for _, node in nodes:
        if isinstance(node, ast.ImportFrom) and node.module == "autograder.checks":
            imported |= {alias.name for alias in node.names}
    ours = [kind for kind in KINDS if imported & {kind, "*"}]
    calls = ((n, it) for n, node in nodes for it in ast.walk(node) if isinstance(it, ast.Call))
    return [(place, call) for place, call in calls if ast.unparse(call.func) in ours]


def _question_at(place: int, file: str, notebook: Notebook) -> str:
    for section in sections(file, notebook):
        if section.answers == [place] and section.question:
            return section.question
    raise ValueError(
        "what asks the question must be in its answer cell, with the key. "
        "The question has no other answer cell, and has a check(...) below"
    )


def _plain(node: ast.expr) -> Any:
    """It may be worked out, as from a version's parameters, but can use no variable."""
    text = ast.unparse(node)
    joined = (value for it in ast.walk(node) if isinstance(it, ast.BoolOp) for value in it.values)
    if any(isinstance(value, ast.Constant) for value in joined):  # "a" and "b" is just "b"
        raise ValueError(f"{text} must be a plain value, with no `and` or `or` inside it")
    try:
        return eval(text, {})
    except Exception as error:
        raise ValueError(f"{text} must be a plain value, and gives {error!r}") from None


def _form(call: ast.Call) -> Form:
    kind, names = ast.unparse(call.func), list(map(_plain, call.args))
    options = {it.arg or "**": _plain(it.value) for it in call.keywords}
    if len(names) != 1 or not (type(names[0]) is str and names[0].isidentifier()):
        raise ValueError(f"{kind} takes a variable's name in quotes, and the rest by keyword")
    if kind in (ONE, MANY):
        if len(options) < 2 or not all(type(it) in (str, int, float) for it in options.values()):
            raise ValueError(f'{kind} takes two or more choices, such as a="yes", b="no"')
        different = {label.casefold() for label in options}, set(map(str, options.values()))
        if any(len(each) < len(call.keywords) for each in different):
            raise ValueError("two choices have the same label, or the same text")
        return Form(kind, names[0], options)
    tolerance = 0 if kind == TEXT else options.pop("tolerance", 0)
    if options:
        raise ValueError(f"{kind} does not take {next(iter(options))}")
    if type(tolerance) not in (int, float) or not 0 <= tolerance < math.inf:
        raise ValueError(f"tolerance is {tolerance!r}, and must be a number, 0 or more")
    return Form(kind, names[0], tolerance=tolerance)


def _with_its_key(form: Form, call: ast.Call, cell: Cell) -> Form:
    solutions, given = _SOLUTION.findall(cell.source), _SOLUTION.sub("", cell.source)
    code = [ast.unparse(it) for it in statements(given) if not isinstance(it, ast.ImportFrom)]
    if code != [ast.unparse(call)]:
        raise ValueError(f"{form.kind}(...) must be the only code outside the two markers")
    match [statements(solution) for solution in solutions]:
        case [[ast.Assign([ast.Name(form.name)], ast.BoolOp(ast.Or(), values))]]:
            written = list(map(_plain, values))
        case [[ast.Assign([ast.Name(form.name)], value)]]:
            written = [_plain(value)]
        case _:
            raise ValueError(f"the markers must hold just the key, such as: {form.example}")
    keys = []
    for value in written:
        if (key := form.understood(value)) is None:
            raise ValueError(f"the key {value!r} is not {form.wanted}")
        keys.append(key)
    return replace(form, keys=tuple(keys))
