"""The packages that the notebooks need, in the versions that will mark them."""

import re
import subprocess
import sys
from collections.abc import Iterable
from importlib.metadata import Distribution, PackageNotFoundError, distribution
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from jupyterlite_pyodide_kernel.constants import PYODIDE_PYTHON_VERSION
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from autograder.course.requirements import FILE
from autograder.errors import KitError
from autograder.files import Files, decode, read_folder

from .folders import SiteFolder

_KERNEL = ["ipython", "comm"]
# JupyterLite stands in for these, and a release has its own part of the kit.
_NOT_NEEDED = {"ipykernel", "jupyter", "jupyterlab", "jupyterlab-widgets", "notebook", "nbgrader"}
_NOT_NEEDED |= {"widgetsnbextension", "jupyter-game-kit", "jedi"}
_BROWSER = {
    "sys_platform": "emscripten",
    "platform_system": "Emscripten",
    "platform_machine": "wasm32",
    "os_name": "posix",
    "python_version": PYODIDE_PYTHON_VERSION,
    "python_full_version": f"{PYODIDE_PYTHON_VERSION}.0",
}


class Packages(NamedTuple):
    wheels: Files
    compiled: list[str]  # only Pyodide's own build of these runs in a browser


class PipFailed(KitError):
    def __init__(self, said: str) -> None:
        last = said.strip().rpartition("\n")[2]
        super().__init__(f"pip could not fetch the site's packages. Is it online? It said: {last}")
        self.said = said


def packages_for(folders: Iterable[SiteFolder]) -> Packages:
    waiting = [*map(Requirement, _KERNEL), *(need for f in folders for need in _listed(f))]
    seen: set[tuple[str, frozenset[str]]] = set()
    wheels: Files = {}
    pure, compiled = set(), set()
    while waiting:
        need = waiting.pop()
        name = canonicalize_name(need.name)
        key = name, frozenset(need.extras)
        if name in _NOT_NEEDED or key in seen:
            continue
        seen.add(key)
        installed = _installed(name)
        pin = f"{name}=={installed.version}"
        if "-none-any" in (installed.read_text("WHEEL") or ""):
            pure.add(pin)
        elif wheel := pure_wheel(name, installed.version):
            wheels |= wheel  # some are compiled only where they can be
        else:
            compiled.add(str(name))
            continue
        waiting += _applying(map(Requirement, installed.requires or ()), need.extras)
    return Packages(wheels | download(sorted(pure)), sorted(compiled))


def _listed(folder: SiteFolder) -> list[Requirement]:
    lines = re.sub(r"(?m)(^|\s)#.*", "", decode(folder.files.get(FILE, b""))).splitlines()
    needs = []
    for line in filter(None, map(str.strip, lines)):
        try:
            needs.append(Requirement(line))
        except InvalidRequirement:
            raise KitError(
                f"{folder.name}/{FILE} has the line “{line}”. A site needs a package's name on "
                f"each line. Correct it, then run: autograder release {folder.name}"
            ) from None
    return _applying(needs, ())


def _applying(needs: Iterable[Requirement], extras: Iterable[str]) -> list[Requirement]:
    settings = [_BROWSER | {"extra": extra} for extra in ["", *extras]]
    return [need for need in needs if not need.marker or any(map(need.marker.evaluate, settings))]


def _installed(name: str) -> Distribution:
    try:
        return distribution(name)
    except PackageNotFoundError:
        raise KitError(
            f"The notebooks need {name}, and the site takes the version that is installed here. "
            f"Run: python -m pip install {name}"
        ) from None


def pure_wheel(name: str, version: str) -> Files:
    """A package's wheel for every platform, or nothing if it is sure that there is none."""
    try:
        return download([f"{name}=={version}"])
    except PipFailed as failure:
        if "No matching distribution" not in failure.said or "Retrying" in failure.said:
            raise
    # pip says the same of an index that is down or refuses us, so see that it knows the package.
    _pip("index", "versions", "--pre", name)
    return {}


def download(pins: list[str]) -> Files:
    """Fetch these wheels from wherever pip is set to look."""
    with TemporaryDirectory() as folder:
        for_browsers = ["--platform=any", f"--python-version={PYODIDE_PYTHON_VERSION}"]
        _pip("download", "--no-deps", "--only-binary=:all:", "--dest", folder, *for_browsers, *pins)
        return read_folder(Path(folder), [])


def _pip(*arguments: str) -> None:
    command = [sys.executable, "-m", "pip", *arguments, "--quiet", "--disable-pip-version-check"]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise PipFailed(done.stderr)
