"""Python for the browser, from npm's `pyodide` tarball, which holds no packages."""

import hashlib
import json
import tarfile
import zlib
from pathlib import Path

from jupyterlite_pyodide_kernel.constants import PYODIDE_LOCK, PYODIDE_VERSION

from autograder.errors import KitError
from autograder.files import Files

from .wheels import download

_PARTS = ["pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "python_stdlib.zip", PYODIDE_LOCK]


def read_runtime(tarball: Path) -> Files:
    advice = f"Get the right file with: npm pack pyodide@{PYODIDE_VERSION}"
    try:
        with tarfile.open(tarball) as tar:
            members = {
                name: tar.extractfile(f"package/{name}") for name in [*_PARTS, "package.json"]
            }
            files = {name: member.read() for name, member in members.items() if member}
        version = json.loads(files.pop("package.json"))["version"]
    except (tarfile.TarError, zlib.error, EOFError, KeyError, ValueError):
        raise KitError(f"{tarball} is not npm's pyodide {PYODIDE_VERSION}. {advice}") from None
    if version != PYODIDE_VERSION:
        raise KitError(f"{tarball} is pyodide {version}, which is not JupyterLite's. {advice}")
    return files


def with_installer(runtime: Files) -> Files:
    """The kernel asks for micropip by name. The list of packages then offers nothing else."""
    lock = json.loads(runtime[PYODIDE_LOCK])
    entry = lock["packages"]["micropip"]
    ((name, wheel),) = download([f"micropip=={entry['version']}"]).items()
    ours = {"file_name": name, "sha256": hashlib.sha256(wheel).hexdigest()}
    lock["packages"] = {"micropip": entry | ours}
    return runtime | {name: wheel, PYODIDE_LOCK: json.dumps(lock).encode()}
