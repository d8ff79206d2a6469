"""Most tests share one office, and each has students of its own."""

import json
from contextlib import chdir
from datetime import UTC, datetime, timedelta
from itertools import permutations

import pytest

from autograder.course.groups import store_groups
from autograder.course.hand_ins import HandIn
from autograder.course.holds import ABSENT, Hold, set_holds
from autograder.course.people import People, store_ids
from autograder.course.timestamps import stamp
from autograder.errors import KitError
from autograder.gradebook.class_marks import class_marks
from autograder.hub.office import Office, Refused
from autograder.hub.queue import HandInQueue
from autograder.marks import Status
from tests.conftest import working_in_a_copy
from tests.helpers import autograder, cell, hand_in

from .serving import graded, settle, until


@pytest.fixture(scope="module")
def shared(nim, tmp_path_factory):
    root = tmp_path_factory.mktemp("office") / "course"
    with working_in_a_copy(nim, root) as course, Office(course, workers=1) as office:
        yield office


@pytest.fixture
def office(shared):
    shared.publish("nim", marks=False, attempts=0)
    with chdir(shared.course.root):
        yield shared
    settle(shared)


@pytest.fixture
def right(books):
    return {"nim.ipynb": books[0]}


@pytest.fixture
def wrong(books):
    return {"nim.ipynb": books[1]}


def mark_of(office, student):
    return class_marks(office.course, "nim", student)[0]


def test_a_mark_is_stored_at_once_and_shown_only_once_released(office, wrong):
    receipt = office.hand_in("ada", "nim", wrong | {"timestamp.txt": b"2001-01-01 10:00 UTC"})
    assert receipt.files == ["nim.ipynb"]
    assert office.hand_in("ada", "nim", {"nim/nim.ipynb": wrong["nim.ipynb"]}) == receipt
    settle(office)
    standing = office.standing("ada", "nim")
    assert 0 < standing.result.passed < standing.result.total
    assert (standing.mark, standing.place, standing.receipts) == (None, None, [receipt])
    with pytest.raises(Refused):
        office.feedback("ada", "nim")
    (view,) = office.overviews()
    assert ("ada", "ada", receipt.time, "graded") in view.handed_in
    assert "take gives the stones that are left." in [check.title for check in view.failing]
    assert "Unchanged: 1" in autograder("grade", "nim", "--student", "ada")

    autograder("publish", "nim", "--marks")
    assert office.standing("ada", "nim").mark == "60 / 100"
    with office.course.lock():  # as a command would
        assert b"Hidden checks" in office.feedback("ada", "nim")["nim"]
    with office.course.gradebook() as gradebook:  # as the Formgrader would
        gradebook.find_submission("nim", "ada").notebooks[0].grades[0].extra_credit = 1.25
        gradebook.db.commit()
    assert b"61.25" in office.feedback("ada", "nim")["nim"]
    with pytest.raises(Refused, match="no more work"):
        office.hand_in("ada", "nim", {"nim.ipynb": b"other"})


def test_unknown_and_unpublished_are_refused_alike(office, right):
    autograder("publish", "nim", "--withdraw")
    assert office.assignments("bo") == []
    for name in ("nim", "other", "../nim"):
        for method in (office.standing, office.handout, office.feedback):
            with pytest.raises(Refused, match=r"^There is no such assignment\.$"):
                method("bo", name)
        with pytest.raises(Refused):
            office.hand_in("bo", name, right)


def test_the_public_run_calls_no_hidden_check(office, right):
    book = json.loads(right["nim.ipynb"])
    code = "def take(pile, n):\n    logging.getLogger(str((pile, n)))\n    return old(pile, n)"
    after = next(n for n, it in enumerate(book["cells"]) if "def take" in "".join(it["source"]))
    book["cells"].insert(after + 1, cell(f"import logging\nold = take\n{code}"))
    book["cells"].append(
        cell("raise ValueError('<script>' + str([*logging.root.manager.loggerDict][-9:]))")
    )
    result = graded(office, "cy", "nim", {"nim.ipynb": json.dumps(book).encode()}).result
    assert result.passed == result.total
    assert "(10, 3)" in result.html
    assert "(2, 3)" not in result.html
    assert "<script>" not in result.html


