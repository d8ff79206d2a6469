"""The packages that an assignment's students must install."""

import re
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.metadata import packages_distributions

from autograder.engine.job import Master
from autograder.submissions.cells import imported_by

FILE = "requirements.txt"
_WITH_JUPYTER = {"IPython", "ipykernel", "autograder", "gamelib"}

_distributions = cache(packages_distributions)


def _imports(sources: Iterable[str]) -> Iterator[str]:
    for source in sources:
        yield from re.findall(r"(?m)^%(matplotlib)\b", source)
        yield from (module.partition(".")[0] for module in imported_by(source))


def _plain(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def requirements(master: Master) -> bytes:
    """The assignment's own list, and whatever else its notebooks and modules import."""
    own = master.data.get(FILE, b"").decode("utf-8-sig", "replace")
    listed = {_plain(name) for name in re.findall(r"(?m)^\s*([\w.-]+)", own)}
    cells = (cell for cells in master.cleared.values() for cell in cells)
    sources = [cell["source"] for cell in cells if cell["cell_type"] == "code"]
    sources += [
        data.decode(errors="replace") for n, data in master.data.items() if n.endswith(".py")
    ]
    local = {name.partition("/")[0].removesuffix(".py") for name in master.data}
    modules = set(_imports(sources)) - sys.stdlib_module_names - local - _WITH_JUPYTER
    missing = {
        found[0]
        for module in modules
        if _plain(module) not in listed and (found := _distributions().get(module))
        if _plain(found[0]) not in listed
    }
    if not missing:
        return master.data.get(FILE, b"")
    return "".join(f"{line}\n" for line in [*own.splitlines(), *sorted(missing)]).encode()
