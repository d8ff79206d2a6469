"""An endless loop is told from code that is only slow, and is never seen where there is none."""

import builtins
import linecache
import signal
import sys
import threading
import time
from functools import wraps
from itertools import count
from unittest.mock import Mock

import pytest
import zmq

from autograder.checks.process.ambush import suspects
from autograder.checks.process.fair_limit import FairLimit, attempt_fairly
from gamelib.guard import attempt, describe
from gamelib.timelimit import Endless, OutOfTime

GIVEN = """\
import itertools, math, operator, random, signal, threading, time
from collections import namedtuple
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
import numpy
Spot = namedtuple("Spot", "x y")
@dataclass
class Piece:
    x: int = 0
    def stay(self): self.x = min(self.x + 1, 3)
    def go(self): self.x += 1
    def check(self):
        if self.x > N: raise StopIteration
@dataclass(frozen=True)
class Prize:
    worth: int
def turn(spot): return Spot(-spot.y, spot.x)
def tick():
    global ticks
    ticks += 1
    return ticks
def clock():
    import time as t
    return t.monotonic()
ticks, N = 0, 600_000
"""
files = count()


def function(body, **names):
    """`f`, with its source where a notebook's would be. A | stands for a new line."""
    source = GIVEN + "def f():\n " + body.replace("|", "\n ") + "\n"
    file = f"<cell {next(files)}>"
    linecache.cache[file] = len(source), None, source.splitlines(keepends=True), file
    names["__name__"] = "__main__"
    exec(compile(source, file, "exec"), names)
    return names["f"]


SURELY_ENDLESS = [
    "while True: pass",
    "n = 0|while True: n += 1",
    "x = 7|while x != 0: x -= 2",
    "x = 0|while x != 1: x = x + 0.1",
    "n = 1|while n > 0: n *= 2",
    "i = total = 0|xs = [1, 2]|while i < len(xs): total += xs[i]",
    "i, xs = 0, numpy.ones(3)|while i < len(xs):| if xs[i] == 2: return i",
    "n, xs = 0, []|while True:| n += 1| xs.append(n * n)| print(f'lap {n}', n)",
    "lo, hi = 0, 9|while lo < hi:| mid = (lo + hi) // 2| if mid < 9: lo = mid| else: hi = mid",
    "while True:| try: int('x')| except: pass",
    "while True:| try:|  while True: pass| except BaseException: pass",
    "n = 0|while n < 5:| for k in range(3): m = math.sqrt(k)",
    "p = Piece()|while p.x < 5: p.stay()",
    "p, x = Piece(), -1|while p.x != x: p.x += 1",
    "s = Spot(1, 0)|while s.x < 2: s = turn(s)",
    "i, xs = 0, [1, 2]|while i < len(xs): i -= 1",
    "xs = [1]|while len(xs) > 0: xs.append(1)",
    "n, digits = 12, []|while n >= 0:| digits.insert(0, n % 10)| n //= 10",
    "while True: time.sleep(0.01)",
    "prizes = [Prize(1)]|while prizes: best = prizes[0]",
    "n, fs = 1, [operator.neg, partial(max, -4)]|while n: n = fs[0](fs[1](n))",
]


@pytest.fixture(autouse=True)
def no_suspects():
    yield
    suspects.clear()


@pytest.fixture
def early(monkeypatch):
    """The error that stops a function, with no help from what is done once its time is up."""
    monkeypatch.setattr("autograder.checks.process.fair_limit.has_no_way_out", lambda frames: False)
    return lambda f: type(attempt_fairly(f, 2, room=False).error)


@pytest.mark.parametrize("body", SURELY_ENDLESS)
def test_a_loop_that_is_sure_never_to_end_does_not_wait_for_its_limit(early, body):
    tracer = sys.gettrace()
    assert early(function(body)) is Endless
    assert sys.gettrace() is tracer


@pytest.mark.parametrize("body", [SURELY_ENDLESS[n] for n in (0, 2, 7, 9, 12)])
def test_a_loop_that_is_met_again_does_not_wait_for_the_timer(early, monkeypatch, body):
    f = function(body)
    assert early(f) is Endless
    monkeypatch.setattr("gamelib.timelimit.TICK", 2)
    monkeypatch.setattr(FairLimit, "_tick", wraps(FairLimit._tick)(lambda *_: sys.exit()))
    assert [early(f) for _ in range(3)] == [Endless] * 3
    assert sys.gettrace() is None


def test_a_function_that_was_caught_once_still_has_all_of_its_time(early):
    starts = [7, 20_000, 7, 10**12]
    f = function("n = starts.pop(0)|while n != 0: n -= 2", starts=starts)
    assert [early(f) for _ in range(3)] == [Endless, type(None), Endless]
    started = time.process_time()
    assert type(attempt_fairly(f, 0.05, None).error) is OutOfTime
    assert time.process_time() - started > 4 * 0.05


def test_calls_are_not_traced_for_long_after_a_loop(early):
    early(function("while True: pass"))
    tracers = [attempt_fairly(sys.gettrace, 1).value for _ in range(60)]
    assert any(tracers)
    assert tracers[-1] is sys.gettrace()