def test_attempts_are_spent_only_on_work_that_got_a_mark(office, right, wrong):
    office.publish("nim", attempts=2)
    standing = graded(office, "di", "nim", {"notes.txt": b"no notebook"})
    assert "cannot be graded" in standing.result.text
    assert (standing.attempts_left, standing.mark) == (2, None)
    with office.course.lock():  # as a command would
        office.hand_in("di", "nim", right)
        office.hand_in("di", "nim", wrong)
        until(lambda: office.standing("di", "nim").result)
    standing = graded(office, "di", "nim", wrong)
    assert (standing.attempts_left, standing.mark) == (1, "60 / 100 so far")
    assert graded(office, "di", "nim", right).mark == "100 / 100 so far"
    assert b"Hidden checks" in office.feedback("di", "nim")["nim"]
    standing = graded(office, "di", "nim", wrong)
    assert (standing.attempts_left, standing.mark, standing.has_feedback) == (0, None, False)
    with pytest.raises(Refused):
        office.feedback("di", "nim")


def test_a_group_shares_its_work_and_its_attempts(office, right, wrong):
    office.publish("nim", attempts=1)
    store_groups(office.course, "nim", {"ed": "one", "flo": "one"})
    graded(office, "ed", "nim", wrong)
    assert office.standing("flo", "nim").mark == "60 / 100 so far"
    standing = graded(office, "flo", "nim", right)
    assert (len(standing.receipts), standing.attempts_left, standing.mark) == (2, 0, None)
    assert [mark_of(office, student).score for student in ("ed", "flo")] == [100, 100]


def test_newer_work_stays_and_older_work_is_kept(office, right, wrong):
    course, tomorrow = office.course, datetime.now(UTC).replace(tzinfo=None) + timedelta(days=1)
    hand_in(course, "nim", "gus", right | {"timestamp.txt": stamp(tomorrow)})
    assert "does not count" in graded(office, "gus", "nim", wrong).notice
    assert mark_of(office, "gus").score == 100

    hand_in(course, "nim", "hal", {"old.txt": b"mine"})
    graded(office, "hal", "nim", wrong | {"../../up.txt": b"", "timestamp.txt/x": b""})
    assert mark_of(office, "hal").score == 60
    assert [path.read_bytes() for path in course.root.rglob("old.txt")] == [b"mine"]
    assert (course.folder("submitted", "nim", "hal") / "_/_/up.txt").exists()


def test_a_mark_is_held_back_while_a_newer_hand_in_waits(office, right, wrong):
    graded(office, "ida", "nim", wrong)
    with office.course.lock():
        office.hand_in("ida", "nim", right)
        office.publish("nim", marks=True)
        standing = office.standing("ida", "nim")
        assert (standing.mark, standing.notice) == (None, "Your mark is still being reviewed.")
    settle(office)
    assert office.standing("ida", "nim").mark == "100 / 100"


def test_an_extension_keeps_the_door_open_and_the_feedback_shut(office, right):
    autograder("due", "nim", f"{datetime.now(UTC) - timedelta(days=1):%Y-%m-%d %H:%M} +00:00")
    assert graded(office, "jo", "nim", right).receipts[0].is_late
    autograder("extend", "nim", "jo", "--days", "3")
    office.publish("nim", marks=True)
    standing = office.standing("jo", "nim")
    assert (standing.can_hand_in, standing.mark) == (True, None)
    assert not standing.receipts[0].is_late
    with pytest.raises(Refused):
        office.feedback("jo", "nim")
    assert not office.standing("somebody", "nim").can_hand_in
    store_groups(office.course, "nim", {"jo": "five", "jon": "five"})
    assert "partner's due date" in office.standing("jon", "nim").notice


