"""Make a source notebook follow the `[rules]` table of its `assignment.toml`.

The notebook is plain text and code, written for the rules in its `require_rules(...)` line.
`phrases(table)`, in the assignment's `hidden/wording.py`, lists all in it that depends on them.
"""

import os
import runpy
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from autograder.cells import Cell, Notebook, read_notebook, stated_rules
from autograder.checks.assignment.settings import HIDDEN, SETTINGS, read_toml
from autograder.errors import KitError
from autograder.files import save
from autograder.library import games_of, using_games
from autograder.model import Master
from autograder.versioning import reworded

WORDING = f"{HIDDEN}/wording.py"

Changes = dict[str, str]  # from each old phrase to the new


def with_rules(notebook: Notebook, folder: Path) -> Notebook:
    """The notebook, reworded for the rules of the assignment in this folder."""
    stated = _stated(notebook)
    changes = _changes(folder, stated or {})
    if stated is None:
        if changes and all(other is None for other in _statements(folder)):
            raise KitError(
                f"No notebook in {folder} says which rules it is written for. "
                "Put the require_rules line back in its setup cell."
            )
        return notebook
    _require_phrases(changes, notebook.cells, folder)
    cells = [replace(cell, source=reworded(cell.source, changes)) for cell in notebook.cells]
    return notebook._replace(cells=cells)


def phrases_for(folder: Path, master: Master) -> Callable[[dict[str, object]], Changes]:
    """From one student's rules to what must change in the master, which follows `[rules]`."""
    with using_games(master.games):
        phrases = runpy.run_path(str(folder / WORDING))["phrases"]
    usual = phrases(read_toml(folder / SETTINGS).get("rules", {}))
    cells = [cell for cells in master.model.values() for cell in cells]

    def changes(rules: dict[str, object]) -> Changes:
        try:
            pairs = zip(usual, phrases(rules), strict=True)
        except ValueError as error:
            raise KitError(f"draw, in {folder / WORDING}, gave {rules}: {error}") from None
        changed = {old: new for old, new in pairs if old != new}
        _require_phrases(changed, cells, folder)
        return changed

    return changes


def _require_phrases(changes: Changes, cells: list[Cell], folder: Path) -> None:
    for phrase in changes:
        if not any(phrase in cell.source for cell in cells):
            raise KitError(
                f"The notebook in {folder} cannot follow [rules], since it no longer says "
                f"“{phrase}”. Put that back, or make the same change in {WORDING}."
            )


def rewording(folder: Path) -> Callable[[str], str]:
    """For the assignment's other text, which is always written for its default rules."""
    return partial(reworded, phrases=_changes(folder, {}))


def save_rules(folder: Path) -> None:
    """Reword the source notebooks themselves, for JupyterLab and for stock nbgrader."""
    _changes(folder, {})  # a refusal is one line here, and a traceback from a suite
    for path in folder.glob("*.ipynb") if (folder / WORDING).exists() else ():
        notebook = read_notebook(path.name, path.read_bytes())
        varied = with_rules(notebook, folder)
        if varied != notebook:
            save(path, as_jupyter_saves(varied))


def as_jupyter_saves(notebook: Notebook) -> bytes:
    import nbformat  # it is slow to load, and every hidden suite imports this module

    return f"{nbformat.writes(nbformat.from_dict(notebook.to_json()))}\n".encode()


def require_released_rules(folder: Path) -> None:
    """Stock `nbgrader autograde` cannot hold a mark back, so it must not start on other rules."""
    if os.environ.get("NBGRADER_EXECUTION") == "autograde" and (folder / WORDING).exists():
        release = folder.parent.parent / "release" / folder.name
        statements = _statements(release)
        if statements and _changes(folder, next(filter(None, statements), {})):
            raise KitError(
                f"{release} has other rules than {folder / SETTINGS}. "
                "Put back the rules that students were given."
            )


def _stated(notebook: Notebook) -> dict[str, object] | None:
    if (line := stated_rules(notebook.cells)) is None:
        return None
    try:
        return dict(tomllib.loads(f"rules = {{{line}}}")["rules"])
    except ValueError:
        raise KitError(
            f"Undo the edit to require_rules({line}), and set the rules in {SETTINGS}."
        ) from None


def _statements(folder: Path) -> list[dict[str, object] | None]:
    return [_stated(read_notebook(path.name, path.read_bytes())) for path in folder.glob("*.ipynb")]


def _changes(folder: Path, stated: Mapping[str, object]) -> Changes:
    settings = folder / SETTINGS
    table = read_toml(settings).get("rules", {}) if settings.exists() else {}
    if not isinstance(table, dict):
        raise KitError(f"{settings}: set `rules` to a table.")
    if not (folder / WORDING).exists():
        if table or (settings.exists() and read_toml(settings).get("vary_rules")):
            raise KitError(
                f"{settings}: this assignment has no rules to vary. Remove [rules] and vary_rules."
            )
        return {}
    lists = []
    with using_games(games_of(folder)):
        phrases = runpy.run_path(str(folder / WORDING))["phrases"]
        places = {f"{settings}, [rules]": table, f"require_rules, in {folder}": stated}
        for place, rules in places.items():
            try:
                lists.append(phrases(rules))
            except ValueError as error:
                raise KitError(f"{place}: {error}") from None
    return {old: new for new, old in zip(*lists, strict=True) if old != new}
