"""Python for the browser, from npm's `pyodide` tarball, which holds no packages."""

import hashlib
import json
import subprocess
import tarfile
import zlib
from pathlib import Path
from tempfile import TemporaryDirectory

from jupyterlite_pyodide_kernel.constants import PYODIDE_LOCK, PYODIDE_VERSION

from autograder.errors import KitError
from autograder.files import Files, read_folder, write_files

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
    """The runtime and micropip, which the kernel asks for, by their paths in the site."""
    version = json.loads(runtime[PYODIDE_LOCK])["packages"]["micropip"]["version"]
    files = runtime | download([f"micropip=={version}"])
    return _with_true_lock({f"pyodide/{name}": data for name, data in files.items()})


def _with_true_lock(site: Files) -> Files:
    """Pyodide's list of packages must offer only what is there, with the right checksum."""
    lock = json.loads(site[f"pyodide/{PYODIDE_LOCK}"])
    entry = lock["packages"]["micropip"]
    entry["sha256"] = hashlib.sha256(site[f"pyodide/{entry['file_name']}"]).hexdigest()
    lock["packages"] = {"micropip": entry}
    return site | {f"pyodide/{PYODIDE_LOCK}": json.dumps(lock).encode()}


def precompiled(site: Files) -> Files:
    """Add bytecode, so that browsers need not compile at every start. This needs Node.js."""
    python = {n: data for n, data in site.items() if n.startswith(("pyodide/", "wheels/"))}
    with TemporaryDirectory() as folder:
        write_files(Path(folder), python)
        command = ["node", str(Path(__file__).parent / "kernel" / "precompile.mjs"), folder]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if done.returncode:
            raise KitError(f"Node.js could not run Pyodide. It said: {done.stderr[-500:]}")
        return _with_true_lock(site | read_folder(Path(folder), []))
