"""The project as a whole: its layers, its help, and installing it."""

import ast
import re
import subprocess
import sys

import pytest

from autograder.cli import group
from tests.helpers import NOT_ACTIVATED, ROOT, autograder

# What each part may import of ours, besides itself.
LAYERS = {
    "gamelib": [],
    "autograder/checks": ["gamelib.guard", "gamelib.views.svg"],
    "autograder/submissions": ["autograder.engine.job"],
    "autograder/engine": [
        "autograder.checks",
        "autograder.submissions",
        "gamelib.guard",
        "gamelib.views.svg",
    ],
    "autograder/course": ["autograder.checks", "autograder.submissions", "autograder.engine"],
}
TSURO = [
    "numbering",
    "tiles",
    "board",
    "notation",
    "actions",
    "rules",
    "players",
    "record",
    "referee",
    "tournament",
    "harnesses",
]


def imports(path):
    nodes = ast.walk(ast.parse(path.read_text()))
    return [node for node in nodes if isinstance(node, ast.ImportFrom) and node.module]


@pytest.mark.parametrize("part", LAYERS)
def test_imports_run_one_way(part):
    allowed = (part.replace("/", "."), *LAYERS[part])
    for path in (ROOT / part).rglob("*.py"):
        for node in imports(path):
            ours = not node.level and node.module.startswith(("gamelib", "autograder"))
            assert not ours or node.module.startswith(allowed), (path, node.module)


def test_tsuro_is_layered():
    for place, name in enumerate(TSURO):
        nodes = imports(ROOT / "gamelib/tsuro" / f"{name}.py")
        assert {n.module for n in nodes if n.level and not n.col_offset} <= set(TSURO[:place]), name


def test_help_and_workers_do_not_load_nbgrader():
    code = (
        "import sys, autograder.cli, autograder.engine.pools; sys.exit('nbgrader' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("name", group.commands)
def test_every_command_has_an_example_and_is_in_the_manual(name):
    assert f"Example: autograder {name}" in autograder(name, "--help")
    manual = "".join(path.read_text() for path in ROOT.glob("docs/*.md"))
    assert f"autograder {name}" in manual


def test_every_link_in_the_docs_leads_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text()):
            assert (page.parent / target).exists(), (page, target)


def test_outside_a_course_the_error_says_what_to_do(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "autograder init DIR" in autograder("grade", "bounty", status=1)
    autograder("init", "my course")
    monkeypatch.chdir("my course/source/bounty")
    assert f'cd "{tmp_path / "my course"}"' in autograder("verify", "bounty", status=1)


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is not a git checkout")
def test_the_demo_runs_when_installed_from_a_git_url(tmp_path):
    """pip builds a wheel on the way, so this tries that too."""
    install = ["install", "-q", "--no-deps", "--target", tmp_path / "site", f"git+{ROOT.as_uri()}"]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    environment = NOT_ACTIVATED | {"PYTHONPATH": str(tmp_path / "site")}
    command = [tmp_path / "site/bin/autograder", "demo"]
    output = subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)
    assert len(re.findall(r"simulated-\d\d +[\d.]+ / 100", output)) == 48
    assert len(re.findall("simulated-03 +0 / 100", output)) == 4
    for path in re.findall(r"demo-course/\S+", output.partition("What to open")[2]):
        assert (tmp_path / path).exists()
