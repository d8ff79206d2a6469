"""How quickly the site answers a student: python -m benchmarks.site [SITE]. It needs npm.

SITE is one that was built with --pyodide and --explore, from the four assignments as shipped.
"""

import gzip
import os
import statistics
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

from autograder.authoring.courses import init_course
from autograder.course.answers import Answers
from autograder.kit import shipped_assignments
from benchmarks.boards import TIME_A_KEY
from tests.helpers import autograder
from tests.lab import chromium
from tests.lite import NOTEBOOK, PATIENCE, Visitor, npm_pyodide, served

RUN_A_CELL = f"""async (at) => {{
    {NOTEBOOK}.content.activeCellIndex = at;
    {NOTEBOOK}.content.deselectAll();
    const began = performance.now();
    await jupyterapp.commands.execute("notebook:run-cell");
    return (performance.now() - began) / 1000;
}}"""


def build(root):
    init_course(root)
    names = [source.name for source in shipped_assignments()]
    with chdir(root):
        for name in names:
            autograder("release", name, "--unproven")
        autograder("site", *names, "--explore", "--pyodide", npm_pyodide(root))
    return root / "site"


def checks(browser, server, source):
    """With an empty cache, on the model answer with one bug."""
    answers, student = Answers(source), Visitor(browser, server.url)
    questions, cells = answers.assignment.questions, answers.with_bug(answers.bugs[0])
    server.sent.clear()
    began = time.perf_counter()
    student.open(f"{source.name}/{source.name}.ipynb")
    student.fill(cells)
    first, times = None, []
    for at, cell in enumerate(student.cells()):
        label = cell["metadata"].get("nbgrader", {}).get("grade_id")
        if cell["cell_type"] == "code" and (first or label):
            seconds = student.page.evaluate(RUN_A_CELL, at)
            if label in questions and first:
                times.append((seconds, label))
            elif label in questions:
                first = time.perf_counter() - began
    assert "So far" in student.run("summary") and not student.elsewhere()
    plain, packed = sum(map(len, server.sent)), sum(len(gzip.compress(d)) for d in server.sent)
    median, (longest, slowest) = statistics.median(t for t, _ in times), max(times)
    print(
        f"{source.name}: first result after {first:.1f} s; later checks take {median:.2f} s "
        f"(median), at most {longest:.2f} s ({slowest}); {plain / 1e6:.0f} MB fetched, "
        f"{packed / 1e6:.0f} MB if gzipped; load {os.getloadavg()[0]:.1f}",
        flush=True,
    )
    student.context.close()


def keys(browser, server):
    student = Visitor(browser, server.url)
    student.open("explore/bounty.ipynb")
    for name in "BountyBoard", "TsuroBoard":
        board = student.scratch(f"from gamelib.views import *\n{name}()").get_by_role("application")
        board.focus()
        student.page.wait_for_timeout(2000)
        times = [board.evaluate(TIME_A_KEY, key) for key in ["ArrowRight", "ArrowLeft"] * 40]
        print(f"{name}: {statistics.median(times):.0f} ms from key to repaint (median)", flush=True)
    student.context.close()


def main():
    with tempfile.TemporaryDirectory() as folder:
        site = sys.argv[1] if sys.argv[1:] else build(Path(folder))
        with served(site) as server, chromium(PATIENCE) as browser:
            keys(browser, server)
            for source in shipped_assignments():
                checks(browser, server, source)


if __name__ == "__main__":
    main()
