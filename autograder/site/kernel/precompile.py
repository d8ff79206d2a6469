"""Runs in Pyodide, as a site is built. Adds bytecode for what every kernel imports."""

import py_compile
import sys
import sysconfig
import zipfile
from contextlib import suppress
from importlib import import_module, invalidate_caches
from importlib.util import cache_from_source
from pathlib import Path

AT_THE_START = """
    micropip IPython.core.application IPython.core.completer IPython.core.completerlib
    IPython.core.interactiveshell IPython.core.magics IPython.core.shellapp IPython.display
    anywidget pytest difflib fractions pdb statistics subprocess tomllib xml.etree.ElementTree
"""


def bytecode(source: bytes, path: str) -> bytes:
    Path("/tmp/source.py").write_bytes(source)
    unchecked = py_compile.PycInvalidationMode.UNCHECKED_HASH
    py_compile.compile("/tmp/source.py", "/tmp/code", path, True, invalidation_mode=unchecked)
    return Path("/tmp/code").read_bytes()


def main() -> None:
    packages, wheels = sysconfig.get_path("purelib"), list(Path("/site").rglob("*.whl"))
    for wheel in wheels:
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(packages)
    invalidate_caches()
    for name in AT_THE_START.split():
        with suppress(ImportError):  # a plain assignment has no pytest
            import_module(name)
    import_module("IPython.core.interactiveshell").InteractiveShell()
    used = {getattr(module, "__file__", None) for module in [*sys.modules.values()]}
    library = next(path for path in sys.path if path.endswith(".zip"))
    homes = dict.fromkeys(wheels, packages) | {Path("/site/pyodide/python_stdlib.zip"): library}
    for file, home in homes.items():
        with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED) as archive:
            for name in archive.namelist():
                path = f"{home}/{name}"
                if name.endswith(".py") and (
                    path in used or name.startswith(("site_k", "_pytest"))
                ):
                    cached = f"{name}c" if home == library else cache_from_source(name)
                    code = bytecode(archive.read(name), path)
                    archive.writestr(zipfile.ZipInfo(cached), code, zipfile.ZIP_DEFLATED)
