"""Waiting for an office. As a program, it is a service that dies at one point of its work."""

import os
import signal
import sys
import time
from importlib import import_module
from pathlib import Path

from autograder.course.folder import Course
from autograder.hub.office import Office


def until(condition):
    for _ in range(6000):
        if found := condition():
            return found
        time.sleep(0.02)
    raise AssertionError("It never happened.")


def settle(office):
    until(lambda: not office._clerks.queue.tickets())


def graded(office, student, name, files):
    office.hand_in(student, name, files)
    settle(office)
    return office.standing(student, name)


def die_after(module, function, words):
    """Once it has been called with these words among its arguments."""
    owner, _, name = function.rpartition(".")
    place = getattr(import_module(module), owner) if owner else import_module(module)
    real = getattr(place, name)

    def dying(*arguments):
        result = real(*arguments)
        if words in repr(arguments):
            os.kill(os.getpid(), signal.SIGKILL)
        return result

    setattr(place, name, dying)


if __name__ == "__main__":
    with Office(Course(Path()), workers=1) as office:
        die_after(*sys.argv[1:])
        receipt = office.hand_in("ada", "nim", {"nim.ipynb": Path("new.ipynb").read_bytes()})
        print(receipt.id, flush=True)
        settle(office)
