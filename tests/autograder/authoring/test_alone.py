"""A released notebook away from its folder, in real kernels. The kit is installed in them."""

import io
import json
import os
import sys
import tempfile
import time
import zipfile
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import nbformat
import pytest
from jupyter_client.manager import start_new_kernel

from autograder.authoring.release import opening_cell
from autograder.cells import Cell, read_notebook
from autograder.checks import opening
from autograder.course.master import load_master
from autograder.files import read_folder, write_files, zipped
from autograder.submissions.first_cell import is_first_cell, with_first_cell
from autograder.submissions.rebuilding import Sources, rebuild
from tests.helpers import auto_scores, autograder, edit, exported, hand_in, run, work

FETCH = (
    "Download bounty.zip, put it beside this notebook (in Colab, upload it under Files), "
    "and run the first cell again."
)


@contextmanager
def kernel(folder):
    """A function that runs a cell, and gives the lines of its error, or else its text."""
    manager, client = start_new_kernel(cwd=str(folder))

    def run_cell(source):
        shown = []
        reply = client.execute_interactive(source, output_hook=shown.append, timeout=60)
        contents = [message["content"] for message in shown]
        errors = [content["traceback"] for content in contents if "traceback" in content]
        assert len(errors) == (reply["content"]["status"] == "error")
        texts = [c.get("text") or c.get("data", {}).get("text/plain", "") for c in contents]
        return errors[0] if errors else "\n".join(filter(None, texts)).strip()

    try:
        yield run_cell
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def answered(course, name, **changes):
    """The notebook that was released, with the model's answers typed in."""
    file = f"{name}.ipynb"
    book = read_notebook(file, (course.folder("release", name) / file).read_bytes())
    done = read_notebook(file, work(course, name, **changes)[file]).cells
    answers = {cell.grade_id: cell for cell in done if cell.is_answer}
    return book._replace(cells=[answers.get(cell.grade_id, cell) for cell in book.cells])


def points(shown):
    assert isinstance(shown, str), "\n".join(shown)
    return float(shown.splitlines()[-1])


def code_of(book):
    return [cell.source for cell in book.cells if cell.is_code]


def zip_of(course, name):
    return (course.root / "release" / f"{name}.zip").read_bytes()


def arrive(path, data, hours_ago=0):
    path.write_bytes(data)
    os.utime(path, (when := time.time() - hours_ago * 3600, when))


@pytest.fixture
def home(tmp_path):
    (folder := tmp_path / "My [Downloads] é").mkdir()
    return folder.resolve()


