"""Upgrading the course that the first release made."""

import json
import shutil
import tarfile
import tomllib
from contextlib import chdir
from pathlib import Path

import pytest

from autograder.authoring.editions import RECORD, Edition, earlier_versions, record_version
from autograder.authoring.merging import merged
from autograder.authoring.upgrade import plan_upgrade
from autograder.files import read_folder, write_files
from autograder.kit import shipped_assignments
from tests.helpers import ROOT, autograder, cell, edit, exported, named, notebook

OURS, BOUNTY = ROOT / "notebooks/bounty", Path("source/bounty")


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    with tarfile.open(ROOT / "tests/promises/releases/d3bc7bb/course.tar.xz") as archive:
        archive.extractall(root := tmp_path_factory.mktemp("old"), filter="data")
    with chdir(root):
        autograder("status", "bounty")  # which migrates it, so that each test need not
    return root


@pytest.fixture
def released(unpacked, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(unpacked, tmp_path / "course"))


@pytest.fixture
def unreleased(unpacked, tmp_path, monkeypatch):
    """Just its bounty. Making a gradebook, to ask whether that is released, takes seconds."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(unpacked / BOUNTY, BOUNTY)
    shutil.copy(unpacked / "nbgrader_config.py", ".")
    monkeypatch.setattr("autograder.authoring.upgrade.is_released", lambda *_: False)


def files(folder=BOUNTY):
    return read_folder(Path(folder), [])


def is_todays():
    ours = Edition.of(files(OURS)).fingerprints
    return ours.items() <= Edition.of(files()).fingerprints.items()


def change_notebook(change):
    book = json.loads((BOUNTY / "bounty.ipynb").read_bytes())
    change(book)
    (BOUNTY / "bounty.ipynb").write_text(json.dumps(book))


def test_a_version_that_no_list_has_is_known_by_the_courses_own_record(tmp_path):
    copy = shutil.copytree(OURS, tmp_path / "bounty")
    edit(copy / "test_bounty.py", "import", "import ")  # as some other kit shipped it
    assert plan_upgrade(copy, OURS).edits == ["test_bounty.py is not as we shipped it"]
    record_version(copy, files(copy))
    plan = plan_upgrade(copy, OURS)
    assert (plan.edits, list(plan.write), plan.kept) == ([], ["test_bounty.py"], [])


def test_a_released_assignment_is_upgraded_only_when_told(released):
    before = files("source")
    assert autograder("upgrade").count("it has been released") == 4
    assert "--released" in autograder("upgrade", "bounty", status=1)
    assert "Name the assignment" in autograder("upgrade", "--released", status=2)
    assert "would:\n  replace" in autograder("upgrade", "bounty", "--released", "--dry-run")
    shutil.rmtree("release")
    shutil.move("submitted", "away")
    assert "it has been released" in autograder("upgrade", "bounty", status=1)  # by the gradebook
    shutil.move("away", "submitted")
    assert files("source") == before
    said = autograder("upgrade", "bounty", "--released")
    assert "autograder grade bounty --never-lower" in said
    assert is_todays()
    assert set(exported("bounty").values()) == {("changed since grading", "")}
    assert RECORD in files()
    assert earlier_versions(BOUNTY, "bounty")[-1] == Edition.of(files(OURS))
    assert "bounty is up to date." in autograder("upgrade", "bounty")


@pytest.mark.slow
@pytest.mark.parametrize("name", [folder.name for folder in shipped_assignments()])
def test_right_work_in_the_old_zip_still_earns_everything(released, name):
    before = exported(name)["simulated-01"][1]
    autograder("upgrade", name, "--released")
    autograder("release", name)
    autograder("grade", name)
    assert exported(name)["simulated-01"][1] == before


def test_running_and_saving_is_no_edit_and_what_is_theirs_is_kept(unreleased):
    def run_and_save(book):
        book["metadata"]["kernelspec"]["name"] = "conda-base-py"
        for each in book["cells"]:
            each["metadata"] |= {"editable": True, "tags": [], "trusted": True}
        output = {"output_type": "stream", "name": "stdout", "text": "hello"}
        named(book, "start").update(execution_count=3, outputs=[output])
        book["cells"].append(cell(""))

    change_notebook(run_and_save)
    edit(BOUNTY / "assignment.toml", "format = 1", "format = 1\nseconds = 3 # slow laptops")
    write_files(BOUNTY, {"notes/week1.txt": b"mine", "README.txt": b"Ask me."})
    write_files(BOUNTY, {name: data.replace(b"\n", b"\r\n") for name, data in files().items()})
    before = files()
    assert "keep your notes/week1.txt, seconds = 3" in autograder("upgrade")
    assert is_todays()
    assert "seconds = 3 # slow laptops" in (BOUNTY / "assignment.toml").read_text()
    assert "conda-base-py" in (BOUNTY / "bounty.ipynb").read_text()
    assert (files()["notes/week1.txt"], files()["README.txt"]) == (b"mine", b"Ask me.")
    assert files("source/.bounty.before-upgrade-1") == before
    assert "autograder/checks/opening.py" in files().keys() - before.keys()


def rescore(book):
    named(book, "start")["metadata"]["nbgrader"]["points"] = 9


def link_hidden():
    (BOUNTY / "hidden").rename("shared")
    (BOUNTY / "hidden").symlink_to(Path("shared").resolve())


EDITS = {
    "test_bounty.py is not as": lambda: edit(BOUNTY / "test_bounty.py", "import", "import "),
    "bounty.ipynb is not as": lambda: change_notebook(rescore),
    "hidden/bugs.toml was deleted": lambda: (BOUNTY / "hidden/bugs.toml").unlink(),
    "assignment.toml is not TOML": lambda: edit(BOUNTY / "assignment.toml", "format = 1", "format"),
    "through a link": link_hidden,
    "would not work once upgraded": lambda: write_files(
        BOUNTY, {"test_mine.py": b"from test_bounty import gone"}
    ),
}


@pytest.mark.parametrize("words", EDITS)
def test_an_edit_leaves_the_whole_assignment_as_it_is(unreleased, words):
    EDITS[words]()
    before = files("source")
    assert words in autograder("upgrade", "bounty", status=1)
    assert files("source") == before


def test_diff_shows_an_edited_notebook_as_text(unreleased):
    change_notebook(lambda book: book["cells"].insert(1, cell("Due on Friday.", kind="markdown")))
    said = autograder("upgrade", "bounty", "--diff")
    assert "\n-Due on Friday.\n" in said
    assert "\n+++ ours/test_bounty.py\n" in said


def test_an_assignment_that_only_shares_our_name_is_left(unreleased):
    shutil.rmtree(BOUNTY)
    assert "init . --only bounty" in autograder("upgrade", "bounty", status=1)
    write_files(BOUNTY, theirs := {"hunters.ipynb": notebook(cell("1"))})
    assert "none of its files is one that we shipped" in autograder("upgrade")
    assert files() == theirs


def test_files_that_we_add_and_drop(unreleased, tmp_path):
    later = shutil.copytree(OURS, tmp_path / "later/bounty")
    (later / "hidden/reference.py").rename(later / "levels.py")
    plan = plan_upgrade(BOUNTY, later)
    assert (plan.edits, plan.remove, "levels.py" in plan.write) == ([], ["hidden/reference.py"], 1)
    (BOUNTY / "levels.py").write_text("mine")
    assert plan_upgrade(BOUNTY, later).edits == ["levels.py is not as we shipped it"]


@pytest.mark.parametrize("renames", [0, 1, 2])
def test_a_power_cut_loses_nothing(unreleased, monkeypatch, renames):
    (BOUNTY / "notes.txt").write_text("mine")
    before, rename, done = files(), Path.rename, []

    def rename_until_the_cut(path, target):
        if path.parent.name == "source":
            if len(done) == renames:
                raise KeyboardInterrupt
            done.append(path)
        return rename(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "rename", rename_until_the_cut)
        autograder("upgrade", status=130)
    autograder("upgrade")
    assert is_todays()
    assert files()["notes.txt"] == b"mine"
    assert files("source/.bounty.before-upgrade-1") == before
    assert len(list(Path("source").iterdir())) == 2


BASE = 'modules = ["a"]\nview = "v"\n[rules]\nsize = 5\n[questions.q]\npoints = 1\n'


def test_settings_are_merged_key_by_key():
    theirs = "# Mine\n" + BASE.replace("size = 5", "size = 7")
    ours = 'modules = ["a", "b"]\nseconds = 2\n[rules]\nsize = 6\nletters = "lrud"\n'
    ours += "[questions.q]\npoints = 1\n[more]\n# Why\nx = 1\n"
    text, clashes = merged(BASE, theirs, ours)
    assert tomllib.loads(text) == tomllib.loads(ours.replace("size = 6", "size = 7"))
    assert (clashes, "# Mine" in text, "# Why" in text) == ([], True, True)


@pytest.mark.parametrize(
    ("old", "theirs", "ours", "clash"),
    [
        ('"a"', '"a", "mine"', '"a", "b"', "modules"),
        ("size = 5", "size = 7", "width = 5", "rules.size"),
        ("[questions.q]", "# Mine\n[questions.q]", "[questions.p]\n[questions.q]", "questions"),
    ],
)
def test_settings_that_cannot_be_merged(old, theirs, ours, clash):
    assert merged(BASE, BASE.replace(old, theirs), BASE.replace(old, ours)).clashes == [clash]
