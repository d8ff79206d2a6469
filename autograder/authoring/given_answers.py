"""Does a module in the release answer a question? A shared name is only a reason to try it."""

import ast
from collections.abc import Iterator, Sequence
from itertools import product

from autograder.cells import Cell
from autograder.checks.assignment.outline import statements
from autograder.course.own_submissions import submission
from autograder.engine.pools import Pool
from autograder.files import Files, decode
from autograder.model import Job, Master

from .leaks import Finding
from .lost_names import globals_of

_COPY = "given_to_students"


def answers_given(master: Master, files: Files, pool: Pool) -> Iterator[Finding]:
    """Grade each such module in the model answer's place."""
    modules = {path: _definitions(decode(files[path])) for path in files if path.endswith(".py")}
    for (path, defined), (name, provides, tests) in product(modules.items(), _exercises(master)):
        if not (provides and set(provides) <= defined):
            continue
        (result,) = pool.grade([_job(master, provides, tests, path, files[path])])
        if master.has_suites:
            passed = [check.passed for check in result.checks.get(name, [])]
        else:
            passed = [result.scores.get(test.grade_id, 0) >= test.points for test in tests]
        if not result.status.has_marks:
            yield Finding(f"{path} may define the answer to {name}", True)
        elif passed and all(passed):
            yield Finding(f"{path} defines the answer to {name}", True)
        elif any(passed):
            yield Finding(f"What {path} defines passes some checks of {name}", False)


def _exercises(master: Master) -> Iterator[tuple[str, Sequence[str], list[Cell]]]:
    """Each question, its names and its test cells. With no suites, each function is a question."""
    for notebook, released in master.released.items():
        cells = list(zip(master.model[notebook], released.cells, strict=True))
        for place, (model, cell) in enumerate(cells):
            if question := master.questions.get(cell.grade_id):
                yield cell.grade_id, question.provides, [cell]
            elif cell.is_answer and cell.is_code and not master.has_suites:
                later = [test for test, _ in cells[place:] if test.is_test and test.points]
                for name in _cleared_definitions(model, cell):
                    if tests := [test for test in later if name in globals_of(test.source).used]:
                        yield name, [name], tests


def _cleared_definitions(model: Cell, blank: Cell) -> Iterator[str]:
    given = set(map(ast.dump, statements(blank.source)))
    for node in statements(model.source):
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and ast.dump(node) not in given:
            yield node.name


def _definitions(source: str) -> set[str]:
    names = set()
    for node in statements(source):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            names.add(node.name)
            names |= {f"{node.name}.{m.name}" for m in node.body if isinstance(m, ast.FunctionDef)}
    return names


def _job(master: Master, provides: Sequence[str], tests: list[Cell], path: str, data: bytes) -> Job:
    """The model answer, which takes the question's names from the module just before its check."""
    is_importable = path in master.kit or path in master.data
    module = path.removesuffix(".py").replace("/", ".") if is_importable else _COPY
    names = dict.fromkeys(name.partition(".")[0] for name in provides)
    taking = "".join(
        f"\n{name} = None\n{name} = __import__('importlib').import_module({module!r}).{name}"
        for name in names
    )
    answers: dict[str, str] = {}
    for notebook, released in master.released.items():
        last = ""
        for model, cell in zip(master.model[notebook], released.cells, strict=True):
            if cell.is_answer and cell.is_code:
                last = cell.grade_id
                answers[last] = model.source
            elif last and any(cell.grade_id == test.grade_id for test in tests):
                answers[last] += taking
    return Job(path, submission(master, answers) | {f"{_COPY}.py": data})
