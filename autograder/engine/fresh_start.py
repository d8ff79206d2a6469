"""Which work cannot be run in a fork, where packages were imported before it began."""

import re
import site
from collections.abc import Iterable
from functools import lru_cache
from importlib.machinery import PathFinder

from autograder.cells import Cell
from autograder.files import Files
from autograder.kit import PACKAGES

_SETS_A_VARIABLE = re.compile(
    r"environ\s*(\[.*\]\s*=(?!=)|\|=|\.(setdefault|update|pop))|putenv|load_dotenv|%(set_)?env\b"
)


def needs_a_real_kernel(files: Files, cells: Iterable[Cell]) -> bool:
    """Whether it could change what an import does: by a setting, or by a module of that name."""
    modules = {name: data for name, data in files.items() if name.endswith(".py")}
    own = {n: data for n, data in modules.items() if n.partition("/")[0] not in PACKAGES}
    code = [cell.source for cell in cells if cell.is_code]
    code += [data.decode(errors="replace") for data in own.values()]
    return (
        "matplotlibrc" in files
        or any(_is_installed(name.partition("/")[0].removesuffix(".py")) for name in own)
        or any(map(_SETS_A_VARIABLE.search, code))
    )


@lru_cache(maxsize=1024)
def _is_installed(module: str) -> bool:
    folders = [*site.getsitepackages(), site.getusersitepackages()]
    return module.isidentifier() and bool(PathFinder.find_spec(module, folders))
