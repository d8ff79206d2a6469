"""Two wheels of our own, which shorten the wait for the first check and limit what is shown."""

from collections.abc import Iterable
from pathlib import Path

from jupyterlite_pyodide_kernel.constants import PYODIDE_PYTHON_VERSION

from autograder.files import Files, digest, zipped
from autograder.kit import PACKAGES

from .folders import SiteFolder

SCRIPT = f"/lib/python{PYODIDE_PYTHON_VERSION}/site-packages/site_starter.py"


def startup_wheels(folders: Iterable[SiteFolder]) -> Files:
    """Each look at JupyterLite's drive is a round trip, so the kit is imported from memory."""
    files = {
        f"site_kits/{folder.name}/{name}": data
        for folder in folders
        for name, data in folder.files.items()
        if name.partition("/")[0] in PACKAGES
    }
    kernel = Path(__file__).with_name("kernel")
    files["site_startup.py"] = (kernel / "site_startup.py").read_bytes()
    files["site_limit_output.js"] = (kernel / "limit_output.js").read_bytes()
    files[Path(SCRIPT).name] = b"__import__('site_startup').start()\n"
    version = str(int(digest(files)[:12], 16))  # so that no browser keeps an old one
    # The kernel insists on jedi, which is thousands of files. IPython completes names without it.
    return _wheel("site_startup", version, files) | _wheel("jedi", "0", {})


def _wheel(name: str, version: str, files: Files) -> Files:
    about = {
        "METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    info = {f"{name}-{version}.dist-info/{file}": text.encode() for file, text in about.items()}
    return {f"{name}-{version}-py3-none-any.whl": zipped(files | info)}
