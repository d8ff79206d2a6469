"""Make a course, and add assignments to it."""

import re
from pathlib import Path

from autograder.checks.assignment import SETTINGS, KitError
from autograder.engine.job import package_folders, write_files

from .course import CONFIG, Course, read_folder, replace_folder
from .master import supply_kit

HERE = Path(__file__).parent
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
        settings = (HERE / "templates" / "nbgrader_config.txt").read_text(encoding="utf-8")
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
