"""A course whose files were saved on Windows or macOS."""

import json
import sqlite3
from contextlib import closing

import pytest

from autograder.authoring.release import release_zip
from autograder.course.master import load_master
from autograder.errors import KitError
from autograder.files import read_folder, write_files
from tests.helpers import autograder, exported, hand_in


def save_with_crlf(folder):
    files = read_folder(folder, ["*.json"])
    write_files(folder, {name: data.replace(b"\n", b"\r\n") for name, data in files.items()})


def test_line_endings_change_neither_the_release_nor_its_digest(quick_course):
    folder = quick_course.source("nim")
    (folder / "data.csv").write_bytes(b"a\r\n")
    before = load_master(quick_course, "nim")
    save_with_crlf(folder)
    (folder / "data.csv").write_bytes(b"a\r\n")
    after = load_master(quick_course, "nim")
    assert (after.source_digest, release_zip(after)) == (before.source_digest, release_zip(before))
    assert after.data["data.csv"] == b"a\r\n"

    book = json.loads((folder / "nim.ipynb").read_bytes())
    for cell in book["cells"]:
        cell["source"] = "".join(cell["source"]).replace("\n", "\r\n")
    (folder / "nim.ipynb").write_text(json.dumps(book))
    assert release_zip(load_master(quick_course, "nim")) == release_zip(before)


def test_marks_stand_whose_digest_an_earlier_kit_took_with_crlf(quick_course, books, monkeypatch):
    save_with_crlf(quick_course.source("nim"))
    hand_in(quick_course, "nim", "ann", {"nim.ipynb": books[0]})
    with monkeypatch.context() as earlier:
        earlier.setattr("autograder.course.source.with_plain_newlines", dict)
        autograder("grade", "nim", "--workers", 1)
    with closing(sqlite3.connect("gradebook.db")) as gradebook, gradebook:
        gradebook.execute("update autograder_ledger set format = 2")
    assert exported("nim") == {"ann": ("graded", "100")}


def test_hidden_checks_under_another_spelling_are_not_released(quick_course, monkeypatch):
    """A link that is not listed stands in for a disk that ignores case."""
    folder = quick_course.source("nim")
    (folder / "hidden").rename(folder / "Hidden")
    (folder / "hidden").symlink_to("Hidden")
    monkeypatch.setattr("autograder.course.master.listdir", lambda folder: ["Hidden"])
    with pytest.raises(KitError, match="small letters"):
        load_master(quick_course, "nim")
