"""Make a course, and add assignments to it."""

import re
from pathlib import Path

from autograder.checks import release_notes
from autograder.checks.assignment import SETTINGS, Assignment
from autograder.checks.release_notes import ReleaseNotes
from autograder.checks.suite import Suite
from autograder.course.folder import CONFIG, Course
from autograder.errors import KitError
from autograder.files import read_folder, replace_folder, write_files
from autograder.kit import MARKER, PACKAGES, kit_files, package_folders

from .requirements import as_we_require

OUR_SETTINGS = "# Settings for the autograder kit, format 1."


def shipped_notebooks() -> Path:
    """Inside the package when installed from a wheel, and beside it in a checkout."""
    package = package_folders()[1]
    return (
        package / "notebooks" if (package / "notebooks").is_dir() else package.parent / "notebooks"
    )


def shipped_assignments() -> list[Path]:
    folders = (path.parent for path in shipped_notebooks().glob(f"*/{SETTINGS}"))
    return sorted(folder for folder in folders if folder.name != "starter")


def configure(root: Path) -> None:
    """Add our settings to the course's configuration, keeping whatever is there."""
    path = root / CONFIG
    if not path.exists():
        course_id = re.sub(r"[^A-Za-z0-9_-]+", "-", root.resolve().name).strip("-") or "course"
        header = f'c = get_config()  # noqa: F821\n\nc.CourseDirectory.course_id = "{course_id}"\n'
        path.write_text(header, encoding="utf-8")
    if OUR_SETTINGS.encode() not in path.read_bytes():
        settings = Path(__file__).with_name("nbgrader_config.txt").read_text(encoding="utf-8")
        with path.open("a", encoding="utf-8") as file:
            file.write(f"\n{OUR_SETTINGS}\n{settings}")


def init_course(root: Path) -> list[str]:
    """Return the assignments added. Whatever is there already is left as it is."""
    root.mkdir(parents=True, exist_ok=True)
    configure(root)
    course, added = Course(root), []
    for shipped in shipped_assignments():
        if not (folder := course.folder("source", shipped.name)).exists():
            replace_folder(folder, read_folder(shipped, []))
            supply_kit(folder)
            added.append(shipped.name)
    if not (root / "explore").exists():
        write_files(root / "explore", read_folder(shipped_notebooks() / "explore", []))
    with course.gradebook():
        return added


def new_assignment(course: Course, name: str) -> Path:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,60}", name):
        raise KitError("Choose a name of letters, digits, - and _ that starts with a letter.")
    if (folder := course.folder("source", name)).exists():
        raise KitError(f"{folder} exists already. Choose another name.")
    configure(course.root)
    module = name.replace("-", "_").lower()
    files = {
        path.replace("test_starter", f"test_{module}").replace("starter", name): re.sub(
            rb"(test_)?starter", lambda m: (f"test_{module}" if m[1] else name).encode(), content
        )
        for path, content in read_folder(shipped_notebooks() / "starter", []).items()
    }
    replace_folder(folder, files)
    supply_kit(folder)
    return folder


def instructions(assignment: Assignment, notebook: str) -> bytes:
    return f"""\
{assignment.title}

You need Python 3.11 or later. In this folder, run:

    python -m pip install -r requirements.txt
    python -m jupyterlab {notebook}

The same checks also run in a terminal:

    python -m autograder.checks {notebook}

Hand in {notebook} and nothing else.
""".encode()


def supply_kit(folder: Path) -> None:
    """Put the students' modules in a source folder, where stock nbgrader also finds them."""
    assignment = Assignment.load(folder)
    before = ReleaseNotes.load(folder) or ReleaseNotes({}, {})
    notes = before._replace(hidden=Suite(assignment, hidden=True).hidden_counts())
    kit = kit_files(assignment.modules) | {release_notes.FILE: notes.to_bytes()}
    for package in PACKAGES:
        files = {
            n.partition("/")[2]: data for n, data in kit.items() if n.startswith(f"{package}/")
        }
        if (folder / package).exists() and not (folder / package / MARKER).exists():
            raise KitError(f"{folder / package} is needed for the kit's own files. Rename yours.")
        replace_folder(folder / package, files)
    notebook = min(folder.glob("*.ipynb")).name
    needs = as_we_require("anywidget ipywidgets jupyterlab pytest")
    extras = {"requirements.txt": needs.encode(), "README.txt": instructions(assignment, notebook)}
    for name, content in extras.items():
        if not (folder / name).exists():
            (folder / name).write_bytes(content)
