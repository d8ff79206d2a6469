"""What docs/architecture.md says of the code. Imports inside functions count too."""

import ast
import re
import subprocess
import sys
import tomllib
from collections import Counter
from graphlib import TopologicalSorter
from importlib.metadata import packages_distributions
from importlib.util import resolve_name

from autograder.lms.gradescope import _NEEDS
from tests.helpers import ROOT

LAYOUT = (ROOT / "docs/architecture.md").read_text().partition("## Layout")[2].partition("##")[0]
LAYERS = re.findall(r"(?m)^\| `([\w/]+?)(?:\.py|/)`", LAYOUT)  # lowest first
PATHS = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for package in ("gamelib", "autograder")
    for path in (ROOT / package).rglob("*.py")
}
NODES = {module: list(ast.walk(ast.parse(path.read_bytes()))) for module, path in PATHS.items()}


def imports(module):
    package = ".".join(PATHS[module].relative_to(ROOT).parts[:-1])
    for node in NODES[module]:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            names = (f"{base}.{alias.name}" for alias in node.names)
            yield from (name if name in PATHS else base for name in names)


def layer(module):
    """A package's own __init__ is at the bottom, and its __main__ at the top."""
    room = "/".join(module.split(".")[:2])
    return -1 if "/" not in room else len(LAYERS) if "__main__" in room else LAYERS.index(room)


def test_no_import_runs_upward():
    upward = [(m, i) for m in PATHS for i in imports(m) if i in PATHS and layer(i) > layer(m)]
    assert upward == []


def test_there_is_no_circle():
    graph = {module: set(imports(module)) & PATHS.keys() for module in PATHS}
    assert set(TopologicalSorter(graph).static_order()) == PATHS.keys()  # or it raises


def test_every_package_that_we_import_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    lines = project["dependencies"] + [x for name in extras.keys() - {"dev"} for x in extras[name]]
    declared = {re.match(r"[\w-]+", line)[0] for line in lines}
    used = {name.partition(".")[0] for module in PATHS for name in imports(module)}
    used -= {*sys.stdlib_module_names, "gamelib", "autograder"}
    providers = packages_distributions()
    assert {providers[name][0].lower().replace("_", "-") for name in used} - declared == set()


def test_no_two_classes_of_the_autograder_share_a_name():
    nodes = (node for module in PATHS if module.startswith("autograder") for node in NODES[module])
    names = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


def test_tests_mirror_the_packages():
    packages = {path.parent.name for path in ROOT.glob("autograder/*/__init__.py")}
    assert {path.parent.name for path in ROOT.glob("tests/autograder/*/test_*.py")} == packages


def test_help_and_workers_do_not_load_nbgrader():
    code = (
        "import sys, autograder.cli, autograder.engine.pools, autograder.lms.gradescope\n"
        "sys.exit('nbgrader' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_gradescope_installs_what_draws_a_cell():
    used = ["autograder.pages.panels"]
    for module in used:  # which grows as we go
        used += set(imports(module)) - set(used) if module in PATHS else []
    tops = {name.partition(".")[0] for name in used} - {
        *sys.stdlib_module_names,
        *PATHS,
        "matplotlib",
    }
    providers = packages_distributions()
    assert {providers[top][0].lower().replace("_", "-") for top in tops} <= set(_NEEDS.split())
