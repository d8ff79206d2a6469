"""Record what a release promises, in releases/COMMIT. Never make an existing record again.

Example: python -m tests.promises.snapshot d3bc7bb
"""

import inspect
import io
import json
import os
import re
import sqlite3
import subprocess
import sys
import tarfile
import tempfile
import tomllib
import zipfile
import zlib
from contextlib import closing, suppress
from pathlib import Path
from pkgutil import resolve_name

from nbgrader.api import Gradebook

from .surface import PACKAGES, commands, describe, members

HERE = Path(__file__).parent
ZONE, COMMENT = "America/New_York", "A simulated comment."
HANDED_IN = {"simulated-01": "2027-03-04-16-00-00", "simulated-02": "2027-03-04-18-00-00"}
# These are named in commands and strings, where no import shows them.
ALSO = ["autograder.checks.plugin", "autograder.course.answers", "autograder.engine.judge"]
FOR_DEVELOPERS = ("architecture", "benchmarks")


def shown_in_docs(kit):
    """Every word of code in the pages for users, and in the notebooks that show the games."""
    pages = [kit / "README.md", *kit.glob("docs/**/*.md")]
    texts = [page.read_text() for page in pages if page.stem not in FOR_DEVELOPERS]
    code = [piece for text in texts for piece in re.findall(r"(?s)```.*?```|`[^`\n]+`", text)]
    for path in kit.glob("notebooks/explore/*.ipynb"):
        cells = json.loads(path.read_bytes())["cells"]
        code += ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    return " ".join(code)


def with_members(name, words):
    found = members(thing) if inspect.isclass(thing := resolve_name(name)) else set()
    return {name, *(f"{name}.{member}" for member in found & words)}


def can_be_called(name, shown):
    """The parameters of a class count only if users are shown making one."""
    is_class = "." not in (last := name.partition(":")[2]) and inspect.isclass(resolve_name(name))
    return not is_class or f"{last}(" in shown


def public_names(kit, course):
    shown = shown_in_docs(kit)
    exports, names, words = {}, set(ALSO), set(re.findall(r"\w+", shown))
    for path in sorted(path for package in PACKAGES for path in (kit / package).rglob("*.py")):
        module = ".".join(path.relative_to(kit).with_suffix("").parts).removesuffix(".__init__")
        if module in shown and re.search(rb"(?m)^__all__", path.read_bytes()):
            exports[module] = " ".join(n for n in resolve_name(module).__all__ if n in words)
            names.update(*(with_members(f"{module}:{n}", words) for n in exports[module].split()))
    config = (course / "nbgrader_config.py").read_text()
    names |= set(map(":".join, re.findall(r'"((?:autograder|gamelib)[\w.]*)\.(\w+)"', config)))
    return {
        "scripts": list(tomllib.loads((kit / "pyproject.toml").read_text())["project"]["scripts"]),
        "commands": commands(),
        "__all__": exports,
        "names": {name: describe(name) * can_be_called(name, shown) for name in sorted(names)},
    }


def write_download(course, name):
    """As from Blackboard, which gives times: the model answer, and a late one with seeded bugs."""
    from autograder.course.answers import Answers

    answers = Answers(course / "source" / name)
    faulty = answers.with_bug(answers.bugs[0])
    fitting = [bug for bug in answers.bugs[1:] if "".join(faulty.values()).count(bug.old) == 1]
    faulty = answers.with_bug(fitting[-1], faulty)
    (folder := course / "downloads" / name).mkdir(parents=True)
    for (student, time), cells in zip(HANDED_IN.items(), [answers.cells, faulty], strict=True):
        notebook = json.loads((course / "release" / name / f"{name}.ipynb").read_bytes())
        for cell in notebook["cells"]:
            grade_id = cell["metadata"].get("nbgrader", {}).get("grade_id")
            if grade_id in cells:
                cell["source"] = re.sub(r"(?m)^ *### (BEGIN|END) SOLUTION\n?", "", cells[grade_id])
        (folder / f"{name}_{student}_attempt_{time}_{name}.ipynb").write_text(json.dumps(notebook))
    return folder


