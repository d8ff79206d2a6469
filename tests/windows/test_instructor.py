"""An instructor's week, with the marks that Linux gives."""

import tarfile
import zipfile
from functools import cache

import pytest
import tomlkit

from autograder.course.folder import Course
from autograder.files import read_folder, write_files, zipped
from tests.helpers import ROOT, asserts, notebook, read_csv, solution, work

LOOP = "while True:\n    pass"
SLEEP = "import time\ntime.sleep(3600)"
CRASH = "import os\nos.kill(os.getpid(), 9)"
MARKS = {
    "bounty": {"model": "100", "con": "79.19", "looper": "78", "sleeper": "", "crasher": "94"},
    "tsuro-rules": {"model": "80", "bug": "77.45"},
}


def max_bounty(body):
    return "@method_of(Game)\ndef max_bounty(self):\n    " + body.replace("\n", "\n    ")


def submissions(course, name):
    if name == "tsuro-rules":
        return {"model": work(course, name), "bug": work(course, name, bug=" ")}
    model = work(course, name)

    odd = {"aux.py": b"", "notes.": b"one", "notes": b"two", "résumé 李.txt": b""}
    return {
        "model": model | odd,
        "con": work(course, name, bug="The last row and column"),
        "looper": work(course, name, max_bounty=max_bounty(LOOP)),
        "sleeper": work(course, name, suggest_solution=SLEEP),
        "crasher": work(course, name, producer=CRASH),
    }


def keep_one_bug(source):
    """A release grades each seeded bug, and under Wine a kernel takes seconds to start."""
    path = source / "hidden" / "bugs.toml"
    bugs = tomlkit.loads(path.read_text(encoding="utf-8")).unwrap()["bug"]
    path.write_bytes(tomlkit.dumps({"bug": bugs[:1]}).encode())


@pytest.fixture(scope="module")
def week(tmp_path_factory):
    """Goes through it on a system, once, and gives the course's folder."""

    @cache
    def go_through(system, name):
        root = tmp_path_factory.mktemp("week") / "Zoë's course"
        root.mkdir()
        system.autograder(root, f"init . --only {name}")
        course = Course(root)
        handed_in = submissions(course, name)
        download = {f"{s}/{n}": it for s, files in handed_in.items() for n, it in files.items()}
        (root / "download.zip").write_bytes(zipped(download))
        keep_one_bug(source := course.source(name))
        if system.is_windows:  # as git checks it out there
            files = read_folder(source, ["*.json"])  # data is kept byte for byte
            write_files(source, {n: data.replace(b"\n", b"\r\n") for n, data in files.items()})
        steps = "release {}", "import {} download.zip", "confinement optional", "grade {}"
        for command in (*steps, "export {}"):
            print(system.autograder(root, command.format(name)))
        return root

    return go_through


def marks(root, name):
    return {row[0].lstrip("_"): row[1:] for row in read_csv(root / f"{name}-marks.csv")}


@pytest.mark.parametrize("name", MARKS)
def test_marks_are_those_of_linux(week, system, native, name):
    ours = marks(week(system, name), name)
    assert ours == marks(week(native, name), name)
    assert {student: ours[student][5] for student in MARKS[name]} == MARKS[name]


@pytest.mark.parametrize("name", MARKS)
def test_the_release_is_that_of_linux(week, system, native, name):
    def contents(root):
        with zipfile.ZipFile(root / "release" / f"{name}.zip") as archive:
            members = archive.infolist()
            return {m.filename: (m.create_system, m.external_attr, m.CRC) for m in members}

    assert contents(week(system, name)) == contents(week(native, name))


def test_the_report_and_feedback_are_written(week, system):
    root = week(system, "bounty")
    system.autograder(root, "report bounty")
    assert "looper" in (root / "reports/bounty.html").read_text(encoding="utf-8")
    assert "✗" in (root / "feedback/looper/bounty/bounty.html").read_text(encoding="utf-8")


def test_names_that_windows_cannot_store_lose_nothing(week, system):
    files = read_folder(week(system, "bounty") / "submitted/model/bounty", [])
    assert len(files) == 5 and "résumé 李.txt" in files
    assert {b"one", b"two"} < set(files.values())


def test_a_course_of_the_first_release_opens_and_upgrades(system, tmp_path):
    stored = ROOT / "tests/promises/releases/d3bc7bb"
    with tarfile.open(stored / "course.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    system.autograder(tmp_path, "export bounty")
    assert marks(tmp_path, "bounty") == marks(stored, "bounty")
    assert "Upgraded." in system.autograder(tmp_path, "upgrade bounty --released")
    assert (tmp_path / "source/.bounty.before-upgrade-1/bounty.ipynb").exists()


def test_a_new_assignment_is_verified(system, tmp_path):
    (tmp_path / "source").mkdir()
    system.autograder(tmp_path, "new quiz")
    assert "Next: autograder release" in system.autograder(tmp_path, "verify quiz --mutants 1")


def test_a_plain_assignment_waits_for_a_choice_and_reads_its_data_as_utf8(system, tmp_path):
    book = notebook(
        solution("read", "text = open('data.txt').read()"),
        asserts("same", "assert text == 'Zo\\xeb'", 3),
    )
    write_files(tmp_path / "source/plain", {"plain.ipynb": book, "data.txt": "Zoë".encode()})
    write_files(tmp_path / "submitted/ann/plain", {"plain.ipynb": book, "DATA.txt": b"hers"})
    system.autograder(tmp_path, "release plain --unproven")
    assert "autograder confinement optional" in system.autograder(tmp_path, "grade plain", status=1)
    assert not (tmp_path / "autograded").exists()
    for command in ("confinement optional", "grade plain", "export plain"):
        system.autograder(tmp_path, command)
    assert marks(tmp_path, "plain")["ann"][4] == "3"
