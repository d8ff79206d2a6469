"""A version for each student, from its release to its marks."""

import json
import re
import shutil
import zipfile
from pathlib import Path

import pytest

from autograder.authoring.personal import try_version, zip_of
from autograder.cells import read_notebook
from autograder.course.master import load_master
from autograder.course.versions import Versions, record_of
from autograder.engine.grader import grader_for
from autograder.errors import KitError
from autograder.gradebook.class_marks import class_marks
from autograder.marks import Status
from autograder.model import Progress
from autograder.submissions.rebuilding import is_as_released
from tests.helpers import add_shop, answer_of, autograder, edit, hand_in, release_shop, run

DRAW = Path("source/shop/hidden/versions.py")


def marks(course):
    return {m.student: (m.status, m.score_so_far) for m in class_marks(course, "shop")}


def zips(course, *students):
    return [zip_of(course, "shop", student).read_bytes() for student in students]


def values_of(course, student):
    return Versions(course, load_master(course, "shop")).of(student).values


def test_each_is_graded_on_their_own_version(quick_course):
    course = add_shop(quick_course, ["ada", "bob", "cy", "di", "ed"])
    assert not course.folder("release", "shop").exists()
    with zipfile.ZipFile(zip_of(course, "shop", "ada")) as archive:
        released = read_notebook("", archive.read("shop/shop.ipynb"))
        assert not any("hidden" in name for name in archive.namelist())
    assert "at {price} pence".format(**values_of(course, "ada")) in released.cells[0].source
    assert all(is_as_released(cell) for cell in released.cells if cell.is_locked)

    adas = answer_of(course, "ada")
    unstamped = adas["shop.ipynb"].replace(b"This is version", b"It was")
    hand_in(course, "shop", "ada", adas)
    hand_in(course, "shop", "bob", adas)
    hand_in(course, "shop", "cy", answer_of(course, "cy", copied_from="ada"))
    hand_in(course, "shop", "di", {"shop.ipynb": unstamped})
    hand_in(course, "shop", "stranger", {"shop.ipynb": unstamped})
    output = autograder("grade", "shop")
    found = marks(course)
    assert found["ada"] == (Status.GRADED, 8)
    assert found["cy"] == (Status.GRADED, 0)
    assert found["bob"] == found["di"] == found["stranger"] == (Status.REVIEW, 0)
    for words in ("the version of ada", "does not say which version", "no version was released"):
        assert words in output
    page = (course.folder("feedback", "shop", "bob") / "shop.html").read_text()
    assert "version of ada" not in page and "may be the grader" not in page
    assert "is not of your own version. It was graded on yours." in page
    for student, words in ("di", "does not say which"), ("stranger", "No version was released"):
        assert words in (course.folder("feedback", "shop", student) / "shop.html").read_text()


def test_a_version_lasts_through_a_late_joiner_a_new_draw_and_a_group(quick_course):
    course = add_shop(quick_course, ["ada", "bob"])
    before, first_work = zips(course, "ada", "bob"), answer_of(course, "ada")

    release_shop(course, ["cy"])
    assert zips(course, "ada", "bob") == before
    assert zips(course, "cy")[0] not in before

    values = values_of(course, "ada")
    DRAW.write_text(DRAW.read_text().replace("11, 10**6", "2, 9"))
    warnings = []
    release_shop(course, progress=Progress(warn=warnings.append))
    assert "--redraw" in warnings[0]
    assert values_of(course, "ada") == values
    Path("teams.csv").write_text("id,Group\nbob,Otters\ncy,Otters\n")
    bobs_first = answer_of(course, "bob")
    autograder("groups", "shop", "teams.csv")
    unchanged = values_of(course, "bob")
    release_shop(course)
    assert values_of(course, "bob") == unchanged
    release_shop(course, redraw=True)
    assert int(values_of(course, "ada")["price"]) < 10
    assert zips(course, "bob") == zips(course, "cy")

    hand_in(course, "shop", "ada", first_work)
    hand_in(course, "shop", "cy", bobs_first)
    autograder("grade", "shop")
    assert set(marks(course).values()) == {(Status.GRADED, 8)}