def mark_by_hand(course, name):
    """Mark all that waits for a person, overrule one automatic mark, and leave a comment."""
    with Gradebook(f"sqlite:///{course / 'gradebook.db'}", course.name) as gradebook:
        for student in HANDED_IN:
            notebook = gradebook.find_submission_notebook(name, name, student)
            for grade in notebook.grades:
                if grade.needs_manual_grade:
                    grade.manual_score, grade.needs_manual_grade = grade.max_score / 2, False
        max(notebook.grades, key=lambda grade: (grade.auto_score or 0, grade.name)).manual_score = 1
        min(notebook.comments, key=lambda comment: comment.name).manual_comment = COMMENT
        gradebook.db.commit()


def make_course(kit, course, out):
    def autograder(*words, cwd=course):
        env = os.environ | {"PYTHONPATH": str(kit), "PYTHONDONTWRITEBYTECODE": "1"}
        subprocess.run([sys.executable, "-m", "autograder", *words], cwd=cwd, env=env, check=True)

    autograder("init", course, cwd=course.parent)
    (course / "SIMULATED.txt").write_text("Every student, mark and comment here is simulated.\n")
    config = course / "nbgrader_config.py"  # uncomment the late policy
    config.write_text(re.sub(r"(?m)^# (c\.(AssignLate|PerDay))", r"\1", config.read_text()))
    for name in sorted(os.listdir(course / "source")):
        autograder("release", name)
        autograder("due", name, "2027-03-04 17:00", "--timezone", ZONE)
        autograder("import", name, write_download(course, name))
        autograder("grade", name)
        mark_by_hand(course, name)
        autograder("grade", name)
        autograder("export", name, "--output", out / f"{name}-marks.csv")


def game_record():
    from gamelib.tsuro import Player, first_s, play_game, second_s, third_s

    players = map(Player, ["first_s", "second_s", "third_s"], [first_s, second_s, third_s])
    return play_game(list(players), seed=1).to_json()


def contents(path):
    """A file's bytes, and whatever is compressed inside it."""
    yield path.read_bytes()
    if path.suffix == ".zip":
        with zipfile.ZipFile(path) as archive:
            yield from map(archive.read, archive.namelist())
    if path.suffix == ".db":
        with closing(sqlite3.connect(path)) as db:
            for (table,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'"):
                for value in sum(db.execute(f'SELECT * FROM "{table}"'), ()):
                    with suppress(TypeError, zlib.error):
                        yield zlib.decompress(value)


def pack(course, target):
    places = [course.parent, HERE.parents[1], sys.prefix, sys.base_prefix + "/lib", Path.home()]
    with tarfile.open(target, "w:xz", preset=9) as archive:
        for path in sorted(filter(Path.is_file, course.rglob("*"))):
            if "__pycache__" in path.parts:
                continue
            if any(f"{place}/".encode() in data for data in contents(path) for place in places):
                sys.exit(f"{path} holds a path of this machine.")
            member = tarfile.TarInfo(path.relative_to(course).as_posix())  # no owner, no time
            member.size = path.stat().st_size
            archive.addfile(member, io.BytesIO(path.read_bytes()))


def main(commit):
    files = subprocess.check_output(["git", "archive", commit], cwd=HERE.parents[1])
    (out := HERE / "releases" / commit).mkdir(parents=True)
    with tempfile.TemporaryDirectory() as scratch:
        kit, course = Path(scratch, "kit"), Path(scratch, "course")
        with tarfile.open(fileobj=io.BytesIO(files)) as archive:
            archive.extractall(kit, filter="data")
        sys.path.insert(0, str(kit))  # which is why the kit is only imported inside functions
        (out / "game.json").write_text(json.dumps(game_record()) + "\n")
        make_course(kit, course, out)
        (out / "names.json").write_text(json.dumps(public_names(kit, course), indent=1) + "\n")
        pack(course, out / "course.tar.xz")


if __name__ == "__main__":
    main(*sys.argv[1:])
