"""Make a course, with our assignments in it."""

import re
from pathlib import Path

from autograder.checks.assignment import SETTINGS
from autograder.course.folder import CONFIG, Course
from autograder.files import read_folder, replace_folder, write_files
from autograder.kit import package_folders

from .supplying import supply_kit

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
