"""From a source folder to what students get and what graders need, by nbgrader's own steps."""

import copy
import json
import re
import sys
from collections.abc import Iterable
from contextlib import chdir, suppress
from dataclasses import replace
from fnmatch import fnmatch
from os import listdir
from pathlib import Path
from urllib.parse import unquote

from jupyter_client.kernelspec import NoSuchKernel, get_kernel_spec
from nbformat.v4 import to_notebook
from nbgrader import preprocessors as steps
from nbgrader.converters import Autograde, GenerateAssignment
from nbgrader.utils import ignore_patterns, is_ignored
from traitlets.utils.importstring import import_item

from autograder.cells import Cell, Notebook, read_notebook
from autograder.checks.assignment import limits
from autograder.checks.assignment.forms import for_a_release
from autograder.checks.assignment.parameters import example_of
from autograder.checks.assignment.settings import HIDDEN, SETTINGS, Assignment, is_outlined
from autograder.checks.assignment.written_forms import blanks_of
from autograder.checks.report import release_notes
from autograder.errors import KitError, Unreadable
from autograder.files import Files, executables
from autograder.kit import code_digest, kit_files
from autograder.library import games_of
from autograder.model import Engine, Master, Settings, Version
from autograder.submissions.mistaken import wording
from autograder.versioning import in_version

from .folder import Course
from .metadata import require_nbgraders_metadata
from .readable_folders import readable_folders, secrets_of
from .source import read_source, source_digest, source_files

_CLEARING = steps.ClearSolutions, steps.ClearOutput, steps.SaveCells


def load_master(course: Course, name: str, settings: Settings | None = None) -> Master:
    settings = settings or Settings()
    folder, files = course.source(name), source_files(course, name)
    assignment = Assignment.as_written(folder) if course.has_suites(name) else None
    if assignment and (folder / HIDDEN).exists() and HIDDEN not in listdir(folder):
        # This disk takes Hidden for hidden, so its checks would run, and yet be released.
        raise KitError(f"Rename {folder / HIDDEN}, so that its name is all in small letters.")
    model, notebooks, released = {}, {}, {}
    for path in sorted(path for path in files if path.endswith(".ipynb") and "/" not in path):
        stem = path.removesuffix(".ipynb")
        model[stem], notebooks[stem], released[stem] = _generate(course, name, folder / path)
    if assignment:
        _require_agreement(assignment, name, notebooks)
    autograde = Autograde(coursedir=course.folders, parent=course.app)
    call = assignment.seconds if assignment else None
    editable, ignoring = autograde.exclude_overwriting, steps.IgnorePattern(parent=autograde)
    notes = {n: (folder / n).read_bytes() for n in [release_notes.FILE] if (folder / n).exists()}
    notes |= for_a_release(assignment.forms if assignment else {})
    data = {
        path: content
        for path, content in files.items()
        if not path.endswith(".ipynb") and not (assignment and HIDDEN in path.split("/"))
    }
    games = games_of(folder) if assignment else {}
    master = Master(
        name=name,
        title=assignment.title if assignment else name,
        has_suites=bool(assignment),
        questions=assignment.questions if assignment else {},
        model=model,
        notebooks=notebooks,
        released=released,
        data=data,
        editable=tuple(editable.get(name, ())),
        kit=kit_files(assignment.modules if assignment else (), games) | notes,
        games=games,
        source=files,
        source_digest=source_digest(course, files),
        code_digest=code_digest(),
        settings=replace(
            settings,
            engine=Engine.KERNEL if why_real_kernels(notebooks.values()) else settings.engine,
            cell_seconds=limits.for_a_statement(call, steps.Execute(parent=autograde).timeout),
            ignored_stderr=ignoring.pattern if ignoring.enabled else "",
            course=str(course.root),
            secrets=tuple(map(str, secrets_of(course))),
            readable=tuple(map(str, readable_folders(course))),
        ),
        executable=executables(folder, data),
        wordings=_released_wordings(course),
        withheld=_withheld(course, folder, data),
    )
    if not (assignment and assignment.has_versions):
        return master
    if example := example_of(folder):
        return in_version(master, Version("", example))
    return replace(master, template=master)


def _released_wordings(course: Course) -> dict[str, list[frozenset[str]]]:
    """What each assignment's released notebooks say, by which a wrong one is recognised."""
    found: dict[str, list[frozenset[str]]] = {}
    for name in course.assignments():
        for path in sorted(course.folder("release", name).glob("*.ipynb")):
            with suppress(OSError, Unreadable):
                notebook = read_notebook(path.name, path.read_bytes())
                found.setdefault(name, []).append(wording(notebook))
    return found


