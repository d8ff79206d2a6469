"""Find each of an assignment's notebooks among a student's files."""

import json
import re
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from autograder.cells import Notebook, defined_names, is_notebook, read_notebook
from autograder.errors import Unreadable
from autograder.files import Files, decode

from .matching import match


class Found(NamedTuple):
    path: str
    notebook: Notebook
    repairs: list[str]
    notes: list[str]
    doubts: Sequence[str] = ()
    doubts_if_it_loses: Sequence[str] = ()


def _read(path: str, data: bytes) -> Found:
    notebook, repairs = read_notebook(path, data), []
    if decode(data).encode(errors="replace") != data:
        repairs.append(f"{path} was not saved as plain UTF-8, and was converted")
    widgets = notebook.metadata.get("widgets")
    if widgets and '"version_major"' not in json.dumps(widgets):
        repairs.append("widget metadata in Colab's form was dropped")
    return Found(path, notebook, repairs, [])


def find_notebooks(files: Files, released: dict[str, Notebook]) -> dict[str, Found]:
    """The file that holds each notebook. A file is known by its name, or else by its cells."""
    candidates: dict[str, list[tuple[tuple[Any, ...], Found]]] = {name: [] for name in released}
    broken: dict[str, str] = {}
    strays: dict[str, str] = {}  # these are surely none of ours
    for path in sorted(filter(is_notebook, files), key=_natural):
        try:
            found = _read(path, files[path])
        except Unreadable as error:
            maybe_ours = files[path].strip() or _is_named(path, released)
            (broken if maybe_ours else strays)[path] = str(error)
            continue
        fits = {name: _fit(found.notebook, notebook) for name, notebook in released.items()}
        name = path.removesuffix(".ipynb")
        if name not in released or not fits[name][0]:
            name = max(fits, key=fits.__getitem__)
        share, answered = fits[name]
        named = _is_named(path, [name])
        if share >= 0.3 or answered or (share and named):
            rank = (answered, path == f"{name}.ipynb", len(candidates[name]))
            candidates[name].append((rank, found))
        else:
            why = f"{path} has too few of this assignment's cells to be its notebook"
            (broken if _is_named(path, released) else strays)[path] = why
    chosen = {name: _choose(name, options) for name, options in candidates.items() if options}
    unused = [*broken.values(), *strays.values()]
    if (broken and len(chosen) < len(released)) or (strays and not chosen):
        raise Unreadable("; ".join(unused))  # the missing one may be among them
    if not chosen:
        raise Unreadable(f"there is no notebook among: {', '.join(sorted(files)) or 'no files'}")
    for name in chosen:
        if problem := broken.get(f"{name}.ipynb"):  # any other copy may be an older draft
            raise Unreadable(f"{problem}; remove it to have {chosen[name].path} graded instead")
    next(iter(chosen.values())).notes.extend(f"ignored: {why}" for why in unused)
    return chosen


def _is_named(path: str, names: Iterable[str]) -> bool:
    return PurePosixPath(path).stem.lower().startswith(tuple(name.lower() for name in names))


def _natural(path: str) -> list[Any]:
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", path[:-6])]


def _answer_names(notebook: Notebook) -> set[str]:
    answers = [cell for cell in notebook.cells if cell.is_answer]
    return {name for cell in answers for name in [cell.grade_id, *defined_names(cell.source)]}


def _fit(notebook: Notebook, released: Notebook) -> tuple[float, int]:
    """The share of the released cells that this notebook has, and how many it answers."""
    cells = released.cells
    theirs, ours = (_answer_names(book) for book in (notebook, released))
    if theirs and ours and not theirs & ours:  # another assignment, however alike the rest is
        return 0, 0
    pairs = [(notebook.cells[i], cells[j]) for i, j in match(notebook.cells, cells)[0].items()]
    answered = {id(b) for a, b in pairs if b.is_answer and a.text != b.text}
    return len({id(b) for _, b in pairs}) / max(1, len(cells)), len(answered)


def _choose(name: str, options: list[tuple[tuple[Any, ...], Found]]) -> Found:
    *others, ((most, *_), best) = sorted(options, key=lambda option: option[0])
    if best.path != f"{name}.ipynb":
        best.notes.append(f"{best.path} was graded as {name}.ipynb")
    for (answered, *_), other in others:
        same = _text(other.notebook) == _text(best.notebook)
        if answered < most:
            why = "answers fewer questions"
        elif same:
            why = "is the same"
        else:
            why = f"DIFFERS and answers as many; if that one should count, remove {best.path}"
        (best.notes if same else best.repairs).append(
            f"{best.path} was chosen over {other.path}, which {why}"
        )
    return best


def _text(notebook: Notebook) -> str:
    return "".join(cell.source for cell in notebook.cells)