def test_a_version_on_which_the_model_fails_costs_nobody_a_mark(quick_course):
    course = add_shop(quick_course, ["ada"])
    hand_in(course, "shop", "ada", answer_of(course, "ada"))
    price = values_of(course, "ada")["price"]
    suite = course.source("shop") / "test_shop.py"
    edit(suite, "bill(0) == 0", f"bill(0) == (version.price == {price})")
    assert "the model answer too loses points" in autograder("grade", "shop")
    assert marks(course)["ada"][0] is Status.REVIEW
    with pytest.raises(KitError, match=f"price = {price}"):
        release_shop(course)


def test_work_is_held_back_if_the_assignment_is_no_longer_what_they_were_given(quick_course):
    course = add_shop(quick_course, ["ada", "bob"])
    hand_in(course, "shop", "ada", answer_of(course, "ada"))
    cells = read_notebook("", answer_of(course, "bob")["shop.ipynb"]).cells
    script = "\n".join(cell.source for cell in cells if cell.is_answer)
    hand_in(course, "shop", "bob", {"shop.py": script.encode()})
    files = [*course.source("shop").glob("*.ipynb"), *course.source("shop").rglob("test_*.py")]

    def rewrite(old, new):
        for path in files:
            path.write_text(re.sub(old, new, path.read_text()))

    rewrite(r"version\.price", "version.cost")
    edit(DRAW, '"price": chance.randint(11, 10**6)', '"cost": chance.randint(2, 9)')
    assert autograder("grade", "shop").count("was released without cost") == 2

    record = record_of(course, "shop")
    record.rename("elsewhere")
    assert "Restore it from a backup" in autograder("grade", "shop", status=1)
    Path("elsewhere").rename(record)

    rewrite(r"version\.\w+", "7")
    DRAW.unlink()
    assert autograder("grade", "shop").count("the assignment now has none") == 2


def test_nothing_of_one_version_is_left_for_the_next(quick_course):
    autograder("new", "shop", "--template", "versions")
    source = quick_course.source("shop")
    (source / "till.py").write_text("PRICE = version.price\n")
    check = "    import till\n\n    assert student.bill(1) == till.PRICE\n"
    edit(source / "test_shop.py", "    assert student.bill(1) == version.price\n", check)
    master = load_master(quick_course, "shop")
    sample = [Versions(quick_course, master).sample(seed) for seed in "ab"]
    assert sample[0].values["price"] != sample[1].values["price"]
    grader = grader_for(master)
    assert [try_version(master, version).problems for version in sample] == [[], []]
    assert grader_for(master) is grader


def test_a_parameter_that_is_misspelt_or_never_shown_is_refused(quick_course):
    autograder("new", "shop", "--template", "versions")
    edit(DRAW, '"item"', '"tax": 5, "item"')
    edit(Path("source/shop/shop.ipynb"), "two version.item", "two version.itme")
    output = autograder("verify", "shop", status=1)
    assert "draws tax, which the notebook never shows" in output
    assert "Cell 6 of shop.ipynb has version.itme" in output
    assert "one version for everyone" in autograder("gradescope", "shop", status=1)


@pytest.mark.slow
def test_verify_tries_a_sample_and_stock_nbgrader_gives_no_mark(nim_course):
    course = add_shop(nim_course, ["ada"])
    assert "earns 0 of 8 checked points" in autograder("verify", "shop", "--mutants", "0")
    hand_in(course, "shop", "ada", answer_of(course, "ada"))
    run("nbgrader", "autograde", "shop", status=1)


@pytest.mark.slow
def test_bounty_with_rules_of_ones_own(course):
    settings = course.source("bounty") / "assignment.toml"
    edit(settings, "vary_rules = false", "vary_rules = true")
    shutil.rmtree(course.root / "submitted", ignore_errors=True)
    Path("class.csv").write_text("id\nada\nbob\n")
    autograder("release", "bounty", "--roster", "class.csv")
    record = json.loads(Path("imports/bounty/versions.json").read_text())
    assert len({json.dumps(values) for _, _, values in record["versions"]}) == 2
    hand_in(course, "bounty", "ada", answer_of(course, "ada", name="bounty"))
    hand_in(course, "bounty", "bob", answer_of(course, "bob", "ada", name="bounty"))
    autograder("grade", "bounty")
    scores = {mark.student: mark.score_so_far for mark in class_marks(course, "bounty")}
    assert scores["ada"] == 100 > scores["bob"]