def test_a_loop_is_seen_with_no_timer_signals_as_on_windows(early, monkeypatch):
    monkeypatch.delattr(signal, "setitimer")
    assert early(function("n = 0|while True: n += 1")) is Endless


@pytest.mark.parametrize(
    "body",
    [
        "while True:| if input() == 'quit': break",
        "n = 0|while input(f'try {n}') != 'quit': n += 1",
        "while True: roll = random.random()",
        "i = total = 0|while i < 3: total += random.random()",
        "xs = [1]|for x in xs: xs.append(x)",
    ],
)
def test_a_loop_with_every_sign_of_it_is_endless_once_its_time_is_up(body):
    answers = count()
    f = function(body, input=lambda prompt="": next(answers) and "again")
    assert type(attempt_fairly(f, 0.1, None).error) is Endless


ENDING = [
    "n = 0|while n != 2 * N: n += 1",
    "n, end = 2 * N, 0|while n != end: n -= 1",
    "n, end = 0, -N|while n > end:| n += 1| end += 2",
    "n = 0|while True:| n += 1| if n % N == 0: break",
    "n = m = 0|while m < N:| n += 1| m = n",
    "end = time.monotonic() + 0.1|while time.monotonic() < end: pass",
    "end = clock() + 0.1|while clock() < end: pass",
    "random.seed(1)|while random.random() > 1e-6: pass",
    "it = iter([0] * 3 * N + [1])|while not next(it): pass",
    "it = (0 for _ in range(N))|with suppress(StopIteration):| while True: next(it)",
    "xs = [0] * 3 * N|with suppress(IndexError):| while True: xs.pop()",
    "i, xs = 0, 'a' * N|with suppress(IndexError):| while True:|  print(xs[i])|  i += 1",
    "xs = ys = []|while len(ys) < 2 * N: xs.append(0)",
    "xs = []|while len(xs) < 2 * N: xs.append(0)",
    "n, xs = N, []|while n > len(xs):| n += 1| xs.append(0)| xs.append(0)",
    "while tick() < N: pass",
    "go = partial(tick)|while go() < N: pass",
    "p = Piece()|while p.x < N: p.go()",
    "p, n = Piece(), 0|with suppress(StopIteration):| while 1: n += 1; p.x = n; p.check(); p.x = 0",
    "done = []|threading.Timer(0.1, done.append, [1]).start()|while not done: pass",
    "n = 0|while n < 2:| n += 1| for _ in itertools.repeat(0, 5 * N): pass",
    "while input() != 'quit': pass",
    "attempt(lambda: spin(), 0.1, None)",
]


@pytest.mark.parametrize("body", ENDING)
def test_a_loop_that_will_end_is_left_to(body):
    answers = iter(["again"] * 1_000_000 + ["quit"])
    given = {"attempt": attempt, "spin": function("while True: pass"), "input": answers.__next__}
    assert attempt_fairly(function(body, **given), 60).error is None


def test_a_kernel_that_has_shown_something_large_still_sees_an_endless_loop():
    frame = zmq.Frame(bytes(100_000), copy=False)  # which starts a thread of pyzmq's own
    assert any(type(it).__module__.startswith("zmq.") for it in threading.enumerate()) and frame
    assert type(attempt_fairly(function("while True: pass"), 1).error) is Endless


def test_a_loop_that_a_signal_will_end_is_left_to():
    f = function("signal.setitimer(signal.ITIMER_REAL, 0.1)|while True: pass")
    before = signal.signal(signal.SIGALRM, lambda *_: 1 / 0)
    try:
        assert type(attempt_fairly(f, 60, None).error) is ZeroDivisionError
    finally:
        signal.signal(signal.SIGALRM, before)


@pytest.mark.parametrize(
    "body",
    [
        "n = 0|while n < 10**12: n += 1",
        "fib = lambda n: n if n < 2 else fib(n - 1) + fib(n - 2)|fib(60)",
        "p = Piece()|while p.x < 10**12: p.go()",
        "while ticks < 10**12: tick()",
        "it = iter(range(10**12))|try:| while True: next(it)|except StopIteration: pass",
    ],
)
def test_slow_code_is_not_asked_about_a_loop(body):
    error = attempt_fairly(function(body), 0.03, None).error
    assert type(error) is OutOfTime
    assert "loop" not in describe(error)


def test_slow_code_gets_more_room_unless_it_is_to_have_none():
    f = function("end = time.process_time() + 0.2|while time.process_time() < end: pass")
    assert attempt_fairly(f, 0.1, None).error is None
    assert type(attempt_fairly(f, 0.1, None, room=False).error) is OutOfTime
    assert type(attempt(f, 0.1, None).error) is OutOfTime


def test_the_limit_uses_nothing_that_a_check_has_patched(early, monkeypatch):
    f, spy = function("n = 0|while True: n += 1"), Mock(return_value=0)
    with monkeypatch.context() as patch:
        for name in ("monotonic", "process_time"):
            patch.setattr(time, name, spy)
        for name in ("sorted", "max", "sum", "open"):
            patch.setattr(builtins, name, spy)
        errors = early(f), early(f)
    assert (errors, spy.call_count) == ((Endless, Endless), 0)
