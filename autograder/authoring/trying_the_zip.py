"""Run a zip's own checks on the model answer, with nothing but what the zip holds."""

import io
import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from autograder.checks.assignment import limits
from autograder.files import write_files
from autograder.model import Master

# Run in the unpacked folder, whose packages come before the installed ones. A check that merely
# fails is the business of the other proofs. One that lacks a module or a file could never pass.
_TRY = """\
import re, sys
from pathlib import Path
from autograder.checks.assignment.settings import Assignment
from autograder.checks.suites.model_run import questions_reached
from autograder.checks.suites.suite import Suite, local_link
from autograder.errors import KitError

lack = re.compile(r"could not go on.*(ModuleNotFoundError|ImportError|FileNotFoundError)")
try:
    suite, names = Suite(Assignment.load(Path())), {}
    for question in questions_reached(suite.assignment, names):
        for check in suite.run(question, local_link(suite.assignment, names), {}).checks:
            if lack.search(check.message):
                sys.exit(f"{check.id}: {check.message}")
except KitError as error:
    sys.exit(str(error))
"""


def why_checks_do_not_run(master: Master, archive: bytes) -> list[str]:
    cells = sum(map(len, master.model.values()))
    seconds = cells * limits.for_a_rehearsed_cell(master.settings.cell_seconds)
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONSAFEPATH"}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        zipfile.ZipFile(io.BytesIO(archive)).extractall(temporary)
        folder = Path(temporary, master.name)
        write_files(folder, master.model_job().files)
        for name in master.executable - master.withheld:
            (folder / name).chmod(0o755)
        try:
            done = subprocess.run(
                [sys.executable, "-B", "-X", "utf8", "-c", _TRY],
                cwd=folder,
                env=environment | {"MPLBACKEND": "agg"},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                timeout=seconds,
            )
        except subprocess.TimeoutExpired:
            return ["They did not come to an end, on the model answer."]
        said = done.stderr.decode(errors="replace").replace(f"{folder.resolve()}{os.sep}", "")
    lines = [line.strip() for line in said.splitlines() if line.strip()]
    advice = "A public check can use only what is released, and so nothing in hidden/."
    return [*lines[-4:], advice] if done.returncode else []
