"""What the kernel still holds, though the notebook no longer has the code that made it.

The checks run without it, as they will at marking. It is put back afterwards, since a student may
want a value whose cell they have written over.
"""

import builtins
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from autograder.cells import Cell, read_notebook
from autograder.errors import Unreadable

from .assignment.programs import names_shared, program_in
from .assignment.settings import Assignment
from .calls.protocol import Namespace
from .definitions import Definition, carried_out, definitions
from .opening import NOTEBOOK_FOLDER
from .process import cell_log, methods
from .process.cell_log import RanCell
from .process.findings import cell_failure

_MAY_DEFINE_ANYTHING = re.compile(r"(?m)^[^#\n]*(\bimport \*|%run\b|\bexec\(|\bglobals\(\))")
_GLOBALS = re.compile(r"(?m)^\s*global (.*)")


class Saved(NamedTuple):
    """The notebook's code cells as it was last saved, and when that was."""

    cells: list[Cell]
    at: float  # 0 if the file may be another copy than the one that is running


class Binding(NamedTuple):
    """The statement that last gave a name its value."""

    definition: Definition
    cell: RanCell


def saved_notebook(assignment: Assignment, namespace: Namespace) -> Saved:
    named = os.environ.get("JPY_SESSION_NAME") or namespace.get("__vsc_ipynb_file__")
    name = Path(str(named or f"{assignment.name}.ipynb")).name
    path = Path(os.environ.get(NOTEBOOK_FOLDER, assignment.folder), name)
    try:
        cells = [cell for cell in read_notebook(name, path.read_bytes()).cells if cell.is_code]
        saved_at = path.stat().st_mtime
    except (OSError, Unreadable):
        return Saved([], 0)
    runs = [(cell.execution_count, cell.source) for cell in cell_log.ran if cell.execution_count]
    is_running = named or any((cell.execution_count, cell.source) in runs for cell in cells)
    return Saved(cells, saved_at if is_running else 0)


def held_now() -> dict[str, Binding]:
    held: dict[str, Binding] = {}
    for cell in cell_log.ran:
        if _MAY_DEFINE_ANYTHING.search(cell.source):
            held.clear()
        for definition in carried_out(cell):
            if not program_in(cell.source) or definition.name in names_shared(cell.source):
                held[definition.name] = Binding(definition, cell)
    return held


def _sources_now(saved: Saved) -> list[str]:
    """The notebook as it was saved, with each cell that has since been run or deleted."""
    ids = {cell.source: cell.id for cell in cell_log.ran if cell.id}
    known = set(ids.values())
    sources: dict[object, str] = {}
    for place, cell in enumerate(saved.cells if saved.at else []):
        # An editor may tell the kernel other ids than those that it saves.
        sources[cell.id if cell.id in known else ids.get(cell.source, place)] = cell.source
    changes = [(cell.at, cell.id or id(cell), cell.source) for cell in cell_log.ran]
    changes += [(at, cell_id, "") for cell_id, at in cell_log.deleted.items()]
    for at, which, source in sorted(changes, key=lambda change: change[0]):
        if at >= saved.at:
            sources[which] = source
    return list(sources.values())


def leftovers(saved: Saved, namespace: Namespace) -> dict[str, str]:
    """By name, why each is out of date and what to do about it."""
    held, sources = held_now(), _sources_now(saved)
    written = {(each.name, each.code) for source in sources for each in definitions(source)}
    names = {name for name, _ in written}
    set_by_functions = set(re.findall(r"\w+", " ".join(_GLOBALS.findall("\n".join(sources)))))
    found: dict[str, str] = {}
    for name, (definition, cell) in held.items():
        if failed := _stopped_before(name, cell, sources):
            why = cell_failure(failed, namespace)
            found[name] = f"{why.message} ({why.lines[0]}) {why.advice}".strip()
        elif (name, definition.code) in written or name in set_by_functions:
            continue
        elif _is_edited(name, sources):
            found[name] = "Its cell has been edited, but not run. Run it, then this."
        elif name in names:
            found[name] = "It came from code that is gone. Run the cell that defines it now."
        else:
            found[name] = (
                "The code that made it was changed, cut or deleted. "
                "If you have moved it or put it back, run its cell."
            )
    return _made_from(found.keys() - names - vars(builtins).keys(), held) | found


def _is_edited(name: str, sources: list[str]) -> bool:
    unrun = set(sources) - {cell.source for cell in cell_log.ran}
    return any(each.name == name for source in unrun for each in definitions(source))


def _stopped_before(name: str, made_by: RanCell, sources: list[str]) -> RanCell | None:
    """A later run of the same cell, which did not get as far as the name."""
    bare = name.rpartition(".")[2]
    for cell in reversed(cell_log.ran):
        if cell is made_by:
            break
        if cell.id == made_by.id and cell.source in sources and cell_log.defines(cell.source, bare):
            reached = any(each.name == bare for each in carried_out(cell))
            return cell if cell.error and not reached else None
    return None


def _made_from(gone: set[str], held: dict[str, Binding]) -> dict[str, str]:
    """What could not be made again, since its statement reads something that is gone."""
    found: dict[str, str] = {}
    waiting = [(name, name) for name in sorted(gone)]
    for lost, cause in waiting:
        for name, (definition, _) in held.items():
            if lost in definition.reads and name not in found:
                found[name] = f"It was made with {cause}, which the notebook no longer defines."
                waiting.append((name, cause))
    return found


@contextmanager
def left_out(names: Iterable[str], namespace: Namespace) -> Iterator[list[str]]:
    """Gives those of the names that were there to be left out."""
    hidden = []
    with ExitStack() as put_back:
        for name in sorted(names, key=lambda name: "." not in name):  # methods need their classes
            owner, _, bare = name.rpartition(".")
            home = namespace.get(owner)
            if not owner and name in namespace:
                put_back.callback(namespace.__setitem__, name, namespace.pop(name))
                hidden.append(name)
            elif isinstance(home, type) and _was_added(home, bare, namespace):
                put_back.enter_context(methods.without(home, bare))
                hidden.append(name)
        yield hidden


def _was_added(cls: type, name: str, namespace: Namespace) -> bool:
    """Whether it is a function of the student's from outside the class's own statement."""
    method = vars(cls).get(name)
    if methods.is_added(cls, name):
        return True
    is_theirs = getattr(method, "__globals__", None) is namespace
    is_outside = "." not in getattr(method, "__qualname__", ".")
    return is_theirs and is_outside and not methods.is_unwritten(method)
