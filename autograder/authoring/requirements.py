"""The packages that an assignment's students must install."""

import re
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.metadata import packages_distributions, requires

from autograder.cells import imported_by
from autograder.files import decode
from autograder.model import Master

FILE = "requirements.txt"
_WITH_JUPYTER = {"IPython", "ipykernel", "autograder", "gamelib"}

_distributions = cache(packages_distributions)


def _imports(sources: Iterable[str]) -> Iterator[str]:
    for source in sources:
        yield from re.findall(r"(?m)^%(matplotlib)\b", source)
        yield from (module.partition(".")[0] for module in imported_by(source))


def _plain(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def requirements(master: Master, given: bytes) -> bytes:
    """The `given` list, and whatever else its notebooks and modules import."""
    own = decode(given)
    listed = {_plain(name) for name in re.findall(r"(?m)^\s*([\w.-]+)", own)}
    cells = (cell for cells in master.model.values() for cell in cells)
    sources = [cell.source for cell in cells if cell.is_code]
    sources += [decode(data) for n, data in master.data.items() if n.endswith(".py")]
    modules = (
        set(_imports(sources)) - sys.stdlib_module_names - master.own_modules() - _WITH_JUPYTER
    )
    missing = {
        found[0]
        for module in modules
        if _plain(module) not in listed and (found := _distributions().get(module))
        if _plain(found[0]) not in listed
    }
    if not missing:
        return given
    return "".join(f"{line}\n" for line in [*own.splitlines(), *sorted(missing)]).encode()


def as_we_require(names: str) -> str:
    """The lines of the kit's own requirements for these packages."""
    ours = {re.split(r"[<>=;]", line)[0]: line for line in requires("jupyter-game-kit") or ()}
    return "".join(f"{ours[name]}\n" for name in names.split())
