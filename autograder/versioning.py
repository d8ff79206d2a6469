"""Make one student's version of an assignment, by filling in the text of its master."""

import json
import re
from ast import literal_eval
from collections.abc import Callable
from dataclasses import replace

import tomlkit

from .cells import Cell, Notebook, checksum
from .checks.assignment.parameters import DRAWING, Values, filled_cell, filled_code, filled_text
from .checks.assignment.settings import SETTINGS, retitled
from .checks.report import release_notes
from .files import Files, decode
from .model import Master, Version


def in_version(master: Master, version: Version | None) -> Master:
    """With no version, it is the master as it stands."""
    if version is None:
        return master
    blank = master.template or master

    def cells(originals: list[Cell]) -> list[Cell]:
        return _stamped([_cell(cell, version) for cell in originals], blank.name, version.code)

    def books(originals: dict[str, Notebook]) -> dict[str, Notebook]:
        return {
            name: book._replace(cells=list(map(_with_its_checksum, cells(book.cells))))
            for name, book in originals.items()
        }

    source = blank.source | _changed_files(blank.source, version)
    return replace(
        master,
        template=blank,
        version=version,
        title=filled_text(blank.title, version.values),
        questions=retitled(blank.questions, version.values),
        model={name: cells(originals) for name, originals in blank.model.items()},
        notebooks=books(blank.notebooks),
        released=books(blank.released),
        source=source,
        data={name: source[name] for name in blank.data},
        kit=master.kit | _without_known_mistakes(master.kit),
    )


def worded(text: str, version: Version | None) -> str:
    """Words that are for everyone, as they read in one version."""
    if version is None:
        return text
    if version.phrases is None:
        return filled_text(text, version.values)
    return reworded(text, version.phrases)


def reworded(text: str, phrases: dict[str, str]) -> str:
    """All at once, since one phrase's new text may be another's old."""
    longest_first = "|".join(map(re.escape, sorted(phrases, key=len, reverse=True)))
    return re.sub(longest_first, lambda old: phrases[old[0]], text) if phrases else text


def codes_in(text: str, assignment: str) -> set[str]:
    """The versions that a notebook, or a script made from one, says that it is."""
    return set(re.findall(_stamp(re.escape(assignment), "([0-9a-f]{8})"), text))


def _stamp(assignment: str, code: str) -> str:
    return f"This is version `{code}` of `{assignment}`"


def _stamped(cells: list[Cell], assignment: str, code: str) -> list[Cell]:
    """In the text, since metadata does not survive every editor."""
    texts = [n for n, cell in enumerate(cells) if cell.kind == "markdown" and not cell.is_answer]
    for place in texts[:1] if code else ():
        line = f"{_stamp(assignment, code)}. Other students have others, so hand in this notebook."
        cells[place] = replace(cells[place], source=f"{cells[place].source}\n\n{line}")
    return cells


def _cell(cell: Cell, version: Version) -> Cell:
    if version.phrases is None:
        return filled_cell(cell, version.values)
    return replace(cell, source=reworded(cell.source, version.phrases))


def _with_its_checksum(cell: Cell) -> Cell:
    if "checksum" not in cell.marking:
        return cell
    marking = cell.marking | {"checksum": checksum(cell)}
    return replace(cell, metadata=cell.metadata | {"nbgrader": marking})


def _changed_files(source: Files, version: Version) -> Files:
    """The source folder then has this one version, whoever reads it."""
    values = {name: literal_eval(literal) for name, literal in version.values.items()}
    if version.phrases is not None:
        settings = tomlkit.loads(decode(source[SETTINGS])).unwrap() | {"rules": values}
        return {SETTINGS: tomlkit.dumps(settings).encode()}
    fillers: dict[str, Callable[[str, Values], str]]
    fillers = {name: filled_code for name in source if name.endswith(".py")}
    filled = {
        name: fill(decode(source[name]), version.values).encode()
        for name, fill in (fillers | {"README.txt": filled_text}).items()
        if b"ersion." in source.get(name, b"")
    }
    return filled | {DRAWING: f"def draw(chance):\n    return {values!r}\n".encode()}


def _without_known_mistakes(kit: Files) -> Files:
    """A seeded bug is known by how it fails, and is named in words, for one version only."""
    if release_notes.FILE not in kit:
        return {}
    notes = json.loads(kit[release_notes.FILE]) | {"mistakes": {}, "made_from": ""}
    return {release_notes.FILE: json.dumps(notes).encode()}
