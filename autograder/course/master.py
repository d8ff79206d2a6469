"""From a source folder to what students get and what graders need, by nbgrader's own steps."""

import ast
import copy
import json
import re
import sys
from contextlib import chdir
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import nbformat
from jupyter_client.kernelspec import NoSuchKernel, get_kernel_spec
from nbgrader.converters import Autograde, GenerateAssignment
from nbgrader.nbgraderformat import SchemaTooOldError
from nbgrader.preprocessors import (
    ClearOutput,
    ClearSolutions,
    Execute,
    IgnorePattern,
    IncludeHeaderFooter,
    InstantiateTests,
    SaveCells,
)
from nbgrader.utils import ignore_patterns, is_ignored
from traitlets.utils.importstring import import_item

from autograder.checks.assignment import HIDDEN, SETTINGS, Assignment, KitError
from autograder.engine.job import Files, Master, Notebook, Settings, code_digest, digest
from autograder.submissions.cells import Cell, grade_id, is_test, marking, parse

from .course import Course, executables, read_folder, replace_folder
from .kit import MARKER, PACKAGES, REQUIREMENTS, instructions, kit_files
from .readable import readable_folders, secrets_of


def source_files(course: Course, name: str) -> Files:
    """Everything that the instructor wrote for an assignment."""
    if not course.has_suites(name):
        return read_folder(course.source(name), course.folders.ignore)
    ignore = [pattern for pattern in course.folders.ignore if pattern != HIDDEN]
    files = read_folder(course.source(name), [*ignore, ".*_cache", ".hypothesis"])
    return {path: data for path, data in files.items() if path.partition("/")[0] not in PACKAGES}


def load_master(course: Course, name: str, settings: Settings | None = None) -> Master:
    folder, files = course.source(name), source_files(course, name)
    assignment = Assignment.load(folder) if course.has_suites(name) else None
    cleared, notebooks, released = {}, {}, {}
    for path in sorted(path for path in files if path.endswith(".ipynb") and "/" not in path):
        stem = path.removesuffix(".ipynb")
        cleared[stem], notebooks[stem], released[stem] = _generate(course, name, folder / path)
    if assignment:
        _require_agreement(assignment, name, notebooks)
    timeout = Execute(parent=Autograde(coursedir=course.folders, parent=course.app)).timeout
    seconds = 10 * assignment.seconds if assignment else timeout if timeout and timeout > 0 else 600
    autograde = Autograde(coursedir=course.folders, parent=course.app)
    editable, ignoring = autograde.exclude_overwriting, IgnorePattern(parent=autograde)
    data = {
        path: content
        for path, content in files.items()
        if not path.endswith(".ipynb") and not (assignment and HIDDEN in path.split("/"))
    }
    return Master(
        name=name,
        notebooks=notebooks,
        released=released,
        data=data,
        editable=tuple(editable.get(name, ())),
        kit=kit_files(assignment.modules if assignment else ()),
        private=files if assignment else {},
        source_digest=source_digest(course, files),
        code_digest=code_digest(),
        settings=replace(
            settings or Settings(),
            cell_seconds=seconds,
            ignored_stderr=ignoring.pattern if ignoring.enabled else "",
            course=str(course.root),
            secrets=tuple(map(str, secrets_of(course))),
            readable=tuple(map(str, readable_folders(course))),
        ),
        executable=executables(folder, data),
        withheld=_withheld(course, folder, data),
        cleared=cleared,
    )


def _withheld(course: Course, folder: Path, data: Files) -> frozenset[str]:
    """The files that nbgrader's own rules would keep from students."""
    rules = course.folders
    excluded = ignore_patterns(rules.ignore, rules.include, rules.max_file_size)
    slashed = [pattern for pattern in rules.ignore if "/" in pattern]  # the rest were never read
    return frozenset(
        name
        for name in data
        if excluded(str((path := folder / name).parent), [path.name])
        or any(is_ignored(str(part), slashed) for part in [path, *path.parents[: name.count("/")]])
        or any(fnmatch(name, pattern) for pattern in slashed)
    )


def source_digest(course: Course, files: Files) -> str:
    """Of an assignment's own files, and those of the course that go into its notebooks."""
    converter = GenerateAssignment(coursedir=course.folders, parent=course.app)
    around = IncludeHeaderFooter(parent=converter)
    names = [around.header, around.footer]
    if uses_autotests(files):
        names.append(InstantiateTests(parent=converter).autotest_filename)
    paths = {f"/{name}": course.root / name for name in names}
    return digest(
        files | {name: path.read_bytes() for name, path in paths.items() if path.is_file()}
    )


def uses_autotests(files: Files) -> bool:
    return any(b"AUTOTEST" in data for name, data in files.items() if name.endswith(".ipynb"))


