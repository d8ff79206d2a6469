"""The packages that an assignment's students must install."""

import ast
import re
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.metadata import packages_distributions, requires

from autograder.cells import imported_by, parse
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


def needed_to_start(master: Master) -> dict[str, str]:
    """The package of each module without which the given cells or the public checks fail."""
    given = [c.source for book in master.released.values() for c in book.cells if c.is_code]
    public = master.data.keys() - master.withheld
    sources = given + [decode(master.data[n]) for n in public if re.fullmatch(r"test_\w*\.py", n)]
    statements = (node for source in sources for node in getattr(parse(source), "body", ()))
    imports = [ast.unparse(n) for n in statements if isinstance(n, ast.Import | ast.ImportFrom)]
    modules = {"pytest", *_imports(imports)}
    if any(re.match(r"from gamelib\.views import|.*views\.panel", line) for line in imports):
        modules.add("anywidget")
    modules -= sys.stdlib_module_names | master.own_modules() | _WITH_JUPYTER
    return {
        module: found[0] for module in sorted(modules) if (found := _distributions().get(module))
    }


def as_we_require(names: str) -> str:
    """The lines of the kit's own requirements for these packages."""
    ours = {re.split(r"[<>=;]", line)[0]: line for line in requires("jupyter-game-kit") or ()}
    return "".join(f"{ours[name]}\n" for name in names.split())