def test_a_hub_name_is_one_student_and_never_a_persons_name(office):
    with office.course.lock(), office.course.gradebook() as gradebook:
        gradebook.add_student("101", first_name="kim", email="Kim@example.edu")
        gradebook.add_student("102")
        gradebook.add_student("twin")
        store_ids(office.course, {"101": {"username": "kk"}, "102": {"username": "twin"}}, True)
    for first, second in permutations(["101", "kk", "kim@example.edu", "Kim@example.edu"], 2):
        (office.course.root / "imports/hub-names.json").unlink(missing_ok=True)
        assert office.student_for(first) == "101"
        with pytest.raises(Refused, match="another name"):
            office.student_for(second)
    with pytest.raises(Refused, match="more than one"):
        office.student_for("twin")
    names = ["kim", "a/b", "a_b", "A_B", "..", office.student_for("a/b")]
    ids = list(map(office.student_for, names))
    assert len({"101", *map(str.casefold, ids)}) == len(names) + 1
    until(lambda: not office._clerks.newcomers)
    assert set(ids) <= People(office.course).everyone.keys()
    assert list(map(office.student_for, names)) == ids


def test_a_course_has_one_service(office):
    with pytest.raises(KitError, match="served already"), Office(office.course):
        pass


def test_students_take_turns(tmp_path):
    queue = HandInQueue()
    for number, student in enumerate(["ada", "bo", "ada"]):
        queue.add(HandIn(str(number), "nim", student, tmp_path))
    first = queue.take(lambda name: 9)
    assert first.hand_in.id == "2"
    queue.add(again := HandIn("3", "nim", "ada", tmp_path))
    queue.give_back(first)
    assert queue.place_of(again) == 2
    assert queue.take(lambda name: 9).hand_in.student == "bo"


def test_a_students_turn_is_for_all_of_their_assignments(tmp_path):
    queue = HandInQueue()
    for name, student in [("nim", "ada"), ("shop", "ada"), ("nim", "bo")]:
        queue.add(HandIn("1", name, student, tmp_path))
    assert [queue.take(lambda name: 9).hand_in.student for _ in range(2)] == ["ada", "bo"]


def test_a_partner_can_go_back_to_earlier_work(office, right, wrong):
    store_groups(office.course, "nim", {"kai": "two", "lu": "two"})
    graded(office, "lu", "nim", right)
    with office.course.lock():
        office.hand_in("lu", "nim", wrong)
        office.hand_in("kai", "nim", right)
    settle(office)
    assert [mark_of(office, student).score for student in ("kai", "lu")] == [100, 100]


def test_work_that_no_longer_counts_can_be_handed_in_again(office, right, wrong):
    (first,) = graded(office, "mo", "nim", right).receipts
    hand_in(office.course, "nim", "mo", {"timestamp.txt": b"2020-01-01 10:00 UTC"} | right)
    assert office.hand_in("mo", "nim", right) == first  # only its time was corrected
    hand_in(office.course, "nim", "mo", {"timestamp.txt": b"2020-01-01 10:00 UTC"} | wrong)
    assert "does not count" in office.standing("mo", "nim").notice
    assert graded(office, "mo", "nim", right).notice == ""
    assert mark_of(office, "mo").score == 100


def test_a_fault_in_one_group_keeps_no_other_waiting(office, right, wrong):
    course = office.course
    store_groups(course, "nim", {"ned": "3", "oz": "3", "pam": "4", "quin": "4"})
    graded(office, "ned", "nim", right)
    for student in ("ned", "oz"):  # two mends that cannot both be the group's
        hand_in(course, "nim", student, {"mended.txt": student.encode()})
    graded(office, "pam", "nim", wrong)
    assert [mark_of(office, s).score for s in ("pam", "quin")] == [60, 60]
    assert mark_of(office, "oz").status is Status.UNSHARED
    for student in ("ned", "oz"):
        (course.folder("submitted", "nim", student) / "mended.txt").unlink()


def test_nobody_is_told_that_they_handed_nothing_in_while_it_may_be_elsewhere(office):
    office.publish("nim", marks=True)
    with office.course.lock(), office.course.gradebook() as gradebook:
        gradebook.add_student("rae")
    assert office.standing("rae", "nim").notice == "You handed nothing in."
    set_holds(office.course, "nim", ABSENT, {"rae": Hold("Canvas has work of theirs")})
    assert office.standing("rae", "nim").notice == "Your mark is still being reviewed."
