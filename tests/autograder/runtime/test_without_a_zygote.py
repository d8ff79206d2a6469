"""Grading as on macOS: unconfined kernels, a psutil that sees no sleep, and a linked TMPDIR."""

import time
from contextlib import closing
from types import SimpleNamespace

import psutil
import pytest

from autograder.course.master import load_master
from autograder.engine.grader import Grader
from autograder.model import Engine, Job, Settings
from autograder.runtime import session
from tests.helpers import work


@pytest.fixture
def grade(nim, tmp_path, monkeypatch):
    (tmp_path / "private").mkdir()
    (tmp_path / "var").symlink_to("private")
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "var"))
    monkeypatch.setattr("autograder.runtime.sandbox.sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(psutil.Process, "status", lambda self: psutil.STATUS_RUNNING)
    monkeypatch.setattr(session, "psutil", SimpleNamespace(**vars(psutil) | {"LINUX": False}))
    master = load_master(nim, "nim", Settings(Engine.KERNEL, memory_mb=300))
    with closing(Grader(master)) as grader:
        yield lambda **answers: grader.grade(Job("ann", work(nim, "nim", **answers)))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("while True: pass", "ran out of time"),
        ("import time\n    while True: time.sleep(0.3)", "ran out of time"),
        ("x = b'x' * 2**29; __import__('time').sleep(2)", "ran out of memory"),
    ],
)
def test_one_answer_is_stopped_and_the_other_keeps_its_points(grade, body, said):
    result = grade(best_move=f"def best_move(*_):\n    {body}")
    assert result.status.is_final
    assert result.notebooks["nim"].scores == {"take": 40, "best_move": 0}
    assert said.encode() in result.notebooks["nim"].notebook


@pytest.mark.slow
def test_an_orphan_ends_with_its_kernel(grade, tmp_path):
    grade(take=f"import os\nos.system('(sleep 5; touch {tmp_path}/late) & touch {tmp_path}/on')")
    time.sleep(6)
    assert (tmp_path / "on").exists() and not (tmp_path / "late").exists()


def test_a_sleeper_whose_threads_stir_is_noticed(monkeypatch):
    """macOS counts processor time so finely that it never quite stands still."""
    monkeypatch.setattr(session, "psutil", SimpleNamespace(**vars(psutil) | {"LINUX": False}))

    def watch(share):
        now = iter(tick * session.POLL for tick in range(1000))
        monkeypatch.setattr(session, "time", SimpleNamespace(monotonic=lambda: next(now)))
        seen = share * session.POLL, {psutil.STATUS_RUNNING}
        monkeypatch.setattr(session.Watch, "_measure", lambda self: seen)
        kept = session.Watch(session.Process(0, {}, None, list), 1, 4)
        for _ in range(100):
            kept.look()

    watch(0.1)  # a worker on a busy machine
    with pytest.raises(session.Hung):
        watch(0.002)
