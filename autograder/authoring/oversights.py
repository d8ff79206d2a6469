"""What an author may have overlooked in a source folder, though every proof passes."""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import PurePosixPath

from autograder.cells import imported_by, parse
from autograder.checks.assignment.outline import statements
from autograder.checks.assignment.settings import HIDDEN, SETTINGS
from autograder.files import decode
from autograder.model import Master

_ONLY_HIDDEN = "{} would be released, and only hidden tests {} it. Move it into them"
_WRITES = r"""\.(to_\w+|save\w*|write\w*|dump|imwrite)\(|,\s*(mode=)?["'][wa]b?["']"""


def checks_that_never_run(master: Master) -> Iterator[str]:
    for path, data in master.source.items() if master.has_suites else ():
        body = statements(decode(data)) if path.endswith(".py") else ()
        names = Counter(
            node.name
            for node in body
            if isinstance(node, ast.FunctionDef)
            and "question" in "".join(map(ast.unparse, node.decorator_list))
        )
        if names and not re.fullmatch(rf"({HIDDEN}/)?test_[^/]*", path):
            yield f"The checks in {path} never run. A suite is test_*.py or {HIDDEN}/test_*.py."
        for name, count in names.items():
            if count > 1:
                yield f"{path} has {count} checks called {name}, and only the last runs."
            elif not name.startswith("test"):
                yield f"{name}, in {path}, never runs. A check's name starts with test."


def meant_to_be_hidden(master: Master, released: dict[str, str]) -> Iterator[str]:
    """By each file's name and text. A module about hidden layers holds no checks."""
    for path, text in released.items() if master.has_suites else ():
        *folders, name = path.lower().split("/")
        is_secret = re.search(r"test|check|solution|answer", name) or "mark.question" in text
        if HIDDEN in folders or (fnmatch(name, f"*{HIDDEN}*.py") and is_secret):
            yield f"{path} would be released. Only a folder called {HIDDEN}, in lower case, is not"


def only_for_hidden_tests(master: Master, released: dict[str, str]) -> Iterator[str]:
    """A file that hidden tests use, and that students have no use for, holds their cases."""
    model = [cell for cells in master.model.values() for cell in cells if cell.is_code]
    given = [cell for notebook in master.released.values() for cell in notebook.cells]
    hidden = [cell.source for cell in model if not cell.is_answer]
    for path, data in master.source.items() if master.has_suites else ():
        if path.startswith(f"{HIDDEN}/test_") and path.endswith(".py"):
            hidden.append(decode(data))
    public = [cell.source for cell in given if cell.is_code]
    public += [cell.source for cell in model if cell.is_answer]
    public += [text for path, text in released.items() if path.endswith(".py")]
    only_imported_there = _modules_in(hidden) - _modules_in(public)
    wording = "\n".join(cell.source for cell in given)
    readme = [text for path, text in released.items() if path.lower().startswith("readme")]
    all_public, all_hidden = "\n".join([wording, *public, *readme]), "\n".join(hidden)

    for path in sorted(released.keys() & master.data.keys() - {*master.editable, SETTINGS}):
        if path.endswith(".py"):
            module = path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
            is_named = any(form in wording for form in (path, f"`{module}`", f"import {module}"))
            is_suite = master.has_suites and path.startswith("test_")
            is_for_students = is_named or is_suite or not released[path].strip()
            if module in only_imported_there and not is_for_students:
                yield _ONLY_HIDDEN.format(path, "import")
        elif _is_quoted(PurePosixPath(path).name, all_hidden) and not _leads_to(path, all_public):
            yield _ONLY_HIDDEN.format(path, "open")


def _is_quoted(name: str, code: str) -> bool:
    return bool(re.search(rf"""["'/]{re.escape(name)}["']""", code))


def _leads_to(path: str, text: str) -> bool:
    """Whether the text names the file, its folder, or a pattern such as *.csv."""
    file = PurePosixPath(path)
    if file.name in text or _is_quoted(file.stem, text):
        return True
    if file.suffix and f"*{file.suffix}" in text:
        return True
    return any(f"{folder}/" in text or _is_quoted(folder, text) for folder in file.parent.parts)


def _modules_in(sources: list[str]) -> set[str]:
    """With each package above them, and `a.b` for `from a import b`."""
    names = {name for source in sources for name in imported_by(source)}
    for node in (node for source in sources for node in ast.walk(parse(source) or ast.Pass())):
        if isinstance(node, ast.ImportFrom):
            names |= {f"{node.module}.{alias.name}" for alias in node.names}
    return {name.rsplit(".", up)[0] for name in names for up in range(name.count(".") + 1)}


def written_by_the_model(master: Master, released: list[str]) -> Iterator[str]:
    code = (cell.source for cells in master.model.values() for cell in cells if cell.is_code)
    writing = [line for source in code for line in source.split("\n") if re.search(_WRITES, line)]
    for path in released:
        if any(_is_quoted(path, line) for line in writing):
            yield f"{path} is released, and the notebook writes it. It may hold the model's results"
