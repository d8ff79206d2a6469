"""For the processes that are wholly ours: a command, or a desk's kernel."""

import gc
import sys
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from types import ModuleType
from typing import Any

_FOR_A_COURSE = ("nbgrader.api", "nbgrader.apps.baseapp")
# Not setuptools, whose parts find their own libraries only once its __init__.py has run.
_ON_THE_WAY = (
    "nbgrader.apps", "nbgrader.converters", "nbgrader.preprocessors", "nbformat", "requests",
)  # fmt: skip


def quicken_imports() -> None:
    # jsonschema would spend seconds building a parser for a format that notebooks do not use.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    gc.set_threshold(50_000)  # sweeping as nbgrader is imported takes a fifth of that time


def import_nbgrader_lightly() -> None:
    """Its gradebook and settings, without the web server and nbconvert that they bring along."""
    if "nbgrader" in sys.modules:
        return
    _postpone("nbgrader")
    waiting = [_postpone(name) for name in _ON_THE_WAY if name not in sys.modules]
    for name in _FOR_A_COURSE:
        import_module(name)
    for package in waiting:
        if "__getattr__" in vars(package):
            del package.__path__  # so that importing any other part of it runs it first, as usual


def _postpone(name: str) -> ModuleType:
    """A package whose __init__.py runs only when something is wanted that it does not yet have."""
    spec = find_spec(name)
    assert spec and spec.loader
    package, loader = module_from_spec(spec), spec.loader
    folders = package.__path__

    def run_it(wanted: str) -> Any:
        if "__path__" in vars(package) and find_spec(f"{name}.{wanted}"):
            return import_module(f"{name}.{wanted}")
        del package.__getattr__
        package.__path__ = folders
        loader.exec_module(package)
        return getattr(package, wanted)

    vars(package)["__getattr__"], sys.modules[name] = run_it, package
    parent, _, child = name.rpartition(".")
    if parent:
        setattr(sys.modules[parent], child, package)
    return package