def test_a_student_is_led_from_a_lone_notebook_to_working_checks(template, home):
    book, archive = answered(template, "bounty"), zip_of(template, "bounty")
    first, setup, *rest = code_of(book)
    mine = {"my work.ipynb": book.to_bytes(), "README.txt": b"mine", "helper.py": b"x = 7"}
    write_files(home, mine | {"nim.zip": zip_of(template, "nim"), "photos.zip": b"PK"})
    with kernel(home) as cell:
        for source in (first, setup, rest[0], "summary()", book.tests[0].source):
            assert cell(source) == [FETCH]
        assert cell("1 + 1") == "2"
        arrive(home / "bounty.zip", archive[: len(archive) // 2], hours_ago=1)
        assert cell(first) == [
            f"The zip here is incomplete, old or for another assignment. {FETCH}"
        ]

        arrive(home / "bounty (1).zip", archive)
        cell("import sys; sys.modules['anywidget'] = None")
        install = ["Run  %pip install anywidget  in a new cell, then run the first cell again."]
        assert cell(first) == cell(setup) == install
        cell("del sys.modules['anywidget']")

        assert cell(first) == cell(first)
        (folder,) = home.glob("bounty-files-*")
        assert cell(first) == f"Using bounty (1).zip. Your code reads and writes files in {folder}"
        assert cell(setup) == ""
        assert cell("import gamelib; print(gamelib.__path__[0])") == str(folder / "gamelib")
        for source in rest[: rest.index(book.tests[0].source)]:
            assert isinstance(cell(source), str)
        assert points(cell(book.tests[0].source)) > 0
        assert cell("import helper; helper.x") == "7"
        assert "mistyped" in cell("mistyped")[-1]

        arrive(home / "bounty (2).zip", changed(archive, "bounty/README.txt"), hours_ago=-1)
        assert "Restart the kernel" in cell(first)[0]
    assert mine.items() <= read_folder(home, []).items()
    assert not list(folder.glob("*.ipynb"))


def changed(archive, name, content=b"new"):
    with zipfile.ZipFile(io.BytesIO(archive)) as old:
        return zipped({file: old.read(file) for file in old.namelist()} | {name: content})


def test_vs_code_may_start_the_kernel_elsewhere(template, home, tmp_path):
    """And Windows unpacks a zip into a folder of the zip's name."""
    zipfile.ZipFile(io.BytesIO(zip_of(template, "nim"))).extractall(home / "nim (1)")
    first, *rest = code_of(book := answered(template, "nim"))
    with kernel(tmp_path) as cell:
        cell(f"__vsc_ipynb_file__ = {str(home / 'nim.ipynb')!r}")
        assert cell(first) == f"Your code reads and writes files in {home / 'nim (1)' / 'nim'}"
        assert all(isinstance(cell(source), str) for source in rest)
        assert points(cell(book.tests[0].source)) > 0
        edited = [replace(c, source=f"{c.source}\n# edited") for c in book.cells]
        (home / "nim.ipynb").write_bytes(book._replace(cells=edited).to_bytes())
        assert "has been edited, but not run" in cell(book.tests[0].source)


@pytest.fixture
def opened(template, home, monkeypatch):
    """Run nim's first cell in this process, as if in a new kernel. Give its folder, or its line."""

    class Shell:
        custom_exceptions, CustomTB = (), None

        def set_custom_exc(self, kinds, handler):
            pass

    source = code_of(answered(template, "nim"))[0]

    def open_it():
        with monkeypatch.context() as patch:
            patch.chdir(home)
            patch.setattr(sys, "path", list(sys.path))
            patch.setenv(opening.NOTEBOOK_FOLDER, "")
            patch.delenv("AUTOGRADER_CHECKS_RUN_OUTSIDE", raising=False)
            for package in ("autograder", "gamelib"):
                patch.delitem(sys.modules, package)
            try:
                exec(source, {"get_ipython": Shell})
            except ImportError as error:
                return str(error)
            return Path.cwd()

    return open_it


def test_the_newest_zip_wins_and_no_file_is_written_over(template, home, opened):
    arrive(home / "nim (1).zip", old := zip_of(template, "nim"), hours_ago=2)
    write_files(before := opened(), {"README.txt": b"my notes", "out.csv": b"1"})
    (before / "test_nim.py").unlink()
    assert opened() == before
    assert (before / "test_nim.py").exists()
    arrive(home / "Week 3.ZIP", changed(old, "nim/README.txt"), hours_ago=1)
    assert (opened() / "README.txt").read_bytes() == b"new"
    assert (before / "README.txt").read_bytes() == b"my notes"
    (home / "Week 3.ZIP").unlink()
    assert (opened() / "README.txt").read_bytes() == b"new"


def test_its_own_folder_serves_in_silence_until_a_newer_zip_comes(template, home, opened, capsys):
    write_files(home, files := read_folder(template.folder("release", "nim"), []))
    assert (opened(), capsys.readouterr().out) == (home, "")
    newer = changed(zip_of(template, "nim"), "nim/README.txt")
    arrive(home / "nim.zip", newer, hours_ago=1)
    assert opened() == home
    arrive(home / "nim.zip", zip_of(template, "nim"), hours_ago=-1)
    assert opened() == home
    arrive(home / "nim.zip", newer, hours_ago=-1)
    assert (opened() / "README.txt").read_bytes() == b"new"
    assert files.items() <= read_folder(home, []).items()


def test_a_folder_from_an_earlier_kit_still_serves(template, home, opened):
    write_files(home, read_folder(template.folder("release", "nim"), ["opening.py"]))
    assert opened() == home


def test_another_assignments_folder_does_not(template, home, opened):
    write_files(home, read_folder(template.folder("release", "bounty"), []))
    assert opened() == FETCH.replace("bounty", "nim")
    arrive(home / "nim.zip", zip_of(template, "nim"), hours_ago=1)
    assert (opened() / "test_nim.py").exists()


@pytest.mark.parametrize("harm", ["empty", "cut", "garbled"])
def test_a_damaged_newer_zip_is_not_passed_over(template, home, opened, harm):
    arrive(home / "nim.zip", whole := zip_of(template, "nim"), hours_ago=1)
    garbled = whole[:5000] + bytes(100) + whole[5100:]
    arrive(home / "nim (1).zip", {"empty": b"", "cut": whole[:-99], "garbled": garbled}[harm])
    assert opened().startswith("nim (1).zip is incomplete or damaged. Delete it")
    assert len(list(home.iterdir())) == 2


def test_a_folder_that_cannot_be_written(template, home, opened, tmp_path, monkeypatch):
    """Tests may run as root, whom permissions do not stop."""
    arrive(home / "nim.zip", zip_of(template, "nim"))
    make = os.mkdir

    def refuse(path, *mode):
        if Path(path).is_relative_to(home):
            raise PermissionError(path)
        make(path, *mode)

    monkeypatch.setattr(os, "mkdir", refuse)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    assert (opened() / "test_nim.py").exists()
    assert os.listdir(home) == ["nim.zip"]


def test_nothing_is_unpacked_outside_its_folder(template, home, opened):
    arrive(home / "nim.zip", changed(zip_of(template, "nim"), "nim/../stray.txt"))
    assert opened().parent == home
    assert not (home / "stray.txt").exists()


@pytest.mark.parametrize("where", ["Pyodide", "autograde"])
def test_it_does_nothing_in(template, home, opened, monkeypatch, where):
    arrive(home / "nim.zip", zip_of(template, "nim"))
    with monkeypatch.context() as patch:
        if where == "Pyodide":
            patch.setattr(sys, "platform", "emscripten")
        else:
            patch.setenv("NBGRADER_EXECUTION", where)
        assert opened() == home
    assert os.listdir(home) == ["nim.zip"]


def test_it_asks_only_for_the_packages_that_are_used(template):
    calls = [code_of(answered(template, n))[0].splitlines()[-1] for n in ("nim", "bounty")]
    assert calls == [
        '_find_checks("nim", {"pytest": "pytest"})',
        '_find_checks("bounty", {"anywidget": "anywidget", "pytest": "pytest"})',
    ]


def test_grading_sees_the_same_cells_with_it_and_without(template):
    master, book = load_master(template, "nim"), answered(template, "nim")
    earlier = book._replace(cells=[c for c in book.cells if not is_first_cell(c)])
    assert len(earlier.cells) == len(book.cells) - 1
    now, then = (rebuild(Sources.of(each, master, "nim")) for each in (book, earlier))
    assert now == then
    assert now.repairs == []
    for minor in (4, 5):
        bare = book._replace(cells=[], minor=minor)
        nbformat.validate(json.loads(with_first_cell(bare, opening_cell(master)).to_bytes()))


def test_code_that_a_student_typed_in_it_is_run(quick_course):
    course = quick_course
    book = answered(course, "nim", take="take = mine")
    model = read_notebook("", work(course, "nim")["nim.ipynb"]).cells
    take = next(cell.source for cell in model if cell.grade_id == "take-answer")
    cells = [
        Cell("code", f"{cell.source}\n{take}\nmine = take") if is_first_cell(cell) else cell
        for cell in book.cells
    ]
    hand_in(course, "nim", "ada", {"nim.ipynb": book._replace(cells=cells).to_bytes()})
    autograder("grade", "nim")
    assert exported("nim") == {"ada": ("graded", "100")}


@pytest.mark.slow
def test_every_grader_gives_the_same_marks(course, tmp_path):
    hand_in(course, "nim", "now", {"nim.ipynb": answered(course, "nim", take="").to_bytes()})
    hand_in(course, "nim", "then", work(course, "nim", take=""))
    for engine in ("fork", "kernel"):
        autograder("grade", "nim", "--force", "--engine", engine)
        assert exported("nim") == dict.fromkeys(["now", "then"], ("graded", "60"))
    autograder("gradescope", "nim")
    zipfile.ZipFile("gradescope/nim.zip").extractall(tmp_path / "gs/source")
    write_files(tmp_path / "gs/submission", course.submission("nim", "now").files)
    only_its_kit = os.environ | {"PYTHONPATH": str(tmp_path / "gs/source/kit")}
    run("python", "-P", "-m", "autograder.lms.gradescope", tmp_path / "gs", env=only_its_kit)
    assert json.loads((tmp_path / "gs/results/results.json").read_text())["score"] == 60
    ours = auto_scores(course)
    run("nbgrader", "autograde", "nim", "--force")
    assert auto_scores(course) == ours
    folder = course.folder("release", "nim")
    (folder / "nim.ipynb").write_bytes(answered(course, "nim").to_bytes())
    assert "Success" in run("nbgrader", "validate", "nim.ipynb", cwd=folder)
    assert "Cell" not in run("python", "-m", "autograder.checks", "nim.ipynb", cwd=folder)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["bounty", "tsuro-board", "tsuro-rules", "tsuro-referee", "plain", "data"]
)
def test_the_zip_gives_what_the_folder_gives(course, home, name):
    if name in ("plain", "data"):
        autograder("new", name, "--template", name)
    if name == "bounty":
        edit(course.source(name) / "assignment.toml", "size = 10", "size = 12")
    autograder("release", name, "--unproven")
    book, results = answered(course, name), []
    arrive(home / f"{name} (1).zip", zip_of(course, name))
    for folder in (home, course.folder("release", name)):
        with kernel(folder) as cell:
            shown = {source: cell(source) for source in code_of(book)}
        assert [it for it in shown.values() if isinstance(it, list)] == []
        results.append([points(shown[test.source]) for test in book.tests if test.points])
    assert results[0] == results[1]
    assert all(results[0])
