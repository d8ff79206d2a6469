"""Put a site together."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from autograder.authoring.release import released_files
from autograder.checks.assignment.settings import Assignment
from autograder.checks.fixture import model_values
from autograder.course.folder import Course
from autograder.errors import KitError
from autograder.files import Files
from autograder.kit import shipped_assignments
from autograder.model import Master

from .contents import contents
from .folders import EXPLORE, SiteFolder, released, to_explore
from .lite import CONFIG, configured, jupyterlite
from .pages import our_pages
from .pyodide import read_runtime, with_installer
from .startup import startup_wheels
from .wheels import packages_for

Warn = Callable[[str], None]


def folders_of(
    course: Course, masters: Sequence[Master], explore: bool, warn: Warn
) -> list[SiteFolder]:
    if explore and EXPLORE in (master.name for master in masters):
        raise KitError(f"An assignment is called {EXPLORE}. Give it a site without --explore.")
    folders = [released(course, master) for master in masters]
    for master, folder in zip(masters, folders, strict=True):
        given = {n: data for n, data in folder.files.items() if n != model_values.FILE}
        if released_files(master) != given:
            warn(
                f"{master.name} or the kit has changed since its release, and the site has the "
                f"release. To publish the change, first run: autograder release {master.name}"
            )
    return [*folders, to_explore(course)] if explore else folders


def given_away(
    course: Course, masters: Sequence[Master], explore: bool
) -> Iterator[tuple[str, str]]:
    """Each assignment whose answers a folder of the site is known to hold, and that folder."""
    for master in masters:
        earlier = Assignment.load(course.source(master.name)).reveals if master.has_suites else ()
        yield from ((name, master.name) for name in earlier)
    if explore:
        yield from ((path.name, f"{EXPLORE}/gamelib") for path in shipped_assignments())


def build_site(
    title: str, folders: Sequence[SiteFolder], pyodide: Path | None, warn: Warn
) -> Files:
    runtime = read_runtime(pyodide) if pyodide else {}
    packages = packages_for(folders)
    if compiled := ", ".join(packages.compiled):
        if runtime:
            raise KitError(
                f"The notebooks need {compiled}, which npm's pyodide does not have. "
                "Leave out --pyodide, and browsers will fetch Pyodide's full distribution."
            )
        warn(
            f"Browsers will take {compiled} from Pyodide, in its own versions. If it lacks one, "
            "Python will not start, so try the site before you give out the link."
        )
    packages.wheels.update(startup_wheels(folders))
    site = jupyterlite()
    site[CONFIG] = configured(site[CONFIG], packages, bool(runtime))
    site |= {f"wheels/{name}": wheel for name, wheel in packages.wheels.items()}
    if runtime:
        site |= with_installer(runtime)
    return site | contents(folders) | our_pages(title, folders, site)
