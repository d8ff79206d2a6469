"""Windows's own Python under Wine, in `.wine`, with this checkout installed.

The versions here work round limits of Debian's Wine 8. Windows itself needs none of that.
To try a command: python -m tests.windows.wine -m autograder --help
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
HOME = ROOT / ".wine"
PYTHON = ["wine", str(HOME / "python" / "python.exe")]

_PACKAGES = HOME / "python" / "Lib" / "site-packages"
_VERSION = "3.11"  # 3.12 crashes Wine
_PINS = ["rpds-py==0.17.1", "nh3==0.2.15"]  # later ones do not load


def as_windows(path):
    return "Z:" + str(path).replace("/", "\\")


ENVIRONMENT = {
    "WINEPREFIX": str(HOME / "prefix"),
    "WINEDEBUG": "-all",
    "WINEPATH": ";".join(as_windows(HOME / part) for part in ("python", "python/Library/bin")),
    "PYTHONDONTWRITEBYTECODE": "",  # or each kernel would compile all that it imports
    "LC_ALL": "C.UTF-8",  # for file names; Windows's code page is then 1252
}


def _run(*command):
    subprocess.run(command, check=True, env=os.environ | ENVIRONMENT, input=b"")


def start():
    """Python is installed only if it has not been, or if the dependencies have changed."""
    stamp = HOME / "installed"
    recipe = f"{_VERSION} {_PINS}".encode() + (ROOT / "pyproject.toml").read_bytes()
    if not stamp.exists() or stamp.read_bytes() != recipe:
        stamp.unlink(missing_ok=True)
        _install()
        stamp.write_bytes(recipe)
    shutil.copy(Path(__file__).with_name("sitecustomize.py"), _PACKAGES)
    # Wine's own programs start now, or they would hold a command's pipe open as they idle.
    nowhere = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    for command in (["wineserver", "-p120"], ["wine", "wineboot"]):  # seconds that it may idle
        subprocess.run(command, env=os.environ | ENVIRONMENT, **nowhere)


def _install():
    if missing := [program for program in ("wine", "micromamba") if not shutil.which(program)]:
        raise SystemExit(f"Install {' and '.join(missing)} first. See docs/reference/platforms.md.")
    python, wheels = HOME / "python", HOME / "wheels"
    for folder in (python, wheels):
        shutil.rmtree(folder, ignore_errors=True)
    conda = ["micromamba", "create", "-qy", "--platform", "win-64", "-c", "conda-forge"]
    _run(*conda, "-p", python, f"python={_VERSION}")
    target = ["--python-platform", "windows", "--python-version", _VERSION, "--target", _PACKAGES]
    _run(sys.executable, "-m", "uv", "pip", "install", "-q", *target, "-e", ROOT, "pip", *_PINS)
    # uv writes no .exe scripts for another system, and nbgrader runs alembic.exe.
    _run(sys.executable, "-m", "pip", "download", "-q", "--no-deps", "-d", wheels, "alembic")
    again = [*PYTHON, "-m", "pip", "install", "-q", "--no-index", "--no-deps", "--force-reinstall"]
    again += ["--no-warn-script-location"]
    if run([*again, *map(as_windows, wheels.iterdir())]):
        raise SystemExit("Python does not run under this Wine.")


def run(command):
    """Through pipes, since Wine's Python cannot start on a file or a closed stream."""
    pipes = {"input": b"", "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    done = subprocess.run(command, env=os.environ | ENVIRONMENT, **pipes)
    sys.stdout.buffer.write(done.stdout)
    return done.returncode


if __name__ == "__main__":
    start()
    sys.exit(run([*PYTHON, *sys.argv[1:]]))