def _generate(course: Course, name: str, path: Path) -> tuple[list[Cell], Notebook, Notebook]:
    """The cells before nbgrader clears them, and the notebook as it would store and release it."""
    converter = GenerateAssignment(coursedir=course.folders, parent=course.app)
    resources = {
        "nbgrader": {"assignment": name, "notebook": path.stem, "db_url": course.db_url},
        "metadata": {"path": str(path.parent), "name": path.stem},
    }
    try:
        notebook = stored = nbformat.reads(path.read_text(encoding="utf-8-sig"), as_version=4)
        whole = None
        with chdir(course.root):
            for step in converter.preprocessors:
                step = import_item(step) if isinstance(step, str) else step
                if whole is None and issubclass(step, ClearSolutions | ClearOutput | SaveCells):
                    whole = copy.deepcopy(notebook.cells)
                if issubclass(step, SaveCells):
                    stored = copy.deepcopy(notebook)
                else:
                    notebook, _ = step(parent=converter)(notebook, resources)
    except Exception as error:
        cause = error.__cause__ or error.__context__ or error
        if isinstance(error, SchemaTooOldError) or isinstance(cause, SchemaTooOldError):
            raise KitError(
                f'{path} has old nbgrader metadata. Run: nbgrader update "{path}"'
            ) from None
        raise KitError(f"{path} is not a valid source notebook: {cause}. Correct it.") from None
    whole = _paired(whole or stored.cells, notebook.cells)
    for version in (stored, notebook):
        for cell, before in zip(version.cells, whole, strict=False):
            if (
                cell.source != before.source and "attachments" in cell
            ):  # of the text that was cleared
                used = unquote(cell.source)
                cell.attachments = {
                    n: a for n, a in cell.attachments.items() if f"attachment:{n}" in used
                }
        version.metadata.pop("widgets", None)  # saved widgets can hold the model's results
    cells, stored, notebook = json.loads(json.dumps([whole, stored, notebook]))
    return cells, stored, notebook


def _paired(before: list[Any], after: list[Any]) -> list[Any]:
    """For each cell that is left, what it was. A course's own step may add or remove cells."""
    if len(before) == len(after):
        return before
    labelled = {grade_id(cell): cell for cell in before if grade_id(cell)}
    return [labelled.get(grade_id(cell), cell) for cell in after]


def _require_agreement(assignment: Assignment, name: str, notebooks: dict[str, Notebook]) -> None:
    if assignment.name != name:
        raise KitError(
            f'Set name = "{name}" in {assignment.folder / SETTINGS}, to match its folder.'
        )
    cells = [cell for notebook in notebooks.values() for cell in notebook["cells"]]
    points = {grade_id(cell): marking(cell)["points"] for cell in cells if is_test(cell)}
    for question in assignment.questions.values():
        if points.get(question.name) != question.points:
            raise KitError(
                f"{SETTINGS} gives {question.name} {question.points:g} points. Give the notebook "
                f"a test cell with that id and those points, which calls check({question.name!r})."
            )


def require_plain_checks(master: Master, assignment: Assignment) -> None:
    """To stock nbgrader, a test cell's last value is its mark."""
    for cell in (cell for notebook in master.notebooks.values() for cell in notebook["cells"]):
        if is_test(cell) and (name := grade_id(cell)) in assignment.questions:
            tree = parse(cell["source"])
            last = ast.unparse(tree.body[-1]) if tree and tree.body else ""
            if not re.fullmatch(rf"([\w.]+\.)?check\((question=)?{re.escape(repr(name))}\)", last):
                raise KitError(
                    f"The test cell {name} must end with check({name!r}), which gives its mark. "
                    "Put any other statement above that."
                )


def supply_kit(folder: Path) -> None:
    """Put the students' modules in a source folder, where stock nbgrader also finds them."""
    assignment = Assignment.load(folder)
    kit = kit_files(assignment.modules)
    for package in PACKAGES:
        files = {
            n.partition("/")[2]: data for n, data in kit.items() if n.startswith(f"{package}/")
        }
        if (folder / package).exists() and not (folder / package / MARKER).exists():
            raise KitError(f"{folder / package} is needed for the kit's own files. Rename yours.")
        replace_folder(folder / package, files)
    notebook = min(folder.glob("*.ipynb")).name
    extras = {"requirements.txt": REQUIREMENTS, "README.txt": instructions(assignment, notebook)}
    for name, content in extras.items():
        if not (folder / name).exists():
            (folder / name).write_bytes(content)


def why_real_kernels(master: Master) -> str | None:
    """The reason that the fork engine cannot run this assignment, if there is one."""
    if sys.platform != "linux":
        return "the fork engine needs Linux"
    for notebook in master.notebooks.values():
        kernel: dict[str, Any] = notebook["metadata"].get("kernelspec", {})
        language, program = kernel.get("language", "python"), "python"
        try:
            spec = get_kernel_spec(kernel.get("name", "python3"))
            language, program = spec.language, spec.argv[0]
        except NoSuchKernel:
            pass
        if language.lower() != "python":
            return f"the kernel's language is {language}"
        ours = re.fullmatch(r"python[\d.]*", program)  # Jupyter runs its own Python for these
        if not ours and Path(program).parent != Path(sys.executable).parent:
            return f"the kernel runs another Python, {program}"
    return None


def with_engine(master: Master, engine: str | None) -> tuple[Master, str | None]:
    """The master with an engine that can run it, and a notice if that was not the fast one."""
    reason = why_real_kernels(master)
    if engine == "fork" and reason:
        raise KitError(f"The fork engine cannot be used: {reason}. Leave out --engine.")
    notice = f"Using real kernels, because {reason}." if reason and not engine else None
    settings = replace(
        master.settings, engine="kernel" if reason or engine not in (None, "fork") else "fork"
    )
    return replace(master, settings=settings), notice
