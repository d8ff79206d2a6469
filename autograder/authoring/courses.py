"""Make a course, with our assignments in it."""

import re
from collections.abc import Collection
from pathlib import Path

from autograder.course.folder import CONFIG, OUR_SETTINGS, Course
from autograder.files import read_folder, replace_folder, save
from autograder.kit import shipped_assignments, shipped_notebooks

from .editions import record_version
from .supplying import supply_kit
from .upgrade import settle

# Each notebook of explore/, and how the names of its game's assignments start.
_TOURS = {"bounty.ipynb": "bounty", "tsuro.ipynb": "tsuro", "tournament.ipynb": "tsuro"}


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


def init_course(root: Path, names: Collection[str] | None = None) -> list[str]:
    """Return the assignments added. Whatever is there already is left as it is."""
    wanted = shipped_assignments(names)
    root.mkdir(parents=True, exist_ok=True)
    configure(root)
    course, added = Course(root), []
    course.use_our_export()
    (course.root / course.folders.source_directory).mkdir(parents=True, exist_ok=True)
    for shipped in wanted:
        folder = course.folder("source", shipped.name)
        settle(folder)  # an upgrade may have it aside
        if not folder.exists():
            files = read_folder(shipped, [])
            replace_folder(folder, files)
            record_version(folder, files)
            supply_kit(folder)  # or stock `generate_assignment` would release it without checks
            added.append(shipped.name)
    for tour, game in _TOURS.items():
        path = root / "explore" / tour
        if any(shipped.name.startswith(game) for shipped in wanted) and not path.exists():
            save(path, (shipped_notebooks() / "explore" / tour).read_bytes())
    with course.gradebook():
        return added
