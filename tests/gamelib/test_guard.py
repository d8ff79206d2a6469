import os
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from gamelib.guard import NoKeyboard, OutOfTime, attempt, own_lines


def spins():
    while True:
        pass


def swallows_at_two_depths():
    while True:
        try:
            while True:
                with suppress(BaseException):
                    spins()
        except BaseException:
            continue


def naps():
    while True:
        time.sleep(0.01)


@pytest.fixture(params=["signals", "no timers, as on Windows", "in a thread"])
def guarded(request, monkeypatch):
    if "Windows" in request.param:
        monkeypatch.delattr(signal, "setitimer")
    if "thread" in request.param:
        return lambda action: ThreadPoolExecutor(1).submit(attempt, action, 0.1).result()
    return lambda action: attempt(action, 0.1)


@pytest.mark.parametrize("function", [spins, swallows_at_two_depths, naps])
def test_an_endless_function_is_stopped_and_nothing_lingers(guarded, function):
    tracer = sys.gettrace()
    assert isinstance(guarded(function).error, OutOfTime)
    assert guarded(lambda: sum(range(10))) == (45, None, "")
    assert sys.gettrace() is tracer
    assert sys.exception() is None


def test_prints_exits_and_input_are_contained():
    assert (
        len(attempt(lambda: [print("x" * 999, file=sys.stderr) for _ in range(99)]).printed) == 2000
    )
    assert isinstance(attempt(lambda: os._exit(3)).error, SystemExit)
    assert isinstance(attempt(lambda: input()).error, NoKeyboard)


def test_a_traceback_has_only_the_callers_own_lines():
    (line,) = own_lines(attempt(lambda: os.path.join(1)).error)
    assert "os.path.join(1)" in line
