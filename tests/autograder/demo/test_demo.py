"""The project as a whole: installing it, and its demo."""

import re
import subprocess
import sys

import pytest

from tests.helpers import NOT_ACTIVATED, ROOT, read_csv


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is not a git checkout")
@pytest.mark.slow
def test_the_demo_runs_when_installed_from_a_git_url(tmp_path):
    """pip builds a wheel on the way, so this tries that too."""
    install = ["install", "-q", "--no-deps", "--target", tmp_path / "site", f"git+{ROOT.as_uri()}"]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    environment = NOT_ACTIVATED | {"PYTHONPATH": str(tmp_path / "site")}
    command = [tmp_path / "site/bin/autograder", "demo"]
    output = subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)
    assert len(re.findall(r"simulated-\d\d\) +[\d.]+ / 100", output)) == 48
    assert len(re.findall(r"simulated-03\) +0 / 100", output)) == 4
    totals = {row[0]: row for row in read_csv(tmp_path / "demo-course/totals.csv")}
    assert 0 < sum("needs manual grading" in "".join(row) for row in totals.values()) < 7
    similar = (tmp_path / "demo-course/reports/bounty-similar.html").read_text()
    assert re.findall(r"simulated-\d\d", similar.partition("<table")[2])[:2] == [
        "simulated-10",
        "simulated-11",
    ]
    assert (
        "group: Simulated group" in (tmp_path / "demo-course/tsuro-referee-marks.csv").read_text()
    )
    for path in re.findall(r"demo-course/\S+", output.partition("What to open")[2]):
        assert (tmp_path / path).exists()
