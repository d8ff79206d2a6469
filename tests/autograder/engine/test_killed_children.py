"""A process that a notebook started may be killed too. No student pays for that either."""

import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from autograder.course.master import load_master
from autograder.engine.doubts import KILLED
from autograder.engine.grader import Grader, grade
from autograder.files import write_files
from autograder.model import Engine, Job, Settings
from tests.helpers import asserts, autograder, edit, notebook, solution

from .test_kills import READY, killing

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it names processes with prctl")

VICTIM = b"""\
import ctypes, time
def work(seconds=20):
    ctypes.CDLL(None).prctl(15, b"kill me")
    time.sleep(seconds)
    return 1
if __name__ == "__main__":
    work()
"""
SETUP = """\
import concurrent.futures as futures, multiprocessing as mp, os, subprocess, sys, time
from victim import work
command = [sys.executable, "victim.py"]
line = " ".join(command)
"""
FROM_OUTSIDE = {
    "run": "subprocess.run(command)",
    "shell": "subprocess.run(line + '; exit $?', shell=True)",
    "poll": "p = subprocess.Popen(command)\nwhile p.poll() is None: time.sleep(0.01)",
    "never waited for": "p = subprocess.Popen(command, stdout=-1); p.stdout.read(); time.sleep(.1)",
    "system": "os.system(line)",
    "magic": "!{line}",
    "process": "p = mp.Process(target=work); p.start(); p.join()",
    "spawn": "p = mp.get_context('spawn').Process(target=work); p.start(); p.join()",
    "forkserver": "p = mp.get_context('forkserver').Process(target=work); p.start(); p.join()",
    "executor": "with futures.ProcessPoolExecutor(1) as pool: pool.submit(work).result()",
    "grandchild": "with mp.Pool(1) as pool: pool.map(os.system, [line])",
    "tidied up": "p = mp.Process(target=work); p.start()\n"
    "os.waitid(os.P_PID, p.pid, os.WEXITED | os.WNOWAIT); p.kill(); p.join()",
}
SLEEPER = "p = subprocess.Popen(['sleep', '20'])\n"
ITS_OWN = {
    "kill": f"{SLEEPER}p.kill(); p.wait()",
    "never waited for": f"{SLEEPER}p.kill(); time.sleep(0.05)",
    "terminate": f"{SLEEPER}p.terminate(); p.wait()",
    "command": SLEEPER + "os.system(f'kill -9 {p.pid}'); p.wait()",
    "left running": "subprocess.Popen('sleep 20; sleep 20', shell=True); time.sleep(0.05)",
    "timeout": "subprocess.run(['sleep', '20'], timeout=0.05)",
    "group": "p = subprocess.Popen('sleep 20; true', shell=True, start_new_session=True)\n"
    "time.sleep(0.05); os.killpg(p.pid, 9); p.wait()",
    "process": "p = mp.Process(target=time.sleep, args=[20]); p.start(); p.kill(); p.join()",
    "pool": "with mp.Pool(1) as pool: pool.apply_async(time.sleep, [20])",
    "failure": "os.system('exit 9')",
}


@pytest.fixture
def course(quick_course):
    return quick_course


def lab(answer):
    cells = solution("a", answer), asserts("t", "assert x == 1", 3)
    return {"lab.ipynb": notebook(*cells), "victim.py": VICTIM}


def job(answer):
    return Job("s", lab(SETUP + answer))


def master(course, engine="fork"):
    write_files(course.folder("source", "lab"), lab("x = 1"))
    return load_master(course, "lab", Settings(Engine(engine)))


@pytest.mark.parametrize("engine", ["fork", pytest.param("kernel", marks=pytest.mark.slow)])
def test_a_kill_is_a_doubt_if_it_came_from_outside_and_points_were_lost(course, engine):
    def some(answers):  # a real kernel is slow to start
        return list(answers.items())[: None if engine == "fork" else 2]

    with closing(Grader(master(course, engine))) as grader:
        for way, answer in some(FROM_OUTSIDE):
            with killing(1):
                assert grader.grade(job(answer)).doubts == [KILLED], way
        for way, answer in some(ITS_OWN):
            result = grader.grade(job(answer))
            assert (result.doubts, result.scores) == ([], {"t": 0}), way
        with killing(1):
            assert grader.grade(job("os.system(line); x = 1")).doubts == []


def test_a_pool_that_hangs_on_its_lost_worker_is_graded_again(course):
    usual = master(course)
    hasty = replace(usual, settings=replace(usual.settings, cell_seconds=0.4))
    with killing(1):
        result = grade(hasty, job("with mp.Pool(1) as pool: x = pool.apply(work, [0.3])"))
    assert (result.status, result.notes, sum(result.scores.values())) == ("graded", [], 3)


def test_a_release_does_not_record_a_model_whose_child_was_killed(course):
    autograder("new", "hw")
    start = "def best_move(pile):\\n"
    child = "import os\\n    if not os.fork():\\n        {}; os._exit(0)\\n    os.wait()"
    edit(Path("source/hw/hw.ipynb"), start, f"{start}    {child.format(READY)}\\n")
    with killing(1000):
        assert KILLED in autograder("release", "hw", status=1)
