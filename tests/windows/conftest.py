"""On Linux, Windows's Python under Wine is tested, beside this one. Elsewhere, this one is."""

import os
import subprocess
import sys
from dataclasses import dataclass

import pytest

from . import wine


@dataclass(eq=False)
class System:
    python: list
    environment: dict
    is_windows: bool

    def run(self, folder, *arguments, status=0):
        """What Python printed into a pipe, which on Windows is in code page 1252."""
        environment = {k: v for k, v in os.environ.items() if k != "PYTHONUTF8"} | self.environment
        pipes = {"input": b"", "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        command = [*self.python, *arguments]
        done = subprocess.run(command, cwd=folder, env=environment, timeout=1800, **pipes)
        output = done.stdout.decode("cp1252" if self.is_windows else "utf-8").replace("\r\n", "\n")
        assert done.returncode == status, output
        return output

    def autograder(self, folder, command, status=0):
        return self.run(folder, "-m", "autograder", *command.split(), status=status)


@pytest.fixture(scope="session")
def native():
    return System([sys.executable], {}, sys.platform == "win32")


@pytest.fixture(scope="session")
def system(native):
    if sys.platform != "linux":
        return native
    wine.start()
    return System(wine.PYTHON, wine.ENVIRONMENT, True)
