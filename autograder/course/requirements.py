"""The packages that an assignment's students must install."""

import ast
import re
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.metadata import packages_distributions, requires

from autograder.cells import imported_by
from autograder.checks.assignment.outline import statements
from autograder.files import decode
from autograder.model import Master

FILE = "requirements.txt"
_WITH_JUPYTER = {"IPython", "ipykernel", "autograder", "gamelib"}

_distributions = cache(packages_distributions)


def _imports(sources: Iterable[str]) -> Iterator[str]:
    for source in sources:
        yield from re.findall(r"(?m)^%(matplotlib)\b", source)
        if "assert_style" in source:
            yield "ruff"
        yield from (module.partition(".")[0] for module in imported_by(source))


def _packages_of(modules: set[str]) -> dict[str, str]:
    """By module, for those that a student with Jupyter may lack, and that are installed here."""
    wanted = modules - sys.stdlib_module_names - _WITH_JUPYTER
    return {name: _distributions()[name][0] for name in sorted(wanted & _distributions().keys())}


def _plain(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def requirements(master: Master, given: bytes) -> bytes:
    """The `given` list, and whatever else its notebooks and modules import."""
    own = decode(given)
    listed = {_plain(name) for name in re.findall(r"(?m)^\s*([\w.-]+)", own)}
    cells = (cell for cells in master.model.values() for cell in cells)
    sources = [cell.source for cell in cells if cell.is_code]
    sources += [decode(data) for n, data in master.data.items() if n.endswith(".py")]
    modules = set(_imports(sources)) - master.own_modules()
    missing = {
        package
        for module, package in _packages_of(modules).items()
        if listed.isdisjoint([_plain(module), _plain(package)])
    }
    if not missing:
        return given
    return "".join(f"{line}\n" for line in [*own.splitlines(), *sorted(missing)]).encode()


def needed_to_start(master: Master) -> dict[str, str]:
    """The package of each module without which the given cells or the public checks fail."""
    given = [c.source for book in master.released.values() for c in book.cells if c.is_code]
    public = master.data.keys() - master.withheld
    sources = given + [decode(master.data[n]) for n in public if re.fullmatch(r"test_\w*\.py", n)]
    nodes = (node for source in sources for node in statements(source))
    imports = [ast.unparse(n) for n in nodes if isinstance(n, ast.Import | ast.ImportFrom)]
    modules = {"pytest", *_imports(imports)}
    if any(re.match(r"from gamelib\.views import|.*views\.panel", line) for line in imports):
        modules.add("anywidget")
    return _packages_of(modules - master.own_modules())


def as_we_require(names: str) -> str:
    """The lines of the kit's own requirements for these packages."""
    ours = {re.split(r"[<>=;]", line)[0]: line for line in requires("jupyter-game-kit") or ()}
    return "".join(f"{ours[name]}\n" for name in names.split())
