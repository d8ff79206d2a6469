import time

import pytest

from autograder.hub.office import Office, Refused
from tests.helpers import autograder


def until(condition):
    for _ in range(3000):
        if found := condition():
            return found
        time.sleep(0.02)
    raise AssertionError("It never happened.")


def settle(office):
    until(lambda: not office._clerks.queue.tickets())


@pytest.fixture
def office(nim_course):
    with Office(nim_course, workers=1) as office:
        office.publish("nim")
        yield office


def test_a_hand_in_is_graded_and_its_mark_is_shown_only_once_released(office, books):
    receipt = office.hand_in("ada", "nim", {"nim.ipynb": books[1], "timestamp.txt": b"2001"})
    assert receipt.files == ["nim.ipynb"]
    assert office.hand_in("ada", "nim", {"nim/nim.ipynb": books[1]}) == receipt
    settle(office)
    standing = office.standing("ada", "nim")
    assert 0 < standing.result.passed < standing.result.total
    assert (standing.mark, standing.place, standing.receipts) == (None, None, [receipt])
    with pytest.raises(Refused):
        office.feedback("ada", "nim")
    (view,) = office.overviews()
    assert view.handed_in == [("ada", "ada", receipt.time, "graded")]
    assert view.failing
    assert "Unchanged: 1" in autograder("grade", "nim")

    autograder("publish", "nim", "--marks")
    assert office.standing("ada", "nim").mark == "60 / 100"
    assert b"60" in office.feedback("ada", "nim")["nim"]
    with pytest.raises(Refused, match="no more work"):
        office.hand_in("ada", "nim", {"nim.ipynb": books[0]})
