"""How quickly JupyterLab answers a student: python -m benchmarks.boards"""

import json
import shutil
import statistics
import tempfile
from pathlib import Path

from autograder.course.answers import Answers
from autograder.kit import shipped_assignments
from tests.lab import chromium, jupyterlab, local_page

# From the key going down to the frame after the picture has changed.
TIME_A_KEY = """(board, key) => new Promise((done) => {
    const began = performance.now();
    new MutationObserver((_, observer) => {
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => done(performance.now() - began)));
    }).observe(board, { childList: true });
    board.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
})"""

TIME_THE_CHECKS = """
import json, time
from IPython.utils.capture import capture_output
from autograder.checks import check
times = {{}}
for question in {questions} * 2:  # the second time round is warm
    with capture_output():
        began = time.perf_counter()
        check(question)
        times[question] = time.perf_counter() - began
print("TIMES", json.dumps(times))
"""


def keys(page, folder):
    with jupyterlab(folder) as lab:
        lab.run(page, "from gamelib.views import *\nBountyBoard()", "TsuroBoard()")
        for number, name in enumerate(["bounty", "Tsuro"]):
            board = page.get_by_role("application").nth(number)
            board.focus()
            page.wait_for_timeout(2000)
            times = [board.evaluate(TIME_A_KEY, key) for key in ["ArrowRight", "ArrowLeft"] * 40]
            print(f"{name} board: {statistics.median(times):.0f} ms from key to repaint (median)")


def checks(page, source, folder):
    shutil.copytree(source, folder)
    book = json.loads((folder / f"{source.name}.ipynb").read_text())
    setup = next("".join(cell["source"]) for cell in book["cells"] if cell["id"] == "setup")
    answers = Answers(source)
    timing = TIME_THE_CHECKS.format(questions=list(answers.assignment.questions))
    with jupyterlab(folder) as lab:
        lab.run(page, setup, *answers.with_bug(answers.bugs[0]).values(), timing)
        text = page.locator(".jp-OutputArea-output", has_text="TIMES").inner_text()
    times = json.loads(text.removeprefix("TIMES"))
    slowest = max(times, key=times.get)
    print(f"{source.name}: the slowest question, {slowest}, takes {times[slowest]:.2f} s")


def main():
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        keys(local_page(browser), folder)
        for source in shipped_assignments():
            checks(local_page(browser), source, Path(folder, source.name))


if __name__ == "__main__":
    main()
