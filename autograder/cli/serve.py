"""The command that JupyterHub runs as a service."""

import os
from importlib.util import find_spec

import click

from autograder.errors import KitError

from .common import group, here
from .console import say

_FROM_THE_HUB = ("API_TOKEN", "API_URL", "SERVICE_NAME", "SERVICE_PREFIX", "SERVICE_URL")


@group.command()
@click.option(
    "--teachers", metavar="GROUP", help="The hub's group that teaches.  [default: formgrade-COURSE]"
)
@click.option(
    "--students", metavar="GROUP", help="The hub's group that studies.  [default: nbgrader-COURSE]"
)
@click.option("--workers", type=click.IntRange(1), help="[default: one for each core]")
@click.option("--scheduler", metavar="ADDRESS", help="Grade on a Dask cluster.")
def serve(
    teachers: str | None, students: str | None, workers: int | None, scheduler: str | None
) -> None:
    """Take hand-ins and grade them at once, as a service that JupyterHub starts.

    Example: autograder serve --students year-one
    """
    names = [f"JUPYTERHUB_{name}" for name in _FROM_THE_HUB]
    if missing := [name for name in names if not os.environ.get(name)]:
        raise KitError(
            "This command is for JupyterHub to run, since the hub says who each person is. "
            "Add it to c.JupyterHub.services with a `url`, as docs/reference/hub.md shows. "
            f"Not set: {', '.join(missing)}."
        )
    if not find_spec("jupyterhub"):
        raise KitError(
            "The service needs the kit's extra `hub`. In the kit's folder, "
            'run: python -m pip install ".[hub]"'
        )
    from autograder.hub.office import Office
    from autograder.hub.web import service
    from autograder.hub.web.routes import Role
    from autograder.hub.web.views import course_id

    course = here()
    teachers = teachers or f"formgrade-{course_id(course)}"
    students = students or f"nbgrader-{course_id(course)}"
    if teachers == students:
        raise KitError(f"Every student would be a teacher, since both groups are {teachers}.")
    say(f"The hub's group {teachers} teaches, and {students} studies.")
    groups = {Role.TEACHER: teachers, Role.STUDENT: students}
    service.serve(Office(course, workers, scheduler), groups, say)
