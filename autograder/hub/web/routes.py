"""Every route and who may use it. Someone who has both roles gets the first row that fits."""

import re
from collections.abc import Callable
from enum import StrEnum
from typing import NamedTuple

from . import views
from .replies import WebReply


class Role(StrEnum):
    STUDENT = "student"
    TEACHER = "teacher"


class Route(NamedTuple):
    method: str
    path: str  # under the service's prefix. Each word in capitals is passed to the view.
    role: Role
    view: Callable[..., WebReply]
    is_upload: bool = False

    def match(self, path: str) -> re.Match[str] | None:
        return re.fullmatch(re.sub("[A-Z]+", "([^/]+)", self.path), path)


ROUTES = (
    Route("GET", "", Role.TEACHER, views.course_page),
    Route("GET", "NAME", Role.TEACHER, views.class_page),
    Route("GET", "NAME/release", Role.TEACHER, views.release_page),
    Route("POST", "NAME/publication", Role.TEACHER, views.publish),
    Route("GET", "", Role.STUDENT, views.assignments_page),
    Route("GET", "NAME", Role.STUDENT, views.assignment_page),
    Route("GET", "NAME/result", Role.STUDENT, views.result_page),
    Route("GET", "NAME/zip", Role.STUDENT, views.handout),
    Route("GET", "NAME/feedback", Role.STUDENT, views.feedback_list),
    Route("GET", "NAME/feedback/NOTEBOOK", Role.STUDENT, views.feedback_page),
    Route("POST", "NAME/hand-ins", Role.STUDENT, views.hand_in_form, is_upload=True),
    Route("GET", "api/assignments", Role.STUDENT, views.assignments),
    Route("GET", "api/assignments/NAME", Role.STUDENT, views.assignment),
    Route("GET", "api/assignments/NAME/zip", Role.STUDENT, views.handout),
    Route("GET", "api/assignments/NAME/feedback", Role.STUDENT, views.feedback),
    Route("POST", "api/assignments/NAME/hand-ins", Role.STUDENT, views.hand_in, is_upload=True),
)
