"""A student's checks, in a terminal and in a kernel."""

import json
import re
import zipfile

import pytest

from autograder.files import write_files
from tests.helpers import work

LOOPS = """\
@method_of(Game)
def max_bounty(self):
    while True:
        try:
            while True:
                pass
        except:
            pass
"""


@pytest.fixture
def folder(template, tmp_path):
    zipfile.ZipFile(template.root / "release" / "bounty.zip").extractall(tmp_path / "Zoë's work")
    return tmp_path / "Zoë's work" / "bounty"


def check(system, folder, status):
    return system.run(folder, "-m", "autograder.checks", "bounty.ipynb", status=status)


def points(output):
    return re.findall(r"([\d.]+) / [\d.]+ points", output)


def test_the_model_answer_passes(system, template, folder):
    write_files(folder, work(template, "bounty"))
    assert re.search(r"So far: ([\d.]+) / \1 points", check(system, folder, 0))


def test_endless_loops_are_stopped_as_on_linux(system, native, template, folder):
    write_files(folder, work(template, "bounty", max_bounty=LOOPS, producer="while True: pass"))
    output = check(system, folder, 1)
    assert "ran out of time" in output and "line 1 was stopped" in output
    assert points(output) == points(check(native, folder, 1))


def test_marks_are_readable_in_a_pipe(system, template, folder):
    write_files(folder, work(template, "bounty", bug="The last row and column", producer=""))
    output = check(system, folder, 1)
    failed, waiting = ("[X]", "[ ]") if system.is_windows else "✗○"
    assert {failed, waiting} <= set(re.findall(r"(?m)^(\[.\]|\S) ", output))


def test_a_kernel_stops_an_endless_loop_and_draws_a_replay(system, template, folder):
    write_files(folder, work(template, "bounty", bug="The last row", max_bounty=LOOPS))
    run = [
        "--to",
        "notebook",
        "--execute",
        "--inplace",
        "--ExecutePreprocessor.startup_timeout=300",
    ]
    system.run(folder, "-m", "nbconvert", *run, "bounty.ipynb")
    cells = json.loads((folder / "bounty.ipynb").read_bytes())["cells"]
    shown = "".join(str(cell.get("outputs")) for cell in cells)
    assert "ran out of time" in shown and "<svg" in shown and "✗" in shown
