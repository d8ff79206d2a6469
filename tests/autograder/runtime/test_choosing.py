"""Students' code runs unconfined only where the course has chosen that."""

import json
import zipfile
from pathlib import Path

import pytest
from distributed import LocalCluster

from autograder.course.choices import chosen_confining
from autograder.course.folder import Course
from autograder.files import write_files
from tests.helpers import asserts, autograder, cell, exported, notebook, run, solution

ADVICE = "autograder confinement optional"


@pytest.fixture
def lab(tmp_path, monkeypatch):
    """Hands in these answers to a question of 1 point."""
    monkeypatch.chdir(tmp_path)
    test = asserts("t", "assert x == 1", 1)
    write_files(Path("source/lab"), {"lab.ipynb": notebook(solution("a", "x = 1"), test)})

    def hand_in(**answers):
        for student, answer in answers.items():
            book = notebook(cell(answer, "a", solution=True), test)
            write_files(Path("submitted", student, "lab"), {"lab.ipynb": book})

    return hand_in


def with_landlock(version, monkeypatch):
    """For every process that starts from now on."""
    older = f"import py_landlock\npy_landlock.get_abi_version = lambda: {version}"
    write_files(folder := Path("older").resolve(), {"sitecustomize.py": older.encode()})
    monkeypatch.setenv("PYTHONPATH", str(folder))


def test_unconfined_code_is_not_given_the_token_for_canvas(lab, monkeypatch):
    monkeypatch.setenv("CANVAS_TOKEN", "a-secret")
    monkeypatch.setenv("COURSE_DATA", "1")
    lab(ann="from os import environ as e\nx = int(e['COURSE_DATA']) + ('CANVAS_TOKEN' in e)")
    autograder("release", "lab", "--unproven")
    autograder("grade", "lab", "--confinement", "off")
    assert exported("lab") == {"ann": ("graded", "1")}


def test_the_choice_is_made_once_and_can_be_taken_back(lab, monkeypatch):
    with_landlock(0, monkeypatch)
    lab(ann="x = 1")
    autograder("release", "lab")
    assert ADVICE in autograder("grade", "lab", status=1)
    assert not Path("autograded").exists()
    autograder("confinement", "optional")
    assert "To take that back" in autograder("grade", "lab")
    autograder("confinement", "auto")
    assert ADVICE in autograder("grade", "lab", "--force", status=1)
    assert exported("lab") == {"ann": ("graded", "1")}


def test_the_option_is_stored_but_not_by_a_dry_run(lab):
    autograder("grade", "lab", "--confinement=off", "--dry-run", status=1)  # nobody has submitted
    assert chosen_confining(Course(Path())) == "auto"
    autograder("grade", "lab", "--confinement=off", status=1)
    assert "Confinement is off" in autograder("confinement")


@pytest.mark.parametrize(
    "text", ["", "[]", '{"format": 1, "confinement": "no"}', '{"format": 2, "confinement": "off"}']
)
def test_a_file_that_cannot_be_read_is_no_choice(lab, text):
    Path("confinement.json").write_text(text)
    assert "confinement.json" in autograder("grade", "lab", status=1)
    assert "Confinement is auto" in autograder("confinement", "auto")


def test_a_rename_that_an_old_linux_denies_is_held_back(lab, monkeypatch):
    with_landlock(1, monkeypatch)
    start = "import os, pathlib, shutil\nos.mkdir('d'); open('f', 'w').close(); x = 0\n"
    lab(
        raised=start + "os.rename('f', 'd/f'); x = 1",
        swallowed=start + "try: pathlib.Path('f').replace('d/f'); x = 1\nexcept OSError: pass",
        linked=start + "try: os.link('f', 'd/f'); x = 1\nexcept OSError: pass",
        wrong=start + "os.rename('f', 'g'); shutil.move('g', 'd/g')",
    )
    autograder("release", "lab", "--unproven")
    autograder("grade", "lab", "--workers=1")
    held = dict.fromkeys(["raised", "swallowed", "linked"], ("needs review", ""))
    assert exported("lab") == held | {"wrong": ("graded", "0")}


@pytest.mark.slow
def test_one_worker_of_a_cluster_that_cannot_confine_stops_all(lab, monkeypatch):
    lab(ann="x = 1")
    autograder("release", "lab", "--unproven")
    options = {"threads_per_worker": 1, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(host="127.0.0.1", n_workers=1, **options) as cluster:
        with_landlock(0, monkeypatch)
        cluster.scale(2)
        cluster.wait_for_workers(2)
        said = autograder("grade", "lab", "--scheduler", cluster.scheduler_address, status=1)
    assert "On one of the cluster's workers" in said and ADVICE in said
    assert not Path("autograded").exists()


@pytest.mark.slow
def test_a_gradescope_zip_carries_the_choice(lab, monkeypatch):
    lab(ann="x = 1")
    write_files(
        Path("box/submission"), {"lab.ipynb": Path("submitted/ann/lab/lab.ipynb").read_bytes()}
    )
    with_landlock(0, monkeypatch)

    def on_gradescope(status):
        autograder("gradescope", "lab")
        zipfile.ZipFile("gradescope/lab.zip").extractall("box/source")
        module = "autograder.lms.gradescope"
        return run("python", "-m", module, Path("box").resolve(), status=status, env=None)

    assert ADVICE in on_gradescope(1)
    assert not Path("box/results").exists()
    autograder("confinement", "optional")
    on_gradescope(0)
    assert json.loads(Path("box/results/results.json").read_text())["score"] == 1


@pytest.mark.slow
def test_a_class_event_needs_the_choice_too(course, monkeypatch):
    with_landlock(0, monkeypatch)
    write_files(Path("submitted/ann/tsuro-board"), {"tsuro-board.ipynb": notebook()})
    assert ADVICE in autograder("testfest", "tsuro-board", status=1)
