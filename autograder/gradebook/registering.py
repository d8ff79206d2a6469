"""Keep the gradebook's record of an assignment's cells in step with its source.

nbgrader refuses such a change once there are submissions. We allow any that loses no manual work.
"""

import json
from typing import Any

from nbgrader import api

from autograder.cells import Notebook
from autograder.errors import KitError
from autograder.files import Json
from autograder.model import Master


def register(gradebook: Any, master: Master) -> None:
    db = gradebook.db
    assignment = gradebook.update_or_create_assignment(master.name)
    stored = {notebook.name: notebook for notebook in assignment.notebooks}
    for name in stored.keys() - master.notebooks.keys():
        _update(db, stored[name], Notebook([], {}))
        for row in [*stored[name].submissions, stored[name]]:
            db.delete(row)
    for name, notebook in master.notebooks.items():
        if name not in stored:
            stored[name] = api.Notebook(name=name, assignment=assignment)
            db.add(stored[name])
            for submission in assignment.submissions:
                db.add(api.SubmittedNotebook(notebook=stored[name], assignment=submission))
        _update(db, stored[name], notebook)
    db.commit()


def _wanted(notebook: Notebook) -> dict[tuple[type, str], Json]:
    rows: dict[tuple[type, str], Json] = {}
    for cell in notebook.cells:
        name, marks, kind = cell.grade_id, cell.marking, cell.kind
        for flag, table in (("grade", api.GradeCell), ("task", api.TaskCell)):
            if marks.get(flag):
                rows[table, name] = {"max_score": cell.points, "cell_type": kind}
        if cell.is_answer:
            rows[api.SolutionCell, name] = {}
        if cell.is_answer or cell.is_locked:
            locked = not cell.is_answer and bool(marks.get("grade") or marks.get("locked"))
            text = {"source": cell.source, "checksum": marks.get("checksum")}
            rows[api.SourceCell, name] = {"cell_type": kind, "locked": locked, **text}
    return rows


def _update(db: Any, stored: Any, notebook: Notebook) -> None:
    stored.kernelspec = json.dumps(notebook.kernelspec)
    rows = stored.grade_cells + stored.solution_cells + stored.task_cells + stored.source_cells
    existing, wanted = {(type(row), row.name): row for row in rows}, _wanted(notebook)
    for key in existing.keys() - wanted.keys():
        _remove(db, existing[key])
    for (table, name), values in wanted.items():
        if row := existing.get((table, name)):
            for field, value in values.items():
                setattr(row, field, value)
            continue
        db.add(row := table(name=name, notebook=stored, **values))
        for submitted in stored.submissions:
            if table in (api.GradeCell, api.TaskCell):
                db.add(api.Grade(cell=row, notebook=submitted))
            if table in (api.SolutionCell, api.TaskCell):
                db.add(api.Comment(cell=row, notebook=submitted))


def _remove(db: Any, cell: Any) -> None:
    grades = db.query(api.Grade).filter_by(cell_id=cell.id).all()
    comments = db.query(api.Comment).filter_by(cell_id=cell.id).all()
    by_hand = [g for g in grades if g.manual_score is not None or g.extra_credit]
    if by_hand or any(comment.manual_comment for comment in comments):
        raise KitError(
            f"Cell {cell.name} is gone from the source, but it has manual marks or comments. "
            "Put the cell back, or clear them in the Formgrader first."
        )
    for row in [*grades, *comments, cell]:
        db.delete(row)
