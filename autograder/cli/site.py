"""The command that builds a site, where students work with nothing installed."""

from collections import defaultdict
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import click

from autograder.errors import KitError
from autograder.files import Files

from .common import group, here
from .console import say, show_outcome, warn

if TYPE_CHECKING:
    from autograder.authoring.leaks import Finding


@group.command()
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
@click.option(
    "--output",
    "-o",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    default="site",
    show_default=True,
    help="The folder to write, or to bring up to date.",
)
@click.option("--explore", is_flag=True, help="Add explore/, which gives away the games' answers.")
@click.option(
    "--pyodide",
    metavar="FILE",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="npm's pyodide tarball. With it, the site asks no other host for anything.",
)
@click.option(
    "--allow",
    metavar="FILE",
    multiple=True,
    help="Do not search this file of the site, such as files/NAME/helper.py. May be repeated.",
)
def site(
    names: tuple[str, ...],
    output: Path,
    explore: bool,
    pyodide: Path | None,
    allow: tuple[str, ...],
) -> None:
    """Build a static website in which students do released assignments, installing nothing.

    Example: autograder site bounty --output site
    """
    if not find_spec("jupyterlite_pyodide_kernel"):
        raise KitError(
            "A site needs JupyterLite, which is the kit's extra `site`. In the kit's folder, "
            'run: python -m pip install ".[site]"'
        )
    from autograder.course.master import load_master
    from autograder.course.versions import require_one_version
    from autograder.site.building import build_site, folders_of, given_away
    from autograder.site.output import other_files, write_site
    from autograder.site.search import site_leaks

    course = here()
    for name in names:
        require_one_version(course.source(name), "A site")
    masters = [load_master(course, name) for name in dict.fromkeys(names)]
    others = other_files(output)
    folders = folders_of(course, masters, explore, warn)
    files = build_site(course.folders.course_id or course.root.name, folders, pyodide, warn)
    known = list(given_away(course, masters, explore))
    unnamed = [load_master(course, n) for n in course.assignments() if others and n not in names]
    foreign = others.keys() - files.keys()
    findings = list(site_leaks(masters, others | files, known, allow, foreign, unnamed))
    _report_leaks(findings, known, allow, output)
    if pyodide:
        files = _precompiled_if_possible(files, pyodide)
    before = {path.name for path in output.glob("files/*") if path.is_dir()}
    if gone := sorted(before - {folder.name for folder in folders}):
        warn(f"No longer on the site, since they were not named: {', '.join(gone)}.")
    write_site(output, files)
    megabytes = sum(map(len, files.values())) / 1e6
    say(f"Wrote {output} ({megabytes:.0f} MB). Put it on a web server that has HTTPS.")
    if not pyodide:
        say("Browsers will fetch Python from JupyterLite's default host. --pyodide avoids that.")
    say(f'To try it: python -m http.server --bind 127.0.0.1 --directory "{output}"')


def _report_leaks(
    findings: list["Finding"], known: list[tuple[str, str]], allow: tuple[str, ...], output: Path
) -> None:
    """Raises if the site must not be written."""
    problems = [finding.words for finding in findings if finding.refused]
    claim = "The site leaks nothing"
    if (known or findings) and not problems:
        claim += ", apart from what follows"
    if allow:
        claim += f" (not searched: {', '.join(allow)})"
    show_outcome(claim, problems)
    if problems:
        raise KitError(
            f"Nothing was written. Remove each from {output}, or from the source and release "
            "again. If students should have a file, add --allow with its path in the site."
        )
    for finding in findings:
        warn(finding.words)
    held = defaultdict(list)
    for name, folder in known:
        held[folder].append(name)
    for folder, names in held.items():
        warn(
            f"{folder} holds the answers to {', '.join(names)}, for anyone with the link to read. "
            "Publish it only once that work is due."
        )


def _precompiled_if_possible(files: Files, pyodide: Path) -> Files:
    from autograder.site.pyodide import precompiled

    try:
        return precompiled(files)
    except OSError:
        warn("The site will be slower to start: it was not precompiled, for want of Node.js.")
    except KitError as error:
        warn(
            f"The site was not precompiled. Either Node.js is too old, or {pyodide} is damaged "
            f"and Python will not start, so try the site before you give out the link. {error}"
        )
    return files
