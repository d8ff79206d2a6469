"""The project as a whole: its docs, and installing it."""

import re
import subprocess
import sys

import pytest

from tests.helpers import NOT_ACTIVATED, ROOT


def test_every_link_in_the_docs_leads_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text()):
            assert (page.parent / target).exists(), (page, target)


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is not a git checkout")
@pytest.mark.slow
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
