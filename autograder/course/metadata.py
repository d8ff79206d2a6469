"""Say in one line what is wrong with a source cell's nbgrader metadata."""

from pathlib import Path

from nbformat import NotebookNode
from nbgrader.nbgraderformat import MetadataValidator, SchemaTooOldError, ValidationError

from autograder.errors import KitError


def require_nbgraders_metadata(path: Path, notebook: NotebookNode) -> None:
    """CoCalc adds settings of its own. One that is switched off means nothing, and is dropped."""
    validator = MetadataValidator()
    known = validator.schema["properties"]
    for number, cell in enumerate(notebook.cells, start=1):
        if not isinstance(marking := cell.metadata.get("nbgrader"), dict):
            continue
        place = f"Cell {number} of {path}"
        for key in [key for key in marking if key not in known]:
            if marking.pop(key):
                raise KitError(
                    f"{place} has the setting `{key}`, which nbgrader would not act on. CoCalc "
                    "adds such settings. Delete the cell, or make it one of nbgrader's own kinds."
                )
        try:
            validator.validate_cell(cell)
        except SchemaTooOldError:
            raise KitError(
                f'{path} has old nbgrader metadata. Run: nbgrader update "{path}"'
            ) from None
        except ValidationError as error:
            why = error.message.partition("\n")[0]
            raise KitError(f"{place} has faulty nbgrader metadata: {why}. Correct it.") from None
