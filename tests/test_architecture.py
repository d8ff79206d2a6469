"""What docs/architecture.md says of the code. Imports inside functions count too."""

import ast
import math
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
TABLE = re.search(r"(?m)(^\|.*\n)+", LAYOUT)[0]  # the first, whose rows go from the lowest up
FLOORS = {
    part: floor
    for floor, row in enumerate(TABLE.splitlines())
    for part in re.findall(r"`([\w/]+?)(?:\.py|/)`", row.split("|")[1])
}
BUILT_ON = {"autograder/site": "autograder/authoring"}  # the one peer that it may import
CHECKS = ["results", "assignment", "calls", "process", "compare", "fixture", "report", "suites"]
PATHS = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for package in ("gamelib", "autograder")
    for path in (ROOT / package).rglob("*.py")
}
NODES = {module: list(ast.walk(ast.parse(path.read_bytes()))) for module, path in PATHS.items()}
# Notebooks and nbgrader enter here by name. Like commands, these first migrate what they open.
ENTRANCES = {"autograder.desk", "autograder.engine.judge", "autograder.lms.nbgrader_export"}


def imports(module):
    package = ".".join(PATHS[module].relative_to(ROOT).parts[:-1])
    for node in NODES[module]:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            names = (f"{base}.{alias.name}" for alias in node.names)
            yield from (name if name in PATHS else base for name in names)


OURS = [(module, used) for module in PATHS for used in imports(module) if used in PATHS]


def part(module):
    return "autograder/cli" if module in ENTRANCES else "/".join(module.split(".")[:2])


def floor(module):
    """A package's own __init__ is at the bottom, and its __main__ at the top."""
    if "." not in module:
        return -math.inf
    return math.inf if part(module).endswith("__main__") else FLOORS[part(module)]


def floor_in_checks(module):
    """The modules that CHECKS does not name are above all that it does."""
    name = module.removeprefix("autograder.checks.").partition(".")[0]
    return CHECKS.index(name) if name in CHECKS else len(CHECKS)


def test_no_import_runs_upward():
    assert [(module, used) for module, used in OURS if floor(used) > floor(module)] == []


def test_no_peer_imports_another():
    sideways = [
        (module, used)
        for module, used in OURS
        if floor(used) == floor(module)
        and part(used) not in (part(module), BUILT_ON.get(part(module)))
    ]
    assert sideways == []


def test_no_import_runs_upward_among_the_checks():
    inside = [(m, used) for m, used in OURS if part(m) == part(used) == "autograder/checks"]
    assert [(m, used) for m, used in inside if floor_in_checks(used) > floor_in_checks(m)] == []


def test_what_opens_a_notebook_imports_nothing_of_ours():
    assert [used for module, used in OURS if module == "autograder.checks.opening"] == []
    assert "autograder.checks.opening" in PATHS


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
