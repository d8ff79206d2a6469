"""A server extension that keeps nbgrader's own Assignment List from misleading a student."""

import re
from html import escape
from pathlib import Path
from typing import Any

import nbformat
from jupyter_server.utils import url_path_join
from nbgrader.server_extensions.assignment_list.handlers import AssignmentList
from nbgrader.server_extensions.validate_assignment.handlers import ValidateAssignmentHandler
from nbgrader.utils import is_grade

from .exchange import ExchangeStep
from .service import Json

_NO_CHECKS = "This notebook has no check cells, so nothing was checked."
_CHECKS_WORDS = re.compile(r"(?ms)autograder/checks/notebook\.py.*?^AssertionError: (.*)")


class WordedList(AssignmentList):  # type: ignore[misc]
    """nbgrader says nothing of a failed fetch, and blames a failed list on a missing directory."""

    def list_assignments(self, course_id: str | None = None) -> Json:
        # The panel asks for the list straight after each fetch, which may have been refused.
        return _worded({} if ExchangeStep.last_refusal else super().list_assignments(course_id))

    def submit_assignment(self, course_id: str, assignment_id: str) -> Json:
        return _worded(super().submit_assignment(course_id, assignment_id))


def _worded(reply: Json) -> Json:
    refusal, ExchangeStep.last_refusal = ExchangeStep.last_refusal, ""
    return {"success": False, "value": refusal} if refusal else reply


class CarefulValidation(ValidateAssignmentHandler):  # type: ignore[misc]
    """The panel would say "Success!" of two kinds of notebook in which no check has run."""

    def validate_notebook(self, path: str) -> Json:
        reply: Json = super().validate_notebook(path)
        if not reply["success"]:
            return reply
        if retyped := reply["value"].get("type_changed"):
            reply["value"]["changed"] = retyped
        for cell in reply["value"].get("failed", ()):
            error = re.sub(r"\x1b\[[\d;]*m", "", cell["raw_error"])
            if said := _CHECKS_WORDS.search(error):  # without the traceback through our code
                cell["error"] = escape(said[1])
        if not any(map(is_grade, nbformat.read(Path(self.root_dir, path), 4).cells)):
            return {"success": False, "value": _NO_CHECKS}
        return reply


def _jupyter_server_extension_points() -> list[Json]:
    return [{"module": __name__}]


def _load_jupyter_server_extension(server: Any) -> None:
    """Extensions load in the order of their names, so nbgrader's are there by now."""
    settings, manager = server.web_app.settings, WordedList(parent=server)
    settings["root_dir"] = manager.root_dir = server.root_dir
    settings["assignment_list_manager"] = manager
    route = url_path_join(settings["base_url"], "assignments/validate")
    server.web_app.add_handlers(".*$", [(route, CarefulValidation)])
