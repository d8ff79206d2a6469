"""The students' package, which is a distribution of its own, and how to build its wheel."""

import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from autograder.errors import KitError
from autograder.files import save

_BUILD = "from setuptools.build_meta import build_wheel; build_wheel('dist')"


def build_wheel(folder: Path, source: Path = Path(__file__).parent) -> Path:
    """It needs no network. The build is in a copy, since setuptools writes beside the source."""
    with TemporaryDirectory() as scratch:
        copy = shutil.copytree(source, Path(scratch, "source"))
        done = subprocess.run(
            [sys.executable, "-c", _BUILD], cwd=copy, capture_output=True, text=True
        )
        if done.returncode:
            said = done.stderr.strip().rpartition("\n")[2]
            raise KitError(
                f'The wheel could not be built: {said}\nRun: python -m pip install "setuptools>=71"'
            )
        (wheel,) = Path(copy, "dist").glob("*.whl")
        save(folder / wheel.name, wheel.read_bytes())
    return folder / wheel.name
