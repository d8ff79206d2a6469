"""Does a module in the release answer a question? A shared name is only a reason to try it."""

import ast
from collections.abc import Iterator

from autograder.cells import parse
from autograder.course.own_submissions import submission
from autograder.engine.pools import Pool
from autograder.files import Files, decode
from autograder.model import Job, Master

from .leaks import Finding

_COPY = "given_to_students"


def answers_given(master: Master, files: Files, pool: Pool) -> Iterator[Finding]:
    """Grade each such module in the model answer's place."""
    for path, data in files.items() if master.questions else ():
        defined = _definitions(decode(data)) if path.endswith(".py") else set()
        for name, question in master.questions.items():
            if question.provides and set(question.provides) <= defined:
                (result,) = pool.grade([_job(master, name, path, data)])
                checks = result.checks.get(name, [])
                if not result.status.has_marks:
                    yield Finding(f"{path} may define the answer to {name}", True)
                elif checks and all(check.passed for check in checks):
                    yield Finding(f"{path} defines the answer to {name}", True)
                elif any(check.passed for check in checks):
                    yield Finding(f"What {path} defines passes some checks of {name}", False)


def _definitions(source: str) -> set[str]:
    names = set()
    for node in getattr(parse(source), "body", ()):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            names.add(node.name)
            names |= {f"{node.name}.{m.name}" for m in node.body if isinstance(m, ast.FunctionDef)}
    return names


def _job(master: Master, question: str, path: str, data: bytes) -> Job:
    """The model answer, which takes the question's names from the module just before its check."""
    is_importable = path in master.kit or path in master.data
    module = path.removesuffix(".py").replace("/", ".") if is_importable else _COPY
    names = dict.fromkeys(name.partition(".")[0] for name in master.questions[question].provides)
    taking = "".join(
        f"\n{name} = None\n{name} = __import__('importlib').import_module({module!r}).{name}"
        for name in names
    )
    answers: dict[str, str] = {}
    for notebook, released in master.released.items():
        last = ""
        for model, cell in zip(master.model[notebook], released.cells, strict=True):
            if cell.is_answer and cell.is_code:
                answers[last := cell.grade_id] = model.source
            elif cell.grade_id == question and last:
                answers[last] += taking
    return Job(path, submission(master, answers) | {f"{_COPY}.py": data})
