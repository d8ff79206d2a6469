"""The command that opens the marking desk."""

import getpass
import os
import subprocess
import sys
import webbrowser

import click

from .common import group, here
from .console import progress_bar, say, shown


@group.command()
@click.argument("name")
@click.option(
    "--marker",
    "markers",
    metavar="WHO",
    multiple=True,
    help="Who is marking. Repeat it to make a desk for each of a team.  [default: your login]",
)
@click.option("--student", metavar="WHO", help="Open at this student, by name or id.")
@click.option("--no-browser", is_flag=True, help="Only make the desks, and say where they are.")
def mark(name: str, markers: tuple[str, ...], student: str | None, no_browser: bool) -> None:
    """Mark by question in JupyterLab, with a rubric, and settle the marks that are held back.

    It uses the JupyterLab that is showing this course, or else starts one.

    Example: autograder mark tsuro-rules --marker ada --marker grace
    """
    from autograder.desk.opening import prepare, route, running_server, send_to, write_notebook

    course, markers = here(), markers or (getpass.getuser(),)
    with progress_bar("Reading answers") as progress:
        prepare(course, name, markers[0], progress)
    if student:
        say(f"The desk opens at {send_to(course, name, markers, student)}.")
    paths = [write_notebook(course, name, marker) for marker in markers]
    server = running_server(course)
    for marker, path in zip(markers, paths, strict=True):
        say(f"{marker}: {server[0] + route(path, server[1]) if server else shown(path)}")
    say("Open that in JupyterLab, and press Shift+Enter.")
    if no_browser:
        return
    if server:
        webbrowser.open(server[0] + route(paths[0], server[1]))
        return
    options = [f"--LabApp.default_url=/{route(paths[0], course.root)}"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.append("--allow-root")
    raise SystemExit(
        subprocess.call([sys.executable, "-m", "jupyterlab", *options], cwd=course.root)
    )