def _withheld(course: Course, folder: Path, data: Files) -> frozenset[str]:
    """The files that nbgrader's own rules would keep from students."""
    rules = course.folders
    excluded = ignore_patterns(rules.ignore, rules.include, rules.max_file_size)
    slashed = [pattern for pattern in rules.ignore if "/" in pattern]  # the rest were never read

    def is_withheld(name: str) -> bool:
        path = folder / name
        with_its_folders = [path, *path.parents[: name.count("/")]]
        return (
            bool(excluded(str(path.parent), [path.name]))
            or any(is_ignored(str(part), slashed) for part in with_its_folders)
            or any(fnmatch(name, pattern) for pattern in slashed)
        )

    return frozenset(filter(is_withheld, data))


def _generate(course: Course, name: str, path: Path) -> tuple[list[Cell], Notebook, Notebook]:
    """The cells before nbgrader clears them, and the notebook as it would store and release it."""
    converter = GenerateAssignment(coursedir=course.folders, parent=course.app)
    resources = {
        "nbgrader": {"assignment": name, "notebook": path.stem, "db_url": course.db_url},
        "metadata": {"path": str(path.parent), "name": path.stem},
    }
    try:
        notebook = stored = to_notebook(read_source(path).to_json())
        require_nbgraders_metadata(path, notebook)
        whole = None
        with chdir(course.root):
            for step in converter.preprocessors:
                step = import_item(step) if isinstance(step, str) else step
                if whole is None and issubclass(step, _CLEARING):
                    whole = copy.deepcopy(notebook)
                if issubclass(step, steps.SaveCells):
                    stored = copy.deepcopy(notebook)
                else:
                    notebook, _ = step(parent=converter)(notebook, resources)
                if whole and issubclass(step, steps.ClearSolutions) and is_outlined(path.parent):
                    for place, blank in blanks_of(Notebook.from_json(whole).cells).items():
                        notebook.cells[place].source = blank
    except KitError:
        raise
    except Unreadable as error:
        raise KitError(f"{error}. Correct it, in {path.parent}.") from None
    except Exception as error:
        cause = error.__cause__ or error.__context__ or error
        raise KitError(f"{path} is not a valid source notebook: {cause}. Correct it.") from None
    plain = json.loads(json.dumps([whole or stored, stored, notebook]))
    before, kept, released = map(Notebook.from_json, plain)
    model = _paired(before.cells, released.cells)
    return model, _without_leftovers(kept, model), _without_leftovers(released, model)


def _without_leftovers(notebook: Notebook, model: list[Cell]) -> Notebook:
    """nbgrader leaves the pictures of cleared text, and saved widgets with the model's results."""
    notebook.metadata.pop("widgets", None)
    for cell, before in zip(notebook.cells, model, strict=False):
        for name in list(cell.attachments) if cell.source != before.source else ():
            if f"attachment:{name}" not in unquote(cell.source):
                del cell.attachments[name]
    return notebook


def _paired(before: list[Cell], after: list[Cell]) -> list[Cell]:
    """For each cell that is left, what it was. A course's own step may add or remove cells."""
    if len(before) == len(after):
        return before
    labelled = {cell.grade_id: cell for cell in before if cell.grade_id}
    return [labelled.get(cell.grade_id, cell) for cell in after]


def _require_agreement(assignment: Assignment, name: str, notebooks: dict[str, Notebook]) -> None:
    if assignment.name != name:
        raise KitError(
            f'Set name = "{name}" in {assignment.folder / SETTINGS}, to match its folder.'
        )
    cells = [cell for notebook in notebooks.values() for cell in notebook.cells]
    points = {cell.grade_id: cell.points for cell in cells if cell.is_test}
    for question in assignment.questions.values():
        if points.get(question.name) != question.points:
            raise KitError(
                f"{SETTINGS} gives {question.name} {question.points:g} points. Give the notebook "
                f"a test cell with that id and those points, which calls check({question.name!r})."
            )


def why_real_kernels(notebooks: Iterable[Notebook]) -> str | None:
    """The reason that the fork engine cannot run this assignment, if there is one."""
    if sys.platform != "linux":
        return "the fork engine needs Linux"
    for notebook in notebooks:
        kernel = notebook.kernelspec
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
