"""The command that builds what students' servers need on a JupyterHub."""

from pathlib import Path

import click

from .common import group
from .console import say


@group.command()
@click.argument(
    "folder", metavar="[DIR]", default=".", type=click.Path(file_okay=False, path_type=Path)
)
def wheel(folder: Path) -> None:
    """Build the package for students' servers on a JupyterHub. It holds no answers.

    Example: autograder wheel
    """
    from autograder.hub.client import build_wheel

    say(f"Install this where students' servers run: {build_wheel(folder)}")
