"""JupyterLite itself, built by its own command and then set to use our packages."""

import json
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path
from tempfile import TemporaryDirectory

from jupyterlite_pyodide_kernel.constants import PYODIDE_KERNEL_PLUGIN_ID

from autograder.errors import KitError
from autograder.files import Files, read_folder

from .startup import SCRIPT
from .wheels import Packages

CONFIG = "jupyter-lite.json"
APPS = ("notebooks", "tree", "edit")  # Jupyter Notebook's pages, which suit a tablet

_FRONT_ENDS = {
    "jupyterlite-pyodide-kernel": "@jupyterlite/pyodide-kernel-extension",
    "jupyterlab-widgets": "@jupyter-widgets/jupyterlab-manager",
    "anywidget": "anywidget",
}
_FROM_THE_WORKER = "../../../.."  # the site's root, as the kernel's script sees it


def jupyterlite() -> Files:
    """Build it with only the extensions that we name, since nbgrader's would look for a server."""
    with TemporaryDirectory() as folder:
        settings = {
            "apps": APPS,
            "federated_extensions": list(map(_extension, _FRONT_ENDS)),
            "ignore_sys_prefix": ["federated_extensions"],
            "no_sourcemaps": True,
            "no_unused_shared_packages": True,
            "output_dir": "site",
        }
        Path(folder, "jupyter_lite_config.json").write_text(
            json.dumps({"LiteBuildConfig": settings})
        )
        command = [sys.executable, "-m", "jupyterlite_core", "build"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
        if done.returncode:
            raise KitError(f"JupyterLite could not be built. It said:\n{done.stderr[-2000:]}")
        return _leaving_json_alone(read_folder(Path(folder, "site"), []))


def _leaving_json_alone(site: Files) -> Files:
    """Stop JupyterLite from parsing .json files, for which it has no setting.

    Otherwise Python would read 1.0 as 1, and could not read a stream of values at all.
    """
    parsed = rb"\.(ipynb|[^/]*json[^/]*)"
    scripts = {name: data for name, data in site.items() if name.endswith(".js") and parsed in data}
    if not scripts:
        raise KitError("This JupyterLite is not one that the kit knows. Install version 0.8.8.")
    return site | {name: data.replace(parsed, rb"\.(ipynb)") for name, data in scripts.items()}


def _extension(package: str) -> str:
    ending = f"share/jupyter/labextensions/{_FRONT_ENDS[package]}/package.json"
    for file in distribution(package).files or ():
        if file.as_posix().endswith(ending):
            return str(Path(file.locate()).resolve().parent)
    raise KitError(
        f"{package} is not whole. Run: python -m pip install --force-reinstall {package}"
    )


def configured(config: bytes, packages: Packages, own_runtime: bool) -> bytes:
    whole = json.loads(config)
    settings = whole["jupyter-config-data"]
    settings["exposeAppInBrowser"] = True  # to work.js
    settings["contentsAllJsonFile"] = "all.json"
    # It parses a file of a type that it knows, and Python would then read other bytes.
    settings["fileTypes"] = {}
    # Or a notebook that does not state its language opens with a question about kernels.
    settings["settingsOverrides"] = {
        "@jupyterlab/notebook-extension:tracker": {"autoStartDefaultKernel": True}
    }
    kernel = settings.setdefault("litePluginSettings", {}).setdefault(PYODIDE_KERNEL_PLUGIN_ID, {})
    wheels = [f"{_FROM_THE_WORKER}/wheels/{name}" for name in sorted(packages.wheels)]
    kernel["loadPyodideOptions"] = {
        "packages": [*wheels, "micropip", *packages.compiled],
        "env": {"PYTHONSTARTUP": SCRIPT},
    }
    if own_runtime:
        kernel |= {"pyodideUrl": "./pyodide/pyodide.mjs", "disablePyPIFallback": True}
    return json.dumps(whole, indent=2).encode()
