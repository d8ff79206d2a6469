"""The system may kill any of our processes, as when memory runs out. No student pays for that."""

import threading
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from autograder.authoring.proofs import bug_proof, stub_proof
from autograder.course.answers import Answers
from autograder.course.master import load_master
from autograder.engine.doubts import KILLED
from autograder.engine.grader import Grader, grade, grader_for
from autograder.errors import KitError
from autograder.events.workers import _reason
from autograder.model import Engine, Job, Result, Settings
from tests.helpers import autograder, edit, exported, hand_in, work

# The process says when it is ready to be killed by giving itself a name.
READY = "__import__('ctypes').CDLL(None).prctl(15, b'kill me'); __import__('time').sleep(0.6)"
ONCE = f"if 'done' not in globals():\n        globals()['done'] = 1; {READY}"


@contextmanager
def killing(times):
    killed, over = set(), threading.Event()

    def watch():
        while not over.wait(0.02) and len(killed) < times:
            for process in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    if process.name() == "kill me":
                        process.kill()
                        killed.add(process)

    threading.Thread(target=watch).start()
    try:
        yield
    finally:
        over.set()
    assert killed


def slow_to_answer(course, statement=ONCE):
    right = Answers(course.source("nim")).cells["best_move-answer"]
    slow = f"right = best_move\ndef best_move(*stones):\n    {statement}\n    return right(*stones)"
    return work(course, "nim", best_move=f"{right}\n{slow}")


@pytest.mark.parametrize("where", ["in a check", "in a cell"])
@pytest.mark.parametrize("engine", ["fork", pytest.param("kernel", marks=pytest.mark.slow)])
def test_one_kill_costs_nothing(nim, where, engine):
    right = Answers(nim.source("nim")).cells["take-answer"]
    in_a_cell = work(nim, "nim", take=f"{READY}\n{right}")
    files = in_a_cell if where == "in a cell" else slow_to_answer(nim)
    with killing(1):
        result = grade(load_master(nim, "nim", Settings(Engine(engine))), Job("s", files))
    assert (result.status, result.notes, sum(result.scores.values())) == ("graded", [], 100)


def test_work_that_is_always_killed_is_held_back_until_it_is_not(quick_course):
    hand_in(quick_course, "nim", "heavy", slow_to_answer(quick_course))
    hand_in(
        quick_course,
        "nim",
        "own",
        slow_to_answer(quick_course, "import os; os.kill(os.getpid(), 9)"),
    )
    with killing(1000):
        assert KILLED in autograder("grade", "nim")
    assert exported("nim") == {"heavy": ("needs review", ""), "own": ("graded", "40")}
    autograder("grade", "nim")
    assert exported("nim")["heavy"] == ("graded", "100")


def test_a_release_does_not_record_a_model_that_was_killed(nim_course):
    autograder("new", "hw")
    start = "def best_move(pile):\\n"
    edit(Path("source/hw/hw.ipynb"), start, f"{start}    {READY}\\n")
    with killing(1):
        assert KILLED in autograder("release", "hw", status=1)
    assert not Path("release/hw").exists()


def test_a_proof_or_a_game_does_not_count_after_a_kill(nim):
    grader = grader_for(load_master(nim, "nim"))
    with (
        killing(1),
        pytest.raises(KitError, match=KILLED),
        grader.loaded(slow_to_answer(nim)) as session,
    ):
        grader.suite.run("best_move", grader.link(session), {})


def test_a_kill_while_earlier_cells_run_again_is_not_called_a_crash(nim):
    with grader_for(load_master(nim, "nim")).empty_session() as session:
        session.run_cell(READY, test=False)
        session.close()
        with killing(1), pytest.raises(RuntimeError, match=r"second time\. It was killed"):
            session.current()


def test_a_lost_zygote_is_our_fault_even_if_a_referee_swallows_the_error(nim):
    with closing(Grader(load_master(nim, "nim"))) as grader:
        with pytest.raises(KitError, match="forks submissions has ended"):  # noqa: SIM117
            with grader.loaded(work(nim, "nim")) as session:
                zygote = psutil.Process(grader.sandbox._zygote._process.pid)
                for process in [*zygote.children(recursive=True), zygote]:
                    with suppress(psutil.Error):
                        process.kill()
                grader.sandbox._zygote._process.wait(60)
                for _ in range(2):
                    with suppress(Exception):
                        grader.suite.run("take", grader.link(session), {})
        with pytest.raises(KitError, match="forks submissions has ended"):
            try:
                with grader.loaded(work(nim, "nim")):
                    pass
            except Exception as error:
                _reason(error, None)


def test_what_could_not_be_graded_proves_nothing(nim):
    class Failing:
        def grade(self, jobs):
            return [Result.of_error(job, "its worker failed", OSError()) for job in jobs]

    master, answers = load_master(nim, "nim"), Answers(nim.source("nim"))
    for proof in stub_proof(master, Failing()), bug_proof(master, answers, Failing()):
        assert proof.problems
        assert all("could not be graded: its worker failed" in line for line in proof.problems)
