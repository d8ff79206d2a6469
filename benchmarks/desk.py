"""Time the marking desk in Chromium, on the memos of a simulated class.

python -m benchmarks.desk --size 1000
"""

import argparse
import json
import statistics
import tempfile
import time
from pathlib import Path
from random import Random

from autograder.authoring.courses import init_course
from autograder.authoring.release import write_release
from autograder.course.answers import Answers
from autograder.course.folder import Course
from autograder.course.master import load_master
from autograder.course.own_submissions import submission
from autograder.desk.opening import route
from autograder.files import write_files
from benchmarks.measuring import measure
from tests.helpers import named
from tests.lab import chromium, command, jupyterlab, local_page, wait_for_kernel

NAME = "tsuro-rules"

# From a key's own event to the frame after the desk has shown what it did.
TIME_A_KEY = """(key) => new Promise((resolve) => {
    const desk = document.querySelector(".gk-desk"), began = performance.now();
    const done = () => requestAnimationFrame(() => resolve(performance.now() - began));
    const part = (name) => desk.querySelector(`[data-part=${name}]`);
    if (key === "Enter") part("frame").addEventListener("load", done, { once: true });
    else new MutationObserver(done).observe(part("items"), { childList: true });
    desk.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
})"""


def make_class(folder: Path, size: int) -> None:
    """Each memo is the model's paragraphs in some order, with a line of its own."""
    init_course(folder, [NAME])
    course = Course(folder)
    write_release(course, master := load_master(course, NAME))
    book = json.loads(submission(master, Answers(course.source(NAME)).cells)[f"{NAME}.ipynb"])
    memo = next(cell for cell in master.model[NAME] if cell.grade_id == "memo")
    paragraphs = memo.source.split("\n\n")[1:-1]
    for number in range(size):
        chosen = Random(number).sample(paragraphs, len(paragraphs))
        named(book, "memo")["source"] = "\n\n".join([f"Simulated memo {number}", *chosen])
        files = {f"{NAME}.ipynb": json.dumps(book).encode()}
        write_files(course.folder("submitted", NAME, f"simulated-{number:04}"), files)


def time_the_desk(folder: Path) -> None:
    for run in "first", "second":
        cost = measure(folder, ["autograder", "mark", NAME, "--marker=ada", "--no-browser"])
        print(f"autograder mark, the {run} time: {cost.wall:.1f} s")
    with chromium() as browser, jupyterlab(folder) as lab:
        page = local_page(browser)
        lab.visit(page, route(folder / "marking" / f"{NAME}-ada.ipynb", folder))
        wait_for_kernel(page)
        began = time.monotonic()
        command(page, "notebook:run-all-cells")
        page.frame_locator(".gk-desk iframe").get_by_text("Simulated memo").wait_for()
        print(f"From running the cell to the first answer: {time.monotonic() - began:.1f} s")
        times = [[page.evaluate(TIME_A_KEY, key) for key in ("1", "Enter")] for _ in range(30)]
        for words, each in zip(
            ("An item saved", "The next answer"), zip(*times, strict=True), strict=True
        ):
            print(f"{words}: median {statistics.median(each):.0f} ms, slowest {max(each):.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=1000)
    with tempfile.TemporaryDirectory() as temporary:
        make_class(folder := Path(temporary), parser.parse_args().size)
        measure(folder, ["autograder", "grade", NAME])
        time_the_desk(folder)


if __name__ == "__main__":
    main()
