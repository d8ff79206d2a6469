"""The watch that is kept on a student's process from outside."""

import subprocess
import sys

import pytest

from autograder.runtime import session

SWOLLEN = "held = b'x' * 80 * 2**20; print(flush=True); input()"
FROM_A_THREAD = f"""
import subprocess, sys, threading
threading.Thread(target=subprocess.run, args=[[sys.executable, "-c", {SWOLLEN!r}]]).start()
"""


def test_it_sees_a_program_that_a_thread_has_started():
    command, pipe = [sys.executable, "-c", FROM_A_THREAD], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe) as parent:
        parent.stdout.readline()
        watch = session.Watch(session.Process(parent.pid, {}, None, list, memory_mb=60), 1, 4)
        with pytest.raises(session.Swollen):
            watch.look()
        parent.communicate(b"\n")
